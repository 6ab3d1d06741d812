//! The time and the memory that a build may take, in clang and in the worker.

use std::num::NonZeroU32;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const TIME_VARIABLE: &str = "CRULLER_BUILD_SECONDS";
const MEMORY_VARIABLE: &str = "CRULLER_BUILD_MIB";
const SECONDS: u64 = 600;
const MIB: u64 = 4096;
/// A build's time is counted in these and not read from a clock, so that one which was stopped for an hour may go on.
const TICK: Duration = Duration::from_millis(100);

pub struct Budget {
    spender: &'static str,
    time: Duration,
    /// Whether the time is the processor's, which does not depend on how busy the machine is.
    counts_processor_time: bool,
    mib: u64,
    hint: &'static str,
}

impl Budget {
    pub fn of_build() -> Result<Self, String> {
        let setting = |name, usual| match std::env::var_os(name).filter(|value| !value.is_empty()) {
            None => Ok(usual),
            Some(value) => match value.to_string_lossy().parse::<NonZeroU32>() {
                Ok(number) => Ok(number.get().into()),
                Err(_) => Err(format!("{name} must be a whole number from 1 to {}, not {value:?}", u32::MAX)),
            },
        };
        let (time, mib) = (Duration::from_secs(setting(TIME_VARIABLE, SECONDS)?), setting(MEMORY_VARIABLE, MIB)?);
        Ok(Self { spender: "the build", time, counts_processor_time: false, mib, hint: "" })
    }

    /// Real programs spend little in clang, and one that runs away there should not keep its user waiting.
    pub(crate) fn of_clang() -> Result<Self, String> {
        let Self { time, mib, .. } = Self::of_build()?;
        let hint = ". Does a macro, a template or an #include expand without end?";
        Ok(Self { spender: "clang", time: time / 10, counts_processor_time: true, mib: mib / 2, hint })
    }

    /// Waits for what a process is working on, unless that goes past the budget or `on_tick` gives an error.
    pub fn wait_for<T>(
        &self,
        outcome: &Receiver<T>,
        process: u32,
        mut on_tick: impl FnMut() -> Result<(), String>,
    ) -> Result<T, String> {
        let Self { spender, time, counts_processor_time, mib, hint } = self;
        let mut spent = Duration::ZERO;
        while spent < *time {
            match outcome.recv_timeout(TICK) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => on_tick()?,
                Err(RecvTimeoutError::Disconnected) => return Err(format!("internal compiler error in {spender}")),
            }
            let (processor_time, resident_bytes) = usage(process).unwrap_or_default();
            spent = if *counts_processor_time { processor_time } else { spent + TICK };
            if resident_bytes > mib << 20 {
                return Err(format!("{spender} passed its memory limit of {mib} MiB ({MEMORY_VARIABLE}){hint}"));
            }
        }
        Err(format!("{spender} passed its time limit of {} s ({TIME_VARIABLE}){hint}", time.as_secs_f64()))
    }
}

/// The processor time that a process has used, and its resident bytes.
fn usage(process: u32) -> Option<(Duration, u64)> {
    let (mut system, process) = (System::new().ok()?, Pid::from_u32(process));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, wanted);
    system.process(process).map(|process| (Duration::from_millis(process.accumulated_cpu_time()), process.memory()))
}
