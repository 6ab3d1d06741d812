//! Binding tables and surface states.

use cruller_isa::commands::{BindingTableEntry, SurfaceState};
use cruller_isa::device::Generation::Gen75;

use super::heaps::Heap;
use super::{Halt, Run};
use crate::eu::Surface;

impl Run<'_> {
    /// Reads one entry of the binding table at `table` in the surface state heap.
    pub(super) fn surface_state(&self, table: u32, index: u8) -> Result<SurfaceState, Halt> {
        let entry_address = self.heap_address(Heap::Surface, u64::from(table) + 4 * u64::from(index), 4)?;
        let entry: BindingTableEntry = self.read_state(entry_address)?;
        let state_address = self.heap_address(Heap::Surface, entry.surface_state.into(), 0)?;
        let state: SurfaceState = self.read_state(state_address)?;
        self.check_mocs(state.mocs).map(|()| state)
    }

    /// The entry as the data port's untyped messages see it.
    pub(super) fn surface(&self, table: u32, index: u8) -> Result<Surface, Halt> {
        let state = self.surface_state(table, index)?;
        match state.surface_type {
            SurfaceState::TYPE_NULL => Ok(Surface::Null),
            SurfaceState::TYPE_BUFFER => self.buffer(&state),
            _ => Ok(Surface::Image),
        }
    }

    fn buffer(&self, state: &SurfaceState) -> Result<Surface, Halt> {
        self.check_buffer(state)?;
        let selects = [state.select_red, state.select_green, state.select_blue, state.select_alpha];
        self.advise(
            self.generation < Gen75 || selects == SurfaceState::IDENTITY_SELECTS,
            "from Haswell, a buffer's shader channel selects must pass each channel through",
        )?;
        let bytes = state.buffer_elements() * (u64::from(state.pitch) + 1);
        let (raw, bypasses_l3) = (state.format == SurfaceState::FORMAT_RAW, self.bypasses_l3(state.mocs));
        Ok(Surface::Buffer { address: state.address, bytes, raw, bypasses_l3 })
    }

    /// The rules are those of `isl_buffer_fill_state` in Mesa `isl_surface_state.c`.
    pub(super) fn check_buffer(&self, state: &SurfaceState) -> Result<(), Halt> {
        let elements = state.buffer_elements();
        self.require(state.width < 1 << 7, "a buffer's width holds only the low 7 bits of its size")?;
        self.require(!state.tiled && state.tile_mode == 0, "a buffer cannot be tiled")?;
        if state.format == SurfaceState::FORMAT_RAW {
            self.require(state.pitch == 0, "a raw buffer's elements are bytes")?;
            self.require(elements.is_multiple_of(4), "a raw buffer's size must be a multiple of 4")?;
            self.require(state.address.is_multiple_of(4), "a raw buffer must be aligned to 4 bytes")?;
            self.advise(elements <= self.device.max_raw_surface, "the buffer is larger than a surface may be")?;
        } else {
            self.require(elements <= 1 << 27, "a typed buffer has at most 2^27 elements")?;
        }
        Ok(())
    }
}
