//! Programs from source and from binaries.

use crate::sys::*;
use crate::{Context, Device, Error, Info, Result, check, create, object};
use std::ffi::CString;
use std::ptr::{null, null_mut};

pub struct Program {
    pub(crate) raw: cl_program,
    pub(crate) device: Device,
}

object!(Program, clReleaseProgram, clGetProgramInfo);

/// With `UTEST_SAVE_SOURCES=DIR`, keeps each program that built there, so that other tests can study its code.
fn save_source(source: &str, options: &str) {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let Some(directory) = std::env::var_os("UTEST_SAVE_SOURCES") else { return };
    let name = format!("{:016x}.cl", BuildHasherDefault::<DefaultHasher>::new().hash_one((source, options)));
    let text = format!("/*!\nbuild_options: {}\n!*/\n{source}", options.replace(['\r', '\n'], " "));
    std::fs::write(std::path::Path::new(&directory).join(name), text).expect("UTEST_SAVE_SOURCES is a directory");
}

impl Context {
    /// A built program. The error of a failed build holds its log.
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let program = match &self.compiler {
            Some(compiler) => self.program_through(compiler, source, options)?,
            None => self.program(source)?,
        };
        program.build(options)?;
        save_source(source, options);
        Ok(program)
    }

    pub fn program(&self, source: &str) -> Result<Program> {
        let text = CString::new(source).expect("source has no NUL");
        // SAFETY: the list holds one terminated string.
        let raw = create("clCreateProgramWithSource", |code| unsafe {
            clCreateProgramWithSource(self.raw, 1, &text.as_ptr(), null(), code)
        })?;
        Ok(Program { raw, device: self.device() })
    }

    /// The source is given by its length, so it may hold nulls.
    pub fn program_from_bytes(&self, source: &[u8]) -> Result<Program> {
        assert!(!source.is_empty(), "a length of 0 stands for a terminated string");
        // SAFETY: each list holds one entry.
        let raw = create("clCreateProgramWithSource", |code| unsafe {
            clCreateProgramWithSource(self.raw, 1, &source.as_ptr().cast(), &source.len(), code)
        })?;
        Ok(Program { raw, device: self.device() })
    }

    pub fn program_from_binary(&self, binary: &[u8]) -> Result<Program> {
        let device = self.device();
        // SAFETY: each list holds one entry.
        let raw = create("clCreateProgramWithBinary", |code| unsafe {
            clCreateProgramWithBinary(self.raw, 1, &device.raw(), &binary.len(), &binary.as_ptr(), null_mut(), code)
        })?;
        Ok(Program { raw, device })
    }
}

impl Program {
    pub fn build(&self, options: &str) -> Result<()> {
        let options = CString::new(options).expect("options have no NUL");
        // SAFETY: the handle is live and the string terminated.
        let code = unsafe { clBuildProgram(self.raw, 0, null(), options.as_ptr(), None, null_mut()) };
        check("clBuildProgram", code).map_err(|error| Error { log: self.log().unwrap_or_default(), ..error })
    }

    pub fn build_info(&self, name: cl_program_build_info) -> Result<Info> {
        // SAFETY: the handles are live, and `query` passes room for `size` bytes.
        Info::query("clGetProgramBuildInfo", |size, value, ret| unsafe {
            clGetProgramBuildInfo(self.raw, self.device.raw(), name, size, value, ret)
        })
    }

    pub fn log(&self) -> Result<String> {
        Ok(self.build_info(CL_PROGRAM_BUILD_LOG)?.text())
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let mut binary = vec![0u8; self.info(CL_PROGRAM_BINARY_SIZES)?.value()];
        let mut list = [binary.as_mut_ptr()];
        // SAFETY: the list has an entry for the one device, with the room that the driver asked for.
        check("clGetProgramInfo", unsafe {
            clGetProgramInfo(self.raw, CL_PROGRAM_BINARIES, size_of_val(&list), list.as_mut_ptr().cast(), null_mut())
        })?;
        Ok(binary)
    }
}
