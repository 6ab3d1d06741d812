//! Images as programs use them: through calls, from kernel to kernel, and in the memory of other objects.

use super::reference::{Format, Picture};
use super::{Kind, LINE, LINES, PLANE, PLANES, VOLUME, require_images, upload};
use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::Result;
use cruller_client::sys::*;
use cruller_client::{Arg, Image, ImageShape, Kernel};

cases![
    images_and_samplers_pass_through_calls,
    kernels_see_the_images_that_earlier_ones_wrote,
    kernels_know_the_sizes_and_formats_of_images,
    an_image_shares_the_rows_of_its_buffer,
    an_image_views_another_in_srgb,
    a_kernel_reads_as_many_images_as_the_device_says,
];

const UINTS: Format = Format([CL_RGBA, CL_UNSIGNED_INT32]);

fn kernel(it: &Fixture, name: &str) -> Result<Kernel> {
    require_images(it)?;
    it.kernel(kernels!("image_programs.cl"), name)
}

fn row_of_floats(it: &Fixture, values: impl Iterator<Item = f32>) -> Result<Image> {
    let bytes: Vec<_> = values.flat_map(|value| value.to_ne_bytes().repeat(4)).collect();
    let kind = Kind { extent: [bytes.len() / 16, 1, 1], ..PLANE };
    upload(it, CL_MEM_READ_WRITE, &Picture { kind, format: Format([CL_RGBA, CL_FLOAT]), bytes })
}

fn words(it: &Fixture, image: &Image) -> Result<Vec<u32>> {
    Ok(words_of(&it.queue.read_image(image, image.whole())?))
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

fn images_and_samplers_pass_through_calls(it: &Fixture) -> Result<()> {
    let kernel = kernel(it, "through_calls")?;
    let (a, b) = (row_of_floats(it, (100..130).map(|x| x as f32))?, row_of_floats(it, (200..220).map(|x| x as f32))?);
    let [even, odd] = [(); 2].map(|()| row_of_floats(it, [0.0; 25].into_iter()));
    let (even, odd, sampler) = (even?, odd?, it.context.sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)?);
    it.queue.run(&kernel, &[&a, &b, &sampler, &even, &odd], [50])?;
    let expected = |x: u32| match x % 3 {
        0 => 20_000 + if x < 20 { 200 + x } else { 0 },
        _ => 30_100 + x.min(29),
    };
    for (first, image) in [(0, &even), (1, &odd)] {
        expect_equal(&words(it, image)?, (first..50).step_by(2).flat_map(|x| [(expected(x) as f32).to_bits(); 4]))?;
    }
    Ok(())
}

/// What `add_row_above` makes of rows of so many words.
fn add_row_above(words: &[u32], row: usize) -> Vec<u32> {
    let above = |index: usize| index.checked_sub(row).map_or(0, |above| words[above]);
    (0..words.len()).map(|index| words[index].wrapping_add(above(index))).collect()
}

/// The launches are held back, so that a driver can put them into one submission.
fn kernels_see_the_images_that_earlier_ones_wrote(it: &Fixture) -> Result<()> {
    let (kernel, [width, height, _]) = (kernel(it, "add_row_above")?, PLANE.extent);
    let picture = Picture::random(PLANE, UINTS, 1);
    let images = [upload(it, CL_MEM_READ_WRITE, &picture)?, upload(it, CL_MEM_READ_WRITE, &picture)?];
    let mut expected = words_of(&picture.bytes);
    let gate = it.context.user_event()?;
    for step in 0..6 {
        kernel.set_args(&[&images[step % 2], &images[1 - step % 2]])?;
        it.queue.launch(&kernel, [width, height], &[&gate])?;
        expected = add_row_above(&expected, 4 * width);
    }
    gate.set_status(CL_COMPLETE)?;
    expect_equal(&words(it, &images[0])?, expected)
}

fn kernels_know_the_sizes_and_formats_of_images(it: &Fixture) -> Result<()> {
    let kernel = kernel(it, "describe")?;
    let images = [LINE, LINES, PLANE, PLANES, VOLUME].map(|kind| it.context.image(0, UINTS.0, kind.shape(), None));
    let images = images.into_iter().collect::<Result<Vec<_>, _>>()?;
    let args: Vec<_> = images.iter().map(|image| image as &dyn Arg).collect();
    expect_equal(&it.compute::<i32, 1>(&kernel, 14, &args, [1])?, [141, 37, 5, 37, 35, 19, 13, 19, 13, 5, 0, 5, 1, 1])
}

fn an_image_shares_the_rows_of_its_buffer(it: &Fixture) -> Result<()> {
    it.require("cl_khr_image2d_from_buffer")?;
    let (kernel, [width, height, _]) = (kernel(it, "add_row_above")?, PLANE.extent);
    let alignment = it.context.device().info(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)?.value::<u32>() as usize;
    let row = 4 * (width + 1).next_multiple_of(alignment);
    let (contents, background) = (random::<u32>(1, row * height), random::<u32>(2, row * height));
    let (source, target) = (it.context.buffer_from(&contents)?, it.context.buffer_from(&background)?);
    let shape = ImageShape { pitches: [4 * row, 0], ..PLANE.shape() };
    let [from, to] = [&source, &target].map(|buffer| it.context.image(0, UINTS.0, shape, Some(buffer.raw())));
    drop(source);
    it.queue.run(&kernel, &[&from?, &to?], [width, height])?;
    let sums = add_row_above(&contents, row);
    let expected = (0..sums.len()).map(|index| if index % row < 4 * width { sums[index] } else { background[index] });
    expect_equal(&it.queue.read(&target)?, expected)
}

fn an_image_views_another_in_srgb(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let source = "kernel void k(global float4 *out, read_only image2d_t i) { *out = read_imagef(i, (int2)(36, 34)); }";
    let picture = Picture::random(PLANE, Format([CL_RGBA, CL_UNORM_INT8]), 1);
    let (image, format) = (upload(it, CL_MEM_READ_WRITE, &picture)?, Format([CL_sRGBA, CL_UNORM_INT8]));
    let view = it.context.image(CL_MEM_READ_ONLY, format.0, PLANE.shape(), Some(image.raw()))?;
    let found: Vec<f32> = it.compute(&it.kernel(source, "k")?, 4, &[&view], [1])?;
    let expected = Picture { format, ..picture }.color([36, 34, 0]);
    let agrees = found.iter().zip(expected).all(|(&found, expected)| (f64::from(found) - expected).abs() < 0.004);
    anyhow::ensure!(agrees, "the colour is {found:?}, and should be {expected:?}");
    Ok(())
}

fn a_kernel_reads_as_many_images_as_the_device_says(it: &Fixture) -> Result<()> {
    require_images(it)?;
    // The results take one of the 128 parameters that every device has room for.
    let count = it.context.device().info(CL_DEVICE_MAX_READ_IMAGE_ARGS)?.value::<u32>().min(127) as usize;
    let parameters: String = (0..count).map(|n| format!(", read_only image2d_t i{n}")).collect();
    let body: String = (0..count).map(|n| format!("out[{n}] = read_imagef(i{n}, (int2)(0)).x;")).collect();
    let kernel = it.kernel(&format!("kernel void k(global float *out{parameters}) {{ {body} }}"), "k")?;
    let images = (0..count).map(|n| row_of_floats(it, [n as f32].into_iter())).collect::<Result<Vec<_>>>()?;
    let args: Vec<_> = images.iter().map(|image| image as &dyn Arg).collect();
    expect_equal(&it.compute(&kernel, count, &args, [1])?, (0..count).map(|n| n as f32))
}
