//! The cruller command.
#![deny(unsafe_code)]

mod compile;
mod disasm;
mod doctor;
mod environment;
mod features;
mod observed;
mod products;
mod replay;
mod run;
mod witness;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use clap::Parser;

/// An OpenCL driver for Intel GPUs from Ivy Bridge to Ice Lake, and a model of those GPUs.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Cruller {
    /// Run a program with Cruller as its only OpenCL driver
    Run(run::Arguments),
    /// Compile OpenCL C or CUDA to a program binary; needs no GPU
    Compile(compile::Arguments),
    /// Disassemble a program binary or raw machine code
    Disasm(disasm::Arguments),
    /// Check the GPU and all that Cruller needs, and say how to mend what is wrong
    Doctor(doctor::Arguments),
    /// Print the versions, optional features and extensions of each device
    Features(features::Arguments),
    /// Run a recording on the model, and show where the results differ
    Replay(replay::Arguments),
    /// List the forms that Cruller emits, and which other driver has used each on the model
    Witness(witness::Arguments),
    /// Measure Cruller beside its peers and print the ratios
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let result = match cruller_manual::parse() {
        Cruller::Run(arguments) => run::run(arguments),
        Cruller::Compile(arguments) => compile::run(arguments),
        Cruller::Disasm(arguments) => disasm::run(arguments),
        Cruller::Doctor(arguments) => doctor::run(arguments),
        Cruller::Features(arguments) => features::run(arguments),
        Cruller::Replay(arguments) => replay::run(arguments),
        Cruller::Witness(arguments) => witness::run(arguments),
        Cruller::Bench { arguments } => bench(&arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}

/// Becomes the executable that `bench/main.rs` builds.
fn bench(arguments: &[OsString]) -> anyhow::Result<ExitCode> {
    Err(Command::new(products::beside_us("cruller-bench")?).args(arguments).exec().into())
}
