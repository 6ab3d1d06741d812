//! Symbols, attributes, metadata and lines.

use super::{AttributeLoc, Function, Module, Type, Value};
use inkwell::llvm_sys::{LLVMCallConv, core::*};

impl<'c> Module<'c> {
    pub fn function(&self, name: &str) -> Option<Function<'c>> {
        self.inner.get_function(name)
    }

    pub fn has_symbol(&self, name: &str) -> bool {
        self.function(name).is_some() || self.inner.get_global(name).is_some()
    }

    pub fn declare_kernel(&self, name: &str, parameters: &[Type<'c>]) -> Function<'c> {
        let kernel = self.declare(name, self.void_type(), parameters);
        kernel.set_call_conventions(LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
        kernel
    }

    pub fn set_text_attribute(&self, function: Function<'c>, name: &str, text: &str) {
        function.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(name, text));
    }

    pub fn set_number_metadata(&self, function: Function<'c>, kind: &str, number: u32) {
        let (number, kind) = (self.int_type(32).int(number.into()), self.context.get_kind_id(kind));
        // SAFETY: the node has that one live operand. inkwell's would pass through a value, which unwraps such a node.
        unsafe {
            let node = LLVMMDNodeInContext2(self.context.raw(), &mut LLVMValueAsMetadata(number.0), 1);
            LLVMGlobalSetMetadata(Value::from(function).0, kind, node);
        }
    }

    pub fn strip_lines(&self) {
        self.inner.strip_debug_info();
    }
}

impl Value<'_> {
    /// An instruction's file, line and column, as clang writes them.
    pub fn place(self) -> Option<String> {
        assert!(self.is_instruction());
        let mut length = 0;
        // SAFETY: it is an instruction, and the name is of that length and lasts as long as the context.
        unsafe {
            let (line, column) = (LLVMGetDebugLocLine(self.0), LLVMGetDebugLocColumn(self.0));
            let file = LLVMGetDebugLocFilename(self.0, &mut length);
            (line > 0).then(|| format!("{}:{line}:{column}", super::value::text(file, length as usize)))
        }
    }
}
