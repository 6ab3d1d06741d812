//! The extensions that only add queries and entry points.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;

cases![
    the_loader_finds_the_platform,
    a_device_has_an_identity,
    a_device_describes_its_topology,
    the_c_version_has_a_number,
    the_extensions_call_creates_a_queue,
    queues_of_all_priorities_wait_for_each_other,
    a_queue_has_one_priority,
    a_launch_takes_the_suggested_local_size,
    a_suggestion_needs_the_arguments,
];

fn the_loader_finds_the_platform(it: &Fixture) -> Result<()> {
    it.require("cl_khr_icd")?;
    let device = it.context.device();
    let extensions = device.platform_info(CL_PLATFORM_EXTENSIONS)?.text();
    ensure!(extensions.split(' ').any(|name| name == "cl_khr_icd"), "the platform has only {extensions}");
    ensure!(!device.platform_info(CL_PLATFORM_ICD_SUFFIX_KHR)?.text().is_empty(), "the platform has no suffix");
    ensure!(!device.has_function(c"clNoSuchFunctionKHR"), "any name gives a function");
    Ok(())
}

fn a_device_has_an_identity(it: &Fixture) -> Result<()> {
    it.require("cl_khr_device_uuid")?;
    it.require("cl_khr_pci_bus_info")?;
    let device = it.context.device();
    for name in [CL_DEVICE_UUID_KHR, CL_DRIVER_UUID_KHR] {
        let uuid = device.info(name)?.0;
        ensure!(uuid.len() == 16 && uuid != [0; 16], "{uuid:?} is no UUID");
    }
    expect_equal(&device.info(CL_DEVICE_LUID_VALID_KHR)?.values(), [CL_FALSE])?;
    expect_equal(&[device.info(CL_DEVICE_LUID_KHR)?.0.len(), device.info(CL_DEVICE_NODE_MASK_KHR)?.0.len()], [8, 4])?;
    let [_, bus, slot, function] = device.info(CL_DEVICE_PCI_BUS_INFO_KHR)?.value::<[u32; 4]>();
    ensure!(bus < 256 && slot < 32 && function < 8 && bus + slot > 0, "no GPU is at {bus}:{slot}.{function}");
    Ok(())
}

fn a_device_describes_its_topology(it: &Fixture) -> Result<()> {
    it.require("cl_intel_device_attribute_query")?;
    let number = |name| it.context.device().info(name).map(|info| info.value::<u32>());
    let subslices = number(CL_DEVICE_NUM_SLICES_INTEL)? * number(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL)?;
    let (room, eus) =
        (subslices * number(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL)?, number(CL_DEVICE_MAX_COMPUTE_UNITS)?);
    ensure!((eus..2 * eus).contains(&room), "there is room for {room} EUs, and there are {eus}");
    ensure!((6..=8).contains(&number(CL_DEVICE_NUM_THREADS_PER_EU_INTEL)?), "an EU has six to eight threads");
    ensure!((1..=0xffff).contains(&number(CL_DEVICE_ID_INTEL)?), "a PCI id has 16 bits");
    ensure!(number(CL_DEVICE_IP_VERSION_INTEL)? > 0, "there is no IP version");
    expect_equal(&it.context.device().info(CL_DEVICE_FEATURE_CAPABILITIES_INTEL)?.values(), [0_u64])
}

fn the_c_version_has_a_number(it: &Fixture) -> Result<()> {
    it.require("cl_khr_extended_versioning")?;
    let device = it.context.device();
    let version = device.info(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR)?.value::<u32>();
    let text = format!("OpenCL C {}.{} ", version_major(version), version_minor(version));
    ensure!(device.info(CL_DEVICE_OPENCL_C_VERSION)?.text().starts_with(&text), "the name is not {text}");
    Ok(())
}

fn the_extensions_call_creates_a_queue(it: &Fixture) -> Result<()> {
    it.require("cl_khr_create_command_queue")?;
    let queue = it.context.queue_by_extension(&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE])?;
    expect_equal(&queue.info(CL_QUEUE_PROPERTIES)?.values(), [CL_QUEUE_PROFILING_ENABLE])?;
    expect_equal(&queue.read(&it.context.buffer_from(&[3_u8, 4])?)?, [3, 4])?;
    expect_error(it.context.queue_by_extension(&[1, 1]), CL_INVALID_VALUE)
}

fn queues_of_all_priorities_wait_for_each_other(it: &Fixture) -> Result<()> {
    it.require("cl_khr_priority_hints")?;
    let queue = |priority: u32| it.context.queue_by_extension(&[CL_QUEUE_PRIORITY_KHR, priority.into()]);
    let queues =
        [queue(CL_QUEUE_PRIORITY_LOW_KHR)?, queue(CL_QUEUE_PRIORITY_HIGH_KHR)?, queue(CL_QUEUE_PRIORITY_MED_KHR)?];
    let kernel = it.kernel("kernel void mix(global uint *it, uint turn) { *it = *it * 3 + turn; }", "mix")?;
    let (value, start) = (it.context.buffer_from(&[0_u32])?, it.context.user_event()?);
    let mut last = queues[0].marker(&[&start])?;
    for (turn, queue) in (0..20_u32).zip(queues.iter().cycle()) {
        kernel.set_args(&[&value, &turn])?;
        last = queue.launch(&kernel, [1], &[&last])?;
    }
    start.set_status(CL_COMPLETE)?;
    queues.iter().try_for_each(|queue| queue.flush())?;
    last.wait()?;
    expect_equal(&it.queue.read(&value)?, [(0..20).fold(0, |it, turn| it * 3 + turn)])?;

    let failing = it.context.user_event()?;
    let doomed = queues[1].marker(&[&queues[0].marker(&[&failing])?])?;
    failing.set_status(-5)?;
    expect_error(doomed.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

fn a_queue_has_one_priority(it: &Fixture) -> Result<()> {
    it.require("cl_khr_priority_hints")?;
    let both = CL_QUEUE_PRIORITY_LOW_KHR | CL_QUEUE_PRIORITY_HIGH_KHR;
    expect_error(it.context.queue_by_extension(&[CL_QUEUE_PRIORITY_KHR, both.into()]), CL_INVALID_VALUE)
}

fn a_launch_takes_the_suggested_local_size(it: &Fixture) -> Result<()> {
    it.require("cl_khr_suggested_local_work_size")?;
    let source = "kernel void sizes(global ulong *out) { for (int i = 0; i < 2; i++) out[i] = get_local_size(i); }";
    let (kernel, out) = (it.kernel(source, "sizes")?, it.context.buffer::<usize>(2)?);
    for global in [[1, 1], [96, 40], [1009, 3]] {
        it.queue.run(&kernel, &[&out], global)?;
        expect_equal(&it.queue.read(&out)?, kernel.suggested_local_size(&it.queue, &global)?)?;
    }
    expect_error(kernel.suggested_local_size(&it.queue, &[1; 4]), CL_INVALID_WORK_DIMENSION)?;
    expect_error(kernel.suggested_local_size(&it.queue, &[0]), CL_INVALID_GLOBAL_WORK_SIZE)
}

fn a_suggestion_needs_the_arguments(it: &Fixture) -> Result<()> {
    it.require("cl_khr_suggested_local_work_size")?;
    expect_error(
        it.kernel(kernels!("simple.cl"), "advance")?.suggested_local_size(&it.queue, &[8]),
        CL_INVALID_KERNEL_ARGS,
    )
}
