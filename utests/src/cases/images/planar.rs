//! `cl_intel_planar_yuv`.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels, random};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{HostMemory, ImageFormat, ImageShape};

cases![an_nv12_image_has_two_planes, invalid_nv12_images_are_refused];

const NV12: ImageFormat = [CL_NV12_INTEL, CL_UNORM_INT8];
const PLANES: [ImageFormat; 2] = [[CL_R, CL_UNORM_INT8], [CL_RG, CL_UNORM_INT8]];
const FLAGS: u64 = CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as u64;

fn plane_of([width, height]: [usize; 2]) -> ImageShape {
    ImageShape { unused_size: 1, ..ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [width, height, 1]) }
}

fn an_nv12_image_has_two_planes(it: &Fixture) -> Result<()> {
    it.require("cl_intel_planar_yuv")?;
    let listed = it.context.image_formats(CL_MEM_NO_ACCESS_INTEL.into(), CL_MEM_OBJECT_IMAGE2D)?;
    ensure!(listed.contains(&NV12), "NV12 is not listed");
    invert_planes(it, CL_MEM_COPY_HOST_PTR, 140)?;
    // The first pitch suits a GPU that uses the memory in place.
    [192, 134].into_iter().try_for_each(|pitch| invert_planes(it, CL_MEM_USE_HOST_PTR, pitch))
}

fn invert_planes(it: &Fixture, host_flag: u64, pitch: usize) -> Result<()> {
    let (width, height) = (132, 36);
    let bytes = random::<u8>(1, pitch * height * 3 / 2);
    let mut memory = HostMemory::new(&bytes, 0);
    let shape = ImageShape { pitches: [pitch, 0], ..plane_of([width, height]) };
    // SAFETY: the memory holds both planes, and outlives the images, whose commands all block.
    let source = unsafe { it.context.image_in(FLAGS | host_flag, NV12, shape, &mut memory) }?;
    let target = it.context.image(FLAGS, NV12, plane_of([width, height]), None)?;
    expect_equal(&target.image_info(CL_IMAGE_FORMAT)?.values(), NV12)?;

    let invert = it.kernel(kernels!("shared.cl"), "invert")?;
    for (index, plane) in bytes.chunks(pitch * height).enumerate() {
        let view = |whole| it.context.plane(CL_MEM_READ_WRITE, PLANES[index], whole, index);
        let (from, to, size) = (view(&source)?, view(&target)?, [width >> index, height >> index]);
        expect_equal(&to.whole().1[..2], size)?;
        it.queue.run(&invert, &[&to, &from], size)?;
        let integers = it.context.plane(CL_MEM_READ_WRITE, [PLANES[index][0], CL_UNSIGNED_INT8], &target, index)?;
        let expected = plane.chunks(pitch).flat_map(|row| &row[..width]).map(|byte| !byte);
        expect_equal(&it.queue.read_image(&integers, integers.whole())?, expected)?;
    }
    Ok(())
}

fn invalid_nv12_images_are_refused(it: &Fixture) -> Result<()> {
    it.require("cl_intel_planar_yuv")?;
    let create = |flags, size| it.context.image(flags, NV12, plane_of(size), None);
    expect_error(create(CL_MEM_READ_ONLY, [16, 16]), CL_INVALID_VALUE)?;
    expect_error(create(FLAGS, [18, 16]), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let most = it.context.device().info(CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL)?.value::<usize>();
    expect_error(create(FLAGS, [most + 4, 16]), CL_INVALID_IMAGE_SIZE)?;
    let whole = create(FLAGS, [16, 16])?;
    expect_error(it.queue.read_image(&whole, whole.whole()), CL_INVALID_OPERATION)?;
    expect_error(it.context.plane(CL_MEM_READ_WRITE, PLANES[1], &whole, 2), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let restricted = create(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, [16, 16])?;
    expect_error(it.context.plane(CL_MEM_READ_WRITE, PLANES[0], &restricted, 0), CL_INVALID_VALUE)
}
