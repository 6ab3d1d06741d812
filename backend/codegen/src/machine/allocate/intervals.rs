//! Gives values one place each for their whole life: thread values their dwords or registers, spilled ones their slots.
//!
//! A thread runs both sides of a divergent branch, in the order of the code. So a value lasts from its definition to
//! its last use in that order, and to the end of any loop that uses it without defining it.

use crate::ir::{BlockId, Terminator, Value};
use crate::machine::inst::{File, Op, Routine};
use crate::machine::liveness::Positions;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Default)]
pub struct Packing {
    /// By value, in the unit of the sizes that were asked for.
    pub offsets: Vec<u32>,
    pub size: u32,
    /// How much of it holds values during a call. A callee has its own places above that.
    pub size_during_calls: u32,
}

/// Groups each block parameter with its arguments, since they save a move by sharing a place.
pub fn families(routine: &Routine) -> Vec<Value> {
    let mut parents: Vec<Value> = (0..routine.files.len() as u32).map(Value).collect();
    let root = |parents: &mut [Value], mut value: Value| {
        while parents[value.index()] != value {
            parents[value.index()] = parents[parents[value.index()].index()];
            value = parents[value.index()];
        }
        value
    };
    for block in &routine.function.blocks {
        let Terminator::Jump(edge) = &block.terminator else { continue };
        for (arg, &param) in edge.args.iter().zip(&routine.function[edge.target].params) {
            if let Some(arg) = arg.value() {
                let member = root(&mut parents, arg);
                parents[member.index()] = root(&mut parents, param);
            }
        }
    }
    (0..parents.len() as u32).map(|value| root(&mut parents, Value(value))).collect()
}

/// In half positions: an instruction reads at the even one and writes at the odd one.
#[derive(Clone, Copy)]
struct Interval {
    value: Value,
    block: BlockId,
    start: u32,
    end: u32,
}

/// The lives of the values that have a size, in the order of their starts, and the times of the calls.
fn intervals(routine: &Routine, positions: &Positions, size_of: &dyn Fn(Value) -> u32) -> (Vec<Interval>, Vec<u32>) {
    let mut intervals: Vec<Interval> = Vec::new();
    let mut index_of = vec![usize::MAX; routine.files.len()];
    let mut calls = Vec::new();
    for (block, contents) in routine.function.block_ids().zip(&routine.function.blocks) {
        let mut touch = |value: Value, position: u32, writes: bool| {
            if size_of(value) == 0 {
                return;
            }
            // Whole registers are read and written piece by piece, so a result must not replace a source.
            let is_whole = matches!(routine.files[value.index()], File::Registers(_));
            let (start, mut end) =
                (2 * position + u32::from(writes && !is_whole), 2 * position + u32::from(writes || is_whole));
            let Some(interval) = intervals.get_mut(index_of[value.index()]) else {
                index_of[value.index()] = intervals.len();
                return intervals.push(Interval { value, block, start, end });
            };
            let repeating = routine.structure.loops_around(block).take_while(|around| !around.contains(interval.block));
            if let Some(outermost) = repeating.last() {
                end = 2 * positions.start(outermost.exit);
            }
            interval.end = interval.end.max(end);
        };
        contents.params.iter().for_each(|&param| touch(param, positions.start(block), true));
        for (position, inst) in (positions.start(block) + 1..).zip(&contents.insts) {
            inst.srcs.iter().filter_map(|src| src.value()).for_each(|value| touch(value, position, false));
            inst.dsts.iter().filter_map(|dst| dst.value()).for_each(|value| touch(value, position, true));
            calls.extend(matches!(inst.op, Op::Call(_)).then_some(2 * position));
        }
        for value in contents.terminator.operands().filter_map(|operand| operand.value()) {
            touch(value, positions.terminator(block), false);
        }
    }
    (intervals, calls)
}

/// Places the values whose size is not zero, above the first `reserved` units. A pair of dwords or slots is aligned.
pub fn pack(routine: &Routine, reserved: u32, size_of: &dyn Fn(Value) -> u32) -> Packing {
    let positions = Positions::new(routine);
    let (intervals, calls) = intervals(routine, &positions, size_of);
    let families = families(routine);
    let mut family_offsets = vec![None; routine.files.len()];
    let mut packing = Packing { offsets: vec![0; routine.files.len()], size: reserved, size_during_calls: reserved };
    let mut taken = vec![true; reserved as usize];
    // Where a loop's next value would like to go, once its parameter has died.
    let mut wanted_until: Vec<u32> = vec![0; reserved as usize];
    let mut active = BinaryHeap::new();
    for Interval { value, block, start, end } in intervals {
        while let Some(&Reverse((last, offset, size))) = active.peek()
            && last < start
        {
            taken[offset..offset + size].fill(false);
            active.pop();
        }
        let size = size_of(value) as usize;
        let align = if matches!(routine.files[value.index()], File::Registers(_)) { 1 } else { size };
        let is_free =
            |offset: &usize| offset.is_multiple_of(align) && taken.iter().skip(*offset).take(size).all(|&taken| !taken);
        let family = &mut family_offsets[families[value.index()].index()];
        let mut unwanted = (0..taken.len()).filter(|&offset| wanted_until[offset] < start);
        let offset =
            family.filter(is_free).or_else(|| unwanted.find(is_free)).unwrap_or(taken.len().next_multiple_of(align));
        *family = Some(offset);

        taken.resize(taken.len().max(offset + size), false);
        wanted_until.resize(taken.len(), 0);
        taken[offset..offset + size].fill(true);
        active.push(Reverse((end, offset, size)));
        if let Some(headed) = routine.structure.loop_headed_by(block)
            && start == 2 * positions.start(block) + 1
        {
            wanted_until[offset] = wanted_until[offset].max(2 * positions.start(headed.exit));
        }
        packing.offsets[value.index()] = offset as u32;
        if calls.get(calls.partition_point(|&call| call < start)).is_some_and(|&call| call <= end) {
            packing.size_during_calls = packing.size_during_calls.max((offset + size) as u32);
        }
    }
    Packing { size: taken.len() as u32, ..packing }
}
