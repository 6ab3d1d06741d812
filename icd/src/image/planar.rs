//! `cl_intel_planar_yuv`. An NV12 image is two images, and the application reaches it through views of them.

use super::Image;
use super::create::with_memory;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::object::Object;
use crate::raw::HostPointer;
use cruller_abi::ImageType;
use cruller_runtime::{self as runtime, ChannelType, Format, ImageDescription, Order};
use opencl_sys::*;

pub const LUMA: Format = Format { order: Order::R, channel_type: ChannelType::Unorm8 };

/// `luma` describes the first plane. In the application's memory, the second follows it at the same pitch.
pub fn create(
    context: &Context,
    luma: ImageDescription,
    flags: cl_mem_flags,
    row_pitch: usize,
    host: HostPointer,
) -> Result<Image> {
    let [width, height, _] = luma.size;
    ensure!(flags & CL_MEM_HOST_NO_ACCESS != 0, CL_INVALID_VALUE, "an NV12 image needs CL_MEM_HOST_NO_ACCESS");
    ensure!(luma.ty == ImageType::Image2d, CL_IMAGE_FORMAT_NOT_SUPPORTED, "an NV12 image has two dimensions");
    ensure!((width | height) % 4 == 0, CL_INVALID_IMAGE_DESCRIPTOR, "{width} by {height} is not in multiples of 4");
    ensure!(
        row_pitch.is_multiple_of(2),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the row pitch {row_pitch} splits a pair of U and V"
    );

    let chroma =
        ImageDescription { format: Format { order: Order::Rg, ..LUMA }, size: [width / 2, height / 2, 1], ..luma };
    let luma_bytes = row_pitch * height;
    let chroma = with_memory(context, chroma, flags, [row_pitch, luma_bytes / 2], host.skipping(luma_bytes))?;
    let luma = with_memory(context, luma, flags, [row_pitch, luma_bytes], host)?;
    // The destructor callbacks are the first plane's, and may free the memory of both.
    let first = luma.storage().clone();
    chroma.storage().on_destroy(move || drop(first));
    Ok(Image { chroma: Some(chroma), ..Image::new(luma, [row_pitch, luma_bytes]) })
}

/// The plane that a descriptor asks for, if its parent has planes. The descriptor then gets that plane's size.
pub fn chosen_plane<'a>(
    parent: Option<&'a Object<Memory>>,
    fields: &mut cl_image_desc,
) -> Result<Option<&'a runtime::Image>> {
    let Some(Image { runtime: luma, chroma: Some(chroma), .. }) = parent.and_then(|it| it.image.as_ref()) else {
        return Ok(None);
    };
    let index = fields.image_depth;
    ensure!(index < 2, CL_INVALID_IMAGE_DESCRIPTOR, "an NV12 image has no plane {index}");
    let plane = [luma, chroma][index];
    [fields.image_width, fields.image_height, _] = plane.description.size;
    Ok(Some(plane))
}

pub fn view(plane: &runtime::Image, format: Format) -> Result<runtime::Image> {
    let order = plane.description.format.order;
    let suits = format.order == order && matches!(format.channel_type, ChannelType::Unorm8 | ChannelType::Unsigned8);
    ensure!(suits, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the plane has {order:?} in unsigned bytes, and not {format:?}");
    Ok(plane.viewed_as(format))
}
