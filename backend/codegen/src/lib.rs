//! The Gen back end: SSA IR, passes, register allocation and emission.

#![forbid(unsafe_code)]

pub mod analysis;
mod compilation;
pub mod flow;
pub mod interpreter;
pub mod ir;
mod machine;
pub mod passes;
pub mod pipeline;

pub use compilation::{Compilation, CompileError};
pub use pipeline::{compile, pass_names};
