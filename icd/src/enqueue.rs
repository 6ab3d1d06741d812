//! What all `clEnqueue*` calls share: the queue, the wait list, the event and blocking.

use crate::context::Context;
use crate::error::{Result, ensure, error};
use crate::event::{self, Event};
use crate::object::Object;
use crate::queue::Queue;
use crate::raw::{Handle, Out};
use cruller_runtime::{self as runtime, Command, Failure, SyncPoint};
use opencl_sys::*;
use std::sync::Arc;

pub struct Enqueue<'a> {
    pub queue: &'a Object<Queue>,
    wait_list: Vec<Arc<runtime::Event>>,
    event_out: Out<'a, Handle>,
}

impl<'a> Enqueue<'a> {
    pub fn new(queue: &'a Object<Queue>, wait_list: &[&Object<Event>], event_out: Out<'a, Handle>) -> Result<Self> {
        Ok(Self { queue, wait_list: event::of_context(&queue.context, wait_list)?, event_out })
    }

    /// `what` is an object of `context` that the command uses.
    pub fn check_context(&self, context: &Object<Context>, what: &str) -> Result<()> {
        self.queue.check_context(context, what)
    }

    /// The wait list, and the commands that the queue has been given.
    pub fn all_before(&self) -> Vec<Arc<runtime::Event>> {
        [self.wait_list.clone(), self.queue.runtime.pending()].concat()
    }

    pub fn command(self, kind: cl_command_type, command: Command) -> Result<()> {
        self.command_blocking_if(CL_FALSE, kind, command)
    }

    pub fn command_blocking_if(self, blocking: cl_bool, kind: cl_command_type, command: Command) -> Result<()> {
        let event = self.queue.runtime.enqueue(command, &self.wait_list)?;
        if blocking != CL_FALSE {
            match self.queue.context.runtime.wait(std::slice::from_ref(&event)) {
                None => {}
                Some(Failure::Device) if self.wait_list.iter().all(|event| event.observe().failure().is_none()) => {
                    return Err(error!(CL_OUT_OF_RESOURCES, "the GPU did not finish an earlier command of the queue"));
                }
                Some(_) => {
                    return Err(error!(
                        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                        "an event that it waits for failed"
                    ));
                }
            }
        }
        self.hand_out(kind, event);
        Ok(())
    }

    /// A command that calls `work` on the callback thread, unless something that it waits for fails.
    pub fn callback(self, kind: cl_command_type, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let (queue, context) = (&self.queue.runtime, self.queue.context.runtime.clone());
        let (turn, done) = (queue.enqueue(Command::Nothing, &self.wait_list)?, context.user_event());
        let event = queue.enqueue(Command::Nothing, &[turn.clone(), done.clone()])?;
        context.call_after(&turn, done, work);
        self.hand_out(kind, event);
        Ok(())
    }

    pub fn sync_point(self, point: SyncPoint) -> Result<()> {
        let event = self.queue.runtime.enqueue_sync_point(point, &self.wait_list);
        self.hand_out(if point == SyncPoint::Marker { CL_COMMAND_MARKER } else { CL_COMMAND_BARRIER }, event);
        Ok(())
    }

    fn hand_out(mut self, command: cl_command_type, runtime: Arc<runtime::Event>) {
        if self.event_out.is_wanted() {
            let context = &self.queue.context;
            let event = Event { runtime, command, queue: Some(self.queue.hold()), context: context.clone() };
            self.event_out.set(context.object(event).retain());
        }
    }
}

/// `clEnqueueMarker` of OpenCL 1.0.
pub fn marker(queue: &Object<Queue>, event_out: Out<Handle>) -> Result<()> {
    ensure!(event_out.is_wanted(), CL_INVALID_VALUE, "the pointer for the event is null");
    Enqueue::new(queue, &[], event_out)?.sync_point(SyncPoint::Marker)
}

/// `clEnqueueBarrier` of OpenCL 1.0.
pub fn barrier(queue: &Object<Queue>) -> Result<()> {
    Enqueue::new(queue, &[], Out::unwanted())?.sync_point(SyncPoint::Barrier)
}

pub fn wait_for_events(queue: &Object<Queue>, events: &[&Object<Event>]) -> Result<()> {
    ensure!(!events.is_empty(), CL_INVALID_VALUE, "the list of events is empty");
    Enqueue::new(queue, events, Out::unwanted())?.sync_point(SyncPoint::Barrier)
}
