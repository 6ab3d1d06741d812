//! `cruller run`: runs a program with one OpenCL driver, on the real GPU or on a model.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cruller_cli::Driver;
use cruller_drm::{Gpu, RenderNode};
use cruller_isa::Device;
use cruller_isa::device::Platform;
use cruller_sim::Options;

use crate::environment::{configure, model_in_environment};
use crate::observed::Observers;

#[derive(clap::Args)]
pub struct Arguments {
    /// Use the model of this GPU: ivb byt hsw bdw chv skl bxt kbl glk cfl icl ehl, or a PCI id such as 0x0a16
    /// [default: the real GPU, or the skl model if there is none]
    #[arg(long, value_name = "D")]
    device: Option<Device>,
    #[arg(long, value_enum, default_value_t = Driver::Cruller)]
    driver: Driver,
    /// Append a JSON line for each walker that the model runs
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Collect the forms of instruction, message and state that the model meets, for `cruller witness`
    #[arg(long, value_name = "DIRECTORY", env = "CRULLER_FORMS")]
    forms: Option<PathBuf>,
    /// Make the model as unkind as hardware may be: it delays writes, tracks caches, refuses accesses out of bounds, and
    /// interleaves walkers, groups and threads by the seed. This is several times slower
    #[arg(long, value_name = "SEED", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    strict: Option<u64>,
    /// Report out-of-bounds accesses, uses of uninitialised values, races and divergent barriers, by source line. The
    /// status is then 1 if there were any. It runs on the model
    #[arg(long, conflicts_with = "strict")]
    check: bool,
    /// List what each kernel executed on the model and its hottest lines, and write a Chrome trace of the queues
    #[arg(long, value_name = "TRACE", num_args = 0..=1, require_equals = true, conflicts_with = "strict",
        default_missing_value = "cruller-trace.json")]
    profile: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Becomes the program, so that its signals and its status are the caller's to see. Returns only if it cannot start,
/// or is observed.
pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (program, rest) = arguments.command.split_first().context("no command")?;
    let is_observed = arguments.check || arguments.profile.is_some();
    ensure!(
        !is_observed || arguments.driver == Driver::Cruller,
        "--check and --profile take no other --driver: lines and bounds do not travel through system calls"
    );
    let model = match arguments.device {
        Some(device) => Some(device),
        None => default_model(arguments.driver != Driver::Cruller || is_observed)?,
    };
    let mut command = Command::new(program);
    configure(command.args(rest), arguments.driver, model, arguments.stats.as_deref())?;
    if let Some(directory) = arguments.forms {
        fs::create_dir_all(&directory).with_context(|| format!("cannot make {}", directory.display()))?;
        command.env(Options::FORMS_VARIABLE, arguments.driver.forms_in(&path::absolute(directory)?));
    }
    command.envs(arguments.strict.map(|seed| (Options::STRICT_VARIABLE, seed.to_string())));
    let error = match is_observed {
        true => {
            let observers = Observers::new(&mut command, arguments.check, arguments.profile)?;
            match command.spawn() {
                Ok(child) => return observers.follow(child),
                Err(error) => error,
            }
        }
        false => command.exec(),
    };
    eprintln!("cruller: cannot run {}: {error}", program.display());
    // The statuses of a shell.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

/// `None` stands for the real GPU.
fn default_model(needs_model: bool) -> Result<Option<Device>> {
    if let Some(device) = model_in_environment()? {
        return Ok(Some(device));
    }
    let is_supported = |node| Gpu::new(Arc::new(node)).pci_id().is_ok_and(|id| Device::from_pci_id(id).is_some());
    if needs_model {
        eprintln!("cruller: using the skl model");
    } else if RenderNode::discover().into_iter().any(is_supported) {
        return Ok(None);
    } else {
        eprintln!("cruller: found no supported GPU; using the skl model");
    }
    Ok(Some(Device::from_platform(Platform::Skl)))
}
