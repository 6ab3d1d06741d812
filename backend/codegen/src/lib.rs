//! The Gen back end: SSA IR, passes, register allocation and emission.

#![forbid(unsafe_code)]

pub mod ir;
