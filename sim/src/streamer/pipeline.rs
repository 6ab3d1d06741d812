//! PIPELINE_SELECT. The rules are those of `emit_pipeline_select` in Mesa `crocus_state.c`.

use cruller_isa::commands::PipelineSelect;
use cruller_isa::device::Generation::{Gen8, Gen9};

use super::{Halt, Run};

impl Run<'_> {
    pub(super) fn select_pipeline(&mut self, select: PipelineSelect) -> Result<(), Halt> {
        self.require(
            self.generation < Gen9 || select.mask_bits & 3 == 3,
            "from Gen9, a selection has no effect without its two mask bits",
        )?;
        self.require(select.pipeline <= PipelineSelect::GPGPU, "the selection is reserved")?;
        self.require_flushed_and_invalidated()?;
        let gpgpu = select.pipeline == PipelineSelect::GPGPU;
        if gpgpu && matches!(self.generation, Gen8 | Gen9) {
            self.advise(
                self.image.color_state_cleared,
                "on Gen8 and Gen9, 3DSTATE_CC_STATE_POINTERS must clear its valid bit before GPGPU is selected",
            )?;
        }
        if gpgpu != self.image.gpgpu_selected {
            self.image.media = None;
        }
        self.image.gpgpu_selected = gpgpu;
        Ok(())
    }
}
