//! Tables, by value, of where each is defined and how often it is used.

use super::{BlockId, Function, Inst, Operand};

impl Function {
    /// The instruction that defines each value; parameters have none.
    pub fn definitions(&self) -> Vec<Option<&Inst>> {
        let mut definitions = vec![None; self.types.len()];
        for inst in self.insts() {
            inst.results.iter().for_each(|result| definitions[result.index()] = Some(inst));
        }
        definitions
    }

    /// The block that defines each value.
    pub fn homes(&self) -> Vec<BlockId> {
        let mut homes = vec![BlockId::ENTRY; self.types.len()];
        for (id, block) in self.block_ids().zip(&self.blocks) {
            let defined = block.params.iter().chain(block.insts.iter().flat_map(|inst| &inst.results));
            defined.for_each(|value| homes[value.index()] = id);
        }
        homes
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.types.len()];
        self.operands().filter_map(|operand| operand.value()).for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// Leaves out the uses by pure instructions that are themselves unused. Needs sorted blocks.
    pub fn live_use_counts(&self) -> Vec<u32> {
        let mut counts = self.use_counts();
        for inst in self.insts().rev().filter(|inst| inst.op.is_pure()) {
            if inst.results.iter().all(|result| counts[result.index()] == 0) {
                inst.args.iter().filter_map(|arg| arg.value()).for_each(|arg| counts[arg.index()] -= 1);
            }
        }
        counts
    }

    /// What the edges pass to each block parameter; nothing for other values.
    pub fn incoming(&self) -> Vec<Vec<Operand>> {
        let mut incoming = vec![Vec::new(); self.types.len()];
        for edge in self.blocks.iter().flat_map(|block| block.terminator.edges()) {
            for (param, &arg) in self[edge.target].params.iter().zip(&edge.args) {
                incoming[param.index()].push(arg);
            }
        }
        incoming
    }
}
