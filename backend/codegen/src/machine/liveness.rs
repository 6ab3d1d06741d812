//! Where lane values are live, and when they are next used.
//!
//! A lane only cares about the path that it takes itself, so this follows the edges of the graph. Thread values also
//! have to survive the paths that other lanes take; `allocate::intervals` covers those.

use super::inst::{File, Inst, Op, Routine};
use crate::ir::{BlockId, Cfg, Value};
use smallvec::SmallVec;

/// Counts through the code. A block has one for its parameters, one for each instruction and one for its terminator.
pub type Position = u32;

pub struct Positions {
    /// For each block, and then the end.
    starts: Vec<Position>,
}

impl Positions {
    pub fn new(routine: &Routine) -> Self {
        let mut starts = vec![0];
        for block in &routine.function.blocks {
            starts.push(starts[starts.len() - 1] + block.insts.len() as u32 + 2);
        }
        Self { starts }
    }

    pub fn start(&self, block: BlockId) -> Position {
        self.starts[block.index()]
    }

    pub fn terminator(&self, block: BlockId) -> Position {
        self.starts[block.index() + 1] - 1
    }

    fn block_at(&self, position: Position) -> BlockId {
        BlockId(self.starts.partition_point(|&start| start <= position) as u32 - 1)
    }
}

/// How many lane values of each size are live at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub narrow: u32,
    pub wide: u32,
}

impl Pressure {
    fn of(routine: &Routine, values: impl IntoIterator<Item = Value>) -> Self {
        let mut pressure = Self::default();
        for value in values {
            pressure.narrow += u32::from(routine.files[value.index()] == File::Lanes);
            pressure.wide += u32::from(routine.files[value.index()] == File::WideLanes);
        }
        pressure
    }

    fn combine(self, other: Self, operation: fn(u32, u32) -> u32) -> Self {
        Self { narrow: operation(self.narrow, other.narrow), wide: operation(self.wide, other.wide) }
    }

    fn replacing(self, dying: Self, born: Self) -> Self {
        self.combine(dying, u32::strict_sub).combine(born, u32::strict_add)
    }

    /// The most of each size. The two have separate units, so it does not matter whether the peaks coincide.
    pub fn peak(pressures: impl IntoIterator<Item = Self>) -> Self {
        pressures.into_iter().fold(Self::default(), |peak, each| peak.combine(each, u32::max))
    }

    /// For each lane.
    pub fn dwords(self) -> u32 {
        self.narrow + 2 * self.wide
    }
}

pub struct Liveness {
    pub cfg: Cfg,
    pub positions: Positions,
    /// In ascending order, and without the block's own parameters.
    live_in: Vec<Vec<Value>>,
    uses: Vec<SmallVec<[Position; 2]>>,
    /// The most units that each block needs at once.
    pub peaks: Vec<Pressure>,
}

impl Liveness {
    pub fn new(routine: &Routine) -> Self {
        let function = &routine.function;
        let (cfg, positions) = (Cfg::new(function), Positions::new(routine));
        let mut uses = vec![SmallVec::new(); routine.files.len()];
        let mut defined_in = vec![BlockId::ENTRY; routine.files.len()];
        for (id, block) in function.block_ids().zip(&function.blocks) {
            block.params.iter().for_each(|param| defined_in[param.index()] = id);
            for (position, inst) in (positions.start(id) + 1..).zip(&block.insts) {
                inst.lane_sources().for_each(|value| uses[value.index()].push(position));
                inst.lane_results().for_each(|value| defined_in[value.index()] = id);
            }
            for value in block.terminator.operands().filter_map(|operand| routine.in_lanes(operand)) {
                uses[value.index()].push(positions.terminator(id));
            }
        }

        let mut live_in = vec![Vec::new(); function.blocks.len()];
        let mut stack = Vec::new();
        for (value, uses) in (0..).map(Value).zip(&uses) {
            stack.extend(uses.iter().map(|&position| positions.block_at(position)));
            while let Some(block) = stack.pop() {
                if block != defined_in[value.index()] && live_in[block.index()].last() != Some(&value) {
                    live_in[block.index()].push(value);
                    stack.extend(cfg.predecessors(block));
                }
            }
        }
        let mut liveness = Self { cfg, positions, live_in, uses, peaks: Vec::new() };
        let peak = |block| Pressure::peak(liveness.demands(routine, block));
        liveness.peaks = function.block_ids().map(peak).collect();
        liveness
    }

    pub fn peak(&self) -> Pressure {
        Pressure::peak(self.peaks.iter().copied())
    }

    pub fn live_in(&self, block: BlockId) -> &[Value] {
        &self.live_in[block.index()]
    }

    pub fn is_live_in(&self, value: Value, block: BlockId) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }

    pub fn is_used(&self, value: Value) -> bool {
        !self.uses[value.index()].is_empty()
    }

    /// The first use after `position` in the order of the code.
    pub fn next_use(&self, value: Value, position: Position) -> Option<Position> {
        let uses = &self.uses[value.index()];
        uses.get(uses.partition_point(|&at| at <= position)).copied()
    }

    pub fn is_live_after(&self, routine: &Routine, value: Value, block: BlockId, position: Position) -> bool {
        self.next_use(value, position).is_some_and(|next| next <= self.positions.terminator(block))
            || routine.function[block].terminator.edges().iter().any(|edge| self.is_live_in(value, edge.target))
    }

    /// The units in use at each instruction of a block, and then at its terminator.
    pub fn demands(&self, routine: &Routine, id: BlockId) -> Vec<Pressure> {
        let block = &routine.function[id];
        let params = block.params.iter().filter(|&&param| self.is_used(param));
        let mut live = Pressure::of(routine, self.live_in(id).iter().chain(params).copied());
        let mut demands = Vec::with_capacity(block.insts.len() + 1);
        for (position, inst) in (self.positions.start(id) + 1..).zip(&block.insts) {
            let dying = distinct_lane_sources(inst).filter(|&value| !self.is_live_after(routine, value, id, position));
            let (dying, results) = (Pressure::of(routine, dying), Pressure::of(routine, inst.lane_results()));
            // Room for a response of several units is made while the sources are still needed.
            let is_apart = results.narrow > 1 && matches!(inst.op, Op::Send { .. }) || routine.separates_results(inst);
            let reusable = if is_apart { Pressure::default() } else { dying };
            demands.push(Pressure::peak([live, live.replacing(reusable, results)]));
            live = live.replacing(dying, Pressure::of(routine, inst.lane_results().filter(|&it| self.is_used(it))));
        }
        demands.push(live);
        demands
    }
}

pub fn distinct_lane_sources(inst: &Inst) -> impl Iterator<Item = Value> + '_ {
    let is_first = |index: usize, value: Value| inst.srcs[..index].iter().all(|earlier| earlier.value() != Some(value));
    inst.srcs
        .iter()
        .enumerate()
        .filter_map(move |(index, src)| src.lane_value().filter(|&value| is_first(index, value)))
}
