//! Brings what clang emits only for C++ into the forms that the later passes and the runtime know.

use crate::llvm::{Function, Module, Value};
use cruller_abi::Signature;
use inkwell::llvm_sys::LLVMCallConv;

pub fn run(module: &Module) -> Result<(), String> {
    number_constructors(module)?;
    unmangle_printf(module);
    Ok(())
}

/// Makes a kernel of each entry of `llvm.global_ctors`, which holds a priority and a function that nothing calls.
fn number_constructors(module: &Module) -> Result<(), String> {
    let list = module.variables().map(Value::from).find(|variable| variable.name() == "llvm.global_ctors");
    let Some(list) = list.and_then(Value::initializer) else { return Ok(()) };
    let entry = |index| {
        let entry = list.member(index)?;
        let function = entry.member(1)?;
        Some((entry.member(0)?.unsigned()?, module.definitions().find(|&it| Value::from(it) == function)?))
    };
    let entries: Option<Vec<_>> = (0..list.ty().member_count().unwrap_or(0)).map(entry).collect();
    let mut entries = entries.ok_or("a constructor of a program-scope object is not defined")?;
    entries.sort_by_key(|&(priority, _)| priority);
    for (number, (_, function)) in entries.into_iter().enumerate() {
        function.as_global_value().set_name(&format!("{}{number}", Signature::CONSTRUCTOR));
        function.set_call_conventions(LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
    }
    Ok(())
}

/// The header of clang 19 leaves `printf` to C++'s mangling.
fn unmangle_printf(module: &Module) {
    let named = |name| module.functions().find(|&function: &Function| Value::from(function).name() == name);
    match (named("_Z6printfPU3AS2Kcz"), named("printf")) {
        (Some(mangled), Some(plain)) => Value::from(mangled).replace_uses(plain.into()),
        (Some(mangled), None) => mangled.as_global_value().set_name("printf"),
        _ => {}
    }
}
