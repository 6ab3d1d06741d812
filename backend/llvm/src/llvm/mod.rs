//! The edge to LLVM, and the only unsafe code of the library.
//!
//! inkwell owns the contexts, modules, functions, blocks and attributes. Its typed values panic on OpenCL's opaque
//! types and do not show constant expressions, so [`Value`] and [`Type`] are untyped handles over the C API.
//!
//! As in inkwell, a handle is *live* until its value is erased or an LLVM pass runs; no caller keeps one past that.

mod annotations;
mod builder;
mod flow;
mod foreign;
mod lines;
mod link;
mod module;
mod types;
mod value;

pub use builder::Builder;
pub use foreign::target_lines;
pub use inkwell::attributes::AttributeLoc;
pub use inkwell::basic_block::BasicBlock as Block;
pub use inkwell::llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicKind, LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode,
    LLVMRealPredicate as FloatPredicate, LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind,
};
pub use inkwell::values::FunctionValue as Function;
pub use lines::Position;
pub use module::Module;
pub use types::Type;
pub use value::Value;

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::{LLVMCallConv, core::LLVMDisposeMessage};
use rustc_hash::FxHashSet;
use std::ffi::{CStr, c_char};

pub fn is_kernel(function: Function) -> bool {
    function.get_call_conventions() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
}

pub fn attribute_kind(name: &str) -> u32 {
    let kind = Attribute::get_named_enum_kind_id(name);
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

pub fn has_attribute(function: Function, name: &str) -> bool {
    function.get_enum_attribute(AttributeLoc::Function, attribute_kind(name)).is_some()
}

pub fn block_instructions(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(block.get_first_instruction().map(Value::from), |inst| inst.next_instruction())
}

/// A snapshot, so that a pass may insert instructions and erase the one that it is at.
pub fn instructions(function: Function<'_>) -> Vec<Value<'_>> {
    function.get_basic_block_iter().flat_map(block_instructions).collect()
}

/// A snapshot of the calls of a function. In a long kernel, a walk over all instructions misses the CPU's cache at each.
pub fn calls_of(function: Function<'_>) -> Vec<Value<'_>> {
    let mut calls: Vec<_> = Value::from(function).users().filter(|user| user.callee() == Some(function)).collect();
    // A call that also passes its callee uses it twice.
    calls.dedup();
    calls.reverse();
    calls
}

pub fn terminator(block: Block<'_>) -> Value<'_> {
    block.get_terminator().expect("a block ends in a terminator").into()
}

/// The reachable blocks in reverse post-order, in which a definition comes before its uses outside phis.
pub fn blocks_in_order(function: Function<'_>) -> Vec<Block<'_>> {
    let entry = function.get_first_basic_block().expect("the function has a body");
    let mut seen = FxHashSet::from_iter([entry]);
    let mut stack = vec![(entry, terminator(entry).successors())];
    let mut order = Vec::new();
    while let Some((block, unvisited)) = stack.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => stack.push((next, terminator(next).successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// # Safety
/// `message` is a string that LLVM made for the caller to free with `LLVMDisposeMessage`.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise; the text is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}
