//! Which kernels need threads of 32 lanes. At that width a lane has few registers.

use super::symbols::library_symbol;
use crate::call_graph::CallGraph;
use crate::llvm::{Function, Module, Opcode, Value, instructions};
use cruller_abi::GROUP_ITEMS;
use rustc_hash::FxHashSet;

/// The kernels that may have any width: `__launch_bounds__` keeps their blocks small, and they show no sign of warps.
pub fn of_any_width<'c>(module: &Module<'c>, bounded: &[Value<'c>]) -> Result<FxHashSet<Function<'c>>, String> {
    // Older programs exchange values within a warp through volatile shared memory.
    let is_volatile = |inst: Value| (inst.is(Opcode::LLVMLoad) || inst.is(Opcode::LLVMStore)) && inst.is_volatile();
    let knows_warps = CallGraph::new(module)?.reaching(|function| {
        library_symbol(function).is_some_and(|symbol| symbol.contains("sub_group"))
            || instructions(function).into_iter().any(is_volatile)
    });
    Ok(module.kernels().filter(|kernel| bounded.contains(&(*kernel).into()) && !knows_warps.contains(kernel)).collect())
}

/// The kernels whose bound is within an ordinary work-group. Our header makes it an annotation with one argument.
pub fn with_small_blocks<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    let list = module.variables().map(Value::from).find(|variable| variable.name() == "llvm.global.annotations");
    let Some(list) = list.and_then(Value::initializer) else { return Vec::new() };
    let uncast = |value: Value<'c>| if value.is(Opcode::LLVMAddrSpaceCast) { value.operand(0) } else { value };
    let contents = |pointer| Some(uncast(pointer)).filter(|it| it.is_global_variable())?.initializer();
    let small = |entry: Value<'c>| {
        let is_ours = contents(entry.member(1)?)?.to_string().contains("cuda.bound");
        let bound = contents(entry.member(4)?)?.member(0)?.unsigned()?;
        (is_ours && (1..=GROUP_ITEMS.into()).contains(&bound)).then_some(uncast(entry.member(0)?))
    };
    (0..).map_while(|index| list.member(index)).filter_map(small).collect()
}
