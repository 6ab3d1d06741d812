//! Buffers, sub-buffers and their maps.

use crate::callbacks::{Callback, CallbackThread};
use crate::gpu::{Allocation, Grain, Usage};
use crate::host::View;
use crate::{Command, Context, Device, Error, HostMemory, Layout, Limits, Place, Result, Transfer, lock, staging};
use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex};

/// Our copy kernels, and block writes, count on this much at the start of a buffer.
const KERNEL_ALIGNMENT: usize = 16;

pub struct Buffer {
    pub(crate) allocation: Arc<Allocation>,
    /// Where the buffer starts in its allocation.
    pub(crate) offset: usize,
    size: usize,
    /// Host memory that the GPU cannot use in place, and where the buffer starts in it. Maps copy to and from it.
    pub(crate) shadowed: Option<(HostMemory, usize)>,
    maps: Mutex<Vec<Record>>,
    /// Declared after the allocation, so that the application's memory is out of use when they run.
    destructors: Destructors,
    parent: Option<Arc<Buffer>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapAccess {
    /// The host needs the present contents.
    pub reads: bool,
    pub writes: bool,
}

/// A part of a buffer that the host has mapped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapped {
    pub bytes: Range<usize>,
    pub access: MapAccess,
}

struct Record {
    mapped: Mapped,
    address: usize,
    /// What the host sees, unless that is the buffer itself.
    copy: Option<(Place, Layout)>,
}

impl Buffer {
    pub fn new(context: &Context, size: usize, contents: Option<&HostMemory>) -> Result<Arc<Self>> {
        let allocation = context.device.memory.allocate(size as u64, Usage::Data)?;
        if let Some(contents) = contents {
            allocation.view().copy_from(contents.view());
        }
        Ok(Arc::new(Self::of(&context.callbacks, allocation, 0, size)))
    }

    /// A buffer whose contents are the application's memory: in place if possible, otherwise whenever it is mapped.
    pub fn using(context: &Context, host: HostMemory) -> Result<Arc<Self>> {
        let (address, size) = (host.view().as_ptr().addr(), host.view().len());
        if let Some(block) = context.unified.block_at(address)
            && let offset = address - block.start()
            && offset.is_multiple_of(KERNEL_ALIGNMENT)
            && offset + size <= block.buffer.size()
        {
            return Ok(block.buffer.sub_buffer(offset..offset + size));
        }
        // L3 holds whole lines and is not coherent with the CPU, so a shared line would lose the host's writes
        // (compute-runtime `cache_policy.cpp`). The kernel also refuses some memory, such as read-only pages.
        if (address | size).is_multiple_of(Limits::CACHE_LINE_BYTES)
            && let Ok((allocation, offset)) = context.device.memory.borrow(host.clone())
        {
            return Ok(Arc::new(Self::of(&context.callbacks, allocation, offset, size)));
        }
        let allocation = context.device.memory.allocate(size as u64, Usage::Data)?;
        allocation.view().copy_from(host.view());
        Ok(Arc::new(Self { shadowed: Some((host, 0)), ..Self::of(&context.callbacks, allocation, 0, size) }))
    }

    /// The memory of an empty pipe.
    pub fn of_pipe(context: &Context, size: usize, capacity: u32) -> Result<Arc<Self>> {
        Self::new(context, size, None).inspect(|buffer| buffer.view().write(0, &capacity.to_le_bytes()))
    }

    pub(crate) fn unified(context: &Context, size: usize, grain: Grain) -> Result<Arc<Self>> {
        let allocation = context.device.memory.allocate_unified(size as u64, grain)?;
        Ok(Arc::new(Self::of(&context.callbacks, allocation, 0, size)))
    }

    /// Whether a kernel that may run now could have a line of these bytes in L3, for the sake of their neighbours.
    /// Only unified memory may have its parts written by several commands at once.
    pub(crate) fn shares_a_line(&self, bytes: Range<usize>) -> bool {
        let end = if bytes.end == self.size { 0 } else { bytes.end };
        self.allocation.grain() == Some(Grain::CacheLine)
            && !(bytes.start | end).is_multiple_of(Limits::CACHE_LINE_BYTES)
    }

    /// All the memory of a dma-buf, which stays the caller's to close.
    pub fn import(context: &Context, dma_buf: BorrowedFd) -> Result<Arc<Self>> {
        let allocation = context.device.memory.import(dma_buf).map_err(Error::Import)?;
        let size = allocation.buffer.size() as usize;
        Ok(Arc::new(Self::of(&context.callbacks, allocation, 0, size)))
    }

    /// A dma-buf that starts with this buffer.
    pub fn export(&self, device: &Device) -> Result<OwnedFd> {
        if self.offset != 0 {
            return Err(Error::Export(std::io::Error::other("it starts in the middle of other memory")));
        }
        device.memory.export(&self.allocation).map_err(Error::Export)
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.allocation.is_shared()
    }

    pub fn sub_buffer(self: &Arc<Self>, bytes: Range<usize>) -> Arc<Self> {
        Arc::new(Self {
            shadowed: self.shadowed.clone().map(|(host, start)| (host, start + bytes.start)),
            parent: Some(self.clone()),
            ..Self::of(&self.destructors.thread, self.allocation.clone(), self.offset + bytes.start, bytes.len())
        })
    }

    fn of(thread: &CallbackThread, allocation: Arc<Allocation>, offset: usize, size: usize) -> Self {
        let destructors = Destructors { thread: thread.clone(), callbacks: Mutex::default() };
        Self { allocation, offset, size, shadowed: None, maps: Mutex::default(), destructors, parent: None }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.allocation.view_of(self.offset, self.size)
    }

    /// Where the host sees the first byte of a buffer that was not imported.
    pub fn host_address(&self) -> *mut u8 {
        match &self.shadowed {
            Some((host, start)) => host.view().slice(*start, self.size).as_ptr(),
            None => self.view().as_ptr(),
        }
    }

    pub fn map_count(&self) -> usize {
        lock(&self.maps).len()
    }

    /// Records a map, and returns its address and the command that makes its bytes visible there. Gives `None` if it
    /// is for writing and overlaps another such.
    pub fn map(self: &Arc<Self>, context: &Context, mapped: Mapped) -> Result<Option<(*mut u8, Command)>> {
        let mut maps = lock(&self.maps);
        let overlaps = |other: &Mapped| other.bytes.start < mapped.bytes.end && mapped.bytes.start < other.bytes.end;
        if mapped.access.writes && maps.iter().any(|other| other.mapped.access.writes && overlaps(&other.mapped)) {
            return Ok(None);
        }
        let (own, region) = (self.side(mapped.bytes.start), [mapped.bytes.len(), 1, 1]);
        let copy = match &self.shadowed {
            Some((host, start)) => Some((Place::Host(host.clone()), Layout::linear(start + mapped.bytes.start))),
            None => self.is_shared().then(|| staging::packed(context, region)).transpose()?,
        };
        let (place, layout) = copy.as_ref().unwrap_or(&own);
        let address = place.view().as_ptr().wrapping_add(layout.offset);
        let command = match copy.clone().filter(|_| mapped.access.reads) {
            Some(to) => Command::Transfer(Transfer { from: own, to, region }),
            None => Command::Nothing,
        };
        maps.push(Record { mapped, address: address.addr(), copy });
        Ok(Some((address, command)))
    }

    /// Forgets the latest map that starts at `address`, and returns the command that gives its bytes back to the GPU.
    pub fn unmap(self: &Arc<Self>, address: *mut u8) -> Option<Command> {
        let mut maps = lock(&self.maps);
        let latest = maps.iter().rposition(|map| map.address == address.addr())?;
        let Record { mapped: Mapped { bytes, access }, copy, .. } = maps.remove(latest);
        let to = self.side(bytes.start);
        Some(match copy {
            Some(from) if access.writes => Command::Transfer(Transfer { from, to, region: [bytes.len(), 1, 1] }),
            // A copy of our own must last until the command has ended.
            Some(from @ (Place::Buffer(_), _)) => Command::Transfer(Transfer { from, to, region: [0, 1, 1] }),
            _ => Command::Nothing,
        })
    }

    fn side(self: &Arc<Self>, offset: usize) -> (Place, Layout) {
        (Place::Buffer(self.clone()), Layout::linear(offset))
    }

    /// Callbacks run in reverse order, once no command or sub-buffer uses the buffer.
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.destructors.callbacks).push(Box::new(callback));
    }

    /// Drops a reference. If it is the last, the destructor callbacks run before this returns.
    pub fn release(self: Arc<Self>) {
        if let Some(Self { allocation, destructors, parent, .. }) = Arc::into_inner(self) {
            drop(allocation);
            destructors.take().for_each(|callback| callback());
            if let Some(parent) = parent {
                parent.release();
            }
        }
    }
}

/// A command drops its buffers under the scheduler's lock, so from there the callbacks go to the callback thread.
struct Destructors {
    thread: CallbackThread,
    callbacks: Mutex<Vec<Callback>>,
}

impl Destructors {
    fn take(&self) -> impl Iterator<Item = Callback> + use<> {
        std::mem::take(&mut *lock(&self.callbacks)).into_iter().rev()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.take().for_each(|callback| self.thread.post(callback));
    }
}
