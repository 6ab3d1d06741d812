//! The few calls of libva that we need. It is loaded when an application first shows us a display.

use crate::raw::ForeignFd;
use cruller_drm::{Gpu, RenderNode};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

const MEM_TYPE_DRM_PRIME_2: u32 = 0x4000_0000;
const EXPORT_READ_WRITE: u32 = 3;
const EXPORT_SEPARATE_LAYERS: u32 = 4;
const INVALID_SURFACE: c_int = 6;

/// The start of `VADisplayContext` in `va_backend.h`. Every VA driver is built against these two.
#[repr(C)]
struct DisplayContext {
    _magic: c_int,
    _next: *const Self,
    driver: *const DriverContext,
}

/// The start of `VADriverContext`.
#[repr(C)]
struct DriverContext {
    _tables_and_native_display: [*const c_void; 6],
    _screen_versions_and_limits: [c_int; 9],
    _vendor_and_handle: [*const c_void; 2],
    /// `struct drm_state`, which starts with the device's descriptor.
    drm_state: *const c_int,
}

/// `VADRMPRIMESurfaceDescriptor`
#[repr(C)]
#[derive(Default)]
struct SurfaceDescriptor {
    fourcc: [u8; 4],
    size: [u32; 2],
    object_count: u32,
    objects: [ObjectDescriptor; 4],
    layer_count: u32,
    layers: [LayerDescriptor; 4],
}

#[repr(C)]
#[derive(Default)]
struct ObjectDescriptor {
    fd: c_int,
    _size: u32,
    modifier: u64,
}

#[repr(C)]
#[derive(Default)]
struct LayerDescriptor {
    _format: u32,
    _plane_count: u32,
    objects: [u32; 4],
    offsets: [u32; 4],
    pitches: [u32; 4],
}

pub struct Surface {
    pub fourcc: [u8; 4],
    pub size: [u32; 2],
    /// Each dma-buf, with its format modifier.
    pub objects: Vec<(OwnedFd, u64)>,
    /// One for each plane.
    pub layers: Vec<Layer>,
}

pub struct Layer {
    pub object: usize,
    pub offset: usize,
    pub pitch: usize,
}

pub struct Display {
    handle: *mut DisplayContext,
    export_surface: unsafe extern "C" fn(*mut DisplayContext, u32, u32, u32, *mut SurfaceDescriptor) -> c_int,
    sync_surface: unsafe extern "C" fn(*mut DisplayContext, u32) -> c_int,
    error_text: unsafe extern "C" fn(c_int) -> *const c_char,
    _library: Library,
}

// SAFETY: libva's calls are thread-safe (`va.h`, "Multithreading Guide").
unsafe impl Send for Display {}
// SAFETY: as above.
unsafe impl Sync for Display {}

impl Display {
    /// # Safety
    /// `handle` is null or points to a display, which lasts as long as the result is used.
    pub unsafe fn new(handle: *mut c_void) -> Result<Self, String> {
        // SAFETY: the application has loaded this library already, and the types are those of `va.h`.
        let load = || unsafe {
            let library = Library::new("libva.so.2")?;
            let is_valid = library.get::<unsafe extern "C" fn(*mut c_void) -> c_int>("vaDisplayIsValid")?(handle) != 0;
            let display = Self {
                handle: handle.cast(),
                export_surface: *library.get("vaExportSurfaceHandle")?,
                sync_surface: *library.get("vaSyncSurface")?,
                error_text: *library.get("vaErrorStr")?,
                _library: library,
            };
            Ok(is_valid.then_some(display))
        };
        let display = load().map_err(|error: libloading::Error| format!("cannot load libva.so.2: {error}"))?;
        display.ok_or_else(|| format!("{handle:?} is no VA display"))
    }

    /// `None` unless i915 drives it. The result shares the VA driver's open file, and so is only for questions.
    pub fn gpu(&self) -> Option<Gpu> {
        // SAFETY: libva has found the display valid, and so it has a driver context.
        let descriptor = unsafe { (*(*self.handle).driver).drm_state.as_ref() }?;
        let file = ForeignFd::new(*descriptor)?.borrow().try_clone_to_owned().ok()?;
        Some(Gpu::new(Arc::new(RenderNode::of_file(file.into()).ok()?)))
    }

    pub fn export(&self, surface: u32) -> Result<Surface, String> {
        let (mut it, flags) = (SurfaceDescriptor::default(), EXPORT_READ_WRITE | EXPORT_SEPARATE_LAYERS);
        // SAFETY: the display is valid, and this type of memory takes this descriptor.
        let status = unsafe { (self.export_surface)(self.handle, surface, MEM_TYPE_DRM_PRIME_2, flags, &mut it) };
        // i965 allocates a surface with no pixel format at its first use, and until then exports no such id.
        if status == INVALID_SURFACE && self.finish(surface).is_ok() {
            return Err(format!(
                "the surface {surface:#x} has no memory yet; create it with VASurfaceAttribPixelFormat"
            ));
        }
        self.check("export", surface, status)?;
        // SAFETY: the caller of `vaExportSurfaceHandle` owns the descriptors.
        let own = |object: &ObjectDescriptor| (unsafe { OwnedFd::from_raw_fd(object.fd) }, object.modifier);
        let objects: Vec<_> = it.objects.iter().take(it.object_count as usize).map(own).collect();
        let layers = it.layers.iter().take(it.layer_count as usize).map(|layer| Layer {
            object: layer.objects[0] as usize,
            offset: layer.offsets[0] as usize,
            pitch: layer.pitches[0] as usize,
        });
        let layers = layers.take_while(|layer| layer.object < objects.len()).collect();
        Ok(Surface { fourcc: it.fourcc, size: it.size, objects, layers })
    }

    /// Sleeps until libva's work on a surface is done.
    pub fn finish(&self, surface: u32) -> Result<(), String> {
        /// The work has ended, on a stream with errors. That is for the application to ask about.
        const DECODING_ERROR: c_int = 0x17;
        // SAFETY: the display is valid, and the driver checks the id.
        let status = unsafe { (self.sync_surface)(self.handle, surface) };
        if status == DECODING_ERROR { Ok(()) } else { self.check("wait for", surface, status) }
    }

    fn check(&self, action: &str, surface: u32, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it returns a constant string for any number.
        let text = unsafe { CStr::from_ptr((self.error_text)(status)) };
        Err(format!("libva could not {action} the surface {surface:#x}: {}", text.to_string_lossy()))
    }
}
