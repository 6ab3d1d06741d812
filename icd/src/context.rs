//! Contexts, and the reporting of errors.

use crate::answer::Answer;
use crate::device::Device;
use crate::error::{Result, ensure, error, unknown_query};
use crate::object::{Kind, Object};
use crate::platform::PLATFORM;
use crate::raw::{ContextProperties, Handle, Notify, Properties};
use crate::settings::{self, DEBUG};
use crate::sharing::egl::GlContext;
use crate::sharing::gl;
use crate::sharing::libva::Display;
use crate::sharing::va_api::{self, CL_CONTEXT_VA_API_DISPLAY_INTEL};
use cruller_runtime as runtime;
use opencl_sys::*;
use std::sync::{Arc, Mutex, PoisonError};

/// A context's error callback.
pub struct Listener(pub Box<dyn Fn(&str) + Send + Sync>);

pub fn report(listener: Option<&Listener>, message: &str) {
    if DEBUG.errors {
        settings::print(message);
    }
    if let Some(Listener(callback)) = listener {
        callback(message);
    }
}

pub struct Context {
    pub runtime: Arc<runtime::Context>,
    pub device: Arc<Object<Device>>,
    pub gl: Option<GlContext>,
    pub va_display: Option<Display>,
    /// The application orders our work and that of other APIs by itself.
    pub user_synchronizes: bool,
    listener: Option<Arc<Listener>>,
    properties: Properties,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl Kind for Context {
    const NAME: &str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    /// A new object of this context.
    pub fn object<T: Kind>(&self, value: T) -> Arc<Object<T>> {
        Object::new(self.listener.as_ref(), value)
    }

    pub fn check_device(&self, device: &Object<Device>) -> Result<()> {
        ensure!(self.device.is(device), CL_INVALID_DEVICE, "the device is not the context's");
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let destructors = self.destructors.get_mut().unwrap_or_else(PoisonError::into_inner);
        destructors.drain(..).rev().for_each(|callback| callback());
    }
}

pub fn create(
    properties: ContextProperties,
    devices: &[&Object<Device>],
    listener: Option<Listener>,
) -> Result<Handle> {
    check_properties(&properties)?;
    let device = devices.first().ok_or_else(|| error!(CL_INVALID_VALUE, "the list of devices is empty"))?;
    // A machine has one integrated GPU.
    ensure!(devices.iter().all(|other| other.is(device)), CL_DEVICE_NOT_AVAILABLE, "a context holds only one GPU");
    let gl = gl::context_on(device, &properties)?;
    let va_display = properties.va_display().map(|display| va_api::display_on(device, display)).transpose()?;
    let listener = listener.map(Arc::new);
    // Work may fail after the context has gone, when the callback must no longer be called.
    let while_alive = listener.as_ref().map(Arc::downgrade).unwrap_or_default();
    let report_failure = move |error: runtime::Error| report(while_alive.upgrade().as_deref(), &error.to_string());
    let runtime = runtime::Context::new(device.runtime.clone(), report_failure)?;
    let context = Context {
        runtime,
        device: device.hold(),
        gl,
        va_display,
        user_synchronizes: properties.value(CL_CONTEXT_INTEROP_USER_SYNC) == Some(1),
        listener: listener.clone(),
        properties: properties.into_list(),
        destructors: Mutex::default(),
    };
    Ok(Object::new(listener.as_ref(), context).retain())
}

pub fn create_from_type(
    properties: ContextProperties,
    types: cl_device_type,
    listener: Option<Listener>,
) -> Result<Handle> {
    check_properties(&properties)?;
    create(properties, &[&PLATFORM.devices_of_type(types)?[0]], listener)
}

pub fn check_properties(properties: &ContextProperties) -> Result<()> {
    for (name, value) in properties.list().pairs(CL_INVALID_PROPERTY)? {
        match name as cl_context_properties {
            CL_CONTEXT_PLATFORM => {
                ensure!(
                    value == PLATFORM.handle().addr() as u64,
                    CL_INVALID_PLATFORM,
                    "{value:#x} is not this platform"
                )
            }
            CL_CONTEXT_INTEROP_USER_SYNC => ensure!(value <= 1, CL_INVALID_PROPERTY, "{value} is not a cl_bool"),
            CL_CONTEXT_VA_API_DISPLAY_INTEL => {}
            name if gl::PROPERTIES.contains(&name) => {}
            _ => return Err(error!(CL_INVALID_PROPERTY, "there is no context property {name:#x}")),
        }
    }
    if gl::PROPERTIES.into_iter().any(|name| properties.pointer(name).is_some()) {
        let says_who_synchronizes = properties.value(CL_CONTEXT_INTEROP_USER_SYNC).is_some();
        ensure!(!says_who_synchronizes, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not for OpenGL");
        let has_display = properties.pointer(CL_CONTEXT_VA_API_DISPLAY_INTEL).is_some();
        ensure!(!has_display, CL_INVALID_OPERATION, "a context shares with OpenGL or with VA-API, and not with both");
    }
    Ok(())
}

pub fn on_destroy(context: &Object<Context>, callback: Option<Notify>) -> Result<()> {
    let callback = Notify::required(callback)?.about(context);
    context.destructors.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(callback));
    Ok(())
}

pub fn info(context: &Object<Context>, name: cl_context_info) -> Result<Answer> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Answer::uint(context.references()),
        CL_CONTEXT_NUM_DEVICES => Answer::uint(1),
        CL_CONTEXT_DEVICES => Answer::handle(&context.device),
        CL_CONTEXT_PROPERTIES => context.properties.answer(),
        _ => return Err(unknown_query(name)),
    })
}
