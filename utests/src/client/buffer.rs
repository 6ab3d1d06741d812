//! Buffers.

use crate::sys::*;
use crate::{Context, Info, Result, check, create, object};
use bytemuck::Pod;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null_mut;

pub struct Buffer<T> {
    raw: cl_mem,
    len: usize,
    element: PhantomData<T>,
}

object!(Buffer<T>, clReleaseMemObject, clGetMemObjectInfo);

/// Host memory for `CL_MEM_USE_HOST_PTR`. It is freed by the buffer's destructor callback.
pub struct HostMemory {
    pages: Vec<Page>,
    start: usize,
    len: usize,
}

#[derive(Clone)]
#[repr(align(4096))]
struct Page(#[expect(dead_code, reason = "reached through a pointer")] [u8; 4096]);

impl HostMemory {
    /// A copy of `bytes` that starts `misalignment` bytes into a page.
    pub fn new(bytes: &[u8], misalignment: usize) -> Self {
        let pages = vec![Page([0; 4096]); (misalignment + bytes.len()).div_ceil(4096)];
        let mut memory = Self { pages, start: misalignment, len: bytes.len() };
        // SAFETY: the pages have room for the bytes.
        unsafe { memory.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        memory
    }

    pub fn as_ptr(&mut self) -> *mut u8 {
        self.pages.as_mut_ptr().cast::<u8>().wrapping_add(self.start)
    }
}

impl Context {
    /// A buffer of `len` elements with undefined contents.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.buffer_with_flags(CL_MEM_READ_WRITE, len)
    }

    pub fn buffer_with_flags<T: Pod>(&self, flags: cl_mem_flags, len: usize) -> Result<Buffer<T>> {
        // SAFETY: there is no host memory.
        unsafe { self.create_buffer(flags, len, null_mut()) }
    }

    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the driver only reads `data`, and only during the call.
        unsafe { self.create_buffer(CL_MEM_COPY_HOST_PTR, data.len(), data.as_ptr().cast_mut().cast()) }
    }

    /// Its handle is a kernel's argument as a buffer's is, and no command takes it.
    pub fn pipe<T>(&self, capacity: u32) -> Result<Buffer<T>> {
        // SAFETY: the handle is live, and there are no properties.
        let call = |code| unsafe { clCreatePipe(self.raw, 0, size_of::<T>() as u32, capacity, std::ptr::null(), code) };
        Ok(Buffer::adopt(create("clCreatePipe", call)?, capacity as usize))
    }

    pub fn buffer_using(&self, mut memory: HostMemory) -> Result<Buffer<u8>> {
        // SAFETY: the memory lives until the buffer is destroyed.
        let buffer = unsafe { self.create_buffer(CL_MEM_USE_HOST_PTR, memory.len, memory.as_ptr().cast()) }?;
        buffer.on_destroy(move || drop(memory))?;
        Ok(buffer)
    }

    /// # Safety
    /// `host` is null, or has the elements for as long as `flags` let the driver use it.
    pub(crate) unsafe fn create_buffer<T>(
        &self,
        flags: cl_mem_flags,
        len: usize,
        host: *mut c_void,
    ) -> Result<Buffer<T>> {
        let bytes = len * size_of::<T>();
        // SAFETY: the caller vouches for `host`.
        let raw = create("clCreateBuffer", |code| unsafe { clCreateBuffer(self.raw, flags, bytes, host, code) })?;
        Ok(Buffer { raw, len, element: PhantomData })
    }
}

impl<T> Buffer<T> {
    pub(crate) fn adopt(raw: cl_mem, len: usize) -> Self {
        Self { raw, len, element: PhantomData }
    }

    #[expect(clippy::len_without_is_empty, reason = "OpenCL has no empty buffers")]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn pipe_info(&self, name: cl_pipe_info) -> Result<Info> {
        // SAFETY: the handle is live, and `query` passes room for `size` bytes.
        Info::query("clGetPipeInfo", |size, value, ret| unsafe { clGetPipeInfo(self.raw, name, size, value, ret) })
    }

    pub fn sub_buffer(&self, flags: cl_mem_flags, elements: Range<usize>) -> Result<Self> {
        let region =
            cl_buffer_region { origin: elements.start * size_of::<T>(), size: elements.len() * size_of::<T>() };
        // SAFETY: the handle is live, and the create type takes a region.
        let raw = create("clCreateSubBuffer", |code| unsafe {
            clCreateSubBuffer(self.raw, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), code)
        })?;
        Ok(Self { raw, len: elements.len(), element: PhantomData })
    }

    pub fn on_destroy<F: FnOnce() + Send + 'static>(&self, callback: F) -> Result<()> {
        unsafe extern "C" fn call<F: FnOnce()>(_: cl_mem, callback: *mut c_void) {
            // SAFETY: the driver calls this once, with the box made below.
            unsafe { Box::from_raw(callback.cast::<F>())() }
        }
        let callback = Box::into_raw(Box::new(callback)).cast();
        // SAFETY: the handle is live, and `callback` is what `call` expects.
        check("clSetMemObjectDestructorCallback", unsafe {
            clSetMemObjectDestructorCallback(self.raw, Some(call::<F>), callback)
        })
    }
}
