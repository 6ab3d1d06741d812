//! The host's side of `printf`: once a launch has run, its records are formatted and written to the standard output.
//! Failed asserts share the buffer, and go to the standard error.

mod conversion;
mod failed_asserts;
mod record;
#[allow(unsafe_code, reason = "the application's C library formats numbers and owns the standard output")]
mod stdio;

use crate::gpu::{Allocation, Usage};
use crate::{Device, Executable, Result};
use cruller_abi::assert;
use cruller_abi::pointer::PROGRAM_DATA_SLOT;
use cruller_abi::printf::{BUFFER_BYTES, CAPACITY, FIRST_RECORD};
use record::Strings;
use std::io::Write;
use std::sync::Arc;

/// The buffer of one launch.
#[derive(Clone)]
pub(crate) struct Printout {
    pub buffer: Arc<Allocation>,
    pub bytes: u32,
    executable: Arc<Executable>,
    kernel_index: usize,
}

impl Printout {
    pub fn new(device: &Device, executable: Arc<Executable>, kernel_index: usize) -> Result<Self> {
        let bytes = if executable.kernels_and_constructors()[kernel_index].signature.prints {
            BUFFER_BYTES
        } else {
            assert::END
        };
        Ok(Self { buffer: device.memory.allocate(bytes.into(), Usage::Data)?, bytes, executable, kernel_index })
    }

    pub fn holds_records(&self) -> bool {
        self.bytes == BUFFER_BYTES
    }

    pub fn print(&self) {
        if self.holds_records() {
            self.print_records();
        }
        if let Some(reports) = self.failed_asserts() {
            // Unlike `eprintln`, this does not panic where stderr is closed.
            let _ = std::io::stderr().write_all((reports + "\n").as_bytes());
        }
    }

    /// Their reports, if there were any.
    pub fn failed_asserts(&self) -> Option<String> {
        let signature = &self.executable.kernels_and_constructors()[self.kernel_index].signature;
        let view = signature.asserts.then(|| self.buffer.view())?;
        let failures = bytemuck::pod_read_unaligned(&view.slice(assert::FAILURES as usize, 4).to_vec());
        let reports = || view.slice(0, assert::END as usize).to_vec();
        (failures > 0).then(|| failed_asserts::describe(&signature.name, failures, &reports()))
    }

    fn print_records(&self) {
        let view = self.buffer.view();
        let taken = view.read_u64(0) as u32;
        let records = view.slice(FIRST_RECORD as usize, taken.min(CAPACITY) as usize).to_vec();
        let start = self.executable.data.as_ref().map_or(0, |data| data.pointer(0, PROGRAM_DATA_SLOT));
        let strings = Strings { bytes: self.executable.initial_data(), start };
        stdio::print(record::calls(&records).map(|args| conversion::format(&args, strings)));
    }
}
