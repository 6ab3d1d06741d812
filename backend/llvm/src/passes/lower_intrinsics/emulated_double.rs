//! Computes doubles with integers, on a device that has none. Afterwards doubles are only moved about.
//!
//! It does not ask whether emulation was requested. That decides what a source may hold, and a stored binary with
//! doubles must open without it too.

use super::routine;
use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Type, Value};
use crate::primitive::Primitive;
use cruller_codegen::ir::{Op, Sign};
use inkwell::values::FastMathFlags;

const SIGN: i64 = i64::MIN;

fn is_double(value: Value) -> bool {
    value.ty().float_bits() == Some(64)
}

/// Calls a function of `libocl/cl/emulated_double_routines.cl`, which takes and gives bits.
fn emulated<'c>(b: &Builder<'_, 'c>, name: &str, result: Type<'c>, args: &[Value<'c>]) -> Value<'c> {
    let bits = b.module().int_type(b.module().bits_of(result) as u32);
    let args: Vec<_> = args.iter().map(|&arg| b.bits(arg)).collect();
    b.bitcast(routine(b, &format!("emulated_{name}"), bits, &args), result)
}

/// Gives the replacement, if the instruction computes with doubles and no routine for every device serves it.
/// `intrinsic` is the one that it calls.
pub fn lower<'c>(b: &Builder<'_, 'c>, inst: Value<'c>, intrinsic: Option<&str>) -> Option<Value<'c>> {
    use Opcode::*;
    let (opcode, ty) = (inst.opcode()?, inst.ty());
    if inst.operand_count() == 0 || !is_double(inst) && !is_double(inst.operand(0)) {
        return None;
    }
    let x = inst.operand(0);
    let of_operands = |name, count| emulated(b, name, ty, &Vec::from_iter((0..count).map(|index| inst.operand(index))));
    Some(match (opcode, intrinsic) {
        (LLVMFNeg, _) => b.bitcast(b.xor(b.bits(x), b.i64(SIGN)), ty),
        (_, Some("fabs")) => b.bitcast(magnitude(b, x), ty),
        (LLVMFAdd, _) => of_operands("add", 2),
        (LLVMFSub, _) => emulated(b, "add", ty, &[x, b.xor(b.bits(inst.operand(1)), b.i64(SIGN))]),
        (LLVMFMul, _) => of_operands("multiply", 2),
        (LLVMFDiv, _) => of_operands("divide", 2),
        (_, Some("fma" | "fmuladd")) => of_operands("fma", 3),
        (_, Some("sqrt")) => of_operands("sqrt", 1),
        (_, Some("minnum" | "minimumnum")) => of_operands("min", 2),
        (_, Some("maxnum" | "maximumnum")) => of_operands("max", 2),
        (LLVMFCmp, _) => compare(b, inst),
        (LLVMFPExt, _) => of_operands("from_float", 1),
        (LLVMFPTrunc, _) => of_operands("to_float", 1),
        (LLVMSIToFP | LLVMUIToFP, _) => {
            let signed = opcode == LLVMSIToFP;
            let (name, bits) = integer(x.ty(), signed)?;
            emulated(b, &format!("from_{name}"), ty, &[b.resize(x, bits, signed)])
        }
        (LLVMFPToSI | LLVMFPToUI, _) => to_integer(b, x, ty, opcode == LLVMFPToSI)?,
        (LLVMCall, _) => match Primitive::called_by(inst)? {
            Primitive::Plain(Op::FloatToInt(sign)) => to_integer(b, x, ty, sign == Sign::Signed)?,
            _ => return None,
        },
        _ => return None,
    })
}

/// The name and the width of the routines' type that holds an integer.
fn integer(ty: Type, signed: bool) -> Option<(&'static str, u32)> {
    Some(match ty.int_bits()? {
        // Signed for both, so that a negative double wraps into a narrow unsigned integer as it does on other devices.
        ..=31 => ("int", 32),
        32 => (if signed { "int" } else { "uint" }, 32),
        33..=64 => (if signed { "long" } else { "ulong" }, 64),
        _ => return None,
    })
}

fn to_integer<'c>(b: &Builder<'_, 'c>, x: Value<'c>, ty: Type<'c>, signed: bool) -> Option<Value<'c>> {
    let (name, bits) = integer(ty, signed)?;
    Some(b.resize(emulated(b, &format!("to_{name}"), b.module().int_type(bits), &[x]), ty.int_bits()?, false))
}

fn magnitude<'c>(b: &Builder<'_, 'c>, x: Value<'c>) -> Value<'c> {
    b.and(b.bits(x), b.i64(!SIGN))
}

/// Magnitudes are ordered as their bits are. Negating those of negative numbers also makes the two zeros equal.
fn compare<'c>(b: &Builder<'_, 'c>, inst: Value<'c>) -> Value<'c> {
    use {FloatPredicate::*, IntPredicate::*};
    let truth = |holds: bool| b.module().int_type(1).int(holds.into());
    let operands = [0, 1].map(|index| inst.operand(index));
    let numbers = |predicate| {
        let [x, y] = operands.map(|operand| {
            let (is_negative, size) = (b.compare(LLVMIntSLT, b.bits(operand), b.i64(0)), magnitude(b, operand));
            b.select(is_negative, b.sub(b.i64(0), size), size)
        });
        b.compare(predicate, x, y)
    };
    let predicate = inst.float_predicate();
    let without_nan = match predicate {
        LLVMRealPredicateFalse | LLVMRealUNO => truth(false),
        LLVMRealPredicateTrue | LLVMRealORD => truth(true),
        LLVMRealOEQ | LLVMRealUEQ => numbers(LLVMIntEQ),
        LLVMRealONE | LLVMRealUNE => numbers(LLVMIntNE),
        LLVMRealOLT | LLVMRealULT => numbers(LLVMIntSLT),
        LLVMRealOLE | LLVMRealULE => numbers(LLVMIntSLE),
        LLVMRealOGT | LLVMRealUGT => numbers(LLVMIntSGT),
        LLVMRealOGE | LLVMRealUGE => numbers(LLVMIntSGE),
    };
    if inst.fast_math_flags().contains(FastMathFlags::NoNaNs) {
        return without_nan;
    }
    let infinity = b.i64(f64::INFINITY.to_bits() as i64);
    let [x, y] = operands.map(|operand| b.compare(LLVMIntUGT, magnitude(b, operand), infinity));
    // LLVM numbers the predicates that hold with a NaN from this one on.
    b.select(b.or(x, y), truth(predicate as u32 >= LLVMRealUNO as u32), without_nan)
}
