//! Beignet's calls for dma-bufs, as its `CL/cl_intel.h` declares them. They belong to no extension.
//!
//! A descriptor stays the application's, and the objects need not be acquired.

use crate::context::Context;
use crate::error::{Error, Result, ensure, error};
use crate::image::{self, Image, formats};
use crate::memory::Memory;
use crate::object::Object;
use crate::raw::{ForeignFd, Handle, Out};
use cruller_abi::ImageType;
use cruller_runtime::{Buffer, ImageDescription, Placement};
use opencl_sys::*;
use std::os::fd::IntoRawFd;
use std::sync::Arc;

/// `cl_import_buffer_info_intel`
#[repr(C)]
pub struct BufferInfo {
    fd: i32,
    size: i32,
}

/// `cl_import_image_info_intel`
#[repr(C)]
pub struct ImageInfo {
    fd: i32,
    /// Of the dma-buf, which knows it too.
    _size: i32,
    ty: cl_mem_object_type,
    format: cl_image_format,
    offset: u32,
    width: u32,
    height: u32,
    row_pitch: u32,
}

fn import(context: &Context, fd: i32) -> Result<Arc<Buffer>> {
    let code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    let dma_buf = ForeignFd::new(fd).ok_or_else(|| error!(code, "{fd} is no open file descriptor"))?;
    Buffer::import(&context.runtime, dma_buf.borrow()).map_err(|error| Error::from(error).with_code(code))
}

pub fn create_buffer(context: &Object<Context>, info: Option<&BufferInfo>) -> Result<Handle> {
    let info = info.ok_or_else(|| error!(CL_INVALID_VALUE, "the description is null"))?;
    let buffer = super::buffer_in(context, &import(context, info.fd)?, 0, info.size.max(0) as usize)?;
    Ok(Memory::of_buffer(context, buffer, 0).hand_out())
}

pub fn create_image(context: &Object<Context>, info: Option<&ImageInfo>) -> Result<Handle> {
    let info = info.ok_or_else(|| error!(CL_INVALID_VALUE, "the description is null"))?;
    ensure!(info.ty == CL_MEM_OBJECT_IMAGE2D, CL_INVALID_ARG_VALUE, "{:#x} is not the type of a 2D image", info.ty);
    formats::check_valid(info.format)?;
    let (ty, size) = (ImageType::Image2d, [info.width as usize, info.height as usize, 1]);
    image::check_size(context, ty, size)?;
    // There are no flags, so a format need only be readable.
    let description = ImageDescription { ty, format: formats::find(context, ty, CL_MEM_READ_ONLY, info.format)?, size };
    let placement = Placement { offset: info.offset as usize, pitches: [info.row_pitch as usize, 0], tiling: None };
    let image = Image::placed(context, description, &import(context, info.fd)?, placement)?;
    Ok(Memory::of_image(context, image, 0).hand_out())
}

pub fn export(context: &Object<Context>, memory: &Object<Memory>, mut fd: Out<i32>) -> Result<()> {
    ensure!(memory.context.is(context), CL_INVALID_CONTEXT, "the memory object is not of the context");
    ensure!(fd.is_wanted(), CL_INVALID_VALUE, "the pointer for the descriptor is null");
    let device = &context.device.runtime;
    let dma_buf = match &memory.image {
        Some(image) if image.is_planar() => return Err(error!(CL_INVALID_OPERATION, "each plane has its own dma-buf")),
        Some(image) => image.runtime.export(device)?,
        None => memory.buffer().export(device)?,
    };
    fd.set(dma_buf.into_raw_fd());
    Ok(())
}
