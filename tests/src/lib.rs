//! The harness for tests of the whole driver: each runs a program under `cruller run`, as a user would.
//!
//! The tests use the products in `target/release`, which `./test` builds first and `cargo test` alone does not.

pub mod child;
pub mod egl;
pub mod generator;
pub mod gl;
pub mod iga;
mod known_failures;
pub mod piglit;
mod target;
pub mod utests;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use known_failures::{Outcome, check_suite, split_known};
pub use target::{Driver, EMULATED_FP64, Finished, Target, finish};

pub const DEVICES: [&str; 12] = ["ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "kbl", "glk", "cfl", "icl", "ehl"];

/// Debian's own, which is the one that sees Debian's packages.
pub const PYTHON: &str = "/usr/bin/python3";

/// Whether this is `./test --full`.
pub fn is_full() -> bool {
    env::var_os("CRULLER_TEST_FULL").is_some_and(|value| !value.is_empty())
}

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate lies in the workspace")
}

/// A standard output whose reader has gone, as `head` does when it has seen enough.
pub fn unread_pipe() -> io::PipeWriter {
    io::pipe().expect("a pipe can be made").1
}

/// A product of the build, such as `cruller` or `utest_run`.
pub fn binary(name: &str) -> PathBuf {
    let test = env::current_exe().expect("a test knows its own path");
    // A test lies in `deps`, one level below the products.
    let path = test.ancestors().nth(2).expect("a test lies in the target directory").join(name);
    assert!(path.exists(), "{} is missing; ./test builds it", path.display());
    path
}

/// A file or directory of `../shared`, which is not part of the project. If it is absent, says that the test skipped.
pub fn shared(name: &str) -> Option<PathBuf> {
    let path = root().join("../shared").join(name);
    if !path.exists() {
        report(&format!("skipped: ../shared/{name} is absent"));
        return None;
    }
    Some(path)
}

/// Prints a line even if the test passes, which `eprintln!` would not.
pub fn report(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).expect("stderr is open");
}
