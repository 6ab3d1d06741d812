//! The dependencies that must stay absent, directly and through other crates.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use cruller_tests::{is_full, report, root};

/// Everything that is linked into a package.
fn dependencies(package: &str) -> BTreeSet<String> {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--edges", "normal", "--prefix", "none", "--package", package])
        .current_dir(root())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    tree.lines().skip(1).filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

#[test]
fn each_crate_sees_only_the_crates_below_it() {
    let may_see: [(&str, &[&str]); 13] = [
        ("isa", &[]),
        ("drm", &[]),
        ("libocl", &[]),
        ("notes", &[]),
        ("kernel-builtins", &[]),
        // It is a plain OpenCL client, and so tests any driver.
        ("utests", &["manual"]),
        ("abi", &["isa", "notes"]),
        ("codegen", &["abi", "isa", "notes"]),
        ("llvm", &["abi", "codegen", "isa", "libocl", "notes"]),
        // It cannot tell the model from hardware, and reaches the compiler only through the worker.
        ("runtime", &["abi", "drm", "isa", "kernel-builtins", "notes"]),
        // It can know only what hardware knows. Only its observers read notes.
        ("sim", &["drm", "isa", "notes"]),
        ("sim-preload", &["drm", "isa", "notes", "sim"]),
        ("icd", &["abi", "drm", "isa", "kernel-builtins", "notes", "runtime", "sim"]),
    ];
    for (name, allowed) in may_see {
        let all = dependencies(&format!("cruller-{name}"));
        for ours in all.iter().filter_map(|dependency| dependency.strip_prefix("cruller-")) {
            assert!(allowed.contains(&ours), "{name} depends on {ours}");
        }
        assert_eq!(all.contains("llvm-sys"), name == "llvm", "the worker, and it alone, links LLVM; see {name}");
    }
}

#[test]
fn the_compilers_crates_need_nothing_of_linux() {
    const TARGET: &str = "x86_64-unknown-freebsd";
    if !is_full() {
        return;
    }
    let library = Command::new("rustc").args(["--print", "target-libdir", "--target", TARGET]).output().unwrap();
    if !Path::new(String::from_utf8(library.stdout).unwrap().trim_end()).exists() {
        return report(&format!("skipped: Rust has no standard library for {TARGET}"));
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--locked", "--package", "cruller-llvm", "--target", TARGET]).current_dir(root());
    // Nothing is linked, so the host's compiler will do for the dependencies' C and assembly.
    let output = cargo.env("TARGET_CC", "gcc").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
