//! Walkers on their way to the EUs, and the kernel's hang check.
//!
//! A walker runs to its end at once. In the strict mode it waits for the next stall, and overlaps with its neighbours.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cruller_isa::commands::{GpgpuWalker, InterfaceDescriptor};
use cruller_isa::device::Generation::{Gen9, Gen11};
use cruller_notes::WalkerNotes;

use super::heaps::Heap;
use super::images::Bindings;
use super::{Halt, Run};
use crate::Rules;
use crate::engine::lock;
use crate::eu::{Budget, Control, Freshness, Scratch, Stats, Stop, Surface, Walker};

/// Work that cannot be preempted is reset once it has missed a heartbeat (Linux `Kconfig.profile`).
const HEARTBEAT: Duration = Duration::from_millis(2500);
/// For a whole batch (same).
const REQUEST_LIMIT: Duration = Duration::from_secs(20);
/// Each needs a decoded kernel of its own. More run in sets of this size, the last set first.
const OVERLAPPING_WALKERS: usize = 4;

/// A walker, with the state that may change before a stall.
pub struct Launch {
    pub command: GpgpuWalker,
    /// Of the command.
    pub address: u64,
    pub descriptor: InterfaceDescriptor,
    pub kernel_address: u64,
    pub payloads: Vec<Vec<u8>>,
    pub slm_bytes: u32,
    pub scratch: Scratch,
    /// Those that were written and that the sampler may not see.
    pub unseen_images: Vec<Range<u64>>,
    pub freshness: Freshness,
}

pub fn simd(command: &GpgpuWalker) -> u32 {
    8 << command.simd_size
}

pub fn thread_shape(command: &GpgpuWalker) -> [u32; 3] {
    [command.thread_width_max, command.thread_height_max, command.thread_depth_max].map(|n| n + 1)
}

/// The first ids, and those past the last.
pub fn groups(command: &GpgpuWalker) -> ([u32; 3], [u32; 3]) {
    ([command.start_x, command.start_y, command.start_z], [command.end_x, command.end_y, command.end_z])
}

impl Run<'_> {
    pub(super) fn start(&mut self, launch: Launch) -> Result<(), Halt> {
        self.flushes.walker_started();
        if !self.streamer.skips_kernels {
            self.launches.push(launch);
        }
        if self.caches.is_none() { self.finish_walkers() } else { Ok(()) }
    }

    pub(super) fn finish_walkers(&mut self) -> Result<(), Halt> {
        let launches = std::mem::take(&mut self.launches);
        for set in launches.rchunks(OVERLAPPING_WALKERS) {
            let notes = self.notes.next().cloned();
            let bindings: Vec<_> = set.iter().map(|launch| Bindings::new(self, launch)).collect();
            let tables: Vec<_> = bindings.iter().map(|bindings| |index| bindings.surface(index)).collect();
            let walker = |at: usize| self.walker(&set[at], &tables[at], &bindings[at]);
            let stats =
                self.execute_walkers(set, notes, &(0..set.len()).map(walker).collect::<Result<Vec<_>, _>>()?)?;
            let written_images: Vec<_> = bindings.into_iter().flat_map(Bindings::into_written).collect();
            self.flushes.images_written(written_images);
            for (launch, stats) in set.iter().zip(stats) {
                self.cycles += stats.cycles;
                let Some(file) = &self.streamer.stats else { continue };
                file.append(simd(&launch.command), stats)
                    .map_err(|error| Halt::Fault(format!("cannot write the statistics: {error}")))?;
            }
        }
        Ok(())
    }

    fn execute_walkers(
        &self,
        launches: &[Launch],
        notes: Option<Arc<WalkerNotes>>,
        walkers: &[Walker],
    ) -> Result<Vec<Stats>, Halt> {
        let (streamer, memory) = (self.streamer, &self.batch.memory);
        let budget = self.budget();
        // The strict mode mixes groups, and the observer takes them one by one.
        let observer = streamer.observer.as_ref().filter(|_| self.caches.is_none()).zip(notes);
        let observer = observer.map(|(observer, notes)| {
            lock(observer).start_walker(notes);
            observer
        });
        let control = Control {
            observer,
            cancel: Some(self.cancel),
            budget: Some(budget),
            is_timed: streamer.stats.is_some() || observer.is_some_and(|observer| lock(observer).needs_timing()),
            seed: streamer.strict.map_or(0, |seed| seed.wrapping_add(self.cycles << 32)),
            forms: streamer.forms.as_ref(),
        };
        let stats = match &self.caches {
            Some(caches) => streamer.units.run_strictly(walkers, memory, &control, caches),
            None => {
                streamer.units.run(&walkers[0], memory, &control).map(|stats| vec![stats]).map_err(|stop| (0, stop))
            }
        };
        if let Some(observer) = observer {
            let written = lock(observer).end_walker(walkers[0].simd, stats.as_ref().ok().map(|stats| stats[0]));
            written.map_err(|error| Halt::Fault(format!("cannot write the observer's journal: {error}")))?;
        }
        // While a walker runs, each host thread knows only a lower bound of its own share.
        let stats = stats.and_then(|stats| {
            let late = stats.iter().position(|it| it.cycles > budget.walker && Instant::now() >= budget.earliest);
            late.map_or(Ok(stats), |at| Err((at, Stop::OverBudget)))
        });
        stats.map_err(|(at, stop)| match stop {
            Stop::Cancelled => Halt::Cancelled,
            stop => Halt::InWalker(format!("GPGPU_WALKER at {:#x}: {stop}", launches[at].address)),
        })
    }

    /// Gen7 and 8 are never preempted, Gen9 between commands and Gen11 between groups (Linux `intel_workarounds.c`).
    fn budget(&self) -> Budget {
        let cycles = |time: Duration| time.as_micros() as u64 * u64::from(self.device.nominal_clock_mhz());
        let left_of = |time| cycles(time).saturating_sub(self.cycles);
        let walker = match self.generation {
            Gen11 => left_of(REQUEST_LIMIT),
            Gen9 => left_of(REQUEST_LIMIT).min(cycles(HEARTBEAT)),
            _ => left_of(HEARTBEAT),
        };
        Budget { thread: walker.min(cycles(HEARTBEAT)), walker, earliest: self.started + HEARTBEAT }
    }

    fn walker<'a>(
        &self,
        launch: &'a Launch,
        binding_table: &'a (dyn Fn(u8) -> Result<Surface, String> + Sync),
        images: &'a Bindings,
    ) -> Result<Walker<'a>, Halt> {
        let Launch { command, descriptor, .. } = launch;
        let (general_state_base, general_state_size) = self.heap(Heap::General)?;
        let (group_start, group_end) = groups(command);
        Ok(Walker {
            device: self.device,
            kernel_address: launch.kernel_address,
            instruction_base: self.heap(Heap::Instruction)?.0,
            simd: simd(command),
            group_start,
            group_end,
            thread_shape: thread_shape(command),
            right_mask: command.right_mask,
            bottom_mask: command.bottom_mask,
            payloads: launch.payloads.clone(),
            slm_bytes: launch.slm_bytes,
            slm_configured: self.has_local_memory(),
            barrier_enable: descriptor.barrier,
            scratch: Some(launch.scratch),
            retain_denormals: descriptor.keep_denormals,
            alternate_float_mode: descriptor.alternate_float_mode,
            general_state_base,
            general_state_size,
            stateless_bypasses_l3: self.bypasses_l3(self.image.heaps.stateless_mocs),
            binding_table,
            images,
            sampler_table: descriptor.sampler_state,
            all_rules: self.streamer.rules == Rules::All,
            freshness: launch.freshness,
        })
    }
}
