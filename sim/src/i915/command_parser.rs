//! The scan that decides whether a Gen7 or 7.5 batch may touch registers (Linux `i915_cmd_parser.c`).
//!
//! A batch that the kernel does not accept still runs, and its register writes vanish. The streamer makes a fault of
//! such a write, and of one to a register that the kernel does not list.

use cruller_drm::Errno;
use cruller_isa::Device;
use cruller_isa::commands::{Layout, MiBatchBufferEnd, MiBatchBufferStart};

use crate::eu::AddressSpace;
use crate::streamer::{command_extent, graphics_length, read_dwords};

/// Returns the reason why the batch runs without access to registers, if there is one.
pub fn scan(device: Device, memory: &AddressSpace, start: u64, len: u32) -> Result<Option<&'static str>, Errno> {
    if !device.has_command_parser {
        return Ok(None);
    }
    if len == 0 {
        return Ok(Some("was submitted with a length of 0"));
    }
    let dwords = read_dwords(memory, start, len as usize / 4).map_err(|_| Errno::FAULT)?;
    let mut rest = &dwords[..];
    while let Some(&header) = rest.first() {
        if let Some(length) = graphics_length(device.generation, header) {
            rest = rest.get(length..).ok_or(Errno::INVAL)?;
            continue;
        }
        let Ok((table, length)) = command_extent(device.generation, header) else {
            return Ok(Some("holds an unknown command"));
        };
        if table.opcode == MiBatchBufferEnd::TABLE.opcode {
            return Ok(None);
        }
        if table.opcode == MiBatchBufferStart::TABLE.opcode {
            return Ok(Some("holds MI_BATCH_BUFFER_START"));
        }
        rest = rest.get(length..).ok_or(Errno::INVAL)?;
    }
    Err(Errno::INVAL)
}
