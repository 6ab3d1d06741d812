//! The command line of `utest_run`, and how launches become walkers.

use cruller_tests::{Target, binary, finish};

const TARGET: Target = Target::cruller("skl");

#[test]
fn utest_run_lists_and_chooses_cases() {
    let utest_run = |arguments: &[&str]| finish(TARGET.command(binary("utest_run")).args(arguments));
    let listed = utest_run(&["-l"]).stdout;
    let names: Vec<_> = listed.lines().take(2).collect();
    let chosen = utest_run(&["-j", "2", "-c", names[0], "-c", names[1]]);
    assert!(chosen.status.success() && chosen.stdout.ends_with("2 passed, 0 skipped, 0 failed\n"), "{chosen:?}");
    let unknown = utest_run(&["-c", "absent"]);
    assert!(!unknown.status.success() && unknown.stderr.contains("`absent`"), "{unknown:?}");
}

#[test]
fn utest_run_keeps_the_cases_that_match() {
    let listed = finish(TARGET.command(binary("utest_run")).args(["-l", "-m", "integer.mul24.", "-m", "mad24.uint"]));
    assert_eq!(listed.stdout, "integer.mul24.int\ninteger.mul24.uint\ninteger.mad24.uint\n");
    let unknown = finish(TARGET.command(binary("utest_run")).args(["-m", "mul25"]));
    assert!(!unknown.status.success() && unknown.stderr.contains("`mul25`"), "{unknown:?}");
}

#[test]
fn utest_run_tells_passes_skips_and_time_outs_apart() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let utest_run = |arguments: &[&str]| {
        let mut command = Target::cruller("icl").command(binary("utest_run"));
        command.args(["-c", "operator.add.float", "-c", "operator.add.double", "--junit"]).arg(file.path());
        (finish(command.args(arguments)), std::fs::read_to_string(file.path()).unwrap())
    };
    let (finished, xml) = utest_run(&[]);
    assert!(finished.status.success() && finished.stdout.ends_with("1 passed, 1 skipped, 0 failed\n"), "{finished:?}");
    assert!(xml.contains(r#"<testcase name="operator.add.float" classname="operator""#), "{xml}");
    assert!(xml.contains(r#"<skipped message="the device lacks cl_khr_fp64""#), "{xml}");

    // The second case runs although the first one's process was killed.
    let (finished, xml) = utest_run(&["--timeout", "0.000001"]);
    assert!(finished.status.code() == Some(1) && finished.stdout.contains(" operator.add.double: "), "{finished:?}");
    assert!(xml.contains(r#"<error message="no result after 0.000001 s""#), "{xml}");
}

#[test]
fn a_large_launch_is_divided() {
    let finished = finish(TARGET.command(binary("utest_run")).args(["-c", "a_large_range_runs_each_item_once"]));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(finished.walkers.len(), 6, "each of the three launches is a little larger than one batch");
}

#[test]
fn intels_partial_groups_wrap_to_the_walkers_start() {
    let mut command = Target::intel("skl").command(binary("utest_run"));
    finish(command.args(["-c", "partial_groups_know_their_size"])).computed().unwrap_or_else(|it| panic!("{it}"));
}
