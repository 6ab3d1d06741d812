//! The kernels that are measured, each with fixed inputs and a check of its result.

mod case;
mod clblast;
pub mod clfft;
pub mod corpus;
mod darktable;
mod ffmpeg;
mod hashcat;
mod inputs;
mod opencv;
pub mod own;
pub mod portable;
mod pyopencl;
pub mod scalable;

use std::fs;
use std::process::Command;

use anyhow::Result;
use cruller_cli::Driver;

pub use self::case::Case;
use crate::harness::Harness;

pub struct Workload {
    /// The family, such as `darktable`, goes before the first hyphen.
    pub name: &'static str,
    case: fn(&Harness) -> Result<Case>,
}

const fn workload(name: &'static str, case: fn(&Harness) -> Result<Case>) -> Workload {
    Workload { name, case }
}

impl Workload {
    /// Loads the source and makes the inputs.
    pub fn prepare(&self, harness: &Harness) -> Result<Case> {
        let case = (self.case)(harness)?;
        fs::write(harness.keep(self.name, &case.job.program)?.with_extension("kernel"), &case.job.kernel)?;
        Ok(case)
    }
}

pub fn all() -> Vec<&'static Workload> {
    let families = [
        own::WORKLOADS,
        darktable::WORKLOADS,
        hashcat::WORKLOADS,
        clblast::WORKLOADS,
        opencv::WORKLOADS,
        ffmpeg::WORKLOADS,
        clfft::WORKLOADS,
        pyopencl::WORKLOADS,
    ];
    families.into_iter().flatten().collect()
}

/// Those that need no package.
pub fn own() -> Vec<&'static Workload> {
    own::WORKLOADS.iter().collect()
}

pub fn named(names: &[String]) -> Vec<&'static Workload> {
    all().into_iter().filter(|workload| is_named(workload.name, names)).collect()
}

/// By its own name or by its family's.
pub fn is_named(name: &str, names: &[String]) -> bool {
    names.iter().any(|wanted| wanted == name || name.split('-').next() == Some(wanted))
}

/// Source that a library writes to suit the device. It is always shown Intel's driver, so that no change to Cruller
/// changes the kernel. `generate` appends its program to the command, which runs in the scratch directory.
fn generated_source(
    harness: &Harness,
    name: &str,
    generate: impl FnOnce(&mut Command) -> Result<String>,
) -> Result<String> {
    let file = harness.kept().join(format!("{name}.{}.generated", harness.device));
    fs::read_to_string(&file).or_else(|_| {
        let source = generate(harness.under(Driver::Intel).current_dir(harness.scratch()))?;
        fs::write(&file, &source)?;
        Ok(source)
    })
}
