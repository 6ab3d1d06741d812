//! Memory that is shared with other APIs.

use crate::queue::enqueue;
use crate::sys::*;
use crate::{
    Buffer, Context, Device, Event, Image, ImageFormat, ImageShape, Queue, Result, check, create, list_or_null,
};
use std::ffi::{CStr, c_void};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::ptr::null_mut;

/// A 2D image in a dma-buf, for Beignet's call.
#[derive(Clone, Copy)]
pub struct FdImage {
    pub format: ImageFormat,
    pub offset: u32,
    pub size: [u32; 2],
    pub row_pitch: u32,
}

/// Runs a call of `cl_khr_external_memory`, which takes the descriptor if it succeeds.
fn import(
    call: &'static str,
    dma_buf: BorrowedFd,
    more: &[u64],
    function: impl FnOnce(*const u64, *mut cl_int) -> cl_mem,
) -> Result<cl_mem> {
    let copy = dma_buf.try_clone_to_owned().expect("a descriptor is free");
    let list = [more, &[CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(), copy.as_raw_fd() as u64, 0]].concat();
    create(call, |code| function(list.as_ptr(), code)).inspect(|_| _ = copy.into_raw_fd())
}

impl Context {
    /// `more` holds further properties.
    pub fn import_buffer<T>(&self, dma_buf: BorrowedFd, more: &[u64], flags: u64, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the list ends, and there is no host memory.
        let call = |list, code| unsafe {
            clCreateBufferWithProperties(self.raw, list, flags, len * size_of::<T>(), null_mut(), code)
        };
        Ok(Buffer::adopt(import("clCreateBufferWithProperties", dma_buf, more, call)?, len))
    }

    pub fn import_image(&self, dma_buf: BorrowedFd, format: ImageFormat, shape: ImageShape) -> Result<Image> {
        let descriptor = shape.descriptor(null_mut());
        // SAFETY: the list ends, a format is two `u32`s, and there is no host memory.
        let call = |list, code| unsafe {
            clCreateImageWithProperties(self.raw, list, 0, format.as_ptr().cast(), &descriptor, null_mut(), code)
        };
        Ok(Image { raw: import("clCreateImageWithProperties", dma_buf, &[], call)?, extent: shape.extent })
    }

    /// Beignet's structures are all 32-bit words.
    fn create_from_fd(&self, name: &'static CStr, info: &[u32]) -> Result<cl_mem> {
        type Create = unsafe extern "C" fn(cl_context, *const u32, *mut cl_int) -> cl_mem;
        // SAFETY: the type is Beignet's, and the callers give the structure that goes with the name.
        unsafe {
            let function: Create = self.device().extension(name)?;
            create(name.to_str().expect("it is ASCII"), |code| function(self.raw, info.as_ptr(), code))
        }
    }

    pub fn buffer_from_fd<T>(&self, dma_buf: BorrowedFd, len: usize) -> Result<Buffer<T>> {
        let info = [dma_buf.as_raw_fd() as u32, (len * size_of::<T>()) as u32];
        Ok(Buffer::adopt(self.create_from_fd(c"clCreateBufferFromFdINTEL", &info)?, len))
    }

    pub fn image_from_fd(&self, dma_buf: BorrowedFd, image: FdImage) -> Result<Image> {
        let FdImage { format: [order, channel_type], offset, size: [width, height], row_pitch } = image;
        let (fd, size) = (dma_buf.as_raw_fd() as u32, row_pitch.wrapping_mul(height).wrapping_add(offset));
        let info = [fd, size, CL_MEM_OBJECT_IMAGE2D, order, channel_type, offset, width, height, row_pitch];
        Image::adopt(self.create_from_fd(c"clCreateImageFromFdINTEL", &info)?)
    }

    pub fn export_buffer<T>(&self, buffer: &Buffer<T>) -> Result<OwnedFd> {
        self.export(buffer.raw())
    }

    pub fn export_image(&self, image: &Image) -> Result<OwnedFd> {
        self.export(image.raw)
    }

    fn export(&self, memory: cl_mem) -> Result<OwnedFd> {
        type Export = unsafe extern "C" fn(cl_context, cl_mem, *mut i32) -> cl_int;
        let mut fd = -1;
        // SAFETY: the type is Beignet's, and the descriptor that it gives is the caller's.
        unsafe {
            let function: Export = self.device().extension(c"clGetMemObjectFdIntel")?;
            check("clGetMemObjectFdIntel", function(self.raw, memory, &mut fd)).map(|()| OwnedFd::from_raw_fd(fd))
        }
    }

    /// A view of a plane of an NV12 image.
    pub fn plane(&self, flags: u64, format: ImageFormat, whole: &Image, index: usize) -> Result<Image> {
        let shape = ImageShape { unused_size: index, ..ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [0; 3]) };
        let descriptor = cl_image_desc { image_array_size: 0, ..shape.descriptor(whole.raw) };
        // SAFETY: a format is two `u32`s, and there is no host memory.
        Image::adopt(create("clCreateImage", |code| unsafe {
            clCreateImage(self.raw, flags, format.as_ptr().cast(), &descriptor, null_mut(), code)
        })?)
    }

    pub fn buffer_from_gl<T>(&self, flags: u64, name: u32) -> Result<Buffer<T>> {
        // SAFETY: the handle is live.
        let raw = create("clCreateFromGLBuffer", |code| unsafe { clCreateFromGLBuffer(self.raw, flags, name, code) })?;
        let bytes = Buffer::<u8>::adopt(raw, 0);
        let len = bytes.info(CL_MEM_SIZE)?.value::<usize>() / size_of::<T>();
        std::mem::forget(bytes);
        Ok(Buffer::adopt(raw, len))
    }

    pub fn image_from_gl_texture(&self, flags: u64, target: u32, level: i32, name: u32) -> Result<Image> {
        // SAFETY: the handle is live.
        Image::adopt(create("clCreateFromGLTexture", |code| unsafe {
            clCreateFromGLTexture(self.raw, flags, target, level, name, code)
        })?)
    }

    pub fn image_from_gl_renderbuffer(&self, flags: u64, name: u32) -> Result<Image> {
        // SAFETY: the handle is live.
        Image::adopt(create("clCreateFromGLRenderbuffer", |code| unsafe {
            clCreateFromGLRenderbuffer(self.raw, flags, name, code)
        })?)
    }

    pub fn image_from_va_surface(&self, flags: u64, surface: &u32, plane: u32) -> Result<Image> {
        type Create = unsafe extern "C" fn(cl_context, u64, &u32, u32, *mut cl_int) -> cl_mem;
        // SAFETY: the type is the extension's.
        Image::adopt(unsafe {
            let function: Create = self.device().extension(c"clCreateFromVA_APIMediaSurfaceINTEL")?;
            create("clCreateFromVA_APIMediaSurfaceINTEL", |code| function(self.raw, flags, surface, plane, code))
        }?)
    }
}

impl Device {
    /// The first device of this one's platform that a VA display is on.
    ///
    /// # Safety
    /// `display` is null or a VA display.
    pub unsafe fn of_va_display(&self, display: *mut c_void) -> Result<cl_device_id> {
        const DISPLAY: u32 = 0x4094;
        const PREFERRED: u32 = 0x4095;
        type Get = unsafe extern "C" fn(cl_platform_id, u32, *mut c_void, u32, u32, *mut cl_device_id, *mut u32) -> i32;
        let mut device = null_mut();
        // SAFETY: the type is the extension's, and there is room for one device.
        let code = unsafe {
            let function: Get = self.extension(c"clGetDeviceIDsFromVA_APIMediaAdapterINTEL")?;
            function(self.platform, DISPLAY, display, PREFERRED, 1, &mut device, null_mut())
        };
        check("clGetDeviceIDsFromVA_APIMediaAdapterINTEL", code).map(|()| device)
    }
}

impl Context {
    /// Calls the extension's function that acquires or releases objects on a queue of this context.
    fn hand_over(&self, name: &'static CStr, queue: &Queue, objects: &[cl_mem]) -> Result<Event> {
        type HandOver =
            unsafe extern "C" fn(cl_command_queue, u32, *const cl_mem, u32, *const cl_event, *mut cl_event) -> i32;
        let (count, list) = (objects.len() as u32, list_or_null(objects));
        // SAFETY: all such functions have this type.
        unsafe {
            let hand_over: HandOver = self.device().extension(name)?;
            enqueue!([], hand_over(queue.raw(), count, list))
        }
    }

    pub fn acquire_external(&self, queue: &Queue, objects: &[cl_mem]) -> Result<Event> {
        self.hand_over(c"clEnqueueAcquireExternalMemObjectsKHR", queue, objects)
    }

    pub fn release_external(&self, queue: &Queue, objects: &[cl_mem]) -> Result<Event> {
        self.hand_over(c"clEnqueueReleaseExternalMemObjectsKHR", queue, objects)
    }

    pub fn acquire_va(&self, queue: &Queue, objects: &[cl_mem]) -> Result<Event> {
        self.hand_over(c"clEnqueueAcquireVA_APIMediaSurfacesINTEL", queue, objects)
    }

    pub fn release_va(&self, queue: &Queue, objects: &[cl_mem]) -> Result<Event> {
        self.hand_over(c"clEnqueueReleaseVA_APIMediaSurfacesINTEL", queue, objects)
    }
}

impl Queue {
    pub fn acquire_gl(&self, objects: &[cl_mem]) -> Result<Event> {
        // SAFETY: the count is the list's.
        unsafe { enqueue!([], clEnqueueAcquireGLObjects(self.raw(), objects.len() as u32, objects.as_ptr())) }
    }

    pub fn release_gl(&self, objects: &[cl_mem]) -> Result<Event> {
        // SAFETY: the count is the list's.
        unsafe { enqueue!([], clEnqueueReleaseGLObjects(self.raw(), objects.len() as u32, objects.as_ptr())) }
    }
}
