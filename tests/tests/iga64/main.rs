//! Intel's assembler and compiler judge our encoder, decoder, disassembler and rules.

mod intel_kernels;
mod messages;
mod our_kernels;
mod random_instructions;

use cruller_isa::Device;

fn device(name: &str) -> Device {
    name.parse().unwrap()
}
