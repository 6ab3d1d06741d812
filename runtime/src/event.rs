//! The progress of one command. Its dependencies live in the scheduler, so an event keeps no other alive.

use crate::callbacks::CallbackThread;
use crate::trace::Traced;
use crate::{Priority, lock};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Queued,
    Submitted,
    Running,
    Complete,
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The GPU or the kernel driver lost this command, or one that it waited for.
    Device,
    /// An assert failed in this launch.
    Assert,
    /// The application ended this user event with a negative status.
    User(i32),
    /// The command waited, directly or not, for a user event or an assert that failed.
    Dependency,
}

impl Status {
    pub fn has_ended(self) -> bool {
        self >= Self::Complete
    }

    pub fn failure(self) -> Option<Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

impl Failure {
    /// How a command fails that waited for one that failed like this.
    pub(crate) fn inherited(self) -> Self {
        if self == Self::Device { self } else { Self::Dependency }
    }
}

/// Nanoseconds on the device's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// Set while a queue has lost a command and the application has not been told. Meanwhile its new commands fail too:
/// otherwise a read that follows a hung kernel would return stale bytes with success.
#[derive(Default)]
pub(crate) struct UnreportedLoss(AtomicBool);

impl UnreportedLoss {
    pub fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}

pub(crate) type EventId = u64;

type StatusCallback = Box<dyn FnOnce(Status) + Send>;

pub struct Event {
    pub(crate) id: EventId,
    pub(crate) is_profiled: bool,
    /// Names the scheduler that has it.
    pub(crate) priority: Priority,
    queue_loss: Option<Arc<UnreportedLoss>>,
    thread: CallbackThread,
    state: Mutex<State>,
}

struct State {
    status: Status,
    times: Times,
    /// Of a profiled command that is done in two.
    first_step: Option<Arc<Event>>,
    traced: Option<Box<Traced>>,
    callbacks: Vec<(Status, StatusCallback)>,
    /// The driver's own, for its end.
    followers: Vec<(CallbackThread, StatusCallback)>,
}

impl Event {
    pub(crate) fn user(thread: CallbackThread, priority: Priority) -> Arc<Self> {
        Self::new(thread, priority, Status::Submitted, None, None)
    }

    /// A command is profiled if it has a time of queueing.
    pub(crate) fn of_command(
        thread: CallbackThread,
        priority: Priority,
        loss: Arc<UnreportedLoss>,
        queued: Option<u64>,
    ) -> Arc<Self> {
        Self::new(thread, priority, Status::Queued, Some(loss), queued)
    }

    fn new(
        thread: CallbackThread,
        priority: Priority,
        status: Status,
        queue_loss: Option<Arc<UnreportedLoss>>,
        queued: Option<u64>,
    ) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let times = Times { queued: queued.unwrap_or(0), ..Times::default() };
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            is_profiled: queued.is_some(),
            priority,
            queue_loss,
            thread,
            state: Mutex::new(State {
                status,
                times,
                first_step: None,
                traced: None,
                callbacks: Vec::new(),
                followers: Vec::new(),
            }),
        })
    }

    pub(crate) fn status(&self) -> Status {
        lock(&self.state).status
    }

    /// The status, for passing on to the application.
    pub fn observe(&self) -> Status {
        let status = self.status();
        if status == Status::Failed(Failure::Device) {
            self.set_queue_loss(false);
        }
        status
    }

    /// The times of a profiled command that has completed.
    pub fn times(&self) -> Option<Times> {
        let state = lock(&self.state);
        let start = state.first_step.as_ref().and_then(|first| first.times()).unwrap_or(state.times);
        let is_wanted = self.is_profiled && !state.traced.as_ref().is_some_and(|traced| traced.is_hidden);
        (is_wanted && state.status == Status::Complete).then_some(Times { ended: state.times.ended, ..start })
    }

    /// For a profiled command that has yet to be scheduled.
    pub(crate) fn trace(&self, traced: Traced) {
        lock(&self.state).traced = Some(Box::new(traced));
    }

    /// Makes the times cover `first` too, which this command waits for.
    pub(crate) fn with_first_step(self: Arc<Self>, first: Arc<Self>) -> Arc<Self> {
        lock(&self.state).first_step = self.is_profiled.then_some(first);
        self
    }

    /// Calls `callback` once the event has reached `wanted`, with that status, or has failed, with the failure.
    pub fn on_status(&self, wanted: Status, callback: impl FnOnce(Status) + Send + 'static) {
        let mut state = lock(&self.state);
        if state.status < wanted {
            state.callbacks.push((wanted, Box::new(callback)));
        } else {
            drop(state);
            callback(reported(self.observe(), wanted));
        }
    }

    /// Has `thread` call `follower` once the event has ended. This does not count as telling the application.
    pub(crate) fn on_end(&self, thread: CallbackThread, follower: impl FnOnce(Status) + Send + 'static) {
        let mut state = lock(&self.state);
        match state.status {
            status if status.has_ended() => thread.post(Box::new(move || follower(status))),
            _ => state.followers.push((thread, Box::new(follower))),
        }
    }

    pub(crate) fn follows_unreported_loss(&self) -> bool {
        self.queue_loss.as_ref().is_some_and(|loss| loss.0.load(Ordering::Relaxed))
    }

    fn set_queue_loss(&self, is_unreported: bool) {
        if let Some(loss) = &self.queue_loss {
            loss.0.store(is_unreported, Ordering::Relaxed);
        }
    }

    pub(crate) fn record(&self, update: impl FnOnce(&mut Times)) {
        if self.is_profiled {
            update(&mut lock(&self.state).times);
        }
    }

    /// Moves forward to `status`, and posts the callbacks that waited for it.
    pub(crate) fn advance(&self, status: Status) {
        let mut state = lock(&self.state);
        if let Some(traced) = state.traced.as_ref().filter(|_| status == Status::Complete && state.status < status) {
            traced.write(state.times);
        }
        state.status = state.status.max(status);
        let due: Vec<_> = state.callbacks.extract_if(.., |(wanted, _)| *wanted <= status).collect();
        if status == Status::Failed(Failure::Device) && due.is_empty() {
            self.set_queue_loss(true);
        }
        for (wanted, callback) in due {
            self.thread.post(Box::new(move || callback(reported(status, wanted))));
        }
        for (thread, follower) in state.followers.extract_if(.., |_| status.has_ended()) {
            thread.post(Box::new(move || follower(status)));
        }
    }
}

/// Drops the items whose events have ended only before the list would grow, which keeps the cost of each constant.
pub(crate) fn push_pruning<T>(list: &mut Vec<T>, item: T, event_of: fn(&T) -> &Arc<Event>) {
    if list.len() == list.capacity() {
        list.retain(|item| !event_of(item).status().has_ended());
        list.reserve(list.len());
    }
    list.push(item);
}

fn reported(status: Status, wanted: Status) -> Status {
    if status.failure().is_some() { status } else { wanted }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_of_two_steps_starts_with_the_first() {
        let thread = CallbackThread::start().unwrap();
        let [first, second] = [10, 20].map(|queued| {
            let event = Event::of_command(thread.clone(), Priority::Medium, Arc::default(), Some(queued));
            event.record(|times| {
                *times = Times { queued, submitted: queued + 1, started: queued + 2, ended: queued + 3 }
            });
            event.advance(Status::Complete);
            event
        });
        assert_eq!(
            second.with_first_step(first).times(),
            Some(Times { queued: 10, submitted: 11, started: 12, ended: 23 })
        );
    }
}
