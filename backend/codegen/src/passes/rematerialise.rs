//! Needs legal IR in which definitions precede uses, and changes no edge. Computes cheap integers again in each block
//! that uses them, where many stem from a few, as the offsets of an unrolled loop do from one index. A texel or a
//! vector that nothing writes is read again, which takes one message where spilling it would take several.
//!
//! It undoes hoisting at the price of more instructions, so the back end runs it only on a copy of a kernel that is
//! short of registers.

use super::relieve_pressure::lane_dwords;
use super::simplify::dead_code;
use crate::Compilation;
use crate::analysis::{Writes, shuffled};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The most instructions that stand in for one value.
const MAX_COST: u32 = 6;
/// A value that this many others are made from, with uniform operands, is kept alive in their place.
const FEWEST_DERIVED: u32 = 4;

pub fn run(unit: &mut Unit, _: &Compilation) {
    let writes = Writes::new(&unit.functions, &unit.signature);
    unit.functions.iter_mut().for_each(|function| rematerialise(function, &writes));
}

fn is_cheap(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Shr(_) | Op::Extract { .. })
        || matches!(op, Op::Min(_) | Op::Max(_) | Op::Compare(..) | Op::IntToFloat(_))
}

/// By value: the instruction to repeat, for those that are worth it.
fn recipes(function: &Function, writes: &Writes) -> Vec<Option<Inst>> {
    let sizes = lane_dwords(function);
    let in_lanes = |inst: &Inst| -> smallvec::SmallVec<[Value; 3]> {
        inst.args.iter().filter_map(|arg| arg.value()).filter(|value| sizes[value.index()] > 0).collect()
    };
    let mut derived = vec![0; sizes.len()];
    for inst in function.insts().filter(|inst| is_cheap(inst.op)) {
        if let [base] = in_lanes(inst)[..] {
            derived[base.index()] += 1;
        }
    }
    let mut costs: Vec<Option<u32>> = derived.into_iter().map(|count| (count >= FEWEST_DERIVED).then_some(0)).collect();
    let mut recipes: Vec<Option<Inst>> = vec![None; sizes.len()];
    for inst in function.insts() {
        let result_dwords: u32 = inst.results.iter().map(|result| sizes[result.index()]).sum();
        // A chain of reads is not followed.
        let follows_read = |value: &Value| recipes[value.index()].as_ref().is_some_and(|it| !it.op.is_pure());
        if writes.leave_alone(inst)
            && !in_lanes(inst).iter().any(follows_read)
            && result_dwords as usize > in_lanes(inst).len().max(1)
        {
            for result in &inst.results {
                (recipes[result.index()], costs[result.index()]) = (Some(inst.clone()), None);
            }
        }
        let &[result] = &inst.results[..] else { continue };
        if let Op::LocalId(_) | Op::Lane = inst.op {
            costs[result.index()] = Some(0);
        } else if is_cheap(inst.op) && sizes[result.index()] == 1 && costs[result.index()].is_none() {
            let operands = in_lanes(inst).into_iter().map(|value| costs[value.index()]).sum::<Option<u32>>();
            costs[result.index()] = operands.map(|cost| cost + 1).filter(|&cost| cost <= MAX_COST);
            recipes[result.index()] = costs[result.index()].map(|_| inst.clone());
        }
    }
    recipes.into_iter().zip(shuffled(function)).map(|(recipe, is_shuffled)| recipe.filter(|_| !is_shuffled)).collect()
}

fn rematerialise(function: &mut Function, writes: &Writes) {
    let (recipes, homes) = (recipes(function, writes), function.homes());
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let builder = Builder::new(function, block);
        let mut copier = Copier { builder, recipes: &recipes, homes: &homes, copies: FxHashMap::default() };
        for mut inst in insts {
            inst.args.iter_mut().for_each(|arg| *arg = copier.at_hand(*arg));
            copier.builder.keep(inst);
        }
        if let Terminator::Branch(condition, edges) = copier.builder.function[block].terminator.clone() {
            let condition = copier.at_hand(condition);
            function[block].terminator = Terminator::Branch(condition, edges);
        }
    }
    dead_code::run(function);
}

struct Copier<'a> {
    builder: Builder<'a>,
    recipes: &'a [Option<Inst>],
    homes: &'a [BlockId],
    /// Those of the builder's block.
    copies: FxHashMap<Value, Operand>,
}

impl Copier<'_> {
    fn at_hand(&mut self, operand: Operand) -> Operand {
        let Some(value) = operand.value().filter(|value| self.homes[value.index()] != self.builder.block) else {
            return operand;
        };
        let Some(recipe) = &self.recipes[value.index()] else { return operand };
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let args: Vec<_> = recipe.args.iter().map(|&arg| self.at_hand(arg)).collect();
        let types = self.builder.function.types_of(&recipe.results);
        self.builder.function.site = recipe.site;
        self.copies.extend(recipe.results.iter().copied().zip(self.builder.with_results(recipe.op, &args, &types)));
        self.copies[&value]
    }
}
