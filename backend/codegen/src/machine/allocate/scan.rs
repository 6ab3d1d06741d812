//! Gives lane values their units, in one pass over the code.
//!
//! A value may change its unit on the way: to make room for a vector or a callee, or by being evicted and filled again.
//! When units run out, the value whose next use is furthest away goes. Evicting costs nothing here, because a value that
//! is ever evicted is stored where it is defined. Until slots are shared out, a value's slot has the value's number.

use super::copies;
use super::preferences::Preferences;
use super::units::{Classes, UnitSet, Units, members, span};
use crate::ir::{BlockId, Terminator, Value};
use crate::machine::inst::{Arg, File, Inst, Location, Op, Place, Routine, Unit};
use crate::machine::liveness::{Liveness, Position, Pressure};
use smallvec::SmallVec;

/// The values in units at one end of a block, in ascending order. Other live values are in their slots.
pub type Residents = Vec<(Value, Unit)>;

pub struct Scanned {
    pub insts: Vec<Vec<Inst>>,
    pub entries: Vec<Residents>,
    pub exits: Vec<Residents>,
    /// By value: whether it needs a slot.
    pub spilled: Vec<bool>,
    /// The units that a call overwrites.
    pub clobbers: UnitSet,
}

pub fn locate(residents: &Residents, value: Value) -> Option<Unit> {
    residents.binary_search_by_key(&value, |&(resident, _)| resident).ok().map(|index| residents[index].1)
}

/// Further than any use within a loop.
const BEYOND_LOOP: u32 = 1 << 30;
/// How many instructions ahead values are filled.
const FILL_AHEAD: usize = 24;

pub fn scan(
    routine: &Routine,
    liveness: &Liveness,
    classes: Classes,
    is_kernel: bool,
    clobbers: &[UnitSet],
) -> Scanned {
    let spilled = vec![false; routine.files.len()];
    let mut scan = Scan {
        routine,
        liveness,
        clobbers,
        units: Units::new(classes, routine.files.len()),
        preferences: Preferences::new(routine, classes.wide, is_kernel, clobbers),
        block: BlockId::ENTRY,
        position: 0,
        out: Vec::new(),
        done: Scanned { insts: Vec::new(), entries: Vec::new(), exits: Vec::new(), spilled, clobbers: 0 },
    };
    for (id, block) in routine.function.block_ids().zip(&routine.function.blocks) {
        (scan.block, scan.position) = (id, liveness.positions.start(id));
        scan.enter();
        scan.done.entries.push(scan.residents());
        for (index, inst) in block.insts.iter().enumerate() {
            scan.position += 1;
            scan.fill_together(&block.insts[index..]);
            scan.allocate(inst.clone());
        }
        if let Terminator::Return(values) = &block.terminator {
            scan.pass_in_lowest_units(values.iter().map(|value| value.value()), Vec::new());
        }
        scan.done.exits.push(scan.residents());
        scan.done.insts.push(std::mem::take(&mut scan.out));
    }
    Scanned { clobbers: scan.units.touched, ..scan.done }
}

struct Scan<'a> {
    routine: &'a Routine<'a>,
    liveness: &'a Liveness,
    /// By function.
    clobbers: &'a [UnitSet],
    units: Units,
    preferences: Preferences,
    block: BlockId,
    position: Position,
    out: Vec<Inst>,
    done: Scanned,
}

impl Scan<'_> {
    fn residents(&self) -> Residents {
        let mut residents: Residents = self.units.contents().collect();
        residents.sort_unstable();
        residents
    }

    fn location(&self, value: Value) -> Location {
        self.units.of(value).map_or(self.routine.slot(value, value.0), Location::Unit)
    }

    /// The units of the value's size.
    fn class(&self, value: Value) -> UnitSet {
        self.units.classes.of(self.routine.files[value.index()])
    }

    /// Takes over the state of one predecessor. The edges from the others get the moves that make them agree.
    fn enter(&mut self) {
        let (function, liveness, id) = (&self.routine.function, self.liveness, self.block);
        self.units.clear();
        let params = function[id].params.iter().copied().enumerate();
        let params =
            params.filter(|&(_, param)| self.routine.files[param.index()].is_lanes() && liveness.is_used(param));
        let params: Vec<(usize, Value)> = params.collect();
        // An arm without code vanishes if it needs no moves either.
        let earlier = liveness.cfg.predecessors(id).iter().copied().filter(|&from| from < id);
        let Some(from) = earlier.max_by_key(|from| (self.done.insts[from.index()].is_empty(), *from)) else {
            self.units.touched = span(0, function[id].params.len());
            return params
                .into_iter()
                .for_each(|(index, param)| self.preferences.place(&mut self.units, param, index as Unit));
        };

        for &(value, unit) in self.done.exits[from.index()].iter().filter(|(value, _)| liveness.is_live_in(*value, id))
        {
            self.units.put(value, unit);
        }
        let is_header = self.routine.structure.loop_headed_by(id).is_some();
        let roomy =
            if is_header { self.make_room_for_loop(File::Lanes) | self.make_room_for_loop(File::WideLanes) } else { 0 };
        let args = &function[from].terminator.edges()[0].args;
        for &(index, param) in &params {
            let inherited = args[index].value().and_then(|arg| locate(&self.done.exits[from.index()], arg));
            if let Some(unit) = inherited.filter(|&unit| self.units.is_free(unit)) {
                self.preferences.place(&mut self.units, param, unit);
            }
        }
        for &(index, param) in &params {
            let from_slot =
                args[index].value().is_some_and(|arg| locate(&self.done.exits[from.index()], arg).is_none());
            if self.units.of(param).is_none() && (!from_slot || self.class(param) & roomy != 0) {
                self.place_if_possible(param);
            }
        }
        if is_header {
            let needed = liveness.live_in(id).iter().filter(|&&value| self.units.of(value).is_none());
            let needed: Vec<Value> = needed
                .copied()
                .filter(|&value| self.class(value) & roomy != 0 && self.distance(value) < BEYOND_LOOP)
                .collect();
            needed.into_iter().for_each(|value| self.place_if_possible(value));
        }
        for value in liveness.live_in(id).iter().copied().chain(params.iter().map(|&(_, param)| param)) {
            self.done.spilled[value.index()] |= self.units.of(value).is_none();
        }

        let headers = self.routine.structure.loops_around(id).map(|around| around.header).take(1);
        let carried = headers.flat_map(|header| function[header].params.iter().map(move |&param| (header, param)));
        let unit = |(header, param): (BlockId, Value)| match self.done.entries.get(header.index()) {
            Some(residents) => locate(residents, param),
            None => self.units.of(param),
        };
        self.preferences.held_for_loops = carried.filter_map(unit).fold(0, |held, unit| held | 1 << unit);
    }

    fn place_if_possible(&mut self, value: Value) {
        if let Some(unit) = self.preferences.choose(&[value], self.units.free & self.class(value), &self.units) {
            self.preferences.place(&mut self.units, value, unit);
        }
    }

    /// Evicts values that only pass through the loop, while it is short of units. Otherwise the loop would fill them
    /// again at the end of every iteration. Returns the file's units if they then suffice, and otherwise none.
    fn make_room_for_loop(&mut self, file: File) -> UnitSet {
        let class = self.units.classes.of(file);
        if class == 0 {
            return 0;
        }
        let around = self.routine.structure.loop_headed_by(self.block).expect("the block is a header");
        let blocks = around.header.index()..around.exit.index();
        let peak = Pressure::peak(self.liveness.peaks[blocks.clone()].iter().copied());
        let mut demand = if file == File::WideLanes { peak.wide } else { peak.narrow };
        let insts = self.routine.function.blocks[blocks].iter().flat_map(|block| &block.insts);
        let calls = insts
            .filter_map(|inst| if let Op::Call(callee) = inst.op { Some(self.clobbers[callee.index()]) } else { None });
        let count = calls.fold(class, |safe, clobbered| safe & !clobbered).count_ones();

        let mut idle = self.liveness.live_in(self.block).to_vec();
        idle.retain(|&value| self.routine.files[value.index()] == file && self.distance(value) >= BEYOND_LOOP);
        idle.sort_by_cached_key(|&value| (self.units.of(value).is_some(), u32::MAX - self.distance(value)));
        for value in idle {
            if self.units.of(value).is_none() || demand > count {
                self.evict(value);
                demand -= 1;
            }
        }
        if demand <= count { class } else { 0 }
    }

    /// How far away the next use is.
    fn distance(&self, value: Value) -> u32 {
        let positions = &self.liveness.positions;
        let next = self.liveness.next_use(value, self.position);
        let Some(around) = self.routine.structure.loops_around(self.block).next() else {
            return next.map_or(BEYOND_LOOP, |next| next - self.position);
        };
        let (start, end) = (positions.start(around.header), positions.start(around.exit));
        let again = self
            .liveness
            .next_use(value, start)
            .filter(|&at| at < end && self.liveness.is_live_in(value, around.header));
        match (next.filter(|&next| next < end), again) {
            (Some(next), _) => next - self.position,
            (None, Some(again)) => end - self.position + (again - start),
            (None, None) => BEYOND_LOOP + next.map_or(BEYOND_LOOP, |next| next - end),
        }
    }

    fn evict(&mut self, value: Value) {
        self.done.spilled[value.index()] = true;
        self.units.release(value);
    }

    /// Frees a unit of `among` that the instruction does not read.
    fn evict_furthest(&mut self, among: UnitSet, inst: &Inst) -> Unit {
        let is_unread = |value: Value| inst.lane_sources().all(|source| source != value);
        let candidates = self.units.contents().filter(|&(value, unit)| among >> unit & 1 != 0 && is_unread(value));
        let (victim, unit) =
            candidates.max_by_key(|&(value, _)| self.distance(value)).expect("there are more units than operands");
        self.evict(victim);
        unit
    }

    fn outlives(&self, value: Value) -> bool {
        self.liveness.is_live_after(self.routine, value, self.block, self.position)
    }

    fn move_to(&mut self, value: Value, unit: Unit) {
        self.out.push(Inst::copying(Op::Move { from: self.location(value), to: Location::Unit(unit) }));
        self.units.release(value);
        self.units.put(value, unit);
    }

    /// If the first instruction must wait for a fill, the fills of the next ones share the wait.
    fn fill_together(&mut self, insts: &[Inst]) {
        let is_evicted = |scan: &Self, value: Value| scan.done.spilled[value.index()] && scan.units.of(value).is_none();
        if !insts[0].lane_sources().any(|value| is_evicted(self, value)) {
            return;
        }
        let soon = insts.iter().take(FILL_AHEAD).take_while(|inst| !matches!(inst.op, Op::Call(_)));
        for value in soon.flat_map(Inst::lane_sources) {
            if !is_evicted(self, value) {
                continue;
            }
            let class = self.class(value);
            if self.units.free & class == 0 {
                let others = self.units.contents().filter(|&(_, unit)| class >> unit & 1 != 0).map(|(other, _)| other);
                let unread = others.filter(|&other| insts[0].lane_sources().all(|source| source != other));
                match unread.map(|other| (self.distance(other), other)).max() {
                    Some((distance, victim)) if distance as usize > 2 * FILL_AHEAD => self.evict(victim),
                    _ => return,
                }
            }
            if let Some(unit) = self.preferences.choose(&[value], self.units.free & class, &self.units) {
                self.move_to(value, unit);
            }
        }
    }

    fn allocate(&mut self, mut inst: Inst) {
        let results: SmallVec<[Value; 4]> = inst.lane_results().collect();
        let first = if let Op::Call(callee) = inst.op {
            self.prepare_call(&mut inst, self.clobbers[callee.index()]);
            Some(0)
        } else {
            self.prepare_sources(&inst);
            let first = (!results.is_empty()).then(|| self.prepare_results(&inst, &results));
            inst.srcs.iter_mut().for_each(|src| assign(src, &self.units));
            first
        };
        for value in inst.lane_sources() {
            if !self.outlives(value) {
                self.units.release(value);
            }
        }
        for (&result, unit) in results.iter().zip(first.unwrap_or(0)..) {
            self.preferences.place(&mut self.units, result, unit);
        }
        inst.dsts.iter_mut().for_each(|dst| assign(dst, &self.units));
        results
            .into_iter()
            .filter(|&result| !self.liveness.is_used(result))
            .for_each(|result| self.units.release(result));
        self.out.push(inst);
    }

    fn prepare_sources(&mut self, inst: &Inst) {
        let mut settled = 0;
        for payload in inst.payloads().into_iter().filter(|payload| payload.len() > 1) {
            let parts: SmallVec<[Value; 5]> = payload.iter().filter_map(|part| part.lane_value()).collect();
            settled |= self.line_up(&parts, settled, inst);
            parts.into_iter().for_each(|part| self.preferences.sent(part));
        }
        for value in inst.lane_sources() {
            if self.units.of(value).is_none() {
                let unit = self.preferences.choose(&[value], self.units.free & self.class(value), &self.units);
                let unit = unit.unwrap_or_else(|| self.evict_furthest(self.class(value), inst));
                self.move_to(value, unit);
            }
        }
    }

    /// The start of the run of `length` units of `among` whose cost is least.
    fn cheapest_run(length: usize, among: UnitSet, cost: impl Fn(usize, Unit) -> u32) -> Unit {
        let starts = members((0..length).fold(among, |starts, shift| starts & among >> shift));
        let total =
            |&first: &Unit| (first..).take(length).enumerate().map(|(index, unit)| cost(index, unit)).sum::<u32>();
        starts.min_by_key(total).expect("there are more units than operands")
    }

    /// Brings the parts of a payload into consecutive units, and returns those.
    fn line_up(&mut self, parts: &[Value], settled: UnitSet, inst: &Inst) -> UnitSet {
        let class = self.class(parts[0]);
        let is_in_line = |first: &Unit| (*first..).zip(parts).all(|(unit, &part)| self.units.of(part) == Some(unit));
        let first = self.units.of(parts[0]).filter(is_in_line).unwrap_or_else(|| {
            Self::cheapest_run(parts.len(), class & !settled, |index, unit| match self.units.holder(unit) {
                Some(holder) if holder == parts[index] => 0,
                Some(_) => 2,
                None => 1,
            })
        });
        let run = span(first, parts.len());
        for (unit, &part) in (first..).zip(parts) {
            if self.units.of(part).is_none() && self.units.free & class == 0 {
                self.evict_furthest(class, inst);
            }
            if let Some(holder) = self.units.holder(unit).filter(|&holder| holder != part) {
                let own_place =
                    (first..).zip(parts).find(|&(unit, &other)| other == holder && self.units.is_free(unit));
                let elsewhere = own_place
                    .map(|(unit, _)| unit)
                    .or(members(self.units.free & class & !run).chain(members(self.units.free & class)).next());
                match (elsewhere, self.units.of(part)) {
                    (Some(elsewhere), _) => self.move_to(holder, elsewhere),
                    (None, other) => self.swap(unit, other.expect("a unit was freed for a part that has none")),
                }
            }
            if self.units.of(part) != Some(unit) {
                self.move_to(part, unit);
            }
        }
        run
    }

    fn swap(&mut self, a: Unit, b: Unit) {
        self.out.push(Inst::copying(Op::Swap(Location::Unit(a), Location::Unit(b))));
        let moves = [(self.units.holder(a), b), (self.units.holder(b), a)]
            .map(|(value, unit)| (value.expect("it is held"), unit));
        moves.iter().for_each(|&(value, _)| self.units.release(value));
        moves.iter().for_each(|&(value, unit)| self.units.put(value, unit));
    }

    /// Finds consecutive units that are free once the instruction has read its sources.
    fn prepare_results(&mut self, inst: &Inst, results: &[Value]) -> Unit {
        let (mut dying, mut staying): (UnitSet, UnitSet) = (0, 0);
        for (value, unit) in inst.lane_sources().filter_map(|value| Some((value, self.units.of(value)?))) {
            *if self.outlives(value) || self.routine.separates_results(inst) { &mut staying } else { &mut dying } |=
                1 << unit;
        }
        let class = self.class(results[0]);
        if let Some(first) = self.preferences.choose(results, (self.units.free | dying) & class, &self.units) {
            return first;
        }
        while (((self.units.free | dying) & class).count_ones() as usize) < results.len() {
            self.evict_furthest(class, inst);
        }
        let available = self.units.free | dying;
        let first =
            Self::cheapest_run(results.len(), class & !staying, |_, unit| u32::from(available >> unit & 1 == 0));
        let run = span(first, results.len());
        for unit in members(run & !available) {
            let outside = class & !run;
            if self.units.free & outside == 0 {
                self.evict_furthest(outside | 1 << unit, inst);
            }
            if let Some((holder, elsewhere)) = self.units.holder(unit).zip(members(self.units.free & outside).next()) {
                self.move_to(holder, elsewhere);
            }
        }
        first
    }

    /// Clears the callee's units, by moving what outlives the call elsewhere or else evicting it.
    fn prepare_call(&mut self, call: &mut Inst, clobbered: UnitSet) {
        let (mut survivors, mut moves) = (Vec::new(), Vec::new());
        for class in [self.units.classes.narrow, self.units.classes.wide] {
            let mut kept = self.residents();
            kept.retain(|&(value, unit)| class >> unit & 1 != 0 && self.outlives(value));
            kept.sort_by_cached_key(|&(value, _)| self.distance(value));
            for (value, _) in kept.split_off(kept.len().min((class & !clobbered).count_ones() as usize)) {
                self.done.spilled[value.index()] = true;
            }
            let mut safe = members(kept.iter().fold(class & !clobbered, |safe, &(_, unit)| safe & !(1 << unit)));
            for (_, unit) in kept.iter_mut().filter(|(_, unit)| clobbered >> *unit & 1 != 0) {
                let from = std::mem::replace(unit, safe.next().expect("only as many survive as there is room for"));
                moves.push((Location::Unit(from), Location::Unit(*unit)));
            }
            survivors.extend(kept);
        }
        self.pass_in_lowest_units(call.srcs.iter().map(|src| src.value()), moves);
        for (unit, src) in (0..).zip(&mut call.srcs) {
            src.place = Place::Lanes(src.value().expect("arguments are lane values"), unit);
        }
        self.units.clear();
        self.units.touched |= clobbered;
        survivors.into_iter().for_each(|(value, unit)| self.units.put(value, unit));
    }

    fn pass_in_lowest_units(
        &mut self,
        values: impl Iterator<Item = Option<Value>>,
        mut moves: Vec<(Location, Location)>,
    ) {
        for (unit, value) in (0..).zip(values) {
            self.units.touched |= 1 << unit;
            moves.extend(value.map(|value| (self.location(value), Location::Unit(unit))));
        }
        // No slot is written, so none is in a cycle and the spare one is not needed.
        copies::sequence(&moves, 0, &mut self.out);
    }
}

fn assign(arg: &mut Arg, units: &Units) {
    if let Place::Lanes(value, unit) = &mut arg.place {
        *unit = units.of(*value).expect("an operand has been given a unit");
    }
}
