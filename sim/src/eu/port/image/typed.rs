//! Typed reads and writes (IGC `GATHER4_TYPED.md` and `SCATTER4_TYPED.md`; Mesa `brw_lower_logical_sends.cpp`).

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::Access;

use super::Delivery;
use super::codec::Color;
use super::texels::Texels;
use crate::eu::lanes::each_lane;
use crate::eu::thread::Registers;
use crate::eu::violation::{Outcome, require};
use crate::eu::walker::ImageUse;

/// The fields of `ImageMessage::Typed`.
#[derive(Clone, Copy)]
pub struct Request {
    pub access: Access,
    pub surface: u8,
    pub coordinates: u8,
    pub channels: u8,
    pub high_slots: bool,
    pub header: bool,
}

pub fn execute(request: Request, send: &Delivery, registers: &mut Registers) -> Outcome {
    let mut enabled = send.enabled;
    if request.header {
        enabled &= send.transfer.header_dword(registers, 7) >> (8 * u32::from(request.high_slots));
    }
    let usage = if request.access == Access::Read { ImageUse::TypedRead } else { ImageUse::TypedWrite };
    let texels = send.group.images.image(request.surface, usage)?;
    let place = |vector: usize, lane: usize| vector * GRF_BYTES as usize + 4 * lane;
    let payload =
        |vector, lane| registers.dword(send.transfer.payload(place(usize::from(request.header) + vector, lane)));
    let count = usize::from(request.coordinates);
    let mut colors = [[0; 4]; 8];
    if let Some(texels) = &texels {
        let sources = if request.access == Access::Write { Some(sources(texels, request.channels)?) } else { None };
        for lane in each_lane(enabled) {
            let [u, v, r, level] = std::array::from_fn(|vector| if vector < count { payload(vector, lane) } else { 0 });
            let inside = texels.inside([u, v, r]).filter(|_| level == 0);
            let outcome = match (sources, inside) {
                (Some(sources), Some(at)) => texels.write(at, sources.map(|source| payload(count + source, lane))),
                (Some(_), None) => Ok(()),
                (None, _) => read(texels, inside).map(|color| colors[lane] = color),
            };
            outcome.map_err(|violation| violation.in_lane(send.channels.lane(lane)))?;
        }
    }
    if request.access == Access::Read {
        for (vector, channel) in each_lane(request.channels.into()).enumerate() {
            for lane in each_lane(enabled) {
                registers.set_dword(send.transfer.response + place(vector, lane), colors[lane][channel]);
            }
        }
    }
    Ok(())
}

fn read(texels: &Texels, coordinates: Option<[u32; 3]>) -> Outcome<Color> {
    let outside = [0, 0, 0, texels.codec.one];
    Ok(texels.select(coordinates.map_or(Ok(outside), |coordinates| texels.read(coordinates))?))
}

/// For each channel of the surface, the first vector of the data that selects it (Broxton PRM vol. 2c).
pub fn sources(texels: &Texels, channels: u8) -> Outcome<[usize; 4]> {
    let sent = &texels.selected_channels()[..channels.count_ones() as usize];
    let sources = [0, 1, 2, 3].map(|channel| sent.iter().position(|&selected| selected == Some(channel)));
    require!(
        sources.iter().zip(texels.codec.channels).all(|(source, channel)| source.is_some() || channel.is_none()),
        "a typed write that leaves out a channel of {} is not modelled",
        texels.image.layout.format
    );
    Ok(sources.map(Option::unwrap_or_default))
}
