//! The host's side of `printf`: once a launch has run, its records are formatted and written to the standard output.

mod conversion;
mod record;
#[allow(unsafe_code, reason = "the application's C library formats numbers and owns the standard output")]
mod stdio;

use crate::gpu::{Allocation, Usage};
use crate::{Device, Executable, Result};
use cruller_abi::pointer::PROGRAM_DATA_SLOT;
use cruller_abi::printf::{BUFFER_BYTES, FIRST_RECORD, RECORDS_END};
use record::Strings;
use std::sync::Arc;

/// The buffer of one launch.
#[derive(Clone)]
pub(crate) struct Printout {
    pub buffer: Arc<Allocation>,
    executable: Arc<Executable>,
}

impl Printout {
    pub fn new(device: &Device, executable: Arc<Executable>) -> Result<Self> {
        Ok(Self { buffer: device.memory.allocate(BUFFER_BYTES.into(), Usage::Data)?, executable })
    }

    pub fn print(&self) {
        let view = self.buffer.view();
        let taken = view.read_u64(0) as u32;
        let records = view.slice(FIRST_RECORD as usize, taken.min(RECORDS_END - FIRST_RECORD) as usize).to_vec();
        let start = self.executable.data.as_ref().map_or(0, |data| data.pointer(0, PROGRAM_DATA_SLOT));
        let strings = Strings { bytes: self.executable.initial_data(), start };
        stdio::print(record::calls(&records).map(|args| conversion::format(&args, strings)));
    }
}
