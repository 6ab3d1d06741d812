//! `cl_khr_external_memory` and `cl_khr_external_memory_dma_buf`.

use super::Origin;
use crate::answer::Answer;
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::{Error, Result, ensure, error};
use crate::image::Image;
use crate::memory::{HOST_POINTER, Memory};
use crate::object::Object;
use crate::raw::{ForeignFd, Handle, Properties};
use cruller_runtime::{Buffer, ImageDescription, Placement};
use opencl_sys::*;
use std::sync::Arc;

const DMA_BUF: u64 = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as u64;

pub fn handle_types() -> Answer {
    Answer::uint(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
}

/// Checks the properties of a buffer or an image, all of which are this extension's.
pub fn dma_buf_in(context: &Context, properties: &Properties, flags: cl_mem_flags) -> Result<Option<ForeignFd>> {
    let mut dma_buf = None;
    for (name, value) in properties.pairs(CL_INVALID_PROPERTY)? {
        match name {
            DMA_BUF => {
                let closed = || error!(CL_INVALID_PROPERTY, "{} is no open file descriptor", value as i64);
                dma_buf = Some(ForeignFd::new(value).ok_or_else(closed)?);
            }
            CL_MEM_DEVICE_HANDLE_LIST_KHR => {}
            _ => return Err(error!(CL_INVALID_PROPERTY, "there is no memory property {name:#x}")),
        }
    }
    if let Some(devices) = properties.devices() {
        ensure!(dma_buf.is_some(), CL_INVALID_PROPERTY, "a list of devices needs a dma-buf");
        let is_own = |&device: &u64| device == context.device.handle().addr() as u64;
        ensure!(devices.iter().all(is_own), CL_INVALID_DEVICE, "a listed device is not the context's");
    }
    ensure!(dma_buf.is_none() || flags & HOST_POINTER == 0, CL_INVALID_VALUE, "a dma-buf takes no host memory");
    Ok(dma_buf)
}

/// The descriptor becomes ours if all goes well.
fn create(
    context: &Object<Context>,
    properties: Properties,
    dma_buf: ForeignFd,
    make: impl FnOnce(&Arc<Buffer>) -> Result<Memory>,
) -> Result<Handle> {
    let imported = Buffer::import(&context.runtime, dma_buf.borrow());
    let memory = make(&imported.map_err(|error| Error::from(error).with_code(CL_INVALID_PROPERTY))?)?;
    dma_buf.close();
    Ok(memory.with_properties(properties).imported_from(Some(Origin::External)).hand_out())
}

pub fn create_buffer(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    dma_buf: ForeignFd,
) -> Result<Handle> {
    create(context, properties, dma_buf, |memory| {
        Ok(Memory::of_buffer(context, super::buffer_in(context, memory, 0, size)?, flags))
    })
}

pub fn create_image(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    description: ImageDescription,
    pitches: [usize; 2],
    dma_buf: ForeignFd,
) -> Result<Handle> {
    create(context, properties, dma_buf, |memory| {
        let image = Image::placed(context, description, memory, Placement { pitches, ..Placement::default() })?;
        Ok(Memory::of_image(context, image, flags))
    })
}

fn check_objects(call: &Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    for memory in objects {
        let is_external = matches!(memory.origin, Some(Origin::External));
        ensure!(is_external, CL_INVALID_MEM_OBJECT, "the memory object was not made from an external handle");
        call.check_context(&memory.context, "memory object").map_err(|it| it.with_code(CL_INVALID_COMMAND_QUEUE))?;
    }
    Ok(())
}

pub fn acquire(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    check_objects(&call, objects)?;
    super::acquire(call, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, objects)
}

pub fn release(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    check_objects(&call, objects)?;
    super::release(call, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR)
}
