//! What images and samplers say about themselves, and the errors of their calls.

use super::{BUFFER, KINDS, Kind, LINES, PLANE, PLANES, VOLUME, require_images};
use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels, random};
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, ImageFormat, ImageShape};

cases![
    the_required_image_formats_are_offered,
    images_and_samplers_describe_themselves,
    an_image_ignores_the_sizes_that_it_does_not_use,
    invalid_images_and_samplers_are_refused,
    invalid_commands_on_images_are_refused,
    unsuitable_image_arguments_are_refused,
    maps_of_an_image_for_writing_do_not_overlap,
];

const BYTES: ImageFormat = [CL_RGBA, CL_UNORM_INT8];

fn the_required_image_formats_are_offered(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let types = [CL_UNORM_INT8, CL_UNORM_INT16].into_iter().chain(CL_SIGNED_INT8..=CL_FLOAT);
    let required: Vec<_> = types.map(|ty| [CL_RGBA, ty]).chain([[CL_BGRA, CL_UNORM_INT8]]).collect();
    for (kind, flags) in KINDS.into_iter().flat_map(|kind| [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].map(|it| (kind, it))) {
        let offered = it.context.image_formats(flags, kind.code)?;
        let is_optional =
            kind.code == VOLUME.code && flags == CL_MEM_WRITE_ONLY && !it.offers("cl_khr_3d_image_writes")?;
        let missing = required.iter().find(|format| !offered.contains(format) && !is_optional);
        ensure!(missing.is_none(), "{} images with flags {flags} lack {missing:x?}", kind.name);
    }
    expect_error(it.context.image_formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_BUFFER), CL_INVALID_VALUE)
}

fn images_and_samplers_describe_themselves(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let buffer = it.context.buffer::<u32>(200)?;
    let sizes = [[141, 0, 0, 0], [141, 0, 0, 0], [37, 0, 0, 5], [37, 35, 0, 0], [19, 13, 0, 5], [19, 13, 5, 0]];
    for (kind, expected) in KINDS.into_iter().zip(sizes) {
        let parent = (kind.code == BUFFER.code).then(|| buffer.raw());
        let image = it.context.image(0, BYTES, kind.shape(), parent)?;
        let names = [
            CL_IMAGE_WIDTH,
            CL_IMAGE_HEIGHT,
            CL_IMAGE_DEPTH,
            CL_IMAGE_ARRAY_SIZE,
            CL_IMAGE_ELEMENT_SIZE,
            CL_IMAGE_BUFFER,
        ];
        let found = names.iter().map(|&name| Ok(image.image_info(name)?.value())).collect::<Result<Vec<usize>>>()?;
        expect_equal(&found, expected.into_iter().chain([4, parent.map_or(0, |parent| parent.addr())]))?;
        expect_equal(&image.image_info(CL_IMAGE_FORMAT)?.values(), BYTES)?;
        expect_equal(&image.info(CL_MEM_TYPE)?.values(), [kind.code])?;
    }
    let sampler = it.context.sampler(true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR)?;
    expect_equal(&sampler.info(CL_SAMPLER_NORMALIZED_COORDS)?.values(), [CL_TRUE])?;
    expect_equal(&sampler.info(CL_SAMPLER_ADDRESSING_MODE)?.values(), [CL_ADDRESS_MIRRORED_REPEAT])?;
    expect_equal(&sampler.info(CL_SAMPLER_FILTER_MODE)?.values(), [CL_FILTER_LINEAR])
}

fn an_image_ignores_the_sizes_that_it_does_not_use(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let buffer = it.context.buffer::<u32>(200)?;
    let check = |kind: Kind| {
        let parent = (kind.code == BUFFER.code).then(|| buffer.raw());
        let image = it.context.image(0, BYTES, ImageShape { unused_size: 7, ..kind.shape() }, parent)?;
        let texels = random::<u8>(1, 4 * kind.extent.iter().product::<usize>());
        it.queue.write_image(&image, image.whole(), &texels)?;
        expect_equal(&it.queue.read_image(&image, image.whole())?, texels)
    };
    KINDS.into_iter().try_for_each(|kind| check(kind).with_context(|| format!("in a {} image", kind.name)))
}

fn invalid_images_and_samplers_are_refused(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let create = |flags, format, shape| it.context.image(flags, format, shape, None);
    let widest: usize = it.context.device().info(CL_DEVICE_IMAGE2D_MAX_WIDTH)?.value();
    expect_error(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, BYTES, PLANE.shape()), CL_INVALID_VALUE)?;
    expect_error(create(CL_MEM_USE_HOST_PTR, BYTES, PLANE.shape()), CL_INVALID_HOST_PTR)?;
    expect_error(create(0, [CL_RGBA, 0], PLANE.shape()), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    expect_error(create(0, [CL_RGBA, CL_UNORM_SHORT_565], PLANE.shape()), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    expect_error(create(0, BYTES, ImageShape::new(PLANE.code, [widest + 1, 1, 1])), CL_INVALID_IMAGE_SIZE)?;
    expect_error(create(0, BYTES, ImageShape::new(CL_MEM_OBJECT_BUFFER, [1; 3])), CL_INVALID_IMAGE_DESCRIPTOR)?;
    expect_error(create(0, BYTES, ImageShape { pitches: [256, 0], ..PLANE.shape() }), CL_INVALID_IMAGE_DESCRIPTOR)?;
    expect_error(create(0, BYTES, BUFFER.shape()), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let buffer = it.context.buffer_with_flags::<u32>(CL_MEM_READ_ONLY, 200)?;
    expect_error(it.context.image(CL_MEM_WRITE_ONLY, BYTES, BUFFER.shape(), Some(buffer.raw())), CL_INVALID_VALUE)?;
    expect_error(it.context.image(0, BYTES, VOLUME.shape(), Some(buffer.raw())), CL_INVALID_IMAGE_DESCRIPTOR)?;
    expect_error(it.context.sampler(true, CL_FILTER_LINEAR, CL_FILTER_LINEAR), CL_INVALID_VALUE)?;
    expect_error(it.context.sampler(true, CL_ADDRESS_CLAMP, 0), CL_INVALID_VALUE)
}

fn invalid_commands_on_images_are_refused(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let (image, lines) =
        (it.context.image(0, BYTES, PLANES.shape(), None)?, it.context.image(0, BYTES, LINES.shape(), None)?);
    for part in [([1, 0, 0], PLANES.extent), ([0; 3], [1, 0, 1]), ([0, 0, 5], [1; 3]), ([usize::MAX, 0, 0], [2, 1, 1])]
    {
        expect_error(it.queue.read_image(&image, part), CL_INVALID_VALUE)?;
        expect_error(it.queue.fill_image(&image, part, [0; 4]), CL_INVALID_VALUE)?;
    }
    expect_error(it.queue.read_image(&lines, ([0, 0, 1], [1; 3])), CL_INVALID_VALUE)?;
    expect_error(it.queue.copy_image(&image, ([0; 3], [4, 4, 2]), &image, [3, 3, 1]), CL_MEM_COPY_OVERLAP)?;
    it.queue.copy_image(&image, ([0; 3], [4, 4, 2]), &image, [4, 3, 1])?;
    let floats = it.context.image(CL_MEM_HOST_NO_ACCESS, [CL_RGBA, CL_FLOAT], PLANES.shape(), None)?;
    expect_error(it.queue.copy_image(&image, image.whole(), &floats, [0; 3]), CL_IMAGE_FORMAT_MISMATCH)?;
    expect_error(it.queue.read_image(&floats, floats.whole()), CL_INVALID_OPERATION)?;
    expect_error(it.queue.map_image(&floats, floats.whole(), CL_MAP_WRITE, |_| ()), CL_INVALID_OPERATION)?;

    let buffer = it.context.buffer::<u8>(4 * 141)?;
    expect_error(it.queue.copy_to_buffer(&image, image.whole(), &buffer, 0), CL_INVALID_VALUE)?;
    let line = it.context.image(0, BYTES, BUFFER.shape(), Some(buffer.raw()))?;
    expect_error(it.queue.copy_to_image(&buffer, 4, &line, ([0; 3], [1; 3])), CL_INVALID_MEM_OBJECT)
}

fn unsuitable_image_arguments_are_refused(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let kernel = it.kernel(kernels!("image_programs.cl"), "through_calls")?;
    let image = |flags, shape| it.context.image(flags, BYTES, shape, None);
    expect_error(image(CL_MEM_WRITE_ONLY, PLANE.shape())?.set(&kernel, 0), CL_INVALID_ARG_VALUE)?;
    expect_error(image(CL_MEM_READ_ONLY, PLANE.shape())?.set(&kernel, 3), CL_INVALID_ARG_VALUE)?;
    expect_error(it.context.buffer::<u8>(4)?.set(&kernel, 0), CL_INVALID_MEM_OBJECT)?;
    expect_error(image(0, VOLUME.shape())?.set(&kernel, 0), CL_INVALID_MEM_OBJECT)?;
    expect_error(0u64.set(&kernel, 0), CL_INVALID_MEM_OBJECT)?;
    expect_error(0u64.set(&kernel, 2), CL_INVALID_SAMPLER)?;
    expect_error(0u32.set(&kernel, 2), CL_INVALID_ARG_SIZE)
}

fn maps_of_an_image_for_writing_do_not_overlap(it: &Fixture) -> Result<()> {
    require_images(it)?;
    let image = it.context.image(0, BYTES, PLANE.shape(), None)?;
    let map = |x| it.queue.map_image(&image, ([x, 0, 0], [8, 8, 1]), CL_MAP_WRITE, |_| ());
    let [overlapping, beside] = it.queue.map_image(&image, ([0; 3], [8, 8, 1]), CL_MAP_WRITE, |_| [7, 8].map(map))?;
    beside?;
    expect_error(overlapping, CL_INVALID_OPERATION)
}
