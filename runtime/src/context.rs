//! A context: one device, and one order for all the work of its queues.

use crate::callbacks::CallbackThread;
use crate::scheduler::Scheduler;
use crate::{Device, Error, Event, Failure, Result};
use std::sync::Arc;

pub struct Context {
    pub device: Arc<Device>,
    pub(crate) scheduler: Arc<Scheduler>,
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
        let scheduler = Scheduler::start(device.clone(), Box::new(report_later))?;
        Ok(Arc::new(Self { device, scheduler, callbacks }))
    }

    pub fn user_event(&self) -> Arc<Event> {
        let event = Event::user(self.callbacks.clone());
        self.scheduler.add_user_event(event.clone());
        event
    }

    /// Ends a user event. Returns false if it had ended already.
    pub fn end_user_event(&self, event: &Event, failure: Option<Failure>) -> bool {
        self.scheduler.end_user_event(event, failure)
    }

    pub fn sleep_until_ended(&self, events: &[Arc<Event>]) {
        self.scheduler.wait(events);
    }

    /// Sleeps until all these events of this context have ended, and returns the first failure among them.
    pub fn wait(&self, events: &[Arc<Event>]) -> Option<Failure> {
        self.sleep_until_ended(events);
        events.iter().map(|event| event.observe().failure()).fold(None, Option::or)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}
