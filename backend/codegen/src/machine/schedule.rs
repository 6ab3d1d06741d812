//! Reorders each block so that long operations start early and their users wait less.
//!
//! Needs selected instructions. An instruction only moves up if every point that it passes still has a unit to spare,
//! so the order never causes a spill of lane values.

use super::inst::{Arg, File, Inst, Op, Place, Routine};
use super::liveness::{Liveness, Pressure, distinct_lane_sources};
use crate::ir::{BlockId, Terminator, Value};
use cruller_isa::message::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many waiting instructions are considered at a time, which keeps the time linear.
const WINDOW: usize = 48;

/// Rough cycles until a result can be used, after Mesa's `brw_schedule_instructions.cpp`. Only their order matters.
fn latency(inst: &Inst) -> u32 {
    match inst.op {
        Op::Send { message, .. } if message.space() == Some(Space::SLM) => 50,
        Op::Send { .. } => 200,
        Op::Math(_) | Op::MulHigh => 24,
        _ => 14,
    }
}

const ISSUE_CYCLES: u32 = 4;

pub fn schedule(routine: &mut Routine, liveness: &Liveness, units: u32) {
    for id in routine.function.block_ids() {
        if routine.function[id].insts.len() > 2 {
            let order = Scheduler::new(routine, liveness, id).run(units);
            let mut insts: Vec<_> = std::mem::take(&mut routine.function[id].insts).into_iter().map(Some).collect();
            routine.function[id].insts = order.into_iter().filter_map(|index| insts[index].take()).collect();
        }
    }
}

/// Something that orders the instructions that touch it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Value(Value),
    Flag(u8),
    LocalMemory,
    OtherMemory,
    /// Nothing crosses a call, where registers are scarce.
    Calls,
}

#[derive(Clone, Default)]
struct Node {
    /// Each later instruction that waits for this one, and for how long.
    followers: SmallVec<[(usize, u32); 3]>,
    waits_for: u32,
    ready_at: u32,
    /// The longest chain of latencies from here to the block's end.
    height: u32,
}

struct Scheduler<'a> {
    routine: &'a Routine<'a>,
    insts: &'a [Inst],
    nodes: Vec<Node>,
    /// In dwords for each lane.
    demands: Vec<u32>,
    /// For values that die in the block, the instructions that have yet to read them.
    readers_left: FxHashMap<Value, u32>,
}

impl<'a> Scheduler<'a> {
    fn new(routine: &'a Routine<'a>, liveness: &Liveness, id: BlockId) -> Self {
        let insts = &routine.function[id].insts[..];
        let last = liveness.positions.terminator(id) - 1;
        let mut readers_left = FxHashMap::default();
        for value in insts.iter().flat_map(distinct_lane_sources) {
            if !liveness.is_live_after(routine, value, id, last) {
                *readers_left.entry(value).or_default() += 1;
            }
        }
        let nodes = vec![Node::default(); insts.len()];
        let demands = liveness.demands(routine, id).into_iter().map(Pressure::dwords).collect();
        let mut scheduler = Self { routine, insts, nodes, demands, readers_left };
        scheduler.find_dependencies(id);
        scheduler
    }

    /// The parameter of the enclosing loop that each value replaces in the next iteration.
    fn replaced_params(&self, id: BlockId) -> FxHashMap<Value, Value> {
        let function = &self.routine.function;
        let latch = self.routine.structure.loops_around(id).next().map(|around| BlockId(around.exit.0 - 1));
        let Some(Terminator::Jump(edge)) = latch.map(|latch| &function[latch].terminator) else {
            return FxHashMap::default();
        };
        let pairs = edge.args.iter().zip(&function[edge.target].params);
        pairs.filter_map(|(arg, &param)| Some((arg.value()?, param))).collect()
    }

    fn find_dependencies(&mut self, id: BlockId) {
        let replaced = self.replaced_params(id);
        let mut accesses: FxHashMap<Resource, (Option<usize>, SmallVec<[usize; 2]>)> = FxHashMap::default();
        for (index, inst) in self.insts.iter().enumerate() {
            let mut follow = |earlier: usize, cycles: u32| {
                if earlier != index {
                    self.nodes[earlier].followers.push((index, cycles));
                    self.nodes[index].waits_for += 1;
                }
            };
            // A value that starts after its parameter's last use can take over its register.
            for param in inst.dsts.iter().filter_map(|dst| replaced.get(&dst.value()?)) {
                let readers = accesses.get(&Resource::Value(*param)).map_or(&[][..], |(_, readers)| readers);
                readers.iter().for_each(|&reader| follow(reader, 0));
            }
            for (resource, writes) in resources(inst) {
                let (writer, readers) = accesses.entry(resource).or_default();
                if let Some(writer) = *writer {
                    let carries_data = !writes && matches!(resource, Resource::Value(_) | Resource::Flag(_));
                    follow(writer, if carries_data { latency(&self.insts[writer]) } else { 0 });
                }
                if writes {
                    readers.drain(..).for_each(|reader| follow(reader, 0));
                    *writer = Some(index);
                } else {
                    readers.push(index);
                }
            }
        }
        for index in (0..self.nodes.len()).rev() {
            let chains = self.nodes[index].followers.iter().map(|&(later, cycles)| cycles + self.nodes[later].height);
            self.nodes[index].height = chains.max().unwrap_or(0) + ISSUE_CYCLES;
        }
    }

    /// How many more units are in use after the instruction than before it. Whole thread registers count as a unit.
    fn growth(&self, index: usize) -> i32 {
        let inst = &self.insts[index];
        let size = |value: Value| match self.routine.files[value.index()] {
            File::Registers(_) => 1,
            file => file.lane_dwords() as i32,
        };
        let dying = distinct_lane_sources(inst).filter(|value| self.readers_left.get(value) == Some(&1));
        inst.dsts.iter().filter_map(|dst| dst.value()).map(size).sum::<i32>() - dying.map(size).sum::<i32>()
    }

    fn run(mut self, units: u32) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.insts.len());
        let mut unseen = 0..self.insts.len();
        let mut waiting: Vec<usize> = Vec::with_capacity(WINDOW);
        let mut now = 0;
        loop {
            waiting.extend(unseen.by_ref().take(WINDOW - waiting.len()));
            let mut passed_peak = 0;
            let mut best = None;
            for (rank, &index) in waiting.iter().enumerate() {
                let node = &self.nodes[index];
                let key = (node.ready_at.max(now), u32::MAX - node.height);
                if node.waits_for == 0 && best.is_none_or(|(_, best_key)| key < best_key) {
                    let dsts = self.insts[index].dsts.iter().filter(|dst| dst.place != Place::Null);
                    let results: u32 = dsts.map(|dst| if dst.shape.stride == 8 { 2 } else { 1 }).sum();
                    if rank == 0 || passed_peak + results <= units {
                        best = Some((rank, key));
                    }
                }
                passed_peak = passed_peak.max(self.demands[index]);
            }
            let Some((rank, (start, _))) = best else { return order };

            let index = waiting.remove(rank);
            let growth = self.growth(index);
            for &passed in &waiting[..rank] {
                self.demands[passed] = self.demands[passed].saturating_add_signed(growth);
            }
            for value in distinct_lane_sources(&self.insts[index]) {
                self.readers_left.entry(value).and_modify(|left| *left -= 1);
            }
            for (later, cycles) in std::mem::take(&mut self.nodes[index].followers) {
                self.nodes[later].waits_for -= 1;
                self.nodes[later].ready_at = self.nodes[later].ready_at.max(start + cycles);
            }
            now = start + ISSUE_CYCLES;
            order.push(index);
        }
    }
}

/// What an instruction reads, then what it writes.
fn resources(inst: &Inst) -> impl Iterator<Item = (Resource, bool)> + '_ {
    let memory: &[Resource] = match inst.op {
        Op::Send { message, .. } if message.space() == Some(Space::SLM) => &[Resource::LocalMemory],
        Op::Send { .. } => &[Resource::OtherMemory],
        Op::Barrier | Op::Fence { .. } | Op::ImageFence => &[Resource::LocalMemory, Resource::OtherMemory],
        _ => &[],
    };
    let values = |args: &'_ [Arg], writes| {
        args.iter()
            .filter_map(|arg| arg.value())
            .map(|value| (Resource::Value(value), writes))
            .collect::<SmallVec<[_; 4]>>()
    };
    values(&inst.srcs, false)
        .into_iter()
        .chain(inst.predicate.map(|predicate| (Resource::Flag(predicate.flag.0), false)))
        .chain(memory.iter().map(move |&resource| (resource, inst.has_effect)))
        .chain([(Resource::Calls, matches!(inst.op, Op::Call(_)))])
        .chain(values(&inst.dsts, true))
        .chain(inst.written_flag().map(|flag| (Resource::Flag(flag.0), true)))
}
