//! `cruller doctor`, and the recordings that go with a bug report.

use std::fs;
use std::path::Path;
use std::process::Command;

use cruller_tests::{Finished, Target, binary, finish, unread_pipe};

/// With `variables` set after `cruller run` has set its own.
fn doctor(target: Target, variables: &[&str], arguments: &[&Path]) -> Finished {
    finish(target.command("env").args(variables).arg(binary("cruller")).arg("doctor").args(arguments))
}

fn replay(file: &Path, arguments: &[&str]) -> Finished {
    finish(Command::new(binary("cruller")).arg("replay").arg(file).args(arguments))
}

#[track_caller]
fn expect(finished: &Finished, succeeds: bool, parts: &[&str]) {
    let has = |part: &&str| finished.stdout.contains(part) || finished.stderr.contains(part);
    assert!(finished.status.success() == succeeds && parts.iter().all(has), "{}{}", finished.stdout, finished.stderr);
}

#[test]
fn every_device_passes_the_self_test() {
    for device in cruller_tests::DEVICES {
        let finished = doctor(Target::cruller_drm(device), &[], &[]);
        expect(&finished, true, &["ok    clang", "renderD128", "(model)", "ok    self-test   sampler"]);
        finished.computed().unwrap();
    }
}

#[test]
fn each_fault_comes_with_its_remedy() {
    let vendors = tempfile::tempdir().unwrap();
    fs::write(vendors.path().join("cruller.icd"), "/gone/libcruller.so\n").unwrap();
    let stale = format!("OCL_ICD_VENDORS={}", vendors.path().display());
    for (variable, parts) in [
        ("CRULLER_PRELOAD_DEVICE=denied", ["you may not open /dev/dri/renderD128", "usermod"]),
        ("CRULLER_PRELOAD_DEVICE=amdgpu:0x73bf,i915:0x9a49", ["its driver is amdgpu", "PCI id 0x9a49"]),
        ("CRULLER_MODEL_FAULT=hang@1", ["empty batch: the GPU hung", "--report"]),
        ("CRULLER_MODEL_FAULT=hang@4", ["barriers: the GPU hung", "not offered"]),
        ("CRULLER_MODEL_EUS=off", ["store: work-item 0 left 0x00000000, not 0x00000001", "--report"]),
        (&stale, ["cruller.icd names a file that is gone", "put the line"]),
    ] {
        expect(&doctor(Target::cruller_drm("skl"), &[variable], &[]), false, &[&parts[..], &["Remedy: "]].concat());
    }
}

#[test]
fn a_missing_worker_is_named() {
    let directory = tempfile::tempdir().unwrap();
    let alone = directory.path().join("cruller");
    // A copy made by this process could still be open in another test's child when it is run.
    assert!(Command::new("cp").arg(binary("cruller")).arg(&alone).status().unwrap().success());
    let finished = finish(Command::new(alone).arg("doctor").env("CRULLER_DEVICE", "model:hsw"));
    expect(&finished, false, &["FAIL  clang", "cruller-compiler", "ok    self-test   empty batch"]);
}

#[test]
fn a_report_replays_and_shows_where_the_gpu_differed() {
    let directory = tempfile::tempdir().unwrap();
    let (report, recording) =
        (directory.path().join("my report.txt"), directory.path().join("my report.txt.recording"));
    let arguments = [Path::new("--report"), &report];
    for device in ["byt", "icl"] {
        let finished = doctor(Target::cruller_drm(device), &[], &arguments);
        assert_eq!(fs::read_to_string(&report).unwrap(), finished.stdout);
        expect(&replay(&recording, &["--list"]), true, &["submission 7: the same", "GPGPU_WALKER", "SIMD Size"]);
    }
    let unread = finish(Command::new(binary("cruller")).arg("replay").arg(&recording).stdout(unread_pipe()));
    assert!(unread.status.success() && unread.stderr.is_empty(), "{}", unread.stderr);
    doctor(Target::cruller_drm("hsw"), &["CRULLER_MODEL_EUS=off"], &arguments);
    let difference =
        ["submission 1: the same", "4096 of 4096 dwords differ", "recorded 0x00000000, on the model 0x00000001"];
    expect(&replay(&recording, &[]), false, &difference);

    let whole = fs::read(&recording).unwrap();
    fs::write(&recording, &whole[..whole.len() - 9]).unwrap();
    expect(&replay(&recording, &[]), false, &["damaged or cut short"]);
    expect(&replay(&report, &[]), false, &["not a recording"]);
}

#[test]
fn the_debug_flag_records_an_application() {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Target::cruller("bdw").command(binary("utest_run"));
    command.args(["-c", "divergent_loops"]).env("CRULLER_DEBUG", "record").current_dir(&directory);
    finish(&mut command).computed().unwrap();
    let files = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
    let largest = files.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    expect(&replay(&largest, &[]), true, &["Broadwell", "submission 1: the same"]);
}
