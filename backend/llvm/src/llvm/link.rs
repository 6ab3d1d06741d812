//! Links the objects and libraries of `clLinkProgram` into one module.

use super::{Module, Value, instructions, take_message};
use crate::mangling::demangle;
use inkwell::context::Context;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core::*, linker::LLVMLinkModules2, prelude::*};
use inkwell::values::AsValueRef;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

impl<'c> Module<'c> {
    /// What no part defines stays declared: it may be a built-in, or belong to a later link.
    pub fn from_parts(context: &'c Context, parts: &[Vec<u8>]) -> Result<Self, String> {
        let mut modules = parts.iter().map(|bitcode| {
            let module = Self::from_bitcode(context, bitcode)?;
            module.check().map(|()| module)
        });
        let whole = modules.next().ok_or("there is nothing to link")??;
        modules.try_for_each(|part| whole.absorb(part?))?;
        whole.check_calls().map(|()| whole)
    }

    fn absorb(&self, part: Self) -> Result<(), String> {
        let (part, context) = (ManuallyDrop::new(part.inner), self.context.raw());
        let mut errors = Vec::<String>::new();
        // SAFETY: both modules are of one context, and the call frees the second, which is not dropped again. The
        // handler that writes to `errors` is replaced before they are read.
        let failed = unsafe {
            let usual = LLVMContextGetDiagnosticHandler(context);
            LLVMContextSetDiagnosticHandler(context, Some(collect_error), (&raw mut errors).cast());
            let failed = LLVMLinkModules2(self.inner.as_mut_ptr(), part.as_mut_ptr());
            LLVMContextSetDiagnosticHandler(context, usual, std::ptr::null_mut());
            failed
        };
        if failed == 0 { Ok(()) } else { Err(errors.join("\n")) }
    }

    /// LLVM links by name alone, and would take a call that disagrees with its callee for unreachable code.
    pub fn check_calls(&self) -> Result<(), String> {
        for call in self.definitions().flat_map(instructions).filter_map(Value::as_call) {
            let call = call.as_value_ref();
            // SAFETY: it is a call, and the last two queries are made only of a function.
            let mismatch = unsafe {
                let callee = LLVMIsAFunction(LLVMGetCalledValue(call));
                let differs = !callee.is_null()
                    && (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee)
                        || LLVMGetInstructionCallConv(call) != LLVMGetFunctionCallConv(callee));
                differs.then(|| super::Function::new(callee)).flatten()
            };
            // Languages differ in the address space of an assert's texts, and `lower-assert` takes any.
            if let Some(callee) = mismatch.filter(|&callee| crate::passes::as_reporter(callee).is_none()) {
                let name = demangle(&Value::from(callee).name());
                return Err(format!("the declarations of '{name}' disagree"));
            }
        }
        Ok(())
    }
}

extern "C" fn collect_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, whose description is ours to free, and the list that `absorb` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*errors.cast::<Vec<String>>()).push(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}
