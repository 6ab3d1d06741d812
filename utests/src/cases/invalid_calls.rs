//! The errors of arguments that the client library cannot express, and the answers of features that a device lacks.

use crate::fixture::{Fixture, Skip, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, Context};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

cases![
    invalid_transfers_change_nothing,
    invalid_uses_of_events_are_refused,
    invalid_uses_of_programs_are_refused,
    a_buffer_of_another_context_is_no_argument,
    absent_features_give_their_specified_answers,
];

/// Each call must give its code. `status` stands for the pointer through which a creating call reports one.
macro_rules! expect_codes {
    ($status:ident; $($code:ident: $call:expr;)+) => {$(
        let mut reported = CL_SUCCESS;
        let $status = &raw mut reported;
        // SAFETY: the handles are live, and every pointer that is not null has the room that the call is told of.
        let found = unsafe { $call.code($status) };
        ensure!(found == $code, "{} gives {found}, and should give {}", stringify!($call), stringify!($code));
    )+};
}

trait Returned {
    /// # Safety
    /// `status` is readable.
    unsafe fn code(self, status: *mut cl_int) -> cl_int;
}

impl Returned for cl_int {
    unsafe fn code(self, _: *mut cl_int) -> cl_int {
        self
    }
}

impl Returned for *mut c_void {
    unsafe fn code(self, status: *mut cl_int) -> cl_int {
        // SAFETY: the caller's promise.
        if self.is_null() { unsafe { *status } } else { CL_SUCCESS }
    }
}

fn invalid_transfers_change_nothing(it: &Fixture) -> Result<()> {
    let values = it.context.buffer_from(&[7u8; 256])?;
    let mut room = [0u8; 256];
    let (queue, buffer, host) = (it.queue.raw(), values.raw(), room.as_mut_ptr().cast::<c_void>());
    let triples = [[0usize; 3], [8, 4, 2], [8, 0, 1], [8, 33, 1]];
    let [start, region, empty, tall] = triples.each_ref().map(|triple| triple.as_ptr());
    let (none, no_event) = (null(), null_mut());
    expect_codes! { status;
        CL_INVALID_VALUE: clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, null(), 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueWriteBuffer(queue, buffer, 1, 254, 4, host, 0, none, no_event);
        CL_INVALID_EVENT_WAIT_LIST: clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, host, 1, none, no_event);
        CL_INVALID_VALUE: clEnqueueWriteBufferRect(queue, buffer, 1, start, start, empty, 0, 0, 0, 0, host, 0, none,
            no_event);
        CL_INVALID_VALUE: clEnqueueWriteBufferRect(queue, buffer, 1, start, start, tall, 0, 0, 0, 0, host, 0, none,
            no_event);
        CL_INVALID_VALUE: clEnqueueWriteBufferRect(queue, buffer, 1, start, start, region, 7, 0, 0, 0, host, 0, none,
            no_event);
        CL_INVALID_VALUE: clEnqueueWriteBufferRect(queue, buffer, 1, start, start, region, 8, 24, 0, 0, host, 0, none,
            no_event);
        CL_MEM_COPY_OVERLAP: clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueFillBuffer(queue, buffer, null(), 4, 0, 4, 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueFillBuffer(queue, buffer, host, 256, 0, 256, 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 0, 0, none, no_event, status);
        CL_INVALID_VALUE: clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 4, 0,
            none, no_event, status);
        CL_INVALID_VALUE: clEnqueueUnmapMemObject(queue, buffer, host, 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueMigrateMemObjects(queue, 0, null(), 0, 0, none, no_event);
        CL_INVALID_VALUE: clEnqueueMigrateMemObjects(queue, 1, &buffer, 1 << 20, 0, none, no_event);
        CL_INVALID_VALUE: clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, null(), status);
        CL_INVALID_VALUE: clSetMemObjectDestructorCallback(buffer, None, null_mut());
    }
    expect_equal(&it.queue.read(&values)?, [7; 256])
}

fn invalid_uses_of_events_are_refused(it: &Fixture) -> Result<()> {
    let (marker, user) = (it.queue.marker(&[])?, it.context.user_event()?);
    expect_error(marker.set_status(CL_COMPLETE), CL_INVALID_EVENT)?;
    expect_error(user.set_status(CL_RUNNING), CL_INVALID_VALUE)?;
    expect_error(user.on_status(CL_QUEUED, |_| ()), CL_INVALID_VALUE)?;
    user.set_status(CL_COMPLETE)?;
    expect_error(user.set_status(CL_COMPLETE), CL_INVALID_OPERATION)?;
    marker.wait()?;
    expect_error(user.time(CL_PROFILING_COMMAND_END), CL_PROFILING_INFO_NOT_AVAILABLE)?;
    expect_error(marker.time(CL_PROFILING_COMMAND_END), CL_PROFILING_INFO_NOT_AVAILABLE)?;

    let foreign = Context::new(it.context.device())?.user_event()?;
    foreign.set_status(CL_COMPLETE)?;
    expect_codes! { status;
        CL_INVALID_CONTEXT: clWaitForEvents(2, [user.raw(), foreign.raw()].as_ptr());
        CL_INVALID_VALUE: clSetEventCallback(user.raw(), CL_COMPLETE, None, null_mut());
        CL_INVALID_EVENT_WAIT_LIST: clEnqueueBarrierWithWaitList(it.queue.raw(), 0, &user.raw(), null_mut());
    }
    Ok(())
}

fn invalid_uses_of_programs_are_refused(it: &Fixture) -> Result<()> {
    let source = it.context.program(kernels!("simple.cl"))?;
    let (context, device, program) = (it.context.raw(), it.context.device().raw(), source.raw());
    let name = c"a.h".as_ptr();
    expect_error(source.info(CL_PROGRAM_KERNEL_NAMES), CL_INVALID_PROGRAM_EXECUTABLE)?;
    expect_codes! { status;
        CL_INVALID_VALUE: clCreateProgramWithSource(context, 0, &name, null(), status);
        CL_INVALID_VALUE: clCreateProgramWithSource(context, 1, &null(), null(), status);
        CL_INVALID_VALUE: clCreateProgramWithBinary(context, 1, &device, &0, &name.cast(), null_mut(), status);
        CL_INVALID_VALUE: clCreateProgramWithBuiltInKernels(context, 1, &device, name, status);
        CL_INVALID_VALUE: clBuildProgram(program, 1, null(), null(), None, null_mut());
        CL_INVALID_VALUE: clBuildProgram(program, 0, null(), null(), None, status.cast());
        CL_INVALID_VALUE: clCompileProgram(program, 0, null(), null(), 1, &program, null(), None, null_mut());
        CL_INVALID_VALUE: clCompileProgram(program, 0, null(), null(), 0, null(), &name, None, null_mut());
        CL_SUCCESS: clBuildProgram(program, 1, &device, null(), None, null_mut());
        CL_INVALID_VALUE: clCreateKernel(program, null(), status);
        CL_INVALID_VALUE: clCreateKernelsInProgram(program, 1, &mut null_mut(), null_mut());
    }
    Ok(())
}

fn a_buffer_of_another_context_is_no_argument(it: &Fixture) -> Result<()> {
    // Only recent editions of the specification name the code.
    it.require_cruller()?;
    let foreign = Context::new(it.context.device())?.buffer::<u32>(1)?;
    expect_error(foreign.set(&it.kernel(kernels!("simple.cl"), "advance")?, 0), CL_INVALID_CONTEXT)
}

fn absent_features_give_their_specified_answers(it: &Fixture) -> Result<()> {
    let lacks = |query| it.context.device().info(query).is_ok_and(|info| info.0.iter().all(|&byte| byte == 0));
    ensure!(lacks(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), Skip("the device does not say that it lacks device queues"));
    let nothing = it.kernel(kernels!("simple.cl"), "nothing")?;
    let (context, device, queue, kernel) = (it.context.raw(), it.context.device().raw(), it.queue.raw(), nothing.raw());
    let mut word = 0usize;
    let room = (&raw mut word).cast::<c_void>();
    expect_error(it.queue.info(CL_QUEUE_SIZE), CL_INVALID_COMMAND_QUEUE)?;
    assert_eq!(it.queue.info(CL_QUEUE_DEVICE_DEFAULT)?.value::<usize>(), 0);
    expect_codes! { status; CL_INVALID_OPERATION: clSetDefaultDeviceCommandQueue(context, device, queue); }
    if lacks(CL_DEVICE_SVM_CAPABILITIES) {
        expect_codes! { status;
            CL_INVALID_OPERATION: clEnqueueSVMUnmap(queue, room, 0, null(), null_mut());
            CL_INVALID_OPERATION: clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, room);
        }
    }
    if lacks(CL_DEVICE_MAX_NUM_SUB_GROUPS) {
        expect_codes! { status;
            CL_INVALID_OPERATION: clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, null(), 8,
                room, null_mut());
        }
    }
    Ok(())
}
