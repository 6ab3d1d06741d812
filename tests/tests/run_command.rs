//! `cruller run` itself.

use std::fs;
use std::process::{Command, Output};

use cruller_tests::binary;

fn cruller_run() -> Command {
    let mut command = Command::new(binary("cruller"));
    command.arg("run").env_remove("CRULLER_DEVICE");
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn the_status_and_the_arguments_are_the_programs() {
    let script = r#"printf %s "$1"; exit 7"#;
    let output =
        cruller_run().args(["--device", "ivb", "--", "sh", "-c", script, "sh", "--stats $x"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..], &output.stderr[..]), (Some(7), &b"--stats $x"[..], &b""[..]));
}

#[test]
fn mistakes_are_named() {
    let missing = cruller_run().args(["--device", "skl", "--", "no-such-program"]).output().unwrap();
    assert_eq!(missing.status.code(), Some(127));
    assert!(stderr(&missing).contains("cannot run no-such-program"));
    for (option, value) in
        [("--device", "tgl"), ("--driver=intel --device", "hsw"), ("--stats", "/no/such/directory/file")]
    {
        let output = cruller_run().args(option.split(' ')).args([value, "--", "true"]).output().unwrap();
        assert!(!output.status.success() && stderr(&output).contains(value), "{output:?}");
    }
}

#[test]
fn each_driver_is_alone_and_on_the_chosen_device() {
    for (driver, device, name) in
        [("cruller", "ivb", "(model)"), ("cruller-drm", "icl", "Ice Lake GT2 (model)"), ("intel", "0x1916", "[0x1916]")]
    {
        let output =
            cruller_run().args(["--driver", driver, "--device", device, "--", "clinfo", "-l"]).output().unwrap();
        let list = String::from_utf8_lossy(&output.stdout);
        assert!(list.lines().count() == 2 && list.contains(name), "{driver} on {device}: {output:?}");
    }
}

#[test]
fn statistics_are_appended_from_a_directory_with_spaces() {
    let directory = tempfile::Builder::new().prefix("with spaces ").tempdir().unwrap();
    for name in ["cruller", "cruller-compiler", "libcruller.so", "libcruller_preload.so"] {
        // Another process copies, so that no other test's child inherits a descriptor that makes the file busy.
        assert!(Command::new("cp").arg(binary(name)).arg(directory.path()).status().unwrap().success());
    }
    let mut lines = 0;
    for driver in ["cruller", "cruller-drm", "intel"] {
        let output = Command::new(directory.path().join("cruller"))
            .args(["run", "--device", "skl", "--driver", driver, "--stats", "the stats", "--"])
            .arg(binary("cruller-picture"))
            .current_dir(&directory)
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{driver}: {output:?}");
        let stats = fs::read_to_string(directory.path().join("the stats")).unwrap();
        assert!(stats.lines().count() > lines, "{driver} added no line");
        lines = stats.lines().count();
        let walker: serde_json::Value = serde_json::from_str(stats.lines().last().unwrap()).unwrap();
        for key in ["simd", "threads", "instructions", "sends", "cycles"] {
            assert!(walker[key].as_u64().is_some_and(|count| count > 0), "{key} in {walker}");
        }
    }
}
