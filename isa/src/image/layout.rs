//! Where the texels of an image of one level lie, to and from its surface state.
//!
//! Sources: Ivy Bridge PRM vol. 1 part 1, 6.18 and 6.19; Broadwell PRM vol. 5; Broxton PRM vol. 2c.

use super::{SurfaceFormat, Tiling};
use crate::commands::SurfaceState;
use crate::device::Generation::{self, Gen8, Gen9};
use crate::inst::coded_enum;

coded_enum! {
    /// The surface type.
    Shape {
        Line = 0 "1D",
        Plane = 1 "2D",
        Volume = 2 "3D",
        Buffer = 4 "buffer",
    }
}

/// In texels, both across and down. It is the one alignment that all generations have.
const ALIGNMENT: u32 = 4;
const CACHE_LINE: u32 = 64;

/// All slices lie one below the other, as if they were one tall plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageLayout {
    pub shape: Shape,
    /// Only lines and planes form arrays.
    pub array: bool,
    pub format: SurfaceFormat,
    /// The width, the height, and the depth or the length of the array.
    pub size: [u32; 3],
    pub tiling: Tiling,
    /// In bytes. A linear plane may have any multiple of the texel's size that holds a row. Buffers have one texel in
    /// each row.
    pub row_pitch: u32,
    /// From one slice to the next.
    pub slice_rows: u32,
}

impl ImageLayout {
    pub const MAX_WIDTH: u32 = 1 << 14;
    /// Of an array, and before Gen9 of each side of a volume.
    pub const MAX_DEPTH: u32 = 1 << 11;
    pub const MAX_BUFFER_TEXELS: u32 = 1 << 27;
    pub const MAX_ROW_PITCH: u32 = 1 << 18;
    pub const MAX_BYTES: u64 = 1 << 31;

    /// The tightest layout whose rows start on cache lines. Lines and buffers must be linear.
    pub fn new(
        generation: Generation,
        shape: Shape,
        array: bool,
        format: SurfaceFormat,
        size: [u32; 3],
        tiling: Tiling,
    ) -> Self {
        let row_pitch = match shape {
            Shape::Buffer => format.bytes(),
            _ => (size[0].next_multiple_of(ALIGNMENT) * format.bytes())
                .next_multiple_of(tiling.tile_width().max(CACHE_LINE)),
        };
        let slice_rows = match shape {
            Shape::Buffer => size[0],
            Shape::Line if generation >= Gen9 => 1,
            Shape::Volume if generation >= Gen9 => size[1].next_multiple_of(tiling.tile_height().max(ALIGNMENT)),
            _ => size[1].next_multiple_of(ALIGNMENT),
        };
        Self { shape, array, format, size, tiling, row_pitch, slice_rows }
    }

    /// In bytes. It is the distance between slices only in a linear image.
    pub fn slice_pitch(&self) -> u64 {
        u64::from(self.slice_rows) * u64::from(self.row_pitch)
    }

    /// The memory to allocate: whole rows of tiles.
    pub fn bytes(&self) -> u64 {
        let rows = u64::from(self.slice_rows) * u64::from(self.size[2]);
        rows.next_multiple_of(self.tiling.tile_height().into()) * u64::from(self.row_pitch)
    }

    /// Where a texel starts, before any [`Tiling::swizzle`].
    #[inline]
    pub fn offset(&self, [x, y, slice]: [u32; 3]) -> u64 {
        let (x, row) = match self.shape {
            Shape::Buffer => (0, x.into()),
            _ => (x * self.format.bytes(), u64::from(slice) * u64::from(self.slice_rows) + u64::from(y)),
        };
        self.tiling.offset(x.into(), row, self.row_pitch.into())
    }

    /// `address` is aligned to a texel, or to a page if the image is tiled.
    pub fn surface_state(&self, generation: Generation, address: u64, mocs: u32) -> SurfaceState {
        let common = SurfaceState { format: self.format.code, pitch: self.row_pitch - 1, ..SurfaceState::default() };
        if self.shape == Shape::Buffer {
            let buffer = SurfaceState::raw_buffer(generation, address, self.size[0].into(), mocs);
            return SurfaceState { format: common.format, pitch: common.pitch, ..buffer };
        }
        let [width, height, depth] = self.size.map(|size| size - 1);
        let [select_red, select_green, select_blue, select_alpha] = SurfaceState::IDENTITY_SELECTS;
        let is_gen9_line = self.shape == Shape::Line && generation >= Gen9;
        let array_pitch = if is_gen9_line { self.row_pitch / self.format.bytes() } else { self.slice_rows };
        SurfaceState {
            surface_type: self.shape as u32,
            array: self.array,
            array_of_one_level: true,
            address,
            mocs,
            width,
            height,
            depth,
            view_extent: depth,
            array_pitch: array_pitch / 4,
            tile_mode: match self.tiling {
                Tiling::Linear => 0,
                Tiling::X => 2,
                Tiling::Y => 3,
            },
            tiled: self.tiling != Tiling::Linear,
            tile_walk_y: self.tiling == Tiling::Y,
            horizontal_alignment: u32::from(generation >= Gen8),
            vertical_alignment: 1,
            // As Intel's driver does (its `image_gen11.cpp`).
            keep_all_taps: self.format.channels()[3].is_some(),
            // No level is in a mip tail (Mesa `isl_surface_state.c`).
            mip_tail_start: 15,
            select_red,
            select_green,
            select_blue,
            select_alpha,
            ..common
        }
    }

    /// What the hardware makes of a surface state, or why it can make nothing of it.
    pub fn of(generation: Generation, state: &SurfaceState) -> Result<Self, &'static str> {
        let shape = Shape::from_code(state.surface_type).ok_or("the surface type is reserved or not modelled")?;
        let format = SurfaceFormat::from_code(state.format).ok_or("the surface format is not one for images")?;
        let tiling = match (state.tile_mode, state.tiled, state.tile_walk_y) {
            (0, false, _) => Tiling::Linear,
            (2, ..) | (0, true, false) => Tiling::X,
            (3, ..) | (0, true, true) => Tiling::Y,
            _ => return Err("W tiling is not modelled"),
        };
        let size = [state.width + 1, state.height + 1, state.depth + 1];
        let layout =
            Self { shape, array: state.array, format, size, tiling, row_pitch: state.pitch + 1, slice_rows: 1 };
        let alignment = match state.vertical_alignment {
            _ if shape == Shape::Buffer => {
                let texels = u32::try_from(state.buffer_elements()).map_err(|_| "the buffer is too large")?;
                return Ok(Self { size: [texels, 1, 1], slice_rows: texels, ..layout });
            }
            0 if generation >= Gen8 => return Err("the vertical alignment is reserved"),
            2.. if generation < Gen8 => return Err("the vertical alignment is reserved"),
            code => 2 << code,
        };
        let rows = |height: u32| height.max(1).next_multiple_of(alignment);
        let slice_rows = match shape {
            // From Gen9, lines ignore the row pitch and count their array pitch in texels.
            Shape::Line if generation >= Gen9 => {
                let texels = if size[2] > 1 { 4 * state.array_pitch } else { size[0] };
                return Ok(Self { row_pitch: texels * format.bytes(), ..layout });
            }
            _ if size[2] == 1 => rows(size[1]),
            Shape::Volume if generation < Gen9 => rows(size[1]),
            _ if generation >= Gen8 => 4 * state.array_pitch,
            _ if state.array_of_one_level => rows(size[1]),
            _ => rows(size[1]) + rows(size[1] / 2) + 12 * alignment,
        };
        if !slice_rows.is_multiple_of(alignment) {
            return Err("the array pitch must be a multiple of the vertical alignment");
        }
        Ok(Self { slice_rows, ..layout })
    }
}
