//! Random kernels compute the same after every pass. `CRULLER_SEEDS=100..5000` chooses other seeds.

use crate::random_program::{random_launch, random_unit};
use crate::{compilation, parse};
use cruller_abi::DebugFlags;
use cruller_codegen::interpreter::interpret;
use cruller_codegen::ir::{Function, verify, verify_legal};
use cruller_codegen::pipeline::GENERIC_PASSES;
use fastrand::Rng;

pub fn seeds() -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("CRULLER_SEEDS") else { return 0..200 };
    let (first, end) = text.split_once("..").expect("CRULLER_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check_passes(device: &str, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let cx = compilation(device, DebugFlags { untraced: seed % 8 == 7, ..DebugFlags::default() });
    let mut unit = random_unit(&mut rng, [4, 15, 40][seed as usize % 3]);
    verify(&unit).unwrap();
    let launch = random_launch(&mut rng);
    let mut expected = launch.clone();
    interpret(&unit, cx.device, &mut expected).unwrap_or_else(|trap| panic!("seed {seed}: {trap}\n{unit}"));
    assert_ne!(expected, launch);

    // Leaving out `simplify` now and then shows the other passes the cases that it would have folded.
    for &(name, pass) in GENERIC_PASSES.iter().filter(|(name, _)| *name != "simplify" || seed % 5 != 4) {
        let before = unit.clone();
        let mut actual = launch.clone();
        let outcome = cx.run(&mut unit, name, pass).map(|()| interpret(&unit, cx.device, &mut actual));
        let is_same = outcome == Ok(Ok(())) && actual == expected;
        assert!(is_same, "seed {seed} differs after {name}: {outcome:?}\n{before}\n; after\n{unit}");
    }
    verify_legal(&unit).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
}

#[test]
fn passes_keep_results_where_pointers_name_slots() {
    seeds().for_each(|seed| check_passes("ivb", seed));
}

#[test]
fn passes_keep_results_where_pointers_are_addresses() {
    seeds().for_each(|seed| check_passes("skl", !seed));
}

#[test]
fn printed_units_parse_back() {
    for seed in 0..40 {
        let cx = compilation(["ivb", "skl"][seed % 2], DebugFlags::default());
        let mut unit = random_unit(&mut Rng::with_seed(seed as u64), 20);
        unit.signature.attributes = "a \"quoted\" \\ text;\nof two lines".into();
        unit.signature.args[0].type_name = "unsigned int*".into();
        for &(name, pass) in GENERIC_PASSES {
            let parsed = parse(&unit.to_string());
            unit.functions.iter_mut().for_each(Function::renumber_values);
            assert_eq!(parsed, unit);
            cx.run(&mut unit, name, pass).unwrap();
        }
    }
}

/// A pass that recursed along the blocks or the chains of values would overflow this stack.
#[test]
fn large_kernels_need_little_stack() {
    let compile = || {
        let cx = compilation("ivb", DebugFlags::default());
        let mut unit = random_unit(&mut Rng::with_seed(1), 2000);
        assert!(unit.functions[0].insts().count() > 15_000 && unit.functions[0].blocks.len() > 1500);
        GENERIC_PASSES.iter().for_each(|&(name, pass)| cx.run(&mut unit, name, pass).unwrap());
        verify_legal(&unit).unwrap();
    };
    std::thread::Builder::new().stack_size(96 << 10).spawn(compile).unwrap().join().unwrap();
}
