//! Findings, once for each place, and the words for work-items and places.

use cruller_notes::{CODE_UNIT, Entry, Finding, Grid, Place, WalkerNotes};
use rustc_hash::FxHashSet;

use super::Moment;

pub mod fault {
    pub const READ: &str = "out-of-bounds read";
    pub const WRITE: &str = "out-of-bounds write";
    pub const UNINITIALISED: &str = "use of an uninitialised value";
    pub const RACE: &str = "data race";
    pub const BARRIER: &str = "divergent barrier";
}

/// The index of a line or, in a kernel that has none, of a unit of code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spot(pub u32);

impl Spot {
    #[inline]
    pub fn of(at: &Moment, line: Option<u32>) -> Self {
        let has_lines = !at.notes.kernel.lines.is_empty();
        Self(line.or(at.line).unwrap_or(if has_lines { 0 } else { at.offset as u32 / CODE_UNIT as u32 }))
    }

    pub fn of_line(line: u32) -> Self {
        Self(line)
    }

    pub fn place(self, notes: &WalkerNotes) -> Place {
        let line = notes.kernel.lines.get(self.0 as usize);
        line.map_or(Place::Code(self.0 * CODE_UNIT as u32), |line| Place::Line(line.clone()))
    }
}

/// A work-item. Both numbers count X first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub group: u32,
    pub local: u32,
}

fn groups(grid: &Grid) -> [u32; 3] {
    std::array::from_fn(|axis| grid.global[axis].div_ceil(grid.local[axis]))
}

fn ids(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

impl Item {
    /// From the ids that the walker gives.
    pub fn group_number(grid: &Grid, id: [u32; 3]) -> u32 {
        let counts = groups(grid);
        (0..3).rev().fold(0, |number: u32, axis| {
            number.wrapping_mul(counts[axis]).wrapping_add(id[axis] + grid.first_group[axis])
        })
    }

    pub fn describe(self, notes: &WalkerNotes) -> String {
        let grid = &notes.grid;
        let group = ids(self.group, groups(grid));
        let start: [u32; 3] = std::array::from_fn(|axis| group[axis] * grid.local[axis]);
        let local = ids(self.local, std::array::from_fn(|axis| grid.local[axis].min(grid.global[axis] - start[axis])));
        let [x, y, z] = std::array::from_fn(|axis| grid.offset[axis] + u64::from(start[axis] + local[axis]));
        format!("work-item ({x}, {y}, {z}) of group ({}, {}, {})", group[0], group[1], group[2])
    }
}

#[derive(Default)]
pub struct Reporter {
    /// In this walker. It spares a fault that repeats the making of its words.
    seen: FxHashSet<(Spot, &'static str)>,
    reported: FxHashSet<(String, Place, &'static str)>,
    remarked: FxHashSet<String>,
    entries: Vec<Entry>,
}

impl Reporter {
    pub fn start_walker(&mut self) {
        self.seen.clear();
    }

    #[cold]
    pub fn add(&mut self, notes: &WalkerNotes, spot: Spot, fault: &'static str, details: impl FnOnce() -> Vec<String>) {
        if self.seen.insert((spot, fault)) && self.reported.insert((notes.name.clone(), spot.place(notes), fault)) {
            let (kernel, place) = (notes.name.clone(), spot.place(notes));
            self.entries.push(Entry::Finding(Finding { kernel, place, fault: fault.to_owned(), details: details() }));
        }
    }

    pub fn remark(&mut self, text: String) {
        if self.remarked.insert(text.clone()) {
            self.entries.push(Entry::Remark(text));
        }
    }

    pub fn take(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.entries)
    }
}
