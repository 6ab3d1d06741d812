//! Sends the program's calls to the faster functions of `libocl/cl/real/relaxed.cl`, where its options allow.
//!
//! It runs before `link-builtins`, so the library's calls of its own functions keep their accuracy.

use crate::llvm::{Module, Value, calls_of};
use crate::mangling::Overload;
use cruller_libocl::Piece;

const PREFIX: &str = "__relaxed_";

pub fn run(module: &Module) -> Result<(), String> {
    let relaxable: Vec<_> = module
        .functions()
        .filter(|function| function.count_basic_blocks() == 0)
        .filter_map(|function| Some((function, relaxed_symbol(&Value::from(function).name())?)))
        .collect();
    // clang marks each call, so a unit that was compiled without the option is still told apart after linking.
    let is_relaxed = |function| calls_of(function).into_iter().all(Value::may_approximate);
    for (function, symbol) in relaxable.into_iter().filter(|&(function, _)| is_relaxed(function)) {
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
