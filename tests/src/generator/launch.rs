//! The arguments of every random kernel, and the layout of its results.

use super::Case;

pub const GROUPS: usize = 2;
pub const MAX_GROUP_SIZE: usize = 64;
/// Each work-item owns this many elements of each writable buffer.
pub const OWN: usize = 16;
/// The length of `in` and `table`.
pub const INPUT_WORDS: usize = 256;
pub const SUMS: usize = 8;
pub const SEED: u32 = 0x9e37_79b9;
pub const WIDE: i64 = -0x1234_5678_9abc_def1;

const ELEMENTS: usize = GROUPS * MAX_GROUP_SIZE * OWN;

pub struct Buffer {
    pub name: &'static str,
    pub element_bytes: usize,
    pub bytes: usize,
}

const fn buffer(name: &'static str, element_bytes: usize, elements: usize) -> Buffer {
    Buffer { name, element_bytes, bytes: element_bytes * elements }
}

/// In the order of the parameters. A kernel's memory is these one after another.
pub const BUFFERS: [Buffer; 8] = [
    buffer("a", 4, ELEMENTS),
    buffer("b", 4, ELEMENTS),
    buffer("bytes", 1, ELEMENTS),
    buffer("shorts", 2, ELEMENTS),
    buffer("longs", 8, ELEMENTS),
    buffer("sums", 4, SUMS),
    buffer("in", 4, INPUT_WORDS),
    buffer("table", 4, INPUT_WORDS),
];

pub fn memory_bytes() -> usize {
    BUFFERS.iter().map(|buffer| buffer.bytes).sum()
}

/// What every kernel starts from: random words, with many at the edges of their range.
pub fn initial_memory() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    let edges = [0, 1, u32::MAX, 0x8000_0000, 0x7fff_ffff, 0xffff, 0x8000, 0x80];
    let mut word = || if random.u8(..4) == 0 { edges[random.usize(..edges.len())] } else { random.u32(..) };
    (0..memory_bytes() / 4).flat_map(|_| word().to_le_bytes()).collect()
}

/// Describes the first element in which a kernel's final memory is wrong.
pub fn difference(case: &Case, expected: &[u8], actual: &[u8]) -> Option<String> {
    let mut start = 0;
    for buffer in &BUFFERS {
        let [expected, actual] =
            [expected, actual].map(|memory| memory[start..][..buffer.bytes].chunks(buffer.element_bytes));
        let value = |bytes: &[u8]| bytes.iter().rev().fold(0u64, |value, &byte| value << 8 | u64::from(byte));
        let mut wrong = expected.zip(actual).enumerate().filter(|(_, (expected, actual))| expected != actual);
        if let Some((index, (expected, actual))) = wrong.next() {
            let (name, others) = (buffer.name, wrong.count());
            return Some(format!(
                "{}: {name}[{index}] is {:#x}, not {:#x}, and {others} more of it are wrong",
                case.name(),
                value(actual),
                value(expected)
            ));
        }
        start += buffer.bytes;
    }
    None
}
