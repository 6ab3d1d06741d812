//! The Gen back end: SSA IR, passes, register allocation and emission.

#![forbid(unsafe_code)]

mod compilation;
pub mod ir;
pub mod pipeline;

pub use compilation::{Compilation, CompileError};
pub use pipeline::{compile, pass_names};
