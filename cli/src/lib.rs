//! What the executables `cruller` and `cruller-bench` share.
#![forbid(unsafe_code)]

mod driver;
pub mod output;

pub use driver::Driver;
