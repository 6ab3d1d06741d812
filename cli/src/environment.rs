//! The environment variables that choose a program's OpenCL driver and its GPU.

use std::fs::File;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, iter};

use anyhow::{Context, Result, bail, ensure};
use cruller_cli::Driver;
use cruller_isa::Device;
use cruller_isa::device::Generation;
use cruller_sim::{Model, Options};

use crate::products::{DRIVER_LIBRARY, PRELOAD_LIBRARY, beside_us};

pub const DEVICE_VARIABLE: &str = "CRULLER_DEVICE";
const INTEL_ICD: &str = "/etc/OpenCL/vendors/intel.icd";

pub fn model_in_environment() -> Result<Option<Device>> {
    let value = env::var(DEVICE_VARIABLE).unwrap_or_default();
    value.strip_prefix("model:").map(str::parse).transpose().context(DEVICE_VARIABLE)
}

/// A model with the options of this process's environment.
pub fn start_model(device: Device) -> Result<Arc<Model>> {
    Ok(Arc::new(Model::new(device, Options::from_env().map_err(anyhow::Error::msg)?)?))
}

/// Makes `driver` the command's only OpenCL driver, on the given model or else on the real GPU.
pub fn configure(command: &mut Command, driver: Driver, model: Option<Device>, stats: Option<&Path>) -> Result<()> {
    let icd = match driver {
        Driver::Cruller | Driver::CrullerDrm => beside_us(DRIVER_LIBRARY)?,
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
