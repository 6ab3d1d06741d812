//! Starts a context's commands of one priority as they become ready, and ends them.
//!
//! Whichever thread makes a command ready starts it. One thread at a time sleeps on the oldest batch and retires it: one
//! that has to wait for it anyway, or else the context's own.

mod graph;

use crate::command::{HostWork, Work};
use crate::gpu::Ring;
use crate::{Device, Error, Event, Failure, Priority, Result, Status, lock};
use graph::{Graph, Ready};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Waking a thread costs more than all the rest of a launch. So while the application waits for its own batches, the
/// retiring thread is not told of a new one, and looks by itself after this long.
const DOZE: Duration = Duration::from_millis(1);

pub(crate) type Report = Arc<dyn Fn(Error) + Send + Sync>;

pub(crate) struct Scheduler {
    device: Arc<Device>,
    report: Report,
    state: Mutex<State>,
    /// Wakes those who wait for events, or for room in the ring.
    progress: Condvar,
    /// Wakes the retiring thread.
    work_to_retire: Condvar,
}

struct State {
    graph: Graph,
    ring: Ring,
    /// Threads that sleep on `progress`. With none, waking them would be a wasted system call.
    sleepers: usize,
    retirer: Retirer,
    /// Some thread sleeps on the oldest batch.
    is_watched: bool,
    /// The application has waited for a batch since the retiring thread last lay down.
    was_awaited: bool,
    is_closed: bool,
}

/// What the context's own thread is doing.
#[derive(Clone, Copy)]
enum Retirer {
    Awake,
    Dozing,
    Asleep,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Scheduler {
    pub fn start(device: Arc<Device>, priority: Priority, report: Report) -> Result<Arc<Self>> {
        let state = State {
            graph: Graph::default(),
            ring: Ring::new(device.clone(), priority),
            sleepers: 0,
            retirer: Retirer::Awake,
            is_watched: false,
            was_awaited: false,
            is_closed: false,
        };
        let (progress, work_to_retire) = Default::default();
        let scheduler = Arc::new(Self { device, report, state: Mutex::new(state), progress, work_to_retire });
        let shared = scheduler.clone();
        let retire = move || while shared.abandoning_on_panic(|| shared.retire_until_closed()).is_none() {};
        std::thread::Builder::new().name("cruller-retire".into()).spawn(retire).map_err(Error::Thread)?;
        Ok(scheduler)
    }

    /// Lets the retiring thread end once the ring is empty.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.work_to_retire.notify_one();
    }

    /// The caller goes on to [`Self::run_ready`].
    pub fn add(&self, event: Arc<Event>, work: Work, wait_list: &[Arc<Event>], predecessors: &[Arc<Event>]) {
        lock(&self.state).graph.add(event, Some(work), wait_list, predecessors);
    }

    pub fn run_ready(&self) {
        self.abandoning_on_panic(|| {
            let mut state = self.advance(lock(&self.state));
            while state.ring.is_full() {
                state = self.sleep(state);
            }
        });
    }

    pub fn add_user_event(&self, event: Arc<Event>) {
        lock(&self.state).graph.add(event, None, &[], &[]);
    }

    pub fn end_user_event(&self, event: &Event, failure: Option<Failure>) -> bool {
        {
            let graph = &mut lock(&self.state).graph;
            if !graph.contains(event) {
                return false;
            }
            if let Some(failure) = failure {
                graph.doom(event.id, failure);
            }
            graph.end(event);
        }
        self.run_ready();
        true
    }

    pub fn flush(&self) {
        let mut state = lock(&self.state);
        state.ring.submit();
        // An application that flushes may go on to poll, or to expect a callback.
        self.call_retirer(&mut state, true);
    }

    pub fn wait(&self, events: &[Arc<Event>]) {
        self.abandoning_on_panic(|| {
            let mut state = lock(&self.state);
            for event in events {
                while state.graph.contains(event) {
                    state.ring.submit();
                    let may_retire = state.graph.waiter_may_retire(event);
                    state.was_awaited |= may_retire;
                    state = if may_retire && !state.is_watched {
                        self.retire_oldest(state)
                    } else {
                        self.call_retirer(&mut state, true);
                        self.sleep(state)
                    };
                }
            }
        });
    }

    /// Sees to it that the oldest batch will be retired.
    fn call_retirer(&self, state: &mut State, is_urgent: bool) {
        let needs_waking = match state.retirer {
            Retirer::Awake => false,
            Retirer::Dozing => is_urgent,
            Retirer::Asleep => true,
        };
        if needs_waking && !state.is_watched && state.ring.batches_in_flight() > 0 {
            state.retirer = Retirer::Awake;
            self.work_to_retire.notify_one();
        }
    }

    fn sleep<'a>(&self, mut state: Guard<'a>) -> Guard<'a> {
        state.sleepers += 1;
        let mut state = self.progress.wait(state).unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        state
    }

    /// Starts every command that is ready. Host work runs with the lock released.
    fn advance<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        let mut host_work = std::collections::VecDeque::new();
        loop {
            while let Some(ready) = state.graph.next_ready() {
                host_work.extend(self.begin(&mut state, ready));
            }
            if state.ring.batches_in_flight() == 0 {
                state.ring.submit();
            }
            let is_urgent = state.ring.has_several_batches() || state.sleepers > 0;
            self.call_retirer(&mut state, is_urgent);
            if state.sleepers > 0 {
                self.progress.notify_all();
            }
            let Some((event, work)) = host_work.pop_front() else { return state };
            drop(state);
            self.run_on_host(&event, || work.run());
            state = lock(&self.state);
            state.graph.end(&event);
        }
    }

    /// Puts a command in the ring, or ends it, or returns it as host work.
    fn begin(&self, state: &mut State, ready: Ready) -> Option<(Arc<Event>, HostWork)> {
        let Ready { event, work, is_doomed, follows_ring } = ready;
        let (awaited, launches) = match work {
            Work::Host(work) if !is_doomed => return Some((event, work)),
            Work::Gpu(launches) if !is_doomed => (Vec::new(), launches),
            Work::AwaitWriters(allocations) if !is_doomed => (allocations, Vec::new()),
            _ if follows_ring => Default::default(),
            work => {
                drop(work);
                self.run_on_host(&event, || ());
                state.graph.end(&event);
                return None;
            }
        };
        match state.ring.await_writers(&awaited).and_then(|()| state.ring.run(&event, launches)) {
            Ok(()) if is_doomed => {}
            Ok(()) => state.graph.entered_ring(&event),
            Err(error) => {
                (self.report)(error);
                state.graph.doom(event.id, Failure::Device);
                if !state.ring.end_with_last_batch(&event) {
                    state.graph.end(&event);
                }
            }
        }
        None
    }

    fn run_on_host(&self, event: &Event, work: impl FnOnce()) {
        event.record(|times| {
            times.submitted = self.device.clock.now();
            times.started = times.submitted;
        });
        event.advance(Status::Running);
        work();
        event.record(|times| times.ended = self.device.clock.now());
    }

    /// Sleeps until the oldest batch has ended, and starts what it blocked. No other thread may be watching it.
    fn retire_oldest<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        let fence = state.ring.oldest_fence().expect("a batch is in flight");
        state.is_watched = true;
        drop(state);
        let outcome = fence.wait();
        let failed_asserts: Vec<_> = fence.failed_asserts().collect();
        let mut state = lock(&self.state);
        state.is_watched = false;
        for (id, reports) in failed_asserts {
            state.graph.doom(id, Failure::Assert);
            (self.report)(Error::Assert(reports));
        }
        let retired = state.ring.retire(&fence, outcome);
        retired.lost.iter().for_each(|&id| state.graph.doom(id, Failure::Device));
        retired.cause.into_iter().for_each(&*self.report);
        retired.ended.iter().for_each(|event| state.graph.end(event));
        self.advance(state)
    }

    fn retire_until_closed(&self) {
        let mut state = lock(&self.state);
        loop {
            state.retirer = Retirer::Awake;
            if state.ring.batches_in_flight() > 0 && !state.is_watched {
                state = self.retire_oldest(state);
            } else if state.is_closed {
                // A thread that waits holds the context, so none is watching.
                return;
            } else if std::mem::take(&mut state.was_awaited) {
                state.retirer = Retirer::Dozing;
                state = self.work_to_retire.wait_timeout(state, DOZE).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                state.retirer = Retirer::Asleep;
                state = self.work_to_retire.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// After a bug has stopped `step` half way, commands would wait for ever. They fail instead.
    fn abandoning_on_panic<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(step));
        if result.is_err() {
            let mut state = lock(&self.state);
            state.ring = Ring::new(self.device.clone(), state.ring.priority);
            state.is_watched = false;
            state.graph.abandon();
            (self.report)(Error::Bug);
            self.progress.notify_all();
        }
        result.ok()
    }
}
