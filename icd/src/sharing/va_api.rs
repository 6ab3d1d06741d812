//! `cl_intel_va_api_media_sharing`: the planes of libva's surfaces, as images.

use super::Origin;
use super::libva::Display;
use crate::context::Context;
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, error};
use crate::image::{self, Image};
use crate::memory::{Memory, UNRESTRICTED};
use crate::object::Object;
use crate::platform::Platform;
use crate::raw::{Handle, ListOut};
use cruller_abi::ImageType;
use cruller_runtime::{Buffer, ChannelType, Format, ImageDescription, Order, Placement};
use opencl_sys::*;
use std::os::fd::AsFd;

// From `cl_va_api_media_sharing_intel.h`, which `opencl-sys` lacks.
const CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL: cl_int = -1098;
const CL_INVALID_VA_API_MEDIA_SURFACE_INTEL: cl_int = -1099;
const CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL: cl_int = -1100;
pub const CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL: cl_int = -1101;
const CL_VA_API_DISPLAY_INTEL: cl_uint = 0x4094;
const CL_PREFERRED_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4095;
const CL_ALL_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4096;
pub const CL_CONTEXT_VA_API_DISPLAY_INTEL: cl_context_properties = 0x4097;
pub const CL_MEM_VA_API_MEDIA_SURFACE_INTEL: cl_mem_info = 0x4098;
pub const CL_IMAGE_VA_API_PLANE_INTEL: cl_image_info = 0x4099;
const CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409a;
const CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409b;

pub struct Plane {
    surface: u32,
    /// Where the application had the surface's id. It is never followed again.
    pub surface_pointer: usize,
    pub index: u32,
}

pub fn plane_of(memory: &Memory) -> Result<&Plane> {
    match &memory.origin {
        Some(Origin::VaApi(plane)) => Ok(plane),
        _ => Err(error!(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "the memory object was not made from a VA surface")),
    }
}

/// The display of a new context, if it is on the context's GPU.
pub fn display_on(device: &Device, display: std::result::Result<Display, String>) -> Result<Display> {
    let display = display.map_err(|cause| error!(CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, "{cause}"))?;
    ensure!(is_on(&display, device), CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, "the VA display is on another GPU");
    Ok(display)
}

/// A machine has one integrated GPU, so its PCI id tells it from all others.
fn is_on(display: &Display, device: &Device) -> bool {
    let is_same = |gpu: cruller_drm::Gpu| {
        gpu.pci_id().is_ok_and(|id| id == device.runtime.hardware.pci_id()) && gpu.is_model() == device.is_model
    };
    display.gpu().is_some_and(is_same)
}

pub fn get_device_ids(
    platform: &Object<Platform>,
    [source, set]: [cl_uint; 2],
    open: impl FnOnce() -> std::result::Result<Display, String>,
    mut out: ListOut,
) -> Result<()> {
    ensure!(source == CL_VA_API_DISPLAY_INTEL, CL_INVALID_VALUE, "{source:#x} is no type of media adapter");
    let is_known = matches!(set, CL_PREFERRED_DEVICES_FOR_VA_API_INTEL | CL_ALL_DEVICES_FOR_VA_API_INTEL);
    ensure!(is_known, CL_INVALID_VALUE, "{set:#x} is no set of devices");
    out.check()?;
    let display = open();
    let devices = platform.devices_of_type(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    let found = devices.iter().find(|device| display.as_ref().is_ok_and(|display| is_on(display, device)));
    out.fill(found.map(|device| device.handle()).into_iter());
    display.map_err(|cause| error!(CL_DEVICE_NOT_FOUND, "{cause}"))?;
    ensure!(found.is_some(), CL_DEVICE_NOT_FOUND, "the VA display is on a GPU that is not the platform's");
    Ok(())
}

pub fn create_image(
    context: &Object<Context>,
    flags: cl_mem_flags,
    surface: Option<&u32>,
    index: u32,
) -> Result<Handle> {
    let invalid = |cause| error!(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "{cause}");
    let display = context.va_display.as_ref().ok_or_else(|| invalid("the context has no VA display".into()))?;
    // Intel's driver takes this flag too.
    super::check_kernel_access(flags & !UNRESTRICTED)?;
    let surface = surface.ok_or_else(|| invalid("the pointer to the surface is null".into()))?;
    let exported = display.export(*surface).map_err(invalid)?;

    let unlisted = |cause| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{cause}");
    let channel_type = match &exported.fourcc {
        b"NV12" => ChannelType::Unorm8,
        b"P010" => ChannelType::Unorm16,
        other => return Err(unlisted(format!("a surface of {} cannot be shared", other.escape_ascii()))),
    };
    let layer = exported.layers.get(index as usize).filter(|_| index < 2);
    let layer = layer.ok_or_else(|| error!(CL_INVALID_VALUE, "the surface has no plane {index}"))?;
    let (dma_buf, modifier) = &exported.objects[layer.object];
    let tiling = super::tiling_of(*modifier).ok_or_else(|| unlisted(format!("the layout {modifier:#x} is unknown")))?;

    let (order, step) = if index == 0 { (Order::R, 1) } else { (Order::Rg, 2) };
    let [width, height] = exported.size.map(|size| size.div_ceil(step) as usize);
    let (ty, size) = (ImageType::Image2d, [width, height, 1]);
    image::check_size(context, ty, size)?;
    let description = ImageDescription { ty, format: Format { order, channel_type }, size };
    let placement = Placement { offset: layer.offset, pitches: [layer.pitch, 0], tiling: Some(tiling) };
    let image = Buffer::import(&context.runtime, dma_buf.as_fd())
        .map_err(Into::into)
        .and_then(|memory| Image::placed(context, description, &memory, placement))
        .map_err(|error| invalid(error.cause))?;
    image.runtime.set_elsewhere(true);
    let plane = Plane { surface: *surface, surface_pointer: std::ptr::from_ref(surface).expose_provenance(), index };
    Ok(Memory::of_image(context, image, flags).imported_from(Some(Origin::VaApi(plane))).hand_out())
}

fn display_of(context: &Context) -> Result<&Display> {
    context.va_display.as_ref().ok_or_else(|| error!(CL_INVALID_CONTEXT, "the queue's context has no VA display"))
}

fn check_objects(call: &Enqueue, objects: &[&Object<Memory>], is_acquiring: bool) -> Result<()> {
    for memory in objects {
        display_of(&call.queue.context)?;
        plane_of(memory).map_err(|error| error.with_code(CL_INVALID_MEM_OBJECT))?;
        call.check_context(&memory.context, "image")?;
        match (is_acquiring, memory.image()?.runtime.is_elsewhere()) {
            (true, false) => {
                return Err(error!(CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL, "a plane is acquired already"));
            }
            (false, true) => return Err(cruller_runtime::Error::NotAcquired.into()),
            _ => {}
        }
    }
    Ok(())
}

fn set_elsewhere(objects: &[&Object<Memory>], is_elsewhere: bool) {
    objects.iter().flat_map(|memory| &memory.image).for_each(|image| image.runtime.set_elsewhere(is_elsewhere));
}

pub fn acquire(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    check_objects(&call, objects, true)?;
    // A VA driver may hold work back, and the kernel cannot wait for what it has not seen.
    for memory in objects.iter().filter(|_| !call.queue.context.user_synchronizes) {
        let finished = display_of(&memory.context)?.finish(plane_of(memory)?.surface);
        finished.map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}"))?;
    }
    super::acquire(call, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL, objects)?;
    set_elsewhere(objects, false);
    Ok(())
}

pub fn release(call: Enqueue, objects: &[&Object<Memory>]) -> Result<()> {
    check_objects(&call, objects, false)?;
    let queue = call.queue;
    // Whatever the application asks of libva next must come after all of this.
    let earlier = (!queue.context.user_synchronizes && !objects.is_empty()).then(|| call.all_before());
    super::release(call, CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL)?;
    set_elsewhere(objects, true);
    queue.context.runtime.sleep_until_ended(&earlier.unwrap_or_default());
    Ok(())
}
