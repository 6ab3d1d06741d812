//! `cruller bench`. It is an executable of its own because it links the OpenCL loader, which `cruller` must not need.
#![deny(unsafe_code)]

mod check;
mod compilers;
mod cpu_time;
mod harness;
mod job;
mod launcher;
mod measures;
mod packages;
mod report;
mod usage;
mod workloads;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cruller_cli::output::Stdout;
use cruller_isa::Device;
use serde_json::json;

use crate::harness::Harness;
use crate::measures::Measure;
use crate::report::{Table, chart, text};

/// Measure Cruller beside its peers, checking every result, and print the ratios
#[derive(Parser)]
#[command(name = "cruller-bench", bin_name = "cruller bench")]
struct Arguments {
    /// The GPU to model; Intel's driver knows bdw, skl, bxt, kbl, glk, cfl, icl and ehl, and Mesa the older ones
    #[arg(long, value_name = "D", default_value = "skl")]
    device: Device,
    /// What to measure [default: all that has a peer on this GPU]
    #[arg(long, value_enum, value_delimiter = ',')]
    measure: Vec<Measure>,
    /// Also write the figures as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also draw the ratios as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Leave each kernel's NAME.cl, NAME.options and NAME.kernel here, and Intel's built programs for the next run
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The kernels to measure, or a family such as darktable [default: all]
    #[arg(value_parser = known_name)]
    kernels: Vec<String>,
    #[command(flatten)]
    errand: Errand,
}

/// What the benchmark starts itself to do, under one driver or another.
#[derive(clap::Args)]
struct Errand {
    /// Run the job in this file on the first OpenCL device
    #[arg(long, hide = true)]
    launch: Option<PathBuf>,
    /// Have clFFT write its source for this length into the working directory
    #[arg(long, hide = true)]
    plan_fft: Option<usize>,
    /// Run this command, and then print what it used
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    watch: Option<Vec<OsString>>,
}

fn known_name(name: &str) -> Result<String> {
    let (executed, portable) = (workloads::all(), workloads::portable::KERNELS);
    let known = executed.iter().map(|workload| workload.name).chain(portable.iter().map(|kernel| kernel.name));
    let known: Vec<_> = known.map(str::to_owned).chain(workloads::corpus::files().map(|file| file.name())).collect();
    let wanted = [name.to_owned()];
    ensure!(known.iter().any(|known| workloads::is_named(known, &wanted)), "the kernels are {}", known.join(", "));
    Ok(name.to_owned())
}

fn main() -> ExitCode {
    let arguments = cruller_manual::parse::<Arguments>();
    let result = match &arguments.errand {
        Errand { launch: Some(file), .. } => launcher::serve(file),
        Errand { plan_fft: Some(length), .. } => workloads::clfft::plan(*length),
        Errand { watch: Some(command), .. } => usage::watch(command),
        _ => bench(&arguments),
    };
    result.map_or_else(
        |error| {
            eprintln!("cruller: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn bench(arguments: &Arguments) -> Result<()> {
    let Arguments { device, measure, json, chart, keep, kernels, .. } = arguments;
    // A bad name is better reported before the run than after it.
    [json, chart].into_iter().flatten().try_for_each(|file| write(file, ""))?;
    let harness = Harness::new(*device, keep.as_deref())?;
    let measures = if measure.is_empty() { &Measure::usual(*device, kernels) } else { measure };

    let heading = format!("On the {device} model, not on hardware. Cycles are the model's estimate.");
    writeln!(Stdout, "{heading}")?;
    let mut tables = Vec::new();
    for table in
        measures.iter().flat_map(|measure| measure.take(&harness, kernels)).filter(|table| !table.rows.is_empty())
    {
        write!(Stdout, "\n{}", text::render(&table))?;
        tables.push(table);
    }
    ensure!(!tables.is_empty(), "none of these kernels has such a measure on {device}");
    if let Some(file) = json {
        let tables: Vec<_> = tables.iter().map(Table::to_json).collect();
        write(file, &format!("{:#}\n", json!({ "device": device.to_string(), "tables": tables })))?;
    }
    if let Some(file) = chart {
        write(file, &chart::render(&heading, &tables))?;
    }
    let failures: usize = tables.iter().map(Table::failures).sum();
    ensure!(failures == 0, "{failures} of the rows failed");
    Ok(())
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}
