//! Intel's assembler and compiler judge our encoder, decoder, disassembler and rules.

mod intel_kernels;
mod messages;
mod random_instructions;

use std::path::PathBuf;

use cruller_isa::Device;

const PIGLIT_EXECUTE: &str = "/usr/lib/x86_64-linux-gnu/piglit/tests/cl/program/execute";

fn device(name: &str) -> Device {
    name.parse().unwrap()
}

fn piglit(name: &str) -> PathBuf {
    PathBuf::from(PIGLIT_EXECUTE).join(name)
}
