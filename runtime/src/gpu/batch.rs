//! One batch under construction: its commands, its state heaps and the buffers that it uses.

use super::{Allocation, Memory, Usage};
use crate::Result;
use cruller_drm::{Listed, Relocation, Submission};
use cruller_isa::commands::{Field, Layout, MiBatchBufferEnd, MiNoop, PipeControl};
use cruller_isa::{self as isa, device::Generation};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

/// The parts of a batch's own buffer, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    Commands,
    /// Binding tables and surface states.
    Surface,
    /// Interface descriptors and CURBE data.
    Dynamic,
}

impl Heap {
    const ALL: [Self; 3] = [Self::Commands, Self::Surface, Self::Dynamic];

    /// Binding tables lie within 64 KiB of their base (genxml). The state that follows the commands also covers the
    /// command streamer's prefetch.
    pub const fn bytes(self) -> usize {
        [64 << 10, 64 << 10, 128 << 10][self as usize]
    }

    pub fn start(self) -> usize {
        Self::ALL[..self as usize].iter().map(|heap| heap.bytes()).sum()
    }
}

/// The memory of a batch, which is used again once the GPU is done with it.
#[derive(Clone)]
pub struct BatchMemory {
    heaps: Arc<Allocation>,
    /// What the GPU writes: the sequence number, then timestamps. The buffer of a batch itself must not be written.
    pub results: Arc<Allocation>,
}

impl BatchMemory {
    pub const RESULT_SLOTS: usize = 512;
    pub const SEQUENCE_SLOT: usize = 0;

    pub fn new(memory: &Memory) -> Result<Self> {
        Ok(Self {
            heaps: memory.allocate(Heap::ALL.iter().map(|heap| heap.bytes() as u64).sum(), Usage::State)?,
            results: memory.allocate(Self::RESULT_SLOTS as u64 * 8, Usage::State)?,
        })
    }

    pub fn result(&self, slot: usize) -> u64 {
        self.results.view().read_u64(slot * 8)
    }
}

/// A place in a buffer, as the value to pack and what to add to it.
#[derive(Clone, Copy)]
pub struct Address {
    /// The GPU address if the buffer is soft-pinned, otherwise the offset in it.
    pub value: u64,
    relocate_to: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    Listed(u32),
    /// The batch's own buffer, which goes last in the list.
    Heaps,
}

pub struct Batch {
    pub hardware: isa::Device,
    pub memory: BatchMemory,
    heaps: [Vec<u32>; 3],
    /// Each buffer, and whether it is written.
    buffers: Vec<(Arc<Allocation>, bool)>,
    index_by_handle: HashMap<u32, u32>,
    listed_bytes: u64,
    /// The byte offset, target and delta of each relocation.
    relocations: Vec<(usize, Target, u32)>,
    /// For each walker, if kernels are compiled with notes.
    pub notes: Vec<cruller_notes::WalkerNotes>,
}

impl Batch {
    pub fn new(hardware: isa::Device, memory: BatchMemory) -> Self {
        let (heaps, buffers, index_by_handle, relocations, notes) = Default::default();
        Self { hardware, memory, heaps, buffers, index_by_handle, listed_bytes: 0, relocations, notes }
    }

    pub fn generation(&self) -> Generation {
        self.hardware.generation
    }

    pub fn free_bytes(&self, heap: Heap) -> usize {
        heap.bytes() - self.heaps[heap as usize].len() * 4
    }

    /// The size of the listed buffers, all of which must fit the GPU's address space at once.
    pub fn listed_bytes(&self) -> u64 {
        self.listed_bytes
    }

    pub fn lists(&self, allocation: &Allocation) -> bool {
        self.index_by_handle.contains_key(&allocation.buffer.handle())
    }

    /// Lists a buffer with the submission. The kernel maps no other (Linux `i915_gem_execbuffer.c`).
    pub fn address(&mut self, allocation: &Arc<Allocation>, offset: usize, written: bool) -> Address {
        let index = *self.index_by_handle.entry(allocation.buffer.handle()).or_insert_with(|| {
            self.buffers.push((allocation.clone(), false));
            self.listed_bytes += allocation.buffer.size();
            self.buffers.len() as u32 - 1
        });
        self.buffers[index as usize].1 |= written;
        address_in(allocation, offset, Target::Listed(index))
    }

    pub fn heap_address(&self, heap: Heap) -> Address {
        address_in(&self.memory.heaps, heap.start(), Target::Heaps)
    }

    /// Aligns the end of a heap, and returns its offset with the heap to append to.
    pub fn append(&mut self, heap: Heap, alignment: usize) -> (u32, &mut Vec<u32>) {
        let dwords = &mut self.heaps[heap as usize];
        dwords.resize(dwords.len().next_multiple_of(alignment / 4), 0);
        (dwords.len() as u32 * 4, dwords)
    }

    /// Packs a command or a state structure whose `fields` hold the values of these addresses, and returns its offset.
    pub fn pack(&mut self, heap: Heap, alignment: usize, layout: &impl Layout, fields: &[(Field, Address)]) -> u32 {
        let generation = self.generation();
        let (offset, dwords) = self.append(heap, alignment);
        layout.pack(generation, dwords);
        for (field, address) in fields {
            if let Some(target) = address.relocate_to {
                // The kernel replaces the whole dword, so the delta carries the flag bits beside the address too.
                let dword = offset as usize / 4 + field.dword(generation);
                self.relocations.push((heap.start() + dword * 4, target, self.heaps[heap as usize][dword]));
            }
        }
        offset
    }

    pub fn emit(&mut self, command: impl Layout) {
        self.pack(Heap::Commands, 4, &command, &[]);
    }

    // Every PIPE_CONTROL below stalls, with a flush, a pixel stall or a post-sync write beside the stall. That meets
    // all of the errata in Mesa's `crocus_emit_raw_pipe_control` at once.

    /// Waits for all earlier walkers, and makes their writes visible. Ivy Bridge writes images through the render cache.
    pub fn stall_and_flush_data(&mut self) {
        let render_target_cache_flush = !self.hardware.has_data_port_1;
        self.emit(PipeControl { stall: true, data_cache_flush: true, render_target_cache_flush, ..Default::default() });
    }

    pub fn stall_and_flush_all(&mut self) {
        self.emit(PipeControl {
            stall: true,
            data_cache_flush: true,
            render_target_cache_flush: true,
            depth_cache_flush: true,
            ..Default::default()
        });
    }

    /// Follows a stall, since invalidation takes effect before its own command's stall (Mesa `crocus_state.c`).
    pub fn invalidate_read_caches(&mut self, state_and_code_too: bool) {
        self.emit(PipeControl {
            stall: true,
            stall_at_pixel_scoreboard: true,
            texture_cache_invalidate: true,
            constant_cache_invalidate: true,
            state_cache_invalidate: state_and_code_too,
            instruction_cache_invalidate: state_and_code_too,
            ..Default::default()
        });
    }

    /// Writes a slot of the results once all earlier work is in memory. Gen9 needs the stall in a command of its own
    /// (Kaby Lake PRM vol. 16, 0673).
    pub fn write_result(&mut self, slot: usize, post_sync: u32, immediate: u64) {
        self.stall_and_flush_data();
        let address = self.address(&self.memory.results.clone(), slot * 8, true);
        let write = PipeControl { stall: true, post_sync, address: address.value, immediate, ..Default::default() };
        self.pack(Heap::Commands, 4, &write, &[(PipeControl::address(), address)]);
    }

    /// Ends the batch with the write of its sequence number, and copies it to its memory.
    pub fn end(&mut self, sequence: u64) {
        self.write_result(BatchMemory::SEQUENCE_SLOT, PipeControl::WRITE_IMMEDIATE, sequence);
        self.emit(MiBatchBufferEnd {});
        if !self.heaps[Heap::Commands as usize].len().is_multiple_of(2) {
            self.emit(MiNoop {});
        }
        for heap in Heap::ALL {
            let room = self.memory.heaps.view_of(heap.start(), heap.bytes());
            room.write(0, bytemuck::cast_slice(&self.heaps[heap as usize]));
        }
    }

    /// Each buffer and whether it is written, in the order of the submission.
    pub fn listed(&self) -> impl Iterator<Item = (&Arc<Allocation>, bool)> {
        self.buffers.iter().map(|(buffer, written)| (buffer, *written)).chain([(&self.memory.heaps, false)])
    }

    pub fn relocations(&self) -> Vec<Relocation> {
        let relocation = |&(offset, target, delta): &(usize, Target, u32)| {
            let target = if let Target::Listed(index) = target { index } else { self.buffers.len() as u32 };
            Relocation { offset: offset as u64, target, delta }
        };
        self.relocations.iter().map(relocation).collect()
    }

    pub fn command_bytes(&self) -> u32 {
        self.heaps[Heap::Commands as usize].len() as u32 * 4
    }

    /// Queues a batch that has been ended, with one ioctl.
    pub fn submit(&mut self, context: &cruller_drm::Context) -> io::Result<()> {
        let (relocations, notes) = (self.relocations(), std::mem::take(&mut self.notes));
        let mut buffers: Vec<_> = self.listed().map(|(buffer, written)| listed(buffer, written)).collect();
        buffers.last_mut().expect("the batch's own buffer is listed").relocations = &relocations;
        let submission = Submission { buffers: &buffers, batch_start: 0, batch_len: self.command_bytes() };
        let result = cruller_notes::alongside(notes, || context.submit(&submission));
        // From here on, the batch only keeps its buffers alive.
        self.heaps = Default::default();
        result
    }
}

fn address_in(allocation: &Allocation, offset: usize, target: Target) -> Address {
    let pinned_at = allocation.pinned_at();
    Address { value: pinned_at.unwrap_or(0) + offset as u64, relocate_to: pinned_at.is_none().then_some(target) }
}

fn listed(allocation: &Allocation, written: bool) -> Listed<'_> {
    Listed { buffer: &allocation.buffer, written, pinned_at: allocation.pinned_at(), relocations: &[] }
}
