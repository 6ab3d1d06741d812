//! Command queues. Calls that borrow host memory block; the others return an event.

use crate::sys::*;
use crate::{Arg, Buffer, Context, Device, Event, Kernel, Result, check, create, object};
use bytemuck::Pod;
use std::ops::Range;
use std::ptr::{null, null_mut};

pub struct Queue {
    raw: cl_command_queue,
    pub(crate) device: Device,
}

object!(Queue, clReleaseCommandQueue, clGetCommandQueueInfo);

// SAFETY: every call on a queue is thread-safe.
unsafe impl Sync for Queue {}

/// The work-items of a launch. An array converts to a range of that global size.
#[derive(Clone, Copy, Debug)]
pub struct NdRange<const N: usize> {
    pub global: [usize; N],
    pub local: Option<[usize; N]>,
    pub offset: [usize; N],
}

impl<const N: usize> NdRange<N> {
    pub fn grouped(global: [usize; N], local: [usize; N]) -> Self {
        Self { local: Some(local), ..global.into() }
    }
}

impl<const N: usize> From<[usize; N]> for NdRange<N> {
    fn from(global: [usize; N]) -> Self {
        Self { global, local: None, offset: [0; N] }
    }
}

/// One side of a rectangular transfer, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub origin: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rect {
    /// The offset of a byte of the region.
    pub fn offset(&self, [x, y, z]: [usize; 3]) -> usize {
        self.origin[0] + x + (self.origin[1] + y) * self.row_pitch + (self.origin[2] + z) * self.slice_pitch
    }

    fn assert_within(&self, region: [usize; 3], len: usize) {
        assert!(self.row_pitch > 0 && self.slice_pitch > 0 && self.offset(region.map(|size| size - 1)) < len);
    }
}

impl Context {
    #[allow(deprecated, reason = "drivers of every version have this call")]
    pub fn queue(&self, properties: cl_command_queue_properties) -> Result<Queue> {
        // SAFETY: the handles are live.
        let raw = create("clCreateCommandQueue", |code| unsafe {
            clCreateCommandQueue(self.raw, self.device().raw(), properties, code)
        })?;
        Ok(Queue { raw, device: self.device() })
    }

    /// Through `cl_khr_create_command_queue`, from names and values in turn.
    pub fn queue_by_extension(&self, properties: &[u64]) -> Result<Queue> {
        type Create = unsafe extern "C" fn(cl_context, cl_device_id, *const u64, *mut cl_int) -> cl_command_queue;
        let (device, list) = (self.device(), [properties, &[0]].concat());
        // SAFETY: the type is the extension's, the handles are live, and the list ends.
        unsafe {
            let function: Create = device.extension(c"clCreateCommandQueueWithPropertiesKHR")?;
            let call = |code| function(self.raw, device.raw(), list.as_ptr(), code);
            Ok(Queue { raw: create("clCreateCommandQueueWithPropertiesKHR", call)?, device })
        }
    }
}

/// Calls a `clEnqueue*` function with the three event arguments appended.
macro_rules! enqueue {
    ($after:expr, $function:ident($($arg:expr),*)) => {{
        let after: Vec<cl_event> = $after.iter().map(|event: &&Event| event.raw).collect();
        let list = crate::list_or_null(&after);
        let mut raw = null_mut();
        check(stringify!($function), $function($($arg,)* after.len() as u32, list, &mut raw)).map(|()| Event { raw })
    }};
}
pub(crate) use enqueue;

impl Queue {
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the handle is live.
        check("clFlush", unsafe { clFlush(self.raw) })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the handle is live.
        check("clFinish", unsafe { clFinish(self.raw) })
    }

    /// Sets the arguments, launches the kernel and waits for it.
    pub fn run<const N: usize>(&self, kernel: &Kernel, args: &[&dyn Arg], range: impl Into<NdRange<N>>) -> Result<()> {
        kernel.set_args(args)?;
        self.launch(kernel, range, &[])?.wait()
    }

    pub fn launch<const N: usize>(
        &self,
        kernel: &Kernel,
        range: impl Into<NdRange<N>>,
        after: &[&Event],
    ) -> Result<Event> {
        let range = range.into();
        let (offset, global) = (range.offset.as_ptr(), range.global.as_ptr());
        let local = range.local.as_ref().map_or(null(), |local| local.as_ptr());
        // SAFETY: the handles are live, and each array has `N` entries.
        unsafe { enqueue!(after, clEnqueueNDRangeKernel(self.raw, kernel.raw(), N as u32, offset, global, local)) }
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.read_range(buffer, 0..buffer.len())
    }

    pub fn read_range<T: Pod>(&self, buffer: &Buffer<T>, elements: Range<usize>) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); elements.len()];
        let ((offset, size), host) = (bytes::<T>(elements), data.as_mut_ptr().cast());
        // SAFETY: the call blocks, and `data` has `size` bytes.
        unsafe { enqueue!([], clEnqueueReadBuffer(self.raw, buffer.raw(), CL_TRUE, offset, size, host)) }?;
        Ok(data)
    }

    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, start: usize, data: &[T]) -> Result<Event> {
        let ((offset, size), host) = (bytes::<T>(start..start + data.len()), data.as_ptr().cast());
        // SAFETY: the call blocks, and `data` has `size` bytes.
        unsafe { enqueue!([], clEnqueueWriteBuffer(self.raw, buffer.raw(), CL_TRUE, offset, size, host)) }
    }

    pub fn read_rect(&self, from: (&Buffer<u8>, Rect), to: (&mut [u8], Rect), region: [usize; 3]) -> Result<Event> {
        let ((buffer, device), (data, host)) = (from, to);
        host.assert_within(region, data.len());
        // SAFETY: the call blocks, and the region lies in `data`.
        unsafe {
            enqueue!(
                [],
                clEnqueueReadBufferRect(
                    self.raw,
                    buffer.raw(),
                    CL_TRUE,
                    device.origin.as_ptr(),
                    host.origin.as_ptr(),
                    region.as_ptr(),
                    device.row_pitch,
                    device.slice_pitch,
                    host.row_pitch,
                    host.slice_pitch,
                    data.as_mut_ptr().cast()
                )
            )
        }
    }

    pub fn write_rect(&self, from: (&[u8], Rect), to: (&Buffer<u8>, Rect), region: [usize; 3]) -> Result<Event> {
        let ((data, host), (buffer, device)) = (from, to);
        host.assert_within(region, data.len());
        // SAFETY: the call blocks, and the region lies in `data`.
        unsafe {
            enqueue!(
                [],
                clEnqueueWriteBufferRect(
                    self.raw,
                    buffer.raw(),
                    CL_TRUE,
                    device.origin.as_ptr(),
                    host.origin.as_ptr(),
                    region.as_ptr(),
                    device.row_pitch,
                    device.slice_pitch,
                    host.row_pitch,
                    host.slice_pitch,
                    data.as_ptr().cast()
                )
            )
        }
    }

    /// Copies `elements` of `from` to `to`, starting at element `start`.
    pub fn copy<T>(
        &self,
        (from, elements): (&Buffer<T>, Range<usize>),
        (to, start): (&Buffer<T>, usize),
        after: &[&Event],
    ) -> Result<Event> {
        let ((from_offset, size), to_offset) = (bytes::<T>(elements), start * size_of::<T>());
        // SAFETY: the handles are live.
        unsafe { enqueue!(after, clEnqueueCopyBuffer(self.raw, from.raw(), to.raw(), from_offset, to_offset, size)) }
    }

    pub fn copy_rect(&self, from: (&Buffer<u8>, Rect), to: (&Buffer<u8>, Rect), region: [usize; 3]) -> Result<Event> {
        // SAFETY: the handles are live, and each array has three entries.
        unsafe {
            enqueue!(
                [],
                clEnqueueCopyBufferRect(
                    self.raw,
                    from.0.raw(),
                    to.0.raw(),
                    from.1.origin.as_ptr(),
                    to.1.origin.as_ptr(),
                    region.as_ptr(),
                    from.1.row_pitch,
                    from.1.slice_pitch,
                    to.1.row_pitch,
                    to.1.slice_pitch
                )
            )
        }
    }

    pub fn fill<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        pattern: &[T],
        elements: Range<usize>,
        after: &[&Event],
    ) -> Result<Event> {
        let ((offset, size), pattern_size) = (bytes::<T>(elements), size_of_val(pattern));
        let pattern = pattern.as_ptr().cast();
        // SAFETY: the handles are live, and the driver copies the pattern during the call.
        unsafe { enqueue!(after, clEnqueueFillBuffer(self.raw, buffer.raw(), pattern, pattern_size, offset, size)) }
    }

    /// Maps `elements`, passes them to `access`, and unmaps them.
    pub fn map<T: Pod, R>(
        &self,
        buffer: &Buffer<T>,
        flags: cl_map_flags,
        elements: Range<usize>,
        access: impl FnOnce(&mut [T]) -> R,
    ) -> Result<R> {
        let (len, (offset, size)) = (elements.len(), bytes::<T>(elements));
        // SAFETY: the handles are live.
        let mapped = create("clEnqueueMapBuffer", |code| unsafe {
            clEnqueueMapBuffer(self.raw, buffer.raw(), CL_TRUE, flags, offset, size, 0, null(), null_mut(), code)
        })?;
        // SAFETY: the blocking map has made these elements the host's until they are unmapped.
        let result = access(unsafe { std::slice::from_raw_parts_mut(mapped.cast(), len) });
        // SAFETY: the pointer came from the map above.
        unsafe { enqueue!([], clEnqueueUnmapMemObject(self.raw, buffer.raw(), mapped)) }?.wait()?;
        Ok(result)
    }

    pub fn marker(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: the handles are live.
        unsafe { enqueue!(after, clEnqueueMarkerWithWaitList(self.raw)) }
    }

    pub fn barrier(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: the handles are live.
        unsafe { enqueue!(after, clEnqueueBarrierWithWaitList(self.raw)) }
    }
}

/// The offset and size of some elements.
fn bytes<T>(elements: Range<usize>) -> (usize, usize) {
    (elements.start * size_of::<T>(), elements.len() * size_of::<T>())
}
