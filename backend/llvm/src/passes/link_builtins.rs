//! Gives every declared function a body from `libocl`, and names those that it does not have.
//!
//! Only the pieces that define a wanted function are opened. A vector overload that the library lacks is derived from
//! the scalar one, element by element.

use crate::llvm::{Builder, Function, Module, Value};
use crate::mangling::{Overload, demangle};
use crate::primitive::Primitive;
use cruller_libocl::Piece;
use inkwell::module::Linkage;
use std::collections::BTreeSet;

pub fn run(module: &Module) -> Result<(), String> {
    // A library function may call one from another piece.
    let mut wanted = undefined(module);
    while !wanted.is_empty() {
        let mut pieces = BTreeSet::new();
        let mut errors = Vec::new();
        for function in wanted {
            let symbol = Value::from(function).name();
            match Piece::defining(&symbol).or_else(|| derive_vector_overload(module, function, &symbol)) {
                Some(piece) => _ = pieces.insert(piece),
                None => errors.push(format!("undefined function '{}'", demangle(&symbol))),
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

/// Defines the function, and gives the piece that has the scalar overload.
fn derive_vector_overload<'c>(module: &Module<'c>, function: Function<'c>, symbol: &str) -> Option<Piece> {
    let result = Value::from(function).value_type().result();
    let lanes = result.lanes()?;
    let parameters = Value::parameters(function);
    let scalar = Overload::parse(symbol)?.scalar_symbol()?;
    let widths_agree = parameters.iter().all(|parameter| parameter.ty().lanes().is_none_or(|own| own == lanes));
    let piece = Piece::defining(&scalar).filter(|_| widths_agree)?;

    let builder = Builder::new(module);
    builder.define(function);
    builder.ret(builder.gather(result, |lane| {
        let args: Vec<_> = parameters.iter().map(|&parameter| builder.lane(parameter, lane)).collect();
        builder.call(&scalar, result.scalar(), &args)
    }));
    function.set_linkage(Linkage::LinkOnceODR);
    module.add_attribute(function, "alwaysinline");
    Some(piece)
}
