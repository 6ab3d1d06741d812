//! `libcruller.so` as a guest in an application's process.
//!
//! The loader and the driver read the environment once, so a test runs its client in a child: this executable again.

mod api;
mod builds;
mod kernel_interface;
mod loading;
mod lost_work;

use cruller_client::{Context, Device, Program};
use cruller_tests::{Finished, Target, finish};
use std::process::Command;

const CHILD_VARIABLE: &str = "CRULLER_TEST_CHILD";
const SCALE: &str = include_str!("scale.cl");

fn is_child() -> bool {
    std::env::var_os(CHILD_VARIABLE).is_some()
}

/// Makes a command that starts this executable run the calling test alone, with [`is_child`] true.
fn as_child(mut command: Command) -> Command {
    let thread = std::thread::current();
    let test = thread.name().expect("a test's thread has the test's name");
    command.args(["--exact", test, "--nocapture"]).env(CHILD_VARIABLE, "1");
    command
}

fn child_on(target: Target) -> Command {
    as_child(target.command(std::env::current_exe().unwrap()))
}

#[track_caller]
fn run_child(command: &mut Command) -> Finished {
    let finished = finish(command);
    assert!(
        finished.status.success() && finished.stdout.contains("1 passed"),
        "{}",
        finished.failure("the child failed")
    );
    finished
}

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
