//! The device's clock for profiling: the host's monotonic time, onto which GPU timestamps are mapped.

use cruller_drm::Gpu;
use std::io;
use std::sync::LazyLock;
use std::time::Instant;

/// The TIMESTAMP register has 36 bits (Mesa `crocus_query.c`).
const TICK_MASK: u64 = (1 << 36) - 1;

/// One for all devices, since the host has one timer.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

pub struct Clock {
    ticks_per_second: u32,
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
pub struct Calibration {
    nanoseconds: u64,
    ticks: u64,
}

impl Clock {
    pub fn new(ticks_per_second: u32) -> Self {
        LazyLock::force(&EPOCH);
        Self { ticks_per_second: ticks_per_second.max(1) }
    }

    pub fn now(&self) -> u64 {
        EPOCH.elapsed().as_nanos() as u64
    }

    /// The host's clock is read first, so a converted time is never later than the truth.
    pub fn calibrate(&self, gpu: &Gpu) -> io::Result<Calibration> {
        Ok(Calibration { nanoseconds: self.now(), ticks: gpu.timestamp()? })
    }

    /// The time of a timestamp that the GPU wrote after `calibration`.
    pub fn time_of(&self, ticks: u64, calibration: Calibration) -> u64 {
        let elapsed = u128::from(ticks.wrapping_sub(calibration.ticks) & TICK_MASK);
        calibration.nanoseconds + (elapsed * 1_000_000_000 / u128::from(self.ticks_per_second)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_after_the_register_wraps_is_still_later() {
        let calibration = Calibration { nanoseconds: 1000, ticks: TICK_MASK - 1 };
        assert_eq!(Clock::new(12_500_000).time_of(3, calibration), 1000 + 5 * 80);
    }
}
