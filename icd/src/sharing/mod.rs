//! Memory that other APIs share with us. All of it comes as dma-bufs; docs/sharing.md gives the overview.

pub mod beignet;
#[allow(unsafe_code, reason = "calls into C")]
pub mod egl;
pub mod external;
pub mod gl;
mod gl_formats;
#[allow(unsafe_code, reason = "calls into C")]
pub mod libva;
pub mod va_api;

use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::object::Object;
use cruller_isa::image::Tiling;
use cruller_runtime::{Buffer, Command};
use opencl_sys::*;
use std::sync::Arc;

/// What a memory object was imported from.
pub enum Origin {
    External,
    Gl(egl::GlObject),
    VaApi(va_api::Plane),
}

/// The calls that take another API's objects allow one flag, which says how kernels use them.
fn check_kernel_access(flags: cl_mem_flags) -> Result<()> {
    let is_valid = matches!(flags, 0 | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    ensure!(is_valid, CL_INVALID_VALUE, "the flags {flags:#x} say more than how kernels use the memory");
    Ok(())
}

/// The part of a dma-buf's memory that is to be a buffer.
fn buffer_in(context: &Context, memory: &Arc<Buffer>, offset: usize, size: usize) -> Result<Arc<Buffer>> {
    crate::memory::check_buffer_size(context, size)?;
    let room = memory.size().saturating_sub(offset);
    ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "the buffer has {size} bytes, and its dma-buf {room}");
    Ok(memory.sub_buffer(offset..offset + size))
}

/// From a format modifier of `drm_fourcc.h`. The others stand for compression or for later GPUs' tiles.
fn tiling_of(modifier: u64) -> Option<Tiling> {
    const INTEL: u64 = 1 << 56;
    [(0, Tiling::Linear), (INTEL | 1, Tiling::X), (INTEL | 2, Tiling::Y)]
        .into_iter()
        .find_map(|(known, tiling)| (known == modifier).then_some(tiling))
}

fn acquire(call: Enqueue, kind: cl_command_type, objects: &[&Object<Memory>]) -> Result<()> {
    call.command(kind, Command::Acquire(objects.iter().map(|memory| memory.buffer().clone()).collect()))
}

/// Every batch ends with a flush of the GPU's caches. Once the kernel has it, other drivers wait for it.
fn release(call: Enqueue, kind: cl_command_type) -> Result<()> {
    let queue = call.queue;
    call.command(kind, Command::Nothing).map(|()| queue.runtime.flush())
}
