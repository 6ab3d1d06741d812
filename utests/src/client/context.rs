//! Contexts, and what the driver reports to them.

use crate::sys::*;
use crate::{Device, Result, create, object};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Mutex;

/// A context of one device.
pub struct Context {
    pub(crate) raw: cl_context,
    device: Device,
    /// The program that [`Self::build`] compiles with, in place of the driver's own front end.
    pub compiler: Option<std::path::PathBuf>,
    /// Never freed: the driver may report until its last object has gone.
    messages: &'static Mutex<Vec<String>>,
}

object!(Context, clReleaseContext, clGetContextInfo);

// SAFETY: every call on a context is thread-safe.
unsafe impl Sync for Context {}

impl Context {
    pub fn new(device: Device) -> Result<Self> {
        // SAFETY: there are no properties.
        unsafe { Self::with_properties(device, &[]) }
    }

    /// From names and values in turn.
    ///
    /// # Safety
    /// The objects of other APIs that they name outlive the context.
    pub unsafe fn with_properties(device: Device, properties: &[isize]) -> Result<Self> {
        unsafe extern "C" fn record(message: *const c_char, _: *const c_void, _: usize, messages: *mut c_void) {
            // SAFETY: the driver passes a string, and the pointer that it is given below.
            let (message, messages) = unsafe { (CStr::from_ptr(message), &*messages.cast::<Mutex<Vec<String>>>()) };
            messages.lock().unwrap().push(message.to_string_lossy().into_owned());
        }
        let messages: &'static Mutex<Vec<String>> = Box::leak(Box::default());
        let user_data = std::ptr::from_ref(messages).cast_mut().cast();
        let terminated = [properties, &[0]].concat();
        let properties = if properties.is_empty() { null() } else { terminated.as_ptr() };
        // SAFETY: the list holds one device, and `user_data` is what `record` expects.
        let raw = create("clCreateContext", |code| unsafe {
            clCreateContext(properties, 1, &device.raw(), Some(record), user_data, code)
        })?;
        Ok(Self { raw, device, compiler: None, messages })
    }

    pub fn device(&self) -> Device {
        self.device
    }

    /// Takes what the driver has sent to the context's error callback.
    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }
}
