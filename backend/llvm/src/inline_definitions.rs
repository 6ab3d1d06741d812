//! Gets the bodies of functions that are `inline` and `noinline` at once.
//!
//! C99 makes the body of an `inline` function a mere offer to the inliner, and clang withholds that of a `noinline` one.
//! Under `-fgnu89-inline` it emits them all, but with linkage that would make two objects with one header collide.

use crate::llvm::{Module, Value};
use inkwell::context::Context;
use inkwell::module::Linkage;

/// Without the second, an `extern inline` function that only other objects call would be left out.
pub const FLAGS: &[&str] = &["-fgnu89-inline", "-femit-all-decls", "-w"];

/// `with_flags` compiles the source again. It is called only if something is undefined that is no built-in.
pub fn complete(bitcode: &[u8], with_flags: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let context = Context::create();
    let standard = Module::from_bitcode(&context, bitcode).ok()?;
    let declared = standard.functions().filter(|function| function.count_basic_blocks() == 0);
    let mut wanted: Vec<_> = declared.map(|function| Value::from(function).name().into_owned()).collect();
    wanted.retain(|name| !name.starts_with("llvm.") && !crate::mangling::is_library_name(name));
    if wanted.is_empty() {
        return None;
    }
    let whole = Module::from_bitcode(&context, &with_flags()?).ok()?;
    let has = |name: &str| whole.function(name).is_some_and(|function| function.count_basic_blocks() > 0);
    let loses_none = standard.definitions().all(|function| has(&Value::from(function).name()));
    if !loses_none || !wanted.iter().any(|name| has(name)) {
        return None;
    }
    for function in whole.definitions().filter(|function| function.get_linkage() != Linkage::Internal) {
        let usual = standard.function(&Value::from(function).name()).filter(|usual| usual.count_basic_blocks() > 0);
        function.set_linkage(usual.map_or(Linkage::AvailableExternally, |usual| usual.get_linkage()));
    }
    Some(whole.bitcode())
}
