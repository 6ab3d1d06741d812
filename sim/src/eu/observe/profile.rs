//! Counts instructions, active lanes and cycles by source line.

use cruller_notes::{Counts, WalkerNotes, WalkerProfile};

#[derive(Default)]
pub struct Profiler {
    /// For no line, and then for each.
    counts: Vec<Counts>,
}

impl Profiler {
    #[inline]
    pub fn count(&mut self, line: Option<u32>, active: u32, cycles: u64) {
        let index = line.map_or(0, |line| line as usize + 1);
        if self.counts.len() <= index {
            self.counts.resize(index + 1, Counts::default());
        }
        self.counts[index] += Counts { instructions: 1, lanes: active.count_ones().into(), cycles };
    }

    pub fn end_walker(&mut self, notes: &WalkerNotes, starts_launch: bool, simd: u32, cycles: u64) -> WalkerProfile {
        let lines = [None].into_iter().chain(notes.kernel.lines.iter().map(Some));
        let reached = lines.zip(self.counts.drain(..)).filter(|(_, counts)| counts.instructions > 0);
        WalkerProfile {
            kernel: if notes.is_drivers { format!("{} (the driver's)", notes.name) } else { notes.name.clone() },
            starts_launch,
            simd,
            spill_bytes: notes.spill_bytes,
            cycles,
            lines: reached.map(|(line, counts)| (line.cloned(), counts)).collect(),
        }
    }
}
