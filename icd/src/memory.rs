//! Memory objects: buffers, sub-buffers, and what images share with them.

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, error, unknown_query};
use crate::image::{Image, formats};
use crate::object::{Kind, Object};
use crate::raw::{Handle, HostPointer, Notify, Properties};
use cruller_runtime::{Buffer, Limits};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    /// Present until the object is dropped. An image's is its storage.
    buffer: Option<Arc<Buffer>>,
    pub image: Option<Image>,
    pub flags: cl_mem_flags,
    properties: Properties,
    /// The object whose memory a sub-buffer or an image uses, and its offset there.
    parent: Option<(Arc<Object<Memory>>, usize)>,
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
    pub fn of_image(
        context: &Object<Context>,
        image: Image,
        flags: cl_mem_flags,
        properties: Properties,
        parent: Option<&Object<Self>>,
    ) -> Self {
        let (buffer, parent) = (Some(image.runtime.storage().clone()), parent.map(|parent| (parent.hold(), 0)));
        Self { buffer, image: Some(image), flags, properties, parent, context: context.hold() }
    }

    pub fn image(&self) -> Result<&Image> {
        self.image.as_ref().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the memory object is not an image"))
    }

    pub fn check_is_buffer(&self) -> Result<()> {
        ensure!(self.image.is_none(), CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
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
            own == 0 || own == inherited || own == narrowest || inherited == 0 || inherited == widest
        };
        let is_allowed = flags & HOST_POINTER == 0
            && narrows(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)
            && narrows(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS);
        ensure!(is_allowed, CL_INVALID_VALUE, "the flags {flags:#x} do not suit a parent with {:#x}", self.flags);
        let inherit = |group| if flags & group == 0 { self.flags & group } else { flags & group };
        Ok(inherit(KERNEL_ACCESS) | inherit(HOST_ACCESS) | inherit(HOST_POINTER))
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        let forbids = |flag| self.flags & (flag | CL_MEM_HOST_NO_ACCESS) != 0;
        ensure!(!(reads && forbids(CL_MEM_HOST_WRITE_ONLY)), CL_INVALID_OPERATION, "the host may not read the memory");
        ensure!(!(writes && forbids(CL_MEM_HOST_READ_ONLY)), CL_INVALID_OPERATION, "the host may not write the memory");
        Ok(())
    }
}

pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0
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
    ensure!(properties.pairs(CL_INVALID_PROPERTY)?.is_empty(), CL_INVALID_PROPERTY, "buffers have no properties");
    check_flags(flags)?;
    let limit = context.device.runtime.limits.max_allocation_bytes;
    ensure!((1..=limit).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "the size {size} is not from 1 to {limit}");
    check_host_pointer(flags, &host)?;
    let buffer = match host.spanning(size) {
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => Buffer::using(&context.runtime, host)?,
        contents => Buffer::new(&context.runtime, size, contents.as_ref())?,
    };
    Ok(context
        .object(Memory { buffer: Some(buffer), image: None, flags, properties, parent: None, context: context.hold() })
        .retain())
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

    let sub_buffer = Memory {
        buffer: Some(parent.buffer().sub_buffer(bytes)),
        image: None,
        flags,
        properties: Properties::default(),
        parent: Some((parent.hold(), origin)),
        context: parent.context.clone(),
    };
    Ok(parent.context.object(sub_buffer).retain())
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
        CL_MEM_TYPE => {
            Answer::uint(image.map_or(CL_MEM_OBJECT_BUFFER, |it| formats::type_code(it.runtime.description.ty)))
        }
        CL_MEM_FLAGS => Answer::ulong(memory.flags),
        CL_MEM_SIZE => Answer::size(image.map_or(buffer.size(), Image::bytes)),
        CL_MEM_HOST_PTR if memory.flags & CL_MEM_USE_HOST_PTR != 0 => {
            Answer::size(image.map_or(buffer.host_address(), |it| it.runtime.host_address()).expose_provenance())
        }
        CL_MEM_HOST_PTR => Answer::null(),
        CL_MEM_MAP_COUNT => Answer::uint(image.map_or(buffer.map_count(), |it| it.runtime.map_count()) as u32),
        CL_MEM_REFERENCE_COUNT => Answer::uint(memory.references()),
        CL_MEM_CONTEXT => Answer::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent().map_or_else(Answer::null, Answer::handle),
        CL_MEM_OFFSET => Answer::size(memory.root().1),
        CL_MEM_USES_SVM_POINTER => Answer::flag(false),
        CL_MEM_PROPERTIES => memory.properties.answer(),
        _ => return Err(unknown_query(name)),
    })
}
