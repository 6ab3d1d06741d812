//! Programs from SPIR-V, and from a compiler outside the driver.

use crate::sys::*;
use crate::{Context, Error, Program, Result, check, create};
use std::path::Path;
use std::process::Command;

/// The [`Error::call`] of a source that the outside compiler refused.
pub const OUTSIDE_COMPILER: &str = "the outside compiler";

impl Context {
    pub fn program_from_il(&self, module: &[u8]) -> Result<Program> {
        // SAFETY: the module has that many bytes.
        let raw = create("clCreateProgramWithIL", |code| unsafe {
            clCreateProgramWithIL(self.raw, module.as_ptr().cast(), module.len(), code)
        })?;
        Ok(Program { raw, device: self.device() })
    }

    /// Runs `compiler SOURCE MODULE OPTIONS`, and loads the SPIR-V or the bitcode that it writes.
    pub(crate) fn program_through(&self, compiler: &Path, source: &str, options: &str) -> Result<Program> {
        let compile = || {
            let directory = tempfile::tempdir()?;
            let [source_file, module] = ["source.cl", "module"].map(|name| directory.path().join(name));
            std::fs::write(&source_file, source)?;
            let output = Command::new(compiler).args([&source_file, &module]).arg(options).output()?;
            Ok::<_, std::io::Error>(if output.status.success() { Some(std::fs::read(module)?) } else { None })
        };
        let failure = |call, log| Error { call, code: CL_COMPILER_NOT_AVAILABLE, log };
        match compile().map_err(|error| failure("running the compiler", format!("{}: {error}", compiler.display())))? {
            Some(bitcode) if bitcode.starts_with(b"BC") => self.program_from_binary(&bitcode),
            Some(module) => self.program_from_il(&module),
            None => Err(failure(OUTSIDE_COMPILER, String::new())),
        }
    }
}

impl Program {
    pub fn specialize(&self, id: u32, value: &[u8]) -> Result<()> {
        // SAFETY: the value has that many bytes.
        let code = unsafe { clSetProgramSpecializationConstant(self.raw, id, value.len(), value.as_ptr().cast()) };
        check("clSetProgramSpecializationConstant", code)
    }
}
