//! The other products of the build, which lie in this executable's directory.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

pub const DRIVER_LIBRARY: &str = "libcruller.so";
pub const PRELOAD_LIBRARY: &str = "libcruller_preload.so";

pub fn beside_us(name: &str) -> Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(name);
    ensure!(path.exists(), "{} is missing; build or install Cruller again", path.display());
    Ok(path)
}
