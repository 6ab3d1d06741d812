//! What only the C library can say about the process that we are in.

use crate::raw;
use std::ffi::{OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The file that this library was loaded from, with links resolved.
pub fn library_path() -> PathBuf {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `info` or leaves it zero, and the name lives as long as the library.
    let name = unsafe {
        libc::dladdr((library_path as fn() -> PathBuf) as *const c_void, info.as_mut_ptr());
        raw::string(info.assume_init().dli_fname)
    };
    let path = PathBuf::from(OsStr::from_bytes(name.unwrap_or_default()));
    path.canonicalize().unwrap_or(path)
}

/// Of the clock behind `Instant`.
pub fn timer_resolution_ns() -> u64 {
    let mut step = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `step` is writable.
    unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC, &mut step) };
    step.tv_sec as u64 * 1_000_000_000 + step.tv_nsec as u64
}
