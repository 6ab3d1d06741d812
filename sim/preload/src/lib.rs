//! Puts the model behind `/dev/dri` for drivers that make real system calls.
//!
//! Loaded with `LD_PRELOAD`, it offers the GPUs listed in `CRULLER_PRELOAD_DEVICE` and hides all others.
//! A descriptor is a model's own memory file, so `mmap`, `dup` and `close` need no hook. What an open made
//! therefore outlasts its `close`.
//!
//! `open` and `ioctl` are variadic in C. Linux passes such arguments as it passes fixed ones, so the hooks declare the
//! optional one as fixed.

mod libdrm;
mod nodes;

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::{mem, ptr};

use nodes::Node;

/// The type byte of every DRM request.
const DRM_REQUESTS: u8 = b'd';

fn fail(error: c_int) -> c_int {
    // SAFETY: libc returns this thread's own `errno`.
    unsafe { *libc::__errno_location() = error };
    -1
}

/// The definition of a function that the process would have used without us.
macro_rules! next {
    ($name:ident: $type:ty) => {{
        static NEXT: OnceLock<$type> = OnceLock::new();
        // SAFETY: the name ends in a NUL, and libc defines it as a function of that type.
        *NEXT.get_or_init(|| unsafe {
            let name = concat!(stringify!($name), "\0");
            mem::transmute::<*mut c_void, $type>(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()))
        })
    }};
}

/// The path, if it is `/dev/dri` or lies below it.
///
/// # Safety
/// `path` is null or a C string that outlives the result.
unsafe fn below_dev_dri<'a>(path: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller vouches for the string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?;
    matches!(path.to_bytes().strip_prefix(b"/dev/dri")?, [] | [b'/', ..]).then_some(path)
}

fn open_below_dev_dri(path: &CStr, flags: c_int) -> c_int {
    let minor = path.to_str().ok().and_then(|path| path.strip_prefix("/dev/dri/renderD")?.parse::<usize>().ok());
    let Some(node) = minor.and_then(|minor| Node::all().get(minor.checked_sub(128)?)) else {
        return fail(libc::ENOENT);
    };
    match node.open() {
        Ok(descriptor) if flags & libc::O_CLOEXEC != 0 => descriptor,
        Ok(descriptor) => {
            // SAFETY: clearing the flags of an open descriptor touches no memory.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, 0) };
            descriptor
        }
        Err(error) => fail(error.raw_os_error().unwrap_or(libc::EIO)),
    }
}

macro_rules! open_hooks {
    ($($name:ident($($mode:ident)?);)*) => {$(
        /// # Safety
        /// As for the C function of this name.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(path: *const c_char, flags: c_int $(, $mode: libc::mode_t)?) -> c_int {
            // SAFETY: the caller passes a C string.
            if let Some(path) = unsafe { below_dev_dri(path) } {
                return open_below_dev_dri(path, flags);
            }
            let next = next!($name: unsafe extern "C" fn(*const c_char, c_int, ...) -> c_int);
            // SAFETY: these are the caller's own arguments.
            unsafe { next(path, flags $(, $mode)?) }
        }
    )*};
}

// A program built with `_FORTIFY_SOURCE`, as Intel's driver is, calls the last two.
open_hooks! {
    open(mode);
    open64(mode);
    __open_2();
    __open64_2();
}

/// Hides `/dev/dri/by-path`, through which Intel's driver would find a real GPU.
///
/// # Safety
/// As for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn opendir(path: *const c_char) -> *mut libc::DIR {
    // SAFETY: the caller passes a C string.
    if unsafe { below_dev_dri(path) }.is_some() {
        fail(libc::ENOENT);
        return ptr::null_mut();
    }
    let next = next!(opendir: unsafe extern "C" fn(*const c_char) -> *mut libc::DIR);
    // SAFETY: this is the caller's own argument.
    unsafe { next(path) }
}

/// # Safety
/// As for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    if (request >> 8) as u8 == DRM_REQUESTS
        && let Some(node) = Node::behind(descriptor)
    {
        // SAFETY: the caller owes us what it would owe the kernel.
        let call = AssertUnwindSafe(|| unsafe { node.ioctl(descriptor, request as u32, argument) });
        return match panic::catch_unwind(call) {
            Ok(Ok(())) => 0,
            Ok(Err(error)) => fail(error.raw_os_error()),
            Err(_) => fail(libc::EIO),
        };
    }
    let next = next!(ioctl: unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int);
    // SAFETY: these are the caller's own arguments.
    unsafe { next(descriptor, request, argument) }
}
