//! `cruller features`: what the driver offers on each device, as a page of Markdown.
//!
//! The driver answers for itself. A process has one model, so each device gets a process.

#[allow(unsafe_code, reason = "calls into C")]
mod answers;

use std::collections::BTreeMap;
use std::env;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Result, ensure};
use cruller_cli::Driver;
use cruller_cli::output::write;
use cruller_isa::Device;
use cruller_isa::device::Platform;

use crate::environment::configure;
use answers::{Offer, SECTIONS};

const INTRODUCTION: &str = "# Features

This is the output of `cruller features`, which asks the driver on the model of each device.
";

#[derive(clap::Args)]
pub struct Arguments {
    /// Show only this GPU; may be repeated [default: all]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<Device>,
    /// Print the answers of the loader's first device as JSON
    #[arg(long, hide = true)]
    answer: bool,
}

pub fn run(Arguments { mut devices, answer }: Arguments) -> Result<ExitCode> {
    if devices.is_empty() {
        devices = Platform::ALL.map(Device::from_platform).into();
    }
    let text = if answer { serde_json::to_string(&answers::of_first_device()?)? } else { page(&devices)? };
    write(None, text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn ask(device: Device) -> Result<Vec<Vec<Offer>>> {
    let mut command = Command::new(env::current_exe()?);
    configure(command.args(["features", "--answer"]).stderr(Stdio::inherit()), Driver::Cruller, Some(device), None)?;
    let output = command.output()?;
    ensure!(output.status.success(), "the driver did not answer for {device}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn page(devices: &[Device]) -> Result<String> {
    let answers = devices.iter().map(|&device| ask(device)).collect::<Result<Vec<_>>>()?;
    let names: String = devices.iter().map(|device| format!(" {device} |")).collect();
    let mut page = INTRODUCTION.to_owned();
    for (section, title) in SECTIONS.into_iter().enumerate() {
        let mut rows = BTreeMap::new();
        for (column, answer) in answers.iter().enumerate() {
            for (name, is_offered) in &answer[section] {
                rows.entry(name).or_insert_with(|| vec![false; devices.len()])[column] = *is_offered;
            }
        }
        page += &format!("\n## {title}\n\n| |{names}\n|---|{}\n", ":-:|".repeat(devices.len()));
        for (name, row) in rows {
            let cells: String = row.into_iter().map(|is_offered| if is_offered { " ✓ |" } else { " |" }).collect();
            page += &format!("| {name} |{cells}\n");
        }
    }
    Ok(page)
}
