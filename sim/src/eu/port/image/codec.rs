//! Between the bits of a texel and the four dwords that a kernel sees.
//!
//! Sources: Ivy Bridge PRM vol. 1 part 1, 6.2; IGC `SCATTER4_TYPED.md`.

use std::sync::LazyLock;

use cruller_isa::image::{Channel, Number, SurfaceFormat};
use half::f16;

/// Red, green, blue and alpha: integers for an integer format, and otherwise the bits of floats.
pub type Color = [u32; 4];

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
    #[inline]
    pub fn color(&self, value: impl Fn(usize, Channel) -> u32) -> Color {
        let default = |index| if index == ALPHA { self.one } else { 0 };
        std::array::from_fn(|index| self.channels[index].map_or(default(index), |channel| value(index, channel)))
    }

    #[inline]
    pub fn decode(&self, texel: u128) -> Color {
        self.color(|index, Channel { start, bits }| {
            let unsigned = (texel >> start) as u32 & largest(bits);
            let signed = (unsigned << (32 - bits)) as i32 >> (32 - bits);
            match self.number {
                Number::Srgb if index != ALPHA => LINEAR_OF_SRGB[unsigned as usize].to_bits(),
                Number::Unorm | Number::Srgb => (unsigned as f32 / largest(bits) as f32).to_bits(),
                Number::Snorm => (signed as f32 / largest(bits - 1) as f32).max(-1.0).to_bits(),
                Number::Float if bits == 16 => f16::from_bits(unsigned as u16).to_f32().to_bits(),
                Number::Uint | Number::Float => unsigned,
                Number::Sint => signed as u32,
            }
        })
    }

    /// For the formats that typed messages write. That NaN becomes 0 in fixed point is Direct3D's rule.
    #[inline]
    pub fn encode(&self, color: Color) -> u128 {
        let encode = |value: u32, bits: u32| {
            let scaled = |least: f64, most: u32| {
                (f64::from(f32::from_bits(value)).clamp(least, 1.0) * f64::from(most)).round_ties_even() as i32 as u32
            };
            let most_signed = (largest(bits) / 2) as i32;
            match self.number {
                Number::Unorm | Number::Srgb => scaled(0.0, largest(bits)),
                Number::Snorm => scaled(-1.0, largest(bits - 1)),
                Number::Float if bits == 16 => f16::from_f32(f32::from_bits(value)).to_bits().into(),
                Number::Float => value,
                Number::Uint => value.min(largest(bits)),
                Number::Sint => (value as i32).clamp(!most_signed, most_signed) as u32,
            }
        };
        let channels = self.channels.iter().zip(color).filter_map(|(channel, value)| Some(((*channel)?, value)));
        channels.fold(0, |texel, (Channel { start, bits }, value)| {
            texel | u128::from(encode(value, bits) & largest(bits)) << start
        })
    }
}

#[inline]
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
