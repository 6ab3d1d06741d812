//! OpenGL's internal formats, and how Mesa stores each on these GPUs (`st_format.c`).

use cruller_runtime::ChannelType::*;
use cruller_runtime::{ChannelType, Format, Order};

const GL_RGBA8: u32 = 0x8058;
const GL_SRGB8_ALPHA8: u32 = 0x8c43;
/// For these, the first upload decides. 4 is OpenGL 1.0's name for `GL_RGBA`; the last two are for BGRA.
const UNSIZED: [u32; 4] = [4, 0x1908, 0x80e1, 0x93a1];

/// The codes for one, two and four channels.
const SIZED: [(ChannelType, [u32; 3]); 12] = [
    (Unorm8, [0x8229, 0x822b, 0x8058]),
    (Unorm16, [0x822a, 0x822c, 0x805b]),
    (Snorm8, [0x8f94, 0x8f95, 0x8f97]),
    (Snorm16, [0x8f98, 0x8f99, 0x8f9b]),
    (Half, [0x822d, 0x822f, 0x881a]),
    (Float, [0x822e, 0x8230, 0x8814]),
    (Signed8, [0x8231, 0x8237, 0x8d8e]),
    (Signed16, [0x8233, 0x8239, 0x8d88]),
    (Signed32, [0x8235, 0x823b, 0x8d82]),
    (Unsigned8, [0x8232, 0x8238, 0x8d7c]),
    (Unsigned16, [0x8234, 0x823a, 0x8d76]),
    (Unsigned32, [0x8236, 0x823c, 0x8d70]),
];

/// From an internal format, and the fourcc of the storage.
pub fn find(code: u32, fourcc: [u8; 4]) -> Option<Format> {
    // Mesa calls a dma-buf of BGRA this too.
    let is_bgra = code == GL_RGBA8 && &fourcc == b"AR24";
    if is_bgra || UNSIZED.contains(&code) { of_fourcc(fourcc) } else { of_internal_format(code) }
}

fn of_internal_format(code: u32) -> Option<Format> {
    let sized = SIZED.into_iter().find_map(|(channel_type, codes)| {
        let order = [Order::R, Order::Rg, Order::Rgba][codes.iter().position(|&known| known == code)?];
        Some(Format { order, channel_type })
    });
    sized.or((code == GL_SRGB8_ALPHA8).then_some(Format { order: Order::Srgba, channel_type: Unorm8 }))
}

fn of_fourcc(fourcc: [u8; 4]) -> Option<Format> {
    let (order, channel_type) = match &fourcc {
        b"AB24" => (Order::Rgba, Unorm8),
        b"AR24" => (Order::Bgra, Unorm8),
        b"AB48" => (Order::Rgba, Unorm16),
        _ => return None,
    };
    Some(Format { order, channel_type })
}
