//! Which values are the same in all active lanes, and which branches they all take together.
//!
//! A uniform value takes one dword and one scalar instruction, and a uniform branch is a plain jump.

use super::{Region, Structure};
use crate::ir::{Address, BlockId, Cfg, Function, Op, Operand, SubGroupOp, Terminator, Type};

pub struct Uniformity {
    varying: Vec<bool>,
    /// By the block that the branch ends.
    divergent: Vec<bool>,
    divergent_loops: Vec<bool>,
}

impl Uniformity {
    /// Without `find_uniform`, only what comes from the thread's own registers counts as uniform.
    pub fn new(function: &Function, structure: &Structure, find_uniform: bool) -> Self {
        let cfg = Cfg::new(function);
        let mut facts = Self {
            // Doubles live in lanes only.
            varying: function.types.iter().map(|&ty| ty == Type::F64).collect(),
            divergent: vec![false; function.blocks.len()],
            divergent_loops: Vec::new(),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, block) in function.block_ids().zip(&function.blocks) {
                let all_vary = !find_uniform || id == BlockId::ENTRY || facts.reunites(id, &cfg, structure);
                for (index, param) in block.params.iter().enumerate() {
                    let arg = |from: &BlockId| function[*from].terminator.edges()[0].args[index];
                    let varies = all_vary || cfg.predecessors(id).iter().any(|from| facts.varies(arg(from)));
                    changed |= varies && !std::mem::replace(&mut facts.varying[param.index()], true);
                }
                // Only a block's parameters can learn something from a later block.
                for inst in &block.insts {
                    let varies = match inst.op {
                        Op::SubGroup(_) if !find_uniform => true,
                        Op::SubGroup(SubGroupOp::Shuffle) => facts.varies(inst.args[1]),
                        Op::Launch(_) | Op::GroupId(_) | Op::FirstLane | Op::SubGroup(_) => false,
                        Op::LocalId(_) | Op::Lane | Op::Atomic(..) | Op::Image(_) | Op::Call(_) => true,
                        Op::Load(access) if access.block || access.address == Address::Private => true,
                        _ => !find_uniform || inst.args.iter().any(|&arg| facts.varies(arg)),
                    };
                    for result in &inst.results {
                        changed |= varies && !std::mem::replace(&mut facts.varying[result.index()], true);
                    }
                }
                if let Terminator::Branch(condition, _) = block.terminator {
                    facts.divergent[id.index()] = facts.varies(condition);
                }
            }
        }
        facts.divergent_loops = structure.loops.iter().map(|each| facts.reunites(each.exit, &cfg, structure)).collect();
        facts.mark_breaks(&structure.regions, false);
        facts
    }

    pub fn varies(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.varying[value.index()])
    }

    /// Whether the branch that ends this block must be taken lane by lane.
    pub fn diverges(&self, branch: BlockId) -> bool {
        self.divergent[branch.index()]
    }

    /// Whether lanes may leave the loop at different times.
    pub fn loop_diverges(&self, index: usize) -> bool {
        self.divergent_loops[index]
    }

    /// Whether lanes that parted at a divergent branch meet at this block.
    fn reunites(&self, block: BlockId, cfg: &Cfg, structure: &Structure) -> bool {
        let outside = structure.nesting[block.index()].branch;
        let around = |block: &BlockId| structure.nesting[block.index()].branch;
        cfg.predecessors(block).iter().any(|from| {
            // An arm's first block is nested deeper than its predecessor, and branches that close come later than `outside`.
            let mut closed = std::iter::successors(around(from), around).take_while(|&branch| Some(branch) > outside);
            closed.any(|branch| self.diverges(branch))
        })
    }

    /// Once some lanes may be waiting at a loop's exit, a jump out of it would leave them behind.
    fn mark_breaks(&mut self, regions: &[Region], in_divergent_loop: bool) {
        for region in regions {
            match region {
                Region::Block(_) => {}
                Region::If { arms, .. } => arms.iter().for_each(|arm| self.mark_breaks(arm, in_divergent_loop)),
                Region::BreakIf { branch, .. } => self.divergent[branch.index()] |= in_divergent_loop,
                Region::Loop(index, body) => self.mark_breaks(body, self.loop_diverges(*index)),
            }
        }
    }
}
