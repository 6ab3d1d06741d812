//! What must hold of each parser for any input. libFuzzer and the property tests both drive these targets.
//!
//! A target fails by a panic, on any thread, whether or not the product catches it.

mod batches;
mod binaries;
mod instructions;
mod options;
mod spirv;

use cruller_isa::Device;
use fastrand::Rng;

pub struct Target {
    pub name: &'static str,
    /// Says whether the parser accepted the input.
    pub check: fn(&[u8]) -> bool,
    /// Inputs that it accepts.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Makes one small change that tends to keep the input's framing.
    pub mutate: fn(&mut Vec<u8>, &mut Rng),
}

pub static TARGETS: [Target; 5] =
    [binaries::TARGET, options::TARGET, spirv::TARGET, instructions::TARGET, batches::TARGET];

pub fn target(name: &str) -> Option<&'static Target> {
    TARGETS.iter().find(|target| target.name == name)
}

/// One of each kind that the code tells apart.
const DEVICES: [&str; 8] = ["skl", "ivb", "byt", "hsw", "bdw", "chv", "bxt", "icl"];

fn device(choice: u8) -> Device {
    DEVICES[usize::from(choice) % DEVICES.len()].parse().expect("it is a device's name")
}

/// Kernels with every kind of argument and surface.
fn compiled(device: Device) -> cruller_abi::Program {
    use cruller_abi::protocol::{Input, Request};
    let source = Input::Source { text: include_bytes!("seed.cl").into(), name: "seed.cl".into() };
    let response = cruller_llvm::build(&Request::new(source, device.pci_id()));
    response.result.unwrap_or_else(|_| panic!("{}", response.log))
}

fn change_a_byte(input: &mut Vec<u8>, random: &mut Rng) {
    let Some(at) = random.choice(0..input.len()) else { return input.push(random.u8(..)) };
    match random.u8(..16) {
        0 => input.truncate(at),
        1..=3 => input[at] = [0, 0x7f, 0xff][random.usize(..3)],
        4..=6 => input[at] = random.u8(..),
        _ => input[at] ^= 1 << random.u8(..8),
    }
}
