//! Where a message has the coordinates and colours of its texels. It is for observers.

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::{Access, ImageMessage, Message, Parameter};

use crate::eu::group::Group;
use crate::eu::port::Transfer;
use crate::eu::walker::ImageUse;

/// A vector is named by its first byte in the payload, and has a dword for each channel of the instruction.
pub struct TexelFootprint {
    pub slot: u8,
    pub extent: [u32; 3],
    /// Those that can lie outside the image.
    pub coordinates: Vec<usize>,
    pub takes_floats: bool,
    /// The channels of a write that the image keeps.
    pub channels: Vec<usize>,
}

impl TexelFootprint {
    pub fn of(transfer: &Transfer, group: &Group) -> Option<Self> {
        let vector = |header: bool, index: usize, lanes: u8| {
            (u32::from(header) * GRF_BYTES) as usize + 4 * index * usize::from(lanes)
        };
        match transfer.message {
            Message::Image(ImageMessage::Sample { op, surface, lanes, parameters, header, .. }) => {
                let texels = group.images.image(surface, ImageUse::Sample).ok()??;
                let (sent, takes_floats) =
                    (&op.parameters(group.walker.device)[..parameters.into()], op.uses_sampler_state());
                // The sampler clamps an array's index.
                let axes = &[Parameter::U, Parameter::V, Parameter::R]
                    [..if takes_floats { texels.dimensions } else { texels.coordinates() }];
                let indices = axes.iter().map_while(|axis| sent.iter().position(|parameter| parameter == axis));
                let coordinates = indices.map(|index| vector(header, index, lanes)).collect();
                Some(Self { slot: surface, extent: texels.extent, coordinates, takes_floats, channels: Vec::new() })
            }
            Message::Image(ImageMessage::Typed {
                access: Access::Write,
                surface,
                coordinates,
                channels,
                header,
                ..
            }) => {
                let (texels, sent) =
                    (group.images.image(surface, ImageUse::TypedWrite).ok()??, usize::from(coordinates));
                let sources = super::typed::sources(&texels, channels).ok()?;
                let kept = sources.into_iter().zip(texels.codec.channels).filter(|(_, channel)| channel.is_some());
                Some(Self {
                    slot: surface,
                    extent: texels.extent,
                    coordinates: (0..sent.min(texels.coordinates())).map(|index| vector(header, index, 8)).collect(),
                    takes_floats: false,
                    channels: kept.map(|(source, _)| vector(header, sent + source, 8)).collect(),
                })
            }
            _ => None,
        }
    }
}
