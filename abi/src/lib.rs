//! What the compiler and the runtime agree on: how a kernel is launched, and how a program is asked for and stored.

#![forbid(unsafe_code)]

pub mod assert;
pub mod binary;
mod build_id;
mod consistency;
pub mod debug;
pub mod image;
pub mod intermediate;
pub mod kernel;
pub mod language;
pub mod limits;
pub mod options;
pub mod pipe;
pub mod pointer;
pub mod printf;
pub mod program;
pub mod protocol;
pub mod recording;
pub mod spirv;
pub mod worker;

pub use build_id::BuildId;
pub use debug::DebugFlags;
pub use image::*;
pub use kernel::*;
pub use program::*;
