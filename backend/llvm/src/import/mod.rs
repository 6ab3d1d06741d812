//! Translates what the passes leave into our own IR: one [`Unit`] for each kernel.
//!
//! Every LLVM value becomes a list of scalars, as [`layout`] says, and every phi a list of block parameters.

mod arithmetic;
mod blocks;
mod call;
mod function;
mod image;
mod layout;
mod limbs;
mod memory;
mod notes;
mod signature;
mod variables;

pub use image::{image_shape, image_type_fields};
pub use layout::{dwords, scalars};
pub use notes::Survey;
pub use signature::{group_size, required_sub_group_size};

use crate::call_graph::CallGraph;
use crate::cuda;
use crate::llvm::{Function, Module, Value};
use crate::primitive::Primitive;
use cruller_abi::{ProgramData, Signature, Surface};
use cruller_codegen::ir::{Op, Unit};
use function::Importer;
use notes::Noter;
use variables::{ProgramVariables, UnitVariables};

/// A kernel that depends on its sub-groups' size, and requires none, gets `usual_width`. With a survey, the units
/// have notes.
pub fn import(
    module: &Module,
    usual_width: &dyn Fn(&Signature) -> u8,
    survey: Option<&Survey>,
) -> Result<(Vec<Unit>, ProgramData), String> {
    let graph = CallGraph::new(module)?;
    let (program, data) = ProgramVariables::lay_out(module)?;
    let unit = |kernel| {
        import_kernel(module, &graph, &program, kernel, usual_width, survey)
            .map_err(|error| format!("in kernel '{}': {error}", Value::from(kernel).name()))
    };
    Ok((module.kernels().map(unit).collect::<Result<_, _>>()?, data))
}

fn import_kernel<'c>(
    module: &Module<'c>,
    graph: &CallGraph<'c>,
    program: &ProgramVariables<'c>,
    kernel: Function<'c>,
    usual_width: &dyn Fn(&Signature) -> u8,
    survey: Option<&Survey>,
) -> Result<Unit, String> {
    let mut signature = signature::read(module, kernel)?;
    cuda::complete(&mut signature, kernel);
    let sources = graph.reachable_from(kernel);
    let callees = sources.iter().flat_map(|&source| graph.callees(source));
    let called: Vec<_> = callees.filter_map(|&callee| Primitive::named(&Value::from(callee).name())).collect();
    signature.prints = called.iter().any(|it| matches!(it, Primitive::Plain(Op::AddressOf(Surface::Printf))));
    signature.asserts = called.iter().any(|it| matches!(it, Primitive::AssertBuffer));
    if called.into_iter().any(Primitive::depends_on_width) {
        signature.sub_group_size = signature.sub_group_size.or(Some(usual_width(&signature)));
    }
    let mut variables = UnitVariables::lay_out(module, graph, program, &sources)?;
    let mut noter = survey.map(Noter::new);
    let import = |&source| Importer::new(module, &signature, &mut variables, &sources, source)?.run(noter.as_mut());
    let functions = sources.iter().map(import).collect::<Result<_, _>>()?;
    let notes = noter.map(|noter| noter.finish(module, kernel, &variables));
    Ok(Unit { signature, functions, notes, local_bytes: variables.local_bytes, private_bytes: variables.private_bytes })
}

fn unsupported<T>(value: Value) -> Result<T, String> {
    Err(format!("this is not supported: {value}"))
}
