//! A small safe wrapper of the OpenCL C API, for any driver behind the system's ICD loader.
//!
//! ```no_run
//! use cruller_client::{Context, Device};
//!
//! let context = Context::new(Device::first()?)?;
//! let queue = context.queue(0)?;
//! let data = context.buffer_from(&[1, 2, 3, 4])?;
//! let program = context.build("kernel void scale(global int *p, int k) { p[get_global_id(0)] *= k; }", "")?;
//! queue.run(&program.kernel("scale")?, &[&data, &10], [4])?;
//! assert_eq!(queue.read(&data)?, [10, 20, 30, 40]);
//! # Ok::<(), cruller_client::Error>(())
//! ```

mod buffer;
mod context;
mod device;
mod event;
mod image;
mod intermediate;
mod kernel;
mod link;
mod program;
mod queue;
mod sharing;
mod unified;

pub use buffer::{Buffer, HostMemory};
pub use context::Context;
pub use device::Device;
pub use event::Event;
pub use image::{Image, ImageBox, ImageFormat, ImageShape, Sampler};
pub use intermediate::OUTSIDE_COMPILER;
pub use kernel::{Arg, Bytes, Kernel, Local, Value};
pub use opencl_sys as sys;
pub use program::Program;
pub use queue::{NdRange, Queue, Rect};
pub use sharing::FdImage;
pub use unified::{Kind, Pointer, Unified};

use bytemuck::Pod;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use sys::{CL_SUCCESS, cl_int};

/// A call that did not return `CL_SUCCESS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub call: &'static str,
    pub code: cl_int,
    /// The log of a failed build.
    pub log: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} returned {}", self.call, self.code)?;
        if self.log.is_empty() { Ok(()) } else { write!(f, "\n{}", self.log) }
    }
}

impl std::error::Error for Error {}

fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error { call, code, log: String::new() }) }
}

/// Runs a call that reports its status through its last argument.
fn create(call: &'static str, function: impl FnOnce(*mut cl_int) -> *mut c_void) -> Result<*mut c_void> {
    let mut code = CL_SUCCESS;
    let object = function(&mut code);
    check(call, code).map(|()| object)
}

/// OpenCL wants null for an empty list.
fn list_or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

/// The answer to a `clGet*Info` query.
pub struct Info(pub Vec<u8>);

impl Info {
    fn query(call: &'static str, get: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Self> {
        let mut size = 0;
        check(call, get(0, null_mut(), &mut size))?;
        // Drivers store whole words, so the answer needs their alignment.
        let mut words = vec![0u64; size.div_ceil(8)];
        if size > 0 {
            check(call, get(size, words.as_mut_ptr().cast(), null_mut()))?;
        }
        Ok(Self(bytemuck::cast_slice(&words)[..size].to_vec()))
    }

    /// Panics if the answer does not have the size of a `T`.
    pub fn value<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&self.0)
    }

    pub fn values<T: Pod>(&self) -> Vec<T> {
        self.0.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').to_owned()
    }
}

/// Gives a wrapper, whose `raw` field holds one reference, its release and its query.
macro_rules! object {
    ($name:ident $(<$element:ident>)?, $release:ident, $get_info:ident) => {
        impl $(<$element>)? $name $(<$element>)? {
            pub fn raw(&self) -> *mut std::ffi::c_void {
                self.raw
            }

            pub fn info(&self, name: u32) -> crate::Result<crate::Info> {
                // SAFETY: the handle is live, and `query` passes room for `size` bytes.
                crate::Info::query(stringify!($get_info), |size, value, size_ret| unsafe {
                    $get_info(self.raw, name, size, value, size_ret)
                })
            }
        }

        impl $(<$element>)? Drop for $name $(<$element>)? {
            fn drop(&mut self) {
                // SAFETY: this gives up the wrapper's own reference.
                unsafe { $release(self.raw) };
            }
        }

        // SAFETY: OpenCL objects belong to no thread.
        unsafe impl $(<$element>)? Send for $name $(<$element>)? {}
    };
}
use object;
