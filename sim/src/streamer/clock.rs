//! The GPU's timestamp counter.

use std::time::Instant;

use cruller_isa::Device;

/// Host time in the GPU's ticks, so a profile shows how long the model took and not how long hardware would.
#[derive(Clone, Copy)]
pub struct Clock {
    start: Instant,
    hertz: u32,
}

impl Clock {
    pub fn start(device: Device) -> Self {
        Self { start: Instant::now(), hertz: device.timestamp_hz }
    }

    /// The counter has 36 bits (Mesa `crocus_query.c`).
    pub fn ticks(&self) -> u64 {
        (self.start.elapsed().as_nanos() * u128::from(self.hertz) / 1_000_000_000) as u64 & ((1 << 36) - 1)
    }
}
