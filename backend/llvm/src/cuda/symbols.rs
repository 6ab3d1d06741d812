//! C++ symbols: those of kernels, and those that stand for the built-in library's functions.

use crate::llvm::{Function, Module, Value};
use cpp_demangle::{DemangleOptions, Symbol};

/// What a symbol in the namespace `__cl` starts with.
const LIBRARY_PREFIX: &str = "_ZN4__cl";

/// As the source spells it, without parameters.
pub fn spelled(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    // The demangler would take a short name such as `f` for a type.
    let parsed = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    let name = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok());
    name.map_or_else(|| symbol.to_owned(), |name| without_casts(&name.replace("(anonymous namespace)::", "")))
}

/// The demangler writes a template's argument `256` as `(unsigned int)256`.
fn without_casts(name: &str) -> String {
    let mut parts = name.split('(');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| match part.split_once(')') {
        Some((_, number)) if number.starts_with(|it: char| it.is_ascii_digit() || it == '-') => plain + number,
        _ => plain + "(" + part,
    })
}

pub fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Gives each kernel its plain name, if that is unique and an identifier, as bindings assume. Returns their aliases.
pub fn name_kernels(module: &Module) -> Vec<String> {
    let symbol_of = |kernel: Function| Value::from(kernel).name().into_owned();
    let names: Vec<_> = module.kernels().map(|kernel| spelled(&symbol_of(kernel))).collect();
    let rename = |(kernel, name): (Function, &String)| {
        if names.iter().filter(|other| *other == name).count() > 1 || module.has_symbol(name) {
            return String::new();
        }
        if !name.chars().all(is_in_identifier) {
            return name.clone();
        }
        let mangled = symbol_of(kernel);
        kernel.as_global_value().set_name(name);
        mangled
    };
    module.kernels().zip(&names).map(rename).collect()
}

/// The OpenCL C symbol of a function of `__cl`. Their parameters are mangled alike.
pub fn library_symbol(function: Function) -> Option<String> {
    let symbol = Value::from(function).name();
    let rest = symbol.strip_prefix(LIBRARY_PREFIX)?;
    let digits = rest.find(|character: char| !character.is_ascii_digit())?;
    let (name, parameters) = rest.split_at_checked(digits + rest[..digits].parse::<usize>().ok()?)?;
    Some(format!("_Z{name}{}", parameters.strip_prefix('E')?))
}

/// The source may have functions of its own with the names of OpenCL C's, such as `clamp`. Those step aside.
pub fn bind_library(module: &Module) {
    for (function, symbol) in module.functions().filter_map(|function| Some((function, library_symbol(function)?))) {
        if let Some(own) = module.function(&symbol) {
            own.as_global_value().set_name(&format!("{symbol}.own"));
        }
        function.as_global_value().set_name(&symbol);
    }
}
