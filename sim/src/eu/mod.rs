//! The execution units: they run the threads of one walker on the bytes of one submission.
//!
//! `dispatch` starts the threads of each group and `group` gives them turns. They run the blocks that `code` decodes:
//! `alu` defines what an instruction computes, `flow` where lanes go, and `port` what a message does. `tuned` holds
//! faster handlers for the common cases, which must give the same bits.

mod address_space;
mod alu;
mod barrier;
mod channels;
mod code;
mod dispatch;
mod float;
mod flow;
mod group;
mod host_float;
mod junk;
mod lanes;
mod port;
#[cfg(test)]
mod tests;
mod thread;
mod tuned;
mod violation;
mod walker;

use std::sync::OnceLock;

pub use address_space::{AccessError, AddressSpace};
use code::{Code, Kernel, KernelCache};
use dispatch::Dispatch;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tuned::Tier;
pub use walker::{Control, Fault, Image, ImageState, ImageUse, Sampler, Scratch, Stats, Stop, Surface, Walker};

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
        self.run_at(if control.reference { Tier::Reference } else { Tier::best() }, walker, memory, control)
    }

    fn run_at(&self, tier: Tier, walker: &Walker, memory: &AddressSpace, control: &Control) -> Result<Stats, Stop> {
        let code = Code { device: walker.device, memory, kernel_address: walker.kernel_address };
        let dispatch = Dispatch::new(walker, memory, *control)
            .map_err(|violation| code.fault(0, walker.group_start, 0, *violation))?;
        let mut kernel = self.kernels.take(code, tier);
        let pool = if control.serial || dispatch.max_workers() == 1 { None } else { self.pool() };
        let stats = share_groups(&dispatch, &kernel, pool)?;
        if let Some(forms) = control.forms {
            kernel.newly_reached().for_each(|code| forms.note_code(code));
        }
        self.kernels.put(kernel);
        Ok(stats)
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

fn share_groups(dispatch: &Dispatch, kernel: &Kernel, pool: Option<&ThreadPool>) -> Result<Stats, Stop> {
    let Some(pool) = pool else { return dispatch.work(kernel, 0, 1) };
    let workers = dispatch.max_workers().min(pool.current_num_threads() + 1);
    let mut results = vec![Ok(Stats::default()); workers];
    pool.in_place_scope(|scope| {
        // The caller's share comes last, so that the others have started by then.
        for (worker, result) in results.iter_mut().enumerate().rev() {
            let mut work = move || *result = dispatch.work(kernel, worker, workers);
            if worker == 0 { work() } else { scope.spawn(move |_| work()) }
        }
    });
    // A worker that fails cancels the others, whose stop says nothing.
    results.sort_by_key(|result| *result == Err(Stop::Cancelled));
    results.into_iter().try_fold(Stats::default(), |mut total, stats| {
        total += stats?;
        Ok(total)
    })
}
