//! Buffer objects and their CPU mappings.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use memmap2::MmapRaw;
use rustix::fs::SeekFrom;
use rustix::io::Errno;

use crate::Gpu;
use crate::i915::{self, Domains, ExportFlags};

/// A buffer object. Its pages last until it and its mappings are dropped and the GPU is done with it.
pub struct Buffer {
    handle: Arc<Handle>,
    size: u64,
}

struct Handle {
    gpu: Gpu,
    number: u32,
}

/// How the CPU caches a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    /// Coherent with the GPU if the two share a cache, or if the buffer is snooped.
    WriteBack,
    /// Always coherent, but slow to read.
    WriteCombined,
}

impl Buffer {
    /// New zeroed memory, rounded up to whole pages.
    pub fn new(gpu: &Gpu, size: u64) -> io::Result<Self> {
        let created = gpu.request(i915::GemCreate { size, ..Default::default() })?;
        Ok(Self { handle: Arc::new(Handle { gpu: gpu.clone(), number: created.handle }), size: created.size })
    }

    /// Lends the process's own pages to the GPU. Such a buffer cannot be mapped, and need not be.
    ///
    /// # Safety
    /// The `size` bytes at `start`, both multiples of [`crate::PAGE_SIZE`], stay allocated and may change under the
    /// process for as long as a submission that lists the buffer is in flight.
    pub unsafe fn from_host_pages(gpu: &Gpu, start: NonNull<u8>, size: u64) -> io::Result<Self> {
        let request = i915::GemUserptr { user_ptr: start.as_ptr() as u64, user_size: size, flags: 0, handle: 0 };
        // SAFETY: the caller vouches for the range.
        let number = unsafe { gpu.request_with_pointers(request) }?.handle;
        Ok(Self { handle: Arc::new(Handle { gpu: gpu.clone(), number }), size })
    }

    /// The memory of a dma-buf, which stays the caller's to close. Buffers of the same memory have the same handle.
    pub fn import(gpu: &Gpu, dma_buf: BorrowedFd) -> io::Result<Self> {
        let mut owners = gpu.owners.lock().unwrap_or_else(PoisonError::into_inner);
        let number = gpu.request(i915::PrimeImport { fd: dma_buf.as_raw_fd(), ..Default::default() })?.handle;
        *owners.entry(number).or_default() += 1;
        drop(owners);
        let handle = Arc::new(Handle { gpu: gpu.clone(), number });
        // This is how a dma-buf tells its size (Linux `dma-buf.c`).
        Ok(Self { handle, size: rustix::fs::seek(dma_buf, SeekFrom::End(0))? })
    }

    /// A dma-buf of this memory. Newer kernels refuse the process's own pages.
    pub fn export(&self) -> io::Result<OwnedFd> {
        let (gpu, handle) = (&self.handle.gpu, self.handle());
        gpu.owners.lock().unwrap_or_else(PoisonError::into_inner).entry(handle).or_insert(1);
        let flags = (ExportFlags::RDWR | ExportFlags::CLOEXEC).bits();
        let descriptor = gpu.request(i915::PrimeExport { handle, flags, fd: -1 })?.fd;
        // SAFETY: the kernel has just opened it for us.
        Ok(unsafe { OwnedFd::from_raw_fd(descriptor) })
    }

    /// One of [`i915::tiling`], as the buffer's maker has told the kernel.
    pub fn tiling(&self) -> io::Result<u32> {
        Ok(self.handle.gpu.request(i915::GemGetTiling { handle: self.handle(), ..Default::default() })?.tiling_mode)
    }

    /// Tells the kernel, and so all who import the buffer. Returns one of [`i915::swizzle`].
    pub fn set_tiling(&self, tiling_mode: u32, stride: u32) -> io::Result<u32> {
        let request = i915::GemSetTiling { handle: self.handle(), tiling_mode, stride, swizzle_mode: 0 };
        let answer = self.handle.gpu.request(request)?;
        if answer.tiling_mode == tiling_mode { Ok(answer.swizzle_mode) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    pub fn handle(&self) -> u32 {
        self.handle.number
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Maps the whole buffer. This does not wait for the GPU.
    pub fn map(&self, mode: MapMode) -> io::Result<Mapping> {
        let (gpu, handle, size) = (&self.handle.gpu, self.handle(), self.size);
        let is_combined = mode == MapMode::WriteCombined;
        let pages = if gpu.maps_by_offset()? {
            let flags = if is_combined { i915::mmap_offset::WC } else { i915::mmap_offset::WB };
            let offset = gpu.request(i915::GemMmapOffset { handle, flags, ..Default::default() })?.offset;
            Pages::OfTheFile(gpu.node.mmap(offset, size as usize)?)
        } else {
            let flags = if is_combined { i915::mmap::WC } else { 0 };
            let address = gpu.request(i915::GemMmap { handle, size, flags, ..Default::default() })?.addr_ptr;
            Pages::FromTheKernel(address as usize)
        };
        Ok(Mapping { pages, size: size as usize, _handle: self.handle.clone() })
    }

    /// Sleeps until no submission uses the buffer, and says whether that came about in time.
    ///
    /// A submission that hung also counts as finished: [`crate::Context::reset_stats`] tells the two apart.
    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<bool> {
        let timeout_ns = timeout.and_then(|timeout| i64::try_from(timeout.as_nanos()).ok()).unwrap_or(-1);
        match self.handle.gpu.request(i915::GemWait { bo_handle: self.handle(), flags: 0, timeout_ns }) {
            Ok(_) => Ok(true),
            Err(error) if Errno::from_io_error(&error) == Some(Errno::TIME) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn is_busy(&self) -> io::Result<bool> {
        Ok(self.handle.gpu.request(i915::GemBusy { handle: self.handle(), busy: 0 })?.busy != 0)
    }

    /// Makes the GPU snoop the CPU's caches for this buffer, on parts where the two share none.
    pub fn set_snooped(&self) -> io::Result<()> {
        self.handle.gpu.request(i915::GemSetCaching { handle: self.handle(), caching: i915::caching::CACHED }).map(drop)
    }

    /// Waits for the GPU, then makes write-back mappings current until the next submission.
    pub fn begin_cpu_access(&self, writes: bool) -> io::Result<()> {
        let cpu = Domains::CPU.bits();
        let write_domain = if writes { cpu } else { 0 };
        self.handle.gpu.request(i915::GemSetDomain { handle: self.handle(), read_domains: cpu, write_domain }).map(drop)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // Held until the handle is closed, or an import could be given it just before.
        let mut owners = self.gpu.owners.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(count @ 2..) = owners.remove(&self.number) {
            owners.insert(self.number, count - 1);
            return;
        }
        // Closing fails only for an unknown handle, and nothing could be done about that.
        let _ = self.gpu.node.close_handle(self.number);
    }
}

/// A buffer's pages in this process. The GPU may write them at any time, so they are copied, never borrowed.
///
/// An access outside the mapping, or a misaligned word, panics.
pub struct Mapping {
    pages: Pages,
    size: usize,
    _handle: Arc<Handle>,
}

enum Pages {
    OfTheFile(MmapRaw),
    /// The address of a mapping that an ioctl made.
    FromTheKernel(usize),
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Pages::FromTheKernel(address) = self.pages {
            // SAFETY: the range is this mapping's own, and nothing borrows from it. Only a wrong range could fail.
            let _ = unsafe { rustix::mm::munmap(address as *mut _, self.size) };
        }
    }
}

impl Mapping {
    pub fn as_ptr(&self) -> *mut u8 {
        match &self.pages {
            Pages::OfTheFile(pages) => pages.as_mut_ptr(),
            Pages::FromTheKernel(address) => *address as *mut u8,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        // SAFETY: `at` checks the range, and no reference into the mapping exists for `bytes` to be.
        unsafe { self.at(offset, bytes.len()).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: as in `read`.
        unsafe { self.at(offset, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Reads a word that the GPU writes last; what it wrote before is then visible too.
    pub fn load_u32(&self, offset: usize) -> u32 {
        assert!(offset.is_multiple_of(4), "misaligned load");
        // SAFETY: in range, and aligned because a mapping starts on a page.
        unsafe { AtomicU32::from_ptr(self.at(offset, 4).cast()) }.load(Ordering::Acquire)
    }

    /// The 64-bit form of [`Self::load_u32`].
    pub fn load_u64(&self, offset: usize) -> u64 {
        assert!(offset.is_multiple_of(8), "misaligned load");
        // SAFETY: as in `load_u32`.
        unsafe { AtomicU64::from_ptr(self.at(offset, 8).cast()) }.load(Ordering::Acquire)
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset.checked_add(len).is_some_and(|end| end <= self.size()), "access outside a mapping");
        self.as_ptr().wrapping_add(offset)
    }
}
