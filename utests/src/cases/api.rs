//! Objects, queries and the errors of invalid arguments.

use crate::fixture::{Fixture, Skip, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, Context, Local, NdRange, Value};
use std::ptr::null_mut;

cases![
    queries_check_name_and_room,
    reference_counts_are_the_applications_own,
    objects_outlive_their_released_parents,
    handles_are_checked_by_type,
    objects_of_two_contexts_do_not_mix,
    invalid_buffers_are_refused,
    invalid_arguments_are_refused,
    invalid_ndranges_are_refused,
    kernels_describe_themselves,
    a_clone_has_arguments_of_its_own,
    a_queue_changes_its_properties,
    timers_enclose_a_commands_times,
    errors_name_their_cause,
];

const SIMPLE: &str = kernels!("simple.cl");

fn queries_check_name_and_room(it: &Fixture) -> Result<()> {
    let device = it.context.device();
    assert!(device.info(CL_DEVICE_VERSION)?.text().starts_with("OpenCL "));
    assert_eq!(it.context.info(CL_CONTEXT_DEVICES)?.value::<usize>(), device.raw().addr());
    expect_error(device.info(CL_PLATFORM_NAME), CL_INVALID_VALUE)?;
    let mut room = [0xa5u8; 8];
    // SAFETY: the call is told of less room than there is.
    let code = unsafe { clGetDeviceInfo(device.raw(), CL_DEVICE_NAME, 2, room.as_mut_ptr().cast(), null_mut()) };
    assert_eq!((code, &room[2..]), (CL_INVALID_VALUE, &[0xa5; 6][..]));
    Ok(())
}

fn reference_counts_are_the_applications_own(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let buffer = it.context.buffer::<u8>(256)?;
    let _part = buffer.sub_buffer(0, 0..16)?;
    let count = || buffer.info(CL_MEM_REFERENCE_COUNT).map(|info| info.value::<u32>());
    assert_eq!((count()?, it.context.info(CL_CONTEXT_REFERENCE_COUNT)?.value::<u32>()), (1, 1));
    // SAFETY: the handle is live, and the second call gives back what the first took.
    unsafe {
        assert_eq!((clRetainMemObject(buffer.raw()), count()?), (CL_SUCCESS, 2));
        assert_eq!((clReleaseMemObject(buffer.raw()), count()?), (CL_SUCCESS, 1));
    }
    Ok(())
}

fn objects_outlive_their_released_parents(it: &Fixture) -> Result<()> {
    let context = Context::new(it.context.device())?;
    let (queue, kernel) = (context.queue(0)?, context.build(SIMPLE, "")?.kernel("advance")?);
    let part = context.buffer_from(&[2u32; 64])?.sub_buffer(0, 0..8)?;
    drop(context);
    queue.run(&kernel, &[&part, &1u32], [8])?;
    expect_equal(&queue.read(&part)?, [7; 8])
}

fn handles_are_checked_by_type(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let (buffer, kernel) = (it.context.buffer::<u32>(4)?, it.kernel(SIMPLE, "advance")?);
    // SAFETY: each handle is a live object, if of the wrong type.
    unsafe {
        assert_eq!(clFlush(buffer.raw()), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(clReleaseMemObject(kernel.raw()), CL_INVALID_MEM_OBJECT);
        assert_eq!(clRetainEvent(it.context.raw()), CL_INVALID_EVENT);
        assert_eq!(
            clEnqueueMarkerWithWaitList(it.queue.raw(), 1, &buffer.raw(), null_mut()),
            CL_INVALID_EVENT_WAIT_LIST
        );
    }
    expect_error(Value(it.queue.raw().expose_provenance()).set(&kernel, 0), CL_INVALID_MEM_OBJECT)
}

fn objects_of_two_contexts_do_not_mix(it: &Fixture) -> Result<()> {
    let other = Context::new(it.context.device())?;
    expect_error(it.queue.read(&other.buffer::<u8>(4)?), CL_INVALID_CONTEXT)?;
    expect_error(it.queue.launch(&other.build(SIMPLE, "")?.kernel("nothing")?, [1], &[]), CL_INVALID_CONTEXT)?;
    let event = other.user_event()?;
    event.set_status(CL_COMPLETE)?;
    expect_error(it.queue.fill(&it.context.buffer(4)?, &[0u8], 0..4, &[&event]), CL_INVALID_CONTEXT)
}

fn invalid_buffers_are_refused(it: &Fixture) -> Result<()> {
    let create = |flags, len| it.context.buffer_with_flags::<u8>(flags, len);
    let largest: usize = it.context.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.value();
    expect_error(create(0, 0), CL_INVALID_BUFFER_SIZE)?;
    expect_error(create(0, largest + 1), CL_INVALID_BUFFER_SIZE)?;
    expect_error(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), CL_INVALID_VALUE)?;
    expect_error(create(CL_MEM_USE_HOST_PTR, 4), CL_INVALID_HOST_PTR)?;
    expect_error(it.queue.read(&create(CL_MEM_HOST_WRITE_ONLY, 4)?), CL_INVALID_OPERATION)?;
    expect_error(it.queue.write(&create(CL_MEM_HOST_READ_ONLY, 4)?, 0, &[1]), CL_INVALID_OPERATION)?;

    let buffer = create(CL_MEM_READ_ONLY, 1024)?;
    expect_error(it.queue.read_range(&buffer, 1000..1025), CL_INVALID_VALUE)?;
    expect_error(it.queue.fill(&buffer, &[0; 3], 0..6, &[]), CL_INVALID_VALUE)?;
    expect_error(it.queue.fill(&buffer, &[0; 4], 2..6, &[]), CL_INVALID_VALUE)?;
    expect_error(buffer.sub_buffer(CL_MEM_READ_WRITE, 0..4), CL_INVALID_VALUE)?;
    expect_error(buffer.sub_buffer(0, 4..8), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    expect_error(buffer.sub_buffer(0, 0..512)?.sub_buffer(0, 0..4), CL_INVALID_MEM_OBJECT)
}

fn invalid_arguments_are_refused(it: &Fixture) -> Result<()> {
    let program = it.build(SIMPLE)?;
    expect_error(program.kernel("absent"), CL_INVALID_KERNEL_NAME)?;
    let kernel = program.kernel("every_kind")?;
    expect_error(0u32.set(&kernel, 4), CL_INVALID_ARG_INDEX)?;
    expect_error(0u8.set(&kernel, 0), CL_INVALID_ARG_SIZE)?;
    expect_error(0u64.set(&kernel, 3), CL_INVALID_ARG_SIZE)?;
    expect_error(0u32.set(&kernel, 2), CL_INVALID_ARG_VALUE)?;
    expect_error(Local(4).set(&kernel, 3), CL_INVALID_ARG_VALUE)?;
    expect_error(it.queue.launch(&kernel, NdRange::grouped([4, 2], [4, 2]), &[]), CL_INVALID_KERNEL_ARGS)
}

fn invalid_ndranges_are_refused(it: &Fixture) -> Result<()> {
    let program = it.build(SIMPLE)?;
    let (free, fixed) = (program.kernel("nothing")?, program.kernel("every_kind")?);
    let largest: usize = free.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value();
    expect_error(it.queue.launch(&free, [1; 4], &[]), CL_INVALID_WORK_DIMENSION)?;
    expect_error(it.queue.launch(&free, NdRange::grouped([10], [4]), &[]), CL_INVALID_WORK_GROUP_SIZE)?;
    expect_error(
        it.queue.launch(&free, NdRange::grouped([largest, 2], [largest, 2]), &[]),
        CL_INVALID_WORK_GROUP_SIZE,
    )?;

    let buffer = it.context.buffer::<u32>(4)?;
    fixed.set_args(&[&buffer, &buffer, &Local(4), &0u32])?;
    expect_error(it.queue.launch(&fixed, NdRange::grouped([8, 2], [8, 1]), &[]), CL_INVALID_WORK_GROUP_SIZE)?;
    Ok(it.queue.launch(&fixed, NdRange::grouped([8, 2], [4, 2]), &[])?.wait()?)
}

fn kernels_describe_themselves(it: &Fixture) -> Result<()> {
    let program = it.context.build(SIMPLE, "-cl-kernel-arg-info")?;
    let mut names: Vec<_> = program.info(CL_PROGRAM_KERNEL_NAMES)?.text().split(';').map(str::to_owned).collect();
    names.sort();
    assert_eq!(names, ["advance", "every_kind", "nothing"]);

    let kernel = program.kernel("every_kind")?;
    assert_eq!(kernel.info(CL_KERNEL_NUM_ARGS)?.value::<u32>(), 4);
    assert_eq!(kernel.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.values::<usize>(), [4, 2, 1]);
    let expected = [
        ("input", "float*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT),
        ("table", "int*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST),
        ("scratch", "uint*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE),
        ("pair", "ushort2", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
    ];
    for (index, (name, type_name, space, qualifiers)) in (0..).zip(expected) {
        assert_eq!(kernel.arg_info(index, CL_KERNEL_ARG_NAME)?.text(), name);
        assert_eq!(kernel.arg_info(index, CL_KERNEL_ARG_TYPE_NAME)?.text(), type_name);
        assert_eq!(kernel.arg_info(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.value::<u32>(), space);
        assert_eq!(kernel.arg_info(index, CL_KERNEL_ARG_TYPE_QUALIFIER)?.value::<u64>(), qualifiers.into());
    }
    Ok(())
}

fn a_clone_has_arguments_of_its_own(it: &Fixture) -> Result<()> {
    let (original, values) = (it.kernel(SIMPLE, "advance")?, it.context.buffer_from(&[1u32])?);
    original.set_args(&[&values, &10u32])?;
    let clone = original.try_clone()?;
    200u32.set(&original, 1)?;
    it.queue.launch(&original, [1], &[])?;
    drop(original);
    it.queue.launch(&clone, [1], &[])?;
    expect_equal(&it.queue.read(&values)?, [(3 + 200) * 3 + 10])
}

fn a_queue_changes_its_properties(it: &Fixture) -> Result<()> {
    // The bindings leave this call of OpenCL 1.0 out.
    unsafe extern "C" {
        fn clSetCommandQueueProperty(queue: cl_command_queue, flags: u64, enable: cl_bool, old: *mut u64) -> cl_int;
    }
    it.require_cruller()?;
    let (unordered, profiled) = (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE);
    let (queue, gate, values) = (it.context.queue(unordered)?, it.context.user_event()?, it.context.buffer(1)?);
    let set = |flags, enable| {
        let mut old = 0;
        // SAFETY: the handle is live.
        (unsafe { clSetCommandQueueProperty(queue.raw(), flags, enable, &mut old) }, old)
    };
    queue.fill(&values, &[1], 0..1, &[&gate])?;
    assert_eq!(set(unordered, CL_FALSE), (CL_SUCCESS, unordered));
    assert_eq!(set(profiled, CL_TRUE), (CL_SUCCESS, 0));
    assert_eq!(set(1 << 40, CL_TRUE).0, CL_INVALID_VALUE);
    assert_eq!(queue.info(CL_QUEUE_PROPERTIES)?.value::<u64>(), profiled);
    let later = queue.fill(&values, &[2], 0..1, &[])?;
    gate.set_status(CL_COMPLETE)?;
    expect_equal(&queue.read(&values)?, [2])?;
    Ok(later.time(CL_PROFILING_COMMAND_END).map(drop)?)
}

fn timers_enclose_a_commands_times(it: &Fixture) -> Result<()> {
    let device = it.context.device();
    let resolution = device.platform_info(CL_PLATFORM_HOST_TIMER_RESOLUTION);
    ensure!(resolution.is_ok_and(|it| it.value::<u64>() != 0), Skip("the platform has no host timer"));
    let device_time = || {
        let (mut own, mut host) = (0, 0);
        // SAFETY: the handle is live.
        assert_eq!(unsafe { clGetDeviceAndHostTimer(device.raw(), &mut own, &mut host) }, CL_SUCCESS);
        own
    };
    let (queue, kernel) = (it.context.queue(CL_QUEUE_PROFILING_ENABLE)?, it.kernel(SIMPLE, "nothing")?);
    let before = device_time();
    let event = queue.launch(&kernel, [1], &[])?;
    event.wait()?;
    let times = [before, event.time(CL_PROFILING_COMMAND_START)?, event.time(CL_PROFILING_COMMAND_END)?, device_time()];
    ensure!(times.is_sorted(), "the times {times:?} do not ascend");
    // SAFETY: the handle is live, and null is the argument under test.
    assert_eq!(unsafe { clGetHostTimer(device.raw(), null_mut()) }, CL_INVALID_VALUE);
    Ok(())
}

fn errors_name_their_cause(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let (kernel, buffer) = (it.kernel(SIMPLE, "every_kind")?, it.context.buffer::<u32>(4)?);
    let range = NdRange::grouped([4, 2], [4, 2]);
    kernel.set_args(&[&buffer, &buffer])?;
    expect_error(it.queue.launch(&kernel, range, &[]), CL_INVALID_KERNEL_ARGS)?;
    expect_error(it.queue.run(&kernel, &[&buffer, &buffer, &Local(usize::MAX), &0u32], range), CL_OUT_OF_RESOURCES)?;
    let messages = it.context.take_messages();
    ensure!(
        matches!(&messages[..], [unset, large] if unset.contains("`scratch`") && large.contains("local memory")),
        "the context's callback heard {messages:?}"
    );
    Ok(it.queue.run(&kernel, &[&buffer, &buffer, &Local(4), &0u32], range)?)
}
