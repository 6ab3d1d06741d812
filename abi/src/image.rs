//! Images and samplers as a kernel sees them: an image is its binding-table slot, and a sampler is its `CLK_*` bits.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageType {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

impl ImageType {
    pub const fn has_rows(self) -> bool {
        matches!(self, Self::Image2d | Self::Image2dArray | Self::Image3d)
    }

    pub const fn is_array(self) -> bool {
        matches!(self, Self::Image1dArray | Self::Image2dArray)
    }

    /// Whether it has a depth or an array size.
    pub const fn has_slices(self) -> bool {
        self.is_array() || matches!(self, Self::Image3d)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// What a kernel can ask about an image argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ImageProperty {
    Width,
    Height,
    /// The depth or the array size.
    Slices,
    /// The value of `CLK_RGBA` or its like.
    ChannelOrder,
    /// The value of `CLK_FLOAT` or its like.
    ChannelType,
    /// The last three say where texels lie, for a kernel that reaches them as raw bytes.
    RowPitch,
    /// The rows from one slice to the next.
    SliceRows,
    /// 0 is linear, 1 is Y-tiled, and 2 is Y-tiled with address bit 9 swizzled into bit 6.
    Tiling,
}

/// The values are those of `CLK_ADDRESS_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

impl Sampler {
    /// The value of a `sampler_t`.
    pub const fn bits(self) -> u32 {
        self.normalized as u32 | self.addressing as u32 | if self.linear { 0x20 } else { 0x10 }
    }

    /// The sampler states that every kernel has. Bits 0 to 2 of an index are those of the `sampler_t`, and bit 3 is the
    /// filter, so no launch needs states of its own. `CLK_ADDRESS_NONE` allows any behaviour, and shares its index.
    pub fn table() -> [Self; 16] {
        use Addressing::*;
        std::array::from_fn(|index| {
            let normalized = index & 1 != 0;
            // The repeating modes need normalised coordinates, both in OpenCL and in the hardware.
            let modes = if normalized {
                [MirroredRepeat, ClampToEdge, Clamp, Repeat]
            } else {
                [Clamp, ClampToEdge, Clamp, Clamp]
            };
            Self { normalized, addressing: modes[index >> 1 & 3], linear: index & 8 != 0 }
        })
    }
}
