//! dma-bufs, through which open files share objects (Linux `drm_prime.c`, `gem/i915_gem_dmabuf.c`).
//!
//! A dma-buf here is an empty file of the object's size, opened for writing alone so that `mmap` fails. Each descriptor
//! that is handed out holds a lock on it, which tells the model when the last one has been closed.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};

use cruller_drm::Errno;
use cruller_drm::i915::{self, ExportFlags, PrimeSupport};
use rustix::fs::{MemfdFlags, Mode, OFlags};

use super::{Model, Object, require};
use crate::engine::lock;

/// Those of one GPU.
#[derive(Default)]
pub struct DmaBufs(Mutex<Vec<DmaBuf>>);

struct DmaBuf {
    file: File,
    identity: (u64, u64),
    object: Arc<Object>,
}

impl DmaBufs {
    /// Lets go of the objects whose descriptors have all been closed.
    pub fn collect(&self) {
        lock(&self.0).retain(|dma_buf| dma_buf.file.try_lock().is_err());
    }

    fn open(&self, object: Arc<Object>, flags: OFlags) -> io::Result<File> {
        let file = File::from(rustix::fs::memfd_create("cruller-dma-buf", MemfdFlags::CLOEXEC)?);
        super::pages::grow(&file, object.size)?;
        let path = path_of(file.as_raw_fd());
        let descriptor = File::from(rustix::fs::open(&path, flags | OFlags::WRONLY, Mode::empty())?);
        descriptor.lock_shared()?;
        lock(&self.0).push(DmaBuf { identity: identity(&path)?, file, object });
        Ok(descriptor)
    }
}

fn path_of(descriptor: i32) -> String {
    format!("/proc/self/fd/{descriptor}")
}

fn identity(path: &str) -> io::Result<(u64, u64)> {
    std::fs::metadata(path).map(|status| (status.dev(), status.ino()))
}

pub(super) fn get_capability(request: &mut i915::GetCapability) -> Result<(), Errno> {
    require(request.capability == i915::capability::PRIME, Errno::INVAL)?;
    request.value = PrimeSupport::all().bits();
    Ok(())
}

impl Model {
    pub(super) fn export(&self, request: &mut i915::PrimeExport) -> Result<(), Errno> {
        let flags = ExportFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        let object = self.object(request.handle)?;
        require(!object.is_userptr(), Errno::INVAL)?;
        self.dma_bufs.collect();
        let flags = if flags.contains(ExportFlags::CLOEXEC) { OFlags::CLOEXEC } else { OFlags::empty() };
        let opened = self.dma_bufs.open(object, flags);
        request.fd = opened.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::NOMEM))?.into_raw_fd();
        Ok(())
    }

    /// A file that has the object already gets the same handle, which one `GEM_CLOSE` then closes.
    pub(super) fn import(&self, request: &mut i915::PrimeImport) -> Result<(), Errno> {
        let wanted = identity(&path_of(request.fd)).map_err(|_| Errno::BADF)?;
        let known = lock(&self.dma_bufs.0).iter().find(|it| it.identity == wanted).map(|it| it.object.clone());
        let object = known.ok_or(Errno::INVAL)?;
        let mut objects = lock(&self.file.objects);
        let handle = objects.entries.iter().find(|(_, own)| Arc::ptr_eq(own, &object)).map(|(&handle, _)| handle);
        request.handle = handle.map_or_else(|| objects.insert(object), Ok)?;
        Ok(())
    }
}
