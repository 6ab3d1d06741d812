//! Defines the overloads that `libocl` leaves out, by calls of those that it has.
//!
//! | Wanted | From |
//! |---|---|
//! | Vectors | The overload for scalars, element by element |
//! | A last parameter that points to a second result, anywhere and of any width | Scalars and a private pointer |
//! | Pointers into named address spaces | The overload with generic pointers |

use crate::llvm::{Builder, Function, Module, Value};
use crate::mangling::Overload;
use cruller_libocl::{Piece, symbols_starting_with};
use inkwell::module::Linkage;

/// Defines the function, and gives the piece that it calls into.
pub fn derive<'c>(module: &Module<'c>, function: Function<'c>, symbol: &str) -> Option<Piece> {
    let overload = Overload::parse(symbol)?;
    let builder = Builder::new(module);
    let piece = from_scalars(&builder, function, &overload).or_else(|| from_generic(&builder, function, &overload))?;
    function.set_linkage(Linkage::LinkOnceODR);
    module.add_attribute(function, "alwaysinline");
    Some(piece)
}

fn from_scalars<'c>(b: &Builder<'_, 'c>, function: Function<'c>, overload: &Overload) -> Option<Piece> {
    let module = b.module();
    let scalar = overload.scalar_symbol()?;
    let piece = Piece::defining(&scalar)?;
    let result = Value::from(function).value_type().result();
    let mut parameters = Value::parameters(function);
    let second = overload.second_result().and_then(|(is_int, lanes)| Some((parameters.pop()?, is_int, lanes)));
    let widths_agree = parameters.iter().all(|it| it.ty().lanes().is_none_or(|own| Some(own) == result.lanes()))
        && second.is_none_or(|(.., lanes)| lanes == result.lanes());
    if !widths_agree || result == module.void_type() {
        return None;
    }

    b.define(function);
    let second = second.map(|(pointer, is_int, _)| {
        let element = if is_int { module.int_type(32) } else { result.scalar() };
        (pointer, element, (b.alloca(element, module.align_of(element)), module.align_of(element)))
    });
    let mut seconds = Vec::new();
    let whole = b.gather(result, |lane| {
        let elements = parameters.iter().map(|&parameter| b.lane(parameter, lane));
        let args: Vec<_> = elements.chain(second.map(|(.., (slot, _))| slot)).collect();
        let call = b.call(&scalar, result.scalar(), &args);
        seconds.extend(second.map(|(_, element, slot)| b.load(element, slot, 0, false)));
        call
    });
    if let Some((pointer, element, _)) = second {
        let ty = result.lanes().map_or(element, |lanes| element.vector(lanes));
        b.store(b.gather(ty, |lane| seconds[lane as usize]), (pointer, module.align_of(ty)), 0, false);
    }
    b.ret(whole);
    Some(piece)
}

fn from_generic<'c>(b: &Builder<'_, 'c>, function: Function<'c>, overload: &Overload) -> Option<Piece> {
    let is_generic_form = |symbol: &&str| Overload::parse(symbol).is_some_and(|it| it.is_generic_form_of(overload));
    let generic = symbols_starting_with(&overload.symbol_prefix()).find(is_generic_form)?;
    b.define(function);
    let args: Vec<_> = Value::parameters(function).into_iter().map(|parameter| b.as_generic(parameter)).collect();
    b.ret(b.call(generic, Value::from(function).value_type().result(), &args));
    Piece::defining(generic)
}
