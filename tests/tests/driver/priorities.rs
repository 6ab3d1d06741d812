//! The order in which the GPU runs queues of different priorities.

use crate::{child_on, context, is_child, run_child};
use cruller_client::sys::*;
use cruller_client::{HostMemory, NdRange};
use cruller_tests::Target;
use std::sync::atomic::{AtomicU32, Ordering};

const SOURCE: &str = "
kernel void hold(volatile global int *is_open) { while (!atomic_or(is_open, 0)); }
kernel void mark(global int *it) { it[get_global_id(0)] = 1; }";
const UNPRIVILEGED_VARIABLE: &str = "CRULLER_TEST_UNPRIVILEGED";

/// While a kernel holds the GPU, submits launches of 2, 3 and 4 threads with rising priority.
fn submit_in_rising_order() {
    if std::env::var_os(UNPRIVILEGED_VARIABLE).is_some() {
        let (header, no_capabilities) = ([0x2008_0522u32, 0], [0u32; 6]);
        // SAFETY: these are the structures of the call's third version.
        assert_eq!(unsafe { libc::syscall(libc::SYS_capset, &header, &no_capabilities) }, 0);
    }
    let context = context();
    let program = context.build(SOURCE, "").unwrap();
    let (hold, mark) = (program.kernel("hold").unwrap(), program.kernel("mark").unwrap());
    let mut memory = HostMemory::new(&[0; 4096], 0);
    let is_open = memory.as_ptr().cast();
    let (gate, holder) = (context.buffer_using(memory).unwrap(), context.queue(0).unwrap());
    hold.set_args(&[&gate]).unwrap();
    holder.launch(&hold, [1], &[]).unwrap();
    holder.flush().unwrap();
    let priorities = [CL_QUEUE_PRIORITY_LOW_KHR, CL_QUEUE_PRIORITY_MED_KHR, CL_QUEUE_PRIORITY_HIGH_KHR];
    let launch = |(groups, priority): (usize, u32)| {
        let queue = context.queue_by_extension(&[CL_QUEUE_PRIORITY_KHR, priority.into()]).unwrap();
        let marks = context.buffer::<i32>(groups).unwrap();
        mark.set_args(&[&marks]).unwrap();
        let event = queue.launch(&mark, NdRange::grouped([groups], [1]), &[]).unwrap();
        queue.flush().unwrap();
        event
    };
    let events: Vec<_> = (2..).zip(priorities).map(launch).collect();
    // SAFETY: the buffer keeps the memory, and the GPU's access is atomic too.
    unsafe { AtomicU32::from_ptr(is_open) }.store(1, Ordering::SeqCst);
    events.iter().for_each(|event| event.wait().unwrap());
}

fn may_raise_priorities() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let effective = status.lines().find_map(|line| line.strip_prefix("CapEff:")).unwrap();
    u64::from_str_radix(effective.trim(), 16).unwrap() >> 23 & 1 == 1
}

#[test]
fn urgent_work_overtakes_as_far_as_the_kernel_allows() {
    if is_child() {
        return submit_in_rising_order();
    }
    let order = |variables: &[(&str, &str)]| {
        let walkers = run_child(child_on(Target::cruller("skl")).envs(variables.iter().copied())).walkers;
        walkers.iter().map(|walker| walker["threads"].as_u64().unwrap()).filter(|&it| it > 1).collect::<Vec<_>>()
    };
    assert_eq!(order(&[(UNPRIVILEGED_VARIABLE, "1")]), [3, 4, 2]);
    if may_raise_priorities() {
        assert_eq!(order(&[]), [4, 3, 2]);
    } else {
        cruller_tests::report("skipped: a high priority needs CAP_SYS_NICE");
    }
}
