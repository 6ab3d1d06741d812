//! The image formats that we offer, what each is to the hardware, and how a colour becomes a texel.

use cruller_abi::{ImageAccess, ImageType};
use cruller_isa as isa;
use cruller_isa::device::Generation;
use cruller_isa::image::{ChannelOrder, Number, SurfaceFormat};

/// The values are those of the API and of OpenCL C, as for [`ChannelType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Ra = 0x10b3,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Intensity = 0x10b8,
    Luminance = 0x10b9,
    Depth = 0x10bd,
    Srgba = 0x10c1,
    Sbgra = 0x10c2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8 = 0x10d0,
    Snorm16 = 0x10d1,
    Unorm8 = 0x10d2,
    Unorm16 = 0x10d3,
    Signed8 = 0x10d7,
    Signed16 = 0x10d8,
    Signed32 = 0x10d9,
    Unsigned8 = 0x10da,
    Unsigned16 = 0x10db,
    Unsigned32 = 0x10dc,
    Half = 0x10dd,
    Float = 0x10de,
}

impl Order {
    const ALL: [Self; 11] = {
        use Order::*;
        [Rgba, Bgra, R, Rg, A, Ra, Intensity, Luminance, Depth, Srgba, Sbgra]
    };

    /// Which of red, green, blue and alpha each stored channel holds.
    fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
        }
    }

    fn is_srgb(self) -> bool {
        matches!(self, Self::Srgba | Self::Sbgra)
    }
}

impl ChannelType {
    const ALL: [Self; 12] = {
        use ChannelType::*;
        [Unorm8, Unorm16, Snorm8, Snorm16, Signed8, Signed16, Signed32, Unsigned8, Unsigned16, Unsigned32, Half, Float]
    };

    fn bits_and_number(self) -> (u32, Number) {
        match self {
            Self::Snorm8 => (8, Number::Snorm),
            Self::Snorm16 => (16, Number::Snorm),
            Self::Unorm8 => (8, Number::Unorm),
            Self::Unorm16 => (16, Number::Unorm),
            Self::Signed8 => (8, Number::Sint),
            Self::Signed16 => (16, Number::Sint),
            Self::Signed32 => (32, Number::Sint),
            Self::Unsigned8 => (8, Number::Uint),
            Self::Unsigned16 => (16, Number::Uint),
            Self::Unsigned32 => (32, Number::Uint),
            Self::Half => (16, Number::Float),
            Self::Float => (32, Number::Float),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: Order,
    pub channel_type: ChannelType,
}

impl Format {
    /// The formats of this type of image that kernels may access in this way. All can be read.
    pub fn supported(hardware: isa::Device, ty: ImageType, access: ImageAccess) -> impl Iterator<Item = Self> {
        let all =
            Order::ALL.into_iter().flat_map(|order| ChannelType::ALL.map(|channel_type| Self { order, channel_type }));
        all.filter(move |format| {
            let is_offered = match format.order {
                Order::Depth => {
                    matches!(ty, ImageType::Image2d | ImageType::Image2dArray)
                        && matches!(format.channel_type, ChannelType::Unorm16 | ChannelType::Float)
                }
                // It takes the surface state's channel selects.
                Order::Ra => hardware.generation >= Generation::Gen75,
                _ => true,
            };
            is_offered && format.surface(access).is_some()
        })
    }

    pub fn allows(self, access: ImageAccess) -> bool {
        self.surface(access).is_some()
    }

    /// What the image is bound as. The data port writes no luminance or intensity, but their one channel is red.
    pub(crate) fn surface(self, access: ImageAccess) -> Option<SurfaceFormat> {
        let order = match (self.order, access) {
            (Order::R | Order::Depth, _) => ChannelOrder::R,
            (Order::Rg, _) | (Order::Ra, ImageAccess::ReadOnly) => ChannelOrder::Rg,
            (Order::Rgba | Order::Srgba, _) => ChannelOrder::Rgba,
            (Order::Bgra | Order::Sbgra, _) => ChannelOrder::Bgra,
            (_, ImageAccess::ReadWrite) | (Order::Ra, _) => return None,
            (Order::A, _) => ChannelOrder::Alpha,
            (Order::Intensity, ImageAccess::ReadOnly) => ChannelOrder::Intensity,
            (Order::Luminance, ImageAccess::ReadOnly) => ChannelOrder::Luminance,
            (Order::Intensity | Order::Luminance, _) => self.surface(ImageAccess::ReadOnly).map(|_| ChannelOrder::R)?,
        };
        let (bits, number) = match self.channel_type.bits_and_number() {
            (bits, Number::Unorm) if self.order.is_srgb() => (bits, Number::Srgb),
            _ if self.order.is_srgb() => return None,
            plain => plain,
        };
        SurfaceFormat::find(order, bits, number).filter(|it| access == ImageAccess::ReadOnly || it.can_typed_write())
    }

    pub fn texel_bytes(self) -> usize {
        self.order.components().len() * self.channel_type.bits_and_number().0 as usize / 8
    }

    /// Converts the bits of red, green, blue and alpha by the rules of `write_image*`.
    pub(crate) fn texel(self, color: [u32; 4]) -> Vec<u8> {
        let (bits, number) = self.channel_type.bits_and_number();
        let (most_unsigned, most_signed) = (u32::MAX >> (32 - bits), i32::MAX >> (32 - bits));
        let convert = |component: usize| {
            let (raw, float) = (color[component], f32::from_bits(color[component]));
            let scaled = |value: f32, most: i32| (value * most as f32).round_ties_even() as i32;
            match number {
                Number::Unorm | Number::Srgb => {
                    let value = if self.order.is_srgb() && component < 3 { to_srgb(float) } else { float };
                    scaled(value, most_unsigned as i32).clamp(0, most_unsigned as i32) as u32
                }
                Number::Snorm => scaled(float, most_signed).clamp(!most_signed, most_signed) as u32,
                Number::Uint => raw.min(most_unsigned),
                Number::Sint => (raw as i32).clamp(!most_signed, most_signed) as u32,
                Number::Float if bits == 16 => half::f16::from_f32(float).to_bits().into(),
                Number::Float => raw,
            }
        };
        let channel = |&component: &usize| convert(component).to_le_bytes().into_iter().take(bits as usize / 8);
        self.order.components().iter().flat_map(channel).collect()
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
