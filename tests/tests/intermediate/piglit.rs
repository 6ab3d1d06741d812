//! piglit's execute tests, with each kernel compiled by another compiler and loaded as a binary.

use std::fs;
use std::path::Path;

use cruller_tests::{Target, check_suite, is_full, piglit, report, split_known};

use crate::producers::Producer::{self, *};

/// The test's description without its source, the file that holds that, and its build options.
fn take_apart(test: &Path) -> (String, std::path::PathBuf, String) {
    let text = fs::read_to_string(test).unwrap();
    let description = text.split_once("/*!").map_or(&text[..], |(_, rest)| rest.split_once("!*/").unwrap().0);
    let value = |key| {
        description.lines().find_map(|line| line.strip_prefix(key)).map(|it| it.split('#').next().unwrap().trim())
    };
    let source = value("program_source_file:").map_or(test.to_owned(), |name| test.with_file_name(name));
    let kept = description.lines().filter(|line| !line.starts_with("program_source_file:"));
    (kept.map(|line| format!("{line}\n")).collect(), source, value("build_options:").unwrap_or("").to_owned())
}

/// `sample` is the step between the tests that run without `--full`.
fn check(producer: Producer, devices: &[&'static str], sample: usize) {
    let directory = tempfile::tempdir().unwrap();
    let (mut names, mut refused) = (Vec::new(), Vec::new());
    for test in piglit::execute_tests().iter().step_by(if is_full() { 1 } else { sample }) {
        let (name, (description, source, options)) = (test.file_name().unwrap().to_str().unwrap(), take_apart(test));
        let Ok(module) = producer.compile(&source, &options) else {
            refused.push(name.to_owned());
            continue;
        };
        fs::write(directory.path().join(format!("{name}.bin")), module).unwrap();
        let description = description.replacen("[config]", &format!("[config]\nprogram_binary_file: {name}.bin"), 1);
        fs::write(directory.path().join(format!("{name}.program_test")), description).unwrap();
        names.push(name.to_owned());
    }
    report(&format!("{} makes no valid module of {refused:?}", producer.name()));
    // A few are for AMD's GPUs alone, or need OpenCL C 2.0.
    assert!(refused.len() <= 3.max(names.len() / 6));
    for target in devices.iter().map(|device| Target::cruller(device)) {
        let run = |name: String| (name.clone(), piglit::run(target, &directory.path().join(name + ".program_test")));
        check_suite(&producer.name(), target, split_known("piglit", target, &names).1.into_iter().map(run));
    }
}

#[test]
fn spirv_from_ocloc() {
    check(Ocloc, &["skl", "hsw"], 3);
}

#[test]
fn spirv_from_clang_22() {
    if is_full() {
        check(ClangSpirv("-O0"), &["skl", "hsw"], 1);
        check(ClangSpirv("-O2"), &["skl", "hsw"], 1);
    }
}

#[test]
fn bitcode_from_clang_13() {
    check(Bitcode(13, "spir64", "-O2"), &["skl", "hsw"], 5);
    check(Bitcode(13, "spir", "-O0"), &["skl"], 5);
}

#[test]
fn bitcode_from_later_clangs() {
    if is_full() {
        check(Bitcode(15, "spir64", "-O0"), &["skl"], 1);
        check(Bitcode(15, "spir", "-O2"), &["hsw"], 1);
        check(Bitcode(19, "spir64", "-O2"), &["skl"], 1);
        check(Bitcode(19, "spir", "-O2"), &["skl"], 1);
    }
}
