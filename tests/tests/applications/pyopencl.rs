use cruller_tests::{Outcome, PYTHON, check_suite, finish, is_full, report};

use crate::{SKL, User};

/// From `python-pyopencl-doc`.
const TESTS: &str = "/usr/share/doc/python-pyopencl-doc/examples";

/// The outcome of each test that pyopencl does not skip, or expect to fail.
fn run(module: &str) -> Vec<(String, Outcome)> {
    let user = User::new(SKL);
    let mut command = user.command(PYTHON);
    command.args(["-m", "pytest", "-p", "no:cacheprovider", "-rpfE", "--tb=no", &format!("{TESTS}/test_{module}.py")]);
    // Its tests build the same kernels over and over.
    command.env("CRULLER_CACHE", user.home.path()).env("PYOPENCL_TEST", "cruller").env("PYTHONDONTWRITEBYTECODE", "1");
    // With AVX-512, numpy's own `arctan` uses up the tests' tolerance.
    command.env("NPY_DISABLE_CPU_FEATURES", "AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL");
    let finished = finish(command.env_remove("CRULLER_DEBUG").env("COLUMNS", "1000"));
    let has_ended = matches!(finished.status.code(), Some(0 | 1));
    assert!(has_ended && !finished.walkers.is_empty(), "{}", finished.failure(module));
    report(&format!("pyopencl's {module}: {}", finished.stdout.lines().last().unwrap().trim_matches(['=', ' '])));
    let outcome = |line: &str| {
        let (verdict, test) = line.split_once(' ').filter(|(it, _)| ["PASSED", "FAILED", "ERROR"].contains(it))?;
        let name = test.split_once("::")?.1.split(['[', ' ']).next()?;
        Some((name.to_owned(), if verdict == "PASSED" { Ok(()) } else { Err(line.to_owned()) }))
    };
    finished.stdout.lines().filter_map(outcome).collect()
}

fn check(modules: &[&str]) {
    check_suite("pyopencl", SKL, modules.iter().flat_map(|module| run(module)));
}

#[test]
fn its_tests_of_the_api() {
    if is_full() {
        check(&["wrapper", "enqueue_copy", "arrays_in_structs"]);
    }
}

#[test]
#[ignore = "takes over ten minutes"]
fn its_tests_of_arrays_and_algorithms() {
    check(&["clrandom", "clmath", "array", "algorithm"]);
}
