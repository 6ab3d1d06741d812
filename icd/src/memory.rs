//! Memory objects: buffers, sub-buffers, and what images and pipes share with them.

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, error, unknown_query};
use crate::image::{Image, formats};
use crate::object::{Kind, Object};
use crate::pipe::Pipe;
use crate::raw::{Handle, HostPointer, Notify, Properties};
use crate::sharing::{Origin, external, va_api};
use crate::unified;
use cruller_runtime::{Buffer, Limits};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

/// These two are of `cl_intel_planar_yuv`.
pub const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as _;
pub const UNRESTRICTED: cl_mem_flags = CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as _;
const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | NO_ACCESS;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    /// Present until the object is dropped. An image's is its storage.
    buffer: Option<Arc<Buffer>>,
    pub image: Option<Image>,
    pub pipe: Option<Pipe>,
    pub flags: cl_mem_flags,
    properties: Properties,
    /// The object whose memory a sub-buffer or an image uses, and its offset there.
    parent: Option<(Arc<Object<Memory>>, usize)>,
    /// What it was imported from.
    pub origin: Option<Origin>,
    pub context: Arc<Object<Context>>,
}

impl Kind for Memory {
    const NAME: &str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.image = None;
        if let Some(buffer) = self.buffer.take() {
            buffer.release();
        }
    }
}

impl Memory {
    pub fn of_buffer(context: &Object<Context>, buffer: Arc<Buffer>, flags: cl_mem_flags) -> Self {
        let (image, pipe, properties, parent, origin) = Default::default();
        Self { buffer: Some(buffer), image, pipe, flags, properties, parent, origin, context: context.hold() }
    }

    pub fn of_image(context: &Object<Context>, image: Image, flags: cl_mem_flags) -> Self {
        let mut memory = Self::of_buffer(context, image.runtime.storage().clone(), flags);
        memory.image = Some(image);
        memory
    }

    pub fn with_properties(mut self, properties: Properties) -> Self {
        self.properties = properties;
        self
    }

    pub fn within(mut self, parent: Option<&Object<Self>>, offset: usize) -> Self {
        self.parent = parent.map(|parent| (parent.hold(), offset));
        self
    }

    pub fn imported_from(mut self, origin: Option<Origin>) -> Self {
        self.origin = origin;
        self
    }

    /// Makes it an object, and gives the application the first reference.
    pub fn hand_out(self) -> Handle {
        self.context.clone().object(self).retain()
    }

    pub fn image(&self) -> Result<&Image> {
        self.image.as_ref().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the memory object is not an image"))
    }

    pub fn check_is_buffer(&self) -> Result<()> {
        ensure!(
            self.image.is_none() && self.pipe.is_none(),
            CL_INVALID_MEM_OBJECT,
            "the memory object is not a buffer"
        );
        Ok(())
    }

    pub fn parent(&self) -> Option<&Object<Self>> {
        self.parent.as_ref().map(|(parent, _)| &**parent)
    }

    pub fn buffer(&self) -> &Arc<Buffer> {
        self.buffer.as_ref().expect("a live object has its buffer")
    }

    /// The buffer that owns the storage, and this one's offset in it.
    pub fn root(&self) -> (&Arc<Buffer>, usize) {
        self.parent.as_ref().map_or((self.buffer(), 0), |(parent, offset)| (parent.buffer(), *offset))
    }

    pub fn range(&self, offset: usize, size: usize) -> Result<Range<usize>> {
        self.check_is_buffer()?;
        let total = self.buffer().size();
        let is_inside = offset.checked_add(size).is_some_and(|end| end <= total);
        ensure!(is_inside, CL_INVALID_VALUE, "{size} bytes at offset {offset} do not lie in a buffer of {total}");
        Ok(offset..offset + size)
    }

    /// The flags of a sub-buffer or an image in this object's memory, given those that it asks for.
    pub fn flags_of_child(&self, flags: cl_mem_flags) -> Result<cl_mem_flags> {
        let narrows = |group, widest, narrowest| {
            let (own, inherited) = (flags & group, self.flags & group);
            let is_narrower = own == 0 || own == inherited || own == narrowest || inherited == 0 || inherited == widest;
            is_narrower || self.flags & UNRESTRICTED != 0
        };
        let is_allowed = flags & HOST_POINTER == 0
            && narrows(KERNEL_ACCESS, CL_MEM_READ_WRITE, NO_ACCESS)
            && narrows(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS);
        ensure!(is_allowed, CL_INVALID_VALUE, "the flags {flags:#x} do not suit a parent with {:#x}", self.flags);
        let inherit = |group| if flags & group == 0 { self.flags & group } else { flags & group };
        if self.flags & UNRESTRICTED != 0 {
            return Ok(flags | inherit(HOST_POINTER));
        }
        Ok(flags & UNRESTRICTED | inherit(KERNEL_ACCESS) | inherit(HOST_ACCESS) | inherit(HOST_POINTER))
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        let forbids = |flag| self.flags & (flag | CL_MEM_HOST_NO_ACCESS) != 0;
        ensure!(!(reads && forbids(CL_MEM_HOST_WRITE_ONLY)), CL_INVALID_OPERATION, "the host may not read the memory");
        ensure!(!(writes && forbids(CL_MEM_HOST_READ_ONLY)), CL_INVALID_OPERATION, "the host may not write the memory");
        Ok(())
    }
}

pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | UNRESTRICTED) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR);
    ensure!(is_valid, CL_INVALID_VALUE, "the memory flags {flags:#x} are unknown or exclude each other");
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host: &HostPointer) -> Result<()> {
    let takes_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        takes_pointer != host.is_null(),
        CL_INVALID_HOST_PTR,
        "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them"
    );
    Ok(())
}

pub fn create_buffer(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> Result<Handle> {
    check_flags(flags)?;
    let dma_buf = external::dma_buf_in(context, &properties, flags)?;
    check_buffer_size(context, size)?;
    check_host_pointer(flags, &host)?;
    if flags & CL_MEM_USE_HOST_PTR != 0 {
        unified::locate(context, host.address(), size).map_err(|error| error.with_code(CL_INVALID_BUFFER_SIZE))?;
    }
    if let Some(dma_buf) = dma_buf {
        return external::create_buffer(context, properties, flags, size, dma_buf);
    }
    let buffer = match host.spanning(size) {
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => Buffer::using(&context.runtime, host)?,
        contents => Buffer::new(&context.runtime, size, contents.as_ref())?,
    };
    Ok(Memory::of_buffer(context, buffer, flags).with_properties(properties).hand_out())
}

pub fn check_buffer_size(context: &Context, size: usize) -> Result<()> {
    let limit = context.device.runtime.limits.max_allocation_bytes;
    ensure!((1..=limit).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "the size {size} is not from 1 to {limit}");
    Ok(())
}

pub fn create_sub_buffer(
    parent: &Object<Memory>,
    flags: cl_mem_flags,
    region: Option<cl_buffer_region>,
) -> Result<Handle> {
    parent.check_is_buffer()?;
    ensure!(parent.parent.is_none(), CL_INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer");
    check_flags(flags)?;
    let flags = parent.flags_of_child(flags)?;
    let region = region.ok_or_else(|| error!(CL_INVALID_VALUE, "there is no CL_BUFFER_CREATE_TYPE_REGION"))?;
    let bytes = parent.range(region.origin, region.size)?;
    ensure!(!bytes.is_empty(), CL_INVALID_BUFFER_SIZE, "the region is empty");
    let (origin, alignment) = (region.origin, Limits::BUFFER_ALIGNMENT);
    ensure!(
        origin.is_multiple_of(alignment),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "{origin} is no multiple of {alignment}"
    );
    Ok(Memory::of_buffer(&parent.context, parent.buffer().sub_buffer(bytes), flags)
        .within(Some(parent), origin)
        .hand_out())
}

pub fn on_destroy(memory: &Object<Memory>, callback: Option<Notify>) -> Result<()> {
    // The hold makes the context's own destructor callbacks come later.
    let (callback, context) = (Notify::required(callback)?.about(memory), memory.context.clone());
    memory.buffer().on_destroy(move || {
        callback();
        drop(context);
    });
    Ok(())
}

pub fn info(memory: &Object<Memory>, name: cl_mem_info) -> Result<Answer> {
    let (buffer, image) = (memory.buffer(), memory.image.as_ref());
    Ok(match name {
        CL_MEM_TYPE if memory.pipe.is_some() => Answer::uint(CL_MEM_OBJECT_PIPE),
        CL_MEM_TYPE => {
            Answer::uint(image.map_or(CL_MEM_OBJECT_BUFFER, |it| formats::type_code(it.runtime.description.ty)))
        }
        CL_MEM_FLAGS => Answer::ulong(memory.flags),
        CL_MEM_SIZE => Answer::size(image.map_or(buffer.size(), Image::bytes)),
        CL_MEM_HOST_PTR if memory.flags & CL_MEM_USE_HOST_PTR != 0 => Answer::size(
            image.map_or_else(|| buffer.host_address(), |it| it.runtime.host_address()).expose_provenance(),
        ),
        CL_MEM_HOST_PTR => Answer::null(),
        CL_MEM_MAP_COUNT => Answer::uint(image.map_or(buffer.map_count(), |it| it.runtime.map_count()) as u32),
        CL_MEM_REFERENCE_COUNT => Answer::uint(memory.references()),
        CL_MEM_CONTEXT => Answer::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent().map_or_else(Answer::null, Answer::handle),
        CL_MEM_OFFSET => Answer::size(memory.root().1),
        CL_MEM_USES_SVM_POINTER => {
            let is_used = image.is_none() && memory.flags & CL_MEM_USE_HOST_PTR != 0;
            Answer::flag(is_used && unified::svm::holds(&memory.context, buffer.host_address().addr()))
        }
        CL_MEM_PROPERTIES => memory.properties.answer(),
        va_api::CL_MEM_VA_API_MEDIA_SURFACE_INTEL => Answer::size(va_api::plane_of(memory)?.surface_pointer),
        _ => return Err(unknown_query(name)),
    })
}
