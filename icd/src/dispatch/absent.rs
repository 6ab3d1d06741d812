//! How calls fail whose feature the device lacks (OpenCL API specification, appendix H, and each call's own list).

use opencl_sys::*;

type Refusal = (cl_int, &'static str);

pub const NO_SHARING: Refusal = (CL_INVALID_OPERATION, "the device shares no objects of this kind");
pub const NO_SUB_DEVICES: Refusal = (CL_INVALID_VALUE, "the device cannot be partitioned");
pub const NO_NATIVE_KERNELS: Refusal = (CL_INVALID_OPERATION, "the device runs no native kernels");
pub const NO_DEVICE_QUEUES: Refusal = (CL_INVALID_OPERATION, "the device has no on-device queues");
pub const NO_PROGRAM_CALLBACKS: Refusal = (CL_INVALID_OPERATION, "the device has no program-scope destructors");
