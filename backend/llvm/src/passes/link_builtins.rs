//! Gives every declared function a body from `libocl`, and names those that it does not have.
//!
//! Only the pieces that define a wanted function are opened. An overload that the library leaves out is derived from
//! one that it has.

use super::derive_overload::derive;
use crate::dialect;
use crate::llvm::{Function, Module, Value};
use crate::mangling::demangle;
use crate::primitive::Primitive;
use cruller_libocl::Piece;
use std::collections::BTreeSet;

pub fn run(module: &Module) -> Result<(), String> {
    // A library function may call one from another piece.
    let mut wanted = undefined(module);
    while !wanted.is_empty() {
        let mut pieces = BTreeSet::new();
        let mut errors = Vec::new();
        for function in wanted {
            let symbol = Value::from(function).name();
            match Piece::defining(&symbol).or_else(|| derive(module, function, &symbol)) {
                Some(piece) => _ = pieces.insert(piece),
                None => errors.push(dialect::why_undefined(&demangle(&symbol))),
            }
        }
        if !errors.is_empty() {
            return Err(errors.join("\n"));
        }
        pieces.into_iter().try_for_each(|piece| module.link_needed(piece.bitcode()))?;
        wanted = undefined(module);
    }
    Ok(())
}

fn undefined<'c>(module: &Module<'c>) -> Vec<Function<'c>> {
    let is_wanted = |&function: &Function| {
        let value = Value::from(function);
        let is_known = value.name().starts_with("llvm.") || Primitive::named(&value.name()).is_some();
        function.count_basic_blocks() == 0 && !is_known && !value.use_count_is(0)
    };
    module.functions().filter(is_wanted).collect()
}
