//! The cruller command.

mod compile;
mod disasm;
mod run;

use std::process::ExitCode;

use clap::Parser;

/// An OpenCL driver for Intel GPUs from Ivy Bridge to Ice Lake, and a model of those GPUs.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Cruller {
    /// Run a program with Cruller as its only OpenCL driver
    Run(run::Arguments),
    /// Compile OpenCL C to a program binary; needs no GPU
    Compile(compile::Arguments),
    /// Disassemble a program binary or raw machine code
    Disasm(disasm::Arguments),
}

fn main() -> ExitCode {
    let result = match Cruller::parse() {
        Cruller::Run(arguments) => run::run(arguments),
        Cruller::Compile(arguments) => compile::run(arguments),
        Cruller::Disasm(arguments) => disasm::run(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}
