//! Submission: checking, placing and relocating the listed objects (Linux `gem/i915_gem_execbuffer.c`).

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cruller_drm::i915::{self, Domains, ExecFlags, ObjectFlags, canonical_address};
use cruller_drm::{Errno, PAGE_SIZE};
use cruller_isa::device::Generation;

use super::{Model, Object, UserMemory, command_parser, require};
use crate::Rules;
use crate::engine::{Job, lock};
use crate::eu::AddressSpace;
use crate::schedule::{Claim, Terms};
use crate::streamer::Batch;

const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// An object without `SUPPORTS_48B_ADDRESS` ends at or below this.
const LOW_ADDRESSES: u64 = (1 << 32) - PAGE_SIZE;

/// One object of a submission.
struct Listed {
    entry: i915::ExecObject,
    flags: ObjectFlags,
    object: Arc<Object>,
    relocations: Vec<i915::RelocationEntry>,
    address: u64,
}

impl Listed {
    fn is_pinned(&self) -> bool {
        self.flags.contains(ObjectFlags::PINNED)
    }

    fn range(&self) -> Range<u64> {
        self.address..self.address + self.object.size
    }

    fn claim(&self) -> Claim {
        let (writes, waits) = (self.flags.contains(ObjectFlags::WRITE), !self.flags.contains(ObjectFlags::ASYNC));
        Claim { object: self.object.identity(), writes, waits }
    }
}

impl Model {
    pub(super) fn execbuffer(&self, request: &mut i915::Execbuffer, user: &UserMemory) -> Result<(), Errno> {
        let flags = check_request(request)?;
        let context = self.context(request.rsvd1 as u32)?;
        require(!context.is_banned(), Errno::IO)?;

        let entries: Vec<i915::ExecObject> = user.read(request.buffers_ptr, request.buffer_count)?;
        let indices: HashMap<u32, usize> = entries.iter().enumerate().map(|(at, entry)| (entry.handle, at)).collect();
        require(indices.len() == entries.len(), Errno::INVAL)?;
        let mut list = entries.into_iter().map(|entry| self.look_up(entry, user)).collect::<Result<Vec<_>, _>>()?;
        let batch_index = if flags.contains(ExecFlags::BATCH_FIRST) { 0 } else { list.len() - 1 };
        check_batch(request, &list[batch_index])?;

        let (fences, signalled) = self.fences_of(request, user)?;

        self.place(&mut list)?;
        list.iter().try_for_each(|listed| listed.object.flush_known_writes())?;
        let moved = list.iter().any(|listed| canonical_address(listed.address) != listed.entry.offset);
        if moved || !flags.contains(ExecFlags::NO_RELOC) {
            let by_index = flags.contains(ExecFlags::HANDLE_LUT);
            let index_of = |target: u32| if by_index { Some(target as usize) } else { indices.get(&target).copied() };
            self.relocate(&mut list, index_of, user)?;
        }
        if moved {
            let placed =
                |listed: &Listed| i915::ExecObject { offset: canonical_address(listed.address), ..listed.entry };
            user.write(request.buffers_ptr, &list.iter().map(placed).collect::<Vec<_>>())?;
        }

        // Hardware ignores `WRITE`, and Intel's driver never sets it; the kernel needs it to keep caches coherent.
        let memory = map(&list, |listed| self.rules == Rules::Common || listed.flags.contains(ObjectFlags::WRITE))?;
        let start = list[batch_index].address + u64::from(request.batch_start_offset);
        let unprivileged = command_parser::scan(self.device, &memory, start, request.batch_len)?;
        let (priority, claims) = (context.priority.load(Ordering::Relaxed), list.iter().map(Listed::claim).collect());
        let terms = Terms { context: Arc::as_ptr(&context).addr(), priority, claims, fences };
        let objects: Vec<_> = list.into_iter().map(|listed| listed.object).collect();
        let notes = cruller_notes::take_offered().into_iter().map(Arc::new).collect();
        let (batch, must_hang) = (Batch { memory, start, unprivileged, notes }, self.saboteur.hangs_this_batch());
        let sequence = self.engine.submit(Job { context, must_hang, batch, _pages: Box::new(objects) }, terms);
        signalled.iter().for_each(|object| *lock(object) = Some(sequence));
        Ok(())
    }

    fn look_up(&self, entry: i915::ExecObject, user: &UserMemory) -> Result<Listed, Errno> {
        let object = self.object(entry.handle)?;
        let flags = ObjectFlags::from_bits(entry.flags).ok_or(Errno::INVAL)?;
        require(entry.alignment == 0 || entry.alignment.is_power_of_two(), Errno::INVAL)?;
        let address = entry.offset & ADDRESS_MASK;
        if flags.contains(ObjectFlags::PINNED) {
            require(entry.offset == canonical_address(address), Errno::INVAL)?;
            require(address.is_multiple_of(entry.alignment.max(PAGE_SIZE)), Errno::INVAL)?;
            let limit = if flags.contains(ObjectFlags::SUPPORTS_48B_ADDRESS) { u64::MAX } else { LOW_ADDRESSES };
            require(address + object.size <= limit.min(self.address_space_size()), Errno::INVAL)?;
        }
        object.find_pages()?;
        let relocations = user.read(entry.relocs_ptr, entry.relocation_count)?;
        Ok(Listed { entry, flags, object, relocations, address })
    }

    /// Gives each unpinned object an address. They move on every submission, as they may under memory pressure, so an
    /// address that lacks its relocation is soon wrong.
    fn place(&self, list: &mut [Listed]) -> Result<(), Errno> {
        /// How far objects move each time: an odd number of pages, some 16 MiB.
        const STEP: u64 = 4099 * PAGE_SIZE;
        const POSITIONS: u64 = 61;
        if list.iter().all(Listed::is_pinned) {
            return Ok(());
        }
        let mut pinned: Vec<_> = list.iter().filter(|listed| listed.is_pinned()).map(Listed::range).collect();
        pinned.sort_by_key(|range| range.start);
        let limit = self.address_space_size().min(LOW_ADDRESSES);
        let position = 1 + self.file.placements.fetch_add(1, Ordering::Relaxed) % POSITIONS;
        let fits = [position * STEP, position * PAGE_SIZE].into_iter().any(|mut next| {
            list.iter_mut().filter(|listed| !listed.is_pinned()).all(|listed| {
                let alignment = listed.entry.alignment.clamp(PAGE_SIZE, self.address_space_size());
                listed.address = next.next_multiple_of(alignment);
                for taken in &pinned {
                    if taken.start < listed.range().end && listed.address < taken.end {
                        listed.address = taken.end.next_multiple_of(alignment);
                    }
                }
                // A page is left unmapped after each object, so that an overrun is a fault.
                next = listed.range().end + PAGE_SIZE;
                listed.range().end <= limit
            })
        });
        require(fits, Errno::NOSPC)
    }

    fn relocate(
        &self,
        list: &mut [Listed],
        index_of: impl Fn(u32) -> Option<usize>,
        user: &UserMemory,
    ) -> Result<(), Errno> {
        let of_the_gpu = Domains::RENDER | Domains::SAMPLER | Domains::COMMAND | Domains::INSTRUCTION | Domains::VERTEX;
        let width = if self.device.generation >= Generation::Gen8 { 8 } else { 4 };
        let memory = map(list, |_| true)?;
        for source in 0..list.len() {
            let mut relocations = std::mem::take(&mut list[source].relocations);
            for relocation in &mut relocations {
                let target = index_of(relocation.target_handle).and_then(|at| list.get_mut(at)).ok_or(Errno::NOENT)?;
                require(relocation.write_domain.count_ones() <= 1, Errno::INVAL)?;
                require((relocation.read_domains | relocation.write_domain) & !of_the_gpu.bits() == 0, Errno::INVAL)?;
                if relocation.write_domain != 0 {
                    target.flags |= ObjectFlags::WRITE;
                }
                let target_address = canonical_address(target.address);
                if relocation.presumed_offset == target_address {
                    continue;
                }
                let Listed { object, address, .. } = &list[source];
                require(relocation.offset <= object.size - width && relocation.offset.is_multiple_of(4), Errno::INVAL)?;
                self.wait_for_object(object, None);
                let value = canonical_address(target_address.wrapping_add_signed((relocation.delta as i32).into()));
                let bytes = &value.to_le_bytes()[..width as usize];
                memory.write(address + relocation.offset, bytes).map_err(|_| Errno::FAULT)?;
                relocation.presumed_offset = target_address;
            }
            user.write(list[source].entry.relocs_ptr, &relocations)?;
        }
        Ok(())
    }
}

fn check_request(request: &i915::Execbuffer) -> Result<ExecFlags, Errno> {
    let flags = ExecFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
    // Engine 0 is the default, which is the render engine too.
    require(ExecFlags::RENDER.contains(flags & ExecFlags::RING_MASK), Errno::INVAL)?;
    // The fences take the place of the rectangles.
    let has_rectangles = request.num_cliprects != 0 || request.cliprects_ptr != 0;
    require(flags.contains(ExecFlags::FENCE_ARRAY) || !has_rectangles, Errno::INVAL)?;
    require(request.DR1 == 0 && request.DR4 == 0, Errno::INVAL)?;
    require((request.batch_start_offset | request.batch_len).is_multiple_of(8), Errno::INVAL)?;
    require(request.buffer_count != 0, Errno::INVAL)?;
    Ok(flags)
}

fn check_batch(request: &i915::Execbuffer, batch: &Listed) -> Result<(), Errno> {
    require(!batch.flags.contains(ObjectFlags::WRITE), Errno::INVAL)?;
    let start = u64::from(request.batch_start_offset);
    require(start < batch.object.size && start + u64::from(request.batch_len) <= batch.object.size, Errno::INVAL)
}

/// The result must not outlive the listed objects.
fn map(list: &[Listed], may_write: impl Fn(&Listed) -> bool) -> Result<AddressSpace, Errno> {
    let mut memory = AddressSpace::new();
    for listed in list {
        let Listed { object, address, .. } = listed;
        // SAFETY: an object keeps its own pages mapped, and whoever made a userptr object vouches for those. Callers
        // hold the objects for as long as the address space, and nothing borrows their bytes.
        unsafe {
            memory.map(*address, object.host_address(), object.size, may_write(listed) && !object.is_read_only())
        }
        // Pinned objects overlap.
        .map_err(|_| Errno::NOSPC)?;
    }
    Ok(memory)
}
