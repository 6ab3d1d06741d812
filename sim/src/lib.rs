//! A strict bit-level model of a Gen GPU and its kernel driver.

pub mod eu;
