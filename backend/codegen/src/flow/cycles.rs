//! The loops of any control-flow graph, irreducible ones included.
//!
//! A cycle is a strongly connected component. Without the edges to its entries, what stays connected nests inside it.

use crate::ir::{BlockId, Cfg, Function};

pub struct Cycle {
    pub parent: Option<usize>,
    /// The blocks that are reached from outside, in ascending order. A `goto` can make more than one.
    pub entries: Vec<BlockId>,
}

pub struct Cycles {
    pub cycles: Vec<Cycle>,
    innermost: Vec<Option<usize>>,
    is_entry: Vec<bool>,
}

impl Cycles {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let count = function.blocks.len();
        let mut found = Self { cycles: Vec::new(), innermost: vec![None; count], is_entry: vec![false; count] };
        let mut seen = vec![false; count];
        found.find_components(None, &cfg.order, cfg);
        let mut next = 0;
        while next < found.cycles.len() {
            let order = found.reverse_post_order(next, function, &mut seen);
            found.find_components(Some(next), &order, cfg);
            next += 1;
        }
        found
    }

    /// The cycle that `block` is an entry of.
    pub fn entered_at(&self, block: BlockId) -> Option<usize> {
        self.innermost[block.index()].filter(|_| self.is_entry[block.index()])
    }

    pub fn contains(&self, cycle: usize, block: BlockId) -> bool {
        std::iter::successors(self.innermost[block.index()], |&inner| self.cycles[inner].parent).any(|at| at == cycle)
    }

    fn reverse_post_order(&self, cycle: usize, function: &Function, seen: &mut [bool]) -> Vec<BlockId> {
        let mut order = Vec::new();
        let edges = |block: BlockId| function[block].terminator.edges().iter();
        let mut stack: Vec<_> = self.cycles[cycle].entries.iter().map(|&entry| (entry, edges(entry))).collect();
        while let Some((block, unvisited)) = stack.last_mut() {
            match unvisited.next().map(|edge| edge.target) {
                Some(target) if self.is_inner(Some(cycle), target) && !seen[target.index()] => {
                    seen[target.index()] = true;
                    stack.push((target, edges(target)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        for block in &order {
            seen[block.index()] = false;
        }
        order
    }

    fn is_inner(&self, cycle: Option<usize>, block: BlockId) -> bool {
        self.innermost[block.index()] == cycle && !self.is_entry[block.index()]
    }

    /// The second half of Kosaraju's algorithm: what reaches a block, and is not taken yet, is its component.
    fn find_components(&mut self, parent: Option<usize>, order: &[BlockId], cfg: &Cfg) {
        let mut acyclic = rustc_hash::FxHashSet::default();
        for &first in order {
            if !self.is_inner(parent, first) {
                continue;
            }
            let is_free = |cycles: &Self, block: BlockId| cycles.is_inner(parent, block) && !acyclic.contains(&block);
            if !cfg.predecessors(first).iter().any(|&from| is_free(self, from)) {
                acyclic.insert(first);
                continue;
            }
            let cycle = Some(self.cycles.len());
            self.innermost[first.index()] = cycle;
            let mut members = vec![first];
            let mut next = 0;
            while let Some(&member) = members.get(next) {
                for &from in cfg.predecessors(member) {
                    if is_free(self, from) {
                        self.innermost[from.index()] = cycle;
                        members.push(from);
                    }
                }
                next += 1;
            }
            members.retain(|&member| cfg.predecessors(member).iter().any(|from| self.innermost[from.index()] != cycle));
            members.sort_unstable();
            for entry in &members {
                self.is_entry[entry.index()] = true;
            }
            self.cycles.push(Cycle { parent, entries: members });
        }
    }
}
