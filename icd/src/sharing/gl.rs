//! `cl_khr_gl_sharing`, over EGL and with Mesa: buffers, and level 0 of what has two dimensions.

use super::egl::{GlContext, GlObject, Refusal, Storage};
use super::{Origin, gl_formats};
use crate::answer::Answer;
use crate::context::{self, Context};
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::{Error, Result, ensure, error, unknown_query};
use crate::image::{self, Image, formats};
use crate::memory::Memory;
use crate::object::Object;
use crate::platform::PLATFORM;
use crate::raw::{ContextProperties, Handle, Out};
use cruller_abi::ImageType;
use cruller_runtime::{Buffer, ImageDescription, Limits, Placement};
use opencl_sys::*;
use std::os::fd::AsFd;

const GL_TEXTURE_2D: u32 = 0x0de1;
const GL_TEXTURE_RECTANGLE: u32 = 0x84f5;
const GL_ARRAY_BUFFER: u32 = 0x8892;
const GL_RENDERBUFFER: u32 = 0x8d41;

pub const PROPERTIES: [cl_context_properties; 5] =
    [CL_GL_CONTEXT_KHR, CL_EGL_DISPLAY_KHR, CL_GLX_DISPLAY_KHR, CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR];

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::InvalidOperation => error!(CL_INVALID_OPERATION, "Mesa shares no object with several samples"),
            Refusal::InvalidContext => error!(CL_INVALID_CONTEXT, "EGL does not know the display or the context"),
            Refusal::InvalidObject => error!(CL_INVALID_GL_OBJECT, "OpenGL has no such object, or it is incomplete"),
            Refusal::InvalidLevel => error!(CL_INVALID_MIP_LEVEL, "the texture's base level is not 0"),
            Refusal::Unsupported => {
                error!(CL_INVALID_OPERATION, "this EGL lacks Mesa's calls for sharing, in version 2")
            }
            Refusal::OutOfResources => error!(CL_OUT_OF_RESOURCES, "Mesa could not export the object"),
        }
    }
}

/// The OpenGL context that the properties name, if any, and the PCI ids of its GPU.
fn named_in(properties: &ContextProperties) -> Result<Option<(GlContext, [u32; 2])>> {
    let invalid = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    let (display, context) = match PROPERTIES.map(|name| properties.pointer(name)) {
        [None, None, None, None, None] => return Ok(None),
        [Some(context), Some(display), None, None, None] => (display, context),
        [_, _, None, None, None] => return Err(error!(invalid, "an EGL display and a context are needed together")),
        _ => return Err(error!(CL_INVALID_OPERATION, "OpenGL's objects are shared over EGL alone")),
    };
    let context = GlContext::new(display, context).map_err(|cause| error!(invalid, "{cause}"))?;
    let ids = context.gpu().map_err(|refusal| Error::from(refusal).with_code(invalid))?;
    Ok(Some((context, ids)))
}

fn has_ids(device: &Device, ids: [u32; 2]) -> bool {
    ids == [cruller_isa::Device::PCI_VENDOR, device.runtime.hardware.pci_id()].map(u32::from)
}

/// The OpenGL context of a new context.
pub fn context_on(device: &Device, properties: &ContextProperties) -> Result<Option<GlContext>> {
    let Some((context, ids)) = named_in(properties)? else { return Ok(None) };
    ensure!(has_ids(device, ids), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "OpenGL runs on another GPU, {ids:04x?}");
    Ok(Some(context))
}

pub fn context_info(properties: ContextProperties, name: cl_gl_context_info) -> Result<Answer> {
    let as_value =
        |error: Error| if error.code == CL_INVALID_PROPERTY { error.with_code(CL_INVALID_VALUE) } else { error };
    context::check_properties(&properties).map_err(as_value)?;
    if !matches!(name, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR | CL_DEVICES_FOR_GL_CONTEXT_KHR) {
        return Err(unknown_query(name));
    }
    let none = || error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
    let (_, ids) = named_in(&properties)?.ok_or_else(none)?;
    let devices = PLATFORM.devices_of_type(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    Ok(devices.iter().find(|device| has_ids(device, ids)).map_or_else(Answer::default, |device| Answer::handle(device)))
}

fn gl_of(context: &Context) -> Result<&GlContext> {
    context.gl.as_ref().ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was not made from an OpenGL context"))
}

pub fn create_buffer(context: &Object<Context>, flags: cl_mem_flags, name: u32) -> Result<Handle> {
    let (gl, object) = (gl_of(context)?, GlObject { target: GL_ARRAY_BUFFER, name });
    super::check_kernel_access(flags)?;
    let (dma_buf, exported) = gl.export(object)?;
    let offset = exported.buffer_offset;
    ensure!(
        offset.is_multiple_of(Limits::BUFFER_ALIGNMENT),
        CL_OUT_OF_RESOURCES,
        "the buffer lies at the offset {offset}"
    );
    let memory = Buffer::import(&context.runtime, dma_buf.as_fd())?;
    let buffer = super::buffer_in(context, &memory, offset, exported.buffer_size)?;
    Ok(Memory::of_buffer(context, buffer, flags).imported_from(Some(Origin::Gl(object))).hand_out())
}

pub fn create_texture(
    context: &Object<Context>,
    flags: cl_mem_flags,
    target: u32,
    level: i32,
    name: u32,
) -> Result<Handle> {
    gl_of(context)?;
    // 1D, 3D, their arrays, buffers, and the faces of a cube.
    let is_other = matches!(target, 0x0de0 | 0x806f | 0x8c18 | 0x8c1a | 0x8c2a | 0x8515..=0x851a);
    ensure!(!is_other, CL_INVALID_OPERATION, "only 2D and rectangle textures can be shared, and not {target:#x}");
    ensure!(
        matches!(target, GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE),
        CL_INVALID_VALUE,
        "{target:#x} is no texture target"
    );
    ensure!(level == 0, CL_INVALID_MIP_LEVEL, "only level 0 can be shared");
    create_image(context, flags, GlObject { target, name })
}

pub fn create_renderbuffer(context: &Object<Context>, flags: cl_mem_flags, name: u32) -> Result<Handle> {
    create_image(context, flags, GlObject { target: GL_RENDERBUFFER, name })
}

fn create_image(context: &Object<Context>, flags: cl_mem_flags, object: GlObject) -> Result<Handle> {
    let gl = gl_of(context)?;
    super::check_kernel_access(flags)?;
    let (dma_buf, exported) = gl.export(object)?;
    let starts_the_memory = exported.first_level == 0 && exported.first_layer == 0;
    ensure!(starts_the_memory, CL_INVALID_OPERATION, "the texture is a view from the middle of another");

    let code = exported.internal_format;
    let storage = if object.target == GL_TEXTURE_2D { gl.storage_of(object.name)? } else { Storage::default() };
    let format = gl_formats::find(code, storage.fourcc);
    let unlisted = || error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "OpenCL has no format for OpenGL's {code:#x}");
    let (ty, size) = (ImageType::Image2d, [exported.size[0] as usize, exported.size[1] as usize, 1]);
    let format = formats::find(context, ty, flags, formats::format_code(format.ok_or_else(unlisted)?))
        .map_err(|refusal| refusal.with_code(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))?;
    image::check_size(context, ty, size)?;

    let modifier = exported.modifier;
    let tiling = super::tiling_of(modifier)
        .ok_or_else(|| error!(CL_INVALID_OPERATION, "the layout {modifier:#x} is unknown"))?;
    let placement = Placement { offset: storage.offset, pitches: [exported.stride as usize, 0], tiling: Some(tiling) };
    let memory = Buffer::import(&context.runtime, dma_buf.as_fd())?;
    let image = Image::placed(context, ImageDescription { ty, format, size }, &memory, placement)?;
    Ok(Memory::of_image(context, image, flags).imported_from(Some(Origin::Gl(object))).hand_out())
}

fn object_of(memory: &Memory) -> Result<GlObject> {
    match memory.origin {
        Some(Origin::Gl(object)) => Ok(object),
        _ => Err(error!(CL_INVALID_GL_OBJECT, "the memory object has no OpenGL object")),
    }
}

pub fn object_info(memory: &Object<Memory>, mut kind: Out<cl_gl_object_type>, mut name: Out<u32>) -> Result<()> {
    let object = object_of(memory)?;
    kind.set(match object.target {
        GL_ARRAY_BUFFER => CL_GL_OBJECT_BUFFER,
        GL_RENDERBUFFER => CL_GL_OBJECT_RENDERBUFFER,
        _ => CL_GL_OBJECT_TEXTURE2D,
    });
    name.set(object.name);
    Ok(())
}

pub fn texture_info(memory: &Object<Memory>, name: cl_gl_texture_info) -> Result<Answer> {
    let target = object_of(memory)?.target;
    ensure!(!matches!(target, GL_ARRAY_BUFFER | GL_RENDERBUFFER), CL_INVALID_GL_OBJECT, "the object is no texture");
    match name {
        CL_GL_TEXTURE_TARGET => Ok(Answer::uint(target)),
        CL_GL_MIPMAP_LEVEL => Ok(Answer::int(0)),
        _ => Err(unknown_query(name)),
    }
}

fn gl_objects(call: &Enqueue, objects: &[&Object<Memory>]) -> Result<Vec<GlObject>> {
    let check = |memory: &&Object<Memory>| {
        gl_of(&call.queue.context)?;
        call.check_context(&memory.context, "memory object")?;
        object_of(memory)
    };
    objects.iter().map(check).collect()
}

pub fn acquire(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    let names = gl_objects(&call, objects)?;
    // On any other thread this would race with the application's drawing, which must then have been finished.
    if let Some(gl) = call.queue.context.gl.as_ref().filter(|gl| gl.is_current()) {
        gl.flush(&names)?;
    }
    super::acquire(call, CL_COMMAND_ACQUIRE_GL_OBJECTS, objects)
}

pub fn release(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    gl_objects(&call, objects)?;
    super::release(call, CL_COMMAND_RELEASE_GL_OBJECTS)
}
