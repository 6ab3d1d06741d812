//! `--check` reports nothing on correct programs: a sample of our cases and of piglit, or all with `./test --full`.

use cruller_tests::child::is_child;
use cruller_tests::{Finished, Target, binary, finish, is_full, piglit, utests};
use rayon::prelude::*;

use crate::{observed, observed_child, reports};

/// Primes, so that a sample does not fall in step with the types of generated tests.
const UTESTS_STEP: usize = 97;
const PIGLIT_STEP: usize = 23;

/// These kernels get buffers that are too small for them. docs/debugging.md gives the sizes.
const OVERRUNS_IN_PIGLIT: [&str; 11] = [
    "constant_load_global_store_1",
    "opencl_pmk_kernel",
    "simple_long",
    "simple_ulong",
    "v_bswap_v2u16",
    "v_clz_u16",
    "v_firstbit_u16",
    "vload3_local_offset",
    "vload3_private_offset",
    "vload_half3_local_offset",
    "vload_half3_private_offset",
];

/// `overruns` names the kernels that are known to leave their bounds.
fn expect_only(finished: &Finished, overruns: &[&str], least_launches: u64) {
    let mut reports = reports(&finished.stderr);
    reports.retain(|report| !(overruns.contains(&report.kernel.as_str()) && report.fault.starts_with("out-of-bounds")));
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
        return expect_only(&finish(&mut observed_child("skl", "--check")), &OVERRUNS_IN_PIGLIT, 50);
    }
    let tests: Vec<_> = piglit::profile().into_iter().step_by(if is_full() { 1 } else { PIGLIT_STEP }).collect();
    // `piglit_profile` judges their results.
    tests.par_iter().for_each(|test| _ = test.run(Target::cruller("skl")));
}
