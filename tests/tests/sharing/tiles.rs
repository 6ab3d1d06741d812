//! Images that another open file has made, in each tiling.

use crate::{NODE, assert_refused, inverse, invert, random_bytes, run_on};
use cruller_client::sys::*;
use cruller_client::{Context, Device, FdImage, ImageShape};
use cruller_drm::i915::{swizzle, tiling};
use cruller_drm::{Buffer, Gpu, MapMode, RenderNode};
use cruller_tests::child::is_child;
use std::os::fd::AsFd;
use std::sync::Arc;

const PITCH: usize = 1024;
const WIDTH: usize = 150;
const HEIGHT: usize = 37;
/// Two images, each of whole rows of tiles.
const IMAGE_BYTES: usize = 64 * PITCH;

/// Where each byte of an image lies, from the bits of its coordinates (Broadwell PRM vol. 5).
fn offsets(mode: u32, swizzle_mode: u32) -> impl Iterator<Item = usize> {
    (0..HEIGHT).flat_map(|y| (0..4 * WIDTH).map(move |x| (x, y))).map(move |(x, y)| {
        let offset = match mode {
            tiling::X => ((y >> 3) * (PITCH >> 9) + (x >> 9)) << 12 | (y & 7) << 9 | x & 511,
            tiling::Y => ((y >> 5) * (PITCH >> 7) + (x >> 7)) << 12 | (x >> 4 & 7) << 9 | (y & 31) << 4 | x & 15,
            _ => y * PITCH + x,
        };
        let flips = match swizzle_mode {
            swizzle::SWIZZLE_9 => offset >> 9,
            swizzle::SWIZZLE_9_10 => offset >> 9 ^ offset >> 10,
            _ => 0,
        };
        offset ^ (flips & 1) << 6
    })
}

#[test]
fn kernels_and_copies_follow_the_tiling_that_the_kernel_was_told() {
    if !is_child() {
        return ["byt", "hsw", "icl"].into_iter().for_each(|it| drop(run_on(it, &[("CRULLER_MODEL_STRICT", "1")])));
    }
    let other = Gpu::new(Arc::new(RenderNode::open(NODE.as_ref()).unwrap()));
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (queue, texels) = (context.queue(0).unwrap(), random_bytes(4 * WIDTH * HEIGHT));
    for mode in [tiling::NONE, tiling::X, tiling::Y] {
        let buffer = Buffer::new(&other, 2 * IMAGE_BYTES as u64).unwrap();
        let swizzle_mode = buffer.set_tiling(mode, PITCH as u32).unwrap();
        // Without a shared cache, these bytes are in the CPU's alone until the kernel flushes it.
        let mapping = buffer.map(MapMode::WriteBack).unwrap();
        buffer.begin_cpu_access(true).unwrap();
        offsets(mode, swizzle_mode).zip(&texels).for_each(|(offset, &byte)| mapping.write(offset, &[byte]));
        let second_image = || {
            let mut bytes = vec![0; IMAGE_BYTES];
            buffer.begin_cpu_access(false).unwrap();
            mapping.read(IMAGE_BYTES, &mut bytes);
            offsets(mode, swizzle_mode).map(|offset| bytes[offset]).collect::<Vec<_>>()
        };

        let (format, size) = ([CL_RGBA, CL_UNORM_INT8], [WIDTH as u32, HEIGHT as u32]);
        let dma_buf = buffer.export().unwrap();
        let import = |offset: usize, row_pitch: usize| {
            context.image_from_fd(
                dma_buf.as_fd(),
                FdImage { format, offset: offset as u32, size, row_pitch: row_pitch as u32 },
            )
        };
        let [first, second] = [0, IMAGE_BYTES].map(|offset| import(offset, PITCH).unwrap());
        assert!(queue.read_image(&first, first.whole()).unwrap() == texels, "read with tiling {mode}");
        invert(&context, &queue, &first, &second);
        queue.finish().unwrap();
        assert!(second_image() == inverse(&texels), "kernel with tiling {mode}");
        queue.write_image(&second, second.whole(), &texels).unwrap();
        assert!(second_image() == texels, "write with tiling {mode}");

        if mode != tiling::NONE {
            let lines = ImageShape::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, [WIDTH, 2, 1]);
            assert_refused(context.import_image(dma_buf.as_fd(), format, lines), CL_INVALID_IMAGE_DESCRIPTOR);
            assert_refused(import(2048, PITCH), CL_INVALID_IMAGE_DESCRIPTOR);
            assert_refused(import(0, PITCH - 64), CL_INVALID_IMAGE_DESCRIPTOR);
            assert_refused(import(2 * IMAGE_BYTES - 36 * PITCH, PITCH), CL_INVALID_IMAGE_SIZE);
        }
    }
}
