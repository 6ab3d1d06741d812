//! What is measured, for Cruller and for the peer that it is held against.

mod compiled;
mod executed;
mod host;
mod model;

use cruller_isa::Device;
use cruller_isa::device::{Generation, Platform};

use crate::harness::Harness;
use crate::report::Table;
use crate::workloads::{self, corpus, portable};

/// Programs of three sizes, of which the larger two include files.
const CACHED: [&str; 3] = ["saxpy", "darktable-exposure", "hashcat-md5"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    /// Executed instructions, sends and estimated cycles, beside Intel's compiler; where that cannot run, as `mesa`
    Instructions,
    /// The same for ten kernels, beside Mesa's compiler on the same kernels as GLSL
    Mesa,
    /// CPU time, memory, code size and spills of a cold compile, beside ocloc
    Compile,
    /// CPU time and memory of a compile, as the source grows tenfold
    Scaling,
    /// CPU time of a build that hits the disk cache, beside ocloc
    Cache,
    /// Host CPU time of a launch, beside Intel's driver
    Launch,
    /// Memory of `clinfo -l`, beside Intel's driver
    Startup,
    /// CPU time of the model, beside Oclgrind
    Model,
    /// CPU time of `cruller run --check`, beside Oclgrind with the same checks
    Check,
    /// Elapsed time of the model on two cores, beside one
    Cores,
}

fn intel_drives(device: Device) -> bool {
    device.generation >= Generation::Gen8 && device.platform() != Platform::Chv
}

impl Measure {
    /// What is measured unless the user says.
    pub fn usual(device: Device, names: &[String]) -> Vec<Self> {
        use Measure::*;
        match (intel_drives(device), names.is_empty()) {
            (true, true) => vec![Instructions, Compile, Scaling, Cache, Launch, Startup, Model, Check, Cores],
            (true, false) => vec![Instructions, Mesa, Compile, Model],
            (false, true) => vec![Mesa, Scaling, Model, Check, Cores],
            (false, false) => vec![Mesa, Model],
        }
    }

    /// With no names, each measure takes its usual kernels.
    pub fn take(self, harness: &Harness, names: &[String]) -> Vec<Table> {
        let chosen_or = |usual| if names.is_empty() { usual } else { workloads::named(names) };
        let is_chosen = |name: &str| names.is_empty() || workloads::is_named(name, names);
        vec![match self {
            Self::Instructions if intel_drives(harness.device) => {
                executed::beside_intel(harness, &chosen_or(workloads::all()))
            }
            Self::Instructions | Self::Mesa => {
                executed::beside_mesa(harness, portable::KERNELS.iter().filter(|kernel| is_chosen(kernel.name)))
            }
            Self::Compile => {
                return vec![
                    compiled::single_programs(harness, &chosen_or(workloads::own())),
                    compiled::corpus(harness, corpus::files().filter(|file| is_chosen(&file.name()))),
                ];
            }
            Self::Scaling => compiled::scaling(harness),
            Self::Cache => compiled::cache_hits(harness, &chosen_or(workloads::named(&CACHED.map(str::to_owned)))),
            Self::Launch => host::launches(harness),
            Self::Startup => host::start_up(harness),
            Self::Model => model::beside_oclgrind(harness, &chosen_or(workloads::own()), false),
            Self::Check => model::beside_oclgrind(harness, &chosen_or(workloads::own()), true),
            Self::Cores => model::on_two_cores(harness, &chosen_or(workloads::own())),
        }]
    }
}
