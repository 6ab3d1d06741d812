//! A module with its data layout: reading, linking, running LLVM's passes and declaring functions.

use super::{AttributeLoc, Function, Type, TypeKind, Value, attribute_kind, is_kernel, take_message};
use crate::mangling::demangle;
use inkwell::context::Context;
use inkwell::llvm_sys::transforms::pass_builder::LLVMRunPasses;
use inkwell::llvm_sys::{LLVMCallConv, LLVMDiagnosticSeverity, core::*, error::*, prelude::*, target::*};
use inkwell::llvm_sys::{bit_reader::LLVMGetBitcodeModuleInContext2, linker::LLVMLinkModules2};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetData;
use inkwell::types::AsTypeRef;
use std::ffi::{CStr, CString, c_void};
use std::mem::ManuallyDrop;
use std::sync::Once;

/// The settings that LLVM takes only from its command line. With no target to ask, it would unroll as for a small CPU.
/// The back end sinks code into branches itself, once it has merged the loads.
const GLOBAL_OPTIONS: &[&CStr] = &[
    c"cruller",
    c"-unroll-threshold=1200",
    c"-unroll-full-max-count=64",
    c"-unroll-max-upperbound=16",
    c"-unroll-allow-peeling=false",
    c"-instcombine-code-sinking=false",
];

pub struct Module<'c> {
    pub(super) context: &'c Context,
    pub(super) inner: inkwell::module::Module<'c>,
    layout: TargetData,
}

impl<'c> Module<'c> {
    pub fn from_bitcode(context: &'c Context, bitcode: &[u8]) -> Result<Self, String> {
        Self::from_bitcode_for(context, bitcode, "spir64")
    }

    pub fn from_bitcode_for(context: &'c Context, bitcode: &[u8], target: &str) -> Result<Self, String> {
        let inner = inkwell::module::Module::parse_bitcode_from_buffer(&buffer(bitcode), context);
        Self::with_target(
            context,
            inner.map_err(|error| format!("cannot read the bitcode: {}", error.to_string()))?,
            target,
        )
    }

    /// A piece of the built-in library, with no body parsed yet.
    pub(super) fn lazy(context: &'c Context, library: &[u8]) -> inkwell::module::Module<'c> {
        let buffer = ManuallyDrop::new(buffer(library));
        let mut raw = std::ptr::null_mut();
        // SAFETY: on success the lazy module takes over the buffer, and inkwell takes over the module.
        unsafe {
            let failed = LLVMGetBitcodeModuleInContext2(context.raw(), buffer.as_mut_ptr(), &mut raw);
            assert_eq!(failed, 0, "the built-in library is bitcode of this LLVM");
            inkwell::module::Module::new(raw)
        }
    }

    pub fn from_text(context: &'c Context, text: &str) -> Result<Self, String> {
        let inner = context.create_module_from_ir(buffer(text.as_bytes())).map_err(|error| error.to_string())?;
        Self::with_target(context, inner, "spir64")
    }

    /// Its triple must start with `target`.
    pub(super) fn with_target(
        context: &'c Context,
        inner: inkwell::module::Module<'c>,
        target: &str,
    ) -> Result<Self, String> {
        let triple = inner.get_triple().as_str().to_string_lossy().into_owned();
        if !triple.starts_with(target) {
            return Err(format!("the bitcode is for '{triple}', not for {target}"));
        }
        static OPTIONS_SET: Once = Once::new();
        OPTIONS_SET.call_once(|| {
            let options: Vec<_> = GLOBAL_OPTIONS.iter().map(|option| option.as_ptr()).collect();
            let count = options.len() as i32;
            // SAFETY: the array holds that many C strings, and no pass has run yet that would read an option.
            unsafe { inkwell::llvm_sys::support::LLVMParseCommandLineOptions(count, options.as_ptr(), c"".as_ptr()) }
        });
        // SAFETY: the handler is a plain function that ignores its context pointer.
        unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(print_error), std::ptr::null_mut()) };
        let layout = TargetData::create(&inner.get_data_layout().as_str().to_string_lossy());
        Ok(Self { context, inner, layout })
    }

    /// Runs LLVM's verifier.
    pub fn check(&self) -> Result<(), String> {
        self.inner.verify().map_err(|error| format!("invalid LLVM IR: {}", error.to_string()))
    }

    pub fn text(&self) -> String {
        self.inner.print_to_string().to_string_lossy().into_owned()
    }

    pub fn bitcode(&self) -> Vec<u8> {
        let buffer = self.inner.write_bitcode_to_memory();
        // Bitcode is whole 32-bit words; inkwell's slice includes the null byte that follows it.
        let bytes = buffer.as_slice();
        bytes[..bytes.len() & !3].to_vec()
    }

    /// A snapshot, so that a pass may declare more.
    pub fn functions(&self) -> impl Iterator<Item = Function<'c>> + use<'c> {
        self.inner.get_functions().collect::<Vec<_>>().into_iter()
    }

    pub fn definitions(&self) -> impl Iterator<Item = Function<'c>> + use<'c> {
        self.functions().filter(|function| function.count_basic_blocks() > 0)
    }

    pub fn kernels(&self) -> impl Iterator<Item = Function<'c>> + use<'c> {
        self.definitions().filter(|&function| is_kernel(function))
    }

    pub fn variables(&self) -> impl Iterator<Item = inkwell::values::GlobalValue<'c>> {
        self.inner.get_globals()
    }

    /// Runs passes named as for `opt -passes`, with no target machine. The text is always our own.
    pub fn run(&self, passes: &str) {
        let (passes, options) = (CString::new(passes).expect("no null in a pass list"), PassBuilderOptions::create());
        // SAFETY: the module and the options are live, and the target machine may be null. An error's message is
        // copied before it is freed.
        unsafe {
            let no_target = std::ptr::null_mut();
            let error = LLVMRunPasses(self.inner.as_mut_ptr(), passes.as_ptr(), no_target, options.as_mut_ptr());
            if !error.is_null() {
                let message = LLVMGetErrorMessage(error);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                LLVMDisposeErrorMessage(message);
                panic!("LLVM refuses the pass list: {text}");
            }
        }
    }

    /// Links the functions of a library that this module declares, and those that they need. No other body is parsed.
    pub fn link_needed(&self, library: &[u8]) -> Result<(), String> {
        let library = Self::lazy(self.context, library);
        for declared in self.functions().filter(|function| function.count_basic_blocks() == 0).map(Value::from) {
            let defined = library.get_function(&declared.name()).filter(|it| !it.as_global_value().is_declaration());
            // LLVM links by name alone, and would take the calls for unreachable code.
            if defined.is_some_and(|defined| Value::from(defined).value_type() != declared.value_type()) {
                return Err(format!(
                    "'{}' is declared with another result than the built-in has",
                    demangle(&declared.name())
                ));
            }
        }
        let library = ManuallyDrop::new(library);
        for function in library.get_functions().filter(|function| !function.as_global_value().is_declaration()) {
            if function.get_linkage() == Linkage::External {
                function.set_linkage(Linkage::LinkOnceODR);
            }
        }
        library.set_data_layout(&self.inner.get_data_layout());
        // SAFETY: both modules are of one context, and the call frees the second, which is not dropped again.
        match unsafe { LLVMLinkModules2(self.inner.as_mut_ptr(), library.as_mut_ptr()) } {
            0 => Ok(()),
            _ => Err("the program cannot be linked with the built-in library".to_owned()),
        }
    }

    /// The function of this name, declared if it is new.
    pub fn declare(&self, name: &str, result: Type<'c>, parameters: &[Type<'c>]) -> Function<'c> {
        let mut parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        // SAFETY: the array holds that many types of this context.
        let ty = unsafe { LLVMFunctionType(result.0, parameters.as_mut_ptr(), parameters.len() as u32, 0) };
        let function = self.inner.get_function(name).unwrap_or_else(|| {
            // SAFETY: it is a function type.
            let function = self.inner.add_function(name, unsafe { inkwell::types::FunctionType::new(ty) }, None);
            if !name.starts_with("llvm.") {
                function.set_call_conventions(LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
            }
            function
        });
        assert!(Value::from(function).value_type().0 == ty, "{name} is declared with another type");
        function
    }

    /// A new variable in local memory.
    pub fn add_local_variable(&self, ty: Type<'c>) -> Value<'c> {
        // SAFETY: the type has a size, and the initialiser is of that type.
        Value::new(unsafe {
            let variable = LLVMAddGlobalInAddressSpace(self.inner.as_mut_ptr(), sized(ty), c"".as_ptr(), 3);
            LLVMSetInitializer(variable, LLVMGetUndef(ty.0));
            LLVMSetLinkage(variable, inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage);
            variable
        })
    }

    pub fn add_attribute(&self, function: Function<'c>, name: &str) {
        function.add_attribute(AttributeLoc::Function, self.context.create_enum_attribute(attribute_kind(name), 0));
    }

    pub fn make_inline(&self, function: Function<'c>) {
        for name in ["noinline", "optnone"] {
            function.remove_enum_attribute(AttributeLoc::Function, attribute_kind(name));
        }
        self.add_attribute(function, "alwaysinline");
    }

    /// Lets LLVM merge, hoist and drop calls of a function. A `memory` of 0 is `memory(none)`.
    pub fn mark_pure(&self, function: Function<'c>) {
        for name in ["memory", "nounwind", "willreturn", "speculatable"] {
            self.add_attribute(function, name);
        }
    }

    /// The type that a `byval` parameter points to.
    pub fn byval_type(&self, function: Function<'c>, index: u32) -> Option<Type<'c>> {
        let attribute = function.get_enum_attribute(AttributeLoc::Param(index), attribute_kind("byval"))?;
        Some(Type::new(attribute.get_type_value().as_type_ref()))
    }

    pub fn int_type(&self, bits: u32) -> Type<'c> {
        assert!(bits > 0);
        // SAFETY: the width is positive.
        Type::new(unsafe { LLVMIntTypeInContext(self.context.raw(), bits) })
    }

    pub fn global_pointer_type(&self) -> Type<'c> {
        self.pointer_type(1)
    }

    pub fn generic_pointer_type(&self) -> Type<'c> {
        self.pointer_type(4)
    }

    /// By SPIR's numbering.
    fn pointer_type(&self, space: u16) -> Type<'c> {
        Type::new(self.context.ptr_type(space.into()).as_type_ref())
    }

    pub fn float_type(&self) -> Type<'c> {
        Type::new(self.context.f32_type().as_type_ref())
    }

    pub fn void_type(&self) -> Type<'c> {
        Type::new(self.context.void_type().as_type_ref())
    }

    /// As `sizeof` gives it, padding included.
    pub fn size_of(&self, ty: Type<'c>) -> u64 {
        // SAFETY: the type has a size.
        unsafe { LLVMABISizeOfType(self.layout.as_mut_ptr(), sized(ty)) }
    }

    /// Without padding.
    pub fn bits_of(&self, ty: Type<'c>) -> u64 {
        // SAFETY: the type has a size.
        unsafe { LLVMSizeOfTypeInBits(self.layout.as_mut_ptr(), sized(ty)) }
    }

    pub fn align_of(&self, ty: Type<'c>) -> u32 {
        // SAFETY: the type has a size.
        unsafe { LLVMABIAlignmentOfType(self.layout.as_mut_ptr(), sized(ty)) }
    }

    /// The innermost members of a type, each with its offset in memory.
    pub fn leaves(&self, ty: Type<'c>) -> Vec<(u64, Type<'c>)> {
        let Some(count) = ty.member_count() else { return vec![(0, ty)] };
        let of_member = |index| {
            let start = self.offset_of(ty, index);
            self.leaves(ty.member(index)).into_iter().map(move |(offset, leaf)| (start + offset, leaf))
        };
        (0..count).flat_map(of_member).collect()
    }

    /// Of a member of a vector, an array or a struct.
    pub fn offset_of(&self, ty: Type<'c>, index: u64) -> u64 {
        let member = ty.member(index);
        match ty.kind() {
            // SAFETY: it is a struct with a size, and `member` has checked the index.
            TypeKind::LLVMStructTypeKind => unsafe {
                LLVMOffsetOfElement(self.layout.as_mut_ptr(), sized(ty), index as u32)
            },
            _ => self.size_of(member).wrapping_mul(index),
        }
    }
}

fn sized(ty: Type) -> LLVMTypeRef {
    // SAFETY: the query takes any type.
    assert!(unsafe { LLVMTypeIsSized(ty.0) } != 0, "{ty} has no size");
    ty.0
}

/// A copy with a null byte after it, as LLVM's text parser needs.
fn buffer(bytes: &[u8]) -> MemoryBuffer<'static> {
    // SAFETY: LLVM copies that many bytes, and inkwell takes over the new buffer.
    unsafe {
        MemoryBuffer::new(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr()))
    }
}

/// LLVM's own handler prints every remark, and exits on an error.
extern "C" fn print_error(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and its description is ours to free.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            eprintln!("{}", take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}
