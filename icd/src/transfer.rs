//! The commands on buffers: read, write, copy, fill, map and migrate.

use crate::enqueue::Enqueue;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::object::Object;
use crate::raw::HostPointer;
use cruller_runtime::{Command, Fill, Layout, MAX_PATTERN_BYTES, MapAccess, Mapped, Place, Region, Transfer};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

/// One side of a rectangular transfer, as the application gave it.
pub struct Rect {
    pub origin: Option<[usize; 3]>,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// The bytes that a transfer moves, on its two sides. For reads and writes the buffer's side comes first.
pub struct Shape {
    sides: [Layout; 2],
    region: Region,
    is_rect: bool,
}

impl Shape {
    pub fn linear(offsets: [usize; 2], size: usize) -> Self {
        Self { sides: offsets.map(Layout::linear), region: [size, 1, 1], is_rect: false }
    }

    pub fn rect(first: Rect, second: Rect, region: Option<Region>) -> Result<Self> {
        let region = region.filter(|region| !region.contains(&0));
        let region = region.ok_or_else(|| error!(CL_INVALID_VALUE, "the region is null or empty"))?;
        Ok(Self { sides: [first.layout(region)?, second.layout(region)?], region, is_rect: true })
    }

    /// The offset after the last byte of a side.
    fn end(&self, side: usize) -> Result<usize> {
        let ([width, height, depth], layout) = (self.region, self.sides[side]);
        let end = offset_of([width, height - 1, depth - 1], layout).filter(|&end| isize::try_from(end).is_ok());
        end.ok_or_else(|| error!(CL_INVALID_VALUE, "the region ends beyond all memory"))
    }

    fn place(&self, side: usize, call: &Enqueue, memory: &Memory) -> Result<(Place, Layout)> {
        call.check_context(&memory.context, "buffer")?;
        let start = self.sides[side].offset;
        memory.range(start, self.end(side)? - start)?;
        Ok((Place::Buffer(memory.buffer().clone()), self.sides[side]))
    }

    fn host_place(&self, host: HostPointer) -> Result<(Place, Layout)> {
        let memory = host.spanning(self.end(1)?).ok_or_else(|| error!(CL_INVALID_VALUE, "the host pointer is null"))?;
        Ok((Place::Host(memory), self.sides[1]))
    }

    /// Whether the sides share a byte, once each is moved up by its base.
    fn overlaps(&self, bases: [usize; 2]) -> bool {
        let [width, height, depth] = self.region;
        let [mut first, mut second] = [0, 1].map(|side| {
            let row_start = move |row| bases[side] + self.sides[side].row_start(row % height, row / height);
            (0..height * depth).map(row_start).peekable()
        });
        // The rows of each side ascend, so they can be walked like two sorted lists.
        while let (Some(&a), Some(&b)) = (first.peek(), second.peek()) {
            if a.abs_diff(b) < width {
                return true;
            }
            if a < b { &mut first } else { &mut second }.next();
        }
        false
    }
}

fn offset_of([x, y, z]: [usize; 3], layout: Layout) -> Option<usize> {
    let rows = y.checked_mul(layout.row_pitch)?.checked_add(z.checked_mul(layout.slice_pitch)?)?;
    layout.offset.checked_add(x)?.checked_add(rows)
}

impl Rect {
    fn layout(self, [width, height, _]: Region) -> Result<Layout> {
        let origin = self.origin.ok_or_else(|| error!(CL_INVALID_VALUE, "an origin is null"))?;
        let row_pitch = if self.row_pitch == 0 { width } else { self.row_pitch };
        ensure!(row_pitch >= width, CL_INVALID_VALUE, "the row pitch {row_pitch} is less than the width {width}");
        let slice_bytes = row_pitch.saturating_mul(height);
        let slice_pitch = if self.slice_pitch == 0 { slice_bytes } else { self.slice_pitch };
        ensure!(
            slice_pitch >= slice_bytes && slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_VALUE,
            "the slice pitch {slice_pitch} is not {height} or more whole rows of {row_pitch}"
        );
        let layout = Layout { offset: 0, row_pitch, slice_pitch };
        let offset =
            offset_of(origin, layout).ok_or_else(|| error!(CL_INVALID_VALUE, "an origin is beyond all memory"))?;
        Ok(Layout { offset, ..layout })
    }
}

pub fn read(call: Enqueue, memory: &Object<Memory>, blocking: cl_bool, shape: Shape, host: HostPointer) -> Result<()> {
    let transfer = Transfer { from: shape.place(0, &call, memory)?, to: shape.host_place(host)?, region: shape.region };
    memory.check_host_access(true, false)?;
    let kind = if shape.is_rect { CL_COMMAND_READ_BUFFER_RECT } else { CL_COMMAND_READ_BUFFER };
    call.command_blocking_if(blocking, kind, Command::Transfer(transfer))
}

pub fn write(call: Enqueue, memory: &Object<Memory>, blocking: cl_bool, shape: Shape, host: HostPointer) -> Result<()> {
    let transfer = Transfer { to: shape.place(0, &call, memory)?, from: shape.host_place(host)?, region: shape.region };
    memory.check_host_access(false, true)?;
    let kind = if shape.is_rect { CL_COMMAND_WRITE_BUFFER_RECT } else { CL_COMMAND_WRITE_BUFFER };
    call.command_blocking_if(blocking, kind, Command::Transfer(transfer))
}

pub fn copy(call: Enqueue, source: &Object<Memory>, target: &Object<Memory>, shape: Shape) -> Result<()> {
    let transfer =
        Transfer { from: shape.place(0, &call, source)?, to: shape.place(1, &call, target)?, region: shape.region };
    let [from, to] = shape.sides;
    let same_pitches = (from.row_pitch, from.slice_pitch) == (to.row_pitch, to.slice_pitch);
    ensure!(same_pitches || !source.is(target), CL_INVALID_VALUE, "a copy within one buffer has different pitches");
    let ((source_root, source_base), (target_root, target_base)) = (source.root(), target.root());
    let overlaps = Arc::ptr_eq(source_root, target_root) && shape.overlaps([source_base, target_base]);
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    let kind = if shape.is_rect { CL_COMMAND_COPY_BUFFER_RECT } else { CL_COMMAND_COPY_BUFFER };
    call.command(kind, Command::Transfer(transfer))
}

pub fn fill(call: Enqueue, memory: &Object<Memory>, pattern: Option<&[u8]>, offset: usize, size: usize) -> Result<()> {
    call.check_context(&memory.context, "buffer")?;
    let bytes = memory.range(offset, size)?;
    let fill =
        Fill { place: Place::Buffer(memory.buffer().clone()), bytes, pattern: whole_patterns(pattern, offset, size)? };
    call.command(CL_COMMAND_FILL_BUFFER, Command::Fill(fill))
}

/// The pattern, if it is valid for `size` bytes from this offset or address.
pub fn whole_patterns(pattern: Option<&[u8]>, offset: usize, size: usize) -> Result<Vec<u8>> {
    let pattern = pattern.ok_or_else(|| error!(CL_INVALID_VALUE, "the pattern is null"))?;
    let unit = pattern.len();
    ensure!(
        unit.is_power_of_two() && unit <= MAX_PATTERN_BYTES,
        CL_INVALID_VALUE,
        "the pattern's size {unit} is not a power of two up to {MAX_PATTERN_BYTES}"
    );
    ensure!((offset | size).is_multiple_of(unit), CL_INVALID_VALUE, "the region is not whole patterns of {unit} bytes");
    Ok(pattern.into())
}

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    let is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "the map flags {flags:#x} are unknown or exclude each other");
    Ok(())
}

pub fn map_access(memory: &Memory, flags: cl_map_flags) -> Result<MapAccess> {
    check_map_flags(flags)?;
    memory.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    Ok(MapAccess { reads: flags != CL_MAP_WRITE_INVALIDATE_REGION, writes: flags != CL_MAP_READ })
}

pub fn map(
    call: Enqueue,
    memory: &Object<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<*mut c_void> {
    call.check_context(&memory.context, "buffer")?;
    let bytes = memory.range(offset, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "the region is empty");
    let (buffer, access) = (memory.buffer(), map_access(memory, flags)?);
    let map = buffer.map(&memory.context.runtime, Mapped { bytes, access })?;
    let (address, command) =
        map.ok_or_else(|| error!(CL_INVALID_OPERATION, "part of the region is mapped for writing already"))?;
    call.command_blocking_if(blocking, CL_COMMAND_MAP_BUFFER, command).inspect_err(|_| drop(buffer.unmap(address)))?;
    Ok(address.cast())
}

pub fn unmap(call: Enqueue, memory: &Object<Memory>, address: *mut c_void) -> Result<()> {
    call.check_context(&memory.context, "memory object")?;
    let command = match &memory.image {
        Some(image) => image.runtime.unmap(address.cast()),
        None => memory.buffer().unmap(address.cast()),
    };
    let command = command.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:?} is not a map of the memory object"))?;
    call.command(CL_COMMAND_UNMAP_MEM_OBJECT, command)
}

/// The GPU and the host share their memory, so there is nothing to move.
pub fn migrate(call: Enqueue, objects: &[&Object<Memory>], flags: cl_mem_migration_flags) -> Result<()> {
    ensure!(!objects.is_empty(), CL_INVALID_VALUE, "the list of memory objects is empty");
    objects.iter().try_for_each(|memory| call.check_context(&memory.context, "memory object"))?;
    migrate_nothing(call, CL_COMMAND_MIGRATE_MEM_OBJECTS, flags)
}

pub fn migrate_nothing(call: Enqueue, kind: cl_command_type, flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "the migration flags {flags:#x} are unknown");
    call.command(kind, Command::Nothing)
}
