use cruller_tests::{Outcome, check_suite, finish, is_full, report};
use rayon::prelude::*;

use crate::{SKL, TARGETS, User, check_case, expect, launched};

/// One of CLBlast's test programs, which compares a routine with the CPU's BLAS.
fn passes(routine: &str) -> Outcome {
    let user = User::new(SKL);
    let finished = finish(&mut user.command(format!("clblast_test_{routine}")));
    launched(&finished, &[])?;
    let count = |verdict: &str| -> usize {
        let lines = finished.stdout.lines().filter(|line| line.contains(verdict));
        lines.filter_map(|line| line.split_once("test(s)")?.0.trim().parse::<usize>().ok()).sum()
    };
    report(&format!("{routine}: {} passed, {} skipped", count("passed"), count("skipped")));
    expect(&finished, count("passed") > 0 && count("failed") == 0, "a case failed, or none passed")
}

fn check(routines: &[&str]) {
    let outcomes: Vec<_> = routines.par_iter().map(|&routine| (routine.to_owned(), passes(routine))).collect();
    check_suite("clblast", SKL, outcomes);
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
    let routines: Vec<_> = programs.iter().filter_map(|name| name.to_str()?.strip_prefix("clblast_test_")).collect();
    assert_eq!(routines.len(), 50);
    check(&routines);
}

#[test]
fn its_gemm_that_shuffles_within_sub_groups() {
    check_case("clblast-shuffles", &TARGETS, |user| launched(&finish(&mut user.python("clblast_gemm.py")), &["Xgemm"]));
}
