//! The file through which the processes of a program report to `cruller run`: a line of JSON for each entry.

use crate::Line;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Each of these names a journal, and so turns its observer on.
pub const CHECK_VARIABLE: &str = "CRULLER_MODEL_CHECK";
pub const PROFILE_VARIABLE: &str = "CRULLER_MODEL_PROFILE";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// The first walker of a launch has been checked.
    Checked,
    Finding(Finding),
    /// Something that the observers cannot see.
    Remark(String),
    Walker(WalkerProfile),
    Command(CommandTimes),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kernel: String,
    pub place: Place,
    /// Such as "out-of-bounds write".
    pub fault: String,
    pub details: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    Line(Line),
    /// Bytes into the machine code of a kernel that has no lines.
    Code(u32),
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Line(line) => line.fmt(f),
            Self::Code(offset) => write!(f, "<code>+{offset:#x}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WalkerProfile {
    pub kernel: String,
    pub starts_launch: bool,
    pub simd: u32,
    pub spill_bytes: u32,
    pub cycles: u64,
    /// `None` has the instructions of no line.
    pub lines: Vec<(Option<Line>, Counts)>,
}

/// Summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub instructions: u64,
    /// The work-items that were active at each instruction.
    pub lanes: u64,
    /// Those that threads spent issuing the instructions, or waiting to.
    pub cycles: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.lanes += other.lanes;
        self.cycles += other.cycles;
    }
}

/// Nanoseconds on the host's monotonic clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandTimes {
    pub process: u32,
    pub queue: u64,
    pub name: String,
    pub queued: u64,
    pub started: u64,
    pub ended: u64,
}

#[derive(Debug)]
pub struct Journal(File);

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().append(true).create(true).open(path).map(Self)
    }

    /// One write for each line, so that those of several processes never mix.
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        (&self.0).write_all((serde_json::to_string(entry)? + "\n").as_bytes())
    }
}
