//! What Intel's Gen7 to Gen11 GPUs are and what they understand: devices, EU instructions, messages and commands.
//!
//! The compiler and the model share this crate, so a mistake here would cancel out. Its tests therefore compare it
//! with Mesa's assembler goldens and with Intel's own tools.

#![forbid(unsafe_code)]

pub mod commands;
pub mod device;
pub mod inst;
pub mod message;

pub use device::Device;
