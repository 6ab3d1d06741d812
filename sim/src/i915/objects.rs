//! Buffer objects (Linux `gem/i915_gem_{create,userptr,mman,domain,wait}.c`).

use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cruller_drm::i915::{self, Domains, UserptrFlags};
use cruller_drm::{Errno, PAGE_SIZE};
use cruller_isa::device::Generation;
use cruller_isa::image::Tiling;
use memmap2::MmapRaw;
use rustix::mm::MsyncFlags;

use super::aperture::Aperture;
use super::cpu_cache::CpuCache;
use super::pages::Extent;
use super::tiling::Fence;
use super::{Handles, Model, require};
use crate::Rules;
use crate::engine::lock;

/// The kernel counts an object's pages in an `int`.
const MAX_OBJECT_SIZE: u64 = i32::MAX as u64 * PAGE_SIZE;

enum Backing {
    Own { memory: Extent, mapping: MmapRaw },
    User { address: u64, read_only: bool },
}

pub struct Object {
    pub size: u64,
    fence: Mutex<Fence>,
    backing: Backing,
    is_snooped: AtomicBool,
    /// From its first cached mapping that is not coherent.
    cpu_cache: Mutex<Option<CpuCache>>,
    /// From its first mapping through the aperture while it is tiled.
    aperture: Mutex<Option<Aperture>>,
}

impl Object {
    fn new(size: u64, backing: Backing) -> Self {
        let (is_snooped, cpu_cache, aperture) = Default::default();
        Self { size, fence: Fence::NONE.into(), backing, is_snooped, cpu_cache, aperture }
    }

    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn fence(&self) -> Fence {
        *lock(&self.fence)
    }

    pub fn set_fence(&self, fence: Fence) -> Result<(), Errno> {
        self.with_aperture(Aperture::write_back)?;
        *lock(&self.fence) = fence;
        self.with_aperture(Aperture::refresh)
    }

    pub fn host_address(&self) -> *mut u8 {
        match &self.backing {
            Backing::Own { mapping, .. } => mapping.as_mut_ptr(),
            Backing::User { address, .. } => *address as *mut u8,
        }
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.backing, Backing::User { read_only: true, .. })
    }

    pub fn is_userptr(&self) -> bool {
        matches!(self.backing, Backing::User { .. })
    }

    /// The kernel looks for the pages of a userptr object only when it is used.
    pub fn find_pages(&self) -> Result<(), Errno> {
        if !self.is_userptr() {
            return Ok(());
        }
        // SAFETY: an asynchronous sync touches no memory; it only fails where the range is not mapped.
        unsafe { rustix::mm::msync(self.host_address().cast(), self.size as usize, MsyncFlags::ASYNC) }
            .map_err(|_| Errno::FAULT)
    }

    fn with_cpu_cache(&self, change: impl FnOnce(&mut CpuCache, &Extent) -> io::Result<()>) -> Result<(), Errno> {
        let (Some(cache), Backing::Own { memory, .. }) = (&mut *lock(&self.cpu_cache), &self.backing) else {
            return Ok(());
        };
        change(cache, memory).map_err(|_| Errno::NOMEM)
    }

    fn with_aperture(&self, change: fn(&mut Aperture, &Extent, Fence) -> io::Result<()>) -> Result<(), Errno> {
        let (Some(aperture), Backing::Own { memory, .. }) = (&mut *lock(&self.aperture), &self.backing) else {
            return Ok(());
        };
        change(aperture, memory, self.fence()).map_err(|_| Errno::NOMEM)
    }

    pub fn flush_known_writes(&self) -> Result<(), Errno> {
        self.with_aperture(Aperture::write_back)?;
        self.with_cpu_cache(|cache, memory| if cache.is_known_dirty { cache.flush(memory) } else { Ok(()) })
    }
}

impl Model {
    pub(super) fn object(&self, handle: u32) -> Result<Arc<Object>, Errno> {
        Handles::get(&self.file.objects, handle)
    }

    /// Says whether the object fell idle in time.
    pub(super) fn wait_for_object(&self, object: &Object, timeout: Option<Duration>) -> bool {
        let users = self.engine.users_of(object.identity());
        self.engine.wait(&users, users.len(), timeout)
    }

    pub(super) fn create_object(&self, request: &mut i915::GemCreate) -> Result<(), Errno> {
        require(request.size != 0, Errno::INVAL)?;
        require(request.size <= MAX_OBJECT_SIZE, Errno::TOOBIG)?;
        let size = request.size.next_multiple_of(PAGE_SIZE);
        let memory = self.pages.allocate(size).map_err(|_| Errno::NOMEM)?;
        let mapping = self.pages.map(memory.offset, size as usize).map_err(|_| Errno::NOMEM)?;
        let backing = Backing::Own { memory, mapping };
        request.handle = Handles::add(&self.file.objects, Arc::new(Object::new(size, backing)))?;
        request.size = size;
        Ok(())
    }

    pub(super) fn create_userptr(&self, request: &mut i915::GemUserptr) -> Result<(), Errno> {
        let (address, size) = (request.user_ptr, request.user_size);
        let flags = UserptrFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        require(size <= MAX_OBJECT_SIZE, Errno::TOOBIG)?;
        require(size != 0 && (address | size).is_multiple_of(PAGE_SIZE), Errno::INVAL)?;
        require(address.checked_add(size).is_some(), Errno::FAULT)?;
        require(!flags.contains(UserptrFlags::UNSYNCHRONIZED), Errno::NODEV)?;
        require(!(flags.contains(UserptrFlags::PROBE) && self.is_old_linux), Errno::INVAL)?;
        let read_only = flags.contains(UserptrFlags::READ_ONLY);
        // Only these generations' page tables have a working read-only bit (Linux `gt/gen8_ppgtt.c`).
        require(!read_only || matches!(self.device.generation, Generation::Gen8 | Generation::Gen9), Errno::NODEV)?;
        let object = Object::new(size, Backing::User { address, read_only });
        if flags.contains(UserptrFlags::PROBE) {
            object.find_pages()?;
        }
        request.handle = Handles::add(&self.file.objects, Arc::new(object))?;
        Ok(())
    }

    pub(super) fn close_object(&self, request: &mut i915::GemClose) -> Result<(), Errno> {
        self.dma_bufs.collect();
        Handles::remove(&self.file.objects, request.handle).map(drop).map_err(|_| Errno::INVAL)
    }

    pub(super) fn mmap_offset(&self, request: &mut i915::GemMmapOffset) -> Result<(), Errno> {
        // There it maps through the aperture, whatever the flags say, and that is not modelled.
        require(!self.is_old_linux, Errno::NODEV)?;
        require(request.extensions == 0 && request.flags <= i915::mmap_offset::UC, Errno::INVAL)?;
        let object = self.object(request.handle)?;
        request.offset = if request.flags == i915::mmap_offset::GTT && object.fence().tiling != Tiling::Linear {
            self.aperture_offset(&object)?
        } else {
            self.mappable_offset(&object, request.flags == i915::mmap_offset::WB, Errno::NODEV)?
        };
        Ok(())
    }

    fn aperture_offset(&self, object: &Object) -> Result<u64, Errno> {
        let Backing::Own { memory, .. } = &object.backing else { return Err(Errno::NODEV) };
        let aperture = &mut *lock(&object.aperture);
        if aperture.is_none() {
            *aperture = Some(Aperture::new(&self.pages, memory, object.fence()).map_err(|_| Errno::NOMEM)?);
        }
        Ok(aperture.as_ref().map_or(memory.offset, |aperture| aperture.rows.offset))
    }

    /// Mesa flushes the CPU's caches with instructions that the model cannot see, and so gets one copy of memory.
    fn mappable_offset(&self, object: &Object, is_cached: bool, if_userptr: Errno) -> Result<u64, Errno> {
        let Backing::Own { memory, .. } = &object.backing else { return Err(if_userptr) };
        if !is_cached || self.device.has_llc || object.is_snooped.load(Ordering::Relaxed) || self.rules != Rules::All {
            return Ok(memory.offset);
        }
        let cache = &mut *lock(&object.cpu_cache);
        if cache.is_none() {
            *cache = Some(CpuCache::new(&self.pages, memory).map_err(|_| Errno::NOMEM)?);
        }
        Ok(cache.as_ref().map_or(memory.offset, |cache| cache.copy.offset))
    }

    /// The caller unmaps it.
    pub(super) fn mmap_for_the_caller(&self, request: &mut i915::GemMmap) -> Result<(), Errno> {
        require(request.flags & !i915::mmap::WC == 0, Errno::INVAL)?;
        let object = self.object(request.handle)?;
        let offset = self.mappable_offset(&object, request.flags == 0, Errno::NXIO)?;
        require(request.offset.checked_add(request.size).is_some_and(|end| end <= object.size), Errno::INVAL)?;
        require(request.size != 0 && request.offset.is_multiple_of(PAGE_SIZE), Errno::INVAL)?;
        let mapping = self.pages.map(offset + request.offset, request.size as usize).map_err(|_| Errno::NOMEM)?;
        request.addr_ptr = ManuallyDrop::new(mapping).as_ptr() as u64;
        Ok(())
    }

    pub(super) fn set_domain(&self, request: &mut i915::GemSetDomain) -> Result<(), Errno> {
        let of_the_cpu = (Domains::CPU | Domains::GTT | Domains::WC).bits();
        require((request.read_domains | request.write_domain) & !of_the_cpu == 0, Errno::INVAL)?;
        require(request.write_domain == 0 || request.write_domain == request.read_domains, Errno::INVAL)?;
        if request.read_domains == 0 {
            return Ok(());
        }
        let object = self.object(request.handle)?;
        object.find_pages()?;
        self.wait_for_object(&object, None);
        object.with_aperture(Aperture::write_back)?;
        object.with_cpu_cache(|cache, memory| {
            let is_known_dirty = cache.is_known_dirty || request.write_domain == Domains::CPU.bits();
            cache.flush(memory).map(|()| cache.is_known_dirty = is_known_dirty)
        })?;
        object.with_aperture(Aperture::refresh)
    }

    /// Snooping does not reach a cached mapping that was made before it, where hardware would be kinder.
    pub(super) fn set_caching(&self, request: &mut i915::GemSetCaching) -> Result<(), Errno> {
        require(request.caching <= i915::caching::DISPLAY, Errno::INVAL)?;
        let object = self.object(request.handle)?;
        require(!object.is_userptr() || request.caching == i915::caching::CACHED, Errno::NXIO)?;
        object.is_snooped.store(request.caching == i915::caching::CACHED, Ordering::Relaxed);
        Ok(())
    }

    /// The model is never short of memory, so it keeps what it may drop.
    pub(super) fn madvise(&self, request: &mut i915::GemMadvise) -> Result<(), Errno> {
        require(request.madv <= i915::advice::DONTNEED, Errno::INVAL)?;
        self.object(request.handle).map(|_| request.retained = 1)
    }

    pub(super) fn busy(&self, request: &mut i915::GemBusy) -> Result<(), Errno> {
        /// The render engine reads it (bit 16) and writes it (its class plus one).
        const USED_BY_RENDER: u32 = 1 << 16 | 1;
        let idle = self.wait_for_object(&*self.object(request.handle)?, Some(Duration::ZERO));
        request.busy = if idle { 0 } else { USED_BY_RENDER };
        Ok(())
    }

    pub(super) fn wait(&self, request: &mut i915::GemWait) -> Result<(), Errno> {
        require(request.flags == 0, Errno::INVAL)?;
        let timeout = u64::try_from(request.timeout_ns).ok().map(Duration::from_nanos);
        let start = Instant::now();
        let idle = self.wait_for_object(&*self.object(request.bo_handle)?, timeout);
        if let Some(timeout) = timeout {
            request.timeout_ns = timeout.saturating_sub(start.elapsed()).as_nanos() as i64;
        }
        require(idle, Errno::TIME)
    }
}
