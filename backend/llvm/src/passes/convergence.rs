//! Tells LLVM which calls involve other work-items.
//!
//! clang marks every function `convergent`, which pins every call to its place. Afterwards only barriers, sub-group
//! operations and the functions that reach one are. LLVM then threads no branch through one, and unrolls a loop around
//! one only if that leaves no remainder.

use crate::call_graph::CallGraph;
use crate::llvm::{AttributeLoc, Function, Module, Value, attribute_kind, calls_of};
use crate::primitive::Primitive;
use cruller_codegen::ir::Op;

pub fn run(module: &Module) -> Result<(), String> {
    let graph = CallGraph::new(module)?;
    let converging = graph.reaching(is_convergent);
    let synchronising = graph.reaching(|function| primitive(function).is_some_and(Primitive::synchronises));
    let (convergent, noalias) = (attribute_kind("convergent"), attribute_kind("noalias"));

    for function in module.functions() {
        if is_convergent(function) {
            module.add_attribute(function, "convergent");
        } else if !converging.contains(&function) {
            function.remove_enum_attribute(AttributeLoc::Function, convergent);
        }
        if primitive(function).is_some_and(Primitive::is_pure) {
            module.mark_pure(function);
        }
        // LLVM would take `restrict` to mean that no other work-item touches the memory during a barrier or a fence.
        if synchronising.contains(&function) {
            for index in 0..function.count_params() {
                function.remove_enum_attribute(AttributeLoc::Param(index), noalias);
            }
        }
        if !converging.contains(&function) {
            for call in calls_of(function).into_iter().filter_map(Value::as_call) {
                call.remove_enum_attribute(AttributeLoc::Function, convergent);
            }
        }
    }
    Ok(())
}

pub fn is_barrier(function: Function) -> bool {
    matches!(primitive(function), Some(Primitive::Plain(Op::Barrier)))
}

fn is_convergent(function: Function) -> bool {
    primitive(function).is_some_and(Primitive::is_convergent)
}

fn primitive(function: Function) -> Option<Primitive> {
    Primitive::named(&Value::from(function).name())
}
