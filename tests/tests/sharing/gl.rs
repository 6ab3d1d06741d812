//! Mesa's buffers and textures. Mesa only computes here, since the model does not draw.

use crate::{assert_refused, inverse, invert, kernel, random_bytes, run_on};
use cruller_client::sys::*;
use cruller_client::{Context, Device};
use cruller_tests::child::is_child;
use cruller_tests::egl::{self, Handle, address_of};
use cruller_tests::report;
use std::ffi::{CString, c_char, c_void};
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};

const TEXTURE_2D: u32 = 0x0de1;
const TEXTURE_RECTANGLE: u32 = 0x84f5;
const STORAGE_BUFFER: u32 = 0x90d2;
const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80e1;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;
const SKIPPED: &str = "skipped: this Mesa offers no interop calls over EGL";

macro_rules! gl {
    ($($call:tt)*) => {{
        // SAFETY: each call gives the types of the headers, and memory of the size that it states.
        unsafe { cruller_tests::call!($($call)*) }
    }};
}

/// The properties of a new OpenGL context, which is current.
fn gl_context() -> [isize; 4] {
    let [display, context] = egl::make_context().unwrap();
    [0x0cf5, 0x0d05].into_iter().for_each(|alignment: u32| gl!(glPixelStorei(alignment => u32, 1 => u32)));
    [CL_GL_CONTEXT_KHR, context as isize, CL_EGL_DISPLAY_KHR, display as isize]
}

fn context_with(properties: &[isize]) -> cruller_client::Result<Context> {
    // SAFETY: no OpenGL context is ever destroyed.
    unsafe { Context::with_properties(Device::first()?, properties) }
}

/// Runs `test` in a child on each device. With a Mesa that cannot share, it checks the refusal instead.
fn with_mesa(devices: &[&'static str], test: fn(&Context, [isize; 4])) {
    if !is_child() {
        let newer_mesa = cruller_tests::root().join("target/mesa");
        let variables = [
            ("CRULLER_MODEL_RULES", "common"),
            ("EGL_PLATFORM", "surfaceless"),
            ("MESA_SHADER_CACHE_DISABLE", "true"),
            // If it is not there, the system's is found.
            ("LD_LIBRARY_PATH", newer_mesa.to_str().unwrap()),
        ];
        if devices.iter().any(|device| run_on(device, &variables).contains(SKIPPED)) {
            report(SKIPPED);
        }
        return;
    }
    let properties = gl_context();
    if address_of("eglGLInteropExportObjectMESA").is_null() {
        assert_refused(context_with(&properties), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        return println!("\n{SKIPPED}");
    }
    test(&context_with(&properties).unwrap(), properties);
    assert_eq!(gl!(glGetError() -> u32), 0);
}

/// Queues a compute shader, and does not even flush.
fn dispatch(body: &str, [x, y]: [usize; 2]) {
    let extensions =
        ["compute_shader", "shader_storage_buffer_object"].map(|it| format!("#extension GL_ARB_{it} : require\n"));
    let source =
        CString::new(format!("#version 420\n{}layout(local_size_x = 1) in;\n{body}", extensions.concat())).unwrap();
    let sources = [source.as_ptr()];
    let program = gl!(glCreateShaderProgramv(0x91b9 => u32, 1 => u32, sources.as_ptr() => *const *const c_char) -> u32);
    gl!(glUseProgram(program => u32));
    gl!(glDispatchCompute(x => u32, y => u32, 1 => u32));
    gl!(glMemoryBarrier(u32::MAX => u32));
}

fn texture(
    target: u32,
    name: u32,
    internal_format: u32,
    [format, ty]: [u32; 2],
    [width, height]: [usize; 2],
    bytes: &[u8],
) {
    gl!(glBindTexture(target => u32, name => u32));
    // The nearest texel, with no further levels.
    [0x2800, 0x2801]
        .into_iter()
        .for_each(|filter: u32| gl!(glTexParameteri(target => u32, filter => u32, 0x2600 => u32)));
    let bytes = if bytes.is_empty() { null() } else { bytes.as_ptr() };
    gl!(glTexImage2D(
        target => u32, 0 => u32, internal_format => u32, width => u32, height => u32, 0 => u32, format => u32, ty => u32,
        bytes => *const u8
    ));
}

/// Iris, Mesa's driver for these, moves a small object out of its slab by drawing.
fn is_from_gen9(context: &Context) -> bool {
    version_major(context.device().info(CL_DEVICE_IP_VERSION_INTEL).unwrap().value()) >= 9
}

#[test]
fn a_buffer_passes_from_a_shader_to_a_kernel_and_back() {
    with_mesa(&["byt", "hsw", "skl"], |context, _| {
        const USED: usize = 256;
        let mut bytes = random_bytes(if is_from_gen9(context) { 3 << 20 } else { 1000 });
        gl!(glBindBufferBase(STORAGE_BUFFER => u32, 0 => u32, 7 => u32));
        gl!(glBufferData(STORAGE_BUFFER => u32, bytes.len() => usize, bytes.as_ptr() => *const u8, 0x88e9 => u32));
        let (buffer, queue) = (context.buffer_from_gl::<u8>(CL_MEM_READ_WRITE, 7).unwrap(), context.queue(0).unwrap());
        assert_eq!(buffer.len(), bytes.len());
        let flip = "buffer It { uint it[]; }; void main() { it[gl_WorkGroupID.x] ^= ~0u; }";
        dispatch(flip, [USED / 4, 1]);

        queue.acquire_gl(&[buffer.raw()]).unwrap();
        queue.run(&kernel(context, "increment"), &[&buffer, &buffer], [USED]).unwrap();
        queue.release_gl(&[buffer.raw()]).unwrap().wait().unwrap();

        dispatch(flip, [USED / 4, 1]);
        let mut found = vec![0; bytes.len()];
        gl!(glGetBufferSubData(STORAGE_BUFFER => u32, 0 => usize, found.len() => usize, found.as_mut_ptr() => *mut u8));
        bytes[..USED].iter_mut().for_each(|byte| *byte = byte.wrapping_sub(1));
        assert!(found == bytes);
    });
}

#[test]
fn a_texture_passes_from_a_shader_to_a_kernel_and_back() {
    with_mesa(&["byt", "hsw", "skl"], |context, _| {
        let (size, part) = (if is_from_gen9(context) { [1030, 600] } else { [70, 45] }, [70, 45]);
        [1, 2].into_iter().for_each(|name| texture(TEXTURE_2D, name, RGBA8, [RGBA, UNSIGNED_BYTE], size, &[]));
        let [from, to] = [1, 2].map(|name| context.image_from_gl_texture(0, TEXTURE_2D, 0, name).unwrap());
        assert_eq!(to.whole().1, [size[0], size[1], 1]);
        gl!(glBindImageTexture(0 => u32, 1 => u32, 0 => u32, 0 => u8, 0 => u32, 0x88b9 => u32, RGBA8 => u32));
        let paint = "layout(rgba8) writeonly uniform image2D it;
            void main() { imageStore(it, ivec2(gl_WorkGroupID), vec4(gl_WorkGroupID.xy, 1, 2) / 255); }";
        dispatch(paint, part);

        let queue = context.queue(0).unwrap();
        queue.acquire_gl(&[from.raw(), to.raw()]).unwrap();
        queue.run(&kernel(context, "invert"), &[&to, &from], part).unwrap();
        queue.release_gl(&[from.raw(), to.raw()]).unwrap().wait().unwrap();

        let mut found = vec![0u8; 4 * part[0] * part[1]];
        gl!(glBindBufferBase(STORAGE_BUFFER => u32, 0 => u32, 1 => u32));
        gl!(glBufferData(STORAGE_BUFFER => u32, found.len() => usize, found.as_ptr() => *const u8, 0x88e9 => u32));
        let gather = "uniform sampler2D from; buffer It { uint it[]; };
            void main() { uvec2 at = gl_WorkGroupID.xy; it[at.y * 70 + at.x] = packUnorm4x8(texelFetch(from, ivec2(at), 0)); }";
        dispatch(gather, part);
        gl!(glGetBufferSubData(STORAGE_BUFFER => u32, 0 => usize, found.len() => usize, found.as_mut_ptr() => *mut u8));
        let painted: Vec<u8> = (0..45).flat_map(|y| (0..70).flat_map(move |x| [x, y, 1, 2])).collect();
        assert!(found == inverse(&painted));
    });
}

#[test]
fn each_format_has_the_bytes_that_were_uploaded() {
    with_mesa(&["hsw"], |context, _| {
        let (size, queue) = ([37, 35], context.queue(0).unwrap());
        let check = |target, name, internal_format, transfer, format: [u32; 2], texel_bytes: usize| {
            // No NaN and no least signed value, which a driver may change.
            let bytes: Vec<_> = random_bytes(texel_bytes * size[0] * size[1]).iter().map(|byte| byte & 0x3f).collect();
            texture(target, name, internal_format, transfer, size, &bytes);
            let image = context.image_from_gl_texture(CL_MEM_READ_ONLY, target, 0, name).unwrap();
            assert_eq!(image.image_info(CL_IMAGE_FORMAT).unwrap().values::<u32>(), format, "{internal_format:#x}");
            queue.acquire_gl(&[image.raw()]).unwrap();
            assert!(queue.read_image(&image, image.whole()).unwrap() == bytes, "{internal_format:#x}");
            queue.release_gl(&[image.raw()]).unwrap();
        };
        check(TEXTURE_2D, 1, RGBA, [RGBA, UNSIGNED_BYTE], [CL_RGBA, CL_UNORM_INT8], 4);
        check(TEXTURE_2D, 2, RGBA, [BGRA, UNSIGNED_BYTE], [CL_BGRA, CL_UNORM_INT8], 4);
        check(TEXTURE_2D, 3, 0x8c43, [RGBA, UNSIGNED_BYTE], [CL_sRGBA, CL_UNORM_INT8], 4);
        check(TEXTURE_RECTANGLE, 4, RGBA8, [RGBA, UNSIGNED_BYTE], [CL_RGBA, CL_UNORM_INT8], 4);

        // The codes come from OpenGL's header, by name.
        let header = std::fs::read_to_string("/usr/include/GL/glcorearb.h").expect("./test installs libgl-dev");
        let code = |name: &str| {
            let value = header.lines().find_map(|line| line.strip_prefix(&format!("#define GL_{name} "))).unwrap();
            u32::from_str_radix(&value.trim()[2..], 16).unwrap()
        };
        let types = [
            ("8", "UNSIGNED_BYTE", CL_UNORM_INT8, 1),
            ("16", "UNSIGNED_SHORT", CL_UNORM_INT16, 2),
            ("8_SNORM", "BYTE", CL_SNORM_INT8, 1),
            ("16_SNORM", "SHORT", CL_SNORM_INT16, 2),
            ("16F", "HALF_FLOAT", CL_HALF_FLOAT, 2),
            ("32F", "FLOAT", CL_FLOAT, 4),
            ("8I", "BYTE", CL_SIGNED_INT8, 1),
            ("16I", "SHORT", CL_SIGNED_INT16, 2),
            ("32I", "INT", CL_SIGNED_INT32, 4),
            ("8UI", "UNSIGNED_BYTE", CL_UNSIGNED_INT8, 1),
            ("16UI", "UNSIGNED_SHORT", CL_UNSIGNED_INT16, 2),
            ("32UI", "UNSIGNED_INT", CL_UNSIGNED_INT32, 4),
        ];
        for (suffix, ty, channel_type, bytes) in types {
            for (channels, layout, order) in [("R", "RED", CL_R), ("RG", "RG", CL_RG), ("RGBA", "RGBA", CL_RGBA)] {
                let internal_format = code(&format!("{channels}{suffix}"));
                let layout = code(&format!("{layout}{}", if suffix.ends_with('I') { "_INTEGER" } else { "" }));
                let format = [order, channel_type];
                check(TEXTURE_2D, internal_format, internal_format, [layout, code(ty)], format, bytes * channels.len());
            }
        }
    });
}

#[test]
fn a_texture_of_a_dma_buf_keeps_its_offset_and_its_order_of_channels() {
    with_mesa(&["hsw", "skl"], |context, [.., display]| {
        const PLANE_BYTES: usize = 256 * 32;
        let (bytes, queue) = (random_bytes(2 * PLANE_BYTES), context.queue(0).unwrap());
        let dma_buf = context.export_buffer(&context.buffer_from(&bytes).unwrap()).unwrap();
        let planes = [(b"AR24", CL_BGRA, 64, 0), (b"AB24", CL_RGBA, 64, 1), (b"GR88", CL_RG, 128, 1)];
        for (name, (fourcc, order, width, plane)) in (1..).zip(planes) {
            let (fourcc, fd, offset) = (i32::from_le_bytes(*fourcc), dma_buf.as_raw_fd(), plane * PLANE_BYTES);
            // The size, and the attributes of `EGL_EXT_image_dma_buf_import`.
            let list =
                [0x3057, width, 0x3056, 32, 0x3271, fourcc, 0x3272, fd, 0x3273, offset as i32, 0x3274, 256, 0x3038];
            let source = gl!(eglCreateImageKHR(
                display => isize, 0 => usize, 0x3270 => u32, 0 => usize, list.as_ptr() => *const i32
            ) -> Handle);
            gl!(glBindTexture(TEXTURE_2D => u32, name => u32));
            gl!(glEGLImageTargetTexture2DOES(TEXTURE_2D => u32, source => Handle));
            let image = context.image_from_gl_texture(CL_MEM_READ_ONLY, TEXTURE_2D, 0, name).unwrap();
            assert_eq!(image.image_info(CL_IMAGE_FORMAT).unwrap().values::<u32>(), [order, CL_UNORM_INT8]);
            queue.acquire_gl(&[image.raw()]).unwrap();
            assert!(queue.read_image(&image, image.whole()).unwrap() == bytes[offset..][..PLANE_BYTES], "{order:#x}");
        }
    });
}

#[test]
fn a_kernel_writes_a_renderbuffer() {
    with_mesa(&["hsw"], |context, _| {
        const RENDERBUFFER: u32 = 0x8d41;
        const FRAMEBUFFER: u32 = 0x8d40;
        let (bytes, queue) = (random_bytes(4 * 37 * 35), context.queue(0).unwrap());
        texture(TEXTURE_2D, 1, RGBA8, [RGBA, UNSIGNED_BYTE], [37, 35], &bytes);
        gl!(glBindRenderbuffer(RENDERBUFFER => u32, 1 => u32));
        gl!(glRenderbufferStorage(RENDERBUFFER => u32, RGBA8 => u32, 37 => u32, 35 => u32));
        let from = context.image_from_gl_texture(CL_MEM_READ_ONLY, TEXTURE_2D, 0, 1).unwrap();
        let to = context.image_from_gl_renderbuffer(CL_MEM_WRITE_ONLY, 1).unwrap();
        queue.acquire_gl(&[from.raw(), to.raw()]).unwrap();
        invert(context, &queue, &from, &to);
        queue.release_gl(&[from.raw(), to.raw()]).unwrap().wait().unwrap();

        let mut found = vec![0; bytes.len()];
        gl!(glBindFramebuffer(FRAMEBUFFER => u32, 1 => u32));
        gl!(glFramebufferRenderbuffer(FRAMEBUFFER => u32, 0x8ce0 => u32, RENDERBUFFER => u32, 1 => u32));
        gl!(glReadPixels(0 => u32, 0 => u32, 37 => u32, 35 => u32, RGBA => u32, UNSIGNED_BYTE => u32, found.as_mut_ptr() => *mut u8));
        assert!(found == inverse(&bytes));
    });
}

#[test]
fn its_calls_are_found_by_name() {
    if !is_child() {
        return drop(run_on("hsw", &[]));
    }
    let device = Device::first().unwrap();
    for name in [
        c"clGetGLContextInfoKHR",
        c"clCreateFromGLBuffer",
        c"clCreateFromGLTexture",
        c"clCreateFromGLTexture2D",
        c"clCreateFromGLTexture3D",
        c"clCreateFromGLRenderbuffer",
        c"clGetGLObjectInfo",
        c"clGetGLTextureInfo",
        c"clEnqueueAcquireGLObjects",
        c"clEnqueueReleaseGLObjects",
    ] {
        assert!(device.has_function(name), "{name:?}");
    }
}

#[test]
fn objects_are_described_and_invalid_calls_refused() {
    with_mesa(&["hsw"], |context, properties| {
        let platform = context.device().info(CL_DEVICE_PLATFORM).unwrap().value();
        let (mut device, list) =
            (null_mut::<c_void>(), [&properties[..], &[CL_CONTEXT_PLATFORM, platform, 0]].concat());
        let (name, answer) = (CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, (&raw mut device).cast());
        // SAFETY: the list ends, and there is room for a handle.
        assert_eq!(unsafe { clGetGLContextInfoKHR(list.as_ptr(), name, 8, answer, null_mut()) }, CL_SUCCESS);
        assert_eq!(device, context.device().raw());
        let [_, gl_context, _, display] = properties;
        assert_refused(
            context_with(&[CL_GL_CONTEXT_KHR, 8, CL_EGL_DISPLAY_KHR, display]),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        );
        assert_refused(
            context_with(&[CL_GL_CONTEXT_KHR, gl_context, CL_EGL_DISPLAY_KHR, 8]),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        );
        assert_refused(
            context_with(&[CL_GL_CONTEXT_KHR, gl_context, CL_GLX_DISPLAY_KHR, display]),
            CL_INVALID_OPERATION,
        );
        assert_refused(
            context_with(&[&properties[..], &[CL_CONTEXT_INTEROP_USER_SYNC, 1]].concat()),
            CL_INVALID_PROPERTY,
        );

        texture(TEXTURE_2D, 5, RGBA8, [RGBA, UNSIGNED_BYTE], [8, 8], &[]);
        texture(TEXTURE_2D, 6, 0x8d62, [RGBA, UNSIGNED_BYTE], [8, 8], &[]);
        let image = context.image_from_gl_texture(0, TEXTURE_2D, 0, 5).unwrap();
        let [mut kind, mut name, mut target] = [0u32; 3];
        // SAFETY: each result has room for a number.
        unsafe {
            clGetGLObjectInfo(image.raw(), &mut kind, &mut name);
            clGetGLTextureInfo(image.raw(), CL_GL_TEXTURE_TARGET, 4, (&raw mut target).cast(), null_mut());
        }
        assert_eq!([kind, name, target], [CL_GL_OBJECT_TEXTURE2D, 5, TEXTURE_2D]);
        assert_refused(context.image_from_gl_texture(0, TEXTURE_2D, 0, 6), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        assert_refused(context.image_from_gl_texture(0, TEXTURE_2D, 1, 5), CL_INVALID_MIP_LEVEL);
        assert_refused(context.image_from_gl_texture(0, TEXTURE_RECTANGLE, 0, 5), CL_INVALID_GL_OBJECT);
        assert_refused(context.image_from_gl_texture(0, STORAGE_BUFFER, 0, 5), CL_INVALID_VALUE);
        assert_refused(context.buffer_from_gl::<u8>(0, 5), CL_INVALID_GL_OBJECT);
        assert_refused(context.buffer_from_gl::<u8>(CL_MEM_USE_HOST_PTR, 5), CL_INVALID_VALUE);
        assert_refused(context_with(&[]).unwrap().buffer_from_gl::<u8>(0, 5), CL_INVALID_CONTEXT);
        let own = context.buffer::<u8>(1).unwrap();
        assert_refused(context.queue(0).unwrap().acquire_gl(&[own.raw()]), CL_INVALID_GL_OBJECT);
    });
}
