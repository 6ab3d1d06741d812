//! Real applications, from their Debian packages. All of these are long suites.
//!
//! Most applications fall back to the CPU in silence, so each test also looks for the kernels that must have run.

mod clblast;
mod clfft;
mod clpeak;
mod darktable;
mod ffmpeg;
mod hashcat;
mod libreoffice;
mod opencv;
mod probes;
mod pyopencl;

use std::ffi::OsStr;
use std::process::Command;

use cruller_tests::{Finished, Outcome, PYTHON, Target, root};
use tempfile::TempDir;

const SKL: Target = Target::cruller("skl");

/// One of each family of code generation.
const TARGETS: [Target; 3] = [SKL, Target::cruller("hsw"), Target::cruller("icl")];

/// A user who has never run the application, with a home directory that is also the working one.
struct User {
    target: Target,
    home: TempDir,
}

impl User {
    fn new(target: Target) -> Self {
        Self { target, home: tempfile::tempdir().unwrap() }
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.target.command(program);
        command.current_dir(&self.home).env("CRULLER_DEBUG", "launches,errors");
        command
            .envs(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, self.home.path())));
        command
    }

    /// Runs a script of this directory.
    fn python(&self, script: &str) -> Command {
        let mut command = self.command(PYTHON);
        command.arg(root().join("tests/tests/applications").join(script));
        command
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        std::fs::read(self.home.path().join(name)).map_err(|error| format!("{name}: {error}"))
    }
}

/// Passes if the program succeeded, no build or launch failed, and for each of `kernels` it launched one whose name holds that.
fn launched(finished: &Finished, kernels: &[&str]) -> Outcome {
    finished.computed()?;
    nothing_was_refused(finished)?;
    let names: Vec<_> =
        finished.stderr.lines().filter_map(|line| line.split_once("cruller: launch ")?.1.split(' ').next()).collect();
    kernels.iter().try_for_each(|kernel| {
        expect(finished, names.iter().any(|name| name.contains(kernel)), &format!("no kernel `{kernel}` was launched"))
    })
}

fn nothing_was_refused(finished: &Finished) -> Outcome {
    let calls = ["clBuildProgram", "clCompileProgram", "clLinkProgram", "clEnqueueNDRangeKernel"];
    // LibreOffice tries a local size that does not divide the global one.
    let mut errors = finished.stderr.lines().filter(|line| !line.contains("does not divide the global size"));
    let refusal = errors.find(|line| calls.iter().any(|call| line.contains(&format!("{call} returns"))));
    refusal.map_or(Ok(()), |error| Err(finished.failure(error)))
}

fn expect(finished: &Finished, holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(finished.failure(otherwise)) }
}

/// Runs one case on each of the targets, if this is `./test --full`.
fn check_case(name: &str, targets: &[Target], case: impl Fn(&User) -> Outcome) {
    for &target in targets.iter().filter(|_| cruller_tests::is_full()) {
        cruller_tests::check_suite("applications", target, [(name.to_owned(), case(&User::new(target)))]);
    }
}
