//! What shared virtual memory and `cl_intel_unified_shared_memory` have in common; docs/shared-memory.md gives the
//! overview. Both are the runtime's unified memory, so the pointers of each are valid in the commands of the other.

pub mod svm;
pub mod usm;

use crate::answer::Answer;
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, error, unknown_query};
use crate::memory::check_buffer_size;
use crate::raw::HostPointer;
use crate::transfer::whole_patterns;
use cruller_isa::device::Capabilities;
use cruller_runtime::{Command, Fill, Layout, Limits, Owner, Place, Transfer, UnifiedBlock};
use opencl_sys::*;
use std::ffi::c_void;

pub fn device_info(hardware: &Capabilities, name: cl_device_info) -> Option<Answer> {
    let if_offered = |bits| Answer::ulong(if hardware.pointers_are_addresses() { bits } else { 0 });
    Some(match name {
        CL_DEVICE_SVM_CAPABILITIES => {
            let fine = if svm::has_fine_grain(hardware) { CL_DEVICE_SVM_FINE_GRAIN_BUFFER } else { 0 };
            if_offered(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | fine)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            if_offered(CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL)
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            Answer::ulong(0)
        }
        _ => return None,
    })
}

pub fn check_device(context: &Context) -> Result<()> {
    let is_offered = context.device.runtime.hardware.pointers_are_addresses();
    ensure!(is_offered, CL_INVALID_OPERATION, "the device has no shared virtual memory");
    Ok(())
}

fn allocate(context: &Context, owner: Owner, flags: u64, size: usize, alignment: u32) -> Result<*mut c_void> {
    check_device(context)?;
    let largest = Limits::BUFFER_ALIGNMENT;
    ensure!(
        alignment == 0 || alignment.is_power_of_two() && alignment as usize <= largest,
        CL_INVALID_VALUE,
        "the alignment {alignment} is not a power of two up to {largest}"
    );
    check_buffer_size(context, size)?;
    let start = context.runtime.allocate_unified(size, owner, flags);
    Ok(start.map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}"))?.cast())
}

/// The block that these bytes start in, if any, and their offset. They must end in it too.
pub fn locate(context: &Context, address: usize, size: usize) -> Result<Option<(UnifiedBlock, usize)>> {
    let Some(block) = context.runtime.unified.block_at(address) else { return Ok(None) };
    let offset = address - block.start();
    let room = block.buffer.size() - offset;
    ensure!(
        size <= room,
        CL_INVALID_VALUE,
        "{size} bytes at {address:#x} pass their allocation's end, {room} bytes on"
    );
    Ok(Some((block, offset)))
}

/// What is in no block of the context is the host's own memory.
fn place(context: &Context, pointer: HostPointer, size: usize) -> Result<(Place, usize)> {
    let address = pointer.address();
    if let Some((block, offset)) = locate(context, address, size)? {
        return Ok((Place::Buffer(block.buffer), offset));
    }
    let fits = address.checked_add(size).is_some_and(|end| isize::try_from(end).is_ok());
    ensure!(fits, CL_INVALID_VALUE, "{size} bytes at {address:#x} end beyond all memory");
    let memory = pointer.spanning(size).ok_or_else(|| error!(CL_INVALID_VALUE, "a pointer is null"))?;
    Ok((Place::Host(memory), 0))
}

pub fn copy(
    call: Enqueue,
    kind: cl_command_type,
    blocking: cl_bool,
    [to, from]: [HostPointer; 2],
    size: usize,
) -> Result<()> {
    check_device(&call.queue.context)?;
    let distance = to.address().abs_diff(from.address());
    let side =
        |pointer| place(&call.queue.context, pointer, size).map(|(place, offset)| (place, Layout::linear(offset)));
    let transfer = Transfer { from: side(from)?, to: side(to)?, region: [size, 1, 1] };
    ensure!(distance >= size, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    call.command_blocking_if(blocking, kind, Command::Transfer(transfer))
}

pub fn fill(call: Enqueue, kind: cl_command_type, to: HostPointer, pattern: Option<&[u8]>, size: usize) -> Result<()> {
    check_device(&call.queue.context)?;
    let pattern = whole_patterns(pattern, to.address(), size)?;
    let (place, offset) = place(&call.queue.context, to, size)?;
    call.command(kind, Command::Fill(Fill { place, bytes: offset..offset + size, pattern }))
}

/// The compiler knows which kernels follow pointers that are not their arguments, and their launches get every block of
/// the context. That covers whatever the application names here, so it is only checked.
pub fn check_exec_info(context: &Context, name: cl_kernel_exec_info, size: usize, value: Option<&[u8]>) -> Result<()> {
    check_device(context)?;
    ensure!(value.is_some() || size == 0, CL_INVALID_VALUE, "the value is null");
    let flag = || {
        let bytes = value.unwrap_or_default().try_into();
        bytes.map(cl_bool::from_ne_bytes).map_err(|_| error!(CL_INVALID_VALUE, "a cl_bool does not have {size} bytes"))
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            ensure!(size.is_multiple_of(size_of::<usize>()), CL_INVALID_VALUE, "{size} bytes are not whole pointers");
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(flag()? == CL_FALSE, CL_INVALID_OPERATION, "kernels cannot reach the host's ordinary memory");
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => _ = flag()?,
        _ => return Err(unknown_query(name)),
    }
    Ok(())
}
