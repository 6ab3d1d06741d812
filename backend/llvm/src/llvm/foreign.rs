//! What it takes to read bitcode that another clang wrote, and to make it like our own.

use super::{Function, Module, Type, Value};
use inkwell::context::Context;
use inkwell::llvm_sys::{LLVMCallConv, core::*, debuginfo::LLVMStripModuleDebugInfo};
use inkwell::targets::{TargetData, TargetTriple};
use inkwell::values::AsValueRef;
use std::ffi::CStr;

/// The triple and the data layout that clang gave the built-in library.
fn library_target(context: &Context) -> (TargetTriple, String) {
    let piece = cruller_libocl::Piece::defining("_Z12get_work_dimv").expect("the library has work-item functions");
    let library = Module::lazy(context, piece.bitcode());
    let layout = library.get_data_layout().as_str().to_string_lossy().into_owned();
    (library.get_triple(), layout)
}

/// The first lines of a module in text form.
pub fn target_lines(context: &Context) -> String {
    let (triple, layout) = library_target(context);
    format!("target datalayout = {layout:?}\ntarget triple = {:?}\n", triple.as_str())
}

impl<'c> Module<'c> {
    /// Of any width of pointer, without its debug information.
    pub fn from_foreign_bitcode(context: &'c Context, bitcode: &[u8]) -> Result<Self, String> {
        let module = Self::from_bitcode_for(context, bitcode, "spir")?;
        // SAFETY: the module is live.
        unsafe { LLVMStripModuleDebugInfo(module.inner.as_mut_ptr()) };
        module.check().map(|()| module)
    }

    pub fn has_32_bit_pointers(&self) -> bool {
        !self.inner.get_triple().as_str().to_bytes().split(|&byte| byte == b'-').next().unwrap_or(b"").ends_with(b"64")
    }

    /// With the triple and the data layout of our own programs.
    pub fn retargeted(self) -> Result<Self, String> {
        let (triple, layout) = library_target(self.context);
        self.inner.set_triple(&triple);
        self.inner.set_data_layout(&TargetData::create(&layout).get_data_layout());
        Self::with_target(self.context, self.inner, "spir64")
    }

    /// The result and the parameters of a function that a piece of the library defines.
    pub fn library_signature(&self, library: &[u8], symbol: &str) -> (Type<'c>, Vec<Type<'c>>) {
        let library = Self::lazy(self.context, library);
        let function = library.get_function(symbol).expect("the piece defines it");
        let parameters = Value::parameters(function).into_iter().map(Value::ty).collect();
        (Value::from(function).value_type().result(), parameters)
    }

    /// Such as `target("spirv.Pipe", 1)`. An image has `void` ahead of its numbers.
    pub fn handle_type(&self, name: &CStr, numbers: &[u32]) -> Type<'c> {
        let mut types = Vec::from_iter((name == c"spirv.Image").then(|| self.void_type().0));
        let mut numbers = numbers.to_vec();
        let (type_count, number_count) = (types.len() as u32, numbers.len() as u32);
        // SAFETY: each array holds as many as its count says, and LLVM copies them and the name.
        Type::new(unsafe {
            let (context, name) = (self.context.raw(), name.as_ptr());
            LLVMTargetExtTypeInContext(
                context,
                name,
                types.as_mut_ptr(),
                type_count,
                numbers.as_mut_ptr(),
                number_count,
            )
        })
    }

    /// SPIR 1.2 lists kernels in `!opencl.kernels`, each with nodes that start with their kind. This attaches those.
    pub fn attach_listed_metadata(&self) {
        let context = self.context.raw();
        for entry in self.inner.get_global_metadata("opencl.kernels") {
            let fields = Value::new(entry.as_value_ref()).node_operands().unwrap_or_default();
            // SAFETY: the value is live, and inkwell checks that it is a function.
            let Some(kernel) = fields.first().and_then(|first| unsafe { Function::new(first.0) }) else { continue };
            kernel.set_call_conventions(LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
            for node in fields[1..].iter().filter_map(|field| field.node_operands()) {
                let Some((kind, values)) = node.split_first() else { continue };
                let kind = kind.metadata_text();
                // LLVM gives its own kinds a meaning that the verifier has not checked.
                if !["kernel_arg_", "reqd_work_", "work_group_", "vec_type_"]
                    .iter()
                    .any(|known| kind.starts_with(known))
                {
                    continue;
                }
                // SAFETY: the values are live operands of a node, and the array holds as many as its count says.
                unsafe {
                    let mut values: Vec<_> = values.iter().map(|value| LLVMValueAsMetadata(value.0)).collect();
                    let node = LLVMMDNodeInContext2(context, values.as_mut_ptr(), values.len());
                    LLVMGlobalSetMetadata(kernel.as_value_ref(), self.context.get_kind_id(&kind), node);
                }
            }
        }
    }

    pub fn copy_metadata(&self, from: Function<'c>, to: Function<'c>) {
        let mut count = 0;
        // SAFETY: both functions are live. The entries are read within their count, and freed once.
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(from.as_value_ref(), &mut count);
            for index in 0..count as u32 {
                let node = LLVMValueMetadataEntriesGetMetadata(entries, index);
                LLVMGlobalSetMetadata(to.as_value_ref(), LLVMValueMetadataEntriesGetKind(entries, index), node);
            }
            LLVMDisposeValueMetadataEntries(entries);
        }
    }
}
