//! Surfaces of Debian's two VA drivers. They fill and read them with the CPU, since the model has no video engine.

use crate::{NODE, assert_refused, inverse, invert, kernel, random_bytes, run_on};
use cruller_client::sys::*;
use cruller_client::{Context, Device};
use cruller_tests::child::is_child;
use cruller_tests::is_full;
use libloading::Library;
use std::ffi::c_void;
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::ptr::null_mut;

const CL_CONTEXT_VA_API_DISPLAY_INTEL: isize = 0x4097;
const INVALID_ADAPTER: i32 = -1098;
const INVALID_SURFACE: i32 = -1099;
const ALREADY_ACQUIRED: i32 = -1100;
const NOT_ACQUIRED: i32 = -1101;
/// No multiple of a tile, in either plane.
const SIZE: [usize; 2] = [202, 70];

type Pointer = *mut c_void;

/// `VAImage`
#[repr(C)]
#[derive(Default)]
struct VaImage {
    id: u32,
    _format: [u32; 12],
    buffer: u32,
    _size_and_counts: [u32; 3],
    pitches: [u32; 3],
    offsets: [u32; 3],
    _rest: [u32; 7],
}

struct Va {
    display: Pointer,
    library: Library,
}

/// Calls a function of libva on the display, with arguments of the types that they are cast to.
macro_rules! va {
    ($va:expr, $name:ident($($value:expr => $ty:ty),*)) => {{
        let function = $va.library.get::<unsafe extern "C" fn(Pointer, $($ty),*) -> i32>(stringify!($name)).unwrap();
        assert_eq!(function($va.display, $($value as $ty),*), 0, stringify!($name));
    }};
}

impl Va {
    fn open(node: &str) -> Self {
        let node = File::options().read(true).write(true).open(node).unwrap().into_raw_fd();
        // SAFETY: the types are those of `va.h` and `va_drm.h`.
        unsafe {
            let library = Library::new("libva-drm.so.2").expect("./test installs it");
            let display = library.get::<unsafe extern "C" fn(i32) -> Pointer>("vaGetDisplayDRM").unwrap()(node);
            let va = Self { display, library };
            va!(va, vaInitialize(&mut 0 => *mut i32, &mut 0 => *mut i32));
            va
        }
    }

    fn context(&self) -> cruller_client::Result<Context> {
        // SAFETY: the display is never closed.
        unsafe { Context::with_properties(Device::first()?, &[CL_CONTEXT_VA_API_DISPLAY_INTEL, self.display as isize]) }
    }

    fn surface(&self, fourcc: &[u8; 4]) -> u32 {
        // `VA_RT_FORMAT_YUV420`, with 10 bits or 8.
        let layout = if fourcc == b"P010" { 0x100 } else { 1 };
        // A `VASurfaceAttrib` that sets the pixel format to an integer.
        self.surface_with(layout, &[[2 << 32 | 1, 1, u32::from_le_bytes(*fourcc).into()]])
    }

    fn surface_with(&self, layout: u32, attributes: &[[u64; 3]]) -> u32 {
        let mut surface = 0;
        // SAFETY: the types are those of `va.h`.
        unsafe {
            va!(self, vaCreateSurfaces(
                layout => u32, SIZE[0] => u32, SIZE[1] => u32, &mut surface => *mut u32, 1 => u32,
                attributes.as_ptr() => *const u64, attributes.len() => u32
            ));
        }
        surface
    }

    /// Hands `visit` each row of a plane.
    fn rows(&self, surface: u32, plane: usize, row_bytes: usize, mut visit: impl FnMut(usize, &mut [u8])) {
        let (mut image, mut start) = (VaImage::default(), null_mut::<u8>());
        // SAFETY: the types are those of `va.h`, and the rows lie in the mapped image.
        unsafe {
            va!(self, vaDeriveImage(surface => u32, &mut image => *mut VaImage));
            va!(self, vaMapBuffer(image.buffer => u32, &mut start => *mut *mut u8));
            for y in 0..SIZE[1] >> plane {
                let row = start.add(image.offsets[plane] as usize + y * image.pitches[plane] as usize);
                visit(y, std::slice::from_raw_parts_mut(row, row_bytes));
            }
            va!(self, vaUnmapBuffer(image.buffer => u32));
            va!(self, vaDestroyImage(image.id => u32));
        }
    }
}

fn has_libva() -> bool {
    std::fs::read_to_string("/proc/self/maps").unwrap().contains("libva.so")
}

#[test]
fn kernels_read_and_write_both_planes() {
    const FORMATS_VARIABLE: &str = "CRULLER_TEST_FOURCCS";
    if !is_child() {
        let few = [("byt", "i965", "NV12"), ("hsw", "i965", "NV12"), ("skl", "iHD", "NV12P010")];
        let more = [("ivb", "i965", "NV12"), ("chv", "i965", "NV12"), ("bdw", "iHD", "NV12")];
        let most = [("kbl", "i965", "NV12P010"), ("bxt", "iHD", "NV12P010")];
        for (device, driver, formats) in few.into_iter().chain(more.into_iter().chain(most).filter(|_| is_full())) {
            run_on(
                device,
                &[("LIBVA_DRIVER_NAME", driver), (FORMATS_VARIABLE, formats), ("CRULLER_MODEL_STRICT", "1")],
            );
        }
        return;
    }
    drop(Context::new(Device::first().unwrap()).unwrap());
    assert!(!has_libva());
    let va = Va::open(NODE);
    let context = va.context().unwrap();
    let queue = context.queue(0).unwrap();
    for fourcc in std::env::var(FORMATS_VARIABLE).unwrap().as_bytes().as_chunks().0 {
        let (source, target) = (va.surface(fourcc), va.surface(fourcc));
        let (channel_type, width) =
            if fourcc == b"NV12" { (CL_UNORM_INT8, SIZE[0]) } else { (CL_UNORM_INT16, 2 * SIZE[0]) };
        for (plane, order) in [CL_R, CL_RG].into_iter().enumerate() {
            let bytes = random_bytes(width * (SIZE[1] >> plane));
            va.rows(source, plane, width, |y, row| row.copy_from_slice(&bytes[y * width..][..width]));
            let from = context.image_from_va_surface(CL_MEM_READ_ONLY, &source, plane as u32).unwrap();
            let to = context.image_from_va_surface(CL_MEM_WRITE_ONLY, &target, plane as u32).unwrap();
            assert_eq!(to.image_info(CL_IMAGE_FORMAT).unwrap().values::<u32>(), [order, channel_type]);
            assert_eq!(to.whole().1, [SIZE[0] >> plane, SIZE[1] >> plane, 1]);

            context.acquire_va(&queue, &[from.raw(), to.raw()]).unwrap();
            assert!(queue.read_image(&from, from.whole()).unwrap() == bytes, "a read of plane {plane}");
            invert(&context, &queue, &from, &to);
            // Nothing else waits for the kernel.
            context.release_va(&queue, &[from.raw(), to.raw()]).unwrap();
            let mut found = Vec::new();
            va.rows(target, plane, width, |_, row| found.extend_from_slice(row));
            assert!(found == inverse(&bytes), "a kernel on plane {plane}");
        }
    }
}

#[test]
fn invalid_calls_are_refused() {
    if !is_child() {
        let mut command = cruller_tests::Target::cruller_drm("skl").command("env");
        command
            .args(["CRULLER_PRELOAD_DEVICE=skl,hsw", "LIBVA_DRIVER_NAME=i965"])
            .arg(std::env::current_exe().unwrap());
        return drop(cruller_tests::child::run_child(&mut cruller_tests::child::as_child(command)));
    }
    let (va, elsewhere, devices) = (Va::open(NODE), Va::open("/dev/dri/renderD129"), Device::all().unwrap());
    // SAFETY: each is a display or null.
    let found = [va.display, elsewhere.display, null_mut()].map(|it| unsafe { devices[0].of_va_display(it) });
    assert_eq!(
        found.map(|it| it.map_err(|it| it.code)),
        [Ok(devices[0].raw()), Ok(devices[1].raw()), Err(CL_DEVICE_NOT_FOUND)]
    );
    assert_refused(elsewhere.context(), INVALID_ADAPTER);

    let (context, plain, surface) = (va.context().unwrap(), Context::new(devices[0]).unwrap(), va.surface(b"NV12"));
    assert_refused(plain.image_from_va_surface(0, &surface, 0), INVALID_SURFACE);
    for (unusable, cause) in [(12345, "invalid VASurfaceID"), (va.surface_with(1, &[]), "has no memory yet")] {
        assert_refused(context.image_from_va_surface(0, &unusable, 0), INVALID_SURFACE);
        assert!(context.take_messages().concat().contains(cause), "{cause}");
    }
    assert_refused(context.image_from_va_surface(0, &surface, 2), CL_INVALID_VALUE);
    assert_refused(context.image_from_va_surface(CL_MEM_ALLOC_HOST_PTR, &surface, 0), CL_INVALID_VALUE);
    assert_refused(context.image_from_va_surface(0, &va.surface(b"I420"), 0), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);

    let (image, queue) = (context.image_from_va_surface(0, &surface, 1).unwrap(), context.queue(0).unwrap());
    assert_eq!(image.info(0x4098).unwrap().value::<usize>(), (&raw const surface).addr());
    assert_eq!(image.image_info(0x4099).unwrap().value::<u32>(), 1);
    assert_refused(plain.acquire_va(&plain.queue(0).unwrap(), &[image.raw()]), CL_INVALID_CONTEXT);
    let own = context.buffer::<u8>(1).unwrap();
    assert_refused(own.info(0x4098), INVALID_SURFACE);
    assert_refused(context.acquire_va(&queue, &[own.raw()]), CL_INVALID_MEM_OBJECT);
    assert_refused(queue.read_image(&image, image.whole()), NOT_ACQUIRED);
    let invert = kernel(&context, "invert");
    assert_refused(queue.run(&invert, &[&image, &image], [1, 1]), NOT_ACQUIRED);
    assert_eq!(invert.suggested_local_size(&queue, &[1, 1]).unwrap(), [1, 1]);
    assert_refused(context.release_va(&queue, &[image.raw()]), NOT_ACQUIRED);
    context.acquire_va(&queue, &[image.raw()]).unwrap();
    assert_refused(context.acquire_va(&queue, &[image.raw()]), ALREADY_ACQUIRED);
    context.release_va(&queue, &[image.raw()]).unwrap();
}
