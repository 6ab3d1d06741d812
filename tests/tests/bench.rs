//! `cruller bench` runs and compares. How fast anything is, is no test's business.

use std::fs;
use std::process::{Command, Output};

use cruller_tests::{binary, unread_pipe};
use serde_json::Value;

fn bench() -> Command {
    let mut command = Command::new(binary("cruller"));
    command.arg("bench");
    command
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[test]
fn a_kernel_is_measured_on_both_sides_and_reported_in_every_form() {
    let directory = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    let arguments = ["saxpy", "--json", "out.json", "--chart", "out.svg", "--keep", "kept"];
    let output = bench().args(arguments).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{}", text(&output));

    let report: Value = serde_json::from_str(&read("out.json")).unwrap();
    let figures = |table: usize, column: &str| {
        let row = &report["tables"][table]["rows"][0];
        assert_eq!(row["name"], "saxpy");
        serde_json::from_value::<[f64; 2]>(row["figures"][column].clone()).unwrap()
    };
    // Only the kernel's own walker is counted, under either driver.
    let (simd, threads) = (figures(0, "SIMD"), figures(0, "threads"));
    assert_eq!([simd[0] * threads[0], simd[1] * threads[1]], [f64::from(1 << 20); 2]);
    for (table, column) in [(0, "instructions"), (0, "sends"), (0, "est. cycles"), (1, "CPU ms"), (2, "CPU ms")] {
        let [ours, theirs] = figures(table, column);
        assert!(ours > 0.0 && theirs > 0.0, "{column}");
    }

    let [ours, theirs] = figures(0, "instructions");
    let (ratio, table) = (format!("{:.2}", ours / theirs), text(&output));
    let row: Vec<_> = table.lines().find(|line| line.starts_with("saxpy")).unwrap().split_whitespace().collect();
    assert_eq!(row[5..8], [ours.to_string(), theirs.to_string(), ratio.clone()]);
    assert!(read("out.svg").contains(&format!(">{ratio}</text>")));
    assert!(read("kept/saxpy.cl").contains("kernel void saxpy"));
    assert_eq!([read("kept/saxpy.kernel"), read("kept/saxpy.options")], ["saxpy", ""]);
}

#[test]
fn a_missing_peer_fails_each_row_and_names_its_package() {
    let output = bench().args(["--measure", "model", "saxpy", "reduce"]).env("PATH", "/nowhere").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    for kernel in ["saxpy", "reduce"] {
        let message = format!("{kernel} failed: oclgrind is missing; install the package oclgrind");
        assert!(text(&output).contains(&message), "{}", text(&output));
    }
}

#[test]
fn the_figures_are_kept_when_the_tables_reader_has_gone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output =
        bench().args(["corpus-calls-struct", "--json"]).arg(file.path()).stdout(unread_pipe()).output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
    let report: Value = serde_json::from_reader(file).unwrap();
    assert_eq!(report["tables"][0]["rows"][0]["name"], "corpus-calls-struct");
}

#[test]
fn an_unknown_kernel_lists_the_known_ones() {
    let output = bench().arg("daxpy").output().unwrap();
    assert!(!output.status.success() && text(&output).contains("saxpy, mandel, sgemm, reduce"), "{}", text(&output));
}

/// The names of the rows in each table of a run that must succeed.
fn rows(arguments: &[&str]) -> Vec<Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = bench().args(arguments).arg("--json").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
    let report: Value = serde_json::from_reader(file).unwrap();
    let name = |row: &Value| {
        let mut pairs = row["figures"].as_object().unwrap().iter().filter(|(column, _)| *column != "spill bytes");
        assert!(pairs.all(|(_, pair)| pair[0].as_f64() > Some(0.0) && pair[1].as_f64() > Some(0.0)), "{row}");
        row["name"].as_str().unwrap().to_owned()
    };
    let names = |table: &Value| table["rows"].as_array().unwrap().iter().map(name).collect();
    report["tables"].as_array().unwrap().iter().map(names).collect()
}

#[test]
fn other_peoples_kernels_are_loaded_from_their_packages() {
    assert_eq!(rows(&["--measure", "instructions", "pyopencl-sort-scatter"]), [["pyopencl-sort-scatter"]]);
    assert_eq!(rows(&["corpus-calls-struct"]), [["corpus-calls-struct"]]);
}

#[test]
fn the_drivers_own_costs_are_measured() {
    let expected = [&["saxpy"][..], &["a wait after each", "a wait after 100"], &["the first run", "a later run"]];
    assert_eq!(rows(&["--measure", "cache,launch,startup", "saxpy"]), expected);
}

#[test]
fn mesa_is_the_peer_on_haswell_and_a_wrong_result_fails_its_row() {
    let arguments = ["--device", "hsw", "--measure", "instructions", "glsl-scan"];
    assert_eq!(rows(&arguments), [["glsl-scan"]]);
    let output = bench().args(arguments).env("CRULLER_MODEL_EUS", "off").output().unwrap();
    assert!(!output.status.success() && text(&output).contains("glsl-scan failed: with Mesa"), "{}", text(&output));
}
