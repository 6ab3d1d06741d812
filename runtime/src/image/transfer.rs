//! Copies and fills of boxes of texels, by the host or the GPU.

use crate::command::{HostWork, Work};
use crate::{Device, Layout, Place, Region, Result};
use cruller_isa::image::Tiling;
use cruller_kernel_builtins::texels::{self, Tiles};

/// The bytes of a row that lie together in a tile.
const COLUMN_BYTES: usize = 16;

#[derive(Clone)]
pub struct TexelSide {
    pub(super) place: Place,
    /// As if the rows were linear.
    pub(super) layout: Layout,
    pub(super) tiles: Tiles,
}

impl TexelSide {
    pub fn linear(place: Place, layout: Layout) -> Self {
        Self { place, layout, tiles: Tiles::None }
    }

    /// For each byte of a row of the box: where it is, and how many bytes from there on lie together.
    fn row(&self, y: usize, z: usize) -> impl Fn(usize) -> (usize, usize) + use<> {
        let (start, pitch, tiles) = (self.layout.row_start(y, z), self.layout.row_pitch, self.tiles);
        let (row, first) = if tiles == Tiles::None { (0, start) } else { (start / pitch, start % pitch) };
        move |byte| {
            let x = first + byte;
            let tiled = Tiling::Y.offset(x as u64, row as u64, pitch as u64);
            match tiles {
                Tiles::None => (x, usize::MAX),
                Tiles::Y => (tiled as usize, COLUMN_BYTES - x % COLUMN_BYTES),
                Tiles::SwizzledY => (Tiling::Y.swizzle(tiled) as usize, COLUMN_BYTES - x % COLUMN_BYTES),
                Tiles::X | Tiles::SwizzledX => unreachable!("only imported images have them, and the GPU copies those"),
            }
        }
    }
}

enum Source {
    Memory(TexelSide),
    Texel(Vec<u8>),
}

pub struct TexelTransfer {
    from: Source,
    to: TexelSide,
    region: Region,
}

impl TexelTransfer {
    /// The region's width is in bytes.
    pub fn copy(from: TexelSide, to: TexelSide, region: Region) -> Self {
        Self { from: Source::Memory(from), to, region }
    }

    pub(super) fn fill(texel: Vec<u8>, to: TexelSide, region: Region) -> Self {
        Self { from: Source::Texel(texel), to, region }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.region.iter().product()
    }

    pub(crate) fn region(&self) -> Region {
        self.region
    }

    pub(crate) fn places(&self) -> (Option<&Place>, Option<&Place>) {
        (if let Source::Memory(from) = &self.from { Some(&from.place) } else { None }, Some(&self.to.place))
    }

    pub(crate) fn by_way_of(self, stage: TexelSide) -> [Self; 2] {
        let Self { from, to, region } = self;
        [Self { from, to: stage.clone(), region }, Self::copy(stage, to, region)]
    }

    /// The host runs it if it touches the application's memory, or else if `suits_host`.
    pub(crate) fn into_work(self, device: &Device, suits_host: bool) -> Result<Work> {
        let to = (self.to.layout, self.to.tiles);
        let (call, source, target) = match (&self.from, &self.to.place) {
            (Source::Memory(from @ TexelSide { place: Place::Buffer(source), .. }), Place::Buffer(target))
                if !suits_host =>
            {
                (texels::copy((from.layout, from.tiles), to, self.region), source, target)
            }
            (Source::Texel(texel), Place::Buffer(target)) if !suits_host => {
                (texels::fill(texel, to, self.region), target, target)
            }
            _ => return Ok(Work::Host(HostWork::Texels(self))),
        };
        Ok(Work::Gpu(device.texel_builtins.launches(device, vec![call], source, target)?))
    }

    pub(crate) fn run(self) {
        let ([width, height, depth], target) = (self.region, self.to.place.view());
        let rows = (0..depth).flat_map(|z| (0..height).map(move |y| (y, z)));
        match &self.from {
            Source::Memory(from) => {
                let source = from.place.view();
                for (y, z) in rows {
                    let (read, write) = (from.row(y, z), self.to.row(y, z));
                    in_runs(width, |done, left| {
                        let ((from, readable), (to, writable)) = (read(done), write(done));
                        let len = left.min(readable).min(writable);
                        target.slice(to, len).copy_from(source.slice(from, len));
                        len
                    });
                }
            }
            Source::Texel(texel) => {
                let bytes = texel.repeat(width / texel.len());
                for write in rows.map(|(y, z)| self.to.row(y, z)) {
                    in_runs(width, |done, left| {
                        let (to, writable) = write(done);
                        target.write(to, &bytes[done..][..left.min(writable)]);
                        left.min(writable)
                    });
                }
            }
        }
    }
}

/// `step` is told how many bytes are done and how many are left, and says how many more it did.
fn in_runs(bytes: usize, step: impl Fn(usize, usize) -> usize) {
    let mut done = 0;
    while done < bytes {
        done += step(done, bytes - done);
    }
}
