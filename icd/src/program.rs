//! Programs: their creation and their queries.

use crate::answer::Answer;
use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, Result, ensure, error, unknown_query};
use crate::object::{Kind, Object};
use crate::raw::Handle;
use cruller_abi::binary::BinaryType;
use cruller_abi::spirv::SpecializationError;
use cruller_runtime::{self as runtime, BuildStatus};
use opencl_sys::*;
use std::sync::Arc;

pub struct Program {
    pub runtime: runtime::Program,
    pub context: Arc<Object<Context>>,
}

impl Kind for Program {
    const NAME: &str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

pub fn not_built() -> Error {
    error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
}

fn hand_out(context: &Object<Context>, runtime: runtime::Program) -> Handle {
    context.object(Program { runtime, context: context.hold() }).retain()
}

pub fn create_with_source(context: &Object<Context>, pieces: &[&[u8]]) -> Result<Handle> {
    // The specification drops nulls, and applications often count a string's terminator in its length.
    let text = pieces.iter().flat_map(|piece| piece.iter().filter(|&&byte| byte != 0)).copied().collect();
    let runtime = runtime::Program::from_source(context.device.runtime.clone(), text);
    Ok(hand_out(context, runtime))
}

pub fn create_with_il(context: &Object<Context>, il: Option<&[u8]>) -> Result<Handle> {
    let il = il.ok_or_else(|| error!(CL_INVALID_VALUE, "the pointer to the module is null"))?;
    let runtime = runtime::Program::from_spirv(context.device.runtime.clone(), il)
        .map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
    Ok(hand_out(context, runtime))
}

pub fn specialize(program: &Object<Program>, id: u32, value: Option<&[u8]>) -> Result<()> {
    match program.runtime.specialize(id, value.unwrap_or_default()) {
        None => Err(error!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V")),
        Some(Err(cause @ SpecializationError::UnknownId(_))) => Err(error!(CL_INVALID_SPEC_ID, "{cause}")),
        Some(Err(_)) if value.is_none() => Err(error!(CL_INVALID_VALUE, "the pointer to the value is null")),
        Some(outcome) => outcome.map_err(|cause| error!(CL_INVALID_VALUE, "{cause}")),
    }
}

/// `binaries` has an entry for each device, and `set_status` takes its index and its status.
pub fn create_with_binary(
    context: &Object<Context>,
    devices: &[&Object<Device>],
    binaries: &[Option<&[u8]>],
    mut set_status: impl FnMut(usize, cl_int),
) -> Result<Handle> {
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "the list of devices is empty");
    devices.iter().try_for_each(|device| context.check_device(device))?;
    let load = |(index, binary): (usize, &Option<&[u8]>)| {
        let program = match binary {
            None | Some([]) => Err(error!(CL_INVALID_VALUE, "a binary is null or empty")),
            Some(bytes) => runtime::Program::from_binary(context.device.runtime.clone(), bytes)
                .map_err(|cause| error!(CL_INVALID_BINARY, "{cause}")),
        };
        set_status(index, program.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS));
        program
    };
    let loaded: Vec<_> = binaries.iter().enumerate().map(load).collect();
    let runtime = loaded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(hand_out(context, runtime))
}

pub fn create_with_built_in_kernels(context: &Object<Context>, devices: &[&Object<Device>]) -> Result<Handle> {
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "the list of devices is empty");
    devices.iter().try_for_each(|device| context.check_device(device))?;
    Err(error!(CL_INVALID_VALUE, "the device has no built-in kernels"))
}

/// All queries but `CL_PROGRAM_BINARIES`, whose argument is a list of pointers to write through.
pub fn info(program: &Object<Program>, name: cl_program_info) -> Result<Answer> {
    let executable = || program.runtime.executable().ok_or_else(not_built);
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Answer::uint(program.references()),
        CL_PROGRAM_CONTEXT => Answer::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Answer::uint(1),
        CL_PROGRAM_DEVICES => Answer::handle(&program.context.device),
        CL_PROGRAM_SOURCE => Answer::text(program.runtime.source().unwrap_or_default()),
        CL_PROGRAM_IL => Answer(program.runtime.spirv().unwrap_or_default().into()),
        CL_PROGRAM_BINARY_SIZES => Answer::size(program.runtime.binary().map_or(0, |binary| binary.len())),
        CL_PROGRAM_NUM_KERNELS => Answer::size(executable()?.kernels().len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let names: Vec<_> = executable()?.kernels().iter().map(|kernel| kernel.signature.name.clone()).collect();
            Answer::text(names.join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            executable().map(|_| Answer::flag(false))?
        }
        _ => return Err(unknown_query(name)),
    })
}

pub fn build_info(program: &Object<Program>, device: &Object<Device>, name: cl_program_build_info) -> Result<Answer> {
    program.context.check_device(device)?;
    let state = program.runtime.build_state();
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Answer::int(match state.status {
            BuildStatus::NotBuilt => CL_BUILD_NONE,
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
            BuildStatus::Failed => CL_BUILD_ERROR,
            BuildStatus::Built(_) => CL_BUILD_SUCCESS,
        }),
        CL_PROGRAM_BUILD_OPTIONS => Answer::text(state.options.as_encoded_bytes()),
        CL_PROGRAM_BUILD_LOG => Answer::text(state.log),
        CL_PROGRAM_BINARY_TYPE => Answer::uint(match program.runtime.binary_type() {
            None if program.runtime.intermediate().is_some() => CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryType::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryType::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryType::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            Answer::size(program.runtime.executable().map_or(0, |built| built.data_bytes()))
        }
        _ => return Err(unknown_query(name)),
    })
}
