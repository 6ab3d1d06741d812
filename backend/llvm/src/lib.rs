//! The front end: clang, the passes on LLVM IR and the importer, which hands each kernel to the back end.
//!
//! Nothing outside this crate reads LLVM IR. docs/front-end.md follows a program through it.

#![deny(unsafe_code)]

mod budget;
mod call_graph;
mod clang;
mod clang_process;
mod cuda;
mod dialect;
mod embedded_headers;
mod foreign;
mod import;
mod inline_definitions;
#[allow(unsafe_code, reason = "LLVM's C interface")]
mod llvm;
mod mangling;
mod options;
mod own_headers;
mod panics;
mod passes;
mod primitive;
mod spirv;

pub use budget::Budget;
pub use clang_process::abandon_clang;
pub use dialect::flags as dialect_flags;
pub use options::Options;
pub use panics::silence_panics;

use cruller_abi::binary::BinaryType;
use cruller_abi::limits::check_size;
use cruller_abi::options::Flags;
use cruller_abi::protocol::{Dump, Failure, Input, Request, Response};
use cruller_abi::{Kernel, Program, ProgramData, Signature};
use cruller_codegen::{Compilation, ir::Unit};
use cruller_isa::Device;
use inkwell::context::Context;
use llvm::Module;
use rayon::prelude::*;
use std::sync::LazyLock;

/// The stack of a compiling thread. LLVM and the back end recurse on the depth of expressions and of control flow.
pub const STACK_BYTES: usize = 256 << 20;

/// A program that is ready for the back end.
pub struct Imported {
    pub units: Vec<Unit>,
    pub data: ProgramData,
    pub bitcode: Vec<u8>,
}

/// Builds a program. It never panics: a fault of the compiler is a failed build with a log.
pub fn build(request: &Request) -> Response {
    let mut response = Response::failed(Failure::Build, String::new());
    response.result = build_program(request, &mut response);
    if matches!(response.result, Err(Failure::Build)) && is_unreadable_bitcode(request) {
        response.result = Err(Failure::UnreadableBitcode);
    }
    response
}

fn is_unreadable_bitcode(request: &Request) -> bool {
    let (Input::Intermediate(bytes) | Input::Bitcode(bytes)) = &request.input else { return false };
    !cruller_abi::spirv::is_spirv(bytes)
        && check_size(request).is_ok()
        && panics::catch(|| Module::from_foreign_bitcode(&Context::create(), bytes).map(drop)).is_err()
}

fn build_program(request: &Request, response: &mut Response) -> Result<Program, Failure> {
    let device = device(request, response)?;
    if request.product != BinaryType::Executable {
        return Ok(Program {
            device_id: request.device_id,
            bitcode: bitcode(request, response)?,
            ..Program::default()
        });
    }
    let Imported { units, data, bitcode } = front_end(request, response)?;

    let compile = |unit| back_end(unit, device, request);
    // Starting the pool costs more than a small kernel does.
    let outcomes: Vec<_> = match units.len() {
        0 | 1 => units.into_iter().map(compile).collect(),
        _ => POOL.install(|| units.into_par_iter().with_max_len(1).map(compile).collect()),
    };
    let mut kernels = Vec::new();
    for Outcome { name, kernel, dump } in outcomes {
        let in_kernel = |error| format!("in kernel '{name}': {error}");
        kernels.push(kernel.map_err(|error| report(response, &in_kernel(error), Failure::Build)));
        if !dump.is_empty() {
            response.dump.push((Some(name), dump));
        }
    }
    Ok(Program { device_id: request.device_id, kernels: kernels.into_iter().collect::<Result<_, _>>()?, data, bitcode })
}

/// Takes a request as far as our own IR, and fills in the response's log, includes and dumps on the way.
pub fn front_end(request: &Request, response: &mut Response) -> Result<Imported, Failure> {
    let (device, options) = (device(request, response)?, options(request, response)?);
    check_pass_name(request.dump.as_ref()).map_err(|error| report(response, &error, Failure::InvalidOptions))?;
    let bitcode = bitcode(request, response)?;
    let allows_partial_groups = Flags::of(&request.options.to_string_lossy()).allows_partial_groups();
    let (mut units, data) = panics::catch(|| {
        let context = Context::create();
        let module = Module::from_bitcode(&context, &bitcode)?;
        if matches!(request.input, Input::Bitcode(_)) {
            module.check()?;
        }
        let settings = passes::Settings {
            device,
            optimize: options.optimize,
            exact_divide_sqrt: options.exact_divide_sqrt,
            allows_partial_groups,
            debug: request.debug,
        };
        passes::run_all(&module, &settings, |name| {
            if matches!(&request.dump, Some(Dump::AfterPass(wanted)) if wanted == name) {
                response.dump.push((None, format!("; after {name}\n{}", module.text())));
            }
        })?;
        if request.dump == Some(Dump::Llvm) {
            response.dump.push((None, module.text()));
        }
        let survey = request.debug.notes.then(|| import::Survey::of(&bitcode, &request.input)).transpose()?;
        let usual_width = |signature: &_| request.debug.simd().unwrap_or(usual_sub_group_size(signature, device));
        import::import(&module, &usual_width, survey.as_ref())
    })
    .map_err(|error| report(response, &error, Failure::Build))?;
    units.iter_mut().for_each(|unit| unit.signature.allows_partial_groups = allows_partial_groups);
    Ok(Imported { units, data, bitcode })
}

/// Most kernels fit the registers at 16. But programs take the lanes of a sub-group to lie in one row of their group.
fn usual_sub_group_size(signature: &Signature, device: Device) -> u8 {
    let Some([columns, rows, slices]) = signature.required_group_size else { return 16 };
    let threads_of_8 = (columns / 8).saturating_mul(rows).saturating_mul(slices);
    if columns % 16 == 8 && rows > 1 && threads_of_8 <= device.max_threads_per_group() { 8 } else { 16 }
}

/// The request's input as one module, before any pass.
fn bitcode(request: &Request, response: &mut Response) -> Result<Vec<u8>, Failure> {
    check_size(request).map_err(|error| report(response, &error, Failure::Build))?;
    match &request.input {
        Input::Source { text, name } => {
            let compiled = clang::compile(text, name.as_ref(), &options(request, response)?, request)
                .map_err(|error| report(response, &error, Failure::Build))?;
            (response.log, response.includes) = (compiled.diagnostics, compiled.includes);
            response.tools.push(cruller_libocl::CLANG.into());
            compiled.bitcode.ok_or(Failure::Build)
        }
        Input::Intermediate(bytes) => {
            options(request, response)?;
            let device = request.fp64.apparent(&*device(request, response)?);
            let is_spirv = cruller_abi::spirv::is_spirv(bytes);
            panics::catch(|| if is_spirv { spirv::to_bitcode(bytes, &device) } else { foreign::to_bitcode(bytes) })
                .map_err(|error| report(response, &error, Failure::Build))
        }
        Input::Bitcode(bitcode) => Ok(bitcode.clone()),
        Input::Parts(parts) => panics::catch(|| Ok(Module::from_parts(&Context::create(), parts)?.bitcode()))
            .map_err(|error| report(response, &error, Failure::Build)),
    }
}

fn device(request: &Request, response: &mut Response) -> Result<Device, Failure> {
    Device::from_pci_id(request.device_id).ok_or_else(|| {
        report(response, &format!("{:#06x} is not a device that Cruller supports", request.device_id), Failure::Build)
    })
}

fn options(request: &Request, response: &mut Response) -> Result<Options, Failure> {
    Options::parse(&request.options).map_err(|(failure, error)| report(response, &error, failure))
}

/// Runs one pass on LLVM IR in text form, and gives the functions that the module then defines.
pub fn run_pass(name: &str, text: &str) -> Result<String, String> {
    let context = Context::create();
    let module = Module::from_text(&context, text)?;
    let (_, pass) = passes::PASSES.iter().find(|(known, _)| *known == name).ok_or("no such pass")?;
    let device = "skl".parse().expect("it is a device's name");
    pass(
        &module,
        &passes::Settings {
            device,
            optimize: true,
            exact_divide_sqrt: false,
            allows_partial_groups: false,
            debug: Default::default(),
        },
    )?;
    module.check()?;
    Ok(module.definitions().map(|function| llvm::Value::from(function).to_string()).collect::<Vec<_>>().join("\n"))
}

/// Turns LLVM IR in text form into what [`Input::Bitcode`] takes.
pub fn assemble(text: &str) -> Result<Vec<u8>, String> {
    let context = Context::create();
    Ok(Module::from_text(&context, text)?.bitcode())
}

fn check_pass_name(dump: Option<&Dump>) -> Result<(), String> {
    let Some(Dump::AfterPass(name)) = dump else { return Ok(()) };
    let known: Vec<_> = passes::PASSES.iter().map(|(name, _)| *name).chain(cruller_codegen::pass_names()).collect();
    match known.contains(&name.as_str()) {
        true => Ok(()),
        false => Err(format!("there is no pass '{name}'; the passes are {}", known.join(", "))),
    }
}

static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("the system lets the compiler start threads")
});

struct Outcome {
    name: String,
    kernel: Result<Kernel, String>,
    dump: String,
}

fn back_end(unit: Unit, device: Device, request: &Request) -> Outcome {
    let name = unit.signature.name.clone();
    let compilation = Compilation::new(device, request.debug, request.dump.clone());
    let kernel = panics::catch(|| cruller_codegen::compile(unit, &compilation).map_err(|error| error.to_string()));
    Outcome { name, kernel, dump: compilation.into_dump() }
}

/// Adds each line of an error to the log.
fn report(response: &mut Response, error: &str, failure: Failure) -> Failure {
    response.log.extend(error.lines().map(|line| format!("error: {line}\n")));
    failure
}
