//! Memory that the application or the GPU may change at any time. It is copied, never borrowed.

use cruller_drm::{Buffer, Gpu, Mapping, PAGE_SIZE};
use std::io;
use std::marker::PhantomData;
use std::ptr::NonNull;

pub(crate) fn installed_bytes() -> u64 {
    // SAFETY: `sysconf` takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// Memory of the application's.
#[derive(Clone, Debug)]
pub struct HostMemory {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: `new` requires memory that any thread may access.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// # Safety
    /// Until the call, command or buffer that is given this value is done, any thread may read the `len` bytes at
    /// `start`, and write them if that is what it does.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View { start: self.start.as_ptr(), len: self.len, owner: PhantomData }
    }

    /// A buffer object of the pages that hold this memory, and the memory's offset in it.
    pub(crate) fn lend_to(&self, gpu: &Gpu) -> io::Result<(Buffer, usize)> {
        let offset = self.start.addr().get() % PAGE_SIZE as usize;
        let first_page = NonNull::new(self.start.as_ptr().wrapping_sub(offset)).ok_or(io::ErrorKind::InvalidInput)?;
        let size = ((offset + self.len) as u64).next_multiple_of(PAGE_SIZE);
        // SAFETY: the pages stay mapped as long as the memory in them, and surfaces cover only that memory.
        Ok((unsafe { Buffer::from_host_pages(gpu, first_page, size) }?, offset))
    }
}

/// Zeroed pages of our own, for which the application gets a pointer.
pub(crate) struct HostPages(HostMemory);

impl HostPages {
    /// They start at `wish` if that range of the process is free, and otherwise anywhere.
    pub fn near(wish: u64, len: usize) -> io::Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: without `MAP_FIXED`, no mapping is replaced.
        let start = unsafe { libc::mmap(std::ptr::without_provenance_mut(wish as usize), len, access, flags, -1, 0) };
        let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        Ok(Self(HostMemory { start: start.ok_or_else(io::Error::last_os_error)?, len }))
    }

    pub fn address(&self) -> u64 {
        self.0.start.as_ptr().expose_provenance() as u64
    }

    pub fn view(&self) -> View<'_> {
        self.0.view()
    }

    /// A buffer object of the first `len` bytes, which must be closed before these pages are dropped.
    pub fn lend_to(&self, gpu: &Gpu, len: usize) -> io::Result<Buffer> {
        Ok(HostMemory { len: len.min(self.0.len), ..self.0 }.lend_to(gpu)?.0)
    }
}

impl Drop for HostPages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and no view outlives it. Only a wrong range could fail.
        unsafe { libc::munmap(self.0.start.as_ptr().cast(), self.0.len) };
    }
}

/// A range of shared memory. An access outside it panics.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    start: *mut u8,
    len: usize,
    owner: PhantomData<&'a ()>,
}

impl<'a> View<'a> {
    pub fn of(mapping: &'a Mapping) -> Self {
        Self { start: mapping.as_ptr(), len: mapping.size(), owner: PhantomData }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn slice(self, offset: usize, len: usize) -> Self {
        assert!(offset.checked_add(len).is_some_and(|end| end <= self.len), "access outside shared memory");
        Self { start: self.start.wrapping_add(offset), len, ..self }
    }

    /// The two may overlap: an application may read a buffer into the host memory that backs it.
    pub fn copy_from(self, source: View) {
        // SAFETY: both ranges are alive for their lifetimes, and `slice` checks the length.
        unsafe { self.slice(0, source.len).start.copy_from(source.start, source.len) }
    }

    pub fn write(self, offset: usize, bytes: &[u8]) {
        // SAFETY: `slice` checks the range, and no reference into shared memory exists for `bytes` to be.
        unsafe { self.slice(offset, bytes.len()).start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        // SAFETY: the range is alive for its lifetime, and the new vector lies outside it.
        unsafe { self.start.copy_to_nonoverlapping(bytes.as_mut_ptr(), self.len) }
        bytes
    }

    pub fn read_u64(self, offset: usize) -> u64 {
        let word = self.slice(offset, 8).start.cast::<u64>();
        assert!(word.is_aligned(), "misaligned load");
        // SAFETY: in range and aligned.
        unsafe { std::sync::atomic::AtomicU64::from_ptr(word) }.load(std::sync::atomic::Ordering::Acquire)
    }
}
