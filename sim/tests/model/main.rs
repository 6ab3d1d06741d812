//! The model's kernel interface and command streamer, driven through the seam as a driver drives them.

mod commands;
mod ioctls;
mod rig;
