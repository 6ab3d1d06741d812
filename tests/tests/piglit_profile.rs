//! piglit's `cl` profile: a fixed sample, or all of it with `./test --full`.
//!
//! `CRULLER_PIGLIT=a,b` runs every test whose name holds one of these words instead.

use cruller_tests::piglit::{self, Test};
use cruller_tests::{Target, check_suite, is_full};
use rayon::prelude::*;

const PROFILE_TESTS: usize = 710;
/// A prime, so that the sample does not fall in step with the types of the generated tests.
const SAMPLE_STEP: usize = 29;

/// `outside_programs` runs the hand-written tests of `program@execute`. The API does not differ by device.
fn is_in_sample(index: usize, test: &Test, device: &str) -> bool {
    match test.name.strip_prefix("program@execute@") {
        Some(name) => name.contains('@') && index.is_multiple_of(SAMPLE_STEP),
        None => device == "skl",
    }
}

/// `least_passes` is the bar for the whole profile.
fn run_profile(device: &'static str, least_passes: usize) {
    let (target, profile) = (Target::cruller(device), piglit::profile());
    assert_eq!(profile.len(), PROFILE_TESTS);
    let words = std::env::var("CRULLER_PIGLIT").ok();
    let is_chosen = |&(index, test): &(usize, &Test)| match &words {
        Some(words) => words.split(',').any(|word| test.name.contains(word)),
        None => is_full() || is_in_sample(index, test, device),
    };
    let chosen = profile.par_iter().enumerate().filter(is_chosen);
    let outcomes: Vec<_> = chosen.map(|(_, test)| (test.file_name(), test.run(target))).collect();
    let (is_whole, passes) = (outcomes.len() == PROFILE_TESTS, outcomes.iter().filter(|it| it.1.is_ok()).count());
    check_suite("piglit", target, outcomes);
    assert!(!is_whole || passes >= least_passes, "only {passes} of {PROFILE_TESTS} tests pass on {target}");
}

const LEAST_PASSES: usize = 698;
const NEED_FP64: usize = 28;
const NEED_FP16: usize = 12;
const NEED_INT64_ATOMICS: usize = 33;

#[test]
fn skl() {
    run_profile("skl", LEAST_PASSES);
}

#[test]
fn ivb() {
    run_profile("ivb", LEAST_PASSES - NEED_FP16 - NEED_INT64_ATOMICS);
}

#[test]
fn hsw() {
    run_profile("hsw", LEAST_PASSES - NEED_FP16 - NEED_INT64_ATOMICS);
}

#[test]
fn bdw() {
    run_profile("bdw", LEAST_PASSES);
}

#[test]
fn chv() {
    run_profile("chv", LEAST_PASSES - NEED_INT64_ATOMICS);
}

#[test]
fn icl() {
    run_profile("icl", LEAST_PASSES - NEED_FP64);
}
