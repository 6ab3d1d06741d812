//! A context: one device, and for each priority one order for all the work of its queues.

use crate::callbacks::CallbackThread;
use crate::scheduler::{Report, Scheduler};
use crate::{Device, Error, Event, Failure, Priority, Result, UnifiedMemory, lock};
use std::sync::{Arc, Mutex, OnceLock};

pub struct Context {
    pub device: Arc<Device>,
    pub unified: UnifiedMemory,
    /// By priority. The medium one starts with the context, and another with its first queue.
    schedulers: [OnceLock<Arc<Scheduler>>; 3],
    /// Tells a scheduler of the end of another's event, with no lock held and whatever the application's callbacks do.
    relay: Mutex<Option<CallbackThread>>,
    report: Report,
    pub(crate) callbacks: CallbackThread,
}

impl Context {
    /// `report` hears, on the callback thread, why commands failed after they were enqueued.
    pub fn new(device: Arc<Device>, report: impl Fn(Error) + Send + Sync + 'static) -> Result<Arc<Self>> {
        let callbacks = CallbackThread::start()?;
        let (thread, report) = (callbacks.clone(), Arc::new(report));
        let report_later = move |error| {
            let report = report.clone();
            thread.post(Box::new(move || report(error)));
        };
        let (unified, schedulers, relay) = Default::default();
        let context = Self { device, unified, schedulers, relay, report: Arc::new(report_later), callbacks };
        context.start_scheduler(Priority::Medium).map(|()| Arc::new(context))
    }

    pub(crate) fn start_scheduler(&self, priority: Priority) -> Result<()> {
        let (mut relay, slot) = (lock(&self.relay), &self.schedulers[priority as usize]);
        if priority != Priority::Medium && relay.is_none() {
            *relay = Some(CallbackThread::start()?);
        }
        if slot.get().is_none() {
            let scheduler = Scheduler::start(self.device.clone(), priority, self.report.clone())?;
            slot.get_or_init(|| scheduler);
        }
        Ok(())
    }

    pub(crate) fn scheduler(&self, priority: Priority) -> &Scheduler {
        self.schedulers[priority as usize].get().expect("it has been started")
    }

    /// An event that ends as this one does, and that commands of this priority can wait for.
    pub(crate) fn event_for(self: &Arc<Self>, priority: Priority, event: &Arc<Event>) -> Arc<Event> {
        if event.priority == priority || event.status().has_ended() {
            return event.clone();
        }
        let relay = lock(&self.relay).clone().expect("two schedulers have a relay");
        let stand_in = self.user_event_at(priority);
        let (context, own) = (self.clone(), stand_in.clone());
        event.on_end(relay, move |status| _ = context.end_user_event(&own, status.failure()));
        self.scheduler(event.priority).flush();
        stand_in
    }

    /// Once `event` has ended, the callback thread calls `work` unless it failed, and then ends the user event `done`.
    pub fn call_after(self: Arc<Self>, event: &Event, done: Arc<Event>, work: impl FnOnce() + Send + 'static) {
        event.on_end(self.callbacks.clone(), move |status| {
            if status.failure().is_none() {
                work();
            }
            self.end_user_event(&done, None);
        });
    }

    pub fn user_event(&self) -> Arc<Event> {
        self.user_event_at(Priority::Medium)
    }

    fn user_event_at(&self, priority: Priority) -> Arc<Event> {
        let event = Event::user(self.callbacks.clone(), priority);
        self.scheduler(priority).add_user_event(event.clone());
        event
    }

    /// Ends a user event. Returns false if it had ended already.
    pub fn end_user_event(&self, event: &Event, failure: Option<Failure>) -> bool {
        self.scheduler(event.priority).end_user_event(event, failure)
    }

    pub fn sleep_until_ended(&self, events: &[Arc<Event>]) {
        events
            .chunk_by(|a, b| a.priority == b.priority)
            .for_each(|alike| self.scheduler(alike[0].priority).wait(alike));
    }

    /// Sleeps until all these events of this context have ended, and returns the first failure among them.
    pub fn wait(&self, events: &[Arc<Event>]) -> Option<Failure> {
        self.sleep_until_ended(events);
        events.iter().map(|event| event.observe().failure()).fold(None, Option::or)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.schedulers.iter().filter_map(OnceLock::get).for_each(|scheduler| scheduler.close());
    }
}
