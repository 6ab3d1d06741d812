//! Images, and what they and the device say about them.

mod create;
pub mod formats;
mod planar;
pub mod transfer;

pub use create::{Descriptor, check_size, create, create_deprecated};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, unknown_query};
use crate::memory::{Memory, NO_ACCESS};
use crate::sharing::va_api;
use cruller_abi::{ImageAccess, ImageType};
use cruller_runtime::{self as runtime, Buffer, ImageDescription, Placement};
use opencl_sys::*;
use std::sync::Arc;

/// The size of the largest texel.
const TEXEL_BYTES: usize = 16;

pub struct Image {
    pub runtime: Arc<runtime::Image>,
    /// Of rows and of slices, as the application gave them or would have by default.
    pitches: [usize; 2],
    /// The second plane of an NV12 image, of which `runtime` is the first.
    chroma: Option<runtime::Image>,
}

impl Image {
    fn new(image: runtime::Image, pitches: [usize; 2]) -> Self {
        Self { runtime: Arc::new(image), pitches, chroma: None }
    }

    /// An image in the memory of a dma-buf.
    pub fn placed(
        context: &Context,
        description: ImageDescription,
        memory: &Arc<Buffer>,
        placement: Placement,
    ) -> Result<Self> {
        let image = runtime::Image::placed(&context.device.runtime, description, memory, placement)?;
        let [row, slice] = image.shared_pitches().expect("it has a dma-buf");
        Ok(Self::new(image, [row, if description.ty.has_slices() { slice } else { row * description.size[1] }]))
    }

    pub fn is_planar(&self) -> bool {
        self.chroma.is_some()
    }

    /// An importer has no other way to learn those of what was exported.
    fn reported_pitches(&self, flags: cl_mem_flags) -> [usize; 2] {
        self.runtime.shared_pitches().filter(|_| flags & CL_MEM_USE_HOST_PTR == 0).unwrap_or(self.pitches)
    }

    /// What `CL_MEM_SIZE` reports.
    pub fn bytes(&self) -> usize {
        self.pitches[1] * self.runtime.description.size[2] + if self.is_planar() { self.pitches[1] / 2 } else { 0 }
    }
}

/// The image in `memory`, if a kernel's parameter of this type and access may have it.
pub fn as_argument(memory: &Memory, ty: ImageType, access: ImageAccess) -> Result<&Arc<runtime::Image>> {
    let image = &memory.image()?.runtime;
    let ImageDescription { ty: own, format, .. } = image.description;
    ensure!(own == ty, CL_INVALID_MEM_OBJECT, "the parameter is an {ty:?}, and the image an {own:?}");
    ensure!(
        !memory.image()?.is_planar(),
        CL_INVALID_ARG_VALUE,
        "kernels take the planes of an NV12 image, not the whole"
    );
    let forbidding = match access {
        ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
        ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
        ImageAccess::ReadWrite => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    };
    ensure!(
        memory.flags & (forbidding | NO_ACCESS) == 0,
        CL_INVALID_ARG_VALUE,
        "the image's flags forbid a {access:?} parameter"
    );
    ensure!(format.allows(access), CL_INVALID_ARG_VALUE, "a {access:?} parameter cannot have {format:?}");
    let suits = image.tiling_allows(&memory.context.device.runtime, access);
    ensure!(suits, CL_INVALID_ARG_VALUE, "on this GPU, a {access:?} parameter cannot have an X-tiled image");
    Ok(image)
}

pub fn info(memory: &Memory, name: cl_image_info) -> Result<Answer> {
    let image = memory.image()?;
    let ImageDescription { ty, format, size: [width, height, slices] } = image.runtime.description;
    let size_if = |applies: bool, size: usize| Answer::size(if applies { size } else { 0 });
    let order = if image.is_planar() { CL_NV12_INTEL } else { format.order as u32 };
    let pitches = image.reported_pitches(memory.flags);
    Ok(match name {
        CL_IMAGE_FORMAT => Answer::uints(&[order, format.channel_type as u32]),
        CL_IMAGE_ELEMENT_SIZE => Answer::size(format.texel_bytes()),
        CL_IMAGE_ROW_PITCH => Answer::size(pitches[0]),
        CL_IMAGE_SLICE_PITCH => size_if(ty.has_slices(), pitches[1]),
        CL_IMAGE_WIDTH => Answer::size(width),
        CL_IMAGE_HEIGHT => size_if(ty.has_rows(), height),
        CL_IMAGE_DEPTH => size_if(ty == ImageType::Image3d, slices),
        CL_IMAGE_ARRAY_SIZE => size_if(ty.is_array(), slices),
        CL_IMAGE_BUFFER => memory.parent().filter(|it| it.image.is_none()).map_or_else(Answer::null, Answer::handle),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Answer::uint(0),
        va_api::CL_IMAGE_VA_API_PLANE_INTEL => Answer::uint(va_api::plane_of(memory)?.index),
        _ => return Err(unknown_query(name)),
    })
}

/// A buffer image of the greatest width fits a buffer in any format.
fn max_size(device: &runtime::Device, ty: ImageType) -> [usize; 3] {
    let [width, height, depth] = ImageDescription::max_size(ty);
    [width.min(device.limits.max_allocation_bytes as usize / TEXEL_BYTES), height, depth]
}

pub fn device_limit(device: &runtime::Device, name: cl_device_info) -> Option<Answer> {
    let most = |ty, axis: usize| Answer::size(max_size(device, ty)[axis]);
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Answer::flag(true),
        // As many as fit the parameters.
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            Answer::uint(128)
        }
        // Samplers share one table of states, so a kernel may have more than the required number.
        CL_DEVICE_MAX_SAMPLERS => Answer::uint(16),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            Answer::uint(ImageDescription::ALIGNMENT as u32)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL => most(ImageType::Image2d, 0),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT | CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL => most(ImageType::Image2d, 1),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => most(ImageType::Image3d, 0),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => most(ImageType::Image3d, 1),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => most(ImageType::Image3d, 2),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => most(ImageType::Image1dBuffer, 0),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => most(ImageType::Image2dArray, 2),
        _ => return None,
    })
}
