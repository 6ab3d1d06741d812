//! `cruller bench`. It is an executable of its own because it links the OpenCL loader, which `cruller` must not need.

mod cpu_time;
mod launcher;
mod measures;
mod table;
mod workloads;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use cruller_isa::Device;

use crate::launcher::Launcher;
use crate::measures::{Bench, Measure};
use crate::workloads::{WORKLOADS, Workload};

/// Measure Cruller beside its peers, checking every result, and print the ratios
#[derive(Parser)]
#[command(bin_name = "cruller bench")]
struct Arguments {
    /// The GPU to model; Intel's driver knows bdw, skl, bxt, kbl, glk, cfl, icl and ehl
    #[arg(long, value_name = "D", default_value = "skl")]
    device: Device,
    /// What to measure [default: everything]
    #[arg(long, value_enum, value_delimiter = ',')]
    measure: Vec<Measure>,
    /// The kernels to measure [default: all]
    #[arg(value_parser = workload)]
    kernels: Vec<&'static Workload>,
    /// Launch this kernel on the first OpenCL device, and print the cost as JSON
    #[arg(long, hide = true, value_parser = workload)]
    launch: Option<&'static Workload>,
}

fn workload(name: &str) -> Result<&'static Workload, String> {
    WORKLOADS.iter().find(|workload| workload.name == name).ok_or_else(|| {
        format!("the kernels are {}", WORKLOADS.iter().map(|workload| workload.name).collect::<Vec<_>>().join(", "))
    })
}

fn main() -> ExitCode {
    bench(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("cruller: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn bench(arguments: Arguments) -> Result<()> {
    if let Some(workload) = arguments.launch {
        println!("{}", serde_json::to_string(&Launcher::run(workload)?)?);
        return Ok(());
    }
    let measures = if arguments.measure.is_empty() { Measure::ALL.to_vec() } else { arguments.measure };
    let workloads = if arguments.kernels.is_empty() { WORKLOADS.iter().collect() } else { arguments.kernels };
    let bench = Bench::new(arguments.device)?;
    let steps = measures.len() * workloads.len();
    let mut tables = Vec::new();
    for &measure in &measures {
        let mut rows = Vec::new();
        for workload in &workloads {
            let step = tables.len() * workloads.len() + rows.len() + 1;
            eprintln!("[{step}/{steps}] {} beside {}", workload.name, measure.peer());
            rows.push(bench.measure(measure, workload).context(workload.name)?);
        }
        tables.push(table::render(measure, &rows));
    }
    print!("On the {} model, not on hardware.\n\n{}", arguments.device, tables.join("\n"));
    Ok(())
}
