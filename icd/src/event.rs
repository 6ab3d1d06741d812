//! Events.

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, error, unknown_query};
use crate::object::{Kind, Object};
use crate::queue::Queue;
use crate::raw::Handle;
use cruller_runtime::{self as runtime, Failure, Status};
use opencl_sys::*;
use std::sync::Arc;

pub struct Event {
    pub runtime: Arc<runtime::Event>,
    pub command: cl_command_type,
    /// A user event has none.
    pub queue: Option<Arc<Object<Queue>>>,
    pub context: Arc<Object<Context>>,
}

impl Kind for Event {
    const NAME: &str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;
}

/// An event callback: it takes the event and a status.
pub type StatusCallback = Box<dyn FnOnce(Handle, cl_int) + Send>;

fn status_code(status: Status) -> cl_int {
    match status {
        Status::Queued => CL_QUEUED,
        Status::Submitted => CL_SUBMITTED,
        Status::Running => CL_RUNNING,
        Status::Complete => CL_COMPLETE,
        Status::Failed(Failure::Device | Failure::Assert) => CL_OUT_OF_RESOURCES,
        Status::Failed(Failure::Dependency) => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        Status::Failed(Failure::User(code)) => code,
    }
}

/// The runtime's events, if all belong to `context`.
pub fn of_context(context: &Object<Context>, events: &[&Object<Event>]) -> Result<Vec<Arc<runtime::Event>>> {
    ensure!(events.iter().all(|event| event.context.is(context)), CL_INVALID_CONTEXT, "an event is of another context");
    Ok(events.iter().map(|event| event.runtime.clone()).collect())
}

pub fn create_user_event(context: &Object<Context>) -> Result<Handle> {
    let runtime = context.runtime.user_event();
    Ok(context.object(Event { runtime, command: CL_COMMAND_USER, queue: None, context: context.hold() }).retain())
}

pub fn set_user_status(event: &Object<Event>, status: cl_int) -> Result<()> {
    ensure!(event.queue.is_none(), CL_INVALID_EVENT, "the event is not a user event");
    ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status {status} is neither CL_COMPLETE nor negative");
    let failure = (status < 0).then_some(Failure::User(status));
    ensure!(
        event.context.runtime.end_user_event(&event.runtime, failure),
        CL_INVALID_OPERATION,
        "the status is set already"
    );
    Ok(())
}

pub fn wait(events: &[&Object<Event>]) -> Result<()> {
    let context = &events.first().ok_or_else(|| error!(CL_INVALID_VALUE, "the list of events is empty"))?.context;
    let failure = context.runtime.wait(&of_context(context, events)?);
    ensure!(failure.is_none(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has failed");
    Ok(())
}

pub fn on_status(event: &Object<Event>, status: cl_int, callback: Option<StatusCallback>) -> Result<()> {
    let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))?;
    let wanted = match status {
        CL_SUBMITTED => Status::Submitted,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Complete,
        _ => return Err(error!(CL_INVALID_VALUE, "there are no callbacks for the status {status}")),
    };
    let held = event.hold();
    event.runtime.on_status(wanted, move |status| callback(held.handle(), status_code(status)));
    Ok(())
}

pub fn info(event: &Object<Event>, name: cl_event_info) -> Result<Answer> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue.as_deref().map_or_else(Answer::null, Answer::handle),
        CL_EVENT_CONTEXT => Answer::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Answer::uint(event.command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Answer::int(status_code(event.runtime.observe())),
        CL_EVENT_REFERENCE_COUNT => Answer::uint(event.references()),
        _ => return Err(unknown_query(name)),
    })
}

pub fn profiling_info(event: &Object<Event>, name: cl_profiling_info) -> Result<Answer> {
    let times = event.runtime.times().ok_or_else(|| {
        error!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not that of a complete command on a profiling queue")
    })?;
    Ok(Answer::ulong(match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued,
        CL_PROFILING_COMMAND_SUBMIT => times.submitted,
        CL_PROFILING_COMMAND_START => times.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended,
        _ => return Err(unknown_query(name)),
    }))
}
