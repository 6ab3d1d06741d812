//! Image types and formats, from the API's numbers.

use crate::context::Context;
use crate::error::{Result, ensure, error};
use crate::memory::{NO_ACCESS, check_flags};
use crate::raw::ListOut;
use cruller_abi::{ImageAccess, ImageType};
use cruller_runtime::Format;
use opencl_sys::*;

const TYPES: [(cl_mem_object_type, ImageType); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageType::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageType::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageType::Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageType::Image3d),
];

pub fn image_type(code: cl_mem_object_type) -> Option<ImageType> {
    TYPES.into_iter().find(|&(known, _)| known == code).map(|(_, ty)| ty)
}

pub fn type_code(ty: ImageType) -> cl_mem_object_type {
    TYPES.into_iter().find(|&(_, known)| known == ty).expect("every type is listed").0
}

pub fn format_code(format: Format) -> cl_image_format {
    cl_image_format { image_channel_order: format.order as u32, image_channel_data_type: format.channel_type as u32 }
}

pub fn check_valid(format: cl_image_format) -> Result<()> {
    let codes = [format.image_channel_order, format.image_channel_data_type];
    ensure!(is_valid(format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{codes:#x?} is no order and channel type");
    Ok(())
}

/// Whether the specification defines this combination.
fn is_valid(format: cl_image_format) -> bool {
    let is_packed =
        matches!(format.image_channel_data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match format.image_channel_order {
        order if is_packed => order == CL_RGB || order == CL_RGBx,
        CL_NV12_INTEL => format.image_channel_data_type == CL_UNORM_INT8,
        CL_RGBA if format.image_channel_data_type == CL_UNORM_INT_101010_2 => true,
        order => {
            ((CL_R..=CL_DEPTH).contains(&order) || (CL_sRGB..=CL_ABGR).contains(&order))
                && (CL_SNORM_INT8..=CL_FLOAT).contains(&format.image_channel_data_type)
        }
    }
}

/// The formats of images that are made with these flags.
pub fn supported(context: &Context, ty: ImageType, flags: cl_mem_flags) -> impl Iterator<Item = Format> {
    let access = match flags {
        _ if flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 => ImageAccess::ReadWrite,
        _ if flags & (CL_MEM_READ_ONLY | NO_ACCESS) != 0 => ImageAccess::ReadOnly,
        _ => ImageAccess::WriteOnly,
    };
    Format::supported(context.device.runtime.hardware, ty, access)
}

/// The format that these codes name, if images of this type and these flags can have it.
pub fn find(context: &Context, ty: ImageType, flags: cl_mem_flags, format: cl_image_format) -> Result<Format> {
    let codes @ [order, channel_type] = [format.image_channel_order, format.image_channel_data_type];
    let is_meant = |format: &Format| [format.order as u32, format.channel_type as u32] == codes;
    supported(context, ty, flags).find(is_meant).ok_or_else(|| {
        let cause = format!("order {order:#x} with channel type {channel_type:#x}");
        error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{cause} is not offered for this type of image and the flags {flags:#x}")
    })
}

pub fn list(
    context: &Context,
    flags: cl_mem_flags,
    ty: cl_mem_object_type,
    mut out: ListOut<cl_image_format>,
) -> Result<()> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let ty = image_type(ty).ok_or_else(|| error!(CL_INVALID_VALUE, "{ty:#x} is no type of image"))?;
    ensure!(out.room() != Some(0), CL_INVALID_VALUE, "the list has no room");
    let nv12 = cl_image_format { image_channel_order: CL_NV12_INTEL, image_channel_data_type: CL_UNORM_INT8 };
    let planar = (ty == ImageType::Image2d && flags & NO_ACCESS != 0).then_some(nv12);
    out.fill(supported(context, ty, flags).map(format_code).chain(planar).collect::<Vec<_>>().into_iter());
    Ok(())
}
