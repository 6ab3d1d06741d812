//! How calls fail whose feature the device lacks (OpenCL API specification, appendix H, and each call's own list).

use crate::raw::Handle;
use opencl_sys::*;
use std::ffi::c_void;

type Refusal = (cl_int, &'static str);

pub const NOT_A_PIPE: Refusal = (CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
pub const NO_SHARING: Refusal = (CL_INVALID_OPERATION, "the device shares no objects of this kind");
pub const NO_SVM: Refusal = (CL_INVALID_OPERATION, "the device has no shared virtual memory");
pub const NO_PIPES: Refusal = (CL_INVALID_OPERATION, "the device has no pipes");
pub const NO_SUB_DEVICES: Refusal = (CL_INVALID_VALUE, "the device cannot be partitioned");
pub const NO_IL: Refusal = (CL_INVALID_OPERATION, "the device takes no intermediate language");
pub const NO_NATIVE_KERNELS: Refusal = (CL_INVALID_OPERATION, "the device runs no native kernels");
pub const NO_DEVICE_QUEUES: Refusal = (CL_INVALID_OPERATION, "the device has no on-device queues");
pub const NO_PROGRAM_CALLBACKS: Refusal = (CL_INVALID_OPERATION, "the device has no program-scope destructors");

/// Null is this call's only way to fail.
pub extern "C" fn allocate_no_shared_memory(_: Handle, _: cl_svm_mem_flags, _: usize, _: cl_uint) -> *mut c_void {
    std::ptr::null_mut()
}

pub extern "C" fn free_no_shared_memory(_: Handle, _: *mut c_void) {}
