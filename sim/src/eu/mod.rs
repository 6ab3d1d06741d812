//! The execution units: they run the threads of one walker on the bytes of one submission.

mod address_space;
mod walker;

pub use address_space::{AccessError, AddressSpace};
pub use walker::{Control, Fault, Scratch, Stats, Stop, Surface, Walker};

/// All EUs of one GPU. Keep one for the life of the device: it holds the decoded kernels and the host threads.
#[derive(Default)]
pub struct ExecutionUnits {}

impl ExecutionUnits {
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs every group of `walker` to its end. Decoded code is reused only while its bytes are unchanged.
    pub fn run(&self, walker: &Walker, _memory: &AddressSpace, _control: &Control) -> Result<Stats, Stop> {
        Err(Stop::Fault(Box::new(Fault {
            address: walker.kernel_address,
            offset: 0,
            instruction: String::new(),
            group: walker.group_start,
            thread: 0,
            lane: None,
            rule: "the model does not execute EU instructions".into(),
        })))
    }
}
