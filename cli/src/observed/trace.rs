//! Writes commands in Chrome's trace event format, with a track for each queue.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use cruller_notes::CommandTimes;
use serde_json::json;

use super::counted;

pub struct Trace {
    file: BufWriter<File>,
    path: PathBuf,
    queues: HashSet<(u32, u64)>,
    commands: u64,
}

impl Trace {
    pub fn new(file: File, path: PathBuf) -> Result<Self> {
        let mut file = BufWriter::new(file);
        file.write_all(b"{\"traceEvents\":[")?;
        Ok(Self { file, path, queues: HashSet::new(), commands: 0 })
    }

    pub fn add(&mut self, command: &CommandTimes) -> Result<()> {
        let &CommandTimes { process, queue, ref name, queued, started, ended } = command;
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let event = json!({
            "name": name, "ph": "X", "pid": process, "tid": queue,
            "ts": microseconds(started), "dur": microseconds(ended.saturating_sub(started)),
            "args": { "waited_us": microseconds(started.saturating_sub(queued)) },
        });
        write!(self.file, "{}\n{event}", if self.commands == 0 { "" } else { "," })?;
        self.commands += 1;
        if self.queues.insert((process, queue)) {
            let args = json!({ "name": format!("queue {queue}") });
            write!(
                self.file,
                ",\n{}",
                json!({ "name": "thread_name", "ph": "M", "pid": process, "tid": queue, "args": args })
            )?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let written = self.file.write_all(b"\n]}\n").and_then(|()| self.file.flush());
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        let commands = counted(self.commands, "command", "commands");
        eprintln!("\ncruller: wrote a trace of {commands} to {}", self.path.display());
        Ok(())
    }
}
