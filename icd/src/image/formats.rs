//! Image types and formats, from the API's numbers.

use crate::context::Context;
use crate::error::{Result, ensure, error};
use crate::memory::check_flags;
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

/// Whether the specification defines this combination.
pub fn is_valid(format: cl_image_format) -> bool {
    let is_packed =
        matches!(format.image_channel_data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match format.image_channel_order {
        order if is_packed => order == CL_RGB || order == CL_RGBx,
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
        _ if flags & CL_MEM_READ_ONLY != 0 => ImageAccess::ReadOnly,
        _ => ImageAccess::WriteOnly,
    };
    Format::supported(context.device.runtime.hardware, ty, access)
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
    out.fill(supported(context, ty, flags).map(format_code).collect::<Vec<_>>().into_iter());
    Ok(())
}
