//! The entry points for shared memory that applications find by name.

use super::boundary::{Subject, guard};
use crate::enqueue::Enqueue;
use crate::object::object;
use crate::raw::{self, Handle, ListOut, Out};
use crate::sharing::{beignet, external, libva, va_api};
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

#[rustfmt::skip]
pub fn function(name: &[u8]) -> Option<*mut c_void> {
    by_name!(name,
        enqueue!(clEnqueueAcquireExternalMemObjectsKHR(call, len: u32, objects: *const Handle)
            => external::acquire(call, &raw::objects(len, objects)?)),
        enqueue!(clEnqueueReleaseExternalMemObjectsKHR(call, len: u32, objects: *const Handle)
            => external::release(call, &raw::objects(len, objects)?)),

        create!(clCreateBufferFromFdINTEL(context: Handle, info: *const beignet::BufferInfo)
            => beignet::create_buffer(object(context)?, info.as_ref())),
        create!(clCreateImageFromFdINTEL(context: Handle, info: *const beignet::ImageInfo)
            => beignet::create_image(object(context)?, info.as_ref())),
        status!(clGetMemObjectFdIntel(context: Handle, memory: Handle, fd: *mut i32)
            => beignet::export(object(context)?, object(memory)?, Out::new(fd))),

        status!(clGetDeviceIDsFromVA_APIMediaAdapterINTEL(platform: Handle, source: u32, display: *mut c_void, set: u32,
                room: u32, list: *mut Handle, count: *mut u32)
            => va_api::get_device_ids(raw::platform(platform)?, [source, set], || libva::Display::new(display),
                ListOut::new(room, list, count))),
        create!(clCreateFromVA_APIMediaSurfaceINTEL(context: Handle, flags: u64, surface: *const u32, plane: u32)
            => va_api::create_image(object(context)?, flags, surface.as_ref(), plane)),
        enqueue!(clEnqueueAcquireVA_APIMediaSurfacesINTEL(call, len: u32, objects: *const Handle)
            => va_api::acquire(call, &raw::objects(len, objects)?)),
        enqueue!(clEnqueueReleaseVA_APIMediaSurfacesINTEL(call, len: u32, objects: *const Handle)
            => va_api::release(call, &raw::objects(len, objects)?)),
    )
}
