//! Building, compiling and linking programs. Each call returns when its work is done, with or without a callback.

use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, Result, ensure, error};
use crate::object::Object;
use crate::program::Program;
use crate::raw::{Handle, Notify};
use cruller_abi::protocol::Header;
use cruller_runtime as runtime;
use opencl_sys::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// The arguments that the three calls share.
pub struct Build<'a> {
    pub devices: Vec<&'a Object<Device>>,
    pub options: Option<&'a [u8]>,
    pub callback: Option<Notify>,
}

/// The errors in which the three calls differ.
struct Codes {
    not_available: cl_int,
    invalid_options: cl_int,
    failure: cl_int,
}

const BUILD: Codes = Codes {
    not_available: CL_COMPILER_NOT_AVAILABLE,
    invalid_options: CL_INVALID_BUILD_OPTIONS,
    failure: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILE: Codes = Codes {
    not_available: CL_COMPILER_NOT_AVAILABLE,
    invalid_options: CL_INVALID_COMPILER_OPTIONS,
    failure: CL_COMPILE_PROGRAM_FAILURE,
};
const LINK: Codes = Codes {
    not_available: CL_LINKER_NOT_AVAILABLE,
    invalid_options: CL_INVALID_LINKER_OPTIONS,
    failure: CL_LINK_PROGRAM_FAILURE,
};

impl Codes {
    fn error(&self, error: runtime::Error) -> Error {
        match error {
            runtime::Error::BuildOptions(_) => error!(self.invalid_options, "{error}"),
            runtime::Error::Build(_) => error!(self.failure, "{error}"),
            // These calls have no error for a memory object.
            runtime::Error::Allocation { .. } => error!(CL_OUT_OF_RESOURCES, "{error}"),
            _ => error.into(),
        }
    }
}

impl<'a> Build<'a> {
    /// Gives the options.
    fn check(&self, context: &Context, codes: &Codes) -> Result<&'a OsStr> {
        self.devices.iter().try_for_each(|device| context.check_device(device))?;
        let has_compiler = context.device.runtime.compiler.build_id().is_some();
        let worker = cruller_abi::worker::EXECUTABLE;
        ensure!(has_compiler, codes.not_available, "`{worker}` is not installed beside the driver");
        Ok(OsStr::from_bytes(self.options.unwrap_or_default()))
    }

    /// The callback hears of all work that began.
    fn finish(self, program: &Object<Program>, outcome: runtime::Result<()>, codes: &Codes) -> Result<()> {
        use runtime::Error::{NotAnExecutable, ProgramInUse, WrongOrigin};
        let has_begun = !matches!(outcome, Err(ProgramInUse(_) | WrongOrigin(_) | NotAnExecutable));
        if let Some(callback) = self.callback.filter(|_| has_begun) {
            callback.about(program)();
        }
        outcome.map_err(|error| codes.error(error))
    }
}

pub fn build(program: &Object<Program>, call: Build) -> Result<()> {
    let outcome = program.runtime.build(call.check(&program.context, &BUILD)?);
    call.finish(program, outcome, &BUILD)
}

pub fn compile(program: &Object<Program>, call: Build, headers: &[(&[u8], &Object<Program>)]) -> Result<()> {
    let options = call.check(&program.context, &COMPILE)?;
    let mut embedded = Vec::<Header>::new();
    for (name, header) in headers {
        let name = String::from_utf8_lossy(name).into_owned();
        ensure!(header.context.is(&program.context), CL_INVALID_CONTEXT, "the header `{name}` is of another context");
        let text = header.runtime.source();
        let text = text.ok_or_else(|| error!(CL_INVALID_OPERATION, "the header `{name}` has no source"))?;
        if embedded.iter().all(|earlier| earlier.name != name) {
            embedded.push(Header { name, text: text.into() });
        }
    }
    call.finish(program, program.runtime.compile(options, embedded), &COMPILE)
}

/// A link that began leaves a program in `linked` even if it fails, so that the application can read the log.
pub fn link(context: &Object<Context>, call: Build, inputs: &[&Object<Program>], linked: &mut Handle) -> Result<()> {
    let options = call.check(context, &LINK)?;
    ensure!(!inputs.is_empty(), CL_INVALID_VALUE, "the list of programs is empty");
    let is_own = inputs.iter().all(|input| input.context.is(context));
    ensure!(is_own, CL_INVALID_CONTEXT, "a program is of another context");
    let inputs: Vec<_> = inputs.iter().map(|input| &input.runtime).collect();
    let (runtime, outcome) = runtime::Program::from_link(context.device.runtime.clone(), &inputs, options)
        .map_err(|error| LINK.error(error))?;
    let program = context.object(Program { runtime, context: context.hold() });
    *linked = program.retain();
    call.finish(&program, outcome, &LINK)
}
