//! Computes halves as floats, and rounds after each operation.
//!
//! A float has more than twice the digits of a half, so sums and products still round as if only once. Afterwards
//! halves are only moved about, and the importer takes them for their bits.

use super::routine;
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::primitive;

const SIGN: i64 = 1 << 15;

fn is_half(value: Value) -> bool {
    value.ty().float_bits() == Some(16)
}

fn widen<'c>(b: &Builder<'_, 'c>, x: Value<'c>) -> Value<'c> {
    primitive::call(b, "half_to_float", b.module().float_type(), &[b.bits(x)])
}

fn narrow<'c>(b: &Builder<'_, 'c>, x: Value<'c>, half: Type<'c>) -> Value<'c> {
    b.bitcast(primitive::call(b, "float_to_half", b.module().int_type(16), &[x]), half)
}

/// Gives the replacement, if the instruction computes with halves. `intrinsic` is the one that it calls.
pub fn lower<'c>(b: &Builder<'_, 'c>, inst: Value<'c>, intrinsic: Option<&str>) -> Option<Value<'c>> {
    use Opcode::*;
    let (opcode, ty, float) = (inst.opcode()?, inst.ty(), b.module().float_type());
    if inst.operand_count() == 0 || !is_half(inst) && !is_half(inst.operand(0)) {
        return None;
    }
    let x = inst.operand(0);
    let both = || [0, 1].map(|index| widen(b, inst.operand(index)));
    let on_bits = |opcode, mask| b.bitcast(b.binary(opcode, b.bits(x), b.module().int_type(16).int(mask)), ty);
    let wide = match (opcode, intrinsic) {
        (LLVMFNeg, _) => return Some(on_bits(LLVMXor, SIGN)),
        (_, Some("fabs")) => return Some(on_bits(LLVMAnd, !SIGN)),
        (_, Some("fma")) => return Some(routine(b, "fma_half", ty, &inst.arguments())),
        // These work on the bits of any float.
        (_, Some("copysign" | "is.fpclass")) => return None,
        (LLVMFCmp, _) => {
            let [x, y] = both();
            return Some(b.fcompare(inst.float_predicate(), x, y));
        }
        (LLVMFPExt | LLVMFPToSI | LLVMFPToUI, _) => return Some(b.cast(opcode, widen(b, x), ty)),
        (LLVMFPTrunc, _) if x.ty() != float => routine(b, "double_to_odd_float", float, &[x]),
        (LLVMFPTrunc, _) => x,
        // An integer that a float would round is far beyond the largest half.
        (LLVMSIToFP | LLVMUIToFP, _) => b.cast(opcode, x, float),
        (LLVMFDiv, _) => {
            let [x, y] = both();
            b.fmul(x, primitive::call(b, "reciprocal", float, &[y]))
        }
        (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFRem, _) => {
            let [x, y] = both();
            b.binary(opcode, x, y)
        }
        (_, Some(name)) if is_half(inst) && inst.arguments().into_iter().all(is_half) => {
            b.intrinsic(name, &inst.arguments().into_iter().map(|arg| widen(b, arg)).collect::<Vec<_>>())
        }
        _ => return None,
    };
    Some(narrow(b, wide, ty))
}
