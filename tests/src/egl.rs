//! Calling EGL and GL by name.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;

pub type Handle = *mut c_void;

const OPENGL_API: u32 = 0x30a2;

/// Calls a function of EGL or GL, with arguments of the types that they are cast to. The caller vouches for those.
#[macro_export]
macro_rules! call {
    ($name:ident($($value:expr => $ty:ty),*) $(-> $result:ty)?) => {{
        let address = $crate::egl::address_of(stringify!($name));
        assert!(!address.is_null(), "{} is missing", stringify!($name));
        std::mem::transmute::<$crate::egl::Handle, unsafe extern "C" fn($($ty),*) $(-> $result)?>(address)(
            $($value as $ty),*
        )
    }};
}

/// Null if there is no such function.
pub fn address_of(name: &str) -> Handle {
    let symbol = CString::new(name).expect("a name has no NUL");
    // SAFETY: the strings end with NUL, and `eglGetProcAddress` has this signature.
    unsafe {
        let library = libc::dlopen(c"libEGL.so.1".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "libEGL is missing; ./test installs it");
        let find = libc::dlsym(library, c"eglGetProcAddress".as_ptr());
        std::mem::transmute::<Handle, unsafe extern "C" fn(*const c_char) -> Handle>(find)(symbol.as_ptr())
    }
}

/// The display and a new OpenGL context, which is current.
pub fn make_context() -> Result<[Handle; 2], &'static str> {
    let none: Handle = null_mut();
    // SAFETY: the signatures are EGL's, and each pointer may be null.
    unsafe {
        let display = call!(eglGetDisplay(none => Handle) -> Handle);
        call!(eglInitialize(display => Handle, none => Handle, none => Handle) -> u32);
        call!(eglBindAPI(OPENGL_API => u32) -> u32);
        let context =
            call!(eglCreateContext(display => Handle, none => Handle, none => Handle, none => Handle) -> Handle);
        let is_current = !context.is_null()
            && call!(eglMakeCurrent(display => Handle, none => Handle, none => Handle, context => Handle) -> u32) == 1;
        if is_current { Ok([display, context]) } else { Err("EGL gives no context") }
    }
}
