//! Writes each submission to a file, with its memory before and after. Submissions then run one at a time.

use super::Allocation;
use super::batch::Batch;
use crate::lock;
use cruller_abi::recording::{Buffer, Contents, Entry, Submission};
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex};

pub struct Recorder(Mutex<File>);

impl Recorder {
    pub fn new(mut file: File, pci_id: u16) -> io::Result<Self> {
        Entry::Gpu { pci_id }.append_to(&mut file)?;
        Ok(Self(Mutex::new(file)))
    }

    /// `private` is left out: it starts as junk, and the hardware chooses which part a thread gets.
    pub fn submit(
        &self,
        batch: &mut Batch,
        context: &cruller_drm::Context,
        private: Option<&Arc<Allocation>>,
    ) -> io::Result<()> {
        let file = &mut *lock(&self.0);
        let contents = |allocation: &Arc<Allocation>| {
            if private.is_some_and(|private| Arc::ptr_eq(private, allocation)) {
                return Contents::default();
            }
            let (offset, bytes) = allocation.snapshot();
            Contents { offset, bytes }
        };
        let listed: Vec<_> = batch.listed().map(|(allocation, written)| (allocation.clone(), written)).collect();
        let buffers = listed.iter().map(|&(ref allocation, written)| Buffer {
            size: allocation.buffer.size(),
            pinned_at: allocation.pinned_at(),
            written,
            contents: contents(allocation),
        });
        let relocations = batch.relocations().iter().map(|it| (it.offset, it.target, it.delta)).collect();
        let submission = Submission { buffers: buffers.collect(), command_bytes: batch.command_bytes(), relocations };
        Entry::Submitted(submission).append_to(file)?;

        batch.submit(context)?;
        batch.memory.results.buffer.wait(None)?;
        let outcome = |(allocation, written): &(Arc<Allocation>, bool)| {
            let mut outcome = if *written { contents(allocation) } else { Contents::default() };
            if Arc::ptr_eq(allocation, &batch.memory.results) {
                // Timestamps follow the sequence number.
                outcome.bytes.truncate(size_of::<u64>());
            }
            outcome
        };
        Entry::Ended(listed.iter().map(outcome).collect()).append_to(file)
    }
}
