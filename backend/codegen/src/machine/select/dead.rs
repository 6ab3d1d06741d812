//! Removes the instructions whose every user took a view or repeated the compare.

use crate::machine::inst::{Op, Place, Routine};
use cruller_isa::inst::Opcode;

/// One backward pass is enough, since only block parameters are used ahead of their definition.
pub fn remove_unused(routine: &mut Routine) {
    let mut used = vec![false; routine.files.len()];
    for (block, predicate) in routine.function.blocks.iter_mut().zip(&routine.predicates).rev() {
        for value in block.terminator.operands().filter_map(|operand| operand.value()) {
            used[value.index()] = true;
        }
        let mut read_flags = predicate.map_or(0u8, |predicate| 1 << predicate.flag.0);
        block.insts.reverse();
        block.insts.retain_mut(|inst| {
            let has_user = inst.dsts.iter().filter_map(|dst| dst.value()).any(|value| used[value.index()]);
            let written_flags = inst.written_flag().map_or(0, |flag| 1 << flag.0);
            if !has_user && !inst.has_effect && read_flags & written_flags == 0 {
                return false;
            }
            if !has_user && inst.op == Op::Alu(Opcode::Cmp) {
                inst.dsts[0].place = Place::Null;
            }
            read_flags = read_flags & !written_flags | inst.predicate.map_or(0, |predicate| 1 << predicate.flag.0);
            for value in inst.srcs.iter().filter_map(|src| src.value()) {
                used[value.index()] = true;
            }
            true
        });
        block.insts.reverse();
    }
}
