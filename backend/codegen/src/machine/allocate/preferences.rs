//! Where a lane value should go so that nothing has to move it later.

use super::intervals::families;
use super::units::{BANKS, UnitSet, Units, members, span};
use crate::ir::Value;
use crate::machine::inst::{Op, Routine, Unit};
use cruller_isa::inst::Opcode;
use smallvec::SmallVec;

/// Values that a message wants in consecutive units.
struct Vector {
    length: usize,
    /// Chosen when its first part is placed.
    first: Option<Unit>,
}

pub struct Preferences {
    families: Vec<Value>,
    /// By the family's root: where its latest member went.
    family_units: Vec<Option<Unit>>,
    vectors: Vec<Vector>,
    /// By value: the first vector that it is in, and where.
    parts: Vec<Option<(usize, Unit)>>,
    /// Kept for the rest of a vector, and for the next values of loop parameters.
    held_for_vectors: UnitSet,
    pub held_for_loops: UnitSet,
    /// The search for a unit starts here: for a narrow one, and for a wide one.
    next: [Unit; 2],
    wide: UnitSet,
    /// A kernel takes units in rotation, so that a write seldom waits for the last reader of its register. A subroutine
    /// takes the lowest, to leave the rest to its callers.
    rotates: bool,
    /// What the callees overwrite.
    clobbered: UnitSet,
    /// By value: what it is multiplied by in a `mad`, which is slower if both factors are in one bank. `None` is a
    /// scalar, and those are in the lower half.
    factors: Vec<SmallVec<[Option<Value>; 2]>>,
}

/// How many of a value's fellow factors have a say in its bank.
const FACTORS_HEARD: usize = 8;

impl Preferences {
    pub fn new(routine: &Routine, wide: UnitSet, is_kernel: bool, clobbers: &[UnitSet]) -> Self {
        let mut vectors = Vec::new();
        let mut parts = vec![None; routine.files.len()];
        let mut clobbered = 0;
        let mut factors = vec![SmallVec::new(); routine.files.len()];
        for inst in routine.function.insts() {
            if let Op::Call(callee) = inst.op {
                clobbered |= clobbers[callee.index()];
            }
            if let (Op::Alu(Opcode::Mad), [_, a, b]) = (inst.op, &inst.srcs[..]) {
                for (own, other) in [(a, b), (b, a)] {
                    if let Some(own) = own.lane_value().filter(|own| factors[own.index()].len() < FACTORS_HEARD) {
                        factors[own.index()].push(other.lane_value());
                    }
                }
            }
            for payload in inst.payloads().into_iter().filter(|payload| payload.len() > 1) {
                for (index, value) in (0..).zip(payload.iter().filter_map(|part| part.lane_value())) {
                    parts[value.index()].get_or_insert((vectors.len(), index));
                }
                vectors.push(Vector { length: payload.len(), first: None });
            }
        }
        Self {
            families: families(routine),
            family_units: vec![None; routine.files.len()],
            vectors,
            parts,
            held_for_vectors: 0,
            held_for_loops: 0,
            next: [0; 2],
            wide,
            rotates: is_kernel,
            clobbered,
            factors,
        }
    }

    /// The first of `count` consecutive free units, if there are any.
    fn find(&mut self, free: UnitSet, count: usize, avoided: UnitSet) -> Option<Unit> {
        let starts = |set: UnitSet| (0..count).fold(set, |starts, shift| starts & set >> shift);
        let unheld = free & !self.held_for_vectors & !self.held_for_loops;
        let starts = [unheld & !self.clobbered & !avoided, unheld & !self.clobbered, unheld, free]
            .map(starts)
            .into_iter()
            .find(|&starts| starts != 0)?;
        let next = &mut self.next[usize::from(starts & self.wide != 0)];
        let first = members(starts >> *next << *next).chain(members(starts)).next()?;
        if self.rotates {
            *next = first + count as Unit;
        }
        Some(first)
    }

    /// Where the first of these values should be, for the sake of the one at `index`.
    fn wish(&self, value: Value, index: Unit) -> [Option<Unit>; 2] {
        let in_vector = self.parts[value.index()].and_then(|(vector, part)| Some(self.vectors[vector].first? + part));
        [self.family_units[self.families[value.index()].index()], in_vector].map(|unit| unit?.checked_sub(index))
    }

    /// Consecutive units among `free`, which are of one size, for `values`.
    pub fn choose(&mut self, values: &[Value], free: UnitSet, units: &Units) -> Option<Unit> {
        let wishes = (0..).zip(values).flat_map(|(index, &value)| self.wish(value, index)).flatten();
        let fits = |&first: &Unit| usize::from(first) + values.len() <= 127 && span(first, values.len()) & !free == 0;
        if let Some(first) = wishes.into_iter().find(fits) {
            return Some(first);
        }
        if let Some((vector, part)) = self.parts[values[0].index()]
            && self.vectors[vector].first.is_none()
            && let Some(first) = self.find(free, self.vectors[vector].length.max(usize::from(part) + values.len()), 0)
        {
            return Some(first + part);
        }
        self.find(free, values.len(), self.conflicting_banks(values, units))
    }

    /// The units of the banks that hold the most of the values' fellow factors.
    fn conflicting_banks(&self, values: &[Value], units: &Units) -> UnitSet {
        let (banks, mut votes) = (units.classes.banks, [0; BANKS]);
        for factor in values.iter().flat_map(|value| &self.factors[value.index()]) {
            match factor.map(|factor| units.of(factor)) {
                Some(Some(unit)) => {
                    votes.iter_mut().zip(banks).for_each(|(votes, bank)| *votes += (bank >> unit & 1) as u32)
                }
                Some(None) => {}
                None => votes[..BANKS / 2].iter_mut().for_each(|votes| *votes += 1),
            }
        }
        let fewest = votes.into_iter().zip(banks).filter(|&(_, bank)| bank != 0).map(|(votes, _)| votes).min();
        votes.into_iter().zip(banks).filter(|&(votes, _)| Some(votes) > fewest).fold(0, |all, (_, bank)| all | bank)
    }

    /// Puts a value in a unit, which the values related to it will want to match.
    pub fn place(&mut self, units: &mut Units, value: Value, unit: Unit) {
        units.put(value, unit);
        self.family_units[self.families[value.index()].index()] = Some(unit);
        self.held_for_vectors &= !(1 << unit);
        if let Some((vector, part)) = self.parts[value.index()]
            && let Vector { length, first: first @ None } = &mut self.vectors[vector]
            && let Some(start) = unit
                .checked_sub(part)
                .filter(|&start| usize::from(start) + *length <= units.classes.narrow.count_ones() as usize)
        {
            *first = Some(start);
            self.held_for_vectors |= span(start, *length) & units.free;
        }
    }

    /// Frees what was held for the vectors of a message that has been sent.
    pub fn sent(&mut self, part: Value) {
        if let Some(Vector { length, first: Some(first) }) =
            self.parts[part.index()].map(|(vector, _)| &self.vectors[vector])
        {
            self.held_for_vectors &= !span(*first, *length);
        }
    }
}
