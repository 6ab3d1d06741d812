//! From floating-point coordinates to a colour: fixed point, address modes, the border and the filter.
//!
//! No manual on this could be read. The 8 bits below the texel are those that Mesa's Vulkan driver reports
//! (`subTexelPrecisionBits`), and the rest is what the state's fields and other drivers' workarounds imply.

use cruller_isa::commands::{AddressMode, Filter};
use cruller_isa::image::ChannelOrder;

use super::codec::Color;
use super::texels::Texels;
use crate::eu::junk;
use crate::eu::violation::Outcome;
use crate::eu::walker::Sampler;

const FRACTION_BITS: u32 = 8;
const ONE: i64 = 1 << FRACTION_BITS;
/// Negative coordinates above this count as zero. Beignet's `ocl_image.cl` steps over that range, and Intel's compiler
/// turns all negative ones into -1.
const LEAST_NEGATIVE: f32 = -1.0 / (1 << 20) as f32;
/// Floats beyond this are even integers, so all address modes treat them alike.
const FAR: f32 = (1 << 24) as f32;

/// The texels that count along one axis, each with its weight. `None` is the border.
type Taps = [(Option<u32>, i64); 2];

pub struct Sampling<'a> {
    texels: &'a Texels<'a>,
    sampler: &'a Sampler,
    border: Color,
}

impl<'a> Sampling<'a> {
    pub fn new(texels: &'a Texels<'a>, sampler: &'a Sampler, has_integer_border_color: bool) -> Self {
        let format = texels.image.layout.format;
        // Bay Trail PRM vol. 2d, SAMPLER_BORDER_COLOR_STATE.
        let is_grey = matches!(format.order, ChannelOrder::Luminance | ChannelOrder::Intensity);
        let border = if format.is_integer() && !has_integer_border_color {
            [0, 1, 2, 3].map(|channel| junk::mix(channel) as u32)
        } else {
            texels.codec.color(|channel, _| sampler.border[if is_grey { 0 } else { channel }])
        };
        Self { texels, sampler, border }
    }

    #[inline]
    pub fn sample(&self, [u, v, r]: [f32; 3]) -> Outcome<Color> {
        let (across, down, deep) = (self.taps(0, u), self.taps(1, v), self.taps(2, r));
        if self.sampler.filter == Filter::Nearest {
            let color = self.texel([across[0].0, down[0].0, deep[0].0])?;
            return Ok(if self.texels.image.layout.format.is_integer() { color } else { flushed(color) });
        }
        let mut sum = [0.0; 4];
        for (r, r_weight) in deep {
            for (v, v_weight) in down {
                for (u, u_weight) in across {
                    let weight = u_weight * v_weight * r_weight;
                    if weight == 0 {
                        continue;
                    }
                    let color = flushed(self.texel([u, v, r])?);
                    for channel in 0..4 {
                        sum[channel] += weight as f64 * f64::from(f32::from_bits(color[channel]));
                    }
                }
            }
        }
        let mean = |channel: usize| ((sum[channel] / (ONE * ONE * ONE) as f64) as f32).to_bits();
        Ok(flushed([mean(0), mean(1), mean(2), mean(3)]))
    }

    #[inline]
    fn texel(&self, coordinates: [Option<u32>; 3]) -> Outcome<Color> {
        match coordinates {
            [Some(u), Some(v), Some(r)] => self.texels.read([u, v, r]),
            _ => Ok(self.border),
        }
    }

    #[inline]
    fn taps(&self, axis: usize, coordinate: f32) -> Taps {
        let (sampler, size) = (self.sampler, self.texels.extent[axis]);
        let only = |texel| [(texel, ONE), (None, 0)];
        if axis >= self.texels.dimensions {
            return only(Some(if size == 1 { 0 } else { (coordinate.round_ties_even() as u32).min(size - 1) }));
        }
        let vanishes = coordinate.is_nan() || coordinate < 0.0 && coordinate > LEAST_NEGATIVE;
        let coordinate = if vanishes { 0.0 } else { f64::from(coordinate.clamp(-FAR, FAR)) };
        let scale = ONE as f64 * if sampler.normalized { size.into() } else { 1.0 };
        let exact = coordinate * scale + if sampler.rounds[axis] { 0.5 } else { 0.0 };
        // Without SSE 4.1, `floor` would be a call.
        let fixed = exact as i64 - i64::from(exact < exact as i64 as f64);
        let address = |texel| address(sampler.address[axis], texel, size.into());
        if sampler.filter == Filter::Nearest {
            return only(address(fixed >> FRACTION_BITS));
        }
        let from_centre = fixed - ONE / 2;
        let (first, fraction) = (from_centre >> FRACTION_BITS, from_centre & (ONE - 1));
        [(address(first), ONE - fraction), (address(first + 1), fraction)]
    }
}

#[inline]
fn address(mode: AddressMode, texel: i64, size: i64) -> Option<u32> {
    let texel = match mode {
        _ if (0..size).contains(&texel) => texel,
        AddressMode::Border => return None,
        AddressMode::Clamp => texel.clamp(0, size - 1),
        AddressMode::Wrap => texel.rem_euclid(size),
        AddressMode::Mirror => texel.rem_euclid(2 * size).min((!texel).rem_euclid(2 * size)),
        AddressMode::MirrorOnce => texel.max(!texel).min(size - 1),
    };
    Some(texel as u32)
}

/// Intel's compiler flushes denormals after `ld` and not after `sample`, so the filter must be doing it.
#[inline]
fn flushed([red, green, blue, alpha]: Color) -> Color {
    const SIGN: u32 = 1 << 31;
    let flush = |bits: u32| if bits & !SIGN < f32::MIN_POSITIVE.to_bits() { bits & SIGN } else { bits };
    [flush(red), flush(green), flush(blue), flush(alpha)]
}
