//! A tiled object as the CPU sees it through the aperture, where a fence register shows it in rows (Linux
//! `gem/i915_gem_mman.c`, `gt/intel_ggtt_fencing.c`).
//!
//! Here it is a second copy. Its changes reach memory with the next submission or `SET_DOMAIN`, and only the latter
//! brings it the GPU's. Hardware is kinder.

use std::io;
use std::sync::Arc;

use super::pages::{Extent, Pages};
use super::tiling::Fence;

/// The bytes of a row that lie together in any tile.
const RUN_BYTES: usize = 16;

pub struct Aperture {
    pub rows: Extent,
    /// The rows when they last agreed with memory.
    clean: Vec<u8>,
}

impl Aperture {
    pub fn new(pages: &Arc<Pages>, memory: &Extent, fence: Fence) -> io::Result<Self> {
        let mut aperture = Self { rows: pages.allocate(memory.size)?, clean: vec![0; memory.size as usize] };
        aperture.refresh(memory, fence).map(|()| aperture)
    }

    pub fn write_back(&mut self, memory: &Extent, fence: Fence) -> io::Result<()> {
        let rows = self.rows.read()?;
        for (number, (run, clean)) in rows.chunks(RUN_BYTES).zip(self.clean.chunks(RUN_BYTES)).enumerate() {
            let offset = fence.offset((number * RUN_BYTES) as u64);
            if run != clean && offset < memory.size {
                memory.write(offset, run)?;
            }
        }
        self.clean = rows;
        Ok(())
    }

    pub fn refresh(&mut self, memory: &Extent, fence: Fence) -> io::Result<()> {
        self.write_back(memory, fence)?;
        let tiles = memory.read()?;
        for (number, run) in self.clean.chunks_mut(RUN_BYTES).enumerate() {
            let offset = fence.offset((number * RUN_BYTES) as u64) as usize;
            run.copy_from_slice(tiles.get(offset..offset + RUN_BYTES).unwrap_or(&[0; RUN_BYTES]));
        }
        self.rows.write(0, &self.clean)
    }
}
