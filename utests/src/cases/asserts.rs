//! `assert` in kernels, which OpenCL does not specify.

use crate::capture::captured;
use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, Kernel, NdRange};

cases![
    a_failed_assert_is_reported_and_stops_its_work_item,
    a_failed_assert_stops_its_group_at_a_barrier,
    asserts_fail_before_and_after_all_barriers,
    each_launch_in_flight_has_its_own_asserts,
    ndebug_removes_asserts_unit_by_unit,
    a_program_keeps_its_own_assert,
    intels_assert_takes_texts_from_any_memory,
    windows_assert_takes_wide_texts,
];

const ITEMS: usize = 192;
const GROUP: usize = 64;

fn kernel(it: &Fixture, name: &str) -> Result<Kernel> {
    it.require_cruller()?;
    it.kernel(kernels!("asserts.cl"), name)
}

/// The sorted lines of the report. The event must have failed exactly if there are any.
fn reports(it: &Fixture, kernel: &Kernel, args: &[&dyn Arg]) -> Result<Vec<String>> {
    kernel.set_args(args)?;
    let (has_failed, text) = captured(std::io::stderr(), || {
        let event = it.queue.launch(kernel, NdRange::grouped([ITEMS], [GROUP]), &[])?;
        Ok(event.wait().is_err() && event.status()? == CL_OUT_OF_RESOURCES)
    })?;
    ensure!(has_failed != text.is_empty() && !text.contains("hang"), "the event disagrees with `{text}`");
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines.sort();
    Ok(lines)
}

/// The results and the report of a kernel of `asserts.cl`.
fn run(it: &Fixture, kernel: &Kernel, [first, last]: [i32; 2]) -> Result<(Vec<i32>, Vec<String>)> {
    let out = it.context.buffer_from(&[0_i32; ITEMS])?;
    let reports = reports(it, kernel, &[&out, &first, &last])?;
    Ok((it.queue.read(&out)?, reports))
}

/// One thread runs all of a context's callbacks, in order.
fn messages(it: &Fixture) -> Result<Vec<String>> {
    let (event, (sender, receiver)) = (it.context.user_event()?, std::sync::mpsc::channel());
    event.on_status(CL_COMPLETE, move |_| _ = sender.send(()))?;
    event.set_status(CL_COMPLETE)?;
    receiver.recv()?;
    Ok(it.context.take_messages())
}

fn ids() -> std::ops::Range<i32> {
    0..ITEMS as i32
}

const NONE: [i32; 2] = [-1, -1];

fn a_failed_assert_is_reported_and_stops_its_work_item(it: &Fixture) -> Result<()> {
    let kernel = kernel(it, "guarded")?;
    let (results, report) = run(it, &kernel, [70, 70])?;
    expect_equal(&results, ids().map(|id| if id == 70 { 0 } else { id + 1 }))?;
    let line = "checks.cl:101: checked: global id: [70,0,0], local id: [6,0,0], group: [1,0,0] \
        Assertion `id < first || id > last` failed.";
    expect_equal(&report, [line.to_owned()])?;
    ensure!(messages(it)?.iter().any(|message| message.contains(line)), "the callback heard nothing");

    let (_, report) = run(it, &kernel, [0, 99])?;
    expect_equal(&report[8..], ["guarded: asserts failed in 92 more work-items.".to_owned()])?;
    expect_equal(&[run(it, &kernel, NONE)?], [(ids().map(|id| id + 1).collect(), Vec::new())])
}

/// One lane fails, or a whole thread, or a whole group.
fn a_failed_assert_stops_its_group_at_a_barrier(it: &Fixture) -> Result<()> {
    let kernel = kernel(it, "turns")?;
    for failing in [[64, 64], [77, 77], [96, 127], [64, 127], [65, 126], NONE] {
        let (results, report) = run(it, &kernel, failing)?;
        let is_stopped = |id| failing != NONE && id / 64 == 1;
        expect_equal(&results, ids().map(|id| if is_stopped(id) { 0 } else { id / 64 * 64 + (id + 5) % 64 + 1 }))?;
        expect_equal(&[report.is_empty()], [failing == NONE])?;
    }
    Ok(())
}

fn asserts_fail_before_and_after_all_barriers(it: &Fixture) -> Result<()> {
    let kernel = kernel(it, "at_the_ends")?;
    for (failing, stopped) in [([0, 2], 0..64), ([0, 63], 0..64), ([60, 100], 60..101), (NONE, 0..0)] {
        expect_equal(&run(it, &kernel, failing)?.0, ids().map(|id| i32::from(!stopped.contains(&id))))?;
    }
    Ok(())
}

fn each_launch_in_flight_has_its_own_asserts(it: &Fixture) -> Result<()> {
    let (kernel, start) = (kernel(it, "guarded")?, it.context.user_event()?);
    let launch = |queue: &cruller_client::Queue, failing: i32, after| -> Result<_> {
        let out = it.context.buffer_from(&[0_i32; 8])?;
        kernel.set_args(&[&out, &failing, &failing])?;
        Ok((queue.launch(&kernel, [8], &[after])?, out))
    };
    let launches = [-1, 3, -1, 5, -1].into_iter().map(|failing| launch(&it.queue, failing, &start));
    let launches = launches.collect::<Result<Vec<_>>>()?;
    let (dependent, untouched) = launch(&it.context.queue(0)?, -1, &launches[1].0)?;
    let ((), text) = captured(std::io::stderr(), || {
        start.set_status(CL_COMPLETE)?;
        it.queue.finish()?;
        expect_error(dependent.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })?;
    expect_equal(&Vec::from_iter(text.lines().map(|line| line.split(['[', ',']).nth(1))), [Some("3"), Some("5")])?;
    for (index, (event, out)) in launches.iter().enumerate() {
        expect_equal(&[event.status()?], [if index % 2 == 1 { CL_OUT_OF_RESOURCES } else { CL_COMPLETE }])?;
        expect_equal(&it.queue.read_range(out, 7..8)?, [8])?;
    }
    expect_equal(&it.queue.read(&untouched)?, [0; 8])
}

fn ndebug_removes_asserts_unit_by_unit(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let caller =
        "void callee(int); kernel void caller(int x) { if (!get_global_id(0)) { assert(x != 1); callee(x); } }";
    let callee = "void callee(int x) { assert(x != 2); }";
    let included = "#include <assert.h>\n";
    let removals = [("", "-D NDEBUG"), (included, "-D NDEBUG"), ("#define NDEBUG\n", "")];
    for (head, options) in removals {
        for (checked, removed, failing) in [(caller, callee, 1), (callee, caller, 2)] {
            let checked = it.context.compile(&format!("{included}{checked}"), "-Werror")?;
            let removed = it.context.compile(&format!("{head}{removed}"), options)?;
            let kernel = it.context.link(&[&checked, &removed], "")?.kernel("caller")?;
            for x in [1, 2] {
                expect_equal(&[reports(it, &kernel, &[&x])?.len()], [usize::from(x == failing)])?;
            }
        }
    }
    Ok(())
}

fn a_program_keeps_its_own_assert(it: &Fixture) -> Result<()> {
    let definitions = [
        "#define assert(x) ((x) + 5)\n",
        "#ifndef assert\n#define assert(x) ((x) + 5)\n#endif\n",
        "int assert(int x) { return x + 5; }",
    ];
    for definition in definitions {
        let source = format!("{definition} kernel void own(global int *out) {{ *out = assert(0); }}");
        expect_equal(&it.compute(&it.context.build(&source, "-Werror")?.kernel("own")?, 1, &[], [1])?, [5])?;
    }
    Ok(())
}

fn reported_by(it: &Fixture, name: &str, argument: &[u8]) -> Result<Vec<String>> {
    it.require_cruller()?;
    let kernel = it.context.build(kernels!("assert_reporters.cl"), "-cl-std=CL3.0")?.kernel(name)?;
    reports(it, &kernel, &[&it.context.buffer_from(argument)?])
}

fn intels_assert_takes_texts_from_any_memory(it: &Fixture) -> Result<()> {
    it.require("cl_intel_devicelib_assert")?;
    let line = |function, id, expression: &str| {
        let ids = format!("global id: [{id},0,0], local id: [{id},0,0], group: [0,0,0]");
        format!("global.cpp:7: {function}: {ids} Assertion `{expression}` failed.")
    };
    let lines = [line("anywhere", 2, &("a".repeat(1024) + "...")), line("s", 1, "own1")];
    expect_equal(&reported_by(it, "anywhere", &[b'a'; 2000])?, lines)
}

fn windows_assert_takes_wide_texts(it: &Fixture) -> Result<()> {
    let line = "w:9: wide: global id: [1,0,0], local id: [1,0,0], group: [0,0,0] Assertion `x≠Ā` failed.";
    expect_equal(&reported_by(it, "wide", &[0])?, [line.to_owned()])
}
