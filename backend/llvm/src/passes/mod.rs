//! The passes on LLVM IR, in order. They leave the subset that the importer reads.
//!
//! LLVM's own passes are named one by one: `default<O2>` takes longer and shapes control flow for a CPU.

mod adapt_cpp;
mod convergence;
mod copy_arguments;
mod define_results;
mod derive_overload;
mod fold_group_size;
mod fold_images;
mod inline;
mod leave_early;
mod link_builtins;
mod loops;
mod lower_assert;
mod lower_intrinsics;
mod lower_printf;
mod relax_maths;
mod remove_gep;
mod scalarize;
mod select_elements;
mod uniform_values;

pub use lower_assert::as_reporter;
pub use remove_gep::Offset;
pub use select_elements::MOST_BYTES as MOST_SELECTED_BYTES;

use crate::call_graph::CallGraph;
use crate::llvm::{AttributeLoc, Module, attribute_kind, is_kernel};
use cruller_abi::DebugFlags;
use cruller_isa::Device;
use inkwell::module::Linkage;

pub struct Settings {
    pub device: Device,
    /// False under `-cl-opt-disable`.
    pub optimize: bool,
    /// True under `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
    pub allows_partial_groups: bool,
    pub debug: DebugFlags,
}

pub type Pass = fn(&Module, &Settings) -> Result<(), String>;

pub const PASSES: &[(&str, Pass)] = &[
    ("adapt-cpp", |module, _| adapt_cpp::run(module)),
    ("define-results", |module, _| define_results::run(module)),
    ("lower-assert", |module, _| lower_assert::run(module)),
    ("promote", promote),
    ("lower-printf", |module, _| lower_printf::run(module)),
    ("relax-maths", |module, _| relax_maths::run(module)),
    ("link-builtins", |module, _| link_builtins::run(module)),
    ("convergence", |module, _| convergence::run(module)),
    ("inline", inline::run),
    ("fold-images", fold_images::run),
    ("fold-group-size", fold_group_size::run),
    ("copy-arguments", |module, _| copy_arguments::run(module)),
    ("optimize", optimize),
    ("leave-early", |module, _| leave_early::run(module)),
    ("select-elements", select_elements::run),
    ("scalarize", |module, _| scalarize::run(module)),
    ("lower-intrinsics", lower_intrinsics::run),
    ("remove-gep", |module, _| remove_gep::run(module)),
    ("lower-switch", lower_switch),
];

pub fn run_all(module: &Module, settings: &Settings, mut after: impl FnMut(&str)) -> Result<(), String> {
    for (name, pass) in PASSES {
        pass(module, settings)?;
        after(name);
        if settings.debug.verify {
            module.check().map_err(|error| format!("internal compiler error after {name}: {error}"))?;
        }
    }
    Ok(())
}

/// Drops what no kernel uses, and turns variables into values, so that the inliner sees true sizes.
fn promote(module: &Module, _: &Settings) -> Result<(), String> {
    for function in module.definitions() {
        // This also gives a body to C99's `inline`, which clang leaves to some other unit.
        function.set_linkage(if is_kernel(function) { Linkage::External } else { Linkage::Internal });
        function.remove_enum_attribute(AttributeLoc::Function, attribute_kind("optnone"));
    }
    for variable in module.variables().filter(|variable| !variable.is_declaration()) {
        if matches!(variable.get_linkage(), Linkage::External | Linkage::WeakODR) {
            variable.set_linkage(Linkage::Internal);
        }
    }
    module.run("globaldce");
    // Before any branch is folded, so that whether recursion is refused does not depend on the optimiser.
    CallGraph::new(module)?;
    module.run("function(lower-expect,sroa,early-cse,simplifycfg)");
    Ok(())
}

fn optimize(module: &Module, settings: &Settings) -> Result<(), String> {
    if !settings.optimize {
        module.run("function(sroa,lower-constant-intrinsics,simplifycfg)");
        define_results::reveal_divisors(module);
        return Ok(());
    }
    let run = |stage: &str| {
        module.run(&format!("function({stage})"));
        define_results::reveal_divisors(module);
    };
    run("sroa,early-cse");
    run("instcombine<no-verify-fixpoint>,lower-constant-intrinsics,simplifycfg");
    // Unrolling makes indices constant.
    run(&format!("{},sroa", loops::passes(module)));
    if loops::unroll_to_bounds(module) {
        run("sroa");
    }
    run("gvn<no-pre>,instcombine<no-verify-fixpoint>,adce,simplifycfg");
    Ok(())
}

/// Turns `switch` into branches, after sharing and hoisting the arithmetic that the lowering passes spelled out.
fn lower_switch(module: &Module, settings: &Settings) -> Result<(), String> {
    let tidy = if settings.optimize { "early-cse,dce,loop-mssa(licm),simplifycfg," } else { "" };
    module.run(&format!("function({tidy}lower-switch),globaldce"));
    Ok(())
}
