//! Restores SSA form after structurisation, and closes loops.
//!
//! A guard can let lanes bypass a definition in the graph although none that use the value really do. Those paths pass
//! an undefined argument. A value that leaves a loop becomes a parameter of the exit, since lanes leave at different
//! times and each takes its own last value along.

use super::Structure;
use crate::ir::{BlockId, Cfg, Dominators, Function, Operand, Value};
use rustc_hash::FxHashMap;

pub fn restore_ssa(function: &mut Function, structure: &Structure) {
    let defined_in = function.homes();
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut repair = Repair { function, structure, cfg, dominators, defined_in, known: FxHashMap::default() };

    // New arguments only go to earlier blocks, which are done by then.
    for block in repair.function.block_ids() {
        let mut insts = std::mem::take(&mut repair.function[block].insts);
        let mut terminator = repair.function[block].terminator.clone();
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.args).chain(terminator.operands_mut()) {
            if let Operand::Value(value) = *operand {
                *operand = repair.reach(value, block);
            }
        }
        repair.function[block].insts = insts;
        repair.function[block].terminator = terminator;
    }
}

struct Repair<'a> {
    function: &'a mut Function,
    structure: &'a Structure,
    cfg: Cfg,
    dominators: Dominators,
    defined_in: Vec<BlockId>,
    known: FxHashMap<(Value, BlockId), Operand>,
}

impl Repair<'_> {
    /// What holds `value` at the end of `block`.
    fn reach(&mut self, value: Value, mut block: BlockId) -> Operand {
        let definition = self.defined_in[value.index()];
        let ty = self.function.types[value.index()];
        if block < definition {
            return Operand::Undef(ty);
        }
        let stays_in_loop = self.structure.loops_around(definition).next().is_none_or(|around| around.contains(block));
        if stays_in_loop && self.dominators.dominates(definition, block) {
            return value.into();
        }
        // Climb to the block where paths with and without the definition meet, or where its loop ends.
        while let Some(above) = self.dominators.parent(block).filter(|&above| above >= definition) {
            if self.structure.loop_before(block).is_some_and(|left| left.contains(definition)) {
                break;
            }
            block = above;
        }
        if let Some(&operand) = self.known.get(&(value, block)) {
            return operand;
        }
        let predecessors = self.cfg.predecessors(block).to_vec();
        let args: Vec<Operand> = predecessors.iter().map(|&from| self.reach(value, from)).collect();
        let mut operand = Operand::Undef(ty);
        if args.iter().any(|&arg| arg != operand) {
            let param = self.function.new_value(ty);
            self.function[block].params.push(param);
            for (from, arg) in predecessors.into_iter().zip(args) {
                self.function[from].terminator.edges_mut()[0].args.push(arg);
            }
            operand = param.into();
        }
        self.known.insert((value, block), operand);
        operand
    }
}
