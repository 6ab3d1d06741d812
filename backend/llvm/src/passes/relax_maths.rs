//! Sends the program's calls to the faster functions of `libocl/cl/real/relaxed.cl`, where its options allow.
//!
//! It runs before `link-builtins`, so the library's calls of its own functions keep their accuracy.

use crate::llvm::{Module, Value, instructions};
use crate::mangling::Overload;
use cruller_libocl::Piece;
use rustc_hash::FxHashSet;

const PREFIX: &str = "__relaxed_";

pub fn run(module: &Module) -> Result<(), String> {
    let relaxable: Vec<_> = module
        .functions()
        .filter(|function| function.count_basic_blocks() == 0)
        .filter_map(|function| Some((function, relaxed_symbol(&Value::from(function).name())?)))
        .collect();
    if relaxable.is_empty() {
        return Ok(());
    }
    // clang marks each call, so a unit that was compiled without the option is still told apart after linking.
    let is_strict = |call: &Value| !call.may_approximate();
    let strict: FxHashSet<_> =
        module.definitions().flat_map(instructions).filter(is_strict).filter_map(Value::callee).collect();
    for (function, symbol) in relaxable.into_iter().filter(|(function, _)| !strict.contains(function)) {
        function.as_global_value().set_name(&symbol);
    }
    Ok(())
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let mangled = symbol.strip_prefix("_Z")?;
    let (length, rest) = mangled.split_at(mangled.find(|c: char| !c.is_ascii_digit())?);
    let relaxed = format!("_Z{}{PREFIX}{rest}", length.parse::<usize>().ok()?.checked_add(PREFIX.len())?);
    Piece::defining(&Overload::parse(&relaxed)?.scalar_symbol()?).map(|_| relaxed)
}
