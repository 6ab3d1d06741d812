//! Finding the GPUs, and testing those that Cruller drives.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use cruller_drm::{Gpu, RenderNode};
use cruller_runtime::{Compiler, Device, Error, SelfTest, Step};

use super::Findings;
use crate::environment::{DEVICE_VARIABLE, model_in_environment, start_model};

const REPORT_IT: &str =
    "run `cruller doctor --report FILE`, and send its two files and the end of `dmesg` with a bug report";

pub fn check(findings: &mut Findings, compiler: Arc<Compiler>, mut recording: Option<File>) -> Result<()> {
    let failures = findings.failures;
    let gpus = match model_in_environment()? {
        Some(device) => {
            vec![(DEVICE_VARIABLE.to_owned(), Gpu::new(start_model(device)?))]
        }
        None => open_nodes(findings),
    };
    let mut has_one = false;
    for (place, gpu) in gpus {
        match Device::open(gpu.clone(), compiler.clone()) {
            Ok(device) => {
                has_one = true;
                recording.take().map(|file| device.record_to(file)).transpose()?;
                describe(findings, &place, &gpu, &device);
                test(findings, device);
            }
            Err(error @ Error::UnknownGpu(_)) => findings.note("GPU", format_args!("{place}: {error}")),
            Err(error) => findings.fail("GPU", format_args!("{place}: {error}"), REPORT_IT),
        }
    }
    if !has_one && findings.failures == failures {
        explain_absence(findings);
    }
    Ok(())
}

fn open_nodes(findings: &mut Findings) -> Vec<(String, Gpu)> {
    let mut gpus = Vec::new();
    for path in RenderNode::paths() {
        let place = path.display().to_string();
        match RenderNode::open(&path) {
            Ok(node) => gpus.push((place, Gpu::new(Arc::new(node)))),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) if error.kind() == ErrorKind::PermissionDenied => findings.fail(
                "permission",
                format_args!("you may not open {place}"),
                "join the group that owns it, as with `sudo usermod -aG render $USER`, and log in again",
            ),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                findings.note("GPU", format_args!("{place}: {error}"))
            }
            Err(error) => findings.fail(
                "GPU",
                format_args!("cannot open {place}: {error}"),
                "look for the driver's complaint in `dmesg`; in a container, allow the device as well as its file",
            ),
        }
    }
    gpus
}

fn describe(findings: &mut Findings, place: &str, gpu: &Gpu, device: &Device) {
    let (hardware, limits) = (device.hardware, device.limits);
    let name = hardware.marketing_name() + if gpu.is_model() { " (model)" } else { "" };
    let mapping = if gpu.maps_by_offset().unwrap_or_default() { "MMAP_OFFSET" } else { "GEM_MMAP" };
    let placement = if hardware.uses_softpin { "soft-pinning" } else { "relocations" };
    let (id, eus, subslices, memory) =
        (hardware.pci_id(), limits.eus, limits.subslices, limits.global_memory_bytes >> 20);
    let details = format_args!("{eus} EUs in {subslices} subslices, {memory} MiB, {mapping}, {placement}");
    findings.ok("GPU", format_args!("{place}: {name} [{id:#06x}]\n{details}"));
}

/// Stops at the first failure, which the later steps would only repeat.
fn test(findings: &mut Findings, device: Arc<Device>) {
    let test = SelfTest::new(device);
    for step in Step::ALL {
        let name = step.name();
        match test.run(step) {
            Ok(()) => findings.ok("self-test", name),
            Err(Error::Build(_)) if !findings.has_compiler => {
                return findings.note("self-test", "the rest needs a compiler");
            }
            Err(error) => {
                let effect = if step.is_vital() { "\nApplications are not offered this GPU." } else { "" };
                return findings.fail("self-test", format_args!("{name}: {error}{effect}"), REPORT_IT);
            }
        }
    }
}

fn explain_absence(findings: &mut Findings) {
    let number = |slot: &Path, name| {
        let text = fs::read_to_string(slot.join(name)).ok()?;
        u16::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
    };
    let supported = |slot: &Path| {
        number(slot, "device")
            .filter(|_| number(slot, "vendor") == Some(cruller_isa::Device::PCI_VENDOR))
            .and_then(cruller_isa::Device::from_pci_id)
    };
    let mut slots = fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten();
    match slots.find_map(|slot| supported(&slot.path())) {
        Some(device) => findings.fail(
            "GPU",
            format_args!("{} is on the PCI bus, and has no render node", device.marketing_name()),
            "load i915 and boot without `nomodeset`; in a container, pass /dev/dri in",
        ),
        None => findings.fail(
            "GPU",
            "there is no Intel GPU from Ivy Bridge to Ice Lake",
            "enable the integrated GPU in the firmware's set-up, or use the model: `cruller run --device skl`",
        ),
    }
}
