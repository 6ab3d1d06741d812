//! The entry points of shared virtual memory and of `cl_intel_unified_shared_memory`.

use super::boundary::{Subject, guard};
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::kernel::{self, Kernel};
use crate::object::object;
use crate::raw::{self, AnswerOut, FreeFn, Handle, HostPointer, Out, Properties};
use crate::unified::{self, svm, usm};
use cruller_runtime::Owner;
use opencl_sys::cl_icd::*;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

/// It has no status, so only the context's callback hears the cause of a null.
pub unsafe extern "C" fn allocate(context: Handle, flags: u64, size: usize, alignment: u32) -> *mut c_void {
    // SAFETY: the application passes what the specification requires.
    unsafe { guard("clSVMAlloc", context, || svm::allocate(object::<Context>(context)?, flags, size, alignment)) }
        .unwrap_or(null_mut())
}

pub unsafe extern "C" fn free(context: Handle, start: *mut c_void) {
    // SAFETY: the application passes what the specification requires.
    let _ = unsafe { guard("clSVMFree", context, || svm::free(object::<Context>(context)?, start.addr())) };
}

#[rustfmt::skip]
pub const ENQUEUE_FREE: clEnqueueSVMFree_t = enqueue!(clEnqueueSVMFree(call, len: u32, starts: *mut *mut c_void,
        callback: FreeFn, data: *mut c_void)
    => svm::enqueue_free(call, raw::slice(starts.cast(), len as usize), len, raw::free_callback(callback, data)));

#[rustfmt::skip]
pub const COPY: clEnqueueSVMMemcpy_t = enqueue!(clEnqueueSVMMemcpy(call, blocking: u32, to: *mut c_void,
        from: *const c_void, size: usize)
    => unified::copy(call, CL_COMMAND_SVM_MEMCPY, blocking, [HostPointer::new(to), HostPointer::new(from)], size));

#[rustfmt::skip]
pub const FILL: clEnqueueSVMMemFill_t = enqueue!(clEnqueueSVMMemFill(call, to: *mut c_void, pattern: *const c_void,
        unit: usize, size: usize)
    => unified::fill(call, CL_COMMAND_SVM_MEMFILL, HostPointer::new(to), raw::slice(pattern.cast(), unit), size));

#[rustfmt::skip]
pub const MAP: clEnqueueSVMMap_t = enqueue!(clEnqueueSVMMap(call, blocking: u32, flags: u64, start: *mut c_void,
        size: usize)
    => svm::map(call, blocking, flags, start.addr(), size));

pub const UNMAP: clEnqueueSVMUnmap_t =
    enqueue!(clEnqueueSVMUnmap(call, start: *mut c_void) => svm::unmap(call, start.addr()));

#[rustfmt::skip]
pub const MIGRATE: clEnqueueSVMMigrateMem_t = enqueue!(clEnqueueSVMMigrateMem(call, len: u32,
        starts: *mut *const c_void, sizes: *const usize, flags: u64)
    => svm::migrate(call, raw::slice(starts.cast(), len as usize), raw::slice(sizes, len as usize), flags));

#[rustfmt::skip]
pub const SET_ARG: clSetKernelArgSVMPointer_t = status!(clSetKernelArgSVMPointer(kernel: Handle, index: u32,
        pointer: *const c_void)
    => kernel::set_pointer_arg(object(kernel)?, index, pointer.addr()));

#[rustfmt::skip]
pub const SET_EXEC_INFO: clSetKernelExecInfo_t = status!(clSetKernelExecInfo(kernel: Handle, name: u32, size: usize,
        value: *const c_void)
    => unified::check_exec_info(object::<Kernel>(kernel)?.context(), name, size, raw::slice(value.cast(), size)));

#[rustfmt::skip]
pub fn function(name: &[u8]) -> Option<*mut c_void> {
    by_name!(name,
        create!(clHostMemAllocINTEL(context: Handle, properties: *const u64, size: usize, alignment: u32)
            => usm::allocate(object::<Context>(context)?, (Owner::Host, None), Properties::read(properties), size,
                alignment)),
        create!(clDeviceMemAllocINTEL(context: Handle, device: Handle, properties: *const u64, size: usize,
                alignment: u32)
            => usm::allocate(object::<Context>(context)?, (Owner::Device, Some(object(device)?)),
                Properties::read(properties), size, alignment)),
        create!(clSharedMemAllocINTEL(context: Handle, device: Handle, properties: *const u64, size: usize,
                alignment: u32) => {
            let (context, owner) = (object::<Context>(context)?, Owner::Shared { names_device: !device.is_null() });
            usm::allocate(context, (owner, raw::optional_object(device)?), Properties::read(properties), size, alignment)
        }),
        status!(clMemFreeINTEL(context: Handle, start: *mut c_void)
            => usm::free(object::<Context>(context)?, start.addr(), false)),
        status!(clMemBlockingFreeINTEL(context: Handle, start: *mut c_void)
            => usm::free(object::<Context>(context)?, start.addr(), true)),
        query!(clGetMemAllocInfoINTEL(context: Handle, pointer: *const c_void, name: u32)
            => usm::info(object::<Context>(context)?, pointer.addr(), name)),
        status!(clSetKernelArgMemPointerINTEL(kernel: Handle, index: u32, pointer: *const c_void)
            => kernel::set_pointer_arg(object(kernel)?, index, pointer.addr())),

        enqueue!(clEnqueueMemcpyINTEL(call, blocking: u32, to: *mut c_void, from: *const c_void, size: usize)
            => unified::copy(call, CL_COMMAND_MEMCPY_INTEL, blocking, [HostPointer::new(to), HostPointer::new(from)],
                size)),
        enqueue!(clEnqueueMemFillINTEL(call, to: *mut c_void, pattern: *const c_void, unit: usize, size: usize)
            => unified::fill(call, CL_COMMAND_MEMFILL_INTEL, HostPointer::new(to), raw::slice(pattern.cast(), unit),
                size)),
        enqueue!(clEnqueueMemsetINTEL(call, to: *mut c_void, byte: i32, size: usize)
            => unified::fill(call, CL_COMMAND_MEMFILL_INTEL, HostPointer::new(to), Some(&[byte as u8]), size)),
        enqueue!(clEnqueueMigrateMemINTEL(call, start: *const c_void, _size: usize, flags: u64)
            => usm::migrate(call, start.addr(), flags)),
        enqueue!(clEnqueueMemAdviseINTEL(call, start: *const c_void, _size: usize, advice: u32)
            => usm::advise(call, start.addr(), advice)),
    )
}
