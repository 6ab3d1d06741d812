//! Events.

use crate::sys::*;
use crate::{Context, Info, Result, check, create, object};
use std::ffi::c_void;

#[derive(Debug)]
pub struct Event {
    pub(crate) raw: cl_event,
}

object!(Event, clReleaseEvent, clGetEventInfo);

impl Context {
    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the handle is live.
        create("clCreateUserEvent", |code| unsafe { clCreateUserEvent(self.raw, code) }).map(|raw| Event { raw })
    }
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        check("clWaitForEvents", unsafe { clWaitForEvents(1, &self.raw) })
    }

    pub fn status(&self) -> Result<cl_int> {
        Ok(self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)?.value())
    }

    pub fn set_status(&self, status: cl_int) -> Result<()> {
        // SAFETY: the handle is live.
        check("clSetUserEventStatus", unsafe { clSetUserEventStatus(self.raw, status) })
    }

    /// A time in nanoseconds, such as `CL_PROFILING_COMMAND_START`.
    pub fn time(&self, name: cl_profiling_info) -> Result<u64> {
        // SAFETY: the handle is live, and `query` passes room for `size` bytes.
        let info = Info::query("clGetEventProfilingInfo", |size, value, ret| unsafe {
            clGetEventProfilingInfo(self.raw, name, size, value, ret)
        })?;
        Ok(info.value())
    }

    /// Calls `callback` with the status, once the event has reached `status` or failed.
    pub fn on_status<F: FnOnce(cl_int) + Send + 'static>(&self, status: cl_int, callback: F) -> Result<()> {
        unsafe extern "C" fn call<F: FnOnce(cl_int)>(_: cl_event, status: cl_int, callback: *mut c_void) {
            // SAFETY: the driver calls this once, with the box made below.
            unsafe { Box::from_raw(callback.cast::<F>())(status) }
        }
        let callback = Box::into_raw(Box::new(callback)).cast();
        // SAFETY: the handle is live, and `callback` is what `call` expects.
        check("clSetEventCallback", unsafe { clSetEventCallback(self.raw, status, Some(call::<F>), callback) })
    }
}
