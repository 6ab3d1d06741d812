//! A record of what a GPU was given and what it left, which `cruller replay` runs on the model.
//!
//! A file is [`MAGIC`], then one [`Entry`] after another in postcard's encoding. It is for bug reports, and only the
//! release that wrote it need read it.

use serde::{Deserialize, Serialize};
use std::io::{self, Write};

const MAGIC: &[u8] = concat!("Cruller recording ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    /// Comes first.
    Gpu { pci_id: u16 },
    /// Written before the GPU starts, in case the machine does not survive it.
    Submitted(Submission),
    /// For each buffer of the last submission, the part whose contents should not depend on who ran it.
    Ended(Vec<Contents>),
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    /// The last one starts with the commands.
    pub buffers: Vec<Buffer>,
    pub command_bytes: u32,
    /// In the last buffer: each one's byte offset, the index of its target and its delta.
    pub relocations: Vec<(u64, u32, u32)>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    pub size: u64,
    pub pinned_at: Option<u64>,
    pub written: bool,
    pub contents: Contents,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Entry {
    pub fn append_to(&self, file: &mut impl Write) -> io::Result<()> {
        let start = if matches!(self, Self::Gpu { .. }) { MAGIC.to_vec() } else { Vec::new() };
        file.write_all(&postcard::to_extend(self, start).map_err(io::Error::other)?)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordingError {
    #[error("it is not a recording of this release of Cruller")]
    Foreign,
    #[error("it is damaged or cut short")]
    Damaged,
}

pub fn entries(file: &[u8]) -> Result<impl Iterator<Item = Result<Entry, RecordingError>>, RecordingError> {
    let mut rest = file.strip_prefix(MAGIC).ok_or(RecordingError::Foreign)?;
    Ok(std::iter::from_fn(move || {
        let bytes = Some(std::mem::take(&mut rest)).filter(|bytes| !bytes.is_empty())?;
        let entry = postcard::take_from_bytes(bytes).map_err(|_| RecordingError::Damaged);
        Some(entry.map(|(entry, after)| {
            rest = after;
            entry
        }))
    }))
}
