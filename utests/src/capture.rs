//! What the driver writes to the standard streams.

use anyhow::{Result, ensure};
use std::io::{Read, Seek};
use std::os::fd::{AsFd, AsRawFd};

fn redirect(stream: &impl AsFd, to: &impl AsRawFd) -> Result<()> {
    // SAFETY: both descriptors are open, and the stream's stays so.
    ensure!(unsafe { libc::dup2(to.as_raw_fd(), stream.as_fd().as_raw_fd()) } >= 0, std::io::Error::last_os_error());
    Ok(())
}

/// What `action` gives, and what it wrote to `stream`.
pub fn captured<T>(stream: impl AsFd, action: impl FnOnce() -> Result<T>) -> Result<(T, String)> {
    let (mut file, original) = (tempfile::tempfile()?, stream.as_fd().try_clone_to_owned()?);
    redirect(&stream, &file)?;
    let result = action();
    redirect(&stream, &original)?;
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok((result?, text))
}
