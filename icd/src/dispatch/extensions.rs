//! The entry points that applications and the loader find by name.

use super::boundary::{Subject, guard};
use super::{DISPATCH, sharing, unified};
use crate::error::ensure;
use crate::launch::{self, Sizes};
use crate::object::object;
use crate::platform::Platform;
use crate::raw::{self, AnswerOut, Handle};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

pub unsafe extern "C" fn function(name: *const c_char) -> *mut c_void {
    // SAFETY: the application passes a string.
    let name = unsafe { raw::string(name) }.unwrap_or_default();
    [in_table, of_launches, sharing::function, unified::function]
        .iter()
        .find_map(|find| find(name))
        .unwrap_or(null_mut())
}

pub unsafe extern "C" fn function_of_platform(platform: Handle, name: *const c_char) -> *mut c_void {
    // SAFETY: the application passes what the specification requires.
    unsafe { object::<Platform>(platform).map_or(null_mut(), |_| function(name)) }
}

/// Those that the dispatch table has too, some under another name.
#[rustfmt::skip]
fn in_table(name: &[u8]) -> Option<*mut c_void> {
    macro_rules! entry {
        ($name:ident) => { DISPATCH.$name };
        ($name:ident = $field:ident) => { DISPATCH.$field };
    }
    by_name!(name,
        entry!(clIcdGetPlatformIDsKHR = clGetPlatformIDs),
        entry!(clGetPlatformInfo),
        entry!(clGetKernelSubGroupInfoKHR),
        entry!(clCreateCommandQueueWithPropertiesKHR = clCreateCommandQueueWithProperties),
        entry!(clCreateProgramWithILKHR = clCreateProgramWithIL),
        // ocl-icd asks the driver for a name that has no extension's suffix, as most of OpenGL's have none.
        entry!(clGetGLContextInfoKHR), entry!(clCreateFromGLBuffer), entry!(clCreateFromGLTexture),
        entry!(clCreateFromGLTexture2D), entry!(clCreateFromGLTexture3D), entry!(clCreateFromGLRenderbuffer),
        entry!(clGetGLObjectInfo), entry!(clGetGLTextureInfo), entry!(clEnqueueAcquireGLObjects),
        entry!(clEnqueueReleaseGLObjects),
    )
}

#[rustfmt::skip]
fn of_launches(name: &[u8]) -> Option<*mut c_void> {
    by_name!(name,
        status!(clGetKernelSuggestedLocalWorkSizeKHR(queue: Handle, kernel: Handle, dimensions: u32,
                offset: *const usize, global: *const usize, local: *mut usize) => {
            let [offset, global] = [offset, global].map(|list| raw::slice(list, dimensions as usize));
            let sizes = Sizes { dimensions, offset, global, local: None };
            let answer = launch::suggested_local_size(object(queue)?, object(kernel)?, sizes)?;
            ensure!(!local.is_null(), CL_INVALID_VALUE, "the pointer for the local size is null");
            AnswerOut { room: answer.0.len(), value: local.cast(), size: null_mut() }.write(answer)
        }),
    )
}
