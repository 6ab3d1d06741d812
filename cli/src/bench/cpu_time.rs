//! User and system time together, in seconds. Unlike wall time, it says little about what else the machine is doing.

use std::ffi::c_int;
use std::mem::MaybeUninit;

/// Of all threads.
pub fn of_this_process() -> f64 {
    usage(libc::RUSAGE_SELF)
}

/// Of the children that have been waited for, and of theirs in turn.
pub fn of_finished_children() -> f64 {
    usage(libc::RUSAGE_CHILDREN)
}

fn usage(who: c_int) -> f64 {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the call writes one `rusage`, for which zeros are valid too.
    let usage = unsafe {
        libc::getrusage(who, usage.as_mut_ptr());
        usage.assume_init()
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
