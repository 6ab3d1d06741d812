//! Shared virtual memory and `cl_intel_unified_shared_memory`, behind one interface.

use crate::queue::enqueue;
use crate::sys::*;
use crate::{Arg, Buffer, Context, Error, Event, Info, Kernel, Queue, Result, check, create};
use bytemuck::Pod;
use std::ffi::c_void;
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    CoarseSvm,
    FineSvm,
    Host,
    Device,
    Shared,
}

impl Kind {
    pub fn is_svm(self) -> bool {
        matches!(self, Self::CoarseSvm | Self::FineSvm)
    }
}

/// An allocation. Dropping it frees it, so its commands must have ended.
pub struct Unified<'a, T> {
    context: &'a Context,
    kind: Kind,
    start: *mut T,
    len: usize,
}

/// An address, and the kind of memory whose calls take it.
#[derive(Clone, Copy, Debug)]
pub struct Pointer(pub Kind, pub usize);

impl Pointer {
    pub fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.1)
    }
}

type Events = *const cl_event;

impl Context {
    pub fn unified<T>(&self, kind: Kind, len: usize) -> Result<Unified<'_, T>> {
        self.unified_with(kind, len, 0, &[])
    }

    /// `properties` are names and values in turn.
    pub fn unified_with<T>(&self, kind: Kind, len: usize, align: u32, properties: &[u64]) -> Result<Unified<'_, T>> {
        type OfHost = unsafe extern "C" fn(cl_context, *const u64, usize, u32, *mut i32) -> *mut c_void;
        type OfDevice = unsafe extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, *mut i32) -> *mut c_void;
        let (size, list, device) = (len * size_of::<T>(), [properties, &[0]].concat(), self.device());
        // SAFETY: the types are the extension's, the handles are live, and the list ends.
        let start = unsafe {
            match kind {
                Kind::CoarseSvm => clSVMAlloc(self.raw, CL_MEM_READ_WRITE, size, align),
                Kind::FineSvm => clSVMAlloc(self.raw, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, align),
                Kind::Host => {
                    let allocate: OfHost = device.extension(c"clHostMemAllocINTEL")?;
                    create("clHostMemAllocINTEL", |code| allocate(self.raw, list.as_ptr(), size, align, code))?
                }
                Kind::Device | Kind::Shared => {
                    let name = if kind == Kind::Device { c"clDeviceMemAllocINTEL" } else { c"clSharedMemAllocINTEL" };
                    let allocate: OfDevice = device.extension(name)?;
                    let call = |code| allocate(self.raw, device.raw(), list.as_ptr(), size, align, code);
                    create(name.to_str().expect("it is ASCII"), call)?
                }
            }
        };
        if start.is_null() {
            return Err(Error { call: "clSVMAlloc", code: CL_INVALID_VALUE, log: "the pointer is null".into() });
        }
        Ok(Unified { context: self, kind, start: start.cast(), len })
    }

    pub fn allocation_info(&self, pointer: Pointer, name: u32) -> Result<Info> {
        type Get = unsafe extern "C" fn(cl_context, *mut c_void, u32, usize, *mut c_void, *mut usize) -> i32;
        // SAFETY: the type is the extension's, and `query` passes room for `size` bytes.
        unsafe {
            let get: Get = self.device().extension(c"clGetMemAllocInfoINTEL")?;
            Info::query("clGetMemAllocInfoINTEL", |size, value, ret| {
                get(self.raw, pointer.raw(), name, size, value, ret)
            })
        }
    }

    /// # Safety
    /// If it starts an allocation, that is not used again.
    pub unsafe fn free_blocking(&self, pointer: Pointer) -> Result<()> {
        type Free = unsafe extern "C" fn(cl_context, *mut c_void) -> i32;
        // SAFETY: the type is the extension's.
        check("clMemBlockingFreeINTEL", unsafe {
            self.device().extension::<Free>(c"clMemBlockingFreeINTEL")?(self.raw, pointer.raw())
        })
    }
}

impl<T: Pod> Unified<'_, T> {
    /// It may lie outside the allocation.
    pub fn at(&self, index: isize) -> Pointer {
        Pointer(self.kind, self.start.wrapping_offset(index).expose_provenance())
    }

    /// Leaves the freeing to the caller.
    pub fn leak(self) -> Pointer {
        std::mem::ManuallyDrop::new(self).at(0)
    }

    pub fn write(&self, queue: &Queue, start: usize, data: &[T]) -> Result<Event> {
        assert!(start + data.len() <= self.len);
        // SAFETY: both sides have the bytes, and the call blocks.
        unsafe { queue.copy_bytes(self.at(start as isize), data.as_ptr().cast(), size_of_val(data), true) }
    }

    pub fn read(&self, queue: &Queue) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); self.len];
        let to = Pointer(self.kind, data.as_mut_ptr().expose_provenance());
        // SAFETY: both sides have the bytes, and the call blocks.
        unsafe { queue.copy_bytes(to, self.start.cast(), size_of_val(&data[..]), true) }.map(|_| data)
    }

    /// Gives the host the memory itself, within a map where that is needed. No command may be writing it.
    pub fn on_host<R>(&self, queue: &Queue, work: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        assert_ne!(self.kind, Kind::Device);
        let (start, size, is_mapped) = (self.start.cast(), self.len * size_of::<T>(), self.kind == Kind::CoarseSvm);
        // SAFETY: the memory is live, and the host's while it is mapped.
        unsafe {
            if is_mapped {
                enqueue!([], clEnqueueSVMMap(queue.raw(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, start, size))?;
            }
            let result = work(std::slice::from_raw_parts_mut(self.start, self.len));
            if is_mapped {
                enqueue!([], clEnqueueSVMUnmap(queue.raw(), start))?.wait()?;
            }
            Ok(result)
        }
    }

    /// A buffer in this memory, to be dropped first.
    pub fn as_buffer(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the driver knows the allocation's size.
        unsafe { self.context.create_buffer(CL_MEM_USE_HOST_PTR, len, self.start.cast()) }
    }
}

impl<T> Drop for Unified<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the allocation is this value's own.
        unsafe {
            match self.kind.is_svm() {
                true => clSVMFree(self.context.raw, self.start.cast()),
                false => _ = self.context.free_blocking(Pointer(self.kind, self.start.expose_provenance())),
            }
        }
    }
}

impl Queue {
    /// # Safety
    /// Both sides have `size` bytes until the command has ended, or the driver knows that they do not.
    pub unsafe fn copy_bytes(&self, to: Pointer, from: *const c_void, size: usize, blocks: bool) -> Result<Event> {
        type Copy = unsafe extern "system" fn(
            cl_command_queue,
            u32,
            *mut c_void,
            *const c_void,
            usize,
            u32,
            Events,
            *mut cl_event,
        ) -> i32;
        // SAFETY: the type is that of both functions, and the caller vouches for the memory.
        unsafe {
            let copy: Copy =
                if to.0.is_svm() { clEnqueueSVMMemcpy } else { self.device.extension(c"clEnqueueMemcpyINTEL")? };
            enqueue!([], copy(self.raw(), blocks.into(), to.raw(), from, size))
        }
    }

    /// # Safety
    /// As for [`Self::copy_bytes`].
    pub unsafe fn fill_bytes(&self, to: Pointer, pattern: &[u8], size: usize) -> Result<Event> {
        type Fill = unsafe extern "system" fn(
            cl_command_queue,
            *mut c_void,
            *const c_void,
            usize,
            usize,
            u32,
            Events,
            *mut cl_event,
        ) -> i32;
        // SAFETY: the type is that of both functions, and the caller vouches for the memory.
        unsafe {
            let fill: Fill =
                if to.0.is_svm() { clEnqueueSVMMemFill } else { self.device.extension(c"clEnqueueMemFillINTEL")? };
            enqueue!([], fill(self.raw(), to.raw(), pattern.as_ptr().cast(), pattern.len(), size))
        }
    }

    pub fn migrate(&self, start: Pointer, size: usize, flags: u64) -> Result<Event> {
        type Migrate =
            unsafe extern "C" fn(cl_command_queue, *mut c_void, usize, u64, u32, Events, *mut cl_event) -> i32;
        // SAFETY: the type is the extension's, and each list has one entry.
        unsafe {
            if start.0.is_svm() {
                return enqueue!(
                    [],
                    clEnqueueSVMMigrateMem(self.raw(), 1, &mut start.raw().cast_const(), &size, flags)
                );
            }
            let migrate: Migrate = self.device.extension(c"clEnqueueMigrateMemINTEL")?;
            enqueue!([], migrate(self.raw(), start.raw(), size, flags))
        }
    }
}

impl Kernel {
    /// Says that the kernel follows pointers into these allocations, which are of one kind.
    pub fn reaches(&self, starts: &[Pointer]) -> Result<()> {
        let name = if starts[0].0.is_svm() { CL_KERNEL_EXEC_INFO_SVM_PTRS } else { CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL };
        self.set_exec_info(name, &Vec::from_iter(starts.iter().map(|start| start.1)))
    }

    pub fn set_exec_info<T: Pod>(&self, name: cl_kernel_exec_info, value: &[T]) -> Result<()> {
        // SAFETY: the handle is live, and the size is the value's.
        check("clSetKernelExecInfo", unsafe {
            clSetKernelExecInfo(self.raw(), name, size_of_val(value), value.as_ptr().cast())
        })
    }
}

impl Arg for Pointer {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        type Set = unsafe extern "system" fn(cl_kernel, u32, *const c_void) -> i32;
        // SAFETY: the type is that of both functions, and neither follows the pointer.
        check("clSetKernelArgSVMPointer or clSetKernelArgMemPointerINTEL", unsafe {
            let set: Set = if self.0.is_svm() {
                clSetKernelArgSVMPointer
            } else {
                kernel.device.extension(c"clSetKernelArgMemPointerINTEL")?
            };
            set(kernel.raw(), index, self.raw())
        })
    }
}
