//! Each target on its seeds, and on a fixed series of changes to them.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use cruller_fuzz::TARGETS;
use fastrand::Rng;

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// One test for all, since a panic on a thread of the product does not say whose it is.
#[test]
fn no_input_makes_a_parser_panic() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        HAS_PANICKED.store(true, Ordering::Relaxed);
        print(panic);
    }));
    for target in &TARGETS {
        let (name, seeds) = (target.name, (target.seeds)());
        assert!(seeds.iter().all(|seed| (target.check)(seed)), "{name} refuses a seed");
        // Each batch that fails prints a line.
        let rounds = match name {
            "batches" => 200,
            "spirv" | "binaries" => 2_000,
            _ => 100_000,
        };
        let mut accepted = 0;
        for round in 0..rounds {
            let mut random = Rng::with_seed(round);
            let mut input = seeds[random.usize(..seeds.len())].clone();
            (0..random.u8(1..=3)).for_each(|_| (target.mutate)(&mut input, &mut random));
            accepted += u64::from(panic::catch_unwind(|| (target.check)(&input)).unwrap_or(false));
            assert!(!HAS_PANICKED.load(Ordering::Relaxed), "{name}, round {round}: {}", input.escape_ascii());
        }
        assert!((rounds / 100..rounds).contains(&accepted), "{name} accepts {accepted} of {rounds} changed inputs");
    }
}
