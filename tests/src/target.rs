//! Running a program on one device with one driver.

use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crate::{Outcome, binary, is_full, root};

/// A program that runs for this long is stuck.
const TIME_LIMIT: &str = "15m";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Cruller,
    /// Ours, through system calls.
    CrullerDrm,
    Intel,
    /// For GL compute shaders.
    Mesa,
    /// Runs on the CPU, with no model.
    Pocl,
}

impl Driver {
    /// As in `tests/known-failures.txt` and, for those on the model, `cruller run --driver`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cruller => "cruller",
            Self::CrullerDrm => "cruller-drm",
            Self::Intel => "intel",
            Self::Mesa => "mesa",
            Self::Pocl => "pocl",
        }
    }
}

/// A driver on the model of a device, or PoCL on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub driver: Driver,
    pub device: &'static str,
}

/// The variable that asks for doubles on Gen11.
pub const EMULATED_FP64: (&str, &str) = ("CRULLER_FP64", "emulate");

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.driver.name(), self.device)
    }
}

impl Target {
    pub const POCL: Self = Self { driver: Driver::Pocl, device: "cpu" };

    pub const fn cruller(device: &'static str) -> Self {
        Self { driver: Driver::Cruller, device }
    }

    pub const fn cruller_drm(device: &'static str) -> Self {
        Self { driver: Driver::CrullerDrm, device }
    }

    pub const fn intel(device: &'static str) -> Self {
        Self { driver: Driver::Intel, device }
    }

    pub const fn mesa(device: &'static str) -> Self {
        Self { driver: Driver::Mesa, device }
    }

    /// A command that runs `program` on this target, under a time limit and with no cache of compiled programs.
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=10s", TIME_LIMIT]);
        if self.driver == Driver::Pocl {
            command.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd").env("POCL_KERNEL_CACHE", "0");
        } else {
            command.arg(binary("cruller")).args(["run", "--device", self.device, "--driver", self.driver.name(), "--"]);
        }
        command.env_remove(EMULATED_FP64.0);
        command.arg(program).env("CRULLER_CACHE", "off").env("PYOPENCL_NO_CACHE", "1").stdin(Stdio::null());
        command
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The statistics of each walker that the model ran to its end.
    pub walkers: Vec<serde_json::Value>,
}

/// Runs a command of [`Target::command`] to its end.
pub fn finish(command: &mut Command) -> Finished {
    let stats = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let forms = is_full().then(|| tempfile::tempdir().expect("a temporary directory can be made"));
    command.envs(forms.as_ref().map(|directory| ("CRULLER_FORMS", directory.path())));
    let output = command.env("CRULLER_MODEL_STATS", stats.path()).output().expect("the command starts");
    let lines = fs::read_to_string(stats.path()).expect("the statistics can be read");
    let finished = Finished {
        status: output.status,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        walkers: lines.lines().map(|line| serde_json::from_str(line).expect("a line of JSON")).collect(),
    };
    if let Some(directory) = forms.filter(|_| finished.succeeded().is_ok()) {
        keep_forms(directory.path()).expect("the forms can be kept");
    }
    finished
}

/// Adds to `target/forms`, for `cruller witness`. Only a program that checked its results and passed may do so.
fn keep_forms(directory: &Path) -> io::Result<()> {
    let all = root().join("target/forms");
    fs::create_dir_all(&all)?;
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        File::options()
            .append(true)
            .create(true)
            .open(all.join(entry.file_name()))?
            .write_all(&fs::read(entry.path())?)?;
    }
    Ok(())
}

impl Finished {
    /// Passes if the program exited with 0 and the GPU did not hang.
    pub fn succeeded(&self) -> Outcome {
        if !self.status.success() {
            Err(self.failure(&self.status.to_string()))
        } else if self.stderr.contains("GPU hang") {
            Err(self.failure("the GPU hung"))
        } else {
            Ok(())
        }
    }

    /// Passes if the program succeeded and the model executed something, so that no fallback to the CPU can pass.
    pub fn computed(&self) -> Outcome {
        self.succeeded()?;
        if self.walkers.is_empty() { Err(self.failure("the model executed no walker")) } else { Ok(()) }
    }

    /// `reason`, and the end of what the program printed.
    pub fn failure(&self, reason: &str) -> String {
        let tail = |text: &str| {
            let lines: Vec<_> = text.lines().collect();
            lines[lines.len().saturating_sub(12)..].join("\n")
        };
        format!("{reason}\n{}\n{}", tail(&self.stdout), tail(&self.stderr))
    }
}
