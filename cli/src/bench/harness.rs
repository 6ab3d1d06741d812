//! Runs Cruller and its peers, each in a process of its own.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cruller_cli::Driver;
use cruller_isa::Device;
use tempfile::TempDir;

use crate::job::{Job, Outcome, Program, Timing};
use crate::usage::Usage;

/// How much of what a failed process wrote is shown.
const LINES_OF_A_FAILURE: usize = 12;

pub struct Harness {
    pub device: Device,
    /// This executable, which is also the OpenCL program that launches the jobs.
    pub executable: PathBuf,
    scratch: TempDir,
    /// For what a later run can use again. It is the scratch directory unless the user named one.
    kept: PathBuf,
}

impl Harness {
    pub fn new(device: Device, keep: Option<&Path>) -> Result<Self> {
        let scratch =
            tempfile::Builder::new().permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700)).tempdir()?;
        let kept = path::absolute(keep.unwrap_or(scratch.path()))?;
        let harness = Self { device, executable: env::current_exe()?, scratch, kept };
        fs::create_dir_all(harness.intel_cache()).with_context(|| format!("cannot use {}", harness.kept.display()))?;
        Ok(harness)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn kept(&self) -> &Path {
        &self.kept
    }

    fn intel_cache(&self) -> PathBuf {
        self.kept.join("intel-cache")
    }

    /// Writes the program as files that an offline compiler can take, and returns the source's.
    pub fn keep(&self, name: &str, program: &Program) -> Result<PathBuf> {
        let source = self.kept.join(format!("{name}.cl"));
        fs::write(&source, &program.source)?;
        fs::write(source.with_extension("options"), &program.options)?;
        Ok(source)
    }

    pub fn cruller(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.executable.with_file_name("cruller"));
        command.args([subcommand, "--device", &self.device.to_string()]).env("CRULLER_CACHE", "off");
        command
    }

    /// Runs the program that the caller appends, on the model.
    pub fn under(&self, driver: Driver) -> Command {
        let mut command = self.cruller("run");
        command.args(["--driver", &driver.name()]).env("cl_cache_dir", self.intel_cache());
        command
    }

    /// As `under`, and the model counts what it executes into the file that is returned.
    pub fn counting_under(&self, driver: Driver) -> Result<(Command, PathBuf)> {
        let (mut command, stats) = (self.under(driver), self.scratch().join("stats"));
        fs::write(&stats, "")?;
        command.arg("--stats").arg(&stats);
        Ok((command, stats))
    }

    /// Runs a command in the scratch directory, and returns what it used and what it printed.
    pub fn watch(&self, command: &Command) -> Result<(Usage, String)> {
        let output =
            output_of(wrapped(Command::new(&self.executable).arg("--watch"), command).current_dir(self.scratch()))?;
        let (printed, usage) = output.trim_end().rsplit_once('\n').context("no figures came back")?;
        Ok((serde_json::from_str(usage)?, printed.to_owned()))
    }

    /// `wrapper` runs the program that follows it with some OpenCL driver.
    pub fn launch(&self, wrapper: &mut Command, job: &Job, timing: Timing) -> Result<Outcome> {
        let file = self.scratch().join("job");
        fs::write(&file, postcard::to_stdvec(&(job, timing))?)?;
        output_of(wrapper.arg(&self.executable).arg("--launch").arg(&file))?;
        Ok(postcard::from_bytes(&fs::read(&file)?)?)
    }
}

/// Appends a command to one that will run it.
pub fn wrapped<'a>(wrapper: &'a mut Command, command: &Command) -> &'a mut Command {
    let variables = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    wrapper.arg(command.get_program()).args(command.get_args()).envs(variables)
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let said = || stderr.lines().chain(stdout.lines()).take(LINES_OF_A_FAILURE).collect::<Vec<_>>().join("\n");
    ensure!(output.status.success(), "{}\n{}", output.status, said());
    Ok(stdout.into_owned())
}
