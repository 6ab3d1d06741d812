//! What the compiler and the runtime agree on: how a kernel is launched, and how a program is asked for and stored.

#![forbid(unsafe_code)]

pub mod debug;
pub mod kernel;
pub mod pointer;
pub mod program;
pub mod protocol;

pub use debug::DebugFlags;
pub use kernel::*;
pub use program::*;
