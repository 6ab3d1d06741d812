//! `cl_intel_unified_shared_memory`.

use super::check_device;
use crate::answer::Answer;
use crate::context::Context;
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, unknown_query};
use crate::object::Object;
use crate::raw::Properties;
use crate::transfer;
use cruller_runtime::{Command, Owner, UnifiedBlock};
use opencl_sys::*;
use std::ffi::c_void;

const PLACEMENTS: u64 = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

fn block_at(context: &Context, address: usize) -> Option<UnifiedBlock> {
    context.runtime.unified.block_at(address).filter(|block| !matches!(block.owner, Owner::Svm { .. }))
}

/// Every flag is a hint, which only queries see again.
pub fn allocate(
    context: &Context,
    (owner, device): (Owner, Option<&Object<Device>>),
    properties: Properties,
    size: usize,
    alignment: u32,
) -> Result<*mut c_void> {
    device.map_or(Ok(()), |device| context.check_device(device))?;
    let mut flags = 0;
    for (name, value) in properties.pairs(CL_INVALID_PROPERTY)? {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "there is no allocation property {name:#x}");
        flags = value;
    }
    let known = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if matches!(owner, Owner::Shared { .. }) { PLACEMENTS } else { 0 };
    ensure!(
        flags & !known == 0 && flags & PLACEMENTS != PLACEMENTS,
        CL_INVALID_PROPERTY,
        "the flags {flags:#x} are not for this kind of allocation, or exclude each other"
    );
    super::allocate(context, owner, flags, size, alignment)
}

pub fn free(context: &Context, address: usize, is_blocking: bool) -> Result<()> {
    let is_known = address == 0 || block_at(context, address).is_some_and(|block| block.start() == address);
    ensure!(is_known, CL_INVALID_VALUE, "{address:#x} is not the start of an allocation of the context");
    if is_blocking {
        context.runtime.sleep_until_ended(&context.runtime.unified.users_of(address));
    }
    context.runtime.unified.free(address);
    Ok(())
}

pub fn info(context: &Context, address: usize, name: cl_mem_info_intel) -> Result<Answer> {
    let block = block_at(context, address);
    let owner = block.as_ref().map(|block| block.owner);
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => Answer::uint(match owner {
            Some(Owner::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(Owner::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(Owner::Shared { .. }) => CL_MEM_TYPE_SHARED_INTEL,
            _ => CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Answer::size(block.map_or(0, |block| block.start())),
        CL_MEM_ALLOC_SIZE_INTEL => Answer::size(block.map_or(0, |block| block.buffer.size())),
        CL_MEM_ALLOC_DEVICE_INTEL => match owner {
            Some(Owner::Device | Owner::Shared { names_device: true }) => Answer::handle(&context.device),
            _ => Answer::null(),
        },
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => Answer::ulong(block.map_or(0, |block| block.flags)),
        _ => return Err(unknown_query(name)),
    })
}

pub fn migrate(call: Enqueue, address: usize, flags: cl_mem_migration_flags) -> Result<()> {
    check_hint(&call, address)?;
    transfer::migrate_nothing(call, CL_COMMAND_MIGRATEMEM_INTEL, flags)
}

pub fn advise(call: Enqueue, address: usize, advice: u32) -> Result<()> {
    check_hint(&call, address)?;
    ensure!(advice == 0, CL_INVALID_VALUE, "the extension defines no advice {advice:#x}");
    call.command(CL_COMMAND_MEMADVISE_INTEL, Command::Nothing)
}

fn check_hint(call: &Enqueue, address: usize) -> Result<()> {
    check_device(&call.queue.context)?;
    ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
    Ok(())
}
