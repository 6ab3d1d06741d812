//! The edge of every entry point: no panic crosses it, and each error is reported with its cause.
//!
//! Each macro makes one entry of the dispatch table. It adds the parameters that its kind of call ends with, and
//! evaluates its expression under the condition of [`crate::raw`].

use crate::context::report;
use crate::error::{Result, error};
use crate::object::listener_of;
use crate::raw::Handle;
use opencl_sys::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

/// The first parameter of an entry point. If it is a handle, errors go to the callback of its context.
pub trait Subject: Sized {
    fn handle(self) -> Handle {
        null_mut()
    }
}

impl Subject for Handle {
    fn handle(self) -> Handle {
        self
    }
}

impl Subject for cl_uint {}
impl Subject for *const cl_context_properties {}

/// Returns the body's value or its error code.
///
/// # Safety
/// `subject` is null or an OpenCL object.
pub unsafe fn guard<T>(
    name: &str,
    subject: Handle,
    body: impl FnOnce() -> Result<T>,
) -> std::result::Result<T, cl_int> {
    let error = match catch_unwind(AssertUnwindSafe(|| crate::fork::check(name).and_then(|()| body()))) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            error!(CL_OUT_OF_RESOURCES, "a bug in Cruller: {}", text.unwrap_or("no message"))
        }
    };
    let message = format!("{name} returns {}: {}", error.code, error.cause);
    // SAFETY: the caller's promise. A call that fails releases nothing.
    let listener = unsafe { listener_of(subject) };
    drop(catch_unwind(AssertUnwindSafe(|| report(listener.as_deref(), &message))));
    Err(error.code)
}

/// A call that returns a status.
macro_rules! status {
    ($name:ident($first:ident: $first_type:ty $(, $param:ident: $type:ty)*) => $body:expr) => {{
        unsafe extern "C" fn entry($first: $first_type, $($param: $type),*) -> cl_int {
            // SAFETY: the application passes what the specification requires.
            unsafe { guard(stringify!($name), $first.handle(), || $body) }.err().unwrap_or(CL_SUCCESS)
        }
        Some(entry)
    }};
}

/// A call that returns an object or a pointer, and its status through a last parameter.
macro_rules! create {
    ($name:ident($first:ident: $first_type:ty $(, $param:ident: $type:ty)*) => $body:expr) => {{
        unsafe extern "C" fn entry($first: $first_type, $($param: $type,)* code: *mut cl_int) -> Handle {
            // SAFETY: the application passes what the specification requires.
            unsafe {
                let result = guard(stringify!($name), $first.handle(), || $body);
                Out::new(code).set(result.err().unwrap_or(CL_SUCCESS));
                result.unwrap_or(null_mut())
            }
        }
        Some(entry)
    }};
}

/// A `clGet*Info` call.
macro_rules! query {
    ($name:ident($($param:ident: $type:ty),*) => $body:expr) => {
        status!($name($($param: $type,)* room: usize, value: *mut c_void, size: *mut usize) =>
            AnswerOut { room, value, size }.write($body?))
    };
}

/// A `clEnqueue*` call. Its body gets the queue, the wait list and the event as `$call`.
macro_rules! enqueue {
    ($name:ident($call:ident $(, $param:ident: $type:ty)*) => $body:expr) => {
        status!($name(queue: Handle, $($param: $type,)* count: u32, list: *const Handle, event: *mut Handle) => {
            let $call = Enqueue::new(object(queue)?, &raw::wait_list(count, list)?, Out::new(event))?;
            $body
        })
    };
}

macro_rules! retain {
    ($name:ident, $kind:ty) => {
        status!($name(handle: Handle) => object::<$kind>(handle).map(|object| _ = object.retain()))
    };
}

macro_rules! release {
    ($name:ident, $kind:ty) => {
        status!($name(handle: Handle) => release::<$kind>(handle))
    };
}

/// Finds one of these entries by its name.
macro_rules! by_name {
    ($wanted:expr, $($kind:ident!($name:ident $($rest:tt)*),)*) => {
        $(if $wanted == stringify!($name).as_bytes() {
            $kind!($name $($rest)*).map(|entry| entry as *mut c_void)
        } else)* {
            None
        }
    };
}

/// A call of a feature that the device lacks. It checks its first argument, a `$kind`, and fails with `$error`. The
/// letters stand for its other parameters; `-> Handle` adds one for the status.
macro_rules! refuse {
    ($name:ident($kind:ty; $($other:ident)*) => $error:expr) => {{
        unsafe extern "C" fn entry<$($other),*>(first: Handle, $(_: $other),*) -> cl_int {
            // SAFETY: the application passes what the specification requires.
            unsafe { refusal::<$kind>(stringify!($name), first, $error) }
        }
        Some(entry)
    }};
    ($name:ident($kind:ty; $($other:ident)*) -> Handle => $error:expr) => {{
        unsafe extern "C" fn entry<$($other),*>(first: Handle, $(_: $other,)* code: *mut cl_int) -> Handle {
            // SAFETY: the application passes what the specification requires.
            unsafe { Out::new(code).set(refusal::<$kind>(stringify!($name), first, $error)) };
            null_mut()
        }
        Some(entry)
    }};
}

/// # Safety
/// `first` is null or an OpenCL object.
pub unsafe fn refusal<T: crate::object::Kind>(name: &str, first: Handle, (code, cause): (cl_int, &str)) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { guard(name, first, || crate::object::object::<T>(first).and(Err::<(), _>(error!(code, "{cause}")))) }
        .err()
        .unwrap_or(code)
}
