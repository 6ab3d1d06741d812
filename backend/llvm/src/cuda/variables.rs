//! The variables that a CUDA host deals with: dynamic shared memory, and those that it copies to and from.

use super::symbols::{is_in_identifier, spelled};
use crate::call_graph::CallGraph;
use crate::llvm::{Builder, Function, Module, Value, instructions};
use inkwell::module::Linkage;
use inkwell::values::GlobalValue;

const GLOBAL_SPACE: Option<u32> = Some(1);
const LOCAL_SPACE: Option<u32> = Some(3);

/// Whether it is declared `extern __shared__`.
pub fn is_dynamic_shared(value: Value) -> bool {
    value.is_global_variable() && value.ty().address_space() == LOCAL_SPACE && value.initializer().is_none()
}

/// Makes one of all such arrays, since they start at one address. Gives the kernels that reach it, and its alignment.
pub fn join_dynamic_shared<'c>(module: &Module<'c>) -> Result<Vec<(Function<'c>, u32)>, String> {
    let arrays: Vec<_> = module.variables().map(Value::from).filter(|&it| is_dynamic_shared(it)).collect();
    let Some((&first, others)) = arrays.split_first() else { return Ok(Vec::new()) };
    let align = arrays.iter().map(|array| array.alignment()).fold(1, u32::max);
    others.iter().for_each(|other| other.replace_uses(first));

    fn mentions(value: Value) -> bool {
        let operands = (0..value.operand_count()).map(|index| value.operand(index));
        is_dynamic_shared(value) || operands.filter(|operand| !operand.is_instruction()).any(mentions)
    }
    let graph = CallGraph::new(module)?;
    let reaching = graph.reaching(|function| instructions(function).into_iter().any(mentions));
    Ok(module.kernels().filter(|kernel| reaching.contains(kernel)).map(|kernel| (kernel, align)).collect())
}

/// Whether it is `__constant__` or `__device__`, and outside any function.
fn is_the_hosts_too(variable: GlobalValue) -> bool {
    let value = Value::from(variable);
    let is_declared_constant = variable.get_section().is_some_and(|section| section == c"cuda.constant");
    value.ty().address_space() == GLOBAL_SPACE
        && !variable.is_declaration()
        && (is_declared_constant || !variable.is_constant())
        && !["llvm.", "_ZZ"].iter().any(|prefix| value.name().starts_with(prefix))
}

/// Gives each such variable a kernel that fills it from a buffer, and one that does the reverse.
pub fn add_copy_kernels(module: &Module) {
    let (b, void, buffer_type) = (Builder::new(module), module.void_type(), module.global_pointer_type());
    for variable in module.variables().filter(|&variable| is_the_hosts_too(variable)) {
        variable.set_constant(false);
        let (address, symbol) = (Value::from(variable), Value::from(variable).name());
        let plain = spelled(&symbol).replace("::", "_");
        for (direction, is_to_variable) in [("To", 1), ("From", 0)] {
            let mut name = format!("cudaMemcpy{direction}Symbol_{plain}");
            if module.has_symbol(&name) || !name.chars().all(is_in_identifier) {
                name = format!("cudaMemcpy{direction}Symbol_{symbol}");
            }
            let kernel = module.declare_kernel(&name, &[buffer_type]);
            b.define(kernel);
            let (size, buffer) = (module.size_of(address.value_type()), Value::parameters(kernel)[0]);
            let args = [b.as_generic(address), b.i64(size as i64), b.as_generic(buffer), b.i32(is_to_variable)];
            b.ret(b.call("__cruller_copy_symbol", void, &args));
        }
    }
    // clang's list of what the host uses would keep it all alive.
    for list in module.variables().filter(|variable| variable.get_linkage() == Linkage::Appending) {
        list.set_name("");
        list.set_linkage(Linkage::Private);
    }
}
