//! Makes bitcode from another clang, or SPIR 1.2, into what our own clang would give.
//!
//! LLVM upgrades the IR itself as it reads. What remains is how images, samplers and `size_t` are typed.

mod builtins;
mod handles;
mod kernels;
mod narrow_pointers;

use crate::llvm::{Module, Value, instructions, is_kernel};
use inkwell::context::Context;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Linkage;

pub fn to_bitcode(bitcode: &[u8]) -> Result<Vec<u8>, String> {
    let context = Context::create();
    let module = Module::from_foreign_bitcode(&context, bitcode)?;
    module.attach_listed_metadata();
    let is_32_bit = module.has_32_bit_pointers();
    if is_32_bit {
        narrow_pointers::prepare(&module)?;
    }
    let module = module.retargeted()?;
    // SPIR 1.2's compiler leaves some constants in no address space. Their loads fold.
    module
        .variables()
        .filter(|&it| Value::from(it).ty().address_space() == Some(0) && it.get_linkage() != Linkage::Appending)
        .for_each(|it| it.set_constant(true));
    kernels::retype_handles(&module)?;
    builtins::adapt(&module, is_32_bit)?;
    agree_on_conventions(&module);
    module.check()?;
    Ok(module.bitcode())
}

/// LLVM takes a call with another convention than its callee's for unreachable code.
fn agree_on_conventions(module: &Module) {
    for function in module.functions().filter(|&it| !is_kernel(it) && !Value::from(it).name().starts_with("llvm.")) {
        function.set_call_conventions(LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
    }
    for inst in module.definitions().flat_map(instructions) {
        if let Some((call, callee)) = inst.as_call().zip(inst.callee()) {
            call.set_call_convention(callee.get_call_conventions());
        }
    }
}
