//! Creating images: with memory of their own, in the application's, or in that of a buffer, an image or a dma-buf.

use super::{Image, formats, planar};
use crate::context::Context;
use crate::error::{Result, ensure, error};
use crate::memory::{Memory, check_flags, check_host_pointer};
use crate::object::Object;
use crate::raw::{Handle, HostPointer, Properties};
use crate::sharing::external;
use cruller_abi::ImageType;
use cruller_runtime::{self as runtime, ImageDescription, Layout, Order};
use opencl_sys::*;

/// A `cl_image_desc`, with its memory object checked.
pub struct Descriptor<'a> {
    pub fields: cl_image_desc,
    pub parent: Option<&'a Object<Memory>>,
}

/// `clCreateImage2D` and `clCreateImage3D`. The latter gives a third size.
pub fn create_deprecated(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    size: &[usize],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: HostPointer,
) -> Result<Handle> {
    let depth = size.get(2).copied();
    ensure!(depth != Some(1), CL_INVALID_IMAGE_SIZE, "clCreateImage3D takes a depth of 2 or more");
    let fields = cl_image_desc {
        image_type: if depth.is_some() { CL_MEM_OBJECT_IMAGE3D } else { CL_MEM_OBJECT_IMAGE2D },
        image_width: size[0],
        image_height: size[1],
        image_depth: depth.unwrap_or(0),
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    let created =
        create(context, Properties::default(), flags, format, Some(Descriptor { fields, parent: None }), host);
    created.map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

pub fn create(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    descriptor: Option<Descriptor>,
    host: HostPointer,
) -> Result<Handle> {
    check_flags(flags)?;
    let dma_buf = external::dma_buf_in(context, &properties, flags)?;
    let format = format.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null"))?;
    formats::check_valid(format)?;
    let Descriptor { mut fields, parent } =
        descriptor.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null"))?;
    ensure!(
        dma_buf.is_none() || parent.is_none(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "both a dma-buf and a parent are given"
    );
    let plane = planar::chosen_plane(parent, &mut fields)?;
    let (ty, size) = shape(context, &fields, parent)?;
    let flags = parent.map_or(Ok(flags), |parent| parent.flags_of_child(flags))?;
    check_host_pointer(if parent.is_some() { 0 } else { flags }, &host)?;

    let is_planar = format.image_channel_order == CL_NV12_INTEL && parent.is_none() && dma_buf.is_none();
    let format = if is_planar { planar::LUMA } else { formats::find(context, ty, flags, format)? };
    let description = ImageDescription { ty, format, size };
    let limit = context.device.runtime.limits.max_allocation_bytes;
    let bytes = description.in_bytes(size).iter().product::<usize>();
    ensure!(bytes as u64 <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image has {bytes} bytes, of at most {limit}");

    if let Some(dma_buf) = dma_buf {
        let pitches = [fields.image_row_pitch, fields.image_slice_pitch];
        return external::create_image(context, properties, flags, description, pitches, dma_buf);
    }
    let pitches = pitches(&description, &fields, parent, !host.is_null())?;
    let image = match (plane, parent) {
        (Some(plane), _) => Image::new(planar::view(plane, format)?, pitches),
        (_, Some(parent)) if parent.image.is_some() => {
            Image::new(view_of_image(parent, description, pitches[0])?, pitches)
        }
        (_, Some(parent)) => Image::new(view_of_buffer(context, parent, description, pitches[0])?, pitches),
        _ if is_planar => planar::create(context, description, flags, pitches[0], host)?,
        _ => Image::new(with_memory(context, description, flags, pitches, host)?, pitches),
    };
    Ok(Memory::of_image(context, image, flags).with_properties(properties).within(parent, 0).hand_out())
}

fn shape(
    context: &Object<Context>,
    fields: &cl_image_desc,
    parent: Option<&Object<Memory>>,
) -> Result<(ImageType, [usize; 3])> {
    let code = fields.image_type;
    let ty = formats::image_type(code)
        .ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{code:#x} is no type of image"))?;
    let is_plain = fields.num_mip_levels == 0 && fields.num_samples == 0;
    ensure!(is_plain, CL_INVALID_IMAGE_DESCRIPTOR, "the numbers of mip levels and of samples must be 0");
    let parent_type = parent.map(|parent| parent.image.as_ref().map(|image| image.runtime.description.ty));
    let suits = match ty {
        ImageType::Image1dBuffer => parent_type == Some(None),
        ImageType::Image2d => matches!(parent_type, None | Some(None | Some(ImageType::Image2d))),
        _ => parent.is_none(),
    };
    let suits = suits && parent.is_none_or(|parent| parent.pipe.is_none());
    ensure!(suits, CL_INVALID_IMAGE_DESCRIPTOR, "the memory object, or its absence, does not suit this type of image");
    let is_foreign = parent.is_some_and(|parent| !parent.context.is(context));
    ensure!(!is_foreign, CL_INVALID_IMAGE_DESCRIPTOR, "the memory object is not of the image's context");

    let slices = if ty.is_array() { fields.image_array_size } else { fields.image_depth };
    let size = [
        fields.image_width,
        if ty.has_rows() { fields.image_height } else { 1 },
        if ty.has_slices() { slices } else { 1 },
    ];
    check_size(context, ty, size).map(|()| (ty, size))
}

pub fn check_size(context: &Context, ty: ImageType, size: [usize; 3]) -> Result<()> {
    let most = super::max_size(&context.device.runtime, ty);
    let fits = (0..3).all(|axis| (1..=most[axis]).contains(&size[axis]));
    ensure!(fits, CL_INVALID_IMAGE_SIZE, "the size {size:?} is not from [1, 1, 1] to {most:?}");
    Ok(())
}

/// The row pitch and the slice pitch of the image in the application's memory, or as if it were there.
fn pitches(
    description: &ImageDescription,
    fields: &cl_image_desc,
    parent: Option<&Object<Memory>>,
    has_host_memory: bool,
) -> Result<[usize; 2]> {
    let ([width, height, _], texel) = (description.in_bytes(description.size), description.format.texel_bytes());
    let has_slices = description.ty.has_slices();
    let (row, slice) = (fields.image_row_pitch, if has_slices { fields.image_slice_pitch } else { 0 });
    let may_have_pitches = has_host_memory || parent.is_some();
    ensure!(may_have_pitches || row | slice == 0, CL_INVALID_IMAGE_DESCRIPTOR, "pitches need a host pointer");
    let inherited = parent.and_then(|parent| parent.image.as_ref()).map(|image| image.pitches[0]);
    let row = if row == 0 { inherited.unwrap_or(width) } else { row };
    ensure!(
        row >= width && row.is_multiple_of(texel),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the row pitch {row} is not {width} or more bytes of whole texels"
    );
    let slice = if slice == 0 { row.saturating_mul(height) } else { slice };
    ensure!(
        slice / row >= height && slice.is_multiple_of(row) && slice < isize::MAX as usize / description.size[2],
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the slice pitch {slice} is not {height} or more whole rows of {row}, or is beyond all memory"
    );
    Ok([row, slice])
}

pub(super) fn with_memory(
    context: &Context,
    description: ImageDescription,
    flags: cl_mem_flags,
    [row_pitch, slice_pitch]: [usize; 2],
    host: HostPointer,
) -> Result<runtime::Image> {
    let host = host.spanning(slice_pitch * description.size[2]);
    let row_pitch = if description.ty == ImageType::Image1dArray { slice_pitch } else { row_pitch };
    let layout = Layout { offset: 0, row_pitch, slice_pitch };
    let is_for_maps = flags & CL_MEM_ALLOC_HOST_PTR != 0;
    Ok(match host {
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => {
            runtime::Image::using(&context.runtime, description, host, layout)?
        }
        _ => runtime::Image::new(&context.runtime, description, is_for_maps, host.map(|host| (host, layout)))?,
    })
}

fn view_of_buffer(
    context: &Context,
    parent: &Memory,
    description: ImageDescription,
    row_pitch: usize,
) -> Result<runtime::Image> {
    let (buffer, [width, height, _]) = (parent.buffer(), description.in_bytes(description.size));
    let row_pitch = if description.ty == ImageType::Image2d { row_pitch } else { width };
    if description.ty == ImageType::Image2d {
        let alignment = ImageDescription::ALIGNMENT * description.format.texel_bytes();
        let host_address = if parent.flags & CL_MEM_USE_HOST_PTR == 0 { 0 } else { buffer.host_address().addr() };
        ensure!(
            (row_pitch | host_address).is_multiple_of(alignment),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch {row_pitch} or the buffer's host pointer is no multiple of {alignment}"
        );
        let most = ImageDescription::MAX_ROW_PITCH;
        ensure!(row_pitch <= most, CL_INVALID_IMAGE_SIZE, "the row pitch {row_pitch} is above {most}");
    }
    let (bytes, room) = (row_pitch * height, buffer.size());
    ensure!(bytes <= room, CL_INVALID_IMAGE_SIZE, "the image has {bytes} bytes, and its buffer {room}");
    Ok(runtime::Image::over(&context.device.runtime, description, buffer.sub_buffer(0..bytes), row_pitch))
}

fn view_of_image(parent: &Memory, description: ImageDescription, row_pitch: usize) -> Result<runtime::Image> {
    use Order::*;
    let (flags, parent) = (parent.flags, parent.image()?);
    let (old, new) = (parent.runtime.description, description);
    let is_alike = old.size == new.size && [parent.pitches[0], parent.reported_pitches(flags)[0]].contains(&row_pitch);
    ensure!(is_alike, CL_INVALID_IMAGE_DESCRIPTOR, "the size or the pitch differs from that of the other image");
    let orders = (old.format.order, new.format.order);
    let is_compatible = old.format.channel_type == new.format.channel_type
        && (orders.0 == orders.1
            || matches!(orders, (Rgba, Srgba) | (Srgba, Rgba) | (Bgra, Sbgra) | (Sbgra, Bgra) | (R, Depth)));
    ensure!(is_compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{:?} is no view of {:?}", new.format, old.format);
    Ok(parent.runtime.viewed_as(new.format))
}
