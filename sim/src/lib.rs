//! A strict bit-level model of a Gen GPU and its kernel driver.
//!
//! A [`Model`] stands where a render node would. `i915` answers its ioctls and queues submissions for `engine`, whose
//! thread hands each to `streamer`; that runs the batch's commands and gives each walker to [`eu`]. The model knows
//! only the bytes submitted, and treats anything illegal or unknown as a GPU hang. Notes that come with a batch go to
//! observers alone.
#![deny(unsafe_code)]

mod engine;
pub mod eu;
mod forms;
#[allow(unsafe_code, reason = "the arguments of ioctls, and memory shared with their caller")]
mod i915;
mod options;
mod schedule;
mod streamer;

pub use i915::{Model, Stranger};
pub use options::{Fault, Options, Rules};
pub use streamer::command_extent;
