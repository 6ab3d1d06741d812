//! Which lane value is in which unit, at one point of the scan.

use crate::ir::Value;
use crate::machine::inst::{File, Unit};
use crate::machine::liveness::Pressure;

/// A bit for each unit.
pub type UnitSet = u128;

pub fn span(first: Unit, count: usize) -> UnitSet {
    ((1 << count) - 1) << first
}

pub fn members(mut set: UnitSet) -> impl Iterator<Item = Unit> {
    std::iter::from_fn(move || {
        let unit = (set != 0).then(|| set.trailing_zeros() as Unit)?;
        set &= set - 1;
        Some(unit)
    })
}

/// The units that may be given out.
#[derive(Clone, Copy)]
pub struct Classes {
    pub narrow: UnitSet,
    pub wide: UnitSet,
}

impl Classes {
    pub fn new(counts: Pressure, first_wide: u32) -> Self {
        Self { narrow: span(0, counts.narrow as usize), wide: span(first_wide as Unit, counts.wide as usize) }
    }

    pub fn of(self, file: File) -> UnitSet {
        if file == File::WideLanes { self.wide } else { self.narrow }
    }

    pub fn all(self) -> UnitSet {
        self.narrow | self.wide
    }
}

pub struct Units {
    pub classes: Classes,
    pub free: UnitSet,
    /// Every unit that has been written.
    pub touched: UnitSet,
    values: [Option<Value>; UnitSet::BITS as usize],
    by_value: Vec<Option<Unit>>,
}

impl Units {
    pub fn new(classes: Classes, values: usize) -> Self {
        Self { classes, free: classes.all(), touched: 0, values: [None; _], by_value: vec![None; values] }
    }

    pub fn of(&self, value: Value) -> Option<Unit> {
        self.by_value[value.index()]
    }

    pub fn holder(&self, unit: Unit) -> Option<Value> {
        self.values[usize::from(unit)]
    }

    pub fn is_free(&self, unit: Unit) -> bool {
        self.free >> unit & 1 != 0
    }

    pub fn contents(&self) -> impl Iterator<Item = (Value, Unit)> + '_ {
        members(self.classes.all() & !self.free).filter_map(|unit| Some((self.holder(unit)?, unit)))
    }

    pub fn put(&mut self, value: Value, unit: Unit) {
        debug_assert!(self.is_free(unit) && self.of(value).is_none());
        self.values[usize::from(unit)] = Some(value);
        self.by_value[value.index()] = Some(unit);
        self.free &= !(1 << unit);
        self.touched |= 1 << unit;
    }

    pub fn release(&mut self, value: Value) {
        if let Some(unit) = self.by_value[value.index()].take() {
            self.values[usize::from(unit)] = None;
            self.free |= 1 << unit;
        }
    }

    pub fn clear(&mut self) {
        for unit in members(self.classes.all() & !self.free) {
            self.holder(unit).into_iter().for_each(|value| self.release(value));
        }
    }
}
