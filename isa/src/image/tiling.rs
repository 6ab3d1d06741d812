//! The order of a surface's bytes in memory (Broadwell PRM vol. 5, "Tiling Algorithm").

/// A tile is one page, and tiles follow each other in rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiling {
    Linear,
    /// 8 rows of 512 bytes.
    X,
    /// 8 columns, each of 32 rows of 16 bytes.
    Y,
}

impl Tiling {
    pub const TILE_BYTES: u64 = 4096;

    /// In bytes. A row pitch is a multiple of it.
    pub fn tile_width(self) -> u32 {
        match self {
            Self::Linear => 1,
            Self::X => 512,
            Self::Y => 128,
        }
    }

    /// In rows.
    pub fn tile_height(self) -> u32 {
        match self {
            Self::Linear => 1,
            Self::X => 8,
            Self::Y => 32,
        }
    }

    /// Where byte `x` of `row` lies, before any [`Self::swizzle`].
    #[inline]
    pub fn offset(self, x: u64, row: u64, row_pitch: u64) -> u64 {
        match self {
            Self::Linear => row * row_pitch + x,
            Self::X => (row & !7) * row_pitch + x / 512 * Self::TILE_BYTES + row % 8 * 512 + x % 512,
            Self::Y => (row & !31) * row_pitch + x / 16 * 512 + row % 32 * 16 + x % 16,
        }
    }

    /// What a device with [`may_swizzle_tiles`](crate::device::Capabilities::may_swizzle_tiles) makes of an offset when
    /// it has two memory channels: bit 6 flips with bit 9, and for X with bit 10 (Linux `intel_ggtt_fencing.c`).
    #[inline]
    pub fn swizzle(self, offset: u64) -> u64 {
        match self {
            Self::Linear => offset,
            Self::X => offset ^ (offset >> 3 ^ offset >> 4) & 64,
            Self::Y => offset ^ offset >> 3 & 64,
        }
    }
}
