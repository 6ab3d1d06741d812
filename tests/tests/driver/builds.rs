//! The compiler worker, the disk cache and stored binaries.

use crate::{SCALE, child_on, context, expect_factor, is_child, run_child};
use cruller_client::sys::*;
use cruller_tests::{Target, binary};
use std::fs;
use std::process::Command;

#[test]
fn a_crashed_worker_fails_one_build() {
    if !is_child() {
        return drop(run_child(child_on(Target::cruller("skl")).env("CRULLER_DEBUG", "crash-worker")));
    }
    let context = context();
    let error = context.build(SCALE, "-DFACTOR=2").err().expect("the first build fails");
    assert!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains("the compiler worker crashed"), "{error}");
    expect_factor(&context, &context.build(SCALE, "-DFACTOR=2").unwrap(), 2);
}

fn has_child_process() -> bool {
    let is_child = |process: fs::DirEntry| {
        let status = fs::read_to_string(process.path().join("status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{}\n", std::process::id()))
    };
    fs::read_dir("/proc").unwrap().flatten().any(is_child)
}

#[test]
fn unloading_the_compiler_ends_the_worker_until_the_next_build() {
    if !is_child() {
        return drop(run_child(&mut child_on(Target::cruller("skl"))));
    }
    let context = context();
    let platform = context.device().info(CL_DEVICE_PLATFORM).unwrap().value();
    for factor in [2, 3] {
        let program = context.build(SCALE, &format!("-DFACTOR={factor}")).unwrap();
        assert!(has_child_process());
        // SAFETY: the handle is the device's platform.
        assert_eq!(unsafe { clUnloadPlatformCompiler(std::ptr::with_exposed_provenance_mut(platform)) }, CL_SUCCESS);
        assert!(!has_child_process());
        expect_factor(&context, &program, factor);
    }
}

#[test]
fn a_cache_hit_starts_no_worker_and_a_changed_header_misses() {
    if is_child() {
        let (context, factor) = (context(), std::env::var("FACTOR").unwrap().parse().unwrap());
        expect_factor(&context, &context.build(&format!("#include <factor.h>\n{SCALE}"), "-I .").unwrap(), factor);
        return println!("worker: {}", has_child_process());
    }
    let (directory, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let cache = directory.path().join("cache");
    let starts_worker = |device, working_dir: &tempfile::TempDir, factor: i32| {
        fs::write(working_dir.path().join("factor.h"), format!("#define FACTOR {factor}\n")).unwrap();
        let mut child = child_on(Target::cruller(device));
        child.current_dir(working_dir).env("CRULLER_CACHE", &cache).env("FACTOR", factor.to_string());
        run_child(&mut child).stdout.contains("worker: true")
    };
    assert!(starts_worker("skl", &directory, 2));
    assert!(!starts_worker("skl", &directory, 2), "nothing has changed");
    assert!(starts_worker("ivb", &directory, 2), "the device has changed");
    assert!(starts_worker("skl", &directory, 3), "the header has changed");
    assert!(!starts_worker("skl", &directory, 3), "nothing has changed");
    assert!(starts_worker("skl", &elsewhere, 4), "the same name is another header");
}

#[test]
fn an_embedded_header_hides_a_file_in_the_working_directory_and_is_cached() {
    if is_child() {
        let context = context();
        let (object, header) = (format!("#include \"factor.h\"\n{SCALE}"), "#include \"beside.h\"");
        let (object, header) = (context.program(&object).unwrap(), context.program(header).unwrap());
        object.compile("", &[("factor.h", &header)]).unwrap();
        expect_factor(
            &context,
            &context.link(&[&object], "").unwrap(),
            std::env::var("FACTOR").unwrap().parse().unwrap(),
        );
        return println!("worker: {}", has_child_process());
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("factor.h"), "#error the embedded header comes first\n").unwrap();
    let starts_worker = |factor: i32| {
        fs::write(directory.path().join("beside.h"), format!("#define FACTOR {factor}\n")).unwrap();
        let mut child = child_on(Target::cruller("skl"));
        child.current_dir(&directory).env("CRULLER_CACHE", "cache").env("FACTOR", factor.to_string());
        run_child(&mut child).stdout.contains("worker: true")
    };
    assert_eq!([2, 2, 3].map(starts_worker), [true, false, true]);
}

/// Loads `stored`, and then the binary that the driver gives back for it.
fn expect_binary_factor(stored: &[u8], factor: i32) {
    let context = context();
    let load = |bytes: &[u8]| {
        let program = context.program_from_binary(bytes).unwrap();
        program.build("").unwrap();
        expect_factor(&context, &program, factor);
        program.binary().unwrap()
    };
    load(&load(stored));
}

#[test]
fn only_a_binary_for_another_device_is_recompiled() {
    if is_child() {
        expect_binary_factor(&fs::read("scale.bin").unwrap(), 6);
        return println!("worker: {}", has_child_process());
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("scale.cl"), SCALE).unwrap();
    let mut compile = Command::new(binary("cruller"));
    compile.args(["compile", "scale.cl", "--device", "skl", "--options=-DFACTOR=6", "-o", "scale.bin"]);
    assert!(compile.current_dir(&directory).status().unwrap().success());
    for (device, is_recompiled) in [("skl", false), ("ivb", true)] {
        let finished = run_child(child_on(Target::cruller(device)).current_dir(&directory));
        assert_eq!(finished.stdout.contains("worker: true"), is_recompiled, "on {device}");
    }
}

/// Version 0.1.0 wrote this file from `scale.cl`, for skl with `-DFACTOR=7`. Never remake it: users hold its like.
#[test]
fn a_binary_of_the_first_release_still_runs() {
    if !is_child() {
        return drop(run_child(&mut child_on(Target::cruller("skl"))));
    }
    expect_binary_factor(include_bytes!("scale-0.1.0.bin"), 7);
}
