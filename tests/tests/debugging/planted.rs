//! Kernels with one fault each, and kernels that only seem to have one.

use std::process::Command;

use cruller_client::sys::*;
use cruller_client::{Context, Device, ImageShape, Kind, Local, NdRange, Program, Value};
use cruller_tests::child::{as_child, is_child};
use cruller_tests::{Finished, Target, binary, finish};

use crate::{observed_child, reports};

const PLANTED: &str = include_str!("planted.cl");
const INNOCENT: &str = include_str!("innocent.cl");
const PLANTED_IN_CUDA: &str = include_str!("planted.cu");
const OPTIONS: &str = concat!("-w -I \"", env!("CARGO_MANIFEST_DIR"), "/tests/debugging\"");
const RANGE: NdRange<1> = NdRange { offset: [0], global: [128], local: Some([64]) };

fn kernel_names(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(')')?.0))
}

/// The header takes the place of the first line, so that the others keep their numbers.
fn build(context: &Context, source: &str) -> Program {
    context.build(&format!("#include <common.h> {source}"), OPTIONS).unwrap()
}

fn launch_each(source: &str) {
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (queue, program) = (context.queue(0).unwrap(), build(&context, source));
    for name in kernel_names(source) {
        let [out, input] = [vec![0; 128], Vec::from_iter(0..128)].map(|it| context.buffer_from::<i32>(&it).unwrap());
        let shape = ImageShape::new(CL_MEM_OBJECT_IMAGE2D, [16, 8, 1]);
        let image = || context.image(CL_MEM_READ_WRITE, [CL_R, CL_UNSIGNED_INT8], shape, None).unwrap();
        let (picture, canvas, fresh) = (image(), image(), context.buffer::<i32>(128).unwrap());
        queue.write_image(&picture, picture.whole(), &[1; 128]).unwrap();
        let kernel = program.kernel(name).unwrap();
        kernel.set_args(&[&out, &input, &fresh, &Local(256), &Value(128), &picture, &canvas]).unwrap();
        queue.launch(&kernel, RANGE, &[]).unwrap();
        // A fault may hang the GPU.
        _ = queue.finish();
    }
}

/// Each planted fault is reported once, at its line, and nothing else is.
fn expect_planted(finished: &Finished, source: &str, file: &str) -> usize {
    assert!(finished.stdout.contains("1 passed"), "{}", finished.failure("the child failed"));
    let (mut reports, mut missed, mut count) = (reports(&finished.stderr), Vec::new(), 0);
    for (number, line) in (1..).zip(source.lines()) {
        let Some((fault, words)) = line.split_once("//! ").and_then(|(_, note)| note.split_once(": ")) else {
            continue;
        };
        let place = format!("{file}:{number}");
        let found = reports.iter().position(|it| it.place == place && it.fault == fault && it.details.contains(words));
        match found {
            Some(index) => _ = reports.remove(index),
            None => missed.push(format!("{place}: {fault}: {words}")),
        }
        count += 1;
    }
    assert!(missed.is_empty() && reports.is_empty(), "missed {missed:#?}\nand reported {reports:#?}");
    assert_eq!(finished.status.code(), Some((count > 0).into()), "{}", finished.stderr);
    count
}

/// Devices, with the flags that take the compiler down its other paths.
const SETTINGS: [(&str, &str); 5] =
    [("skl", ""), ("ivb", ""), ("icl", "simd8,spill"), ("hsw", "simd16,untraced"), ("bdw", "untraced,no-uniform")];

#[test]
fn each_planted_fault_is_found_at_its_line() {
    if is_child() {
        return launch_each(PLANTED);
    }
    for (device, flags) in SETTINGS {
        println!("{device} {flags}");
        let finished = finish(observed_child(device, "--check").env("CRULLER_DEBUG", flags));
        assert_eq!(expect_planted(&finished, PLANTED, "<source>"), kernel_names(PLANTED).count());
        assert!(kernel_names(PLANTED).eq(reports(&finished.stderr).iter().map(|report| &report.kernel)));
    }
}

#[test]
fn innocent_kernels_get_no_report() {
    if is_child() {
        return launch_each(INNOCENT);
    }
    for (device, flags) in SETTINGS {
        let finished = finish(observed_child(device, "--check").env("CRULLER_DEBUG", flags));
        expect_planted(&finished, INNOCENT, "<source>");
        let verdict = format!("found no fault in {} launches", kernel_names(INNOCENT).count());
        assert!(finished.stderr.contains(&verdict), "{}", finished.stderr);
    }
}

/// Oclgrind shows that the faults are faults, and that the lines are theirs.
#[test]
fn oclgrind_agrees() {
    // Oclgrind 21.10 reports nothing in the first, and in the second only in some runs.
    const UNSEEN: [&str; 2] = ["private_through_arithmetic", "buffer_never_written"];
    if is_child() {
        return launch_each(PLANTED);
    }
    let mut oclgrind = Command::new("oclgrind");
    oclgrind.args(["--data-races", "--uninitialized", "--max-errors", "1000000", "--build-options", "-cl-opt-disable"]);
    oclgrind.arg(std::env::current_exe().unwrap());
    let stderr = finish(&mut as_child(oclgrind)).stderr;
    let lines = (1..).zip(PLANTED.lines()).filter(|(_, line)| line.contains("//! "));
    let is_seen = |number: usize| stderr.contains(&format!("At line {number} "));
    let unseen = kernel_names(PLANTED).zip(lines).filter(|(_, (number, _))| !is_seen(*number)).map(|(name, _)| name);
    assert_eq!(Vec::from_iter(unseen.filter(|name| !UNSEEN.contains(name))), [""; 0]);
}

fn launch_binary(kernel: &str) {
    let context = Context::new(Device::first().unwrap()).unwrap();
    let program = context.program_from_binary(&std::fs::read("k.bin").unwrap()).unwrap();
    program.build("").unwrap();
    let out = context.buffer::<i32>(128).unwrap();
    context.queue(0).unwrap().run(&program.kernel(kernel).unwrap(), &[&out], RANGE).unwrap();
}

/// Compiles the CUDA source, and checks its binary.
fn check_binary(flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cu"), PLANTED_IN_CUDA).unwrap();
    let mut compile = Command::new(binary("cruller"));
    compile.args(["compile", "k.cu", "--device", "skl"]).env("CRULLER_DEBUG", flags);
    assert!(compile.current_dir(&folder).status().unwrap().success());
    finish(observed_child("skl", "--check").current_dir(&folder))
}

#[test]
fn a_binary_with_notes_has_the_lines_of_its_cuda() {
    if is_child() {
        return launch_binary("shift");
    }
    assert_eq!(expect_planted(&check_binary("notes"), PLANTED_IN_CUDA, "k.cu"), 1);
}

#[test]
fn a_plain_binary_is_checked_without_lines_and_says_so() {
    if is_child() {
        return launch_binary("shift");
    }
    let stderr = check_binary("").stderr;
    let [report] = &reports(&stderr)[..] else { panic!("{stderr}") };
    assert!(report.place.starts_with("<code>+0x") && report.details.contains("local 'tile'"), "{stderr}");
    assert!(stderr.contains("kernel 'shift' has no source lines"), "{stderr}");
}

#[test]
fn a_pointer_into_shared_memory_has_the_bounds_of_its_block() {
    const SOURCE: &str = "kernel void around(global int *middle) {
        middle[(int)get_global_id(0) - 64] = 1;
        middle[(int)get_global_id(0) / 127 * 64] = 1; //! out-of-bounds write: byte 512 of argument 0 'middle'
    }";
    if !is_child() {
        return assert_eq!(expect_planted(&finish(&mut observed_child("skl", "--check")), SOURCE, "<source>"), 1);
    }
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (block, program) = (context.unified::<i32>(Kind::CoarseSvm, 128).unwrap(), context.build(SOURCE, "").unwrap());
    context.queue(0).unwrap().run(&program.kernel("around").unwrap(), &[&block.at(64)], RANGE).unwrap();
}

#[test]
fn an_array_in_registers_gets_a_note_and_is_checked_without_the_optimiser() {
    const SOURCE: &str = "kernel void pick(global int *out) {
        int few[4] = {out[0], 2, 3, 4};
        out[1 + get_global_id(0)] = few[get_global_id(0) % 5]; //! out-of-bounds read: byte 16 of private 'few'
    }";
    if is_child() {
        let context = Context::new(Device::first().unwrap()).unwrap();
        let program = context.build(SOURCE, &std::env::var("OPTIONS").unwrap()).unwrap();
        let out = context.buffer_from(&[0; 129]).unwrap();
        return context.queue(0).unwrap().run(&program.kernel("pick").unwrap(), &[&out], RANGE).unwrap();
    }
    let check = |options| finish(observed_child("skl", "--check").env("OPTIONS", options));
    assert!(check("").stderr.contains("note: kernel 'pick' keeps private 'few' in registers"));
    assert_eq!(expect_planted(&check("-cl-opt-disable"), SOURCE, "<source>"), 1);
}

#[test]
fn a_struct_argument_is_named_and_a_moved_access_says_so() {
    const SOURCE: &str = "typedef struct { int v[40]; } Row;
    kernel void pick(global int *out, global int *in, Row row) {
        int i = get_global_id(0), value;
        out[i] = row.v[i]; //! out-of-bounds read: byte 160 of private 'row'
        if (in[i] & 1)
            value = in[i - 1];
        else
            value = in[i + 2];
        out[i] += value; //! out-of-bounds read: has moved this access
    }";
    if !is_child() {
        return assert_eq!(expect_planted(&finish(&mut observed_child("skl", "--check")), SOURCE, "<source>"), 2);
    }
    let context = Context::new(Device::first().unwrap()).unwrap();
    let ([out, input], program) =
        ([[0; 128]; 2].map(|it| context.buffer_from(&it).unwrap()), context.build(SOURCE, ""));
    let kernel = program.unwrap().kernel("pick").unwrap();
    context.queue(0).unwrap().run(&kernel, &[&out, &input, &Value([[0; 8]; 5])], RANGE).unwrap();
}

#[test]
fn the_command_says_what_it_cannot_see_and_keeps_the_programs_status() {
    let idle = finish(crate::observed("skl", "--check", "sh").args(["-c", "exit 7"]));
    assert!(idle.status.code() == Some(7) && idle.stderr.contains("nothing was checked"), "{idle:?}");
    let mut other = Target::cruller("skl").command(binary("cruller"));
    let other = finish(other.args(["run", "--check", "--driver", "intel", "--", "true"]));
    assert!(!other.status.success() && other.stderr.contains("no other --driver"), "{other:?}");
}
