//! Images and samplers. Host memory is packed unless a call takes pitches.

use crate::queue::enqueue;
use crate::sys::*;
use crate::{Arg, Buffer, Context, Event, HostMemory, Info, Kernel, Queue, Result, Value, check, create, object};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// A channel order and a channel data type.
pub type ImageFormat = [u32; 2];

#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: cl_mem_object_type,
    /// Along the axes of origins and regions: the index of a 1D array is the second.
    pub extent: [usize; 3],
    /// Of rows and of slices, in the memory that the image is made from.
    pub pitches: [usize; 2],
    /// Given for each size that this type of image does not use.
    pub unused_size: usize,
}

impl ImageShape {
    pub fn new(kind: cl_mem_object_type, extent: [usize; 3]) -> Self {
        Self { kind, extent, pitches: [0; 2], unused_size: 0 }
    }

    pub(crate) fn descriptor(self, parent: cl_mem) -> cl_image_desc {
        let Self { kind, extent, pitches, unused_size: unused } = self;
        let [image_height, image_depth, image_array_size] = match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [unused, unused, extent[1]],
            CL_MEM_OBJECT_IMAGE2D => [extent[1], unused, unused],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [extent[1], unused, extent[2]],
            CL_MEM_OBJECT_IMAGE3D => [extent[1], extent[2], unused],
            _ => [unused; 3],
        };
        cl_image_desc {
            image_type: kind,
            image_width: extent[0],
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: pitches[0],
            image_slice_pitch: pitches[1],
            num_mip_levels: 0,
            num_samples: 0,
            buffer: parent,
        }
    }
}

/// An origin and a region.
pub type ImageBox = ([usize; 3], [usize; 3]);

pub struct Image {
    pub(crate) raw: cl_mem,
    pub(crate) extent: [usize; 3],
}

object!(Image, clReleaseMemObject, clGetMemObjectInfo);

pub struct Sampler {
    raw: cl_sampler,
}

object!(Sampler, clReleaseSampler, clGetSamplerInfo);

impl Context {
    pub fn image_formats(&self, flags: cl_mem_flags, kind: cl_mem_object_type) -> Result<Vec<ImageFormat>> {
        let (mut formats, mut count) = (vec![[0; 2]; 1024], 0);
        // SAFETY: the list has the room that is stated, and a format is two `u32`s.
        check("clGetSupportedImageFormats", unsafe {
            clGetSupportedImageFormats(self.raw, flags, kind, 1024, formats.as_mut_ptr().cast(), &mut count)
        })?;
        formats.truncate(count as usize);
        Ok(formats)
    }

    /// An image with undefined contents, or in the memory of `parent`.
    pub fn image(&self, flags: u64, format: ImageFormat, shape: ImageShape, parent: Option<cl_mem>) -> Result<Image> {
        // SAFETY: there is no host memory.
        unsafe { self.create_image(flags, format, shape, parent.unwrap_or(null_mut()), null_mut()) }
    }

    /// # Safety
    /// `memory` holds the texels at the shape's pitches, and outlives the image and its commands.
    pub unsafe fn image_in(
        &self,
        flags: u64,
        format: ImageFormat,
        shape: ImageShape,
        memory: &mut HostMemory,
    ) -> Result<Image> {
        // SAFETY: the caller's promise.
        unsafe { self.create_image(flags, format, shape, null_mut(), memory.as_ptr().cast()) }
    }

    /// # Safety
    /// `host` is null, or as [`Self::image_in`] asks of its memory.
    unsafe fn create_image(
        &self,
        flags: cl_mem_flags,
        [image_channel_order, image_channel_data_type]: ImageFormat,
        shape: ImageShape,
        parent: cl_mem,
        host: *mut c_void,
    ) -> Result<Image> {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        let descriptor = shape.descriptor(parent);
        // SAFETY: the caller vouches for `host`.
        let raw = create("clCreateImage", |code| unsafe {
            clCreateImage(self.raw, flags, &format, &descriptor, host, code)
        })?;
        Ok(Image { raw, extent: shape.extent })
    }

    #[allow(deprecated, reason = "drivers of every version have this call")]
    pub fn sampler(&self, normalized: bool, addressing: cl_addressing_mode, filter: cl_filter_mode) -> Result<Sampler> {
        // SAFETY: the handle is live.
        create("clCreateSampler", |code| unsafe {
            clCreateSampler(self.raw, normalized.into(), addressing, filter, code)
        })
        .map(|raw| Sampler { raw })
    }
}

impl Image {
    /// Of one or two dimensions.
    pub(crate) fn adopt(raw: cl_mem) -> Result<Self> {
        let mut image = Self { raw, extent: [1; 3] };
        for (axis, name) in [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT].into_iter().enumerate() {
            image.extent[axis] = image.image_info(name)?.value::<usize>().max(1);
        }
        Ok(image)
    }

    pub fn image_info(&self, name: cl_image_info) -> Result<Info> {
        // SAFETY: the handle is live, and `query` passes room for `size` bytes.
        Info::query("clGetImageInfo", |size, value, ret| unsafe { clGetImageInfo(self.raw, name, size, value, ret) })
    }

    pub fn whole(&self) -> ImageBox {
        ([0; 3], self.extent)
    }

    fn bytes_of(&self, region: [usize; 3]) -> Result<usize> {
        Ok(self.image_info(CL_IMAGE_ELEMENT_SIZE)?.value::<usize>() * region.iter().product::<usize>())
    }
}

impl Arg for Image {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        Value(self.raw.expose_provenance()).set(kernel, index)
    }
}

impl Arg for Sampler {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        Value(self.raw.expose_provenance()).set(kernel, index)
    }
}

impl Queue {
    pub fn read_image(&self, image: &Image, (origin, region): ImageBox) -> Result<Vec<u8>> {
        let mut data = vec![0u8; image.bytes_of(region)?];
        let (origin, region, host) = (origin.as_ptr(), region.as_ptr(), data.as_mut_ptr().cast());
        // SAFETY: the call blocks, and `data` holds the region.
        unsafe { enqueue!([], clEnqueueReadImage(self.raw(), image.raw, CL_TRUE, origin, region, 0, 0, host)) }?;
        Ok(data)
    }

    pub fn write_image(&self, image: &Image, (origin, region): ImageBox, data: &[u8]) -> Result<Event> {
        assert_eq!(data.len(), image.bytes_of(region)?);
        let (origin, region, host) = (origin.as_ptr(), region.as_ptr(), data.as_ptr().cast_mut().cast());
        // SAFETY: the call blocks, and `data` holds the region.
        unsafe { enqueue!([], clEnqueueWriteImage(self.raw(), image.raw, CL_TRUE, origin, region, 0, 0, host)) }
    }

    pub fn copy_image(
        &self,
        source: &Image,
        (from, region): ImageBox,
        target: &Image,
        to: [usize; 3],
    ) -> Result<Event> {
        let [from, to, region] = [&from, &to, &region].map(|triple| triple.as_ptr());
        // SAFETY: the handles are live.
        unsafe { enqueue!([], clEnqueueCopyImage(self.raw(), source.raw, target.raw, from, to, region)) }
    }

    pub fn copy_to_buffer(&self, image: &Image, part: ImageBox, buffer: &Buffer<u8>, offset: usize) -> Result<Event> {
        let (origin, region) = (part.0.as_ptr(), part.1.as_ptr());
        // SAFETY: the handles are live.
        unsafe { enqueue!([], clEnqueueCopyImageToBuffer(self.raw(), image.raw, buffer.raw(), origin, region, offset)) }
    }

    pub fn copy_to_image(&self, buffer: &Buffer<u8>, offset: usize, image: &Image, part: ImageBox) -> Result<Event> {
        let (origin, region) = (part.0.as_ptr(), part.1.as_ptr());
        // SAFETY: the handles are live.
        unsafe { enqueue!([], clEnqueueCopyBufferToImage(self.raw(), buffer.raw(), image.raw, offset, origin, region)) }
    }

    /// `color` holds the bits of four floats or integers.
    pub fn fill_image(&self, image: &Image, (origin, region): ImageBox, color: [u32; 4]) -> Result<Event> {
        let (origin, region, color) = (origin.as_ptr(), region.as_ptr(), color.as_ptr().cast());
        // SAFETY: the handles are live, and the colour has four channels.
        unsafe { enqueue!([], clEnqueueFillImage(self.raw(), image.raw, color, origin, region)) }
    }

    /// Maps a box and hands `visit` its rows, in order.
    pub fn map_image<R>(
        &self,
        image: &Image,
        (origin, region): ImageBox,
        flags: cl_map_flags,
        visit: impl FnOnce(Vec<&mut [u8]>) -> R,
    ) -> Result<R> {
        let (mut row, mut slice, width) = (0, 0, image.bytes_of([region[0], 1, 1])?);
        // SAFETY: the handles are live.
        let address = create("clEnqueueMapImage", |code| unsafe {
            let (queue, origin, region) = (self.raw(), origin.as_ptr(), region.as_ptr());
            clEnqueueMapImage(
                queue,
                image.raw,
                CL_TRUE,
                flags,
                origin,
                region,
                &mut row,
                &mut slice,
                0,
                null(),
                null_mut(),
                code,
            )
        })?;
        if image.info(CL_MEM_TYPE)?.value::<u32>() == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            row = slice;
        }
        let starts = (0..region[2]).flat_map(|z| (0..region[1]).map(move |y| z * slice + y * row));
        // SAFETY: the rows are mapped until the call below, and do not overlap.
        let rows =
            starts.map(|start| unsafe { std::slice::from_raw_parts_mut(address.cast::<u8>().add(start), width) });
        let result = visit(rows.collect());
        // SAFETY: the address is that of the map.
        unsafe { enqueue!([], clEnqueueUnmapMemObject(self.raw(), image.raw, address)) }?.wait()?;
        Ok(result)
    }
}
