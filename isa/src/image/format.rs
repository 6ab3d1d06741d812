//! The formats of texels. Codes are from Mesa `isl.h`, and what each generation can do with them from `isl_format.c`.

use ChannelOrder::{Alpha, Bgr, Bgra, Intensity, Luminance, R, Rg, Rgba};
use Number::{Float, Sint, Snorm, Srgb, Uint, Unorm};
use Support::{Sampled, TypedReadSince, Written};

use crate::Device;
use crate::device::Generation::{self, Gen7, Gen9, Gen11, Gen75};

/// The channels of a texel, from its lowest bits up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChannelOrder {
    R,
    Rg,
    Rgba,
    Bgr,
    Bgra,
    Alpha,
    /// One value for red, green and blue.
    Luminance,
    /// One value for all four.
    Intensity,
}

impl ChannelOrder {
    /// Which stored channel gives red, green, blue and alpha.
    fn sources(self) -> [Option<usize>; 4] {
        match self {
            R => [Some(0), None, None, None],
            Rg => [Some(0), Some(1), None, None],
            Rgba => [Some(0), Some(1), Some(2), Some(3)],
            Bgr => [Some(2), Some(1), Some(0), None],
            Bgra => [Some(2), Some(1), Some(0), Some(3)],
            Alpha => [None, None, None, Some(0)],
            Luminance => [Some(0), Some(0), Some(0), None],
            Intensity => [Some(0); 4],
        }
    }
}

/// What a channel's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
    /// `Unorm`, with the sRGB curve on all channels but alpha.
    Srgb,
}

/// Where a channel lies in its texel, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub start: u32,
    pub bits: u32,
}

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Support {
    Sampled,
    Written,
    TypedReadSince(Generation),
}

/// Every generation samples all of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SurfaceFormat {
    /// As in surface state.
    pub code: u32,
    pub order: ChannelOrder,
    /// Of each stored channel, then of any padding.
    pub bits: &'static [u32],
    pub number: Number,
    bytes: u32,
    support: Support,
}

impl SurfaceFormat {
    pub const ALL: &[Self] = FORMATS;

    pub fn from_code(code: u32) -> Option<Self> {
        FORMATS.iter().copied().find(|format| format.code == code)
    }

    /// The format whose channels all have `bits` bits.
    pub fn find(order: ChannelOrder, bits: u32, number: Number) -> Option<Self> {
        let stored = order.sources().into_iter().flatten().max()? + 1;
        Self::find_packed(order, &[bits; 4][..stored], number)
    }

    pub fn find_packed(order: ChannelOrder, bits: &[u32], number: Number) -> Option<Self> {
        FORMATS.iter().copied().find(|format| (format.order, format.bits, format.number) == (order, bits, number))
    }

    /// Of one texel.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.bytes
    }

    /// Red, green, blue and alpha. A missing colour reads as 0, and a missing alpha as 1.
    pub fn channels(self) -> [Option<Channel>; 4] {
        let channel = |index: usize| Channel { start: self.bits[..index].iter().sum(), bits: self.bits[index] };
        self.order.sources().map(|source| source.map(channel))
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.number, Uint | Sint)
    }

    pub fn can_filter(self) -> bool {
        !self.is_integer()
    }

    pub fn can_typed_write(self) -> bool {
        self.support != Sampled
    }

    pub fn can_typed_read(self, device: Device) -> bool {
        matches!(self.support, TypedReadSince(first) if device.generation >= first)
    }
}

/// The manuals' name, such as `B8G8R8A8_UNORM_SRGB`, with `X` for padding.
impl std::fmt::Display for SurfaceFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let letters = match self.order {
            R => "RX",
            Rg | Rgba => "RGBA",
            Bgr => "BGRX",
            Bgra => "BGRA",
            Alpha => "A",
            Luminance => "L",
            Intensity => "I",
        };
        letters.chars().zip(self.bits).try_for_each(|(letter, bits)| write!(f, "{letter}{bits}"))?;
        match self.number {
            Srgb => f.write_str("_UNORM_SRGB"),
            number => write!(f, "_{}", format!("{number:?}").to_uppercase()),
        }
    }
}

const fn format(
    code: u32,
    order: ChannelOrder,
    bits: &'static [u32],
    number: Number,
    support: Support,
) -> SurfaceFormat {
    let (mut total, mut index) = (0, 0);
    while index < bits.len() {
        total += bits[index];
        index += 1;
    }
    SurfaceFormat { code, order, bits, number, bytes: total / 8, support }
}

const FORMATS: &[SurfaceFormat] = &[
    format(0x140, R, &[8], Unorm, TypedReadSince(Gen11)),
    format(0x141, R, &[8], Snorm, TypedReadSince(Gen11)),
    format(0x143, R, &[8], Uint, TypedReadSince(Gen75)),
    format(0x142, R, &[8], Sint, TypedReadSince(Gen9)),
    format(0x10a, R, &[16], Unorm, TypedReadSince(Gen11)),
    format(0x10b, R, &[16], Snorm, TypedReadSince(Gen11)),
    format(0x10d, R, &[16], Uint, TypedReadSince(Gen75)),
    format(0x10c, R, &[16], Sint, TypedReadSince(Gen9)),
    format(0x10e, R, &[16], Float, TypedReadSince(Gen9)),
    format(0x0d7, R, &[32], Uint, TypedReadSince(Gen7)),
    format(0x0d6, R, &[32], Sint, TypedReadSince(Gen7)),
    format(0x0d8, R, &[32], Float, TypedReadSince(Gen7)),
    format(0x106, Rg, &[8, 8], Unorm, TypedReadSince(Gen11)),
    format(0x107, Rg, &[8, 8], Snorm, TypedReadSince(Gen11)),
    format(0x109, Rg, &[8, 8], Uint, TypedReadSince(Gen75)),
    format(0x108, Rg, &[8, 8], Sint, TypedReadSince(Gen9)),
    format(0x0cc, Rg, &[16, 16], Unorm, TypedReadSince(Gen11)),
    format(0x0cd, Rg, &[16, 16], Snorm, TypedReadSince(Gen11)),
    format(0x0cf, Rg, &[16, 16], Uint, TypedReadSince(Gen75)),
    format(0x0ce, Rg, &[16, 16], Sint, TypedReadSince(Gen9)),
    format(0x0d0, Rg, &[16, 16], Float, TypedReadSince(Gen9)),
    format(0x087, Rg, &[32, 32], Uint, TypedReadSince(Gen9)),
    format(0x086, Rg, &[32, 32], Sint, TypedReadSince(Gen9)),
    format(0x085, Rg, &[32, 32], Float, TypedReadSince(Gen9)),
    format(0x0c7, Rgba, &[8, 8, 8, 8], Unorm, TypedReadSince(Gen11)),
    format(0x0c9, Rgba, &[8, 8, 8, 8], Snorm, TypedReadSince(Gen11)),
    format(0x0cb, Rgba, &[8, 8, 8, 8], Uint, TypedReadSince(Gen75)),
    format(0x0ca, Rgba, &[8, 8, 8, 8], Sint, TypedReadSince(Gen9)),
    format(0x0c8, Rgba, &[8, 8, 8, 8], Srgb, Sampled),
    format(0x080, Rgba, &[16, 16, 16, 16], Unorm, TypedReadSince(Gen11)),
    format(0x081, Rgba, &[16, 16, 16, 16], Snorm, TypedReadSince(Gen11)),
    format(0x083, Rgba, &[16, 16, 16, 16], Uint, TypedReadSince(Gen75)),
    format(0x082, Rgba, &[16, 16, 16, 16], Sint, TypedReadSince(Gen9)),
    format(0x084, Rgba, &[16, 16, 16, 16], Float, TypedReadSince(Gen9)),
    format(0x002, Rgba, &[32, 32, 32, 32], Uint, TypedReadSince(Gen9)),
    format(0x001, Rgba, &[32, 32, 32, 32], Sint, TypedReadSince(Gen9)),
    format(0x000, Rgba, &[32, 32, 32, 32], Float, TypedReadSince(Gen9)),
    format(0x0c0, Bgra, &[8, 8, 8, 8], Unorm, Written),
    format(0x0c1, Bgra, &[8, 8, 8, 8], Srgb, Sampled),
    format(0x144, Alpha, &[8], Unorm, TypedReadSince(Gen11)),
    format(0x113, Alpha, &[16], Unorm, Sampled),
    format(0x117, Alpha, &[16], Float, Sampled),
    format(0x0e5, Alpha, &[32], Float, Sampled),
    format(0x146, Luminance, &[8], Unorm, Sampled),
    format(0x112, Luminance, &[16], Unorm, Sampled),
    format(0x116, Luminance, &[16], Float, Sampled),
    format(0x0e4, Luminance, &[32], Float, Sampled),
    format(0x145, Intensity, &[8], Unorm, Sampled),
    format(0x111, Intensity, &[16], Unorm, Sampled),
    format(0x115, Intensity, &[16], Float, Sampled),
    format(0x0e3, Intensity, &[32], Float, Sampled),
    format(0x0c2, Rgba, &[10, 10, 10, 2], Unorm, Written),
    format(0x0d1, Bgra, &[10, 10, 10, 2], Unorm, Written),
    format(0x102, Bgra, &[5, 5, 5, 1], Unorm, Written),
    format(0x100, Bgr, &[5, 6, 5], Unorm, Written),
    format(0x0ee, Bgr, &[10, 10, 10, 2], Unorm, Sampled),
    format(0x0d9, R, &[24, 8], Unorm, Sampled),
    format(0x088, R, &[32, 32], Float, Sampled),
];
