//! Running the tests of Debian's `piglit` package.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Finished, Outcome, Target, finish};

/// A file or directory of the package.
pub fn installed(path: &str) -> PathBuf {
    let path = Path::new(&format!("/usr/lib/{}-linux-gnu/piglit", std::env::consts::ARCH)).join(path);
    assert!(path.exists(), "{} is missing; ./test installs piglit", path.display());
    path
}

/// The hand-written tests of `program/execute`, in order of name.
pub fn execute_tests() -> Vec<PathBuf> {
    files_in(&installed("tests/cl/program/execute"), &["cl", "program_test"])
}

/// Those, and the generated ones.
pub fn all_execute_tests() -> Vec<PathBuf> {
    profile().into_iter().filter(|test| test.name.starts_with("program@execute@")).map(|test| test.file).collect()
}

/// A test of the `cl` profile.
pub struct Test {
    /// As piglit has it, such as `api@clcreatebuffer`.
    pub name: String,
    /// An executable, or a file for `cl-program-tester`.
    file: PathBuf,
}

/// The `cl` profile, in order of name.
pub fn profile() -> Vec<Test> {
    let listing = Command::new("piglit").args(["print-cmd", "cl"]).output().expect("./test installs piglit").stdout;
    let test = |line: &str| {
        let (name, command) = line.split_once(" ::: ").expect("a name and a command");
        // piglit gives an executable relative to a directory of its own.
        let file = command.rsplit_once("/piglit/").expect("a file of piglit's").1;
        Test { name: name.to_owned(), file: installed(file) }
    };
    let mut tests: Vec<_> = String::from_utf8_lossy(&listing).lines().map(test).collect();
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    tests
}

impl Test {
    /// Its name among the known failures.
    pub fn file_name(&self) -> String {
        self.file.file_name().expect("it is a file").to_string_lossy().into_owned()
    }

    pub fn run(&self, target: Target) -> Outcome {
        if self.file.extension().is_some() {
            return run(target, &self.file);
        }
        let finished = finish(&mut target.command(&self.file));
        passes(&finished).and_then(|_| finished.succeeded())
    }
}

/// The files of a directory that have one of these extensions, in order of name.
pub fn files_in(directory: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).expect("the directory can be listed");
    let mut files: Vec<_> = entries.map(|entry| entry.expect("the directory can be listed").path()).collect();
    files.retain(|file| extensions.iter().any(|&wanted| file.extension().is_some_and(|found| found == wanted)));
    files.sort();
    files
}

/// Runs one program test.
pub fn run(target: Target, test: &Path) -> Outcome {
    // Debian's package lacks the header that `include-directories` looks for in the working directory.
    let directory = tempfile::tempdir().expect("a temporary directory can be made");
    fs::write(directory.path().join("include_test.h"), "#define BUILD_OPT 1\n").expect("a header can be written");
    let finished = finish(target.command(installed("bin/cl-program-tester")).arg(test).current_dir(&directory));
    match passes(&finished)? {
        // With no subtests, the program is only built.
        1 => finished.succeeded(),
        _ => finished.computed(),
    }
}

/// Counts the results. A skip is a failure, of a subtest too: piglit skips everything when it finds no driver.
pub fn passes(finished: &Finished) -> Result<usize, String> {
    let results: Vec<_> = finished.stdout.lines().filter(|line| line.starts_with("PIGLIT: ")).collect();
    match results.iter().find(|result| !result.trim_end_matches([' ', '}']).ends_with("\"pass\"")) {
        Some(result) => Err(finished.failure(result)),
        None if results.is_empty() => Err(finished.failure("no result")),
        None => Ok(results.len()),
    }
}
