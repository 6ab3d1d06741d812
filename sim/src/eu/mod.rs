//! The execution units: they run the threads of one walker on the bytes of one submission.
//!
//! `dispatch` starts the threads of each group and `group` gives them turns. They run the blocks that `code` decodes:
//! `alu` defines what an instruction computes, `flow` where lanes go, and `port` what a message does. `tuned` holds
//! faster handlers for the common cases, which must give the same bits. `timing`, `strict` and `observe` watch them on
//! request.

#[allow(unsafe_code, reason = "memory that the driver shares with the GPU")]
mod address_space;
mod alu;
mod barrier;
mod channels;
mod code;
mod dispatch;
mod float;
mod flow;
mod group;
#[allow(unsafe_code, reason = "the host's control register")]
mod host_float;
mod junk;
mod lanes;
mod observe;
mod port;
mod strict;
#[cfg(test)]
#[allow(unsafe_code, reason = "they map their own memory")]
mod tests;
mod thread;
mod timing;
#[allow(unsafe_code, reason = "instructions that the host may lack")]
mod tuned;
mod violation;
mod walker;

use std::sync::{Mutex, OnceLock};

pub use address_space::{AccessError, AddressSpace};
use code::{Code, Handling, Kernel, KernelCache};
use dispatch::{Dispatch, Tally, Watch};
pub use observe::Observer;
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use strict::{Cache, Caches, Freshness};
use tuned::Tier;
use violation::Violation;
pub use walker::{Budget, Control, Fault, Image, ImageState, ImageUse, Sampler, Scratch, Stats, Stop, Surface, Walker};

use crate::engine::lock;

/// All EUs of one GPU. Keep one for the life of the device: it holds the decoded kernels and the host threads.
#[derive(Default)]
pub struct ExecutionUnits {
    kernels: KernelCache,
    /// Helps the calling thread. It is private, since the application may use rayon's global pool.
    pool: OnceLock<Option<ThreadPool>>,
}

impl ExecutionUnits {
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs every group of `walker` to its end. Decoded code is reused only while its bytes are unchanged.
    pub fn run(&self, walker: &Walker, memory: &AddressSpace, control: &Control) -> Result<Stats, Stop> {
        self.run_at(Tier::best(), walker, memory, control)
    }

    fn run_at(&self, tier: Tier, walker: &Walker, memory: &AddressSpace, control: &Control) -> Result<Stats, Stop> {
        let (dispatch, kernel) = self.prepare(tier, walker, memory, control)?;
        let pool = if dispatch.max_workers() == 1 || control.observer.is_some() { None } else { self.pool() };
        let tally = share_groups(&dispatch, &kernel, &Watch::new(control), pool)?;
        Ok(self.conclude(walker, kernel, tally, control))
    }

    /// Runs walkers that no stall separates in the strict mode. An error says which one stopped.
    pub fn run_strictly(
        &self,
        walkers: &[Walker],
        memory: &AddressSpace,
        control: &Control,
        caches: &Mutex<Caches>,
    ) -> Result<Vec<Stats>, (usize, Stop)> {
        let prepare = |(at, walker)| self.prepare(Tier::best(), walker, memory, control).map_err(|stop| (at, stop));
        let prepared = walkers.iter().enumerate().map(prepare).collect::<Result<Vec<_>, _>>()?;
        let tallies = strict::interleave(&prepared, memory, caches, &Watch::new(control), control.seed)?;
        let conclude = |(at, ((dispatch, mut kernel), tally)): (usize, ((Dispatch, Kernel), Tally))| {
            let (code, walker) = (dispatch.code, dispatch.walker);
            for (offset, bytes) in kernel.extents() {
                let addresses = code.address(offset)..code.address(offset) + bytes as u64;
                let fresh = lock(caches).check_read(Cache::Instruction, walker.freshness, addresses);
                fresh.map_err(|rule| (at, code.fault(offset, walker.group_start, 0, *Violation::new(rule))))?;
            }
            Ok(self.conclude(walker, kernel, tally, control))
        };
        prepared.into_iter().zip(tallies).enumerate().map(conclude).collect()
    }

    fn prepare<'a>(
        &self,
        tier: Tier,
        walker: &'a Walker,
        memory: &'a AddressSpace,
        control: &Control<'a>,
    ) -> Result<(Dispatch<'a>, Kernel), Stop> {
        let code = Code { device: walker.device, memory, kernel_address: walker.kernel_address };
        let dispatch = Dispatch::new(walker, memory, *control)
            .map_err(|violation| code.fault(0, walker.group_start, 0, *violation))?;
        Ok((dispatch, self.kernels.take(code, Handling { tier, has_exact_math: !walker.all_rules })))
    }

    fn conclude(&self, walker: &Walker, mut kernel: Kernel, tally: Tally, control: &Control) -> Stats {
        if let Some(forms) = control.forms {
            kernel.newly_reached().for_each(|code| forms.note_code(code));
        }
        self.kernels.put(kernel);
        Stats { cycles: tally.load.cycles(walker), ..tally.stats }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let helpers = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
            let builder =
                ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("cruller-eu-{index}"));
            (helpers != 0).then(|| builder.build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }
}

fn share_groups(dispatch: &Dispatch, kernel: &Kernel, watch: &Watch, pool: Option<&ThreadPool>) -> Result<Tally, Stop> {
    let Some(pool) = pool else { return dispatch.work(kernel, watch, 0, 1) };
    let workers = dispatch.max_workers().min(pool.current_num_threads() + 1);
    let mut results = vec![Ok(Tally::default()); workers];
    pool.in_place_scope(|scope| {
        // The caller's share comes last, so that the others have started by then.
        for (worker, result) in results.iter_mut().enumerate().rev() {
            let mut work = move || *result = dispatch.work(kernel, watch, worker, workers);
            if worker == 0 { work() } else { scope.spawn(move |_| work()) }
        }
    });
    // A worker that fails cancels the others, whose stop says nothing.
    results.sort_by_key(|result| *result == Err(Stop::Cancelled));
    results.into_iter().try_fold(Tally::default(), |mut total, tally| {
        let Tally { stats, load } = tally?;
        total.stats += stats;
        total.load.add(&load);
        Ok(total)
    })
}
