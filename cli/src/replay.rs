//! `cruller replay`: runs a recording on the model, and shows where the model's results differ from the recorded ones.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use cruller_abi::recording::{self, Contents, Entry, Submission};
use cruller_cli::output::Stdout;
use cruller_drm::{Buffer, Context, Gpu, Listed, MapMode, Mapping, Relocation};
use cruller_isa::Device;
use cruller_sim::command_extent;

use crate::environment::start_model;

/// For each buffer.
const SHOWN_DIFFERENCES: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// From CRULLER_DEBUG=record or `cruller doctor --report`
    file: PathBuf,
    /// Decode each submission's buffers and commands too
    #[arg(long)]
    list: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let replay = || replay(&fs::read(&arguments.file)?, arguments.list, &mut Stdout);
    let agrees = replay().with_context(|| format!("cannot replay {}", arguments.file.display()))?;
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn replay(file: &[u8], lists: bool, out: &mut impl Write) -> Result<bool> {
    let mut entries = recording::entries(file)?;
    let Some(Entry::Gpu { pci_id }) = entries.next().transpose()? else { bail!("it names no GPU") };
    let device = Device::from_pci_id(pci_id).with_context(|| format!("{pci_id:#06x} is no GPU that Cruller knows"))?;
    let model = start_model(device)?;
    let gpu = Gpu::new(model.clone());
    writeln!(out, "{} [{pci_id:#06x}]", device.marketing_name())?;

    let (mut count, mut memory, mut agrees) = (0, None, true);
    for entry in entries {
        match entry? {
            Entry::Submitted(submission) => {
                agrees &= report_if_unended(memory.take(), count, out)?;
                count += 1;
                if lists {
                    list(device, &submission, out)?;
                }
                let (mappings, hung) = submit(&gpu, &submission)?;
                if hung {
                    writeln!(out, "submission {count}: the model hangs: {}", model.last_fault().unwrap_or_default())?;
                }
                (memory, agrees) = (Some(mappings), agrees && !hung);
            }
            Entry::Ended(recorded) => {
                let mappings = memory.take().context("it has results with no submission")?;
                let mut is_same = true;
                for (index, (mapping, recorded)) in mappings.iter().zip(&recorded).enumerate() {
                    is_same &= compare(&format!("submission {count}, buffer {index}"), mapping, recorded, out)?;
                }
                if is_same {
                    writeln!(out, "submission {count}: the same")?;
                }
                agrees &= is_same;
            }
            Entry::Gpu { .. } => bail!("it names a second GPU"),
        }
    }
    Ok(report_if_unended(memory, count, out)? && agrees)
}

/// Returns true if there is nothing to report.
fn report_if_unended(memory: Option<Vec<Mapping>>, number: usize, out: &mut impl Write) -> io::Result<bool> {
    if memory.is_some() {
        writeln!(out, "submission {number}: the kernel refused it, or the recording stops before its end")?;
    }
    Ok(memory.is_none())
}

fn fits(contents: &Contents, mapping: &Mapping) -> Result<()> {
    let end = contents.offset.checked_add(contents.bytes.len());
    ensure!(end.is_some_and(|end| end <= mapping.size()), "it has contents outside their buffer");
    Ok(())
}

/// Runs it from its recorded memory, so that an earlier difference does not spread. Also says whether it hung.
fn submit(gpu: &Gpu, submission: &Submission) -> Result<(Vec<Mapping>, bool)> {
    let (mut buffers, mut mappings) = (Vec::new(), Vec::new());
    for recorded in &submission.buffers {
        let buffer = Buffer::new(gpu, recorded.size)?;
        buffer.set_snooped()?;
        let mapping = buffer.map(MapMode::WriteBack)?;
        fits(&recorded.contents, &mapping)?;
        mapping.write(recorded.contents.offset, &recorded.contents.bytes);
        buffers.push(buffer);
        mappings.push(mapping);
    }
    let relocations: Vec<_> =
        submission.relocations.iter().map(|&(offset, target, delta)| Relocation { offset, target, delta }).collect();
    let mut listed: Vec<_> = (buffers.iter().zip(&submission.buffers))
        .map(|(buffer, it)| Listed { buffer, written: it.written, pinned_at: it.pinned_at, relocations: &[] })
        .collect();
    listed.last_mut().context("a submission has no buffers")?.relocations = &relocations;

    let context = Context::new(gpu)?;
    let request = cruller_drm::Submission { buffers: &listed, batch_start: 0, batch_len: submission.command_bytes };
    context.submit(&request).context("the model refuses a submission")?;
    buffers[0].wait(None)?;
    Ok((mappings, context.reset_stats()?.batch_active > 0))
}

fn compare(title: &str, mapping: &Mapping, recorded: &Contents, out: &mut impl Write) -> Result<bool> {
    fits(recorded, mapping)?;
    let mut modelled = vec![0; recorded.bytes.len()];
    mapping.read(recorded.offset, &mut modelled);
    let pairs = (recorded.offset..).step_by(4).zip(recorded.bytes.chunks(4).zip(modelled.chunks(4)));
    let differences = pairs.filter(|(_, (recorded, modelled))| recorded != modelled);
    let count = differences.clone().count();
    if count > 0 {
        writeln!(out, "{title}: {count} of {} dwords differ", modelled.len().div_ceil(4))?;
    }
    for (offset, (recorded, modelled)) in differences.take(SHOWN_DIFFERENCES) {
        let dword = |bytes: &[u8]| bytes.iter().rev().fold(0u32, |dword, &byte| dword << 8 | u32::from(byte));
        writeln!(out, "  at {offset:#x}: recorded {:#010x}, on the model {:#010x}", dword(recorded), dword(modelled))?;
    }
    Ok(count == 0)
}

fn list(device: Device, submission: &Submission, out: &mut impl Write) -> Result<()> {
    for (index, buffer) in submission.buffers.iter().enumerate() {
        let place = buffer.pinned_at.map_or("relocated".to_owned(), |address| format!("at {address:#x}"));
        writeln!(
            out,
            "  buffer {index}: {} bytes, {place}{}",
            buffer.size,
            if buffer.written { ", written" } else { "" }
        )?;
    }
    let bytes = submission.buffers.last().and_then(|last| last.contents.bytes.get(..submission.command_bytes as usize));
    let dwords: Vec<_> =
        bytes.context("a submission has no commands")?.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    let mut start = 0;
    while let Some(&header) = dwords.get(start) {
        let (table, length) = command_extent(device.generation, header)?;
        let command = dwords.get(start..start + length).context("a command is cut short")?;
        writeln!(out, "  {:#06x} {}", 4 * start, table.name)?;
        for (field, value) in table.set_fields(device.generation, command) {
            writeln!(out, "           {field}: {value:#x}")?;
        }
        start += length;
    }
    Ok(())
}
