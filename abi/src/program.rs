//! A compiled program.

use crate::Kernel;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The PCI id of the device that it was compiled for.
    pub device_id: u16,
    pub kernels: Vec<Kernel>,
    pub data: ProgramData,
    /// The front end's output, from which another compiler build or device recompiles the program.
    pub bitcode: Vec<u8>,
}

/// The initial bytes of the program-scope variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramData {
    pub bytes: Vec<u8>,
    /// How many zero bytes follow them.
    pub zeros: u32,
    /// Offsets of the `u64`s in `bytes` to which the loader adds the pointer to the data's start.
    pub relocations: Vec<u32>,
}

impl ProgramData {
    pub const MAX_BYTES: u64 = 1 << 28;

    pub fn size(&self) -> usize {
        self.bytes.len() + self.zeros as usize
    }
}
