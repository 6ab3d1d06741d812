//! Other people's OpenCL programs, unmodified, with our driver and with Intel's.
//!
//! Intel's driver is what proves the model: its compiler and its batches owe nothing to ours.

use std::path::Path;

use cruller_tests::{Driver, PYTHON, Target, check_suite, finish, is_full, piglit, shared};

fn name(file: &Path) -> String {
    file.file_name().unwrap().to_string_lossy().into_owned()
}

fn piglit_execute(target: Target) {
    // Intel's compiler takes some ten times as long as ours to start.
    let step = if target.driver == Driver::Intel && !is_full() { 5 } else { 1 };
    let tests = piglit::execute_tests();
    assert!(tests.len() >= 100, "piglit has only {} execute tests", tests.len());
    check_suite("piglit", target, tests.iter().step_by(step).map(|test| (name(test), piglit::run(target, test))));
}

fn speed(target: Target) {
    let Some(script) = shared("clients/speed.py") else { return };
    check_suite("clients", target, [(name(&script), finish(target.command(PYTHON).arg(&script)).computed())]);
}

fn clinfo(target: Target) {
    let Some(script) = shared("clients/clinfo.sh") else { return };
    check_suite("clients", target, [(name(&script), finish(target.command("bash").arg(&script)).succeeded())]);
}

fn cases(target: Target) {
    let Some(directory) = shared("cases") else { return };
    let run = |case: &Path| match case.extension() {
        Some(extension) if extension == "py" => finish(target.command(PYTHON).arg(case)).computed(),
        _ => piglit::run(target, case),
    };
    check_suite(
        "cases",
        target,
        piglit::files_in(&directory, &["cl", "py"]).iter().map(|case| (name(case), run(case))),
    );
}

/// A module for each target, with a test for each of its suites.
macro_rules! suites {
    ($($module:ident = $target:expr => $($suite:ident),+;)*) => {$(
        mod $module {
            use cruller_tests::Target;
            $(
                #[test]
                fn $suite() {
                    super::$suite($target);
                }
            )+
        }
    )*};
}

suites! {
    skl = Target::cruller("skl") => piglit_execute, speed, clinfo, cases;
    ivb = Target::cruller("ivb") => piglit_execute, speed, clinfo, cases;
    icl = Target::cruller("icl") => piglit_execute, speed, clinfo, cases;
    intel_skl = Target::intel("skl") => piglit_execute, speed;
    intel_bdw = Target::intel("bdw") => piglit_execute;
    intel_bxt = Target::intel("bxt") => piglit_execute;
    intel_icl = Target::intel("icl") => piglit_execute, speed;
}
