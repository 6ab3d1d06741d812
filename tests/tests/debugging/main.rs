//! `cruller run --check` and `--profile`.

mod planted;
mod profile;
mod same_code;
mod suites;

use std::ffi::OsStr;
use std::process::Command;

use cruller_tests::child::as_child;
use cruller_tests::{Target, binary};

/// Runs `program` under `cruller run` with a flag. The outer `cruller run` of the target chooses the device.
fn observed(device: &'static str, flag: &str, program: impl AsRef<OsStr>) -> Command {
    let mut command = Target::cruller(device).command(binary("cruller"));
    command.args(["run", flag, "--"]).arg(program);
    command
}

fn observed_child(device: &'static str, flag: &str) -> Command {
    as_child(observed(device, flag, std::env::current_exe().unwrap()))
}

/// One report of `--check`.
#[derive(Debug)]
struct Report {
    place: String,
    fault: String,
    kernel: String,
    details: String,
}

fn reports(stderr: &str) -> Vec<Report> {
    let lines: Vec<_> = stderr.lines().collect();
    let report = |(index, line): (usize, &&str)| {
        let (place, rest) = line.split_once(": error: ")?;
        let (fault, kernel) = rest.strip_suffix('\'')?.split_once(" in kernel '")?;
        let below = lines[index + 1..].iter().take_while(|line| line.starts_with("    "));
        // The quoted line holds what a test expects.
        let details = below.filter(|line| !line.starts_with("    |")).map(|line| format!("{line}\n")).collect();
        Some(Report { place: place.into(), fault: fault.into(), kernel: kernel.into(), details })
    };
    lines.iter().enumerate().filter_map(report).collect()
}
