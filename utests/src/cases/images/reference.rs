//! Images on the host: formats, addressing and filtering as the OpenCL C specification defines them.

use super::Kind;
use crate::fixture::random;
use cruller_client::sys::*;
use cruller_client::{ImageBox, ImageFormat};
use half::f16;

/// Every float, `int` and `uint` is exactly a double.
pub type Color = [f64; 4];

/// Which of `read_imagef`, `read_imagei` and `read_imageui` reads a format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Float,
    Signed,
    Unsigned,
}

impl Class {
    pub fn bits(self, value: f64) -> u32 {
        if self == Self::Float { (value as f32).to_bits() } else { value as i64 as u32 }
    }

    pub fn value(self, bits: u32) -> f64 {
        match self {
            Self::Float => f32::from_bits(bits).into(),
            Self::Signed => (bits as i32).into(),
            Self::Unsigned => bits.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Format(pub ImageFormat);

impl Format {
    /// For each stored channel, the components that it gives. The first is the one that is written to it.
    #[allow(non_upper_case_globals, reason = "the API's names")]
    fn channels(self) -> &'static [&'static [usize]] {
        match self.0[0] {
            CL_R | CL_DEPTH => &[&[0]],
            CL_A => &[&[3]],
            CL_LUMINANCE => &[&[0, 1, 2]],
            CL_INTENSITY => &[&[0, 1, 2, 3]],
            CL_RG => &[&[0], &[1]],
            CL_RA => &[&[0], &[3]],
            CL_RGBA | CL_sRGBA => &[&[0], &[1], &[2], &[3]],
            CL_BGRA | CL_sBGRA => &[&[2], &[1], &[0], &[3]],
            _ => &[],
        }
    }

    /// The bytes of a channel, and the range of its integers if it holds any.
    fn channel(self) -> (usize, Option<[f64; 2]>) {
        let (bytes, is_signed) = match self.0[1] {
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => (1, false),
            CL_SNORM_INT8 | CL_SIGNED_INT8 => (1, true),
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => (2, false),
            CL_SNORM_INT16 | CL_SIGNED_INT16 => (2, true),
            CL_UNSIGNED_INT32 => (4, false),
            CL_SIGNED_INT32 => (4, true),
            CL_HALF_FLOAT => return (2, None),
            CL_FLOAT => return (4, None),
            _ => return (0, None),
        };
        let count = 256f64.powi(bytes as i32);
        (bytes, Some(if is_signed { [-count / 2.0, count / 2.0 - 1.0] } else { [0.0, count - 1.0] }))
    }

    /// 0 for a format that this reference does not know.
    pub fn bytes(self) -> usize {
        self.channels().len() * self.channel().0
    }

    pub fn class(self) -> Class {
        match self.0[1] {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => Class::Signed,
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => Class::Unsigned,
            _ => Class::Float,
        }
    }

    pub fn is_srgb(self) -> bool {
        [CL_sRGBA, CL_sBGRA].contains(&self.0[0])
    }

    /// How far a written value below 4 may be from what is read back, if it lies in the format's range.
    pub fn precision(self) -> f64 {
        match (self.class(), self.channel()) {
            (Class::Float, _) if self.is_srgb() => 0.006,
            (Class::Float, (_, Some([_, most]))) => 0.6 / most,
            (Class::Float, (2, None)) => 4.0 / 1024.0,
            _ => 0.0,
        }
    }

    /// What writing a colour leaves of it, before any rounding.
    pub fn saturate(self, color: Color) -> Color {
        let limited = |value: f64| match (self.class(), self.channel().1) {
            (Class::Float, Some([least, most])) => value.clamp((least / most).max(-1.0), 1.0),
            (_, Some([least, most])) => value.clamp(least, most),
            (_, None) => value,
        };
        self.spread(self.channels().iter().map(|components| limited(color[components[0]])))
    }

    pub fn decode(self, texel: &[u8]) -> Color {
        let (bytes, range) = self.channel();
        let number = |(index, channel): (usize, &[u8])| {
            let bits = channel.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let Some([least, most]) = range else {
                return if bytes == 2 { f16::from_bits(bits as u16).into() } else { f32::from_bits(bits).into() };
            };
            let integer = f64::from(bits) + if f64::from(bits) > most { 2.0 * least } else { 0.0 };
            match (self.class(), (integer / most).max(-1.0)) {
                (Class::Float, value) if !self.is_srgb() || index == 3 => value,
                (Class::Float, value) if value <= 0.04045 => value / 12.92,
                (Class::Float, value) => ((value + 0.055) / 1.055).powf(2.4),
                _ => integer,
            }
        };
        self.spread(texel.chunks(bytes).enumerate().map(number))
    }

    fn spread(self, channels: impl Iterator<Item = f64>) -> Color {
        let mut color = [0.0, 0.0, 0.0, 1.0];
        for (components, value) in self.channels().iter().zip(channels) {
            components.iter().for_each(|&component| color[component] = value);
        }
        color
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Modes {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub linear: bool,
}

#[derive(Clone)]
pub struct Picture {
    pub kind: Kind,
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Picture {
    /// Floats lie between -4 and 4.
    pub fn random(kind: Kind, format: Format, seed: u64) -> Self {
        let len = kind.extent.iter().product::<usize>() * format.bytes();
        let floats = |count| random::<i16>(seed, count).into_iter().map(|it| f32::from(it) / 8192.0);
        let bytes = match format.0[1] {
            CL_FLOAT => floats(len / 4).flat_map(f32::to_ne_bytes).collect(),
            CL_HALF_FLOAT => floats(len / 2).flat_map(|it| f16::from_f32(it).to_ne_bytes()).collect(),
            _ => random(seed, len),
        };
        Self { kind, format, bytes }
    }

    pub fn positions((origin, region): ImageBox) -> impl Iterator<Item = [usize; 3]> {
        let along = move |axis: usize| origin[axis]..origin[axis] + region[axis];
        along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
    }

    fn span(&self, [x, y, z]: [usize; 3]) -> std::ops::Range<usize> {
        let ([width, height, _], size) = (self.kind.extent, self.format.bytes());
        let start = ((z * height + y) * width + x) * size;
        start..start + size
    }

    pub fn color(&self, position: [usize; 3]) -> Color {
        self.format.decode(&self.bytes[self.span(position)])
    }

    pub fn get(&self, part: ImageBox) -> Vec<u8> {
        Self::positions(part).flat_map(|position| self.bytes[self.span(position)].to_vec()).collect()
    }

    pub fn set(&mut self, part: ImageBox, texels: &[u8]) {
        for (position, texel) in Self::positions(part).zip(texels.chunks(self.format.bytes())) {
            let span = self.span(position);
            self.bytes[span].copy_from_slice(texel);
        }
    }

    pub fn sample(&self, modes: Modes, at: [f32; 4]) -> Color {
        let [x, y, z] = [0, 1, 2].map(|axis| self.taps(modes, axis, at[axis].into()));
        let mut sum = [0.0; 4];
        for corner in 0..8 {
            let taps = [x[corner & 1], y[corner >> 1 & 1], z[corner >> 2]];
            let color = match taps.map(|(index, _)| index) {
                [Some(x), Some(y), Some(z)] => self.color([x, y, z]),
                _ => self.format.spread(std::iter::repeat(0.0)),
            };
            let weight: f64 = taps.iter().map(|(_, weight)| weight).product();
            (0..4).for_each(|component| sum[component] += weight * color[component]);
        }
        sum
    }

    /// The two texels that count along an axis, with their weights. `None` is the border.
    fn taps(&self, modes: Modes, axis: usize, coordinate: f64) -> [(Option<usize>, f64); 2] {
        let size = self.kind.extent[axis] as i64;
        if axis >= self.kind.dimensions {
            return [1.0, 0.0]
                .map(|weight| (Some((coordinate.round_ties_even() as i64).clamp(0, size - 1) as usize), weight));
        }
        let place =
            coordinate * if modes.normalized { size as f64 } else { 1.0 } - if modes.linear { 0.5 } else { 0.0 };
        let fraction = if modes.linear { place - place.floor() } else { 0.0 };
        let texel = |index: i64| match modes.addressing {
            CL_ADDRESS_CLAMP_TO_EDGE => index.clamp(0, size - 1),
            CL_ADDRESS_REPEAT => index.rem_euclid(size),
            CL_ADDRESS_MIRRORED_REPEAT => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
            _ => index,
        };
        [(0, 1.0 - fraction), (1, fraction)].map(|(step, weight)| {
            let index = texel(place.floor() as i64 + step);
            ((0..size).contains(&index).then_some(index as usize), weight)
        })
    }
}
