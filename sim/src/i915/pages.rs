//! The memory of a GPU's objects.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use cruller_drm::Errno;
use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{FallocateFlags, MemfdFlags};
use rustix::process::{Resource, getrlimit};

use super::require;
use crate::engine::lock;

/// Past `ulimit -f`, Linux would end the application with SIGXFSZ.
pub fn grow(file: &File, bytes: u64) -> io::Result<()> {
    require(getrlimit(Resource::Fsize).current.is_none_or(|most| bytes <= most), Errno::NOMEM)?;
    file.set_len(bytes)
}

/// One sparse file, in which each object is a range that no other ever gets.
pub struct Pages {
    file: File,
    size: Mutex<u64>,
}

impl Pages {
    pub fn new() -> io::Result<Self> {
        let file = rustix::fs::memfd_create("cruller-model", MemfdFlags::CLOEXEC)?.into();
        Ok(Self { file, size: Mutex::new(0) })
    }

    pub fn map(&self, offset: u64, len: usize) -> io::Result<MmapRaw> {
        require(offset.saturating_add(len as u64) <= *lock(&self.size), Errno::INVAL)?;
        MmapOptions::new().offset(offset).len(len).map_raw(&self.file)
    }

    pub fn allocate(self: &Arc<Self>, bytes: u64) -> io::Result<Extent> {
        let mut size = lock(&self.size);
        let offset = *size;
        grow(&self.file, offset + bytes)?;
        *size += bytes;
        Ok(Extent { pages: self.clone(), offset, size: bytes })
    }
}

/// A range of the file.
pub struct Extent {
    pages: Arc<Pages>,
    pub offset: u64,
    pub size: u64,
}

impl Extent {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.pages.file.read_exact_at(&mut bytes, self.offset).map(|()| bytes)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.pages.file.write_all_at(bytes, self.offset + offset)
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        // A failure only keeps the memory until the model closes.
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = rustix::fs::fallocate(&self.pages.file, flags, self.offset, self.size);
    }
}

impl AsFd for Pages {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
