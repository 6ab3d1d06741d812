//! `libcruller.so` as a guest in an application's process.

mod api;
mod builds;
mod cache;
mod endurance;
mod hosts;
mod kernel_interface;
mod largest_buffers;
mod loading;
mod long_kernels;
mod lost_work;
mod priorities;
mod processes;
mod stored_binaries;
mod waiting;

use cruller_client::{Context, Device, Program};
use cruller_tests::child::{as_child, child_on, is_child, run_child};
use std::fs;

const SCALE: &str = include_str!("scale.cl");

fn context() -> Context {
    Context::new(Device::first().unwrap()).unwrap()
}

/// Runs a built program of [`SCALE`].
#[track_caller]
fn expect_factor(context: &Context, program: &Program, factor: i32) {
    let (queue, values) = (context.queue(0).unwrap(), context.buffer_from(&[1, 2, 3, 4]).unwrap());
    queue.run(&program.kernel("scale").unwrap(), &[&values], [4]).unwrap();
    assert_eq!(queue.read(&values).unwrap(), [1, 2, 3, 4].map(|value| value * (factor + 10)));
}

fn has_child_process() -> bool {
    let is_child = |process: fs::DirEntry| {
        let status = fs::read_to_string(process.path().join("status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{}\n", std::process::id()))
    };
    fs::read_dir("/proc").unwrap().flatten().any(is_child)
}
