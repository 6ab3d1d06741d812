//! Doubles on Gen11, under `CRULLER_FP64=emulate`. `maths` has the library's errors, and `random_kernels` whole programs.

mod arithmetic;
mod operands;
mod request;

use cruller_tests::{EMULATED_FP64, Target, finish, is_full, piglit, report, utests};
use rayon::prelude::*;

const ICL: Target = Target::cruller("icl");

/// All with `./test --full`.
fn sample<T>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.step_by(if is_full() { 1 } else { 7 }).collect()
}

#[test]
fn our_own_cases_pass() {
    let mut names = sample(utests::listed().into_iter().filter(|name| name.contains("double")));
    names.extend(utests::single_cases().into_iter().filter(|name| name.contains("printf")));
    names.sort();
    names.dedup();
    let results = utests::run(utests::command(ICL).envs([EMULATED_FP64]).env("CRULLER_MODEL_STRICT", "1"), &names);
    assert_eq!(results.skips, []);
    let failures: Vec<_> = results.outcomes.iter().filter(|(_, outcome)| outcome.is_err()).collect();
    assert!(failures.is_empty(), "{failures:#?}");
    report(&format!("utests with emulated doubles: {} passed", names.len()));
}

#[test]
fn piglits_tests_pass() {
    let has_doubles = |file: &_| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("cl_khr_fp64");
    let files = sample(piglit::all_execute_tests().into_iter().filter(has_doubles));
    assert!(!files.is_empty());
    files.par_iter().for_each(|file| {
        let finished = finish(ICL.command(piglit::installed("bin/cl-program-tester")).arg(file).envs([EMULATED_FP64]));
        let outcome = piglit::passes(&finished).and_then(|_| finished.computed());
        outcome.unwrap_or_else(|failure| panic!("{}: {failure}", file.display()));
    });
    report(&format!("piglit with emulated doubles: {} passed", files.len()));
}
