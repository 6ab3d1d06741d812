//! Separate compilation and linking.

use crate::sys::*;
use crate::{Context, Error, Program, Result, check, list_or_null};
use std::ffi::CString;
use std::ptr::{null, null_mut};

impl Program {
    /// `headers` has each embedded header's name and program.
    pub fn compile(&self, options: &str, headers: &[(&str, &Program)]) -> Result<()> {
        let options = CString::new(options).expect("options have no NUL");
        let names: Vec<_> = headers.iter().map(|(name, _)| CString::new(*name).expect("a name has no NUL")).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let programs: Vec<_> = headers.iter().map(|(_, program)| program.raw).collect();
        let (count, programs, names) = (headers.len() as u32, list_or_null(&programs), list_or_null(&names));
        // SAFETY: the handles are live, the strings terminated, and both lists have `count` entries.
        let code = unsafe {
            clCompileProgram(self.raw, 0, null(), options.as_ptr(), count, programs, names, None, null_mut())
        };
        check("clCompileProgram", code).map_err(|error| Error { log: self.log().unwrap_or_default(), ..error })
    }
}

impl Context {
    /// A compiled object.
    pub fn compile(&self, source: &str, options: &str) -> Result<Program> {
        let program = self.program(source)?;
        program.compile(options, &[]).map(|()| program)
    }

    /// The error of a failed link holds its log.
    pub fn link(&self, parts: &[&Program], options: &str) -> Result<Program> {
        let options = CString::new(options).expect("options have no NUL");
        let parts: Vec<_> = parts.iter().map(|part| part.raw).collect();
        let (count, mut code) = (parts.len() as u32, CL_SUCCESS);
        // SAFETY: the handles are live, the string terminated, and the list has `count` entries.
        let raw = unsafe {
            clLinkProgram(
                self.raw,
                0,
                null(),
                options.as_ptr(),
                count,
                list_or_null(&parts),
                None,
                null_mut(),
                &mut code,
            )
        };
        let program = (!raw.is_null()).then(|| Program { raw, device: self.device() });
        let log = || program.as_ref().and_then(|program| program.log().ok()).unwrap_or_default();
        check("clLinkProgram", code).map_err(|error| Error { log: log(), ..error })?;
        Ok(program.expect("a link that succeeds gives a program"))
    }
}
