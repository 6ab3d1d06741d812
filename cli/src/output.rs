//! Writing what a subcommand has made.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// To a file, or to the standard output, whose reader may have seen enough.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    if let Some(path) = path {
        return std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()));
    }
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the standard output"),
    }
}
