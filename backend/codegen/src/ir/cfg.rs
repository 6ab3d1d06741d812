//! Predecessors, block order and dominance.

use super::{BlockId, Function};
use smallvec::SmallVec;

/// The shape of the reachable part of a function.
pub struct Cfg {
    /// Reverse post-order, in which a branch's first target precedes its second.
    pub order: Vec<BlockId>,
    predecessors: Vec<SmallVec<[BlockId; 2]>>,
    rank: Vec<u32>,
}

impl Cfg {
    pub fn new<I>(function: &Function<I>) -> Self {
        let count = function.blocks.len();
        let mut seen = vec![false; count];
        let mut order = Vec::with_capacity(count);
        let mut stack = vec![(BlockId::ENTRY, function.blocks[0].terminator.edges())];
        seen[0] = true;
        while let Some((block, unvisited)) = stack.last_mut() {
            let Some((edge, rest)) = unvisited.split_last() else {
                order.push(*block);
                stack.pop();
                continue;
            };
            *unvisited = rest;
            if !std::mem::replace(&mut seen[edge.target.index()], true) {
                stack.push((edge.target, function[edge.target].terminator.edges()));
            }
        }
        order.reverse();

        let mut rank = vec![u32::MAX; count];
        let mut predecessors = vec![SmallVec::new(); count];
        for (position, &block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
            for edge in function[block].terminator.edges() {
                predecessors[edge.target.index()].push(block);
            }
        }
        Self { order, predecessors, rank }
    }

    /// One entry for each edge, in [`Self::order`].
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The position in [`Self::order`].
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != u32::MAX
    }
}

/// The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.
pub struct Dominators {
    parent: Vec<BlockId>,
    /// The range of pre-order numbers in each block's subtree.
    subtree: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        const UNKNOWN: BlockId = BlockId(u32::MAX);
        let mut parent = vec![UNKNOWN; cfg.rank.len()];
        parent[0] = BlockId::ENTRY;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                // From the last, so that many exits of one chain climb it once between them.
                let known =
                    cfg.predecessors(block).iter().rev().copied().filter(|from| parent[from.index()] != UNKNOWN);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
                        *later = parent[later.index()];
                    }
                    a
                });
                let common = common.expect("a predecessor comes first in reverse post-order");
                changed |= std::mem::replace(&mut parent[block.index()], common) != common;
            }
        }

        let mut size = vec![1; parent.len()];
        for &block in cfg.order[1..].iter().rev() {
            size[parent[block.index()].index()] += size[block.index()];
        }
        let mut subtree = vec![0..0; parent.len()];
        subtree[0] = 0..1;
        for &block in &cfg.order[1..] {
            let above = &mut subtree[parent[block.index()].index()];
            let start = above.end;
            above.end += size[block.index()];
            subtree[block.index()] = start..start + 1;
        }
        Self { parent, subtree }
    }

    /// The immediate dominator; the entry has none.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        (block != BlockId::ENTRY).then(|| self.parent[block.index()])
    }

    /// The block's position in a pre-order walk of the tree.
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.subtree[block.index()].start
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.subtree[above.index()].contains(&self.subtree[below.index()].start)
    }
}
