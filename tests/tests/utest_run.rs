//! Our own OpenCL clients, in-process on the model and through real system calls.

use cruller_tests::{Target, binary, check_suite, finish, is_full};

fn utests(target: Target) {
    check_suite("utests", target, [("all".to_owned(), finish(&mut target.command(binary("utest_run"))).computed())]);
}

#[test]
fn on_skl() {
    utests(Target::cruller("skl"));
}

#[test]
fn on_ivb() {
    utests(Target::cruller("ivb"));
}

#[test]
fn on_icl() {
    utests(Target::cruller("icl"));
}

#[test]
fn through_system_calls_with_soft_pinning() {
    utests(Target::cruller_drm("skl"));
    if is_full() {
        utests(Target::cruller_drm("icl"));
    }
}

#[test]
fn through_system_calls_with_relocations() {
    utests(Target::cruller_drm("ivb"));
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
