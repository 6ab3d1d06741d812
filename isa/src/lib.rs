//! What Intel's Gen7 to Gen11 GPUs are and what they understand: devices, EU instructions, messages and commands.
//!
//! The compiler and the model share this crate, so a mistake here would cancel out. Its tests therefore compare it
//! with Mesa's assembler goldens and with Intel's own tools.

#![forbid(unsafe_code)]

mod assemble;
pub mod commands;
pub mod device;
mod encoding;
pub mod image;
pub mod inst;
pub mod message;
pub mod rules;
mod text;

pub use assemble::{AssembleError, Assembly, DistanceLoad, assemble};
pub use device::Device;
pub use encoding::{
    COMPACT_BYTES, CodeError, DecodeError, EncodeError, NATIVE_BYTES, compact, decode, decode_all, encode, expand,
};
pub use text::{InstructionText, disassemble};
