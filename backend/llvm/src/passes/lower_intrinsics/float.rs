//! Floating-point intrinsics, division, contraction and conversions.

use super::routine;
use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Type, Value};
use crate::primitive;
use inkwell::values::FastMathFlags;

pub fn lower_call<'c>(b: &Builder<'_, 'c>, name: &str, args: &[Value<'c>], exact_sqrt: bool) -> Option<Value<'c>> {
    let (x, width) = (args[0], args[0].ty().float_bits()?);
    Some(match name {
        "fmuladd" => b.intrinsic("fma", args),
        "minimumnum" => b.intrinsic("minnum", args),
        "maximumnum" => b.intrinsic("maxnum", args),
        "nearbyint" | "roundeven" if width == 64 => routine(b, "rint_double", x.ty(), args),
        "nearbyint" | "roundeven" => b.intrinsic("rint", args),
        "sqrt" | "floor" | "ceil" | "trunc" | "rint" if width == 64 => {
            routine(b, &format!("{name}_double"), x.ty(), args)
        }
        "sqrt" if exact_sqrt => routine(b, "sqrt_float_exactly", x.ty(), args),
        "copysign" => {
            let [sign, rest] = [1 << (width - 1), !(1 << (width - 1))].map(|mask| b.module().int_type(width).int(mask));
            b.bitcast(b.or(b.and(b.bits(x), rest), b.and(b.bits(args[1]), sign)), x.ty())
        }
        "is.fpclass" => is_in_classes(b, b.bits(x), args[1].unsigned()?),
        _ => return None,
    })
}

/// Tests the bits, since a comparison of floats would see a denormal as zero.
fn is_in_classes<'c>(b: &Builder<'_, 'c>, bits: Value<'c>, mask: u64) -> Value<'c> {
    let (sign, normal): (u64, u64) = match bits.ty().int_bits() {
        Some(16) => (1 << 15, 1 << 10),
        Some(32) => (1 << 31, 1 << 23),
        _ => (1 << 63, 1 << 52),
    };
    let infinity = sign - normal;
    // The first magnitude of each class, and its bit in the mask when positive and when negative: zero, denormal,
    // normal, infinity, signalling NaN and quiet NaN.
    let classes: [(u64, [u32; 2]); 6] = [
        (0, [6, 5]),
        (1, [7, 4]),
        (normal, [8, 3]),
        (infinity, [9, 2]),
        (infinity + 1, [0, 0]),
        (infinity + normal / 2, [1, 1]),
    ];
    let ranges = |negative: usize| {
        let mut ranges: Vec<(u64, u64)> = Vec::new();
        for (class, &(start, _)) in classes.iter().enumerate().filter(|(_, (_, bit))| mask >> bit[negative] & 1 == 1) {
            let end = classes.get(class + 1).map_or(sign, |next| next.0);
            match ranges.last_mut() {
                Some(last) if last.1 == start => last.1 = end,
                _ => ranges.push((start, end)),
            }
        }
        ranges
    };
    let (positive, negative) = (ranges(0), ranges(1));
    let constant = |value: u64| bits.ty().int(value as i64);
    let within = |bits, sign: u64, (start, end): (u64, u64)| match end - start {
        1 => b.compare(IntPredicate::LLVMIntEQ, bits, constant(start | sign)),
        length => b.compare(IntPredicate::LLVMIntULT, b.sub(bits, constant(start | sign)), constant(length)),
    };
    let tests: Vec<_> = if positive == negative {
        let magnitude = b.and(bits, constant(!sign));
        positive.into_iter().map(|range| within(magnitude, 0, range)).collect()
    } else {
        let positive = positive.into_iter().map(|range| within(bits, 0, range));
        positive.chain(negative.into_iter().map(|range| within(bits, sign, range))).collect()
    };
    tests.into_iter().reduce(|a, c| b.or(a, c)).unwrap_or(b.module().int_type(1).int(0))
}

/// A product with the reciprocal, which the math unit gives to 1 ulp; that keeps the standard's 2.5.
pub fn divide<'c>(b: &Builder<'_, 'c>, inst: Value<'c>) -> Value<'c> {
    let (ty, x, y) = (inst.ty(), inst.operand(0), inst.operand(1));
    let constant = |value| b.bits(value).unsigned().map(|bits| f32::from_bits(bits as u32));
    let times_reciprocal = |y| {
        let reciprocal = primitive::call(b, "reciprocal", ty, &[y]);
        if constant(x) == Some(1.0) { reciprocal } else { b.fmul(x, reciprocal) }
    };
    if let Some(reciprocal) = constant(y).filter(|y| y.is_normal()).map(f32::recip).filter(|r| r.is_normal()) {
        return b.fmul(x, ty.float(reciprocal));
    }
    // The reciprocal of a divisor above 2^126 is flushed to zero. So is the quotient, if the dividend is at most 1.
    if inst.fast_math_flags().contains(FastMathFlags::AllowReciprocal) || constant(x).is_some_and(|x| x.abs() <= 1.0) {
        return times_reciprocal(y);
    }
    let is_huge = b.fcompare(FloatPredicate::LLVMRealOGT, b.intrinsic("fabs", &[y]), ty.float(2_f32.powi(96)));
    let scale = b.select(is_huge, ty.float(2_f32.powi(-32)), ty.float(1.0));
    b.fmul(times_reciprocal(b.fmul(y, scale)), scale)
}

/// Fuses an addition with a product that nothing else uses, where both allow it.
pub fn contract<'c>(b: &Builder<'_, 'c>, sum: Value<'c>) -> Option<Value<'c>> {
    let allows = |inst: Value| inst.fast_math_flags().contains(FastMathFlags::AllowContract);
    let is_product = |value: Value| value.is(Opcode::LLVMFMul) && allows(value) && value.use_count_is(1);
    let side = (0..2).find(|&side| allows(sum) && is_product(sum.operand(side)))?;
    let signed = |value, side| if side == 1 && sum.is(Opcode::LLVMFSub) { b.fneg(value) } else { value };
    let (product, addend) = (sum.operand(side), sum.operand(1 - side));
    Some(b.intrinsic("fma", &[signed(product.operand(0), side), product.operand(1), signed(addend, 1 - side)]))
}

/// The hardware converts 32-bit integers.
pub fn from_integer<'c>(b: &Builder<'_, 'c>, inst: Value<'c>) -> Option<Value<'c>> {
    let (x, signed) = (inst.operand(0), inst.is(Opcode::LLVMSIToFP));
    let name = format!("{}_to_{}", if signed { "long" } else { "ulong" }, float_name(inst.ty()));
    match x.ty().int_bits()? {
        ..=31 => Some(b.cast(inst.opcode()?, b.resize(x, 32, signed), inst.ty())),
        33..=64 => Some(routine(b, &name, inst.ty(), &[b.resize(x, 64, signed)])),
        _ => None,
    }
}

pub fn to_integer<'c>(b: &Builder<'_, 'c>, inst: Value<'c>) -> Option<Value<'c>> {
    let (x, bits) = (inst.operand(0), inst.ty().int_bits()?);
    let name = format!("{}_to_{}", float_name(x.ty()), if inst.is(Opcode::LLVMFPToSI) { "long" } else { "ulong" });
    let whole = match bits {
        // Signed for both, so that a negative float wraps into a narrow unsigned integer as it does on a CPU.
        ..=31 => b.cast(Opcode::LLVMFPToSI, x, b.module().int_type(32)),
        33..=64 => routine(b, &name, b.module().int_type(64), &[x]),
        _ => return None,
    };
    Some(b.resize(whole, bits, false))
}

fn float_name(ty: Type) -> &'static str {
    if ty.float_bits() == Some(64) { "double" } else { "float" }
}
