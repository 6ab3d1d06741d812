//! `cruller disasm`: Gen assembly from a program binary or from raw machine code.

use anyhow::{Context, Result, ensure};
use cruller_abi::binary;
use cruller_cli::output::write;
use cruller_isa::{Device, disassemble};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A program binary, or raw machine code
    file: PathBuf,
    /// The GPU that raw machine code is for; a program binary names its own
    #[arg(long, value_name = "D")]
    device: Option<Device>,
}

pub fn run(Arguments { file, device }: Arguments) -> Result<ExitCode> {
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let text = if bytes.starts_with(binary::MAGIC) {
        program_binary(&bytes, device)
    } else {
        let device = device.context("it is no program binary, and raw machine code needs --device");
        device.and_then(|device| Ok(disassemble(device, &bytes)?))
    };
    write(None, text.with_context(|| format!("cannot disassemble {}", file.display()))?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn program_binary(bytes: &[u8], expected: Option<Device>) -> Result<String> {
    let stored = binary::decode(bytes)?;
    ensure!(stored.binary_type == binary::BinaryType::Executable, "it is not linked, so it holds no machine code");
    let program = stored.program(stored.build_id).context("another version of Cruller laid out its kernels")?;
    let id = program.device_id;
    let device = Device::from_pci_id(id).with_context(|| format!("it is for the unknown device {id:#06x}"))?;
    if let Some(expected) = expected {
        ensure!(expected.platform() == device.platform(), "it is for {}, not {}", device.name(), expected.name());
    }
    let mut text = String::new();
    for kernel in &program.kernels {
        let name = &kernel.signature.name;
        let listing = disassemble(device, &kernel.code).with_context(|| format!("in kernel '{name}'"))?;
        text += &format!("// kernel {name}\n// {}, SIMD{}\n{}\n", device.name(), kernel.simd, listing.trim_end());
    }
    Ok(text)
}
