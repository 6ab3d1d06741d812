//! Reads, writes, copies, fills and maps of images. Each case also checks that the texels around a region stay.

use super::reference::{Class, Color, Format, Picture};
use super::{BUFFER, KINDS, Kind, check_formats, require_images, upload};
use crate::fixture::{Case, Fixture, expect_equal, random};
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Event, HostMemory, Image, ImageBox, ImageShape};

type Check = fn(&Fixture, Picture) -> Result<()>;

pub fn cases() -> Vec<Case> {
    let checks: [(_, Check); 6] = [
        ("copy", copy),
        ("copy_with_buffer", copy_with_buffer),
        ("fill", fill),
        ("fill_saturated", fill_saturated),
        ("map", map),
        ("host_memory", host_memory),
    ];
    let case = |kind: Kind, (name, check): (&str, Check)| {
        let (every_format, only_cruller) = (name.starts_with("fill"), name == "fill_saturated");
        Case::generated(format!("image.{name}.{}", kind.name), move |it| {
            require_images(it)?;
            if only_cruller {
                it.require_cruller()?;
            }
            let mut formats: Vec<_> =
                it.context.image_formats(CL_MEM_READ_ONLY, kind.code)?.into_iter().map(Format).collect();
            formats.retain(|format| format.bytes() > 0);
            if !every_format {
                formats.sort_by_key(|format| format.bytes());
                formats.dedup_by_key(|format| format.bytes());
            }
            check_formats(kind, &formats, |picture| check(it, picture))
        })
    };
    let pairs = KINDS.into_iter().flat_map(|kind| checks.map(|check| (kind, check)));
    let applies = |(kind, (name, _)): &(Kind, (&str, _))| kind.code != BUFFER.code || *name != "host_memory";
    pairs.filter(applies).map(|(kind, check)| case(kind, check)).collect()
}

/// Some boxes of an image: ragged, aligned to 16 texels, and all of it.
fn boxes(extent: [usize; 3]) -> [ImageBox; 3] {
    let origin = extent.map(|size| (size - 1).min(size / 4 + 1));
    let ragged = (origin, [0, 1, 2].map(|axis| (extent[axis] - origin[axis] - 1).max(1)));
    [ragged, ([0; 3], [16, extent[1], extent[2]]), ([0; 3], extent)]
}

/// Runs a command on an idle queue, then again behind a user event: drivers take different paths for the two.
fn both_ways(
    it: &Fixture,
    mut check: impl FnMut(&dyn Fn(&dyn Fn() -> cruller_client::Result<Event>) -> Result<()>) -> Result<()>,
) -> Result<()> {
    check(&|command| Ok(command()?.wait()?))?;
    check(&|command| {
        let gate = it.context.user_event()?;
        it.queue.barrier(&[&gate])?;
        let event = command();
        gate.set_status(CL_COMPLETE)?;
        Ok(event?.wait()?)
    })
}

fn expect_contents(it: &Fixture, image: &Image, picture: &Picture) -> Result<()> {
    expect_equal(&it.queue.read_image(image, image.whole())?, picture.bytes.clone())
}

/// To an image of each type, as far as both have room.
fn copy(it: &Fixture, picture: Picture) -> Result<()> {
    let source = upload(it, CL_MEM_READ_ONLY, &picture)?;
    for kind in KINDS {
        if !it.context.image_formats(CL_MEM_READ_ONLY, kind.code)?.contains(&picture.format.0) {
            continue;
        }
        both_ways(it, |run| {
            let mut expected = Picture::random(kind, picture.format, 2);
            let target = upload(it, CL_MEM_READ_ONLY, &expected)?;
            let ((from, most), (to, room)) = (boxes(picture.kind.extent)[0], boxes(kind.extent)[0]);
            let region = [0, 1, 2].map(|axis| most[axis].min(room[axis]));
            run(&|| it.queue.copy_image(&source, (from, region), &target, to))?;
            expected.set((to, region), &picture.get((from, region)));
            expect_contents(it, &target, &expected).with_context(|| format!("in a {} image", kind.name))
        })?;
    }
    Ok(())
}

fn copy_with_buffer(it: &Fixture, mut picture: Picture) -> Result<()> {
    let image = upload(it, CL_MEM_READ_ONLY, &picture)?;
    for (part, texels_before) in boxes(picture.kind.extent).into_iter().zip([3, 16, 0]) {
        both_ways(it, |run| {
            let (texels, offset) = (picture.get(part), texels_before * picture.format.bytes());
            let mut bytes = random::<u8>(fastrand::Rng::with_seed(texels[0].into()).u64(..), offset + texels.len() + 7);
            let (source, target) = (it.context.buffer_from(&bytes)?, it.context.buffer_from(&bytes)?);
            run(&|| it.queue.copy_to_buffer(&image, part, &target, offset))?;
            run(&|| it.queue.copy_to_image(&source, offset, &image, part))?;
            picture.set(part, &bytes[offset..][..texels.len()]);
            bytes[offset..][..texels.len()].copy_from_slice(&texels);
            expect_equal(&it.queue.read(&target)?, bytes)?;
            expect_equal(&it.queue.read_image(&image, part)?, picture.get(part))?;
            expect_contents(it, &image, &picture)
        })?;
    }
    Ok(())
}

/// With a colour in the range of every format, which may be rounded either way.
fn fill(it: &Fixture, picture: Picture) -> Result<()> {
    let color = match picture.format.class() {
        Class::Float => [0.3125, 0.625, 0.125, 0.875],
        Class::Signed => [-5.0, 100.0, -128.0, 17.0],
        Class::Unsigned => [5.0, 100.0, 255.0, 17.0],
    };
    fill_with(it, &picture, color, 2.0 * picture.format.precision())
}

/// The colour is rounded and saturated as `write_image*` does it. The specification says only that it is converted.
fn fill_saturated(it: &Fixture, picture: Picture) -> Result<()> {
    let color = match picture.format.class() {
        Class::Float => [0.3125, -0.625, 1.5, 0.875],
        Class::Signed => [-5.0, 300.0, -70_000.0, 17.0],
        Class::Unsigned => [5.0, 300.0, 70_000.0, 17.0],
    };
    fill_with(it, &picture, color, picture.format.precision())
}

fn fill_with(it: &Fixture, picture: &Picture, color: Color, tolerance: f64) -> Result<()> {
    let (format, part) = (picture.format, boxes(picture.kind.extent)[0]);
    both_ways(it, |run| {
        let (image, mut expected) = (upload(it, CL_MEM_READ_ONLY, picture)?, picture.clone());
        run(&|| it.queue.fill_image(&image, part, color.map(|it| format.class().bits(it))))?;
        let texel = it.queue.read_image(&image, (part.0, [1; 3]))?;
        let (found, wanted) = (format.decode(&texel), format.saturate(color));
        let agrees = (0..4).all(|it| (found[it] - wanted[it]).abs() <= tolerance);
        ensure!(agrees, "the colour is {found:?}, and should be {wanted:?}");
        expected.set(part, &texel.repeat(part.1.iter().product()));
        expect_contents(it, &image, &expected)
    })
}

fn map(it: &Fixture, picture: Picture) -> Result<()> {
    let host_flag = if picture.kind.code == BUFFER.code { 0 } else { CL_MEM_ALLOC_HOST_PTR };
    [0, host_flag]
        .into_iter()
        .try_for_each(|flag| check_maps(it, &upload(it, CL_MEM_READ_ONLY | flag, &picture)?, &mut picture.clone()))
}

fn check_maps(it: &Fixture, image: &Image, picture: &mut Picture) -> Result<()> {
    let all_flags = [CL_MAP_WRITE_INVALIDATE_REGION, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_READ];
    for (part, flags) in boxes(picture.kind.extent).into_iter().zip(all_flags) {
        let (old, new) = (picture.get(part), Picture::random(picture.kind, picture.format, flags + 10).get(part));
        let (seen, count) = it.queue.map_image(image, part, flags, |mut rows| {
            let seen = rows.iter().flat_map(|row| row.to_vec()).collect::<Vec<_>>();
            if flags != CL_MAP_READ {
                rows.iter_mut().flat_map(|row| row.iter_mut()).zip(&new).for_each(|(byte, &new)| *byte = new);
                picture.set(part, &new);
            }
            (seen, image.info(CL_MEM_MAP_COUNT))
        })?;
        ensure!(count?.value::<u32>() == 1, "the map is not counted");
        if flags & CL_MAP_READ != 0 {
            expect_equal(&seen, old)?;
        }
        expect_contents(it, image, picture)?;
    }
    Ok(())
}

/// With padded rows and slices, at addresses that a GPU can and cannot use in place.
fn host_memory(it: &Fixture, picture: Picture) -> Result<()> {
    let ([width, height, depth], texel) = (picture.kind.extent, picture.format.bytes());
    let has_rows = picture.kind.dimensions > 1;
    for (flag, row_texels, misalignment) in
        [(CL_MEM_COPY_HOST_PTR, width + 3, 0), (CL_MEM_USE_HOST_PTR, 192, 0), (CL_MEM_USE_HOST_PTR, width + 1, texel)]
    {
        let row = row_texels * texel;
        let slice = row * if has_rows { height + 2 } else { 2 };
        let start = |y, z| if has_rows { z * slice + y * row } else { y * slice };
        let mut padded = vec![0; slice * height.max(depth)];
        for [_, y, z] in Picture::positions(([0; 3], [1, height, depth])) {
            padded[start(y, z)..][..width * texel].copy_from_slice(&picture.get(([0, y, z], [width, 1, 1])));
        }
        let has_slices = depth > 1 || !has_rows && height > 1;
        let shape = ImageShape { pitches: [row, if has_slices { slice } else { 0 }], ..picture.kind.shape() };
        let mut memory = HostMemory::new(&padded, misalignment);
        // SAFETY: the memory holds the texels, and is dropped after the image, whose commands all block.
        let image = unsafe { it.context.image_in(CL_MEM_READ_ONLY | flag, picture.format.0, shape, &mut memory) }?;
        expect_contents(it, &image, &picture)?;
        check_maps(it, &image, &mut picture.clone())?;
        if flag == CL_MEM_USE_HOST_PTR {
            let part @ ([x, y, z], _) = boxes(picture.kind.extent)[0];
            let address = it.queue.map_image(&image, part, CL_MAP_READ, |rows| rows[0].as_ptr().addr())?;
            ensure!(address == memory.as_ptr().addr() + start(y, z) + x * texel, "the map is not in the host memory");
        }
    }
    Ok(())
}
