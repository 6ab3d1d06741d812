//! Our own OpenCL clients, in-process on the model and through real system calls, and on two other drivers.

use cruller_tests::{DEVICES, Target, binary, check_suite, finish, is_full, report, utests};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// For the other drivers in every run. Some are known to fail, and `image.read_f.2d` has constant samplers.
const FEW: &[&str] = &[
    "invalid_ndranges_are_refused",
    "invalid_transfers_change_nothing",
    "local_arrays_do_not_overlap",
    "images_and_samplers_pass_through_calls",
    "image.read_f.2d",
    "image.write_i.1d_array",
    "image.copy.2d",
    "image.fill.2d",
    "atomic.add_global.int",
    "integer.abs.char",
    "math.round.float",
    "operator.divide.double",
];

/// With [`FEW`], one of each generated family. They are named, so that a new case does not shift the sample.
const OTHER_FAMILIES: &[&str] = &[
    "async_copy.char3",
    "c11_atomic.generic_acq_rel.int",
    "common.max.double",
    "components.char8",
    "convert.ushort.int",
    "geometric.dot.float",
    "half_storage.round.float",
    "long_bytes.extract_indexed.long",
    "private_array.char4",
    "reinterpret.char4",
    "relational.isgreaterequal.float",
    "shuffle.one.double2",
    "struct.aligned.double3",
    "vector_access.vload_local.char",
    "work_group.collectives.int",
];

fn lacking_extensions(device: &str) -> &'static [&'static str] {
    match device {
        "ivb" | "byt" | "hsw" => &[
            "cl_khr_fp16",
            "cl_khr_priority_hints",
            "cl_khr_int64_base_atomics",
            "cl_khr_int64_extended_atomics",
            "cl_intel_unified_shared_memory",
        ],
        "chv" => &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics", "cl_intel_unified_shared_memory"],
        "bxt" | "glk" => &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
        "icl" => &["cl_khr_fp64"],
        "ehl" => &["cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
        _ => &[],
    }
}

fn check(target: Target, names: &[String]) {
    let mut results = utests::run(utests::command(target).env("CRULLER_MODEL_STRICT", "1"), names);
    let is_lacking = |extension: &str| lacking_extensions(target.device).contains(&extension);
    let is_excused = |(_, reason): &&(_, String)| reason.strip_prefix("the device lacks ").is_some_and(is_lacking);
    let (excused, others): (Vec<_>, Vec<_>) = results.skips.iter().partition(is_excused);
    report(&format!("utests on {target}: {} skipped for features that the device lacks", excused.len()));
    results.outcomes.extend(others.into_iter().map(|(name, reason)| (name.clone(), Err(format!("skip: {reason}")))));
    check_suite("utests", target, results.outcomes);
}

/// `./test --full` runs the cases for which `is_added` holds too.
fn check_peer(target: Target, is_added: impl Fn(&str) -> bool) {
    let mut names = utests::listed();
    let unknown = [FEW, OTHER_FAMILIES].concat().into_iter().find(|name| !names.iter().any(|listed| listed == name));
    assert_eq!(unknown, None, "the sample names a case that does not exist");
    names.retain(|name| FEW.contains(&name.as_str()) || is_full() && is_added(name));
    let results = utests::run_on_peer(target, &[], &names);
    let skip = results.skips.iter().find(|(name, _)| FEW.contains(&name.as_str()));
    assert_eq!(skip, None, "{target} has what the small sample needs");
    report(&format!("utests on {target}: {} skipped", results.skips.len()));
    check_suite("utests", target, results.outcomes);
}

#[test]
fn on_skl() {
    check(Target::cruller("skl"), &utests::chosen(0));
}

#[test]
fn on_ivb() {
    check(Target::cruller("ivb"), &utests::chosen(4));
}

#[test]
fn on_icl() {
    check(Target::cruller("icl"), &utests::chosen(8));
}

/// Broadwell's narrower messages make it the least like the three above.
#[test]
fn on_the_other_devices() {
    let others = DEVICES.into_iter().enumerate().filter(|(_, device)| !["skl", "ivb", "icl"].contains(device));
    for (start, device) in others.filter(|&(_, device)| is_full() || device == "bdw") {
        check(Target::cruller(device), &utests::chosen(start));
    }
}

#[test]
fn through_system_calls_with_soft_pinning() {
    check(Target::cruller_drm("skl"), &utests::single_cases());
    if is_full() {
        check(Target::cruller_drm("icl"), &utests::single_cases());
    }
}

#[test]
fn through_system_calls_with_relocations() {
    check(Target::cruller_drm("ivb"), &utests::single_cases());
}

#[test]
fn on_intels_driver() {
    // `intel_utests.rs` has the longer runs.
    check_peer(Target::intel("skl"), |_| false);
}

#[test]
fn on_pocl() {
    check_peer(Target::POCL, |name| {
        !name.contains('.') || OTHER_FAMILIES.contains(&name) || name.starts_with("image.") && name.ends_with(".2d")
    });
}

#[test]
fn a_reader_that_stops_early_ends_the_run_quietly() {
    let mut command = utests::command(Target::cruller("skl"));
    let mut child = command.arg("-a").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let title = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(title.contains("(model)"), "{title}");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(1), ""));
}

#[test]
fn the_picture_is_rendered_checked_and_written() {
    let directory = tempfile::tempdir().unwrap();
    let finished = finish(Target::cruller("skl").command(binary("cruller-picture")).current_dir(&directory));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
    assert!(finished.stdout.contains("(model)"), "the device is not named: {}", finished.stdout);
    let file = std::fs::read_dir(&directory).unwrap().next().expect("a picture is written").unwrap();
    assert!(std::fs::read(file.path()).unwrap().starts_with(b"\x89PNG"));
}
