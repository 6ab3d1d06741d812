//! The child of a `fork`. It has none of the driver's threads, its locks may be held for ever, and its GPU memory and
//! compiler worker are still its parent's. So it may only ask about the platform and the devices.

use crate::error::{Result, ensure};
use crate::platform::PLATFORM;
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// These take no lock and make no ioctl.
const HARMLESS: [&str; 6] =
    ["clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo", "clRetainDevice", "clReleaseDevice"];

pub fn watch() {
    extern "C" fn in_child() {
        IS_CHILD.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only stores a flag, and the library is never unmapped.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

pub fn check(call: &str) -> Result<()> {
    ensure!(
        !IS_CHILD.load(Ordering::Relaxed) || HARMLESS.contains(&call) && LazyLock::get(&PLATFORM).is_some(),
        CL_OUT_OF_RESOURCES,
        "this process was forked from one that had used OpenCL, and must exec before it does too"
    );
    Ok(())
}
