//! Notes change nothing else of a program, so that what is checked is what would run.

use std::fs;

use cruller_abi::protocol::{Input, Request};
use cruller_abi::worker::{EXECUTABLE, Worker};
use cruller_isa::Device;
use cruller_tests::{binary, is_full, piglit, root};
use rayon::prelude::*;

#[test]
fn notes_leave_the_machine_code_as_it_is() {
    let folders = ["utests/kernels", "tests/tests/cuda", "tests/tests/debugging", "cli/src/bench/workloads/own"];
    let mut files: Vec<_> = folders.iter().flat_map(|it| piglit::files_in(&root().join(it), &["cl", "cu"])).collect();
    files.extend(piglit::execute_tests().into_iter().step_by(if is_full() { 1 } else { 8 }));
    let worker = Worker::new(binary(EXECUTABLE));
    let compare = |(index, file): (usize, &std::path::PathBuf)| {
        let device: Device = ["skl", "ivb", "icl"][index % 3].parse().unwrap();
        let name = file.to_string_lossy().into_owned();
        let header = if name.contains("debugging") && name.ends_with(".cl") { "#include \"common.h\"\n" } else { "" };
        let text = [header.as_bytes(), &fs::read(file).unwrap()].concat();
        let mut request = Request::new(Input::Source { text, name: name.into() }, device.pci_id());
        // Some want options, or another device.
        let Ok(plain) = worker.build(&request).result else { return 0 };
        request.debug.notes = true;
        let response = worker.build(&request);
        let noted = response.result.unwrap_or_else(|_| panic!("{}: {}", file.display(), response.log));
        assert!(plain.data == noted.data && plain.kernels.len() == noted.kernels.len(), "{}", file.display());
        for (plain, mut noted) in plain.kernels.iter().zip(noted.kernels) {
            assert_eq!(noted.notes.take().map(|notes| 8 * notes.marks.len()), Some(plain.code.len()));
            assert!(*plain == noted, "{} of {} on {device}", plain.signature.name, file.display());
        }
        plain.kernels.len()
    };
    let kernels: usize = files.par_iter().enumerate().map(compare).sum();
    assert!(kernels >= 150, "only {kernels} kernels were compared");
}
