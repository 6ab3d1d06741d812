//! Mesa's calls for exporting OpenGL's objects (`mesa_glinterop.h`). EGL is loaded when an application shows us a context.

use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

type Pointer = *mut c_void;

/// The first with a texture's size and layout, and with a flush that takes a structure.
const VERSION: u32 = 2;

/// `mesa_glinterop_device_info`, in version 1.
#[repr(C)]
#[derive(Default)]
struct DeviceInfo {
    version: u32,
    _pci_address: [u32; 4],
    ids: [u32; 2],
}

/// `mesa_glinterop_export_in`
#[repr(C)]
#[derive(Default)]
struct ExportIn {
    version: u32,
    target: u32,
    name: u32,
    level: u32,
    /// 0 is for reading and writing.
    access: u32,
    driver_data_size: u32,
    driver_data: usize,
}

/// `mesa_glinterop_export_out`
#[repr(C)]
#[derive(Default)]
pub struct Description {
    version: u32,
    fd: c_int,
    pub internal_format: u32,
    pub buffer_offset: usize,
    pub buffer_size: usize,
    pub first_level: u32,
    _levels: u32,
    pub first_layer: u32,
    _layers: u32,
    _driver_data_written: u32,
    pub size: [u32; 3],
    pub stride: u32,
    pub modifier: u64,
}

/// `mesa_glinterop_flush_out`
#[repr(C)]
struct FlushOut<'a> {
    version: u32,
    sync: Pointer,
    fence: &'a mut c_int,
}

#[derive(Clone, Copy)]
pub struct GlObject {
    pub target: u32,
    pub name: u32,
}

impl GlObject {
    fn request(self) -> ExportIn {
        ExportIn { version: VERSION, target: self.target, name: self.name, ..ExportIn::default() }
    }
}

/// What Mesa's export leaves out. A texture that was made from a dma-buf may have any order of channels, and any offset.
#[derive(Default)]
pub struct Storage {
    /// A code of `drm_fourcc.h`, or zeros if there is none.
    pub fourcc: [u8; 4],
    pub offset: usize,
}

/// Why Mesa exports nothing.
#[derive(Debug)]
pub enum Refusal {
    InvalidOperation,
    InvalidContext,
    InvalidObject,
    InvalidLevel,
    Unsupported,
    OutOfResources,
}

fn check(code: c_int) -> Result<(), Refusal> {
    Err(match code {
        0 => return Ok(()),
        1 | 2 => Refusal::OutOfResources,
        3 => Refusal::InvalidOperation,
        5 | 6 => Refusal::InvalidContext,
        7 | 8 => Refusal::InvalidObject,
        9 => Refusal::InvalidLevel,
        _ => Refusal::Unsupported,
    })
}

pub struct GlContext {
    display: Pointer,
    context: Pointer,
    find: unsafe extern "C" fn(*const c_char) -> Pointer,
    _library: Library,
}

// SAFETY: EGL's displays and contexts may be named on any thread.
unsafe impl Send for GlContext {}
// SAFETY: as above.
unsafe impl Sync for GlContext {}

impl GlContext {
    /// EGL looks both up in its own lists, so any values will do.
    pub fn new(display: Pointer, context: Pointer) -> Result<Self, String> {
        // SAFETY: the application has loaded this library already, and the type is that of `egl.h`.
        let load = || unsafe {
            let library = Library::new("libEGL.so.1")?;
            Ok(Self { display, context, find: *library.get("eglGetProcAddress")?, _library: library })
        };
        load().map_err(|error: libloading::Error| format!("cannot load libEGL.so.1: {error}"))
    }

    /// # Safety
    /// `F` is the type of a pointer to the function of this name.
    unsafe fn function<F>(&self, name: &CStr) -> Result<F, Refusal> {
        // SAFETY: the caller vouches for `F`, and a null pointer becomes `None`.
        let function: Option<F> = unsafe { std::mem::transmute_copy(&(self.find)(name.as_ptr())) };
        function.ok_or(Refusal::Unsupported)
    }

    /// The PCI vendor and device of its GPU.
    pub fn gpu(&self) -> Result<[u32; 2], Refusal> {
        type Query = unsafe extern "C" fn(Pointer, Pointer, &mut DeviceInfo) -> c_int;
        let mut info = DeviceInfo { version: 1, ..DeviceInfo::default() };
        // SAFETY: the type is Mesa's, which fills no more of the structure than its version has.
        check(unsafe {
            self.function::<Query>(c"eglGLInteropQueryDeviceInfoMESA")?(self.display, self.context, &mut info)
        })?;
        Ok(info.ids)
    }

    pub fn is_current(&self) -> bool {
        // SAFETY: the type is EGL's.
        unsafe {
            self.function::<unsafe extern "C" fn() -> Pointer>(c"eglGetCurrentContext")
                .is_ok_and(|get| get() == self.context)
        }
    }

    /// Undoes the objects' compression, and submits all of the context's work.
    pub fn flush(&self, objects: &[GlObject]) -> Result<(), Refusal> {
        type Flush = unsafe extern "C" fn(Pointer, Pointer, u32, *mut ExportIn, &mut FlushOut) -> c_int;
        let mut requests: Vec<_> = objects.iter().map(|object| object.request()).collect();
        // Mesa submits only if it is asked for a fence. The kernel keeps the order without it.
        let mut fence = -1;
        let mut out = FlushOut { version: 1, sync: null_mut(), fence: &mut fence };
        // SAFETY: the type is Mesa's, the count is the list's, and the fence is ours to close.
        unsafe {
            let flush: Flush = self.function(c"eglGLInteropFlushObjectsMESA")?;
            check(flush(self.display, self.context, requests.len() as u32, requests.as_mut_ptr(), &mut out))?;
            drop((fence >= 0).then(|| OwnedFd::from_raw_fd(fence)));
        }
        Ok(())
    }

    pub fn export(&self, object: GlObject) -> Result<(OwnedFd, Description), Refusal> {
        type Export = unsafe extern "C" fn(Pointer, Pointer, &mut ExportIn, &mut Description) -> c_int;
        // This also moves a small object out of memory that it shares with others.
        self.flush(&[object])?;
        let mut description = Description { version: VERSION, fd: -1, ..Description::default() };
        // SAFETY: the type is Mesa's, and the descriptor is ours to close.
        let dma_buf = unsafe {
            let export: Export = self.function(c"eglGLInteropExportObjectMESA")?;
            check(export(self.display, self.context, &mut object.request(), &mut description))?;
            (description.fd >= 0).then(|| OwnedFd::from_raw_fd(description.fd))
        };
        Ok((dma_buf.filter(|_| description.version >= VERSION).ok_or(Refusal::Unsupported)?, description))
    }

    /// Of a 2D texture.
    pub fn storage_of(&self, texture: u32) -> Result<Storage, Refusal> {
        const EGL_GL_TEXTURE_2D: u32 = 0x30b1;
        type Create = unsafe extern "C" fn(Pointer, Pointer, u32, usize, *const i32) -> Pointer;
        type Query = unsafe extern "C" fn(Pointer, Pointer, &mut u32, *mut c_int, *mut u64) -> u32;
        type Destroy = unsafe extern "C" fn(Pointer, Pointer) -> u32;
        type Export = unsafe extern "C" fn(Pointer, Pointer, *mut c_int, *mut i32, &mut [u32; 4]) -> u32;
        let (mut fourcc, mut offsets) = (0, [0; 4]);
        // SAFETY: the types are those of `eglext.h`, the null pointers are optional, and there are at most four planes.
        unsafe {
            let create: Create = self.function(c"eglCreateImageKHR")?;
            let query: Query = self.function(c"eglExportDMABUFImageQueryMESA")?;
            let export: Export = self.function(c"eglExportDMABUFImageMESA")?;
            let destroy: Destroy = self.function(c"eglDestroyImageKHR")?;
            let image = create(self.display, self.context, EGL_GL_TEXTURE_2D, texture as usize, null());
            if !image.is_null() {
                query(self.display, image, &mut fourcc, null_mut(), null_mut());
                export(self.display, image, null_mut(), null_mut(), &mut offsets);
                destroy(self.display, image);
            }
        }
        Ok(Storage { fourcc: fourcc.to_le_bytes(), offset: offsets[0] as usize })
    }
}
