//! `cruller bench` runs and compares. How fast anything is, is no test's business.

use std::process::Command;

use cruller_tests::binary;

#[test]
fn every_measure_gives_two_figures_and_their_ratio() {
    let output = Command::new(binary("cruller")).args(["bench", "saxpy"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let table = String::from_utf8(output.stdout).unwrap();
    let figures = |row: &str| row.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = table.lines().filter_map(|line| line.strip_prefix("saxpy")).map(figures).collect();
    assert!(
        rows.len() == 3 && rows.iter().all(|row| row.len() == 3 && row.iter().all(|&figure| figure > 0.0)),
        "{table}"
    );
}
