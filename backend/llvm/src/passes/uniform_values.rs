//! Which values all work-items of a group plainly share. It errs towards saying that they do not.

use crate::llvm::{Function, Opcode, Value, block_instructions, blocks_in_order, terminator};
use crate::primitive::Primitive;
use cruller_codegen::ir::Op;
use rustc_hash::FxHashSet;

/// The others. The kernel must be in LCSSA form, so that a value leaves a loop through a phi.
pub fn varying(kernel: Function<'_>) -> FxHashSet<Value<'_>> {
    let blocks = blocks_in_order(kernel);
    let (mut seen, mut headers) = (FxHashSet::default(), FxHashSet::default());
    for &block in &blocks {
        seen.insert(block);
        headers.extend(terminator(block).successors().into_iter().filter(|to| seen.contains(to)));
    }
    let mut varying = FxHashSet::default();
    loop {
        let known = varying.len();
        for &block in &blocks {
            for inst in block_instructions(block) {
                let inherits = (0..inst.operand_count()).any(|index| varying.contains(&inst.operand(index)));
                if inherits || is_source(inst, headers.contains(&block)) {
                    varying.insert(inst);
                }
            }
        }
        if varying.len() == known {
            return varying;
        }
    }
}

fn is_source(inst: Value, is_in_header: bool) -> bool {
    use Opcode::*;
    match inst.opcode() {
        // Only a loop's counter does not depend on the way that a work-item came.
        Some(LLVMPHI) => !is_in_header || inst.incoming_count() != 2,
        Some(LLVMLoad) => inst.is_volatile(),
        Some(LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMCall) => match Primitive::called_by(inst) {
            Some(Primitive::PerDimension(query)) => matches!(query(0), Op::LocalId(_)),
            Some(Primitive::ArgDword | Primitive::Divisor) => false,
            _ => inst.intrinsic().is_none(),
        },
        _ => false,
    }
}
