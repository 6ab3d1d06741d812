//! Needs legal IR that is simplified. Makes a loop test its counter's next value in place of the current one.
//!
//! LLVM prefers `i < 255` to `i + 1 < 256`. That keeps both values live at once, which costs a copy and a jump on the
//! back edge.

use crate::Compilation;
use crate::analysis::{Facts, ValueFacts};
use crate::ir::*;
use std::cell::LazyCell;

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        let facts = LazyCell::new(|| ValueFacts::new(function, &unit.signature));
        let mut edits = Vec::new();
        // For each counter, the instruction so far in its latch that gives its next value.
        let mut steps: Vec<Option<(BlockId, &Inst)>> = vec![None; function.types.len()];
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let Some(back) = block.terminator.edges().iter().find(|edge| edge.target <= id) else { continue };
            let counters = &function[back.target].params;
            for (index, inst) in block.insts.iter().enumerate() {
                let (&[Operand::Value(counter), Operand::Const(_, bound)], &[result]) =
                    (&inst.args[..], &inst.results[..])
                else {
                    continue;
                };
                if let (Op::Compare(relation, sign), Some((latch, step))) = (inst.op, steps[counter.index()]) {
                    let bound = (latch == id).then(|| advanced(relation, sign, bound, step, facts.get(counter.into())));
                    edits.extend(bound.flatten().map(|bound| (id, index, [step.results[0].into(), bound])));
                } else if counters.iter().zip(&back.args).any(|pair| pair == (&counter, &result.into())) {
                    steps[counter.index()] = Some((id, inst));
                }
            }
        }
        for (block, index, args) in edits {
            function[block].insts[index].args.copy_from_slice(&args);
        }
    }
}

/// The bound that the result of `step` has this relation to exactly when the counter has it to `bound`.
fn advanced(relation: Relation, sign: Sign, bound: u64, step: &Inst, counter: Facts) -> Option<Operand> {
    let by = step.args[1].constant()?;
    match step.op {
        Op::Add => {
            let (least, most) = Facts::unknown(Type::I32).range(sign);
            let stays_in_range = |facts: Facts| {
                let ((min, max), by) = (facts.range(sign), i128::from(Type::I32.signed(by)));
                least <= min + by && max + by <= most
            };
            let keeps_order = stays_in_range(counter) && stays_in_range(Facts::exactly(Type::I32, bound));
            (keeps_order || matches!(relation, Relation::Eq | Relation::Ne))
                .then(|| Operand::int(Type::I32, bound + by))
        }
        Op::Shr(Sign::Unsigned) if sign == Sign::Unsigned => {
            let dropped = (1 << (by % 32)) - 1;
            let is_exact = match relation {
                Relation::Lt | Relation::Ge => bound & dropped == 0,
                Relation::Le | Relation::Gt => bound & dropped == dropped,
                Relation::Eq | Relation::Ne => false,
            };
            is_exact.then(|| Operand::int(Type::I32, bound >> (by % 32)))
        }
        _ => None,
    }
}
