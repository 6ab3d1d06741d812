//! Our own OpenCL clients, in-process on the model and through real system calls.

use cruller_tests::{Target, binary, check_suite, finish, is_full, report, utests};
use std::collections::BTreeSet;

fn check(target: Target, names: &[String]) {
    let results = utests::run(&mut utests::command(target), names);
    let reasons = BTreeSet::from_iter(results.skips.iter().map(|(_, reason)| reason));
    report(&format!("utests on {target}: {} skipped, because of {reasons:?}", results.skips.len()));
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
fn the_picture_is_rendered_checked_and_written() {
    let directory = tempfile::tempdir().unwrap();
    let finished = finish(Target::cruller("skl").command(binary("cruller-picture")).current_dir(&directory));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
    assert!(finished.stdout.contains("(model)"), "the device is not named: {}", finished.stdout);
    let file = std::fs::read_dir(&directory).unwrap().next().expect("a picture is written").unwrap();
    assert!(std::fs::read(file.path()).unwrap().starts_with(b"\x89PNG"));
}
