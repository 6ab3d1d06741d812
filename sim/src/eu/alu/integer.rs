//! One channel of an instruction with integer sources (IVB PRM vol4 part3, chapter 6).
//!
//! The EU computes with more bits than any operand has, so values here are exact until they reach the destination.

use cruller_isa::inst::{Condition, MathFunction, Opcode, Type};

use super::{Inputs, Operation, Outputs, floating, satisfies};

/// The value of the low bits as `ty`. A float's bits count as unsigned.
#[inline]
pub fn wrap(value: i128, ty: Type) -> i128 {
    let spare = 64 - 8 * ty.bytes();
    let bits = (value as u64) << spare;
    if ty.is_signed_integer() { (bits as i64 >> spare).into() } else { (bits >> spare).into() }
}

pub fn saturate(value: i128, ty: Type) -> i128 {
    let count = 1i128 << (8 * ty.bytes());
    if ty.is_signed_integer() { value.clamp(-count / 2, count / 2 - 1) } else { value.clamp(0, count - 1) }
}

#[inline]
pub fn modified(operation: &Operation, inputs: &Inputs, index: usize) -> i128 {
    let (source, value) = (&operation.sources[index], inputs.sources[index]);
    let value = if source.abs { value.abs() } else { value };
    match source.negate {
        false => value,
        true if operation.instruction.opcode.is_logic() && operation.device.has_logic_not_modifier => !value,
        true => -value,
    }
}

#[inline]
pub fn compute(operation: &Operation, inputs: &Inputs) -> Outputs {
    let instruction = &operation.instruction;
    let (a, b, c) = (modified(operation, inputs, 0), modified(operation, inputs, 1), modified(operation, inputs, 2));
    let (first, dst) = (operation.sources[0].ty, operation.dst.ty);
    // Five bits of the count serve up to dwords; that qwords take six is how Intel's compiler and Mesa use them.
    let count = b as u32 & if first.bytes() == 8 || dst.bytes() == 8 { 63 } else { 31 };
    let mut second = None;
    let value = match instruction.opcode {
        Opcode::Cmp | Opcode::Cmpn => return Outputs::truth(satisfies(instruction.condition, Some(a.cmp(&b)))),
        Opcode::Sel if instruction.condition.is_none() => {
            if inputs.predicate {
                a
            } else {
                b
            }
        }
        Opcode::Sel => {
            if satisfies(instruction.condition, Some(a.cmp(&b))) {
                a
            } else {
                b
            }
        }
        Opcode::Csel => {
            if satisfies(instruction.condition, Some(c.cmp(&0))) {
                a
            } else {
                b
            }
        }
        Opcode::Not => !a,
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        Opcode::Shl => a << count,
        Opcode::Asr => a >> count,
        // The manual allows only unsigned sources. That a negative one has the execution type's width is a guess.
        Opcode::Shr if a < 0 => (a & ((1 << (8 * instruction.execution_bytes())) - 1)) >> count,
        Opcode::Shr => a >> count,
        Opcode::Ror | Opcode::Rol => {
            let width = 8 * first.bytes();
            let left = if instruction.opcode == Opcode::Rol { count } else { count.wrapping_neg() } % width;
            let bits = a & ((1 << width) - 1);
            wrap(bits << left | bits >> (width - left), first)
        }
        Opcode::Add => a + b,
        Opcode::Avg => (a + b + 1) >> 1,
        Opcode::Addc | Opcode::Subb => {
            let [a, b] = [a, b].map(|value| wrap(value, Type::UD));
            let value = if instruction.opcode == Opcode::Addc { a + b } else { a - b };
            second = Some(value >> 32 & 1);
            value
        }
        Opcode::Mul if operation.device.errata.multiply_truncates_src1 && operation.sources[1].ty.bytes() == 4 => {
            a * (b & 0xffff)
        }
        Opcode::Mul => a.wrapping_mul(b),
        Opcode::Mac => a.wrapping_mul(b).wrapping_add(inputs.accumulator),
        Opcode::Mad => b.wrapping_mul(c).wrapping_add(a),
        // It adds what the `mul` before it left out: the product with the high word of src1. The manual's pseudocode
        // says src0, against its own page on `mul` and against the code of Mesa and of Intel's compiler.
        Opcode::Mach => {
            let product = a.wrapping_mul(b & !0xffff).wrapping_add(inputs.accumulator);
            second = Some(product);
            let low = operation.device.has_mach_low && !instruction.acc_write;
            wrap(if low { product } else { product >> 32 }, dst)
        }
        Opcode::Lzd => (a as u32).leading_zeros().into(),
        Opcode::Fbh => {
            let bits = if first.is_signed_integer() && a < 0 { !a } else { a } as u32;
            wrap(if bits == 0 { -1 } else { bits.leading_zeros().into() }, dst)
        }
        Opcode::Fbl => wrap(if a as u32 == 0 { -1 } else { a.trailing_zeros().into() }, dst),
        Opcode::Cbit => (a & ((1 << (8 * first.bytes())) - 1)).count_ones().into(),
        Opcode::Bfrev => (a as u32).reverse_bits().into(),
        Opcode::Bfi1 => ((1 << (a & 31)) - 1) << (b & 31),
        Opcode::Bfi2 => (b << ((a as u32).trailing_zeros() % 32)) & a | c & !a,
        Opcode::Bfe => {
            let (width, field) = (a & 31, c >> (b & 31));
            let sign = if operation.sources[2].ty.is_signed_integer() { 1 << width >> 1 } else { 0 };
            (field & ((1 << width) - 1) ^ sign) - sign
        }
        Opcode::Math => {
            let (quotient, remainder) = divide(a, b, first);
            second = Some(remainder);
            if instruction.math_function() == Some(MathFunction::IntRemainder) { remainder } else { quotient }
        }
        _ => a,
    };
    if dst.is_float() {
        return floating::from_integer(operation, inputs, value);
    }
    let outputs = finish(operation, value, instruction.saturate);
    Outputs { second: second.map_or(outputs.value, |second| second as i64), ..outputs }
}

/// Delivers `value` to an integer destination. The condition sees the saturated result, whatever the manual says: Mesa
/// measured that (`brw_fs_cmod_propagation.cpp`).
#[inline]
pub fn finish(operation: &Operation, exact: i128, saturating: bool) -> Outputs {
    let value = if saturating { saturate(exact, operation.dst.ty) } else { exact };
    let flag = match operation.instruction.condition {
        None => false,
        Some(Condition::Overflow) => wrap(exact, operation.dst.ty) != exact,
        condition => satisfies(condition, Some(wrap(value, operation.dst.ty).cmp(&0))),
    };
    Outputs { value: value as i64, second: value as i64, flag }
}

/// The results for a zero divisor are a guess: the end of the range on the dividend's side.
fn divide(dividend: i128, divisor: i128, ty: Type) -> (i128, i128) {
    let (dividend, divisor) = (dividend as i64, divisor as i64);
    match dividend.checked_div(divisor) {
        Some(quotient) => (quotient.into(), (dividend % divisor).into()),
        None => {
            let limit = saturate(if dividend < 0 { i128::MIN } else { i128::MAX }, ty);
            (limit, limit)
        }
    }
}
