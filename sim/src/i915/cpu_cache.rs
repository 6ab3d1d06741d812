//! The CPU's cached copy of an object, on parts where the GPU neither shares that cache nor snoops it.
//!
//! It holds every line and never evicts one. Only the kernel's flushes join it with memory (Linux
//! `gem/i915_gem_domain.c`).

use std::io;
use std::sync::Arc;

use super::pages::{Extent, Pages};

const LINE_BYTES: usize = 64;

pub struct CpuCache {
    pub copy: Extent,
    /// The contents when the two last agreed.
    clean: Vec<u8>,
    /// The kernel was told of a write, and will flush before the GPU's next use.
    pub is_known_dirty: bool,
}

impl CpuCache {
    pub fn new(pages: &Arc<Pages>, memory: &Extent) -> io::Result<Self> {
        let (copy, clean) = (pages.allocate(memory.size)?, memory.read()?);
        copy.write(0, &clean)?;
        Ok(Self { copy, clean, is_known_dirty: false })
    }

    /// Writes back the lines that the CPU has changed, and reads the others anew.
    pub fn flush(&mut self, memory: &Extent) -> io::Result<()> {
        let cached = self.copy.read()?;
        for (number, (line, clean)) in cached.chunks(LINE_BYTES).zip(self.clean.chunks(LINE_BYTES)).enumerate() {
            if line != clean {
                memory.write((number * LINE_BYTES) as u64, line)?;
            }
        }
        (self.clean, self.is_known_dirty) = (memory.read()?, false);
        self.copy.write(0, &self.clean)
    }
}
