//! The OpenCL installable client driver.
//!
//! [`dispatch`] turns the raw arguments of each entry point into checked values, with the helpers in [`raw`]. The other
//! modules are safe code: they check what the specification asks, and call the runtime.

#![deny(unsafe_code)]

mod answer;
mod build;
mod context;
mod device;
mod device_extensions;
#[allow(unsafe_code, reason = "the C boundary")]
mod dispatch;
mod enqueue;
mod error;
mod event;
mod first_use;
#[allow(unsafe_code, reason = "the C library tells of a fork")]
mod fork;
#[allow(unsafe_code, reason = "calls into C")]
mod host;
mod image;
mod kernel;
mod launch;
mod memory;
#[allow(unsafe_code, reason = "handles are pointers")]
mod object;
mod pipe;
mod platform;
mod program;
mod queue;
#[allow(unsafe_code, reason = "the C boundary")]
mod raw;
mod sampler;
mod settings;
mod sharing;
mod sub_group;
mod transfer;
mod unified;
