//! Intel's assembler as a judge of our machine code.

use std::process::Command;

use cruller_isa::Device;
use cruller_isa::device::Generation;

/// iga64's disassembly. It has no Gen7, so Ivy Bridge's code is read as Haswell's.
pub fn disassemble(device: Device, code: &[u8]) -> Result<String, String> {
    let platform = match device.generation {
        Generation::Gen7 | Generation::Gen75 => "-p=7p5",
        Generation::Gen8 => "-p=8",
        Generation::Gen9 => "-p=9",
        Generation::Gen11 => "-p=11",
    };
    let file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
    std::fs::write(&file, code).map_err(|error| error.to_string())?;
    let output = Command::new("iga64").args(["-d", "-Xprint-hex-floats", platform]).arg(file.path()).output();
    let output = output.map_err(|error| format!("iga64, from Debian's libigc-tools: {error}"))?;
    let (text, complaints) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.success() { Ok(text.into_owned()) } else { Err(format!("iga64: {}: {complaints}", output.status)) }
}

/// The instructions of a listing, without labels, comments and spacing. A label's name is its offset, so the names in
/// the branches say all.
pub fn instructions(listing: &str) -> Vec<String> {
    let lines = listing
        .lines()
        .map(|line| line.split("//").next().unwrap_or(line).split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty() && !line.ends_with(':')).collect()
}

/// Checks that iga64 reads `code` as the listing `meant`, and counts its instructions.
pub fn compare(device: Device, code: &[u8], meant: &str) -> Result<usize, String> {
    let (meant, read) = (instructions(meant), instructions(&disassemble(device, code)?));
    let differences = meant.iter().zip(&read).filter(|(meant, read)| meant != read);
    let report: String =
        differences.take(10).map(|(meant, read)| format!("  we meant    {meant}\n  iga64 reads {read}\n")).collect();
    match (report.is_empty(), meant.len() == read.len()) {
        (true, true) => Ok(meant.len()),
        (true, false) => Err(format!("we meant {} instructions, but iga64 reads {}", meant.len(), read.len())),
        (false, _) => Err(report),
    }
}
