//! Hardware contexts, and the submission of batches to them.

use std::io;

use crate::i915::{self, Domains, ExecFlags, ObjectFlags, context_param};
use crate::{Buffer, Errno, Gpu};

/// A hardware context: pipeline state that lasts from batch to batch, and an order for those batches.
pub struct Context {
    gpu: Gpu,
    id: u32,
}

/// A batch and all the memory that it touches.
pub struct Submission<'a> {
    /// No buffer twice. The last one holds the batch, and is not written.
    pub buffers: &'a [Listed<'a>],
    /// In bytes, a multiple of 8.
    pub batch_start: u32,
    /// In bytes, a multiple of 8. Never 0: Gen7's command parser would then drop register writes.
    pub batch_len: u32,
}

/// One buffer of a submission.
pub struct Listed<'a> {
    pub buffer: &'a Buffer,
    /// Whether the GPU may write it.
    pub written: bool,
    /// The GPU address to soft-pin it at. With `None` the kernel picks one below 4 GiB, anew for each submission.
    pub pinned_at: Option<u64>,
    /// The addresses for the kernel to write into this buffer. It waits for the buffer to be idle before it does.
    pub relocations: &'a [Relocation],
}

/// An address that the kernel fills in: 4 bytes on Gen7, 8 later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where to write, in bytes from the start of the buffer; a multiple of 4.
    pub offset: u64,
    /// The buffer pointed to, as an index into [`Submission::buffers`].
    pub target: u32,
    /// Added to the target's address: an offset, and any flag bits that share the dword.
    pub delta: u32,
}

impl Context {
    /// After a hang the context refuses batches with `EIO`. On a kernel too old for that, it runs them on wiped state.
    pub fn new(gpu: &Gpu) -> io::Result<Self> {
        // SAFETY: there are no extensions to point to.
        let id = unsafe { gpu.request_with_pointers(i915::ContextCreate::default()) }?.ctx_id;
        let context = Self { gpu: gpu.clone(), id };
        let request = i915::ContextSetParam { ctx_id: id, size: 0, param: context_param::RECOVERABLE, value: 0 };
        // SAFETY: this parameter's value is a number.
        match unsafe { gpu.request_with_pointers(request) } {
            Err(error) if Errno::from_io_error(&error) != Some(Errno::INVAL) => Err(error),
            _ => Ok(context),
        }
    }

    /// Within [`i915::priority`]. Only a process with `CAP_SYS_NICE` may go above the default; others get `EPERM`.
    pub fn set_priority(&self, priority: i64) -> io::Result<()> {
        let (param, value) = (context_param::PRIORITY, priority as u64);
        // SAFETY: this parameter's value is a number.
        unsafe { self.gpu.request_with_pointers(i915::ContextSetParam { ctx_id: self.id, size: 0, param, value }) }
            .map(drop)
    }

    /// In bytes.
    pub fn address_space_size(&self) -> io::Result<u64> {
        let request = i915::ContextGetParam { ctx_id: self.id, size: 0, param: context_param::GTT_SIZE, value: 0 };
        // SAFETY: this parameter's value is a number.
        Ok(unsafe { self.gpu.request_with_pointers(request) }?.value)
    }

    pub fn reset_stats(&self) -> io::Result<i915::ResetStats> {
        self.gpu.request(i915::ResetStats { ctx_id: self.id, ..Default::default() })
    }

    /// Queues a batch on the render engine, with one ioctl.
    pub fn submit(&self, submission: &Submission) -> io::Result<()> {
        let mut relocations: Vec<_> =
            submission.buffers.iter().flat_map(|listed| listed.relocations).map(relocation_entry).collect();
        let mut next = relocations.as_mut_ptr();
        let mut objects: Vec<_> = submission
            .buffers
            .iter()
            .map(|listed| {
                let own = next;
                next = next.wrapping_add(listed.relocations.len());
                exec_object(listed, own)
            })
            .collect();
        let request = i915::Execbuffer {
            buffers_ptr: objects.as_mut_ptr() as u64,
            buffer_count: objects.len() as u32,
            batch_start_offset: submission.batch_start,
            batch_len: submission.batch_len,
            flags: (ExecFlags::RENDER | ExecFlags::HANDLE_LUT).bits(),
            rsvd1: self.id.into(),
            ..Default::default()
        };
        // SAFETY: `objects` and `relocations` outlive the call, and the counts are their lengths.
        unsafe { self.gpu.request_with_pointers(request) }.map(drop)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // This fails only for an unknown id, and nothing could be done about that.
        let _ = self.gpu.request(i915::ContextDestroy { ctx_id: self.id, pad: 0 });
    }
}

fn relocation_entry(relocation: &Relocation) -> i915::RelocationEntry {
    i915::RelocationEntry {
        target_handle: relocation.target,
        delta: relocation.delta,
        offset: relocation.offset,
        // The kernel skips the write if this guess is right, so make one that never is.
        presumed_offset: u64::MAX,
        read_domains: Domains::RENDER.bits(),
        write_domain: 0,
    }
}

fn exec_object(listed: &Listed, relocations: *mut i915::RelocationEntry) -> i915::ExecObject {
    let mut flags = ObjectFlags::empty();
    flags.set(ObjectFlags::WRITE, listed.written);
    flags.set(ObjectFlags::PINNED | ObjectFlags::SUPPORTS_48B_ADDRESS, listed.pinned_at.is_some());
    i915::ExecObject {
        handle: listed.buffer.handle(),
        relocation_count: listed.relocations.len() as u32,
        relocs_ptr: relocations as u64,
        offset: listed.pinned_at.map_or(0, i915::canonical_address),
        flags: flags.bits(),
        ..Default::default()
    }
}
