//! The file of `cruller run --stats`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::eu::Stats;

pub struct StatsFile(File);

impl StatsFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().append(true).create(true).open(path).map(Self)
    }

    /// One write for each line, so that lines from several processes never mix.
    pub fn append(&self, simd: u32, stats: Stats) -> io::Result<()> {
        let Stats { threads, instructions, sends, cycles } = stats;
        let line = serde_json::json!({
            "simd": simd, "threads": threads, "instructions": instructions, "sends": sends, "cycles": cycles,
        });
        (&self.0).write_all(format!("{line}\n").as_bytes())
    }
}
