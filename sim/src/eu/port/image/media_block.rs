//! Rectangles of bytes in a 2D surface, whatever the execution mask (IGC `MEDIA_LD.md`; Broxton PRM vol. 2c).
//!
//! The surface's width counts dwords, whatever its format (Sandy Bridge PRM vol. 4 part 1, SURFACE_STATE). The format
//! gives the size of the texels that an edge repeats.

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::Access;

use super::Delivery;
use crate::eu::thread::Registers;
use crate::eu::violation::{Outcome, Violation, require};
use crate::eu::walker::ImageUse;

pub fn execute(access: Access, surface: u8, count: u8, send: &Delivery, registers: &mut Registers) -> Outcome {
    let usage = if access == Access::Read { ImageUse::BlockRead } else { ImageUse::BlockWrite };
    let texels = send.group.images.image(surface, usage)?;
    let texels = texels.ok_or_else(|| Violation::new("a media block message cannot use a null surface"))?;
    let [left, top, size] = [0, 1, 2].map(|dword| send.transfer.header_dword(registers, dword));
    require!(size & !0x3f_003f == 0, "dword 2 of the header, {size:#x}, holds more than the block's size");
    let (width, height) = ((size & 0x3f) + 1, (size >> 16) + 1);
    let pitch = width.next_power_of_two().max(4);
    let needed = (pitch * height).div_ceil(GRF_BYTES);
    require!(needed == u32::from(count), "a block of {width} by {height} bytes has {needed} registers, not {count}");
    require!(
        access == Access::Read || (left | width).is_multiple_of(4),
        "a block write that is not made of whole dwords is not modelled"
    );

    let texel_bytes = i64::from(texels.image.layout.format.bytes().min(4));
    let [dwords, rows, _] = texels.extent.map(i64::from);
    let columns = 4 * dwords / texel_bytes;
    for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let (x, y) = (i64::from(left as i32) + i64::from(column), i64::from(top as i32) + i64::from(row));
        // Reads outside the surface repeat the texels of its edge, and writes vanish.
        let nearest_x = x.div_euclid(texel_bytes).clamp(0, columns - 1) * texel_bytes + x.rem_euclid(texel_bytes);
        let nearest_y = y.clamp(0, rows - 1);
        let offset = texels.byte_offset(nearest_x as u32, nearest_y as u32);
        let byte = (row * pitch + column) as usize;
        if access == Access::Read {
            registers.set(send.transfer.response + byte, 1, texels.memory().load(offset, 1)?);
        } else if (x, y) == (nearest_x, nearest_y) {
            texels.memory().store(offset, 1, registers.get(send.transfer.payload(GRF_BYTES as usize + byte), 1))?;
        }
    }
    Ok(())
}
