//! `cruller run`: chooses a program's OpenCL driver and GPU through its environment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::{env, iter};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use cruller_drm::{Gpu, RenderNode};
use cruller_isa::Device;
use cruller_isa::device::{Generation, Platform};
use cruller_sim::Options;

use crate::observed::Observers;

const DEVICE_VARIABLE: &str = "CRULLER_DEVICE";
const INTEL_ICD: &str = "/etc/OpenCL/vendors/intel.icd";
const PRELOAD_LIBRARY: &str = "libcruller_preload.so";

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Driver {
    /// Cruller
    Cruller,
    /// Cruller's real-hardware path, system calls and all, on the model
    CrullerDrm,
    /// Intel's installed OpenCL driver, on the model
    Intel,
    /// Mesa's installed OpenGL driver, on the model, for compute shaders; there is then no OpenCL driver
    Mesa,
}

impl Driver {
    pub fn forms_in(self, directory: &Path) -> PathBuf {
        directory.join(self.to_possible_value().expect("each has a name").get_name()).with_extension("forms")
    }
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

pub fn model_in_environment() -> Result<Option<Device>> {
    let value = env::var(DEVICE_VARIABLE).unwrap_or_default();
    value.strip_prefix("model:").map(str::parse).transpose().context(DEVICE_VARIABLE)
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

/// Makes `driver` the command's only OpenCL driver, on the given model or else on the real GPU.
pub fn configure(command: &mut Command, driver: Driver, model: Option<Device>, stats: Option<&Path>) -> Result<()> {
    let icd = match driver {
        Driver::Cruller | Driver::CrullerDrm => beside_us("libcruller.so")?,
        Driver::Intel => {
            ensure!(Path::new(INTEL_ICD).exists(), "{INTEL_ICD} is missing; install the package intel-opencl-icd");
            if let Some(device) = model.filter(|device| device.generation < Generation::Gen8) {
                bail!("Intel's driver starts at Broadwell, and so does not drive {device}");
            }
            INTEL_ICD.into()
        }
        Driver::Mesa => {
            // The model has no display.
            command.env("EGL_PLATFORM", "surfaceless").env("PIGLIT_PLATFORM", "surfaceless_egl");
            "/dev/null".into()
        }
    };
    if matches!(driver, Driver::Intel | Driver::Mesa) {
        command.env(Options::RULES_VARIABLE, "common");
    }
    // The system's loader, ocl-icd, takes a library or an .icd file here as well as a directory.
    command.env("OCL_ICD_VENDORS", &icd).env_remove("OCL_ICD_FILENAMES").env_remove(DEVICE_VARIABLE);
    // Khronos's loader, which oneAPI brings along, finds nothing there, and takes libraries here.
    if matches!(driver, Driver::Cruller | Driver::CrullerDrm) {
        command.env("OCL_ICD_FILENAMES", icd);
    }
    match model {
        Some(device) if driver == Driver::Cruller => _ = command.env(DEVICE_VARIABLE, format!("model:{device}")),
        Some(device) => preload_model(command, device)?,
        None => {}
    }
    if let Some(stats) = stats {
        // Opened here so that a bad name is reported now, and made absolute in case the program changes directory.
        let opened = File::options().append(true).create(true).open(stats);
        opened.with_context(|| format!("cannot open {}", stats.display()))?;
        command.env(Options::STATS_VARIABLE, path::absolute(stats)?);
    }
    Ok(())
}

fn preload_model(command: &mut Command, device: Device) -> Result<()> {
    // LD_PRELOAD splits a path at spaces and LD_LIBRARY_PATH does not, so the directory goes into the latter.
    let mut directory = beside_us(PRELOAD_LIBRARY)?;
    directory.pop();
    for (variable, ours) in [("LD_PRELOAD", PathBuf::from(PRELOAD_LIBRARY)), ("LD_LIBRARY_PATH", directory)] {
        let inherited = env::var_os(variable).filter(|list| !list.is_empty());
        let list = env::join_paths(iter::once(ours).chain(inherited.iter().flat_map(env::split_paths)));
        command.env(variable, list.with_context(|| format!("cannot set {variable}"))?);
    }
    command.env(Options::PRELOAD_DEVICE_VARIABLE, device.to_string());
    Ok(())
}

/// Another product of the build, which lies in this executable's directory.
pub fn beside_us(name: &str) -> Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(name);
    ensure!(path.exists(), "{} is missing; build or install Cruller again", path.display());
    Ok(path)
}
