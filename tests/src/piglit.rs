//! Running the program tests of Debian's `piglit` package.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Outcome, Target, finish};

fn installed(path: &str) -> PathBuf {
    let path = Path::new(&format!("/usr/lib/{}-linux-gnu/piglit", std::env::consts::ARCH)).join(path);
    assert!(path.exists(), "{} is missing; ./test installs piglit", path.display());
    path
}

/// The hand-written tests of `program/execute`, in order of name.
pub fn execute_tests() -> Vec<PathBuf> {
    files_in(&installed("tests/cl/program/execute"), &["cl", "program_test"])
}

/// The programs that test the API, in order of name.
pub fn api_tests() -> Vec<PathBuf> {
    let entries = fs::read_dir(installed("bin")).expect("the directory can be listed").flatten();
    let is_wanted = |name: &str| name.starts_with("cl-api-") || name.starts_with("cl-custom-");
    let mut files: Vec<_> =
        entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// The files of a directory that have one of these extensions, in order of name.
pub fn files_in(directory: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).expect("the directory can be listed");
    let mut files: Vec<_> = entries.map(|entry| entry.expect("the directory can be listed").path()).collect();
    files.retain(|file| extensions.iter().any(|&wanted| file.extension().is_some_and(|found| found == wanted)));
    files.sort();
    files
}

/// Runs one program test. A skip is a failure, of a subtest too: piglit skips everything when it finds no driver.
pub fn run(target: Target, test: &Path) -> Outcome {
    let finished = finish(target.command(installed("bin/cl-program-tester")).arg(test));
    let results: Vec<_> = finished.stdout.lines().filter(|line| line.starts_with("PIGLIT: ")).collect();
    if let Some(result) = results.iter().find(|result| !result.trim_end_matches([' ', '}']).ends_with("\"pass\"")) {
        return Err(finished.failure(result));
    }
    match results.len() {
        0 => Err(finished.failure("no result")),
        // With no subtests, the program is only built.
        1 => finished.succeeded(),
        _ => finished.computed(),
    }
}
