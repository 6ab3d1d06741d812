//! Pipes. Only kernels touch their contents; `libocl/cl/generic/pipe.cl` has their side.

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, error, unknown_query};
use crate::memory::Memory;
use crate::object::Object;
use crate::raw::Handle;
use cruller_abi::pipe::HEADER_BYTES;
use cruller_runtime::Buffer;
use opencl_sys::*;

/// The least that the specification allows, as are the arguments. A packet passes through a work-item's own memory.
const MAX_PACKET_BYTES: u32 = 1024;
const MAX_ARGS: u32 = 16;
/// A reservation takes no room, so more work too.
const MAX_RESERVATIONS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Pipe {
    packet_bytes: u32,
    capacity: u32,
}

pub fn device_info(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => Answer::flag(true),
        CL_DEVICE_MAX_PIPE_ARGS => Answer::uint(MAX_ARGS),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => Answer::uint(MAX_RESERVATIONS),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => Answer::uint(MAX_PACKET_BYTES),
        _ => return None,
    })
}

pub fn create(
    context: &Object<Context>,
    flags: cl_mem_flags,
    packet_bytes: u32,
    capacity: u32,
    has_properties: bool,
) -> Result<Handle> {
    let usual = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    ensure!(flags & !usual == 0, CL_INVALID_VALUE, "the memory flags {flags:#x} are not for a pipe");
    ensure!(!has_properties, CL_INVALID_VALUE, "a pipe has no properties");
    ensure!(
        (1..=MAX_PACKET_BYTES).contains(&packet_bytes) && capacity > 0,
        CL_INVALID_PIPE_SIZE,
        "a pipe needs packets of 1 to {MAX_PACKET_BYTES} bytes, and cannot have {capacity} of {packet_bytes}"
    );
    let size = HEADER_BYTES + packet_bytes as usize * capacity as usize;
    let limit = context.device.runtime.limits.max_allocation_bytes;
    ensure!(
        size as u64 <= limit,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the pipe takes {size} bytes, and may take {limit}"
    );
    let buffer = Buffer::of_pipe(&context.runtime, size, capacity)?;
    let mut memory = Memory::of_buffer(context, buffer, if flags == 0 { usual } else { flags });
    memory.pipe = Some(Pipe { packet_bytes, capacity });
    Ok(memory.hand_out())
}

pub fn of(memory: &Memory) -> Result<Pipe> {
    memory.pipe.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe"))
}

pub fn info(memory: &Object<Memory>, name: cl_pipe_info) -> Result<Answer> {
    let pipe = of(memory)?;
    Ok(match name {
        CL_PIPE_PACKET_SIZE => Answer::uint(pipe.packet_bytes),
        CL_PIPE_MAX_PACKETS => Answer::uint(pipe.capacity),
        CL_PIPE_PROPERTIES => Answer::default(),
        _ => return Err(unknown_query(name)),
    })
}
