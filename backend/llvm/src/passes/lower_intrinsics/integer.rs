//! Integer intrinsics and wide division.

use super::routine;
use crate::llvm::{Builder, IntPredicate::*, Opcode, Type, Value};
use crate::primitive;

fn is_native(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64)
}

fn width(value: Value) -> u32 {
    value.ty().int_bits().expect("an integer")
}

/// The math unit divides up to 32 bits. None where nothing needs to change, or nothing can.
pub fn divide<'c>(builder: &Builder<'_, 'c>, opcode: Opcode, a: Value<'c>, b: Value<'c>) -> Option<Value<'c>> {
    let bits = a.ty().int_bits()?;
    if matches!(bits, 8 | 16 | 32 | 65..) {
        return None;
    }
    let signed = matches!(opcode, Opcode::LLVMSDiv | Opcode::LLVMSRem);
    let [a, b] = [a, b].map(|operand| builder.resize(operand, bits.next_multiple_of(32), signed));
    let result = if bits < 32 {
        builder.binary(opcode, a, b)
    } else {
        let operation = if matches!(opcode, Opcode::LLVMUDiv | Opcode::LLVMSDiv) { "divide" } else { "remainder" };
        routine(builder, &format!("{operation}_{}", if signed { "long" } else { "ulong" }), a.ty(), &[a, b])
    };
    Some(builder.resize(result, bits, false))
}

pub fn lower_call<'c>(b: &Builder<'_, 'c>, name: &str, args: &[Value<'c>], result: Type<'c>) -> Option<Value<'c>> {
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    let (ty, native) = (x.ty(), is_native(width(x)));
    let signed = name.starts_with('s');
    Some(match name {
        "smin" | "smax" | "umin" | "umax" if !native => extreme(b, name, x, y),
        "abs" if !native => b.select(is_negative(b, x), b.sub(ty.int(0), x), x),
        "ctlz" | "cttz" | "ctpop" | "bitreverse" if !native => count_in_64_bits(b, name, x)?,
        "bswap" => swap_bytes(b, x),
        // With equal operands these are rotations, of which the left one remains.
        "fshl" if native && x == y => return None,
        "fshr" if native && x == y => b.intrinsic("fshl", &[x, x, b.sub(ty.int(0), args[2])]),
        "fshl" if width(x) == 1 => x,
        "fshr" if width(x) == 1 => y,
        "fshl" | "fshr" => funnel_shift(b, name == "fshl", x, y, args[2]),
        "uadd.sat" => b.add(x, extreme(b, "umin", y, b.xor(x, ty.int(-1)))),
        "usub.sat" => b.sub(x, extreme(b, "umin", x, y)),
        "sadd.sat" | "ssub.sat" => {
            let (wrapped, overflow) = with_overflow(b, &name[1..4], true, x, y)?;
            // On overflow the true result has the sign of `x`.
            let largest = b.lshr(ty.int(-1), ty.int(1));
            b.select(overflow, b.xor(sign_fill(b, x), largest), wrapped)
        }
        "scmp" | "ucmp" => {
            let (less, greater) = if signed { (LLVMIntSLT, LLVMIntSGT) } else { (LLVMIntULT, LLVMIntUGT) };
            let not_less = b.resize(b.compare(greater, x, y), result.int_bits()?, false);
            b.select(b.compare(less, x, y), result.int(-1), not_less)
        }
        _ => {
            let operation = name.strip_suffix(".with.overflow")?.get(1..)?;
            let (wrapped, overflow) = with_overflow(b, operation, signed, x, y)?;
            b.aggregate(result, &[wrapped, overflow])
        }
    })
}

fn is_negative<'c>(b: &Builder<'_, 'c>, x: Value<'c>) -> Value<'c> {
    b.compare(LLVMIntSLT, x, x.ty().int(0))
}

fn sign_fill<'c>(b: &Builder<'_, 'c>, x: Value<'c>) -> Value<'c> {
    b.ashr(x, x.ty().int(i64::from(width(x)) - 1))
}

fn extreme<'c>(b: &Builder<'_, 'c>, name: &str, x: Value<'c>, y: Value<'c>) -> Value<'c> {
    let first_wins = match name {
        _ if is_native(width(x)) => return b.intrinsic(name, &[x, y]),
        "smin" => LLVMIntSLT,
        "smax" => LLVMIntSGT,
        "umin" => LLVMIntULT,
        _ => LLVMIntUGT,
    };
    b.select(b.compare(first_wins, x, y), x, y)
}

fn count_in_64_bits<'c>(b: &Builder<'_, 'c>, name: &str, x: Value<'c>) -> Option<Value<'c>> {
    let bits = width(x);
    let spare = b.i64(64_u32.checked_sub(bits)?.into());
    let (wide, zero_is_poison) = (b.resize(x, 64, false), b.module().int_type(1).int(0));
    let result = match name {
        "ctlz" => b.sub(b.intrinsic(name, &[wide, zero_is_poison]), spare),
        "cttz" => b.intrinsic(name, &[b.or(wide, b.i64(1 << bits)), zero_is_poison]),
        "ctpop" => b.intrinsic(name, &[wide]),
        _ => b.lshr(b.intrinsic(name, &[wide]), spare),
    };
    Some(b.resize(result, bits, false))
}

fn swap_bytes<'c>(b: &Builder<'_, 'c>, x: Value<'c>) -> Value<'c> {
    let (ty, bits) = (x.ty(), width(x));
    let rotate = |value, by| b.intrinsic("fshl", &[value, value, ty.int(by)]);
    match bits {
        8 => x,
        16 => rotate(x, 8),
        32 => b.or(b.and(rotate(x, 8), ty.int(0x00ff_00ff)), b.and(rotate(x, 24), ty.int(0xff00_ff00))),
        _ => {
            let low_bits = if bits > 32 { 32 } else { 8 };
            let low = swap_bytes(b, b.resize(x, low_bits, false));
            let high = swap_bytes(b, b.resize(b.lshr(x, ty.int(low_bits.into())), bits - low_bits, false));
            b.or(b.shl(b.resize(low, bits, false), ty.int((bits - low_bits).into())), b.resize(high, bits, false))
        }
    }
}

fn funnel_shift<'c>(b: &Builder<'_, 'c>, left: bool, high: Value<'c>, low: Value<'c>, by: Value<'c>) -> Value<'c> {
    let (ty, bits) = (high.ty(), width(high));
    let last = ty.int(i64::from(bits) - 1);
    let by = match ty.int(bits.into()) {
        _ if bits.is_power_of_two() => b.and(by, last),
        all => divide(b, Opcode::LLVMURem, by, all).unwrap_or_else(|| b.binary(Opcode::LLVMURem, by, all)),
    };
    // The other half moves by the width less that, in two steps, since a shift by the whole width is poison.
    let rest = b.sub(last, by);
    let other_half = |opcode, half| match by.unsigned() {
        Some(by @ 1..) => b.binary(opcode, half, ty.int(i64::from(bits) - by as i64)),
        _ => b.binary(opcode, b.binary(opcode, half, ty.int(1)), rest),
    };
    if left {
        b.or(b.shl(high, by), other_half(Opcode::LLVMLShr, low))
    } else {
        b.or(other_half(Opcode::LLVMShl, high), b.lshr(low, by))
    }
}

/// The wrapped result, and whether it differs from the true one.
fn with_overflow<'c>(
    b: &Builder<'_, 'c>,
    operation: &str,
    signed: bool,
    x: Value<'c>,
    y: Value<'c>,
) -> Option<(Value<'c>, Value<'c>)> {
    let wrapped = match operation {
        "add" => b.add(x, y),
        "sub" => b.sub(x, y),
        "mul" => b.mul(x, y),
        _ => return None,
    };
    let overflow = match (operation, signed) {
        ("add", false) => b.compare(LLVMIntULT, wrapped, x),
        ("sub", false) => b.compare(LLVMIntULT, x, y),
        ("add", true) => is_negative(b, b.and(b.xor(wrapped, x), b.xor(wrapped, y))),
        ("sub", true) => is_negative(b, b.and(b.xor(wrapped, x), b.xor(x, y))),
        (_, false) => b.compare(LLVMIntNE, high_product(b, x, y, false), x.ty().int(0)),
        (_, true) => b.compare(LLVMIntNE, high_product(b, x, y, true), sign_fill(b, wrapped)),
    };
    Some((wrapped, overflow))
}

fn high_product<'c>(b: &Builder<'_, 'c>, x: Value<'c>, y: Value<'c>, signed: bool) -> Value<'c> {
    let bits = width(x);
    if matches!(bits, 32 | 64) {
        return primitive::call(b, &format!("mul_hi.{}{bits}", if signed { 'i' } else { 'u' }), x.ty(), &[x, y]);
    }
    let product = b.mul(b.resize(x, 2 * bits, signed), b.resize(y, 2 * bits, signed));
    b.resize(b.lshr(product, product.ty().int(bits.into())), bits, false)
}
