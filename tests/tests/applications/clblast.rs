use cruller_tests::{Outcome, check_suite, finish, is_full};
use rayon::prelude::*;

use crate::{SKL, TARGETS, User, check_case, expect, launched, nothing_was_refused};

/// Runs one of CLBlast's test programs, which compares a routine with the CPU's BLAS in each precision.
fn run(program: &str) -> Vec<(String, Outcome)> {
    let user = User::new(SKL);
    let finished = finish(&mut user.command(format!("clblast_test_{program}")));
    let has_ended = matches!(finished.status.code(), Some(0 | 1));
    assert!(has_ended && !finished.walkers.is_empty(), "{}", finished.failure(program));
    // It takes a failed build for a reason to skip.
    nothing_was_refused(&finished).unwrap();
    let judge = |part: &str| {
        let count = |verdict: &str| -> Option<usize> {
            let (before, _) = part.split_once(&format!(" test(s) {verdict}"))?;
            before.rsplit(' ').next()?.parse().ok()
        };
        let (passed, failed) = (count("passed"), count("failed"));
        let is_right = passed > Some(0) && failed == Some(0);
        let routine = part.split('\'').nth(1).unwrap().to_owned();
        (routine, expect(&finished, is_right, &format!("{passed:?} cases passed and {failed:?} failed")))
    };
    finished.stdout.split("Starting tests for the").skip(1).map(judge).collect()
}

fn check(programs: &[&str]) {
    check_suite("clblast", SKL, programs.par_iter().flat_map(|program| run(program)).collect::<Vec<_>>());
}

#[test]
fn some_of_its_tests() {
    if is_full() {
        check(&["xamax", "xgemv", "xomatcopy", "xtrsv"]);
    }
}

#[test]
#[ignore = "takes over ten minutes"]
fn all_of_its_tests() {
    let programs: Vec<_> = std::fs::read_dir("/usr/bin").unwrap().map(|entry| entry.unwrap().file_name()).collect();
    let names: Vec<_> = programs.iter().filter_map(|name| name.to_str()?.strip_prefix("clblast_test_")).collect();
    assert_eq!(names.len(), 50);
    check(&names);
}

#[test]
fn its_gemm_that_shuffles_within_sub_groups() {
    check_case("clblast-shuffles", &TARGETS, |user| launched(&finish(&mut user.python("clblast_gemm.py")), &["Xgemm"]));
}
