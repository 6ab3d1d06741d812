//! The driver's own kernels, and the launches that make up each transfer.

#![forbid(unsafe_code)]

pub mod texels;

/// One program that holds every kernel for buffers.
pub const SOURCE: &str = include_str!("transfer.cl");

pub const SELF_TEST: &str = include_str!("self_test.cl");

/// The size of the largest fill pattern.
pub const MAX_PATTERN_BYTES: usize = 128;

/// The bytes that one work-item moves at best.
const BLOCK: usize = 16;
const GROUP_ITEMS: usize = 64;

/// Where the rows of a region lie, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    /// The layout of a single row.
    pub fn linear(offset: usize) -> Self {
        Self { offset, row_pitch: 0, slice_pitch: 0 }
    }

    pub fn row_start(&self, y: usize, z: usize) -> usize {
        self.offset + y * self.row_pitch + z * self.slice_pitch
    }
}

/// Bytes in a row, rows in a slice, and slices.
pub type Region = [usize; 3];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    Source,
    Destination,
    Value(Vec<u8>),
}

/// One launch of a kernel of [`SOURCE`] or [`texels::SOURCE`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub kernel: &'static str,
    pub args: Vec<Arg>,
    pub groups: [u32; 3],
    pub local: [u32; 3],
}

impl Call {
    /// Covers at least `items` with groups as wide as the rows allow.
    fn new(kernel: &'static str, args: Vec<Arg>, items: Region) -> Self {
        let width = items[0].next_power_of_two().min(GROUP_ITEMS);
        let local = [width, items[1].next_power_of_two().min(GROUP_ITEMS / width), 1];
        let groups = std::array::from_fn(|axis| items[axis].div_ceil(local[axis]) as u32);
        Self { kernel, args, groups, local: local.map(|size| size as u32) }
    }
}

fn uint(value: usize) -> Arg {
    Arg::Value((value as u32).to_le_bytes().into())
}

/// Splits the bytes from `start` on into those before, within and after whole aligned units: (start, length) of each.
fn split(start: usize, len: usize, unit: usize) -> [(usize, usize); 3] {
    let head = (start.next_multiple_of(unit) - start).min(len);
    let body = (len - head) / unit * unit;
    [(start, head), (start + head, body), (start + head + body, len - head - body)]
}

/// Both buffers start on a multiple of 16 bytes, and the region lies within their first 4 GiB.
pub fn copy(from: Layout, to: Layout, region: Region) -> Vec<Call> {
    let [width, height, depth] = region;
    // The widest unit for which every row of both sides has the same misalignment.
    let row_bits = if height > 1 { from.row_pitch | to.row_pitch } else { 0 };
    let slice_bits = if depth > 1 { from.slice_pitch | to.slice_pitch } else { 0 };
    let (kernel, unit) = match from.offset.abs_diff(to.offset) | row_bits | slice_bits {
        bits if bits.is_multiple_of(BLOCK) => ("copy_16", BLOCK),
        bits if bits.is_multiple_of(4) => ("copy_4", 4),
        _ => ("copy_1", 1),
    };
    let parts = split(to.offset, width, unit).into_iter().zip([("copy_1", 1), (kernel, unit), ("copy_1", 1)]);
    let call = |((start, len), (kernel, unit)): ((usize, usize), (&'static str, usize))| {
        let side = |buffer, layout: Layout| {
            let offset = layout.offset + (start - to.offset);
            [buffer, uint(offset / unit), uint(layout.row_pitch / unit), uint(layout.slice_pitch / unit)]
        };
        let mut args = [side(Arg::Source, from), side(Arg::Destination, to)].concat();
        args.extend([uint(len / unit), uint(height)]);
        Call::new(kernel, args, [len / unit, height, depth])
    };
    parts.filter(|((_, len), _)| *len > 0).map(call).collect()
}

/// The pattern's size is a power of two, up to [`MAX_PATTERN_BYTES`], that divides `offset` and `len`.
pub fn fill(pattern: &[u8], offset: usize, len: usize) -> Vec<Call> {
    let repeated = pattern.repeat(MAX_PATTERN_BYTES / pattern.len());
    let call = |kernel, unit: usize, (start, len): (usize, usize), patterns: &[&[u8]]| {
        let mut args = vec![Arg::Destination, uint(start / unit), uint(len / unit)];
        args.extend(patterns.iter().map(|bytes| Arg::Value(bytes.to_vec())));
        (len > 0).then(|| Call::new(kernel, args, [len / unit, 1, 1]))
    };
    // Only patterns of 8 bytes or fewer leave a head or a tail.
    let [head, body, tail] = split(offset, len, BLOCK);
    let edge = |part| call("fill_1", 1, part, &[&repeated[..8]]);
    [edge(head), call("fill_16", BLOCK, body, &[&repeated[..64], &repeated[64..]]), edge(tail)]
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernels(calls: Vec<Call>) -> Vec<&'static str> {
        calls.iter().map(|call| call.kernel).collect()
    }

    #[test]
    fn a_copy_uses_the_widest_unit_that_both_sides_allow() {
        let linear = |from, to, len| kernels(copy(Layout::linear(from), Layout::linear(to), [len, 1, 1]));
        assert_eq!(linear(0, 32, 4096), ["copy_16"]);
        assert_eq!(linear(3, 19, 4096), ["copy_1", "copy_16", "copy_1"]);
        assert_eq!(linear(4, 16, 4097), ["copy_4", "copy_1"]);
        assert_eq!(linear(1, 16, 4096), ["copy_1"]);
        let rows = |row_pitch| Layout { offset: 0, row_pitch, slice_pitch: 7 };
        assert_eq!(kernels(copy(rows(64), rows(36), [32, 2, 1])), ["copy_4"]);
    }

    #[test]
    fn a_fill_inside_one_block_is_one_launch() {
        assert_eq!(kernels(fill(&[1, 2], 2, 6)), ["fill_1"]);
        assert_eq!(kernels(fill(&[1, 2], 2, 64)), ["fill_1", "fill_16", "fill_1"]);
    }
}
