//! `cl_khr_external_memory_dma_buf`, and Beignet's calls. A plain client's only source of dma-bufs is the latter.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels, random};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{FdImage, HostMemory, ImageFormat, ImageShape, Rect};
use std::os::fd::{AsFd, OwnedFd};

cases![
    a_dma_buf_is_one_memory_in_two_contexts,
    a_dma_buf_outlives_all_but_its_last_holder,
    the_host_reaches_an_imported_buffer,
    an_exported_image_keeps_its_layout,
    an_image_lies_anywhere_in_a_dma_buf,
    invalid_imports_are_refused,
];

const RG: ImageFormat = [CL_RG, CL_UNORM_INT8];
const BYTES: usize = 3 * 4096;

/// A dma-buf with these bytes, whose buffer has gone.
fn dma_buf_of(it: &Fixture, bytes: &[u8]) -> Result<OwnedFd> {
    it.require("cl_khr_external_memory")?;
    it.require("cl_khr_external_memory_dma_buf")?;
    it.require_cruller()?;
    Ok(it.context.export_buffer(&it.context.buffer_from(bytes)?)?)
}

fn plus(bytes: &[u8], amount: u8) -> impl Iterator<Item = u8> {
    bytes.iter().map(move |byte| byte.wrapping_add(amount))
}

fn a_dma_buf_is_one_memory_in_two_contexts(it: &Fixture) -> Result<()> {
    let (bytes, other) = (random::<u8>(1, BYTES), Fixture::new(it.context.device())?);
    let dma_buf = dma_buf_of(it, &bytes)?;
    let device = it.context.device();
    let types = [CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR];
    expect_equal(&device.info(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR)?.values(), types)?;
    expect_equal(&device.platform_info(CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR)?.values(), types)?;

    let devices = [CL_MEM_DEVICE_HANDLE_LIST_KHR, device.raw().addr() as u64, CL_MEM_DEVICE_HANDLE_LIST_END_KHR];
    let [first, second] =
        [&devices[..], &[]].map(|more| it.context.import_buffer::<u8>(dma_buf.as_fd(), more, 0, BYTES));
    let (first, second) = (first?, second?);
    let properties = first.info(CL_MEM_PROPERTIES)?.values::<u64>();
    ensure!(properties.len() == 6 && properties[..3] == devices, "the properties are {properties:x?}");
    let acquired = it.context.acquire_external(&it.queue, &[first.raw(), second.raw()])?;
    expect_equal(&acquired.info(CL_EVENT_COMMAND_TYPE)?.values(), [CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR])?;
    // Each launch must see the one before it, though they name different objects.
    let increment = it.kernel(kernels!("shared.cl"), "increment")?;
    for buffer in [&first, &second, &first] {
        increment.set_args(&[buffer, buffer])?;
        it.queue.launch(&increment, [BYTES], &[])?;
    }
    it.context.release_external(&it.queue, &[first.raw(), second.raw()])?.wait()?;
    expect_equal(&other.queue.read(&other.context.buffer_from_fd::<u8>(dma_buf.as_fd(), BYTES)?)?, plus(&bytes, 3))
}

fn a_dma_buf_outlives_all_but_its_last_holder(it: &Fixture) -> Result<()> {
    let bytes = random::<u8>(2, BYTES);
    drop(dma_buf_of(it, &bytes)?);
    let descriptors = || std::fs::read_dir("/proc/self/fd").map(Iterator::count);
    let before = descriptors()?;
    let mut holder = it.context.buffer_from(&bytes)?;
    for _ in 0..20 {
        let dma_buf = it.context.export_buffer(&holder)?;
        drop(it.context.import_buffer::<u8>(dma_buf.as_fd(), &[], 0, BYTES)?);
        holder = it.context.buffer_from_fd(dma_buf.as_fd(), BYTES)?;
    }
    ensure!(descriptors()? < before + 10, "descriptors stay open");
    expect_equal(&it.queue.read(&holder)?, bytes)
}

fn the_host_reaches_an_imported_buffer(it: &Fixture) -> Result<()> {
    let mut bytes = random::<u8>(3, BYTES);
    let buffer = it.context.buffer_from_fd::<u8>(dma_buf_of(it, &bytes)?.as_fd(), BYTES - 1)?;
    bytes.pop();
    let queue = it.context.queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)?;
    let written = queue.write(&buffer, 1001, &[1, 2, 3])?;
    ensure!(written.time(CL_PROFILING_COMMAND_START)? <= written.time(CL_PROFILING_COMMAND_END)?, "time runs back");
    bytes[1001..1004].copy_from_slice(&[1, 2, 3]);
    queue.fill(&buffer, &[7, 8], 10..20, &[])?.wait()?;
    bytes[10..20].copy_from_slice(&[7, 8].repeat(5));
    queue.copy((&buffer, 5..25), (&buffer, 9001), &[])?.wait()?;
    bytes.copy_within(5..25, 9001);
    queue.map(&buffer.sub_buffer(0, 4096..5000)?, CL_MAP_READ | CL_MAP_WRITE, 3..90, <[u8]>::reverse)?;
    bytes[4099..4186].reverse();
    expect_equal(&queue.map(&buffer, CL_MAP_READ, 7..BYTES - 1, |mapped| mapped.to_vec())?, bytes[7..].to_vec())?;

    let (own, host) = (
        Rect { origin: [3, 1, 1], row_pitch: 50, slice_pitch: 500 },
        Rect { origin: [1, 0, 0], row_pitch: 8, slice_pitch: 16 },
    );
    let mut found = [0; 32];
    queue.read_rect((&buffer, own), (&mut found, host), [7, 2, 2])?;
    let row = |start: usize| [&[0], &bytes[start..start + 7]].concat();
    expect_equal(&found, [553, 603, 1053, 1103].into_iter().flat_map(row))?;
    expect_equal(&queue.read(&buffer)?, bytes)
}

fn an_exported_image_keeps_its_layout(it: &Fixture) -> Result<()> {
    drop(dma_buf_of(it, &[0])?);
    let (other, invert) = (Fixture::new(it.context.device())?, it.kernel(kernels!("shared.cl"), "invert")?);
    for (kind, extent) in [(CL_MEM_OBJECT_IMAGE2D, [71, 35, 1]), (CL_MEM_OBJECT_IMAGE2D_ARRAY, [19, 13, 3])] {
        for flags in [0, CL_MEM_ALLOC_HOST_PTR] {
            let (shape, texels) =
                (ImageShape::new(kind, extent), random::<u8>(4, 2 * extent.iter().product::<usize>()));
            let own = other.context.image(flags, RG, shape, None)?;
            other.queue.write_image(&own, own.whole(), &texels)?;
            let dma_buf = other.context.export_image(&own)?;
            let pitches = [own.image_info(CL_IMAGE_ROW_PITCH)?.value(), own.image_info(CL_IMAGE_SLICE_PITCH)?.value()];
            let image = it.context.import_image(dma_buf.as_fd(), RG, ImageShape { pitches, ..shape })?;
            it.context.acquire_external(&it.queue, &[image.raw()])?;
            expect_equal(&it.queue.read_image(&image, image.whole())?, texels.clone())?;
            if kind == CL_MEM_OBJECT_IMAGE2D {
                let source = it.context.image(0, RG, shape, None)?;
                it.queue.copy_image(&image, image.whole(), &source, [0; 3])?;
                it.queue.run(&invert, &[&image, &source], [extent[0], extent[1]])?;
                it.context.release_external(&it.queue, &[image.raw()])?.wait()?;
                let view = other.context.image(0, RG, ImageShape { pitches, ..shape }, Some(own.raw()))?;
                for image in [&own, &view] {
                    let mapped = other.queue.map_image(image, own.whole(), CL_MAP_READ, |rows| rows.concat())?;
                    expect_equal(&mapped, texels.iter().map(|byte| !byte))?;
                }
            }
        }
    }
    Ok(())
}

fn an_image_lies_anywhere_in_a_dma_buf(it: &Fixture) -> Result<()> {
    let mut bytes = random::<u8>(5, BYTES);
    let dma_buf = dma_buf_of(it, &bytes)?;
    // Its last row ends with the dma-buf, short of a whole pitch.
    let (width, height, pitch) = (21, 18, 54);
    let offset = BYTES - (height - 1) * pitch - 2 * width;
    let layout =
        FdImage { format: RG, offset: offset as u32, size: [width as u32, height as u32], row_pitch: pitch as u32 };
    let image = it.context.image_from_fd(dma_buf.as_fd(), layout)?;
    let source = it.context.image(0, RG, ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [width, height, 1]), None)?;
    it.queue.copy_image(&image, image.whole(), &source, [0; 3])?;
    it.queue.run(&it.kernel(kernels!("shared.cl"), "invert")?, &[&image, &source], [width, height])?;
    bytes[offset..].chunks_mut(pitch).flat_map(|row| &mut row[..2 * width]).for_each(|byte| *byte = !*byte);
    it.queue.map_image(&image, ([2, 3, 0], [4, 1, 1]), CL_MAP_WRITE, |mut rows| rows[0][1] = 9)?;
    bytes[offset + 3 * pitch + 5] = 9;
    it.queue.fill_image(&image, ([20, 17, 0], [1; 3]), [1f32.to_bits(), 0, 0, 0])?;
    bytes[BYTES - 2..].copy_from_slice(&[255, 0]);
    expect_equal(&it.queue.read(&it.context.buffer_from_fd::<u8>(dma_buf.as_fd(), BYTES)?)?, bytes)?;

    let refused = |layout, code| expect_error(it.context.image_from_fd(dma_buf.as_fd(), layout), code);
    refused(FdImage { offset: layout.offset + 16, ..layout }, CL_INVALID_IMAGE_SIZE)?;
    refused(FdImage { offset: !15, ..layout }, CL_INVALID_IMAGE_SIZE)?;
    refused(FdImage { size: [0, 1], ..layout }, CL_INVALID_IMAGE_SIZE)?;
    refused(FdImage { offset: 2, ..layout }, CL_INVALID_IMAGE_DESCRIPTOR)?;
    [40, 53, 1 << 31]
        .into_iter()
        .try_for_each(|row_pitch| refused(FdImage { row_pitch, ..layout }, CL_INVALID_IMAGE_DESCRIPTOR))?;
    refused(FdImage { format: [CL_RGB, CL_UNORM_SHORT_565], ..layout }, CL_IMAGE_FORMAT_NOT_SUPPORTED)
}

fn invalid_imports_are_refused(it: &Fixture) -> Result<()> {
    let (dma_buf, file) = (dma_buf_of(it, &[5; BYTES])?, tempfile::tempfile()?);
    let import = |more: &[u64], flags, len| it.context.import_buffer::<u8>(dma_buf.as_fd(), more, flags, len);
    expect_error(import(&[], 0, BYTES + 1), CL_INVALID_BUFFER_SIZE)?;
    expect_error(import(&[], CL_MEM_ALLOC_HOST_PTR, BYTES), CL_INVALID_VALUE)?;
    expect_error(import(&[CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), 0], 0, BYTES), CL_INVALID_PROPERTY)?;
    expect_error(import(&[CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(), 0], 0, BYTES), CL_INVALID_PROPERTY)?;
    expect_error(import(&[CL_MEM_DEVICE_HANDLE_LIST_KHR, 8, 0], 0, BYTES), CL_INVALID_DEVICE)?;
    expect_error(it.context.import_buffer::<u8>(file.as_fd(), &[], 0, 1), CL_INVALID_PROPERTY)?;
    expect_error(it.context.buffer_from_fd::<u8>(file.as_fd(), 1), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    expect_error(it.context.buffer_from_fd::<u8>(dma_buf.as_fd(), BYTES + 1), CL_INVALID_BUFFER_SIZE)?;
    let shape = ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [64, 97, 1]);
    expect_error(it.context.import_image(dma_buf.as_fd(), RG, shape), CL_INVALID_IMAGE_SIZE)?;

    let (own, other) = (it.context.buffer::<u8>(BYTES)?, Fixture::new(it.context.device())?);
    let imported = import(&[], 0, BYTES)?;
    expect_error(it.context.acquire_external(&it.queue, &[own.raw()]), CL_INVALID_MEM_OBJECT)?;
    expect_error(other.context.release_external(&other.queue, &[imported.raw()]), CL_INVALID_COMMAND_QUEUE)?;
    expect_error(it.context.export_buffer(&own.sub_buffer(0, 128..256)?), CL_INVALID_OPERATION)?;
    expect_error(
        it.context.export_buffer(&it.context.buffer_using(HostMemory::new(&[0; BYTES], 0))?),
        CL_INVALID_OPERATION,
    )?;
    ensure!(it.context.take_messages().concat().contains("used in place"), "no message names the cause");
    it.context.acquire_external(&it.queue, &[])?.wait()?;
    it.context.acquire_external(&it.queue, &[imported.raw()])?;
    expect_equal(&it.queue.read(&imported)?, [5; BYTES])
}
