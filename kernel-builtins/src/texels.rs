//! The launches that copy and fill boxes of texels, in linear or tiled memory.

use crate::{Arg, BLOCK, Call, GROUP_ITEMS, Layout, Region};

pub const SOURCE: &str = include_str!("texels.cl");

/// The numbers are those of the kernels, and up to 2 of `cruller_abi::ImageProperty::Tiling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiles {
    None = 0,
    Y = 1,
    /// Address bit 9 flips bit 6.
    SwizzledY = 2,
    X = 3,
    /// Address bits 9 and 10 flip bit 6.
    SwizzledX = 4,
}

/// Where a box would lie if its rows were linear, and how they lie in fact.
pub type Side = (Layout, Tiles);

const COPIES: [&str; 5] = ["copy_1", "copy_2", "copy_4", "copy_8", "copy_16"];
const FILLS: [&str; 5] = ["fill_1", "fill_2", "fill_4", "fill_8", "fill_16"];

pub fn copy(from: Side, to: Side, region: Region) -> Call {
    let unit = widest_unit(&[from.0, to.0], region);
    let args = vec![Arg::Source, describe(from), Arg::Destination, describe(to)];
    call(COPIES[unit.ilog2() as usize], args, unit, region)
}

/// The texel's size divides the offset, the pitches and the width.
pub fn fill(texel: &[u8], to: Side, region: Region) -> Call {
    let unit = widest_unit(&[to.0], region);
    let args = vec![Arg::Value(texel.repeat(unit / texel.len())), Arg::Destination, describe(to)];
    call(FILLS[unit.ilog2() as usize], args, unit, region)
}

fn widest_unit(sides: &[Layout], [width, ..]: Region) -> usize {
    let bits = sides.iter().fold(width | BLOCK, |bits, side| bits | side.offset | side.row_pitch | side.slice_pitch);
    1 << bits.trailing_zeros()
}

fn uints(values: &[usize]) -> Arg {
    Arg::Value(values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect())
}

fn describe((Layout { offset, row_pitch, slice_pitch }, tiles): Side) -> Arg {
    match tiles {
        Tiles::None => uints(&[offset, 0, row_pitch, slice_pitch, tiles as usize]),
        _ => uints(&[offset % row_pitch, offset / row_pitch, row_pitch, slice_pitch / row_pitch, tiles as usize]),
    }
}

/// A cache line holds 64 bytes of one linear row, or 16 of four tiled ones, so a group is 64 bytes wide if it can be.
fn call(kernel: &'static str, mut args: Vec<Arg>, unit: usize, [width, height, depth]: Region) -> Call {
    let items = [width / unit, height, depth];
    args.push(uints(&items[..2]));
    let rows = height.next_power_of_two().min((GROUP_ITEMS * unit / 64).max(4));
    let local = [GROUP_ITEMS / rows, rows, 1];
    let groups = std::array::from_fn(|axis| items[axis].div_ceil(local[axis]) as u32);
    Call { kernel, args, groups, local: local.map(|size| size as u32) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_divides_every_offset_and_pitch() {
        let tiled = |offset| (Layout { offset, row_pitch: 128, slice_pitch: 4096 }, Tiles::Y);
        let packed = (Layout { offset: 0, row_pitch: 40, slice_pitch: 80 }, Tiles::None);
        assert_eq!(copy(tiled(16), tiled(160), [32, 2, 1]).kernel, "copy_16");
        assert_eq!(copy(tiled(16), packed, [40, 2, 1]).kernel, "copy_8");
        assert_eq!(fill(&[1, 2], tiled(6), [32, 2, 1]).kernel, "fill_2");
    }
}
