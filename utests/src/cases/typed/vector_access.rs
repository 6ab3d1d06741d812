//! `vload` and `vstore` and their forms for halves, in each address space and at each alignment that they allow.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use crate::numbers::{FLOAT, Number, STORED_HALF, TYPES, Type, VECTOR_WIDTHS, WIDTHS, suffix};
use anyhow::{Context, Result};
use cruller_client::{Kernel, NdRange};

/// Each owner, a work-group or for private memory a work-item, has a row of memory for each width.
const OWNERS: usize = 20;
const ROW: usize = 80;
/// The vectors of a row that are accessed. The gap must stay as it is.
const INDICES: [usize; 3] = [0, 1, 3];
/// The elements set aside for a value of any width.
const SLOT: usize = 16;

#[derive(Clone, Copy)]
struct Access {
    /// What follows `vload` or `vstore` in the function's name.
    variant: &'static str,
    value: Type,
    stored: Type,
    space: &'static str,
}

pub fn cases() -> Vec<Case> {
    let plain = TYPES.map(|t| ("vector_access", "", t.opaque(), t.opaque()));
    let halves = ["_half", "a_half"].map(|variant| ("half_storage", variant, FLOAT, STORED_HALF));
    let mut cases = Vec::new();
    for (family, variant, value, stored) in plain.into_iter().chain(halves) {
        for space in ["global", "local", "private", "constant"] {
            let access = Access { variant, value, stored, space };
            let name = |verb| format!("{family}.{verb}{variant}_{space}.{value}");
            cases.push(Case::generated(name("vload"), move |it| access.loads(it)));
            cases.extend((space != "constant").then(|| Case::generated(name("vstore"), move |it| access.stores(it))));
        }
    }
    cases
}

/// One vector in memory, and the slot for its value. Both count elements.
struct Place {
    memory: usize,
    slot: usize,
    width: usize,
}

impl Access {
    fn widths(self) -> &'static [usize] {
        if self.variant == "_half" { &WIDTHS } else { &VECTOR_WIDTHS }
    }

    fn is_aligned(self) -> bool {
        self.variant == "a_half"
    }

    fn places(self) -> Vec<Place> {
        let rows = (0..OWNERS).flat_map(|owner| self.widths().iter().map(move |&width| (owner, width)));
        let places = rows.enumerate().flat_map(|(row, (owner, width))| {
            let (shift, stride) =
                if self.is_aligned() { (owner % 2 * 16, width.next_power_of_two()) } else { (owner % 8, width) };
            INDICES.map(|i| Place { memory: row * ROW + shift + i * stride, slot: (row * 4 + i) * SLOT, width })
        });
        places.collect()
    }

    /// Random values that are exact in both types, to fill every row with `per_row` of them.
    fn values(self, seed: u64, per_row: usize) -> Vec<Number> {
        let values = random(seed, OWNERS * self.widths().len() * per_row).into_iter().map(|b| self.stored.decode(b));
        values.map(|value| if value.float().is_nan() { Number::Float(1.0) } else { value }).collect()
    }

    fn kernel(self, it: &Fixture, verb: &str, call: impl Fn(&str, &str, &str) -> String) -> Result<Kernel> {
        let Self { variant, value, stored, space } = self;
        let element = if stored == STORED_HALF { "half" } else { stored.name };
        let calls = self.widths().iter().enumerate().map(|(row, &width)| {
            let function = format!("{verb}{variant}{}", suffix(width));
            let slot = format!("*(global {} *)(values + ({row} * 4 + i) * {SLOT})", value.times(width));
            call(&function, &slot, &format!("({space} {element} *)(memory + {row} * {ROW} + shift)"))
        });
        let definitions = [
            ("VALUE", value.to_string()),
            ("STORED", stored.to_string()),
            (&format!("IN_{}", space.to_uppercase()), String::new()),
            ("ROWS", self.widths().len().to_string()),
            ("ROW", ROW.to_string()),
            ("SLOT", SLOT.to_string()),
            ("SHIFT", if self.is_aligned() { "owner % 2 * 16" } else { "owner % 8" }.to_owned()),
            ("ACCESSES", calls.collect()),
        ];
        it.instantiate(kernels!("typed/vector_access.cl"), &[value], &definitions, "access")
    }

    /// Returns the values and the memory as the kernel leaves them.
    fn run(self, it: &Fixture, kernel: &Kernel, values: &[Number], memory: &[Number]) -> Result<[Vec<Number>; 2]> {
        let values = it.context.buffer_from(&self.value.to_bytes(values.iter().copied()))?;
        let memory = it.context.buffer_from(&self.stored.to_bytes(memory.iter().copied()))?;
        let range = if self.space == "private" { [OWNERS].into() } else { NdRange::grouped([OWNERS * 4], [4]) };
        it.queue.run(kernel, &[&values, &memory], range)?;
        Ok([self.value.values_in(&it.queue.read(&values)?), self.stored.values_in(&it.queue.read(&memory)?)])
    }

    fn loads(self, it: &Fixture) -> Result<()> {
        let kernel =
            self.kernel(it, "vload", |function, slot, pointer| format!("{slot} = {function}(i, {pointer});"))?;
        let memory = self.values(1, ROW);
        let [values, _] = self.run(it, &kernel, &self.values(2, 4 * SLOT), &memory)?;
        self.places().iter().try_for_each(|&Place { memory: start, slot, width }| {
            expect_equal(&values[slot..][..width], memory[start..][..width].iter().copied())
                .with_context(|| format!("in the vector of {width} at element {start}"))
        })
    }

    fn stores(self, it: &Fixture) -> Result<()> {
        let kernel =
            self.kernel(it, "vstore", |function, slot, pointer| format!("{function}({slot}, i, {pointer});"))?;
        let (values, mut expected) = (self.values(2, 4 * SLOT), self.values(1, ROW));
        let [_, found] = self.run(it, &kernel, &values, &expected)?;
        for Place { memory, slot, width } in self.places() {
            expected[memory..][..width].copy_from_slice(&values[slot..][..width]);
            if self.is_aligned() && width == 3 {
                // The fourth element is the vector's padding.
                expected[memory + 3] = found[memory + 3];
            }
        }
        expect_equal(&found, expected)
    }
}
