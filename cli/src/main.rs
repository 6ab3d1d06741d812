//! The cruller command.

mod run;

use std::process::ExitCode;

use clap::Parser;

/// An OpenCL driver for Intel GPUs from Ivy Bridge to Ice Lake, and a model of those GPUs.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Cruller {
    /// Run a program with Cruller as its only OpenCL driver
    Run(run::Arguments),
}

fn main() -> ExitCode {
    let result = match Cruller::parse() {
        Cruller::Run(arguments) => run::run(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}
