//! Tests of the instruction set that need no tool. Those against iga64 and ocloc are in the `tests` crate.

mod assemble;
mod devices;
mod goldens;
mod images;
mod messages;
mod rules;

use std::path::{Path, PathBuf};

use cruller_isa::Device;

fn device(name: &str) -> Device {
    name.parse().unwrap()
}

/// A file of outside test data, or `None` and a note that the test is skipped.
fn shared_data(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    if !path.exists() {
        // The test runner does not capture this, so the note is seen.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped: ../shared/data/{name} is absent\n").as_bytes(),
        )
        .unwrap();
    }
    path.exists().then_some(path)
}
