//! Intel's block reads and writes, of buffers and of images.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use crate::numbers;
use anyhow::{Context, Result};
use cruller_client::sys::*;
use cruller_client::{Bytes, ImageShape, NdRange};

/// The functions' suffix, the element's type and size, the counts of elements to try, and the extension.
type Kind = (&'static str, &'static str, usize, [usize; 3], &'static str);

const KINDS: [Kind; 5] = [
    ("", "uint", 4, [1, 8, 4], "cl_intel_subgroups"),
    ("_ui", "uint", 4, [2, 1, 8], "cl_intel_subgroups_short"),
    ("_uc", "uchar", 1, [1, 16, 2], "cl_intel_subgroups_char"),
    ("_us", "ushort", 2, [4, 8, 16], "cl_intel_subgroups_short"),
    ("_ul", "ulong", 8, [1, 8, 16], "cl_intel_subgroups_long"),
];
const WIDTHS: [usize; 3] = [8, 16, 32];
/// The image, whose texels are dwords.
const ROW_BYTES: usize = 288;
const ROWS: usize = 20;

pub fn cases() -> Vec<Case> {
    let case = |kind: Kind| {
        let run = move |it: &Fixture| {
            // Intel's compiler refuses the widest.
            let mut each = WIDTHS.into_iter().zip(kind.3).take(if it.is_cruller()? { 3 } else { 2 });
            each.try_for_each(|(width, count)| {
                blocks(it, kind, width, count).with_context(|| format!("{count} at {width}"))
            })
        };
        Case::generated(format!("sub_group.blocks.{}{}", kind.1, kind.0), run)
    };
    KINDS.map(case).into_iter().chain([Case::generated("sub_group.blocks.pointers".into(), pointers)]).collect()
}

/// Pointers that differ by sub-group, are aligned no more than they must be, or may be into either of two buffers.
fn pointers(it: &Fixture) -> Result<()> {
    it.require_all(&["cl_intel_subgroups_char", "cl_intel_subgroups_short"])?;
    let program = it.build(kernels!("sub_group_block_pointers.cl"))?;
    // The last read ends with the buffer, whose size is no multiple of 16.
    let contents = [5, 6].map(|seed| random::<u32>(seed, 4 * 128 + 1));
    let (first, second) = (it.context.buffer_from(&contents[0])?, it.context.buffer_from(&contents[1])?);
    let copy = |kernel, dwords| {
        it.compute::<u32, 1>(&program.kernel(kernel)?, dwords, &[&first, &second], NdRange::grouped([64], [32]))
    };
    for (kernel, dwords) in [("dwords", 512), ("words", 64), ("bytes", 32), ("shuffled", 192)] {
        expect_equal(&copy(kernel, dwords)?, contents[0][1..=dwords].iter().copied()).context(kernel)?;
    }
    expect_equal(&copy("either_buffer", 256)?, (0..256).map(|index| contents[index / 64 % 2][index + 1]))
}

fn blocks(it: &Fixture, (suffix, ty, size, _, extension): Kind, width: usize, count: usize) -> Result<()> {
    it.require(extension)?;
    let number = numbers::suffix(count);
    let access = match width == 16 && it.offers("__opencl_c_read_write_images")? && size != 4 {
        true => "-cl-std=CL3.0 -DREAD_ACCESS=read_write -DWRITE_ACCESS=read_write",
        false => "-DREAD_ACCESS=read_only -DWRITE_ACCESS=write_only",
    };
    let options = format!("-DT={ty} -DV={ty}{number} -DS={suffix}{number} -DWIDTH={width} {access}");
    let program = it.context.build(kernels!("sub_group_blocks.cl"), &options)?;
    let range = || NdRange::grouped([width], [width]);
    // For each byte that the work-items hold, in their order: its column and its row in the block.
    let places = (0..width * count * size).map(|at| (at / size / count * size + at % size, at / size % count));
    let places: Vec<(usize, usize)> = places.collect();
    let held = random::<u8>(3, places.len());
    let sent = it.context.buffer_from(&held)?;

    let contents = random::<u8>(4, ROW_BYTES * ROWS);
    let in_buffer = |&(column, row): &(usize, usize)| 16 + row * width * size + column;
    let source = it.context.buffer_from(&contents)?;
    let found = it.compute::<u8, 1>(&program.kernel("read_buffer")?, held.len(), &[&source], range())?;
    expect_equal(&found, places.iter().map(|place| contents[in_buffer(place)])).context("reading a buffer")?;
    let mut expected = vec![0; contents.len()];
    places.iter().zip(&held).for_each(|(place, &byte)| expected[in_buffer(place)] = byte);
    let found = it.compute::<u8, 1>(&program.kernel("write_buffer")?, expected.len(), &[&sent], range())?;
    expect_equal(&found, expected).context("writing a buffer")?;

    let format = [CL_R, CL_UNSIGNED_INT32];
    let shape = ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [ROW_BYTES / 4, ROWS, 1]);
    let image = it.context.image(CL_MEM_READ_WRITE, format, shape, None)?;
    // The second block hangs over the right and the bottom edge.
    for [left, top] in [[12, 3], [ROW_BYTES - 4, ROWS - 1]] {
        let at = [left as i32, top as i32];
        let at = Bytes(bytemuck::cast_slice(&at));
        it.queue.write_image(&image, image.whole(), &contents)?;
        let nearest = |&(column, row): &(usize, usize)| {
            (top + row).min(ROWS - 1) * ROW_BYTES + (left + column).min(ROW_BYTES - 4 + column % 4)
        };
        let found = it.compute::<u8, 1>(&program.kernel("read_image")?, held.len(), &[&image, &at], range())?;
        expect_equal(&found, places.iter().map(|place| contents[nearest(place)])).context("reading an image")?;

        let mut expected = contents.clone();
        let inside =
            places.iter().zip(&held).filter(|&(&(column, row), _)| left + column < ROW_BYTES && top + row < ROWS);
        inside.for_each(|(place, &byte)| expected[nearest(place)] = byte);
        it.queue.run(&program.kernel("write_image")?, &[&image, &sent, &at], range())?;
        expect_equal(&it.queue.read_image(&image, image.whole())?, expected).context("writing an image")?;
    }
    Ok(())
}
