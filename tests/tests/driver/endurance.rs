//! Many threads, and many launches. `./test --full` runs the whole minute and the whole million.

use crate::processes::{TARGETS, client, on_both_paths, run_cleanly};
use crate::{context, is_child};
use cruller_client::sys::*;
use cruller_client::{Context, Queue, Value};
use cruller_tests::is_full;
use fastrand::Rng;
use std::time::{Duration, Instant};
use std::{fs, thread};

const STEP: &str = "kernel void step_on(global uint *values, uint term) {
    values[get_global_id(0)] = values[get_global_id(0)] * FACTOR + term;
}";

/// Builds, launches through two queues, and checks. It releases all but the buffer before the work has ended.
fn one_round(context: &Context, shared: &Queue, random: &mut Rng) {
    // Few enough that threads meet in the cache, and enough that they go on missing it.
    let factor = random.u32(2..if is_full() { 400 } else { 10 });
    let mut program = context.build(STEP, &format!("-DFACTOR={factor}u")).unwrap();
    if random.bool() {
        program = context.program_from_binary(&program.binary().unwrap()).unwrap();
        program.build("").unwrap();
    }
    let mut expected = Vec::from_iter((0..random.usize(1..300)).map(|_| random.u32(..)));
    let (values, kernel) = (context.buffer_from(&expected).unwrap(), program.kernel("step_on").unwrap());
    let own = context.queue(if random.bool() { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE } else { 0 }).unwrap();
    let gate = context.user_event().unwrap();
    let mut last = own.marker(&[&gate]).unwrap();
    for term in 0..random.u32(1..20) {
        kernel.set_args(&[&values, &Value(term)]).unwrap();
        last = if random.bool() { shared } else { &own }.launch(&kernel, [expected.len()], &[&last]).unwrap();
        expected.iter_mut().for_each(|value| *value = value.wrapping_mul(factor).wrapping_add(term));
    }
    drop((program, kernel, own));
    gate.set_status(CL_COMPLETE).unwrap();
    last.wait().unwrap();
    assert_eq!(shared.read(&values).unwrap(), expected);
}

#[test]
fn sixteen_threads_build_enqueue_wait_and_release_at_once() {
    if !is_child() {
        for target in TARGETS {
            run_cleanly(client(target, &[]).env("CRULLER_CACHE", "cache"), tempfile::tempdir().unwrap().path());
        }
        return;
    }
    let end = Instant::now() + Duration::from_secs(if is_full() { 60 } else { 0 });
    let common = context();
    let shared = common.queue(0).unwrap();
    let work = |seed| {
        let mut random = Rng::with_seed(seed);
        for _ in (0..).take_while(|&round| round < 8 || Instant::now() < end) {
            if random.u8(..4) == 0 {
                let own = context();
                one_round(&own, &own.queue(0).unwrap(), &mut random);
            } else {
                one_round(&common, &shared, &mut random);
            }
        }
    };
    thread::scope(|scope| (0..16).for_each(|seed| drop(scope.spawn(move || work(seed)))));
}

/// The resident KiB, and the open descriptors.
fn footprint() -> (i64, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")).unwrap();
    (resident.trim().parse().unwrap(), fs::read_dir("/proc/self/fd").unwrap().count())
}

#[test]
fn chained_launches_take_no_more_memory_or_descriptors() {
    if !is_child() {
        return on_both_paths();
    }
    let context = context();
    let kernel = context.build(STEP, "-DFACTOR=1u").unwrap().kernel("step_on").unwrap();
    let (queue, count) = (context.queue(0).unwrap(), context.buffer_from(&[0u32]).unwrap());
    kernel.set_args(&[&count, &Value(1u32)]).unwrap();
    let mut last = queue.launch(&kernel, [1], &[]).unwrap();
    last.wait().unwrap();

    let (launches, before) = (if is_full() { 1_000_000 } else { 50_000 }, footprint());
    for _ in 0..launches {
        last = queue.launch(&kernel, [1], &[&last]).unwrap();
    }
    assert_eq!(queue.read(&count).unwrap(), [launches + 1]);
    let after = footprint();
    println!("{launches} launches took {} KiB", after.0 - before.0);
    assert!(after.0 - before.0 < 5 << 10 && after.1 == before.1, "from {before:?} to {after:?}");
}
