//! The nest of natural loops, and how often each value changes in it. A loop is named by its header.

use crate::ir::*;

/// The entry block stands for the loop that holds the whole function, at depth 0.
pub struct Loops {
    innermost: Vec<BlockId>,
    /// For headers, the loop around.
    outer: Vec<BlockId>,
    depth: Vec<u32>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        const WHOLE: BlockId = BlockId::ENTRY;
        let dominators = Dominators::new(cfg);
        let count = function.blocks.len();
        let mut this = Self { innermost: vec![WHOLE; count], outer: vec![WHOLE; count], depth: vec![0; count] };
        // Inner loops come first, and are then stepped over from their headers.
        for &header in cfg.order.iter().rev() {
            let latches = cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from));
            let mut unvisited: Vec<BlockId> = latches.copied().collect();
            if !unvisited.is_empty() {
                this.innermost[header.index()] = header;
            }
            while let Some(block) = unvisited.pop() {
                let mut found = this.innermost(block);
                if found == WHOLE {
                    this.innermost[block.index()] = header;
                    unvisited.extend(cfg.predecessors(block));
                    continue;
                }
                while this.outer(found) != WHOLE {
                    found = this.outer(found);
                }
                if found != header {
                    this.outer[found.index()] = header;
                    unvisited.extend(cfg.predecessors(found));
                }
            }
        }
        for &block in &cfg.order[1..] {
            this.depth[block.index()] = if this.is_header(block) {
                this.depth(this.outer(block)) + 1
            } else {
                this.depth(this.innermost(block))
            };
        }
        this
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        block != BlockId::ENTRY && self.innermost(block) == block
    }

    pub fn innermost(&self, block: BlockId) -> BlockId {
        self.innermost[block.index()]
    }

    pub fn outer(&self, header: BlockId) -> BlockId {
        self.outer[header.index()]
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.depth[block.index()]
    }

    /// The innermost loop that holds both blocks.
    pub fn common(&self, a: BlockId, b: BlockId) -> BlockId {
        let (mut a, mut b) = (self.innermost(a), self.innermost(b));
        while a != b {
            let deeper = if self.depth(a) > self.depth(b) { &mut a } else { &mut b };
            *deeper = self.outer(*deeper);
        }
        a
    }
}

/// How often a value changes. It guides costs only, so it may ignore divergent branches.
#[derive(Clone, Copy)]
pub struct Variance {
    /// The innermost loop whose iterations change it.
    pub in_loop: BlockId,
    pub per_lane: bool,
}

impl Variance {
    pub const NONE: Self = Self { in_loop: BlockId::ENTRY, per_lane: false };

    /// The variance of each value of a function whose blocks are sorted.
    pub fn of_values(function: &Function, loops: &Loops) -> Vec<Self> {
        let mut all = vec![Self::NONE; function.types.len()];
        function.params().iter().for_each(|param| all[param.index()].per_lane = true);
        let of = |all: &[Self], operand: &Operand| operand.value().map_or(Self::NONE, |value| all[value.index()]);
        // The second sweep sees what the back edges bring.
        for (id, block) in (0..2).flat_map(|_| function.block_ids().zip(&function.blocks)) {
            block.params.iter().for_each(|param| all[param.index()].in_loop = loops.innermost(id));
            for inst in &block.insts {
                let args = inst.args.iter().map(|arg| of(&all, arg));
                let deepest = args.clone().map(|arg| loops.common(arg.in_loop, id)).max_by_key(|&it| loops.depth(it));
                let in_loop = if inst.op.is_pure() { deepest.unwrap_or(BlockId::ENTRY) } else { loops.innermost(id) };
                let per_lane = match inst.op {
                    Op::LocalId(_) | Op::Lane | Op::Atomic(..) | Op::Image(_) | Op::Call(_) => true,
                    Op::Load(Access { address: Address::Private, .. } | Access { block: true, .. }) => true,
                    Op::SubGroup(SubGroupOp::Shuffle) => of(&all, &inst.args[1]).per_lane,
                    Op::SubGroup(_) | Op::FirstLane => false,
                    _ => args.clone().any(|arg| arg.per_lane),
                };
                inst.results.iter().for_each(|result| all[result.index()] = Self { in_loop, per_lane });
            }
            for edge in block.terminator.edges() {
                for (param, arg) in function[edge.target].params.iter().zip(&edge.args) {
                    all[param.index()].per_lane |= of(&all, arg).per_lane;
                }
            }
        }
        all
    }
}
