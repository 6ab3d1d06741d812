//! File tests. `tests/passes/PASS/NAME.ll` holds a module, the line `; expect`, and its functions after the pass.
//!
//! With `CRULLER_BLESS=1`, the expected text is rewritten.

use std::fs;
use std::path::{Path, PathBuf};

const SEPARATOR: &str = "\n; expect\n";
const HEADER: &str = "target triple = \"spir64\"\ntarget datalayout = \"e-i64:64-v96:128\"\n";

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Without the numbers of attribute groups, which differ between LLVM's releases.
fn portable(text: &str) -> String {
    let is_kept = |word: &&str| !word.starts_with('#');
    text.lines().map(|line| line.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn passes_give_the_expected_text() {
    let mut failures = String::new();
    let mut tested = Vec::new();
    for folder in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")) {
        let pass = folder.file_name().unwrap().to_str().unwrap().to_owned();
        for path in entries(&folder) {
            let text = fs::read_to_string(&path).unwrap();
            let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
            let actual = cruller_llvm::run_pass(&pass, &format!("{HEADER}{input}"));
            let actual = portable(&actual.unwrap_or_else(|error| panic!("{}: {error}", path.display())));
            if actual != expected && std::env::var_os("CRULLER_BLESS").is_some() {
                fs::write(&path, [input, SEPARATOR, &actual].concat()).unwrap();
            } else if actual != expected {
                failures += &format!("{} now gives:\n{actual}\n", path.display());
            }
            tested.push(pass.clone());
        }
    }
    assert!(failures.is_empty(), "{failures}If that is right, run again with CRULLER_BLESS=1.");
    for pass in ["scalarize", "remove-gep", "lower-intrinsics"] {
        assert!(tested.iter().any(|name| name == pass), "{pass} has no file test");
    }
}
