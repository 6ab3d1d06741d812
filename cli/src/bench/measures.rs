//! What is measured, for Cruller and for the peer that it is held against.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cruller_isa::Device;
use tempfile::TempDir;

use crate::cpu_time;
use crate::launcher::Launch;
use crate::workloads::Workload;

/// A compile is timed this often, and the quickest counts.
const COMPILES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    /// Executed instructions, beside Intel's compiler on the same model
    Instructions,
    /// CPU time of a cold compile, beside ocloc
    Compile,
    /// CPU time of the model, beside Oclgrind
    Model,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Instructions, Self::Compile, Self::Model];

    pub fn title(self) -> &'static str {
        match self {
            Self::Instructions => "Executed instructions, summed over EU threads",
            Self::Compile => "Cold compile, CPU ms with child processes",
            Self::Model => "One launch on the model, CPU ms",
        }
    }

    pub fn peer(self) -> &'static str {
        match self {
            Self::Instructions => "Intel",
            Self::Compile => "ocloc",
            Self::Model => "Oclgrind",
        }
    }
}

/// One measure of one workload.
pub struct Row {
    pub workload: &'static str,
    pub ours: f64,
    pub theirs: f64,
}

pub struct Bench {
    device: Device,
    /// This executable, which also launches the workloads.
    launcher: PathBuf,
    directory: TempDir,
}

impl Bench {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self { device, launcher: env::current_exe()?, directory: tempfile::tempdir()? })
    }

    pub fn measure(&self, measure: Measure, workload: &Workload) -> Result<Row> {
        let (ours, theirs) = match measure {
            Measure::Instructions => (self.instructions("cruller", workload)?, self.instructions("intel", workload)?),
            Measure::Compile => self.compile_times(workload)?,
            Measure::Model => {
                let mut oclgrind = Command::new("oclgrind");
                oclgrind.args(["--num-threads", "1"]).env_remove("CRULLER_MODEL_STATS");
                let ours = self.on_the_model("cruller", workload)?;
                (1e3 * ours.cpu_seconds, 1e3 * self.launch(&mut oclgrind, workload)?.cpu_seconds)
            }
        };
        Ok(Row { workload: workload.name, ours, theirs })
    }

    fn cruller(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.launcher.with_file_name("cruller"));
        command.args([subcommand, "--device", &self.device.to_string()]).env("CRULLER_CACHE", "off");
        command
    }

    fn instructions(&self, driver: &str, workload: &Workload) -> Result<f64> {
        Ok(self.on_the_model(driver, workload)?.walkers.iter().map(|walker| walker.instructions).sum::<u64>() as f64)
    }

    fn on_the_model(&self, driver: &str, workload: &Workload) -> Result<Launch> {
        let mut run = self.cruller("run");
        run.args(["--driver", driver, "--stats"]).arg(self.directory.path().join("stats")).arg("--");
        let launch = self.launch(&mut run, workload)?;
        ensure!(!launch.walkers.is_empty(), "the model ran no walker under the {driver} driver");
        Ok(launch)
    }

    /// `wrapper` runs the command that follows it with some OpenCL driver.
    fn launch(&self, wrapper: &mut Command, workload: &Workload) -> Result<Launch> {
        Ok(serde_json::from_slice(&output_of(wrapper.arg(&self.launcher).args(["--launch", workload.name]))?)?)
    }

    fn compile_times(&self, workload: &Workload) -> Result<(f64, f64)> {
        let source = Path::new(workload.name).with_extension("cl");
        fs::write(self.directory.path().join(&source), workload.source)?;
        let mut ours = self.cruller("compile");
        ours.arg(&source).args(["-o", "ours.bin"]);
        let mut ocloc = Command::new("ocloc");
        ocloc.args(["compile", "-q", "-device", &format!("{:#06x}", self.device.pci_id()), "-file"]).arg(&source);
        let quickest = |command: &mut Command| {
            (0..COMPILES).try_fold(f64::INFINITY, |quickest, _| {
                let start = cpu_time::of_finished_children();
                output_of(command.current_dir(&self.directory))?;
                anyhow::Ok(quickest.min(1e3 * (cpu_time::of_finished_children() - start)))
            })
        };
        Ok((quickest(&mut ours)?, quickest(&mut ocloc)?))
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| {
        format!("cannot run {program}; the peers are in Debian's packages intel-opencl-icd and oclgrind")
    })?;
    ensure!(
        output.status.success(),
        "{program} failed ({})\n{}",
        output.status,
        String::from_utf8_lossy(&output.stdout)
    );
    Ok(output.stdout)
}
