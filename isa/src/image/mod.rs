//! How images lie in memory: the formats of texels, tiling, and the rows and slices of a surface.

mod format;
mod layout;
mod tiling;

pub use format::{Channel, ChannelOrder, Number, SurfaceFormat};
pub use layout::{ImageLayout, Shape};
pub use tiling::Tiling;
