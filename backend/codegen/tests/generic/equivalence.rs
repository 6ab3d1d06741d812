//! Random kernels compute the same after every pass. `CRULLER_SEEDS=100..5000` chooses other seeds.

use crate::random_program::{random_launch, random_unit};
use crate::{compilation, parse};
use cruller_abi::DebugFlags;
use cruller_codegen::analysis::{Facts, ValueFacts};
use cruller_codegen::interpreter::interpret;
use cruller_codegen::ir::*;
use cruller_codegen::pipeline::{GENERIC_PASSES, REMEDIES};
use fastrand::Rng;

pub fn seeds() -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("CRULLER_SEEDS") else { return 0..200 };
    let (first, end) = text.split_once("..").expect("CRULLER_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check_passes(device: &str, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let cx = compilation(device, DebugFlags { untraced: seed % 8 == 7, ..DebugFlags::default() });
    let mut unit = random_unit(&mut rng, [4, 15, 40][seed as usize % 3], true);
    verify(&unit).unwrap();
    let launch = random_launch(&mut rng);
    let mut expected = launch.clone();
    interpret(&unit, cx.device, &mut expected).unwrap_or_else(|trap| panic!("seed {seed}: {trap}\n{unit}"));
    assert_ne!(expected, launch);

    // Leaving out `simplify` now and then shows the other passes the cases that it would have folded.
    let passes = GENERIC_PASSES.iter().chain(REMEDIES.into_iter().flatten());
    for &(name, pass) in passes.filter(|(name, _)| *name != "simplify" || seed % 5 != 4) {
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

/// For each integer, the kernel gains a load that is out of bounds if the integer's facts are wrong.
#[test]
fn known_bits_and_ranges_hold_when_kernels_run() {
    let device = "skl".parse().unwrap();
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut unit = random_unit(&mut rng, 15, true);
        for function in &mut unit.functions {
            let facts = ValueFacts::new(function, &unit.signature);
            let checked = |value: &Value| function.types[value.index()].is_int();
            let defined = |block: &Block| {
                let results = block.insts.iter().flat_map(|inst| &inst.results);
                block.params.iter().chain(results).copied().filter(checked).collect()
            };
            let values: Vec<Vec<Value>> = function.blocks.iter().map(defined).collect();
            for (block, values) in function.block_ids().zip(values) {
                let mut builder = Builder::new(function, block);
                values.into_iter().for_each(|value| trap_unless(&mut builder, value.into(), facts.get(value.into())));
            }
        }
        assert_eq!(interpret(&unit, device, &mut random_launch(&mut rng)), Ok(()), "seed {seed}");
    }
}

fn trap_unless(builder: &mut Builder, value: Operand, facts: Facts) {
    let known_bits = builder.op_const(Op::And, value, facts.ones | !facts.possible);
    let faults = [
        (Relation::Ne, known_bits, facts.ones),
        (Relation::Lt, value, facts.min as u64),
        (Relation::Gt, value, facts.max as u64),
    ];
    for (relation, operand, constant) in faults {
        let is_wrong = builder.op_const(Op::Compare(relation, Sign::Signed), operand, constant);
        let offset = builder.typed(Op::Extend(Sign::Signed), &[is_wrong], Type::I32);
        let access = Access { address: Address::Local, element_bytes: 1, align: 1, volatile: false, block: false };
        builder.typed(Op::Load(access), &[offset], Type::I8);
    }
}

#[test]
fn printed_units_parse_back() {
    for seed in 0..40 {
        let cx = compilation(["ivb", "skl"][seed % 2], DebugFlags::default());
        let mut unit = random_unit(&mut Rng::with_seed(seed as u64), 20, true);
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
        let mut unit = random_unit(&mut Rng::with_seed(1), 2000, true);
        assert!(unit.functions[0].insts().count() > 15_000 && unit.functions[0].blocks.len() > 1500);
        GENERIC_PASSES.iter().chain(REMEDIES[1]).for_each(|&(name, pass)| cx.run(&mut unit, name, pass).unwrap());
        verify_legal(&unit).unwrap();
    };
    std::thread::Builder::new().stack_size(96 << 10).spawn(compile).unwrap().join().unwrap();
}
