//! The commands on images: read, write, copy, fill and map.

use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::object::Object;
use crate::raw::{HostPointer, Out};
use crate::transfer::map_access;
use cruller_abi::ImageType;
use cruller_runtime::{self as runtime, Command, Layout, Order, Place, Region, TexelSide, TexelTransfer};
use opencl_sys::*;
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    FromImage,
    ToImage,
}

/// A box of texels that is known to lie in an image of the queue's context.
pub struct Part<'a> {
    memory: &'a Object<Memory>,
    image: &'a runtime::Image,
    origin: [usize; 3],
    region: Region,
}

impl<'a> Part<'a> {
    pub fn new(
        call: &Enqueue,
        memory: &'a Object<Memory>,
        origin: Option<[usize; 3]>,
        region: Option<Region>,
    ) -> Result<Self> {
        let image = &*memory.image()?.runtime;
        call.check_context(&memory.context, "image")?;
        ensure!(!memory.image()?.is_planar(), CL_INVALID_OPERATION, "commands take the planes of an NV12 image");
        if image.is_elsewhere() {
            return Err(runtime::Error::NotAcquired.into());
        }
        let (origin, region) =
            origin.zip(region).ok_or_else(|| error!(CL_INVALID_VALUE, "the origin or the region is null"))?;
        let extent = image.description.extent();
        ensure!(
            (0..3).all(|axis| (1..=extent[axis].saturating_sub(origin[axis])).contains(&region[axis])),
            CL_INVALID_VALUE,
            "{region:?} texels at {origin:?} are none, or do not lie in an image of {extent:?}"
        );
        Ok(Self { memory, image, origin, region })
    }

    fn bytes(&self) -> Region {
        self.image.description.in_bytes(self.region)
    }

    fn transfer(&self, direction: Direction, other: TexelSide) -> Command {
        let own = self.image.side(self.origin);
        let (from, to) = if direction == Direction::FromImage { (own, other) } else { (other, own) };
        Command::Texels(TexelTransfer::copy(from, to, self.bytes()))
    }

    /// The layout of the box in host memory, and the offset after its last byte.
    fn host_layout(&self, [row_pitch, slice_pitch]: [usize; 2]) -> Result<(Layout, usize)> {
        let ([width, height, depth], ty) = (self.bytes(), self.image.description.ty);
        ensure!(ty.has_slices() || slice_pitch == 0, CL_INVALID_VALUE, "this type of image takes no slice pitch");
        let row_pitch = if row_pitch == 0 { width } else { row_pitch };
        ensure!(row_pitch >= width, CL_INVALID_VALUE, "the row pitch {row_pitch} is less than the width {width}");
        let least = row_pitch.saturating_mul(if ty.has_rows() { height } else { 1 });
        let slice_pitch = if slice_pitch == 0 { least } else { slice_pitch };
        ensure!(slice_pitch >= least, CL_INVALID_VALUE, "the slice pitch {slice_pitch} is less than {least}");
        let slices = if ty.has_rows() { depth } else { height };
        ensure!(slice_pitch < isize::MAX as usize / slices, CL_INVALID_VALUE, "the region ends beyond all memory");
        let row_pitch = if ty == ImageType::Image1dArray { slice_pitch } else { row_pitch };
        let layout = Layout { offset: 0, row_pitch, slice_pitch };
        Ok((layout, layout.row_start(height - 1, depth - 1) + width))
    }
}

pub fn with_host(
    call: Enqueue,
    part: Part,
    direction: Direction,
    blocking: cl_bool,
    pitches: [usize; 2],
    host: HostPointer,
) -> Result<()> {
    let (layout, end) = part.host_layout(pitches)?;
    let host = host.spanning(end).ok_or_else(|| error!(CL_INVALID_VALUE, "the host pointer is null"))?;
    let reads = direction == Direction::FromImage;
    part.memory.check_host_access(reads, !reads)?;
    let kind = if reads { CL_COMMAND_READ_IMAGE } else { CL_COMMAND_WRITE_IMAGE };
    call.command_blocking_if(blocking, kind, part.transfer(direction, TexelSide::linear(Place::Host(host), layout)))
}

pub fn with_buffer(
    call: Enqueue,
    part: Part,
    direction: Direction,
    buffer: &Object<Memory>,
    offset: usize,
) -> Result<()> {
    call.check_context(&buffer.context, "buffer")?;
    let is_own =
        part.image.description.ty == ImageType::Image1dBuffer && part.memory.parent().is_some_and(|it| it.is(buffer));
    ensure!(!is_own, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    let [width, height, depth] = part.bytes();
    buffer.range(offset, width * height * depth)?;
    let layout = Layout { offset, row_pitch: width, slice_pitch: width * height };
    let kind = match direction {
        Direction::FromImage => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        Direction::ToImage => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
    };
    call.command(kind, part.transfer(direction, TexelSide::linear(Place::Buffer(buffer.buffer().clone()), layout)))
}

pub fn copy(
    call: Enqueue,
    [(source, from), (target, to)]: [(&Object<Memory>, Option<[usize; 3]>); 2],
    region: Option<Region>,
) -> Result<()> {
    let [own, other] = [source.image()?, target.image()?].map(|image| image.runtime.description.format);
    [source, target].iter().try_for_each(|memory| call.check_context(&memory.context, "image"))?;
    ensure!(own == other, CL_IMAGE_FORMAT_MISMATCH, "the source has {own:?}, and the destination {other:?}");
    let (from, to) = (Part::new(&call, source, from, region)?, Part::new(&call, target, to, region)?);
    let overlaps =
        source.is(target) && (0..3).all(|axis| from.origin[axis].abs_diff(to.origin[axis]) < from.region[axis]);
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    call.command(CL_COMMAND_COPY_IMAGE, from.transfer(Direction::FromImage, to.image.side(to.origin)))
}

/// `read_color` gives that many bytes of the colour, unless it is null.
pub fn fill<'a>(call: Enqueue, part: Part, read_color: impl FnOnce(usize) -> Option<&'a [u8]>) -> Result<()> {
    let channels = if part.image.description.format.order == Order::Depth { 1 } else { 4 };
    let bytes = read_color(4 * channels).ok_or_else(|| error!(CL_INVALID_VALUE, "the colour is null"))?;
    let color = std::array::from_fn(|channel| bytes.as_chunks().0.get(channel).map_or(0, |&it| u32::from_ne_bytes(it)));
    call.command(CL_COMMAND_FILL_IMAGE, Command::Texels(part.image.fill(color, part.origin, part.region)))
}

pub fn map(
    call: Enqueue,
    part: Part,
    blocking: cl_bool,
    flags: cl_map_flags,
    [mut row_pitch, mut slice_pitch]: [Out<usize>; 2],
) -> Result<*mut c_void> {
    let ty = part.image.description.ty;
    let has_room = row_pitch.is_wanted() && (slice_pitch.is_wanted() || !ty.has_slices());
    ensure!(has_room, CL_INVALID_VALUE, "the pointer for a pitch is null");
    let access = map_access(part.memory, flags)?;
    let map = part.image.map(&part.memory.context.runtime, part.origin, part.region, access)?;
    let map = map.ok_or_else(|| error!(CL_INVALID_OPERATION, "part of the region is mapped for writing already"))?;
    call.command_blocking_if(blocking, CL_COMMAND_MAP_IMAGE, map.command)
        .inspect_err(|_| drop(part.image.unmap(map.address)))?;
    let [rows, slices] = map.pitches;
    let [rows, slices] = match ty {
        // The application's memory keeps both its pitches.
        ImageType::Image1dArray if part.memory.flags & CL_MEM_USE_HOST_PTR != 0 => part.memory.image()?.pitches,
        ImageType::Image1dArray => [rows, rows],
        _ => [rows, if ty.has_slices() { slices } else { 0 }],
    };
    row_pitch.set(rows);
    slice_pitch.set(slices);
    Ok(map.address.cast())
}
