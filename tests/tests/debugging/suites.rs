//! `--check` reports nothing on correct programs: a sample of our cases and of piglit, or all with `./test --full`.

use cruller_tests::child::is_child;
use cruller_tests::{Finished, Target, binary, finish, is_full, piglit, utests};
use rayon::prelude::*;

use crate::{observed, observed_child, reports};

/// Primes, so that a sample does not fall in step with the types of generated tests.
const UTESTS_STEP: usize = 97;
const PIGLIT_STEP: usize = 23;

/// `theirs` has the kernel and the fault of each report that is known to be right.
fn expect_only(finished: &Finished, theirs: &[(&str, &str)], least_launches: u64) {
    let mut reports = reports(&finished.stderr);
    reports.retain(|report| !theirs.contains(&(&report.kernel, &report.fault)));
    assert!(reports.is_empty(), "{reports:#?}");
    let verdict = finished.stderr.lines().last().and_then(|line| line.strip_suffix(" launches")?.rsplit(' ').next());
    let launches = verdict.and_then(|count| count.parse().ok());
    assert!(launches >= Some(least_launches), "{}", finished.failure("too few launches were checked"));
}

fn check_utests(device: &'static str, is_whole: bool) {
    let mut command = observed(device, "--check", binary("utest_run"));
    if !is_whole {
        let generated = utests::listed().into_iter().filter(|name| name.contains('.')).step_by(UTESTS_STEP);
        let singles = utests::single_cases().into_iter().skip(usize::from(device == "ivb")).step_by(2);
        singles.chain(generated).for_each(|name| _ = command.args(["-c", &name]));
    }
    let finished = finish(&mut command);
    assert!(!finished.stdout.contains("FAIL "), "{}", finished.failure("a case failed"));
    expect_only(&finished, &[], 100);
}

#[test]
fn our_cases_on_skl() {
    check_utests("skl", is_full());
}

#[test]
fn our_cases_on_ivb() {
    check_utests("ivb", false);
}

#[test]
fn piglit_on_skl() {
    if !is_child() {
        return expect_only(&finish(&mut observed_child("skl", "--check")), &[], 50);
    }
    let tests: Vec<_> = piglit::profile().into_iter().step_by(if is_full() { 1 } else { PIGLIT_STEP }).collect();
    // `piglit_profile` judges their results.
    tests.par_iter().for_each(|test| _ = test.run(Target::cruller("skl")));
}
