//! Command queues. A queue only adds edges to its context's dependency graph.

use crate::command::Work;
use crate::event::{UnreportedLoss, push_pruning};
use crate::trace::{self, Traced};
use crate::{Command, Context, Device, Error, Event, Failure, Priority, Result, lock};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueMode {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// Both wait for their wait list, or for all earlier commands if it is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncPoint {
    Marker,
    /// Also holds back all later commands.
    Barrier,
}

pub struct Queue {
    /// Its name in a trace.
    number: u64,
    context: Arc<Context>,
    priority: Priority,
    loss: Arc<UnreportedLoss>,
    order: Mutex<Order>,
}

struct Order {
    mode: QueueMode,
    /// The command that every later one waits for: the last barrier, or in order the last command.
    gate: Option<Arc<Event>>,
    /// The commands that the gate may not have waited for.
    loose: Vec<Arc<Event>>,
}

impl Order {
    fn all(&self) -> Vec<Arc<Event>> {
        self.gate.iter().chain(&self.loose).cloned().collect()
    }
}

impl Queue {
    pub fn new(context: Arc<Context>, mode: QueueMode, priority: Priority) -> Result<Self> {
        context.start_scheduler(priority)?;
        let order = Mutex::new(Order { mode, gate: None, loose: Vec::new() });
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Ok(Self { number: COUNT.fetch_add(1, Ordering::Relaxed), context, priority, loss: Arc::default(), order })
    }

    /// Has `work` fill a queue in a context of its own, and waits for that. It fails if the last command does.
    pub(crate) fn run_alone<T>(device: &Arc<Device>, work: impl FnOnce(&Context, &Self) -> Result<T>) -> Result<T> {
        let (sender, causes) = mpsc::channel();
        let context = Context::new(device.clone(), move |cause| _ = sender.send(cause))?;
        let queue = Self::new(context.clone(), QueueMode { out_of_order: false, profiling: false }, Priority::Medium)?;
        let result = work(&context, &queue)?;
        context
            .wait(&queue.pending())
            .or(queue.finish())
            .map_or(Ok(result), |_| Err(causes.recv().unwrap_or(Error::Bug)))
    }

    pub fn mode(&self) -> QueueMode {
        lock(&self.order).mode
    }

    /// Returns the mode that it replaces. A queue that turns in-order waits for all that it has been given.
    pub fn change_mode(&self, change: impl FnOnce(QueueMode) -> QueueMode) -> QueueMode {
        let mut order = lock(&self.order);
        let old = order.mode;
        order.mode = change(old);
        old
    }

    pub fn enqueue(&self, command: Command, wait_list: &[Arc<Event>]) -> Result<Arc<Event>> {
        let is_idle = || lock(&self.order).gate.iter().chain(wait_list).all(|event| event.status().has_ended());
        let Context { device, unified, .. } = &*self.context;
        let name = device.trace.get().map(|_| trace::name_of(&command).to_owned()).unwrap_or_default();
        let blocks = unified.used_by(&command);
        let (first, command) = command.staged(&self.context)?;
        let first = first.map(|first| first.into_work(device, || false)).transpose()?;
        let work = command.into_work(device, is_idle)?;
        let event = match first.map(|first| self.add(first, wait_list, None, &name)) {
            Some(first) => self.add(work, std::slice::from_ref(&first), None, &name).with_first_step(first),
            None => self.add(work, wait_list, None, &name),
        };
        unified.note_user(&event, blocks);
        Ok(event)
    }

    pub fn enqueue_sync_point(&self, point: SyncPoint, wait_list: &[Arc<Event>]) -> Arc<Event> {
        self.add(Work::Nothing, wait_list, Some(point), if point == SyncPoint::Marker { "marker" } else { "barrier" })
    }

    fn add(&self, work: Work, wait_list: &[Arc<Event>], point: Option<SyncPoint>, name: &str) -> Arc<Event> {
        let (Context { device, callbacks, .. }, scheduler) = (&*self.context, self.context.scheduler(self.priority));
        let wait_list: &Vec<_> = &wait_list.iter().map(|event| self.context.event_for(self.priority, event)).collect();
        let mut order = lock(&self.order);
        let QueueMode { out_of_order, profiling } = order.mode;
        let event = Event::of_command(
            callbacks.clone(),
            self.priority,
            self.loss.clone(),
            (profiling || device.trace.get().is_some()).then(|| device.clock.now()),
        );
        if let Some(journal) = device.trace.get().cloned() {
            event.trace(Traced { journal, queue: self.number, name: name.to_owned(), is_hidden: !profiling });
        }
        if !out_of_order || point.is_some() && wait_list.is_empty() {
            scheduler.add(event.clone(), work, wait_list, &order.all());
            order.loose.clear();
        } else {
            scheduler.add(event.clone(), work, wait_list, order.gate.as_slice());
        }
        if !out_of_order || point == Some(SyncPoint::Barrier) {
            order.gate = Some(event.clone());
        } else {
            push_pruning(&mut order.loose, event.clone(), |event| event);
        }
        drop(order);
        scheduler.run_ready();
        event
    }

    pub fn flush(&self) {
        self.context.scheduler(self.priority).flush();
    }

    /// Once these have ended, so has every command.
    pub fn pending(&self) -> Vec<Arc<Event>> {
        lock(&self.order).all()
    }

    /// Sleeps until every command has ended. Fails if one was lost and the application has not heard of it.
    pub fn finish(&self) -> Option<Failure> {
        self.context.sleep_until_ended(&self.pending());
        self.loss.take().then_some(Failure::Device)
    }
}
