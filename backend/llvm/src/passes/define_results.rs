//! Takes from LLVM two licences that OpenCL C does not give it. It runs before anything is folded.
//!
//! Dividing by zero and converting a float that is out of range give some value, and have no other effect. LLVM takes
//! the first for unreachable and the second for poison, and drops the code around them.

use crate::llvm::{Builder, Module, Opcode, Type, Value, instructions};
use crate::primitive::{self, Primitive};

pub fn run(module: &Module) -> Result<(), String> {
    use Opcode::*;
    let builder = Builder::new(module);
    for inst in module.definitions().flat_map(instructions) {
        builder.before(inst);
        // What clang has folded itself, such as `1 / 0`.
        for index in 0..inst.operand_count() {
            let operand = inst.operand(index);
            if operand.is_undefined() && operand.ty().int_bits().is_some() {
                inst.set_operand(index, operand.ty().int(0));
            }
        }
        if matches!(inst.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)) {
            let divisor = inst.operand(1);
            inst.set_operand(1, builder.gather(divisor.ty(), |lane| hidden(&builder, builder.lane(divisor, lane))));
        } else if inst.ty().int_bits().is_some_and(|bits| bits < 32) && saturating_cast(inst).is_some() {
            // Signed for both, so that a negative float wraps into a narrow unsigned integer as it does on a CPU.
            let whole = saturate(&builder, inst.operand(0), module.int_type(32));
            inst.replace_and_erase(builder.cast(LLVMTrunc, whole, inst.ty()));
        }
    }
    Ok(())
}

/// Shows LLVM the divisors that have turned out to be harmless, so that it can fold their divisions.
pub fn reveal_divisors(module: &Module) {
    let builder = Builder::new(module);
    for call in Primitive::calls(module, |primitive| matches!(primitive, Primitive::Divisor)) {
        let divisor = call.operand(0);
        if is_harmless(divisor) {
            call.replace_and_erase(divisor);
        } else if divisor.is(Opcode::LLVMZExt) && divisor.operand(0).ty().int_bits() == Some(32) {
            // LLVM narrows a division of extended operands.
            builder.before(call);
            call.replace_and_erase(builder.cast(Opcode::LLVMZExt, hidden(&builder, divisor.operand(0)), call.ty()));
        }
    }
}

/// The cast of which this is the saturating form. clang writes those, and our IR's conversions saturate anyway.
pub fn saturating_cast(call: Value) -> Option<Opcode> {
    match call.intrinsic()?.split_once(".sat.")?.0 {
        "fptosi" => Some(Opcode::LLVMFPToSI),
        "fptoui" => Some(Opcode::LLVMFPToUI),
        _ => None,
    }
}

fn saturate<'c>(builder: &Builder<'_, 'c>, x: Value<'c>, int: Type<'c>) -> Value<'c> {
    builder.call(&format!("llvm.fptosi.sat.i32.f{}", builder.module().bits_of(x.ty())), int, &[x])
}

fn hidden<'c>(builder: &Builder<'_, 'c>, divisor: Value<'c>) -> Value<'c> {
    let name = format!("divisor.i{}", builder.module().bits_of(divisor.ty()));
    if is_harmless(divisor) { divisor } else { primitive::call(builder, &name, divisor.ty(), &[divisor]) }
}

/// The least integer overflows when it is divided by -1.
fn is_harmless(divisor: Value) -> bool {
    let is_power_of_two = divisor.is(Opcode::LLVMShl) && divisor.operand(0).signed() == Some(1);
    is_power_of_two || divisor.signed().is_some_and(|value| !matches!(value, -1 | 0))
}
