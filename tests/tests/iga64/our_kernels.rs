//! iga64 must read our compiler's bytes as the instructions that it meant, which it prints before encoding them.

use std::path::{Path, PathBuf};

use cruller_abi::protocol::{Dump, Input, Request, Response};
use cruller_abi::worker::{self, Worker};
use cruller_isa::Device;
use cruller_tests::generator::{self, Case};
use cruller_tests::{DEVICES, Target, binary, iga, is_full, piglit, report, root, shared, utests};
use rayon::prelude::*;

use crate::device;

#[derive(Clone, Default)]
struct Source {
    name: String,
    text: String,
    options: String,
    debug: &'static str,
}

impl Source {
    fn build(&self, worker: &Worker, device: Device) -> Response {
        let input = Input::Source { text: self.text.clone().into_bytes(), name: self.name.clone().into() };
        let (options, debug) = (self.options.clone(), self.debug.parse().unwrap());
        worker.build(&Request {
            options: options.into(),
            debug,
            dump: Some(Dump::Asm),
            ..Request::new(input, device.pci_id())
        })
    }

    /// A file in the format of piglit's program tests, which may name build options and another file.
    fn read(path: &Path) -> Self {
        let own = std::fs::read_to_string(path).unwrap();
        let setting = |key| own.lines().find_map(|line| line.trim().strip_prefix(key)).map(str::trim);
        let text =
            setting("program_source_file:").map(|name| std::fs::read_to_string(path.with_file_name(name)).unwrap());
        let options = setting("build_options:").unwrap_or_default().to_owned();
        Self { name: path.display().to_string(), options, text: text.unwrap_or(own), debug: "" }
    }
}

fn check(suite: &str, sources: &[Source]) -> Vec<String> {
    check_on(&["skl", "icl"], suite, sources)
}

/// Checks every kernel, and returns the sources that clang refuses. No other failure is accepted.
fn check_on(devices: &[&str], suite: &str, sources: &[Source]) -> Vec<String> {
    let check_device = |name: &&str| {
        let (device, worker) = (device(name), Worker::new(binary(worker::EXECUTABLE)));
        let (mut kernels, mut instructions, mut refused) = (0, 0, Vec::new());
        for source in sources {
            let response = source.build(&worker, device);
            let Ok(program) = &response.result else {
                let refusal = format!("{} on {name}: {}", source.name, response.log);
                assert!(response.log.contains(" generated."), "{refusal}");
                refused.push(refusal);
                continue;
            };
            for kernel in &program.kernels {
                let meant = response
                    .dump
                    .iter()
                    .find(|(of, _)| of.as_ref() == Some(&kernel.signature.name))
                    .expect("a listing");
                instructions += iga::compare(device, &kernel.code, &meant.1)
                    .unwrap_or_else(|error| panic!("{} of {} on {name}:\n{error}", kernel.signature.name, source.name));
                kernels += 1;
            }
        }
        assert!(kernels > 0, "no kernel of {suite} builds for {name}: {refused:#?}");
        report(&format!("iga64 agrees on {instructions} instructions in {kernels} kernels of {suite} for {name}"));
        refused
    };
    devices.par_iter().flat_map(check_device).collect()
}

fn read_all(paths: &[PathBuf]) -> Vec<Source> {
    paths.iter().map(|path| Source::read(path)).collect()
}

const NONE: [String; 0] = [];

#[test]
fn piglits_kernels() {
    let sources = read_all(&if is_full() { piglit::all_execute_tests() } else { piglit::execute_tests() });
    // The run of the suite itself says which of them may fail to build.
    check("piglit", &sources);
}

#[test]
fn the_shared_cases() {
    let Some(directory) = shared("cases") else { return };
    assert_eq!(check("cases", &read_all(&piglit::files_in(&directory, &["cl"]))), NONE);
}

#[test]
fn the_kernels_of_the_driver_the_benchmark_and_the_picture() {
    let directories = ["kernel-builtins/src", "cli/src/bench/workloads", "utests/src/picture"];
    let paths = directories.map(|directory| piglit::files_in(&root().join(directory), &["cl"])).concat();
    assert_eq!(check("the products", &read_all(&paths)), NONE);
}

#[test]
fn the_kernels_of_utest_run() {
    let directory = tempfile::tempdir().unwrap();
    // Whether the cases pass is for their own test to say.
    let mut command = utests::command(Target::cruller("skl"));
    utests::run(command.env("UTEST_SAVE_SOURCES", directory.path()), &utests::chosen(0));
    let sources = read_all(&piglit::files_in(directory.path(), &["cl"]));
    let mut refused = check("utests", &sources);
    // A case may include a header that is gone by now, and Ice Lake has no doubles.
    refused.retain(|log| !(log.contains("file not found") || log.contains(" on icl: ") && log.contains("double")));
    assert_eq!(refused, NONE);
}

/// An application's file, which need not be UTF-8.
fn packaged(path: &Path, options: &str) -> Source {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    Source { name: path.display().to_string(), text, options: options.to_owned(), debug: "verify" }
}

#[test]
fn darktables_kernels() {
    const KERNELS: &str = "/usr/share/darktable/kernels";
    if is_full() {
        let list = std::fs::read_to_string(format!("{KERNELS}/programs.conf")).unwrap();
        let files = list.split_whitespace().filter(|word| word.ends_with(".cl"));
        let options = format!("-w -cl-fast-relaxed-math -DINTEL=1 -I{KERNELS}");
        let sources: Vec<_> = files.map(|file| packaged(&Path::new(KERNELS).join(file), &options)).collect();
        // iga64 has no Gen7, and on Gen7.5 it drops a modifier of a `math` source. There, our own rules alone judge.
        let (older, newer) = DEVICES.split_at(3);
        older.par_iter().for_each(|name| {
            let worker = Worker::new(binary(worker::EXECUTABLE));
            let kernels = |source: &Source| {
                let Response { result, log, .. } = source.build(&worker, device(name));
                result.unwrap_or_else(|_| panic!("{} on {name}: {log}", source.name)).kernels.len()
            };
            assert_eq!(sources.iter().map(kernels).sum::<usize>(), 289);
        });
        assert_eq!(check_on(newer, "darktable", &sources), NONE);
    }
}

fn check_hashcats_kernels(count: usize) {
    const KERNELS: &str = "/usr/share/hashcat/OpenCL";
    let mut files = piglit::files_in(Path::new(KERNELS), &["cl"]);
    files.retain(|file| {
        file.file_name().unwrap().to_str().unwrap().get(1..6).is_some_and(|it| it.parse::<u32>().is_ok())
    });
    fastrand::Rng::with_seed(1).shuffle(&mut files);
    let options = format!(
        "-w -D KERNEL_STATIC -D INCLUDE_PATH={KERNELS} -D XM2S(x)=#x -D M2S(x)=XM2S(x) -D LOCAL_MEM_TYPE=1 -D VENDOR_ID=8 \
         -D VECT_SIZE=1 -D DEVICE_TYPE=4 -D DGST_R0=0 -D DGST_R1=1 -D DGST_R2=2 -D DGST_R3=3 -D DGST_ELEM=16 \
         -D KERN_TYPE=0 -D ATTACK_EXEC=11 -D ATTACK_KERN=3 -D ATTACK_MODE=3 -D FIXED_LOCAL_SIZE=8"
    );
    let sources: Vec<_> = files[..count].iter().map(|file| packaged(file, &options)).collect();
    assert_eq!(check_on(&["skl", "hsw"], "hashcat", &sources), NONE);
}

#[test]
fn some_of_hashcats_kernels() {
    if is_full() {
        check_hashcats_kernels(5);
    }
}

#[test]
#[ignore = "takes over ten minutes"]
fn a_hundred_of_hashcats_files() {
    check_hashcats_kernels(100);
}

#[test]
fn random_kernels() {
    let flags = [
        "simd8",
        "simd16,spill",
        "simd32",
        "simd8,spill,no-inline",
        "simd16,untraced,far-jumps",
        "simd32,spill,no-uniform",
    ];
    let cases = (0..36).map(Case::generate).chain((0..12).map(Case::with_doubles));
    let sources = cases.zip(flags.into_iter().cycle()).map(|(case, debug)| Source {
        name: format!("seed {} with {debug}", case.seed),
        text: generator::source(&[case]),
        options: "-w".to_owned(),
        debug,
    });
    let refused = check("random kernels", &sources.collect::<Vec<_>>());
    assert!(refused.iter().all(|log| log.contains(" on icl: ") && log.contains("double")), "{refused:#?}");
}

#[test]
fn blocks_of_sub_groups() {
    let source = |text: &str, options: &str| Source {
        name: "k.cl".into(),
        text: text.into(),
        options: options.into(),
        debug: "",
    };
    let padded =
        "-DV=ushort4 -DS=us4 -DWIDTH=16 -DCOLUMNS=10 -DROWS=5 -DREAD_ACCESS=read_only -DWRITE_ACCESS=write_only";
    let sources = [
        source(include_str!("../../../utests/kernels/sub_group_block_pointers.cl"), ""),
        source(include_str!("../../../utests/kernels/media_blocks.cl"), padded),
    ];
    assert_eq!(check("blocks", &sources), NONE);
}
