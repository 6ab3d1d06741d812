//! The model's kernel interface and command streamer, driven through the seam as a driver drives them.

mod commands;
mod image_rig;
mod image_rules;
mod images;
mod ioctls;
mod rig;
mod sharing;
mod strict;
