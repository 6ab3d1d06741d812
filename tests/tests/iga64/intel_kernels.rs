//! Code that is known to run on silicon must decode, print as iga64 prints it, and keep the hardware's rules.

use std::path::Path;
use std::process::Command;

use cruller_isa::inst::Instruction;
use cruller_isa::rules::{self, Scope};
use cruller_isa::{NATIVE_BYTES, compact, decode_all, disassemble, encode};
use cruller_tests::generator::{self, Case};
use cruller_tests::{iga, piglit};
use rayon::prelude::*;

use crate::device;

fn ocloc(folder: &Path, arguments: &[&str]) {
    let output = Command::new("ocloc")
        .args(arguments)
        .current_dir(folder)
        .output()
        .expect("ocloc, from Debian's intel-opencl-icd");
    assert!(output.status.success(), "ocloc {arguments:?}: {}", String::from_utf8_lossy(&output.stdout));
}

/// The machine code of each kernel, without its padding.
fn intel_code(source: &str, device: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("source.cl"), source).unwrap();
    ocloc(
        folder.path(),
        &["compile", "-q", "-file", "source.cl", "-device", device, "-output_no_suffix", "-output", "binary"],
    );
    ocloc(folder.path(), &["disasm", "-file", "binary", "-device", device, "-dump", "dump"]);
    let paths = std::fs::read_dir(folder.path().join("dump")).unwrap().map(|entry| entry.unwrap().path());
    let heaps = paths
        .filter(|path| path.to_string_lossy().ends_with("_KernelHeap.dat"))
        .map(|path| std::fs::read(path).unwrap());
    heaps
        .map(|mut code| {
            let mut end = 0;
            while code.get(end).is_some_and(|&opcode| opcode != 0) {
                end += if code[end + 3] & 0x20 == 0 { 16 } else { 8 };
            }
            code.truncate(end);
            code
        })
        .collect()
}

#[test]
fn intels_kernels_decode_and_keep_the_rules() {
    let files = ["calls-struct.cl", "local-memory.cl", "i32-stack-array.cl", "gegl-rgb-gamma-u8-to-ragabaf.cl"];
    let chosen = piglit::execute_tests().into_iter().filter(|path| files.iter().any(|name| path.ends_with(name)));
    let mut sources: Vec<_> = chosen.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert_eq!(sources.len(), files.len());
    sources.push(generator::source(&[0, 1].map(Case::generate)));
    sources.push(
        "#ifdef cl_khr_fp64\nkernel void divide(global double *p) { p[get_global_id(0)] /= sqrt(p[0]); }\n\
        #endif\nkernel void empty() {}"
            .to_owned(),
    );
    [("skl", "skl"), ("icl", "icllp")].par_iter().for_each(|&(name, intel_name)| {
        let (device, mut count) = (device(name), 0);
        for code in sources.iter().flat_map(|source| intel_code(source, intel_name)) {
            count += iga::compare(device, &code, &disassemble(device, &code).unwrap())
                .unwrap_or_else(|error| panic!("{name}:\n{error}"));
            let (offsets, instructions): (Vec<u32>, Vec<Instruction>) =
                decode_all(device, &code).unwrap().into_iter().unzip();
            if let Err(violation) = rules::check_program(device, &instructions, Scope::Hardware) {
                panic!("{name}: {}: {violation}", instructions[violation.index].display(device));
            }
            for (span, inst) in offsets.windows(2).zip(&instructions) {
                let (bytes, native) = (&code[span[0] as usize..span[1] as usize], encode(device, inst).unwrap());
                if bytes.len() == NATIVE_BYTES {
                    assert_eq!(native, bytes, "{}", inst.display(device));
                } else if inst.as_branch().is_none() {
                    assert!(compact(device, native).is_some(), "Intel compacts {}", inst.display(device));
                }
            }
        }
        assert!(count > 1000, "only {count} instructions for {name}");
    });
}
