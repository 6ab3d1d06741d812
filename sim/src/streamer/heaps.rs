//! STATE_BASE_ADDRESS, and addresses within the heaps that it sets.

use cruller_drm::PAGE_SIZE;
use cruller_isa::commands::StateBaseAddress;
use cruller_isa::device::Generation::Gen8;

use super::{Halt, Run};

/// Offsets into a heap have 32 bits.
const LARGEST_HEAP: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub enum Heap {
    General,
    Surface,
    Dynamic,
    Indirect,
    Instruction,
}

impl Heap {
    fn name(self) -> &'static str {
        ["general state", "surface state", "dynamic state", "indirect object", "instruction"][self as usize]
    }
}

#[derive(Clone, Copy, Default)]
struct Extent {
    base: Option<u64>,
    /// Gen7 and 7.5: the first address past the heap, or 0 for none.
    bound: u64,
    /// Gen8 and later.
    pages: u32,
}

#[derive(Default)]
pub struct Heaps {
    extents: [Extent; 5],
    pub stateless_mocs: u32,
}

impl Run<'_> {
    /// Mesa `crocus_state.c` flushes before this command and invalidates after it.
    pub(super) fn set_base_addresses(&mut self, command: &StateBaseAddress) -> Result<(), Halt> {
        self.require_flushed()?;
        let c = command;
        [c.stateless_mocs, c.general_mocs, c.surface_mocs, c.dynamic_mocs, c.indirect_mocs, c.instruction_mocs]
            .into_iter()
            .try_for_each(|mocs| self.check_mocs(mocs))?;
        let [general, surface, dynamic, indirect, instruction] = &mut self.image.heaps.extents;
        modify(&mut general.base, c.general_modify, Some(c.general_base));
        modify(&mut surface.base, c.surface_modify, Some(c.surface_base));
        modify(&mut dynamic.base, c.dynamic_modify, Some(c.dynamic_base));
        modify(&mut indirect.base, c.indirect_modify, Some(c.indirect_base));
        modify(&mut instruction.base, c.instruction_modify, Some(c.instruction_base));
        modify(&mut general.bound, c.general_bound_modify, c.general_bound);
        modify(&mut dynamic.bound, c.dynamic_bound_modify, c.dynamic_bound);
        modify(&mut indirect.bound, c.indirect_bound_modify, c.indirect_bound);
        modify(&mut instruction.bound, c.instruction_bound_modify, c.instruction_bound);
        modify(&mut general.pages, c.general_pages_modify, c.general_pages);
        modify(&mut dynamic.pages, c.dynamic_pages_modify, c.dynamic_pages);
        modify(&mut indirect.pages, c.indirect_pages_modify, c.indirect_pages);
        modify(&mut instruction.pages, c.instruction_pages_modify, c.instruction_pages);
        self.image.heaps.stateless_mocs = c.stateless_mocs;
        self.flushes.heaps_moved();
        Ok(())
    }

    /// There a bound of 0 does not mean none, whatever the manual says (Mesa `crocus_state.c`).
    pub(super) fn require_border_colors(&self) -> Result<(), Halt> {
        let has_bound = self.generation >= Gen8 || self.image.heaps.extents[Heap::Dynamic as usize].bound != 0;
        self.require(has_bound, "before Gen8, a border colour needs a bound for the dynamic state heap")
    }

    /// A heap's base and size.
    pub(super) fn heap(&self, heap: Heap) -> Result<(u64, u64), Halt> {
        let Extent { base, bound, pages } = self.image.heaps.extents[heap as usize];
        let base =
            base.ok_or_else(|| Halt::Fault(format!("STATE_BASE_ADDRESS has not set the {} base", heap.name())))?;
        let size = match heap {
            Heap::Surface => LARGEST_HEAP,
            _ if self.generation >= Gen8 => u64::from(pages) * PAGE_SIZE,
            _ if bound == 0 => LARGEST_HEAP,
            _ => bound.saturating_sub(base),
        };
        Ok((base, size))
    }

    /// The address of `len` bytes at `offset` in a heap.
    pub(super) fn heap_address(&self, heap: Heap, offset: u64, len: u64) -> Result<u64, Halt> {
        let (base, size) = self.heap(heap)?;
        if offset + len > size {
            let name = heap.name();
            return Err(Halt::Fault(format!("{len} bytes at {offset:#x} pass the {name} heap's size, {size:#x}")));
        }
        Ok(base.wrapping_add(offset))
    }

    pub(super) fn read_heap(&self, heap: Heap, offset: u32, len: u32) -> Result<Vec<u8>, Halt> {
        let mut bytes = vec![0; len as usize];
        let address = self.heap_address(heap, offset.into(), len.into())?;
        self.batch.memory.read(address, &mut bytes)?;
        self.require_fresh_state(address..address + u64::from(len))?;
        Ok(bytes)
    }
}

fn modify<T>(state: &mut T, enabled: bool, value: T) {
    if enabled {
        *state = value;
    }
}
