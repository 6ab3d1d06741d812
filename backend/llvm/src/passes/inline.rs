//! Decides, from the leaves up, which functions stay subroutines, and inlines the others.
//!
//! Inlining everything is exponential in the depth of calls. Afterwards no function calls a kernel, only kernels hold
//! barriers and failed asserts, and no subroutine takes or returns more than [`MAX_CALL_DWORDS`].

use super::{Settings, convergence::is_barrier, lower_assert::is_failure};
use crate::call_graph::CallGraph;
use crate::import::dwords;
use crate::llvm::{AttributeLoc, Function, Module, Opcode, Value};
use crate::llvm::{attribute_kind, calls_of, has_attribute, instructions, is_kernel};
use crate::mangling::{KERNEL_BODY_PREFIX, demangle};
use cruller_codegen::ir::MAX_CALL_DWORDS;
use rustc_hash::FxHashMap;

/// In scalar instructions, as the other sizes are. A body this small costs little more than calling it.
const SMALL: u64 = 40;
/// How much the copies of one function beyond the first may add to a kernel.
const GROWTH: u64 = 2_000;
/// A subroutine knows neither the buffer behind a pointer nor the variable, so each access costs more.
const GROWTH_WITH_POINTERS: u64 = 16_000;
/// The limit on any function, which only inlining that cannot be avoided gets near.
const LARGEST: u64 = 4_000_000;

pub fn run(module: &Module, settings: &Settings) -> Result<(), String> {
    let graph = CallGraph::new(module)?;
    let kernels_own = graph.reaching(|function| is_barrier(function) || is_failure(function));
    let calls = calls_per_kernel(module, &graph);
    let (noinline, alwaysinline) = (attribute_kind("noinline"), attribute_kind("alwaysinline"));

    let mut inlined_size = FxHashMap::default();
    for &function in graph.callees_first.iter().filter(|function| function.count_basic_blocks() > 0) {
        let name = Value::from(function).name();
        let mut size = 0;
        for inst in instructions(function) {
            let inlined = inst.callee().and_then(|callee| inlined_size.get(&callee));
            size += inlined.copied().unwrap_or_else(|| scalar_instructions(inst));
            if let Some(call) = inst.as_call() {
                call.remove_enum_attribute(AttributeLoc::Function, noinline);
                call.remove_enum_attribute(AttributeLoc::Function, alwaysinline);
            }
        }
        if size > LARGEST {
            return Err(format!("'{}' has more than {LARGEST} instructions after inlining", demangle(&name)));
        }

        let must = is_kernel(function)
            || name.starts_with(KERNEL_BODY_PREFIX)
            || has_attribute(function, "alwaysinline")
            || kernels_own.contains(&function)
            || !fits_a_call(function);
        let may = !has_attribute(function, "noinline") && !settings.debug.no_inline;
        let inline = must || may && is_worth_it(function, size, calls.get(&function).copied().unwrap_or(0));
        function.remove_enum_attribute(AttributeLoc::Function, noinline);
        module.add_attribute(function, if inline { "alwaysinline" } else { "noinline" });
        if inline {
            inlined_size.insert(function, size);
            end_names_of_values(module, function);
        }
    }
    module.run("always-inline,globaldce");
    Ok(())
}

/// The most calls of each function that one kernel reaches. Each kernel has its own copy of a subroutine anyway.
fn calls_per_kernel<'c>(module: &Module<'c>, graph: &CallGraph<'c>) -> FxHashMap<Function<'c>, u64> {
    let mut most = FxHashMap::default();
    for kernel in module.kernels() {
        let mut calls = FxHashMap::default();
        for &callee in graph.reachable_from(kernel).into_iter().flat_map(|caller| graph.callees(caller)) {
            let count = calls.entry(callee).or_insert(0);
            *count += 1;
            let most = most.entry(callee).or_insert(0);
            *most = u64::max(*most, *count);
        }
    }
    most
}

fn scalar_instructions(inst: Value) -> u64 {
    use Opcode::*;
    match inst.opcode() {
        Some(LLVMPHI | LLVMAlloca | LLVMRet | LLVMBitCast) => 0,
        Some(LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue | LLVMInsertValue) => 0,
        _ => inst.ty().lanes().unwrap_or(1).into(),
    }
}

fn fits_a_call(function: Function) -> bool {
    let arguments: u64 = Value::parameters(function).into_iter().map(|parameter| dwords(parameter.ty())).sum();
    arguments.max(dwords(Value::from(function).value_type().result())) <= MAX_CALL_DWORDS as u64
}

fn is_worth_it(function: Function, size: u64, calls: u64) -> bool {
    let takes_pointer = Value::parameters(function).iter().any(|parameter| parameter.ty().address_space().is_some());
    size <= SMALL || size * calls.saturating_sub(1) <= if takes_pointer { GROWTH_WITH_POINTERS } else { GROWTH }
}

/// LLVM names its copy of a struct argument as the struct, with a number. A dot lets `--check` tell the two parts.
fn end_names_of_values<'c>(module: &Module<'c>, function: Function<'c>) {
    for index in (0..function.count_params()).filter(|&index| module.byval_type(function, index).is_some()) {
        for value in calls_of(function).into_iter().filter_map(|call| call.arguments().get(index as usize).copied()) {
            if !value.is_global_variable() && !value.name().is_empty() && !value.name().contains('.') {
                value.set_name(&format!("{}.value", value.name()));
            }
        }
    }
}
