//! Packed and naturally aligned structs with members of every type, in each address space and passed by value.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use crate::numbers::Vector;
use anyhow::{Context, Result};
use cruller_client::{Bytes, NdRange};

const ITEMS: usize = 48;
const GROUP: usize = 8;

pub fn cases() -> Vec<Case> {
    let case = |name, member, is_packed| {
        Case::generated(format!("struct.{name}.{member}"), move |it| check(it, &Layout::new(member, is_packed)))
    };
    let aligned = Vector::all().filter(|member| [1, 3, 16].contains(&member.width));
    Vector::all().map(|member| case("packed", member, true)).chain(aligned.map(|m| case("aligned", m, false))).collect()
}

/// Where the members of the kernel's `Record` lie. Its `tag` comes first.
struct Layout {
    member: Vector,
    is_packed: bool,
    value: usize,
    middle: usize,
    pair: usize,
    last: usize,
    size: usize,
}

/// The members of a `Record`, without padding.
#[derive(Clone, Debug, PartialEq)]
struct Record {
    tag: u8,
    value: Vec<u8>,
    middle: u16,
    pair: [Vec<u8>; 2],
    last: u8,
}

impl Layout {
    fn new(member: Vector, is_packed: bool) -> Self {
        let align = |offset: usize, to: usize| if is_packed { offset } else { offset.next_multiple_of(to) };
        let value = align(1, member.bytes());
        let middle = align(value + member.bytes(), 2);
        let pair = align(middle + 2, member.bytes());
        let last = pair + 2 * member.bytes();
        Self { member, is_packed, value, middle, pair, last, size: align(last + 1, member.bytes().max(2)) }
    }

    fn records(&self, bytes: &[u8]) -> Vec<Record> {
        let record = |bytes: &[u8]| {
            let member = |start: usize| bytes[start..][..self.member.width * self.member.element.bytes()].to_vec();
            Record {
                tag: bytes[0],
                value: member(self.value),
                middle: u16::from_le_bytes([bytes[self.middle], bytes[self.middle + 1]]),
                pair: [member(self.pair), member(self.pair + self.member.bytes())],
                last: bytes[self.last],
            }
        };
        bytes.chunks(self.size).map(record).collect()
    }
}

impl Record {
    /// The kernel's `UPDATE`.
    fn updated(&self, from: &Self) -> Self {
        let (mut pair, side) = (self.pair.clone(), usize::from(from.tag & 1));
        pair[side] = from.value.clone();
        let middle = self.middle.wrapping_add(from.middle).wrapping_add(from.last.into());
        Self { value: from.pair[side].clone(), middle, pair, ..*self }
    }
}

fn check(it: &Fixture, layout: &Layout) -> Result<()> {
    let definitions = [
        ("T", layout.member.to_string()),
        ("PACKING", if layout.is_packed { "__attribute__((packed))" } else { "" }.to_owned()),
        ("SIZE", layout.size.to_string()),
        ("GROUP", GROUP.to_string()),
    ];
    let kernel = it.instantiate(kernels!("typed/structs.cl"), &[layout.member.element], &definitions, "structs")?;
    let [before, input, argument] = [(1, 5 * ITEMS), (2, ITEMS), (3, 1)].map(|(seed, n)| random(seed, n * layout.size));
    let (output, source) = (it.context.buffer_from(&before)?, it.context.buffer_from(&input)?);
    let table = it.context.buffer_from(&input)?;
    it.queue.run(&kernel, &[&output, &source, &table, &1u8, &Bytes(&argument)], NdRange::grouped([ITEMS], [GROUP]))?;

    let [found, before, input, argument] =
        [it.queue.read(&output)?, before, input, argument].map(|b| layout.records(&b));
    let expected: [(&str, &dyn Fn(usize) -> Record); 5] = [
        ("global", &|i| before[i].updated(&input[i])),
        ("constant", &|i| before[ITEMS + i].updated(&input[ITEMS - 1 - i])),
        ("by value", &|i| before[2 * ITEMS + i].updated(&argument[0])),
        ("local", &|i| input[i].updated(&input[i ^ 1])),
        ("private", &|i| input[i ^ (usize::from(input[i].last) % 3)].updated(&input[i])),
    ];
    let mut parts = found.chunks(ITEMS).zip(expected);
    parts.try_for_each(|(found, (name, expected))| expect_equal(found, (0..ITEMS).map(expected)).context(name))
}
