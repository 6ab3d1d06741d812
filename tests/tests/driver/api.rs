//! The command line of `utest_run`.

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
fn a_large_launch_is_divided() {
    let finished = finish(TARGET.command(binary("utest_run")).args(["-c", "a_large_range_runs_each_item_once"]));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(finished.walkers.len(), 6, "each of the three launches is a little larger than one batch");
}
