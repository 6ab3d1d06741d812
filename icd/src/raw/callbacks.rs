//! The application's callbacks, as closures. Each `unsafe fn` has the condition of [`super`].

use super::Handle;
use crate::context::Listener;
use crate::error::{Result, ensure, error};
use crate::event::StatusCallback;
use crate::object::Object;
use opencl_sys::*;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

/// The pointer that the application wants back in a callback.
#[derive(Clone, Copy)]
struct UserData(*mut c_void);

// SAFETY: the specification lets callbacks run on any thread, and we never follow the pointer.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    fn get(self) -> *mut c_void {
        self.0
    }

    fn of<F>(callback: Option<F>, data: *mut c_void) -> Result<Option<(F, Self)>> {
        ensure!(callback.is_some() || data.is_null(), CL_INVALID_VALUE, "there is user data but no callback");
        Ok(callback.map(|callback| (callback, Self(data))))
    }
}

pub type NotifyFn = Option<unsafe extern "C" fn(Handle, *mut c_void)>;
pub type StatusFn = Option<unsafe extern "C" fn(Handle, cl_int, *mut c_void)>;
pub type ErrorFn = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

/// A callback that takes an object's handle.
pub struct Notify(unsafe extern "C" fn(Handle, *mut c_void), UserData);

impl Notify {
    pub unsafe fn new(callback: NotifyFn, data: *mut c_void) -> Result<Option<Self>> {
        Ok(UserData::of(callback, data)?.map(|(callback, data)| Self(callback, data)))
    }

    pub fn required(callback: Option<Self>) -> Result<Self> {
        callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
    }

    /// The call, which does not keep the object alive: a destructor callback gets a handle that is no longer valid.
    pub fn about<T>(self, object: &Object<T>) -> impl FnOnce() + Send + use<T> {
        let (Self(callback, data), handle) = (self, UserData(object.handle()));
        // SAFETY: the condition of `new`.
        move || unsafe { callback(handle.get(), data.get()) }
    }
}

pub type FreeFn = Option<unsafe extern "C" fn(Handle, u32, *mut *mut c_void, *mut c_void)>;

/// The callback of `clEnqueueSVMFree`, whose user data needs no callback to go with it.
pub unsafe fn free_callback(callback: FreeFn, data: *mut c_void) -> Option<impl FnOnce(Handle, &mut [usize]) + Send> {
    let (callback, data) = (callback?, UserData(data));
    // SAFETY: the module's condition.
    Some(move |queue, list: &mut [usize]| unsafe {
        callback(queue, list.len() as u32, list.as_mut_ptr().cast(), data.get())
    })
}

pub unsafe fn status_callback(callback: StatusFn, data: *mut c_void) -> Result<Option<StatusCallback>> {
    Ok(UserData::of(callback, data)?.map(|(callback, data)| {
        // SAFETY: the module's condition.
        Box::new(move |event, status| unsafe { callback(event, status, data.get()) }) as StatusCallback
    }))
}

pub unsafe fn listener(callback: ErrorFn, data: *mut c_void) -> Result<Option<Listener>> {
    Ok(UserData::of(callback, data)?.map(|(callback, data)| {
        Listener(Box::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the module's condition.
            unsafe { callback(message.as_ptr(), null(), 0, data.get()) }
        }))
    }))
}
