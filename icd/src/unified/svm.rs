//! Shared virtual memory.

use super::{check_device, locate};
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, error};
use crate::raw::Handle;
use crate::transfer;
use cruller_isa::device::Capabilities;
use cruller_runtime::{Command, Owner, UnifiedBlock};
use opencl_sys::*;
use std::ffi::c_void;

/// Such memory bypasses L3, and meets the CPU's writes in the cache that the two share.
pub fn has_fine_grain(hardware: &Capabilities) -> bool {
    hardware.has_llc
}

fn block_at(context: &Context, address: usize) -> Option<UnifiedBlock> {
    context.runtime.unified.block_at(address).filter(|block| matches!(block.owner, Owner::Svm { .. }))
}

pub fn holds(context: &Context, address: usize) -> bool {
    block_at(context, address).is_some()
}

pub fn allocate(context: &Context, flags: cl_svm_mem_flags, size: usize, alignment: u32) -> Result<*mut c_void> {
    let is_fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    ensure!(flags & CL_MEM_SVM_ATOMICS == 0, CL_INVALID_VALUE, "the device has no atomics that the host sees");
    ensure!(
        !is_fine_grained || has_fine_grain(&context.device.runtime.hardware),
        CL_INVALID_VALUE,
        "the device has no fine-grained buffers"
    );
    ensure!(
        matches!(flags & !CL_MEM_SVM_FINE_GRAIN_BUFFER, 0 | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
        CL_INVALID_VALUE,
        "the memory flags {flags:#x} are unknown or exclude each other"
    );
    super::allocate(context, Owner::Svm { is_fine_grained }, flags, size, alignment)
}

pub fn free(context: &Context, address: usize) -> Result<()> {
    let is_known = address == 0 || block_at(context, address).is_some_and(|block| block.start() == address);
    ensure!(is_known, CL_INVALID_VALUE, "{address:#x} is not from clSVMAlloc, or has been freed");
    context.runtime.unified.free(address);
    Ok(())
}

pub fn enqueue_free(
    call: Enqueue,
    addresses: Option<&[usize]>,
    count: u32,
    callback: Option<impl FnOnce(Handle, &mut [usize]) + Send + 'static>,
) -> Result<()> {
    check_device(&call.queue.context)?;
    ensure!(addresses.is_none() == (count == 0), CL_INVALID_VALUE, "a list is null exactly when it has no pointers");
    let (queue, mut addresses) = (call.queue.hold(), addresses.unwrap_or_default().to_vec());
    call.callback(CL_COMMAND_SVM_FREE, move || match callback {
        Some(callback) => callback(queue.handle(), &mut addresses),
        // The specification has no error for a wrong pointer.
        None => addresses.into_iter().for_each(|address| _ = free(&queue.context, address)),
    })
}

/// The host sees the memory itself, so a map and an unmap only take their places in the order.
pub fn map(call: Enqueue, blocking: cl_bool, flags: cl_map_flags, address: usize, size: usize) -> Result<()> {
    check_device(&call.queue.context)?;
    ensure!(address != 0 && size > 0, CL_INVALID_VALUE, "the pointer is null or the region empty");
    transfer::check_map_flags(flags)?;
    locate(&call.queue.context, address, size)?;
    call.command_blocking_if(blocking, CL_COMMAND_SVM_MAP, Command::Nothing)
}

pub fn unmap(call: Enqueue, address: usize) -> Result<()> {
    check_device(&call.queue.context)?;
    ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
    call.command(CL_COMMAND_SVM_UNMAP, Command::Nothing)
}

pub fn migrate(call: Enqueue, addresses: Option<&[usize]>, sizes: Option<&[usize]>, flags: u64) -> Result<()> {
    check_device(&call.queue.context)?;
    let addresses = addresses.filter(|list| !list.is_empty());
    let addresses = addresses.ok_or_else(|| error!(CL_INVALID_VALUE, "the list of pointers is null or empty"))?;
    for (index, &address) in addresses.iter().enumerate() {
        let block = locate(&call.queue.context, address, sizes.map_or(0, |sizes| sizes[index]))?;
        ensure!(block.is_some(), CL_INVALID_VALUE, "{address:#x} is in no allocation of the context");
    }
    transfer::migrate_nothing(call, CL_COMMAND_SVM_MIGRATE_MEM, flags)
}
