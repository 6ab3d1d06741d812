//! Random kernels must give the host's answer on every generation, at every width, with and without spilling.
//!
//! docs/random-kernels.md lists the `CRULLER_FUZZ_*` variables.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use cruller_abi::protocol::{Input, Request};
use cruller_abi::worker::{self, Worker};
use cruller_isa::Device;
use cruller_tests::generator::{self, Case, launch, reference};
use cruller_tests::{Driver, Target};
use rayon::prelude::*;

/// Sharing a program saves starting the reference's compiler and our driver for each kernel.
const KERNELS_PER_PROGRAM: usize = 6;
const WIDTHS: [&str; 3] = ["simd8", "simd16", "simd32"];
const STRESS: [&str; 7] = ["", "no-uniform", "untraced", "", "no-inline", "far-jumps", "no-schedule"];

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("CRULLER_FUZZ_{name}")).ok()
}

fn seeds(usual: &str) -> Range<u64> {
    let text = setting("SEEDS").unwrap_or(usual.to_owned());
    let number = |text: &str| text.parse::<u64>().expect("CRULLER_FUZZ_SEEDS is N or FIRST..END");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

/// One way to compile and run a program.
struct Mode {
    /// `None` is PoCL, on the host.
    target: Option<Target>,
    flags: String,
}

/// The settings that select this mode alone.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Target { driver, device }) = self.target else { return f.write_str("CRULLER_FUZZ_DRIVER=pocl") };
        write!(
            f,
            "CRULLER_FUZZ_DRIVER={} CRULLER_FUZZ_DEVICES={device} CRULLER_FUZZ_FLAGS={}",
            driver.name(),
            self.flags
        )
    }
}

impl Mode {
    fn plain(target: Option<Target>) -> Self {
        Self { target, flags: String::new() }
    }
}

/// Each device runs a program twice, once spilling. Between them, three devices cover every width both ways.
fn modes(program: usize, usual_devices: &'static str) -> Vec<Mode> {
    let driver = match setting("DRIVER").as_deref() {
        None | Some("cruller") => Driver::Cruller,
        Some("intel") => Driver::Intel,
        Some("pocl") => return vec![Mode::plain(None)],
        Some(other) => panic!("CRULLER_FUZZ_DRIVER is cruller, intel or pocl, not {other}"),
    };
    let usual_devices = if driver == Driver::Intel { "skl,icl" } else { usual_devices };
    let mut modes = Vec::new();
    for (index, device) in setting("DEVICES").map_or(usual_devices, |list| list.leak()).split(',').enumerate() {
        let flags = |spill: usize| {
            let width = WIDTHS[(program + index + spill) % WIDTHS.len()];
            let stress = STRESS[(program + 2 * index + 3 * spill) % STRESS.len()];
            ["verify", width, ["", "spill"][spill], stress]
                .into_iter()
                .filter(|flag| !flag.is_empty())
                .collect::<Vec<_>>()
                .join(",")
        };
        let all = match setting("FLAGS") {
            Some(flags) => vec![flags],
            None if driver == Driver::Cruller => vec![flags(0), flags(1)],
            None => vec![String::new()],
        };
        modes.extend(all.into_iter().map(|flags| Mode { target: Some(Target { driver, device }), flags }));
    }
    modes
}

/// Each kernel's final memory, one after another.
fn execute(cases: &[Case], mode: &Mode) -> Result<Vec<u8>, String> {
    let file = tempfile::Builder::new().suffix(".cl").tempfile().unwrap();
    std::fs::write(&file, generator::source(cases)).unwrap();
    let client = env!("CARGO_BIN_EXE_run-kernels");
    let mut command = mode.target.map_or_else(|| Command::new(client), |target| target.command(client));
    if mode.target.is_none() {
        command.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd").env("POCL_KERNEL_CACHE", "0");
    }
    // The others leave the fast handlers of messages to be tested.
    command.envs(mode.flags.contains("spill").then_some(("CRULLER_MODEL_STRICT", "1")));
    command
        .env("CRULLER_DEBUG", &mode.flags)
        .envs(generator::source(cases).contains("double").then_some(cruller_tests::EMULATED_FP64))
        .arg(file.path())
        .args(cases.iter().map(|case| format!("{}:{}", case.name(), case.group_size)));
    let output = command.output().unwrap();
    if output.status.success() && output.stdout.len() == cases.len() * launch::memory_bytes() {
        Ok(output.stdout)
    } else {
        Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()))
    }
}

/// The kernels that go wrong, and how. If the whole program fails, its kernels are tried one by one.
fn faults<'a>(cases: &'a [Case], expected: &[u8], mode: &Mode) -> Vec<(&'a Case, String)> {
    let each_expected = cases.iter().zip(expected.chunks(launch::memory_bytes()));
    match (execute(cases, mode), cases) {
        (Ok(actual), _) => (each_expected.zip(actual.chunks(launch::memory_bytes())))
            .filter_map(|((case, expected), actual)| Some((case, launch::difference(case, expected, actual)?)))
            .collect(),
        (Err(error), [case]) => vec![(case, error)],
        (Err(error), _) => {
            let alone: Vec<_> =
                each_expected.flat_map(|(case, expected)| faults(std::slice::from_ref(case), expected, mode)).collect();
            if alone.is_empty() {
                vec![(&cases[0], format!("only with the next kernels in its program: {error}"))]
            } else {
                alone
            }
        }
    }
}

/// A smaller kernel that fails in the same way: by a wrong answer, or by none.
fn reduce(case: &Case, mode: &Mode) -> Case {
    let answers = execute(std::slice::from_ref(case), mode).is_ok();
    generator::reduce(case.clone(), |smaller| {
        let smaller = std::slice::from_ref(smaller);
        reference::run(smaller)
            .is_ok_and(|expected| execute(smaller, mode).map_or(!answers, |actual| answers && actual != expected))
    })
}

fn keep(case: &Case, mode: &Mode) -> PathBuf {
    let case = if setting("REDUCE").is_some() { reduce(case, mode) } else { case.clone() };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.cl", case.name()));
    let header =
        format!("// CRULLER_FUZZ_SEEDS={} {mode}\n// {} groups of {}\n", case.seed, launch::GROUPS, case.group_size);
    std::fs::write(&path, header + &generator::source(&[case])).unwrap();
    path
}

/// `modes` gives those of the nth program.
fn compare_with_the_host(cases: impl Iterator<Item = Case>, modes: fn(usize) -> Vec<Mode>) {
    let cases: Vec<Case> = cases.collect();
    assert!(!cases.is_empty(), "CRULLER_FUZZ_SEEDS is empty");
    let count_faults = |(program, cases): (usize, &[Case])| {
        let expected = reference::run(cases)
            .unwrap_or_else(|error| panic!("the reference for seeds from {}: {error}", cases[0].seed));
        let mut count = 0;
        for mode in modes(program) {
            for (case, fault) in faults(cases, &expected, &mode) {
                println!(
                    "CRULLER_FUZZ_SEEDS={} {mode}\n  {fault}\n  kept as {}",
                    case.seed,
                    keep(case, &mode).display()
                );
                count += 1;
            }
        }
        count
    };
    let failures: usize = cases.par_chunks(KERNELS_PER_PROGRAM).enumerate().map(count_faults).sum();
    assert_eq!(failures, 0, "{failures} runs of {} kernels went wrong", cases.len());
}

#[test]
fn random_kernels_agree_with_the_host() {
    compare_with_the_host(seeds("0..36").map(Case::generate), |program| modes(program, "skl,ivb,icl"));
}

#[test]
fn the_other_devices_agree_with_the_host() {
    let usual = if cruller_tests::is_full() { "0..84" } else { "0..6" };
    compare_with_the_host(seeds(usual).map(Case::generate), |program| {
        modes(program, "byt,hsw,bdw,chv,bxt,kbl,glk,cfl,ehl")
    });
}

/// Each of these devices has rules of its own for doubles.
#[test]
fn kernels_with_doubles_agree_with_the_host() {
    compare_with_the_host(seeds("0..12").map(Case::with_doubles), |program| {
        let has_doubles =
            |target: Target| target.driver == Driver::Cruller || target.device.parse::<Device>().unwrap().has_fp64;
        let modes = modes(program, "skl,ivb,hsw,bxt,bdw,chv,icl").into_iter();
        modes.filter(|mode| mode.target.is_none_or(has_doubles)).collect()
    });
}

/// Other compilers check the generator and the reference, and Intel's code checks the model.
#[test]
fn other_drivers_agree_with_the_host() {
    // Intel's compiler gets seed 0 wrong: on leaving a loop, lanes overwrite a register that other lanes still need.
    compare_with_the_host((1..7).map(Case::generate), |_| {
        [None, Some(Target::intel("skl")), Some(Target::intel("icl"))].map(Mode::plain).into()
    });
}

#[test]
fn the_flags_force_each_width_and_spilling() {
    let worker = Worker::new(cruller_tests::binary(worker::EXECUTABLE));
    // SIMD8 cannot hold the largest groups on every device, so the kernel has a small one.
    let case = (0..).map(Case::generate).find(|case| case.group_size <= 32).unwrap();
    for (width, lanes) in WIDTHS.into_iter().zip([8, 16, 32]) {
        let [roomy, spilling] = ["", ",spill"].map(|spill| {
            let text = generator::source(std::slice::from_ref(&case)).into_bytes();
            let request = Request::new(
                Input::Source { text, name: case.name().into() },
                "skl".parse::<Device>().unwrap().pci_id(),
            );
            let request = Request { debug: format!("{width}{spill}").parse().unwrap(), ..request };
            worker.build(&request).result.unwrap().kernels.remove(0)
        });
        assert_eq!((roomy.simd, spilling.simd), (lanes, lanes));
        assert!(spilling.stats.spill_bytes > roomy.stats.spill_bytes, "{width}");
    }
}

#[test]
fn the_usual_seeds_use_every_construct() {
    let source = generator::source(&(0..36).map(Case::generate).collect::<Vec<_>>());
    let constructs = [
        "goto label",
        "switch",
        "continue;",
        "break;",
        "return;",
        "do {",
        "noinline",
        "uint *out",
        "barrier(",
        "atomic_add(&l1",
        "? a : b",
        "? l1 : l2",
        "? p0 : p1",
        "vload",
        "convert_",
        "fma(",
        "(long)",
        " / ",
        " v40 ",
    ];
    for construct in constructs {
        assert!(source.contains(construct), "no `{construct}`");
    }
}

#[test]
fn the_reducer_keeps_only_what_matters() {
    let lines = ["void f() {", "a;", "if (x) {", "b;", "} else {", "culprit;", "}", "do {", "c;", "} while (y);", "}"];
    let case = Case { seed: 0, group_size: 8, lines: lines.map(str::to_owned).to_vec() };
    let reduced = generator::reduce(case, |case| case.lines.iter().any(|line| line == "culprit;"));
    assert_eq!(reduced.lines, ["void f() {", "if (x) {", "} else {", "culprit;", "}", "}"]);
}
