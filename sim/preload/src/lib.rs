//! Puts the model behind `/dev/dri` for drivers that make real system calls.
//!
//! Loaded with `LD_PRELOAD`, it offers the GPU named by `CRULLER_PRELOAD_DEVICE` as `renderD128` and hides all others.
//! The descriptor is the model's own memory file, so `mmap`, `dup` and `close` need no hook.
//!
//! `open` and `ioctl` are variadic in C. Linux passes such arguments as it passes fixed ones, so the hooks declare the
//! optional one as fixed.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::io::{self, Write};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::{env, ptr};

use cruller_drm::Node;
use cruller_isa::Device;
use cruller_sim::{Model, Options};

const RENDER_NODE: &CStr = c"/dev/dri/renderD128";
/// The type byte of every DRM request.
const DRM_REQUESTS: u8 = b'd';

/// The process's one model, which all opens share. It is made by the first, and never dropped.
static GPU: OnceLock<Option<Gpu>> = OnceLock::new();

struct Gpu {
    model: Model,
    /// Drivers duplicate their descriptor, so it is known by its file and not by its number.
    file: FileId,
}

type FileId = (libc::dev_t, libc::ino_t);

impl Gpu {
    fn from_env() -> Result<Self, Box<dyn std::error::Error>> {
        let device: Device = env::var(Options::PRELOAD_DEVICE_VARIABLE)?.parse()?;
        let model = Model::new(device, Options::from_env())?;
        let file = file_id(model.as_fd().as_raw_fd()).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { model, file })
    }
}

fn file_id(descriptor: c_int) -> Option<FileId> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `fstat` takes any number, and fills `status` if it returns 0.
    let status = unsafe { (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}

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
    if path != RENDER_NODE {
        return fail(libc::ENOENT);
    }
    let gpu = GPU.get_or_init(|| {
        let report = |error: &dyn std::error::Error| writeln!(io::stderr(), "cruller: cannot start the model: {error}");
        panic::catch_unwind(|| Gpu::from_env().map_err(|error| report(&*error)).ok()).ok()?
    });
    let Some(gpu) = gpu else { return fail(libc::ENODEV) };
    let duplicate = if flags & libc::O_CLOEXEC == 0 { libc::F_DUPFD } else { libc::F_DUPFD_CLOEXEC };
    // SAFETY: duplicating an open descriptor touches no memory.
    unsafe { libc::fcntl(gpu.model.as_fd().as_raw_fd(), duplicate, 0) }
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
        && let Some(Some(gpu)) = GPU.get()
        && file_id(descriptor) == Some(gpu.file)
    {
        // SAFETY: the caller owes us what it would owe the kernel.
        let call = AssertUnwindSafe(|| unsafe { gpu.model.ioctl(request as u32, argument) });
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
