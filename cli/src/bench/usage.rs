//! The CPU time and memory of a command and of all that it starts.

use std::ffi::OsString;
use std::mem::MaybeUninit;
use std::process::{self, Command};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

const SAMPLE_EVERY: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub cpu_ms: f64,
    /// The resident peaks of the processes that were alive together, added up.
    pub peak_mib: f64,
}

/// Runs the command, and prints its usage as a last line. This needs a small process of its own, because Linux counts
/// a parent's peak memory as its child's too.
pub fn watch(command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("no command")?;
    let started = Command::new(program).args(arguments).spawn();
    let mut child = started.with_context(|| format!("cannot run {}", program.display()))?;
    let mut peak_kib = 0;
    let status = loop {
        peak_kib = peak_kib.max(peak_kib_of_tree(child.id()));
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(SAMPLE_EVERY),
        }
    };
    ensure!(status.success(), "{} failed ({status})", program.display());
    let used = of_finished_children();
    let cpu_ms = [used.ru_utime, used.ru_stime].map(|time| 1e3 * time.tv_sec as f64 + time.tv_usec as f64 / 1e3);
    // The largest single process is known exactly, also if it came and went between two samples.
    let usage = Usage { cpu_ms: cpu_ms.iter().sum(), peak_mib: peak_kib.max(used.ru_maxrss) as f64 / 1024.0 };
    println!("\n{}", serde_json::to_string(&usage)?);
    Ok(())
}

pub fn has_had_children() -> bool {
    !children(process::id()).is_empty() || of_finished_children().ru_maxrss > 0
}

/// A process may end at any time, and then counts as nothing.
fn peak_kib_of_tree(process: u32) -> i64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let own = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
    own.unwrap_or(0) + children(process).into_iter().map(peak_kib_of_tree).sum::<i64>()
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

/// Of the children that have been waited for, and of theirs in turn.
#[allow(unsafe_code, reason = "calls into C")]
fn of_finished_children() -> libc::rusage {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the call writes one `rusage`, for which zeros are valid too.
    unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    }
}
