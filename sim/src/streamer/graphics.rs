//! The 3D pipeline, which is not modelled. Mesa sets it up even for compute work, so its state is passed over.

use cruller_isa::device::Generation;

use super::{Halt, Run, read_dwords};

/// The high words of headers (genxml).
const COLOR_STATE_POINTERS: u32 = 0x780e;
const VF_STATISTICS: u32 = 0x680b;
const PRIMITIVE: u32 = 0x7b00;

/// In dwords, if this starts a command of the 3D pipeline that compute work has no use for.
pub fn graphics_length(generation: Generation, header: u32) -> Option<usize> {
    match header >> 16 {
        // Its valid bit matters to PIPELINE_SELECT.
        COLOR_STATE_POINTERS if generation >= Generation::Gen8 => None,
        VF_STATISTICS => Some(1),
        0x7800..0x7a00 | PRIMITIVE => Some((header & 0xff) as usize + 2),
        _ => None,
    }
}

impl Run<'_> {
    /// The length of the command at this address, if it is one to pass over.
    pub(super) fn skip_graphics(&self, address: u64) -> Result<Option<usize>, Halt> {
        let header = read_dwords(&self.batch.memory, address, 1)?[0];
        let Some(length) = graphics_length(self.generation, header) else { return Ok(None) };
        self.advise(false, "the 3D pipeline's commands are not modelled")?;
        if header >> 16 == PRIMITIVE {
            let vertex_count = read_dwords(&self.batch.memory, address + 8, 1)?[0];
            self.require(vertex_count == 0, "drawing is not modelled")?;
        }
        Ok(Some(length))
    }
}
