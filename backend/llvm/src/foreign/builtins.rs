//! Sends calls of built-in functions to the library's, where the two are spelled or typed differently.

use super::handles::forward;
use crate::llvm::{Builder, Function, Module, Type, Value};
use crate::mangling::{demangle, foreign_library_symbol};
use crate::primitive::SAMPLER_INITIALIZER;
use cruller_libocl::Piece;
use inkwell::module::Linkage;

pub fn adapt(module: &Module, is_32_bit: bool) -> Result<(), String> {
    let mut adapters = Vec::new();
    for function in module.functions().filter(|function| function.count_basic_blocks() == 0) {
        let symbol = Value::from(function).name().into_owned();
        let Some((target, signature)) = counterpart(module, &symbol, is_32_bit) else { continue };
        if target != symbol || signature != own_signature(function) {
            // Every name is given up before any is declared again.
            function.as_global_value().set_name(&format!("{symbol}.adapter"));
            adapters.push((function, symbol, target, signature));
        }
    }
    let builder = Builder::new(module);
    for (function, symbol, target, signature) in adapters {
        forward(&builder, function, &target, signature)
            .map_err(|cause| format!("the declaration of '{}' is wrong: {cause}", demangle(&symbol)))?;
        module.make_inline(function);
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

pub fn own_signature(function: Function<'_>) -> (Type<'_>, Vec<Type<'_>>) {
    (Value::from(function).value_type().result(), Value::parameters(function).into_iter().map(Value::ty).collect())
}

fn counterpart<'c>(module: &Module<'c>, symbol: &str, is_32_bit: bool) -> Option<(String, (Type<'c>, Vec<Type<'c>>))> {
    if symbol == SAMPLER_INITIALIZER {
        return Some((symbol.to_owned(), (module.handle_type(c"spirv.Sampler", &[]), vec![module.int_type(32)])));
    }
    let target = Piece::defining(symbol).map(|_| symbol).or_else(|| foreign_library_symbol(symbol, is_32_bit))?;
    Some((target.to_owned(), module.library_signature(Piece::defining(target)?.bitcode(), target)))
}
