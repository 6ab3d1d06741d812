//! Command queues.

use crate::answer::Answer;
use crate::context::Context;
use crate::device::{Device, QUEUE_PROPERTIES};
use crate::error::{Result, ensure, error, unknown_query};
use crate::object::{Kind, Object};
use crate::raw::{Handle, Out, Properties};
use cruller_runtime::{self as runtime, Priority, QueueMode};
use opencl_sys::*;
use std::sync::Arc;

pub struct Queue {
    pub runtime: runtime::Queue,
    properties: Properties,
    pub context: Arc<Object<Context>>,
}

impl Queue {
    /// `what` is an object of `context` that is to be used with the queue.
    pub fn check_context(&self, context: &Object<Context>, what: &str) -> Result<()> {
        ensure!(self.context.is(context), CL_INVALID_CONTEXT, "the {what} is not of the queue's context");
        Ok(())
    }
}

impl Kind for Queue {
    const NAME: &str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

pub fn create(
    context: &Object<Context>,
    device: &Object<Device>,
    flags: cl_command_queue_properties,
    properties: Properties,
) -> Result<Handle> {
    context.check_device(device)?;
    check_flags(flags)?;
    let runtime = runtime::Queue::new(context.runtime.clone(), mode_of(flags), priority_in(&properties)?)?;
    Ok(context.object(Queue { runtime, properties, context: context.hold() }).retain())
}

fn priority_in(properties: &Properties) -> Result<Priority> {
    let hint = properties.pairs(CL_INVALID_VALUE)?.into_iter().find(|&(name, _)| name == CL_QUEUE_PRIORITY_KHR);
    let Some((_, value)) = hint else { return Ok(Priority::Medium) };
    match u32::try_from(value) {
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Ok(Priority::Low),
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Ok(Priority::Medium),
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Ok(Priority::High),
        _ => Err(error!(CL_INVALID_VALUE, "{value:#x} is no priority")),
    }
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    let known = QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} has bits that are no queue property");
    ensure!(flags & !QUEUE_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
    Ok(())
}

fn mode_of(flags: cl_command_queue_properties) -> QueueMode {
    QueueMode {
        out_of_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
    }
}

fn flags_of(mode: QueueMode) -> cl_command_queue_properties {
    let bit = |is_set, flag| if is_set { flag } else { 0 };
    bit(mode.out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) | bit(mode.profiling, CL_QUEUE_PROFILING_ENABLE)
}

/// `clSetCommandQueueProperty` of OpenCL 1.0.
pub fn set_flags(
    queue: &Object<Queue>,
    flags: cl_command_queue_properties,
    enable: cl_bool,
    mut old: Out<cl_command_queue_properties>,
) -> Result<()> {
    check_flags(flags)?;
    let change = |mode| mode_of(if enable == CL_FALSE { flags_of(mode) & !flags } else { flags_of(mode) | flags });
    old.set(flags_of(queue.runtime.change_mode(change)));
    Ok(())
}

pub fn create_with_properties(context: &Object<Context>, device: &Object<Device>, list: Properties) -> Result<Handle> {
    let (mut flags, mut has_size) = (0, false);
    for (name, value) in list.pairs(CL_INVALID_VALUE)? {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ if name == CL_QUEUE_PRIORITY_KHR && device.runtime.has_priorities => {}
            _ => return Err(error!(CL_INVALID_VALUE, "there is no queue property {name:#x}")),
        }
    }
    ensure!(!has_size || flags & CL_QUEUE_ON_DEVICE != 0, CL_INVALID_VALUE, "only an on-device queue has a size");
    create(context, device, flags, list)
}

pub fn flush(queue: &Object<Queue>) -> Result<()> {
    queue.runtime.flush();
    Ok(())
}

pub fn finish(queue: &Object<Queue>) -> Result<()> {
    ensure!(queue.runtime.finish().is_none(), CL_OUT_OF_RESOURCES, "the GPU did not finish a command of the queue");
    Ok(())
}

pub fn info(queue: &Object<Queue>, name: cl_command_queue_info) -> Result<Answer> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Answer::handle(&queue.context),
        CL_QUEUE_DEVICE => Answer::handle(&queue.context.device),
        CL_QUEUE_REFERENCE_COUNT => Answer::uint(queue.references()),
        CL_QUEUE_PROPERTIES => Answer::ulong(flags_of(queue.runtime.mode())),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties.answer(),
        CL_QUEUE_DEVICE_DEFAULT => Answer::null(),
        CL_QUEUE_SIZE => return Err(error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size")),
        _ => return Err(unknown_query(name)),
    })
}
