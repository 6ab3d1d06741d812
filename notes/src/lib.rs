//! The side channel of `cruller run --check` and `--profile`, which docs/debugging.md describes.
//!
//! The compiler notes lines and variables, and the runtime the bounds of arguments. Only the model's observers read
//! them, and those change nothing that a kernel can see. What they find goes into a [`Journal`].

#![forbid(unsafe_code)]

mod journal;
mod kernel;
mod launch;

pub use journal::*;
pub use kernel::*;
pub use launch::*;
