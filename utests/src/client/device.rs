//! Devices and their platforms.

use crate::sys::*;
use crate::{Error, Info, Result, check};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    pub(crate) platform: cl_platform_id,
    raw: cl_device_id,
}

// SAFETY: root devices and platforms live as long as the process and belong to no thread.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Device {
    /// The devices of every platform, in the loader's order.
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: `list` passes room for `room` handles.
        let platforms = list("clGetPlatformIDs", |room, out, count| unsafe { clGetPlatformIDs(room, out, count) })?;
        let mut all = Vec::new();
        for platform in platforms {
            // SAFETY: as above.
            let devices = list("clGetDeviceIDs", |room, out, count| unsafe {
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, out, count)
            })?;
            all.extend(devices.into_iter().map(|raw| Self { platform, raw }));
        }
        Ok(all)
    }

    pub fn first() -> Result<Self> {
        let none = Error { call: "clGetDeviceIDs", code: CL_DEVICE_NOT_FOUND, log: "there is no OpenCL device".into() };
        Self::all()?.first().copied().ok_or(none)
    }

    pub fn raw(&self) -> cl_device_id {
        self.raw
    }

    pub fn info(&self, name: cl_device_info) -> Result<Info> {
        // SAFETY: `query` passes room for `size` bytes.
        Info::query("clGetDeviceInfo", |size, value, ret| unsafe { clGetDeviceInfo(self.raw, name, size, value, ret) })
    }

    pub fn platform_info(&self, name: cl_platform_info) -> Result<Info> {
        // SAFETY: `query` passes room for `size` bytes.
        Info::query("clGetPlatformInfo", |size, value, ret| unsafe {
            clGetPlatformInfo(self.platform, name, size, value, ret)
        })
    }

    /// # Safety
    /// `F` is the type of a pointer to the function of this name.
    pub(crate) unsafe fn extension<F>(&self, name: &'static CStr) -> Result<F> {
        // SAFETY: the platform is live, and the caller vouches for `F`. A null pointer becomes `None`.
        let function: Option<F> = unsafe {
            std::mem::transmute_copy(&clGetExtensionFunctionAddressForPlatform(self.platform, name.as_ptr()))
        };
        let call = "clGetExtensionFunctionAddressForPlatform";
        function.ok_or_else(|| Error { call, code: CL_INVALID_VALUE, log: format!("there is no {name:?}") })
    }

    pub fn has_function(&self, name: &'static CStr) -> bool {
        // SAFETY: the function is not called.
        unsafe { self.extension::<unsafe extern "C" fn()>(name).is_ok() }
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.info(CL_DEVICE_NAME)?.text())
    }

    pub fn platform_name(&self) -> Result<String> {
        Ok(self.platform_info(CL_PLATFORM_NAME)?.text())
    }
}

fn list(call: &'static str, get: impl Fn(u32, *mut *mut c_void, *mut u32) -> cl_int) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    match get(0, null_mut(), &mut count) {
        CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND => return Ok(Vec::new()),
        code => check(call, code)?,
    }
    let mut handles = vec![null_mut(); count as usize];
    check(call, get(count, handles.as_mut_ptr(), null_mut()))?;
    Ok(handles)
}
