//! Control flow in the shape that every generation can run: nested `if`s, and loops left by `break`.

mod cycles;
mod repair;
mod structurize;
mod uniformity;

pub use structurize::structurize;
pub use uniformity::Uniformity;

use crate::ir::BlockId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region {
    Block(BlockId),
    /// Follows the block `branch`; the arms belong to the two edges of its terminator.
    If {
        branch: BlockId,
        arms: [Vec<Region>; 2],
    },
    /// Follows the block `branch`. Its edge `side` leads through the block `path` out of the innermost loop.
    BreakIf {
        branch: BlockId,
        side: usize,
        path: BlockId,
    },
    /// An index into [`Structure::loops`], and the body.
    Loop(usize, Vec<Region>),
}

/// The blocks from `header` up to `exit`, which is the only way out. The last of them holds the only back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: BlockId,
    pub exit: BlockId,
    pub parent: Option<usize>,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..self.exit).contains(&block)
    }
}

/// What immediately encloses a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    pub branch: Option<BlockId>,
    pub in_loop: Option<usize>,
}

/// The shape of a structured function. Its blocks are numbered in the order of the code, only jumps pass arguments,
/// and a value that leaves a loop does so as a parameter of the loop's exit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Structure {
    pub regions: Vec<Region>,
    /// Outer loops come before inner ones.
    pub loops: Vec<Loop>,
    pub nesting: Vec<Nesting>,
}

impl Structure {
    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        let innermost = self.nesting[block.index()].in_loop.map(|index| &self.loops[index]);
        std::iter::successors(innermost, |inner| inner.parent.map(|index| &self.loops[index]))
    }

    pub fn loop_headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.loops_around(block).next().filter(|innermost| innermost.header == block)
    }

    /// The loop that this block is the exit of.
    pub fn loop_before(&self, block: BlockId) -> Option<&Loop> {
        self.loops_around(BlockId(block.0.checked_sub(1)?)).next().filter(|innermost| innermost.exit == block)
    }
}
