//! Everything that speaks to the GPU: memory, batches and their submission, alike for a real node and the model.

mod address_space;
mod batch;
mod clock;
mod memory;
mod notes;
mod payload;
mod preamble;
mod recorder;
mod ring;
mod samplers;
mod walker;

pub use clock::Clock;
pub use memory::{Allocation, Grain, Memory, Usage};
pub use payload::CurbeShape;
pub use recorder::Recorder;
pub use ring::Ring;
