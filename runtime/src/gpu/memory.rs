//! Buffer objects with their CPU mapping and, where we choose it, their GPU address.

use super::address_space::AddressSpace;
use crate::host::{HostPages, View};
use crate::{Error, HostMemory, Result, lock};
use cruller_drm::{Buffer, Gpu, MapMode, Mapping, PAGE_SIZE};
use cruller_isa as isa;
use cruller_notes::WrittenBytes;
use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Memory that the CPU reads as well as writes.
    Data,
    /// Batches and state, which the CPU only writes.
    State,
    /// Like state, and below 4 GiB: all programs share one instruction base of 0, so that none needs a new one.
    Code,
}

/// The unit in which the host and a running kernel may write beside each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    CacheLine,
    /// The GPU keeps such memory out of L3.
    Byte,
}

/// One device's allocator. Every hardware context has an address space of its own, and a buffer has one address in all.
pub struct Memory {
    gpu: Gpu,
    hardware: isa::Device,
    low: Arc<Mutex<AddressSpace>>,
    high: Arc<Mutex<AddressSpace>>,
    end_of_addresses: u64,
    /// The allocations that have a dma-buf, by handle. A batch lists a handle once, so it can have only one address.
    shared: Mutex<HashMap<u32, Weak<Allocation>>>,
}

pub struct Allocation {
    pub buffer: Buffer,
    pages: Pages,
    /// Declared after the buffer, so that the address is reused only once the buffer is closed.
    pin: Option<Pin>,
    pointers_are_addresses: bool,
    is_shared: AtomicBool,
    /// Something other than a kernel may have written it.
    has_contents: AtomicBool,
    written: OnceLock<WrittenBytes>,
}

enum Pages {
    Mapped(Mapping),
    /// The application's memory, which starts this far into the buffer object.
    Borrowed(HostMemory, usize),
    /// At the same address for the CPU and the GPU.
    Unified(HostPages, Grain),
    /// Another driver's, which only the GPU touches. i915 cannot map another device's (Linux `i915_gem_mman.c`).
    Imported,
}

struct Pin {
    range: Range<u64>,
    space: Arc<Mutex<AddressSpace>>,
}

impl Drop for Pin {
    fn drop(&mut self) {
        lock(&self.space).give_back(self.range.clone());
    }
}

impl Memory {
    pub fn new(gpu: Gpu, hardware: isa::Device, address_space_bytes: u64) -> Self {
        const FOUR_GIB: u64 = 1 << 32;
        // Null and its neighbours stay unmapped. From bit 47 up, an address would need sign extension.
        let space = |range| Arc::new(Mutex::new(AddressSpace::new(range)));
        let low = space(1 << 20..FOUR_GIB.min(address_space_bytes) - PAGE_SIZE);
        // A guest, or an old kernel's boot option, can leave only 32 bits.
        let end_of_addresses = address_space_bytes.min(1 << 47);
        let high = if end_of_addresses > FOUR_GIB { space(FOUR_GIB..end_of_addresses) } else { low.clone() };
        Self { gpu, hardware, low, high, end_of_addresses, shared: Mutex::default() }
    }

    /// Zeroed memory on which CPU and GPU agree between batches.
    pub fn allocate(&self, bytes: u64, usage: Usage) -> Result<Arc<Allocation>> {
        let allocate = || {
            let buffer = Buffer::new(&self.gpu, bytes)?;
            // With no shared cache, a cached mapping is coherent only if the GPU snoops (Linux `i915_gem_domain.c`).
            let mode = match usage {
                _ if self.hardware.has_llc => MapMode::WriteBack,
                Usage::Data => buffer.set_snooped().map(|()| MapMode::WriteBack)?,
                Usage::State | Usage::Code => MapMode::WriteCombined,
            };
            let mapping = buffer.map(mode)?;
            self.place(buffer, Pages::Mapped(mapping), usage)
        };
        allocate().map_err(|source| Error::Allocation { bytes, source })
    }

    /// The application's own memory, and its offset in the allocation.
    pub fn borrow(&self, host: HostMemory) -> io::Result<(Arc<Allocation>, usize)> {
        let (buffer, offset) = host.lend_to(&self.gpu)?;
        // This makes the kernel pin the pages now, instead of failing a later submission (Linux `i915_gem_domain.c`).
        buffer.begin_cpu_access(false)?;
        Ok((self.place(buffer, Pages::Borrowed(host, offset), Usage::Data)?, offset))
    }

    /// Zeroed memory whose GPU address is its CPU address. It is the process's own pages, as in Intel's driver, and the
    /// kernel makes the GPU snoop those where the two share no cache (Linux `i915_gem_userptr.c`).
    pub fn allocate_unified(&self, bytes: u64, grain: Grain) -> Result<Arc<Allocation>> {
        let allocate = || {
            let (pages, pin) = self.claim_in_both_spaces(bytes.next_multiple_of(PAGE_SIZE) + PAGE_SIZE)?;
            let buffer = pages.lend_to(&self.gpu, bytes as usize)?;
            let allocation = self.allocation(buffer, Pages::Unified(pages, grain), Some(pin));
            allocation.buffer.begin_cpu_access(false).map(|()| allocation)
        };
        allocate().map_err(|source| Error::Allocation { bytes, source })
    }

    /// The range comes from the allocator of all other GPU addresses, so it meets none of them. Those grow from the
    /// bottom, and the process may have taken any part, so the search starts in each eighth from the top.
    fn claim_in_both_spaces(&self, bytes: u64) -> io::Result<(HostPages, Pin)> {
        let mut space = lock(&self.high);
        for floor in (0..8).rev().map(|eighth| self.end_of_addresses / 8 * eighth) {
            let Some(wish) = space.first_fit(floor, bytes) else { continue };
            let pages = HostPages::near(wish, bytes as usize)?;
            if let Some(range) = space.take_at(pages.address(), bytes) {
                return Ok((pages, Pin { range, space: self.high.clone() }));
            }
        }
        Err(io::Error::other("no range of addresses was found that both the process and the GPU have free"))
    }

    pub fn import(&self, dma_buf: BorrowedFd) -> io::Result<Arc<Allocation>> {
        let buffer = Buffer::import(&self.gpu, dma_buf)?;
        let mut shared = lock(&self.shared);
        if let Some(known) = shared.get(&buffer.handle()).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let allocation = self.place(buffer, Pages::Imported, Usage::Data)?;
        allocation.share_in(&mut shared);
        Ok(allocation)
    }

    pub fn export(&self, allocation: &Arc<Allocation>) -> io::Result<OwnedFd> {
        // Older kernels allow it (Linux `i915_gem_userptr.c`), and the dma-buf would outlast the application's loan.
        if matches!(allocation.pages, Pages::Borrowed(..) | Pages::Unified(..)) {
            return Err(io::Error::other("it is the application's own, used in place"));
        }
        allocation.buffer.export().inspect(|_| allocation.share_in(&mut lock(&self.shared)))
    }

    fn place(&self, buffer: Buffer, pages: Pages, usage: Usage) -> io::Result<Arc<Allocation>> {
        let pin = || {
            let space = if usage == Usage::Code { &self.low } else { &self.high };
            // The page after each buffer stays unmapped, so that an overrun does not land in a neighbour.
            let range = lock(space).take(buffer.size() + PAGE_SIZE);
            range.map(|range| Pin { range, space: space.clone() }).ok_or(io::ErrorKind::OutOfMemory)
        };
        let pin = self.hardware.uses_softpin.then(pin).transpose()?;
        Ok(self.allocation(buffer, pages, pin))
    }

    fn allocation(&self, buffer: Buffer, pages: Pages, pin: Option<Pin>) -> Arc<Allocation> {
        let pointers_are_addresses = self.hardware.pointers_are_addresses();
        let (is_shared, has_contents, written) = Default::default();
        Arc::new(Allocation { buffer, pages, pin, pointers_are_addresses, is_shared, has_contents, written })
    }
}

impl Allocation {
    pub fn note_contents(&self) {
        self.has_contents.store(true, Ordering::Relaxed);
    }

    /// For the model's checker to keep, as long as only kernels can have written the memory.
    pub fn written_by_kernels(&self) -> Option<WrittenBytes> {
        let is_own = matches!(self.pages, Pages::Mapped(_)) && !self.is_shared();
        (is_own && !self.has_contents.load(Ordering::Relaxed)).then(|| self.written.get_or_init(Arc::default).clone())
    }

    fn share_in(self: &Arc<Self>, shared: &mut HashMap<u32, Weak<Self>>) {
        self.is_shared.store(true, Ordering::Relaxed);
        shared.retain(|_, allocation| allocation.strong_count() > 0);
        shared.insert(self.buffer.handle(), Arc::downgrade(self));
    }

    /// Whether it has a dma-buf.
    pub fn is_shared(&self) -> bool {
        self.is_shared.load(Ordering::Relaxed)
    }

    /// `None` unless it is unified memory.
    pub fn grain(&self) -> Option<Grain> {
        if let Pages::Unified(_, grain) = self.pages { Some(grain) } else { None }
    }

    /// `None` where the kernel places buffers and relocates.
    pub fn pinned_at(&self) -> Option<u64> {
        self.pin.as_ref().map(|pin| pin.range.start)
    }

    /// A kernel's pointer to a surface that starts at `offset` and is bound to `slot`.
    pub fn pointer(&self, offset: usize, slot: u8) -> u64 {
        match self.pinned_at() {
            Some(address) if self.pointers_are_addresses => address + offset as u64,
            _ => cruller_abi::pointer::slot_pointer(slot),
        }
    }

    /// The only way in which the CPU reaches GPU memory. `offset` counts from the start of the buffer object.
    pub(crate) fn view_of(&self, offset: usize, len: usize) -> View<'_> {
        self.note_contents();
        match &self.pages {
            Pages::Mapped(mapping) => View::of(mapping).slice(offset, len),
            Pages::Borrowed(host, start) => host.view().slice(offset - start, len),
            Pages::Unified(pages, _) => pages.view().slice(offset, len),
            Pages::Imported => panic!("the CPU has no view of imported memory"),
        }
    }

    /// A copy of the part that is ours to read, and its offset. Of another device's memory there is none.
    pub(crate) fn snapshot(&self) -> (usize, Vec<u8>) {
        match &self.pages {
            Pages::Mapped(_) | Pages::Unified(..) => (0, self.view().to_vec()),
            Pages::Borrowed(host, start) => (*start, host.view().to_vec()),
            Pages::Imported => {
                let mapping = self.buffer.wait(None).and_then(|_| self.buffer.map(MapMode::WriteCombined));
                (0, mapping.map_or(Vec::new(), |mapping| View::of(&mapping).to_vec()))
            }
        }
    }

    /// All of an allocation that is not borrowed.
    pub(crate) fn view(&self) -> View<'_> {
        self.view_of(0, self.buffer.size() as usize)
    }
}
