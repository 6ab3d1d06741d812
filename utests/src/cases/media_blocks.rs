//! `cl_intel_media_block_io`.

use crate::fixture::{Case, Fixture, expect_equal, expect_error, kernels, random};
use crate::numbers;
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Bytes, ImageShape, NdRange};

/// The element's type and size, the functions' suffix, and the image's channel type, whose texels are as large.
type Element = (&'static str, usize, &'static str, cl_channel_type);

const UCHAR: Element = ("uchar", 1, "uc", CL_UNSIGNED_INT8);
const USHORT: Element = ("ushort", 2, "us", CL_UNSIGNED_INT16);
const UINT: Element = ("uint", 4, "ui", CL_UNSIGNED_INT32);

/// The sub-group's size, the elements of each work-item, and the region's width in bytes and its height.
type Shape = [usize; 4];

/// Regions that fill their work-items' vectors, and smaller ones.
const PLAIN: [(Element, [Shape; 5]); 3] = [
    (UCHAR, [[8, 1, 4, 2], [16, 2, 8, 3], [8, 4, 32, 1], [32, 8, 4, 64], [16, 16, 16, 16]]),
    (USHORT, [[16, 1, 4, 8], [32, 2, 16, 7], [8, 4, 32, 2], [16, 8, 8, 32], [8, 16, 32, 5]]),
    (UINT, [[16, 1, 4, 16], [16, 2, 32, 3], [16, 4, 16, 12], [8, 8, 32, 8], [32, 2, 8, 28]]),
];
/// The hardware pads these rows to a power of two, and the specification does not.
const PADDED: [(Element, [Shape; 2]); 3] = [
    (UCHAR, [[16, 16, 12, 16], [8, 8, 20, 3]]),
    (USHORT, [[8, 16, 28, 8], [32, 2, 24, 5]]),
    (UINT, [[16, 4, 24, 8], [8, 2, 12, 5]]),
];
/// The work-items hold only the start of these.
const OVERSIZED: [(Element, [Shape; 2]); 3] = [
    (UCHAR, [[8, 1, 32, 2], [16, 2, 12, 9]]),
    (USHORT, [[8, 2, 8, 20], [16, 2, 20, 8]]),
    (UINT, [[8, 1, 4, 64], [32, 1, 28, 8]]),
];

const ROW_BYTES: usize = 64;
const ROWS: usize = 70;

pub fn cases() -> Vec<Case> {
    let case = |kind: &str, element: Element, shapes: Vec<Shape>| {
        Case::generated(format!("sub_group.media_{kind}.{}", element.0), move |it| {
            shapes.iter().try_for_each(|&shape| region(it, element, shape).with_context(|| format!("{shape:?}")))
        })
    };
    let plain = PLAIN.map(|(element, shapes)| case("block", element, shapes.into()));
    let padded = PADDED.map(|(element, shapes)| case("padded", element, shapes.into()));
    let oversized = OVERSIZED.map(|(element, shapes)| case("oversized", element, shapes.into()));
    let others = [
        Case::generated("sub_group.media_edges".into(), edges_of_chosen_images),
        Case::generated("sub_group.media_refusals".into(), refusals),
    ];
    [&plain[..], &padded, &oversized, &others].concat()
}

fn region(it: &Fixture, (ty, size, suffix, channel): Element, [lanes, count, width, height]: Shape) -> Result<()> {
    it.require("cl_intel_media_block_io")?;
    let number = numbers::suffix(count);
    let access = match count == 2 && it.offers("__opencl_c_read_write_images")? {
        true => "-cl-std=CL3.0 -DREAD_ACCESS=read_write -DWRITE_ACCESS=read_write",
        false => "-DREAD_ACCESS=read_only -DWRITE_ACCESS=write_only",
    };
    let columns = width / size;
    let options = format!("-DV={ty}{number} -DS={suffix}{number} -DWIDTH={lanes} -DCOLUMNS={columns} -DROWS={height}");
    let program = it.context.build(kernels!("media_blocks.cl"), &format!("{options} {access}"))?;
    let range = || NdRange::grouped([lanes], [lanes]);
    // For each byte that the work-items hold and that lies in the region: its index, its column and its row.
    let place = |at: usize| {
        let in_order = (at / size % count * lanes + at / size / count) * size + at % size;
        (in_order < width * height).then_some((at, in_order % width, in_order / width))
    };
    let held = random::<u8>(3, lanes * count * size);
    let places: Vec<_> = (0..held.len()).filter_map(place).collect();
    let (sent, contents) = (it.context.buffer_from(&held)?, random::<u8>(4, ROW_BYTES * ROWS));
    let shape = ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [ROW_BYTES / size, ROWS, 1]);
    let image = it.context.image(CL_MEM_READ_WRITE, [CL_R, channel], shape, None)?;

    for at @ [left, top] in [[12, 3], [ROW_BYTES as i32 - 4, ROWS as i32 - 1], [-4, -1]] {
        // The byte of the nearest texel, and whether that is the byte itself.
        let nearest = |column: usize, row: usize| {
            let (x, y) = (left + column as i32, top + row as i32);
            let near_x = (x - (column % size) as i32).clamp(0, (ROW_BYTES - size) as i32) + (column % size) as i32;
            let near_y = y.clamp(0, ROWS as i32 - 1);
            (near_y as usize * ROW_BYTES + near_x as usize, (x, y) == (near_x, near_y))
        };
        let corner = Bytes(bytemuck::cast_slice(&at));
        it.queue.write_image(&image, image.whole(), &contents)?;
        let found = it.compute::<u8, 1>(&program.kernel("read_region")?, held.len(), &[&image, &corner], range())?;
        let found: Vec<_> = places.iter().map(|&(index, ..)| found[index]).collect();
        expect_equal(&found, places.iter().map(|&(_, column, row)| contents[nearest(column, row).0]))
            .with_context(|| format!("reading at {at:?}"))?;

        let mut expected = contents.clone();
        for &(index, column, row) in &places {
            if let (byte, true) = nearest(column, row) {
                expected[byte] = held[index];
            }
        }
        it.queue.run(&program.kernel("write_region")?, &[&image, &sent, &corner], range())?;
        expect_equal(&it.queue.read_image(&image, image.whole())?, expected)
            .with_context(|| format!("writing at {at:?}"))?;
    }
    Ok(())
}

/// Each image must be bound for its own kind of access, also where only a run tells which image a block reads.
fn edges_of_chosen_images(it: &Fixture) -> Result<()> {
    it.require("cl_intel_media_block_io")?;
    it.require_cruller()?;
    let source = "kernel __attribute__((intel_reqd_sub_group_size(8)))
        void k(global uint *out, image2d_t first, image2d_t second, image2d_t sampled) {
            uint bytes = BLOCK(get_group_id(0) ? second : first);
            out[get_global_id(0)] = bytes << 8 | read_imageui(TEXELS, (int2)(get_local_id(0), 0)).x;
        }";
    let shape = ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [8, 1, 1]);
    let contents = [1, 2, 3].map(|seed| random::<u8>(seed, 8));
    let image = |bytes: &Vec<u8>| -> Result<_> {
        let image = it.context.image(CL_MEM_READ_ONLY, [CL_R, CL_UNSIGNED_INT8], shape, None)?;
        it.queue.write_image(&image, image.whole(), bytes)?;
        Ok(image)
    };
    let images = contents.iter().map(image).collect::<Result<Vec<_>>>()?;
    let media = "intel_sub_group_media_block_read_uc((int2)(4,0),8,1,image)";
    let build = |block, texels| it.context.build(source, &format!("-DBLOCK(image)={block} -DTEXELS={texels}"));
    for block in [media, "intel_sub_group_block_read_uc(image,(int2)(4,0))"] {
        let (kernel, range) = (build(block, "sampled")?.kernel("k")?, NdRange::grouped([16], [8]));
        let found: Vec<u32> = it.compute(&kernel, 16, &[&images[0], &images[1], &images[2]], range)?;
        let bytes = |item: usize| [contents[2][item % 8], contents[item / 8][(4 + item % 8).min(7)], 0, 0];
        expect_equal(&found, (0..16).map(bytes).map(u32::from_le_bytes)).context(block)?;
    }
    expect_error(build(media, "(get_group_id(1)?sampled:first)"), CL_BUILD_PROGRAM_FAILURE)
}

fn refusals(it: &Fixture) -> Result<()> {
    it.require("cl_intel_media_block_io")?;
    it.require_cruller()?;
    let forbidden = ["6, 1", "36, 1", "0, 1", "4, 65", "12, 17", "32, 9", "4, 0", "-4, 1", "260, 1"];
    for (size, cause) in forbidden.map(|size| (size, "not allowed")).into_iter().chain([("*p, 1", "constants")]) {
        let call = format!("intel_sub_group_media_block_read_uc((int2)0, {size}, image)");
        let program =
            it.context.program(&format!("kernel void k(global int *p, image2d_t image) {{ *p = {call}; }}"))?;
        expect_error(program.build(""), CL_BUILD_PROGRAM_FAILURE)?;
        ensure!(program.log()?.contains(cause), "for {size} the log is: {}", program.log()?);
    }
    Ok(())
}
