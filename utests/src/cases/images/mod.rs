//! Images and samplers.

mod api;
mod in_kernels;
mod planar;
mod programs;
mod reference;
mod transfers;

use crate::fixture::{Case, Fixture, Skip};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Image, ImageShape};
use reference::{Format, Picture};

/// A type of image, with a size that is no multiple of a tile and spans several.
#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    code: cl_mem_object_type,
    extent: [usize; 3],
    /// How many coordinates go through the sampler's addressing. An array index follows them.
    dimensions: usize,
}

const LINE: Kind = Kind { name: "1d", code: CL_MEM_OBJECT_IMAGE1D, extent: [141, 1, 1], dimensions: 1 };
const BUFFER: Kind = Kind { name: "1d_buffer", code: CL_MEM_OBJECT_IMAGE1D_BUFFER, ..LINE };
const LINES: Kind = Kind { name: "1d_array", code: CL_MEM_OBJECT_IMAGE1D_ARRAY, extent: [37, 5, 1], dimensions: 1 };
const PLANE: Kind = Kind { name: "2d", code: CL_MEM_OBJECT_IMAGE2D, extent: [37, 35, 1], dimensions: 2 };
const PLANES: Kind = Kind { name: "2d_array", code: CL_MEM_OBJECT_IMAGE2D_ARRAY, extent: [19, 13, 5], dimensions: 2 };
const VOLUME: Kind = Kind { name: "3d", code: CL_MEM_OBJECT_IMAGE3D, dimensions: 3, ..PLANES };
const KINDS: [Kind; 6] = [LINE, BUFFER, LINES, PLANE, PLANES, VOLUME];

impl Kind {
    fn shape(self) -> ImageShape {
        ImageShape::new(self.code, self.extent)
    }
}

pub fn cases() -> Vec<Case> {
    [api::CASES, planar::CASES, programs::CASES, &in_kernels::cases(), &transfers::cases()].concat()
}

fn require_images(it: &Fixture) -> Result<()> {
    ensure!(it.context.device().info(CL_DEVICE_IMAGE_SUPPORT)?.value::<u32>() != 0, Skip("the device has no images"));
    Ok(())
}

/// Runs `check` on a picture of each format. A failure lists all that fail, since they point to the cause.
fn check_formats(kind: Kind, formats: &[Format], check: impl Fn(Picture) -> Result<()>) -> Result<()> {
    let failure = |&format: &Format| check(Picture::random(kind, format, 1)).err().map(|error| (format.0, error));
    let (failed, errors): (Vec<_>, Vec<_>) = formats.iter().filter_map(failure).unzip();
    let Some(first) = errors.into_iter().next() else { return Ok(()) };
    Err(first.context(format!("with {} of {} formats, {failed:x?}; with the first", failed.len(), formats.len())))
}

/// An image with the picture's contents.
fn upload(it: &Fixture, flags: cl_mem_flags, picture: &Picture) -> Result<Image> {
    let needs_buffer = picture.kind.code == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    let buffer = needs_buffer.then(|| it.context.buffer::<u8>(picture.bytes.len())).transpose()?;
    let image = it.context.image(flags, picture.format.0, picture.kind.shape(), buffer.as_ref().map(|it| it.raw()))?;
    it.queue.write_image(&image, image.whole(), &picture.bytes)?;
    Ok(image)
}
