//! `run-shader FILE` runs one GL compute shader over surfaceless EGL, and writes its memory to stdout.
//!
//! piglit's `shader_runner` cannot stand in: it fills and probes most textures by drawing.

use std::error::Error;
use std::ffi::{CString, c_char};

use cruller_tests::gl::{Job, Memory, Texture};
use cruller_tests::{call, egl};

const COMPUTE_SHADER: u32 = 0x91b9;
const SHADER_STORAGE_BUFFER: u32 = 0x90d2;
const TEXTURE0: u32 = 0x84c0;
const PACK_ALIGNMENT: u32 = 0x0d05;
const UNPACK_ALIGNMENT: u32 = 0x0cf5;
const WRITE_ONLY: u32 = 0x88b9;
const DYNAMIC_READ: u32 = 0x88e9;

/// Returns the log, which is empty if all is well.
fn use_shader(source: &str) -> Result<String, Box<dyn Error>> {
    let (source, mut log, mut length) = (CString::new(source)?, [0u8; 4096], 0u32);
    let sources = [source.as_ptr()];
    // SAFETY: the signatures are GL's, and the log has the room that is stated.
    unsafe {
        let program = call!(glCreateShaderProgramv(COMPUTE_SHADER => u32, 1 => u32, sources.as_ptr() => *const *const c_char) -> u32);
        call!(glGetProgramInfoLog(program => u32, log.len() => u32, &mut length => *mut u32, log.as_mut_ptr() => *mut u8));
        call!(glUseProgram(program => u32));
    }
    Ok(String::from_utf8_lossy(&log[..length as usize]).into_owned())
}

/// # Safety
///
/// The texture's bytes must cover its size.
unsafe fn bind_texture(unit: u32, texture: &Texture) {
    let Texture { target, internal_format, transfer: [format, ty], .. } = *texture;
    let (name, bytes) = (unit + 1, texture.bytes.as_ptr());
    // SAFETY: the signatures are GL's. A compatibility context takes names that it did not hand out.
    unsafe {
        call!(glActiveTexture(TEXTURE0 + unit => u32));
        call!(glBindTexture(target => u32, name => u32));
        // Before the texels, since Mesa allocates further levels if the filter might use them.
        for &(parameter, value) in &texture.parameters {
            call!(glTexParameteri(target => u32, parameter => u32, value => u32));
        }
        macro_rules! upload {
            ($function:ident, $($size:ident),+) => {
                call!($function(
                    target => u32, 0 => u32, internal_format => u32, $($size => u32,)+ 0 => u32, format => u32, ty => u32,
                    bytes => *const u8
                ))
            };
        }
        match texture.size[..] {
            [width] => upload!(glTexImage1D, width),
            [width, height] => upload!(glTexImage2D, width, height),
            [width, height, depth] => upload!(glTexImage3D, width, height, depth),
            _ => panic!("a texture has one to three sizes"),
        }
        if texture.is_written {
            call!(glBindImageTexture(
                unit => u32, name => u32, 0 => u32, true => u8, 0 => u32, WRITE_ONLY => u32, internal_format => u32
            ));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("usage: run-shader FILE")?;
    let Job { shader, textures, mut buffers } = serde_json::from_slice(&std::fs::read(file)?)?;
    egl::make_context()?;
    let log = use_shader(&shader)?;
    let mut written = Vec::new();
    // SAFETY: the signatures are GL's, and the test gives each texture as many bytes as its size needs.
    let error = unsafe {
        for alignment in [PACK_ALIGNMENT, UNPACK_ALIGNMENT] {
            call!(glPixelStorei(alignment => u32, 1 => u32));
        }
        (0..).zip(&textures).for_each(|(unit, texture)| bind_texture(unit, texture));
        let target = SHADER_STORAGE_BUFFER;
        for (binding, words) in buffers.iter().enumerate() {
            call!(glBindBufferBase(target => u32, binding => u32, binding + 1 => u32));
            call!(glBufferData(target => u32, 4 * words.len() => usize, words.as_ptr() => *const u32, DYNAMIC_READ => u32));
        }
        call!(glDispatchCompute(1 => u32, 1 => u32, 1 => u32));
        call!(glMemoryBarrier(u32::MAX => u32));
        call!(glFinish());
        for (binding, words) in buffers.iter_mut().enumerate() {
            call!(glBindBuffer(target => u32, binding + 1 => u32));
            call!(glGetBufferSubData(target => u32, 0 => usize, 4 * words.len() => usize, words.as_mut_ptr() => *mut u32));
        }
        for (unit, texture) in (0..).zip(textures).filter(|(_, texture)| texture.is_written) {
            let Texture { target, transfer: [format, ty], mut bytes, .. } = texture;
            call!(glActiveTexture(TEXTURE0 + unit => u32));
            call!(glGetTexImage(target => u32, 0 => u32, format => u32, ty => u32, bytes.as_mut_ptr() => *mut u8));
            written.push(bytes);
        }
        call!(glGetError() -> u32)
    };
    if error != 0 {
        return Err(format!("GL error {error:#x}\n{log}").into());
    }
    Ok(serde_json::to_writer(std::io::stdout().lock(), &Memory { textures: written, buffers })?)
}
