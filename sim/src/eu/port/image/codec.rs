//! Between the bits of a texel and the four dwords that a kernel sees.
//!
//! Sources: Ivy Bridge PRM vol. 1 part 1, 6.2; IGC `SCATTER4_TYPED.md`.

use std::sync::LazyLock;

use cruller_isa::image::{Channel, Number, SurfaceFormat};
use half::f16;

/// Red, green, blue and alpha: integers for an integer format, and otherwise the bits of floats.
pub type Color = [u32; 4];
/// As in memory, padded with zeros. No channel crosses from one dword into the next.
pub type Texel = [u32; 4];

const ALPHA: usize = 3;

#[derive(Clone, Copy)]
pub struct Codec {
    number: Number,
    pub channels: [Option<Channel>; 4],
    /// 1 or 1.0.
    pub one: u32,
}

impl Codec {
    pub fn new(format: SurfaceFormat) -> Self {
        let one = if format.is_integer() { 1 } else { 1f32.to_bits() };
        Self { number: format.number, channels: format.channels(), one }
    }

    /// The channels that the format has, from `value`, and the defaults of the others.
    #[inline(always)]
    pub fn color(&self, value: impl Fn(usize, Channel) -> u32) -> Color {
        let or = |index: usize, default| match self.channels[index] {
            Some(channel) => value(index, channel),
            None => default,
        };
        [or(0, 0), or(1, 0), or(2, 0), or(ALPHA, self.one)]
    }

    #[inline]
    pub fn decode(&self, texel: Texel) -> Color {
        let unsigned = |Channel { start, bits }| texel[start as usize / 32 % 4] >> (start % 32) & largest(bits);
        let signed = |channel: Channel| (unsigned(channel) << (32 - channel.bits)) as i32 >> (32 - channel.bits);
        let fraction = |channel: Channel| (unsigned(channel) as f32 / largest(channel.bits) as f32).to_bits();
        match self.number {
            Number::Unorm => self.color(|_, channel| fraction(channel)),
            Number::Srgb => self.color(|index, channel| match index {
                ALPHA => fraction(channel),
                _ => LINEAR_OF_SRGB[unsigned(channel) as usize].to_bits(),
            }),
            Number::Snorm => {
                self.color(|_, channel| (signed(channel) as f32 / largest(channel.bits - 1) as f32).max(-1.0).to_bits())
            }
            Number::Float => self.color(|_, channel| match channel.bits {
                16 => f16::from_bits(unsigned(channel) as u16).to_f32().to_bits(),
                _ => unsigned(channel),
            }),
            Number::Uint => self.color(|_, channel| unsigned(channel)),
            Number::Sint => self.color(|_, channel| signed(channel) as u32),
        }
    }

    /// For the formats that typed messages write. That NaN becomes 0 in fixed point is a guess.
    #[inline]
    pub fn encode(&self, color: Color) -> Texel {
        let mut texel = [0; 4];
        for (channel, value) in self.channels.iter().zip(color) {
            let Some(Channel { start, bits }) = *channel else { continue };
            let scaled = |least: f64, most: u32| {
                (f64::from(f32::from_bits(value)).clamp(least, 1.0) * f64::from(most)).round_ties_even() as i32 as u32
            };
            let most_signed = (largest(bits) / 2) as i32;
            let encoded = match self.number {
                Number::Unorm | Number::Srgb => scaled(0.0, largest(bits)),
                Number::Snorm => scaled(-1.0, largest(bits - 1)),
                Number::Float if bits == 16 => f16::from_f32(f32::from_bits(value)).to_bits().into(),
                Number::Float => value,
                Number::Uint => value.min(largest(bits)),
                Number::Sint => (value as i32).clamp(!most_signed, most_signed) as u32,
            };
            texel[start as usize / 32] |= (encoded & largest(bits)) << (start % 32);
        }
        texel
    }
}

#[inline(always)]
fn largest(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

/// The curve of IEC 61966-2-1, for 8 bits.
static LINEAR_OF_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| {
        let value = code as f64 / 255.0;
        (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
    })
});
