//! The text form, which docs/ir.md describes. Parsing what was printed gives the same unit, with its values renumbered.

mod mnemonic;
mod parse;
mod print;

pub use parse::ParseError;
pub use print::{PrintInst, Typed};
