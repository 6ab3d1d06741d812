//! Runs a test's client on both paths to the model, and sees that nothing outlives it.

use crate::{as_child, run_child};
use cruller_tests::Target;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Every process of one run inherits it.
const MARK: &str = "CRULLER_TEST_RUN";

pub const TARGETS: [Target; 2] = [Target::cruller("skl"), Target::cruller_drm("skl")];

/// Only a failure takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The ids and names of the live processes of a run.
fn marked(mark: &Path) -> Vec<(i32, String)> {
    let entry = format!("{MARK}={}", mark.display());
    let describe = |process: fs::DirEntry| {
        let environment = fs::read(process.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).find(|it| *it == entry.as_bytes())?;
        Some((process.file_name().to_str()?.parse().ok()?, fs::read_to_string(process.path().join("comm")).ok()?))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

/// In the client: those of its run whose names start so.
pub fn own_processes(name: &str) -> Vec<i32> {
    let all = marked(env::var_os(MARK).unwrap().as_ref());
    all.into_iter().filter(|(_, own)| own.starts_with(name)).map(|(id, _)| id).collect()
}

/// The calling test's client, started through `wrapper`. The model keeps no statistics, which would slow it.
pub fn client(target: Target, wrapper: &[&str]) -> Command {
    let mut command = target.command("env");
    command.args(["-u", "CRULLER_MODEL_STATS", "-u", "CRULLER_FORMS"]).args(wrapper).arg(env::current_exe().unwrap());
    as_child(command)
}

/// Runs the client in `directory`, which is also its mark. It must pass in silence.
#[track_caller]
pub fn run_cleanly(client: &mut Command, directory: &Path) {
    assert_eq!(run_child(client.current_dir(directory).env(MARK, directory)).stderr, "");
    eventually("the client's processes had ended", || marked(directory).is_empty().then_some(()));
}

#[track_caller]
pub fn on_both_paths() {
    for target in TARGETS {
        run_cleanly(&mut client(target, &[]), tempfile::tempdir().unwrap().path());
    }
}
