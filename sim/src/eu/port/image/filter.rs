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
    pub fn sample(&self, coordinates: [f32; 3]) -> Outcome<Color> {
        let [across, down, deep] = [0, 1, 2].map(|axis| self.taps(axis, coordinates[axis]));
        if self.texels.image.layout.format.is_integer() {
            return self.texel([across[0].0, down[0].0, deep[0].0]);
        }
        // Starting from -0 keeps the sign of a lone zero.
        let mut sum = [-0.0; 4];
        let counts = |tap: &&(_, i64)| tap.1 != 0;
        for (r, r_weight) in deep.iter().filter(counts) {
            for (v, v_weight) in down.iter().filter(counts) {
                for (u, u_weight) in across.iter().filter(counts) {
                    let weight = (u_weight * v_weight * r_weight) as f64 / (ONE * ONE * ONE) as f64;
                    let color = self.texel([*u, *v, *r])?.map(|bits| flushed(f32::from_bits(bits)));
                    (0..4).for_each(|channel| sum[channel] += weight * f64::from(color[channel]));
                }
            }
        }
        Ok(sum.map(|value| flushed(value as f32).to_bits()))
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
            return only(Some((coordinate.round_ties_even() as u32).min(size - 1)));
        }
        let vanishes = coordinate.is_nan() || coordinate < 0.0 && coordinate > LEAST_NEGATIVE;
        let coordinate = if vanishes { 0.0 } else { f64::from(coordinate.clamp(-FAR, FAR)) };
        let scale = ONE as f64 * if sampler.normalized { size.into() } else { 1.0 };
        let fixed = (coordinate * scale + if sampler.rounds[axis] { 0.5 } else { 0.0 }).floor() as i64;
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
fn flushed(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}
