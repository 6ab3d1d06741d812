//! libFuzzer's entry points, for the target that `CRULLER_FUZZ` names. `fuzz/run` builds and starts it.

#![no_main]

use cruller_fuzz::{Target, target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use std::sync::LazyLock;
use std::{env, fs, path::PathBuf};

static TARGET: LazyLock<&Target> =
    LazyLock::new(|| target(&env::var("CRULLER_FUZZ").unwrap_or_default()).expect("CRULLER_FUZZ names a target"));

fn write_seeds() {
    let corpus = PathBuf::from(env::var_os("CRULLER_FUZZ_CORPUS").expect("CRULLER_FUZZ_CORPUS names a directory"));
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).expect("the corpus can be written");
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});

fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.bool() {
        return fuzzer_mutate(room, size, most);
    }
    let mut input = room[..size].to_vec();
    (TARGET.mutate)(&mut input, &mut random);
    input.truncate(most);
    room[..input.len()].copy_from_slice(&input);
    input.len()
});
