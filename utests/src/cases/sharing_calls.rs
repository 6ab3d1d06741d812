//! What `cl_khr_gl_sharing` and `cl_intel_va_api_media_sharing` specify for a client that has neither API.

use crate::fixture::{Fixture, cases, expect_error};
use anyhow::{Result, ensure};
use cruller_client::sys::*;

cases![a_plain_context_shares_nothing_with_opengl, a_plain_context_shares_nothing_with_va_api];

const GL_TEXTURE_2D: u32 = 0x0de1;
const CL_INVALID_VA_API_MEDIA_SURFACE_INTEL: cl_int = -1099;

fn a_plain_context_shares_nothing_with_opengl(it: &Fixture) -> Result<()> {
    it.require("cl_khr_gl_sharing")?;
    ensure!(it.context.device().has_function(c"clGetGLContextInfoKHR"), "there is no clGetGLContextInfoKHR");
    expect_error(it.context.buffer_from_gl::<u8>(CL_MEM_READ_WRITE, 1), CL_INVALID_CONTEXT)?;
    expect_error(it.context.image_from_gl_texture(CL_MEM_READ_ONLY, GL_TEXTURE_2D, 0, 1), CL_INVALID_CONTEXT)?;
    expect_error(it.context.image_from_gl_renderbuffer(CL_MEM_READ_ONLY, 1), CL_INVALID_CONTEXT)?;
    let buffer = it.context.buffer::<u8>(4)?;
    expect_error(it.queue.acquire_gl(&[buffer.raw()]), CL_INVALID_CONTEXT)?;
    expect_error(it.queue.release_gl(&[buffer.raw()]), CL_INVALID_CONTEXT)
}

fn a_plain_context_shares_nothing_with_va_api(it: &Fixture) -> Result<()> {
    it.require("cl_intel_va_api_media_sharing")?;
    // The extension leaves open which of its errors comes first.
    it.require_cruller()?;
    // SAFETY: the display is null.
    expect_error(unsafe { it.context.device().of_va_display(std::ptr::null_mut()) }, CL_DEVICE_NOT_FOUND)?;
    expect_error(it.context.image_from_va_surface(CL_MEM_READ_ONLY, &1, 0), CL_INVALID_VA_API_MEDIA_SURFACE_INTEL)?;
    let buffer = it.context.buffer::<u8>(4)?;
    expect_error(it.context.acquire_va(&it.queue, &[buffer.raw()]), CL_INVALID_CONTEXT)
}
