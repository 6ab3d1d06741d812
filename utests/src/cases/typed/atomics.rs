//! The atomic functions of OpenCL C 1.x, on counters that many work-items contend for.

use crate::fixture::{Case, Fixture, kernels};
use crate::numbers::{FLOAT, INT, LONG, Number, Type, UINT, ULONG};
use anyhow::{Result, ensure};
use cruller_client::NdRange;
use fastrand::Rng;
use std::collections::BTreeSet;

const ITEMS: usize = 256;
const GROUP: usize = 64;
/// Item `i` uses counter `i % COUNTERS`, of its group or of the whole launch.
const COUNTERS: usize = 5;

#[derive(Clone, Copy)]
struct Atomic {
    name: &'static str,
    /// Those that follow the pointer.
    arguments: &'static str,
    /// The counter's new value, from its old one and the operands `a` and `b`.
    apply: fn(i128, i128, i128) -> i128,
}

const EXCHANGE: Atomic = Atomic { name: "xchg", arguments: ", a", apply: |_, a, _| a };
const BASE: [Atomic; 6] = [
    Atomic { name: "add", arguments: ", a", apply: |old, a, _| old + a },
    Atomic { name: "sub", arguments: ", a", apply: |old, a, _| old - a },
    Atomic { name: "inc", arguments: "", apply: |old, _, _| old + 1 },
    Atomic { name: "dec", arguments: "", apply: |old, _, _| old - 1 },
    EXCHANGE,
    Atomic { name: "cmpxchg", arguments: ", a, b", apply: |old, a, b| if old == a { b } else { old } },
];
const EXTENDED: [Atomic; 5] = [
    Atomic { name: "min", arguments: ", a", apply: |old, a, _| old.min(a) },
    Atomic { name: "max", arguments: ", a", apply: |old, a, _| old.max(a) },
    Atomic { name: "and", arguments: ", a", apply: |old, a, _| old & a },
    Atomic { name: "or", arguments: ", a", apply: |old, a, _| old | a },
    Atomic { name: "xor", arguments: ", a", apply: |old, a, _| old ^ a },
];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for space in ["global", "local"] {
        let case = |atomic: Atomic, level: &'static str, t: Type| {
            Case::generated(format!("atomic.{}_{space}.{t}", atomic.name), move |it| check(it, atomic, level, t, space))
        };
        for (atomics, level) in [(&BASE[..], "base"), (&EXTENDED, "extended")] {
            cases.extend(atomics.iter().flat_map(|&atomic| [INT, UINT, LONG, ULONG].map(|t| case(atomic, level, t))));
        }
        cases.push(case(EXCHANGE, "base", FLOAT.opaque()));
    }
    cases
}

impl Atomic {
    fn operand(self, t: Type, rng: &mut Rng) -> i128 {
        let half = t.bits / 2;
        t.wrap(match self.name {
            // Few bits change at a time, so that a counter does not settle at once.
            "and" => !(1 << rng.u32(..t.bits)),
            "or" => 1 << rng.u32(..t.bits),
            // Few values, which share one half or the other.
            "cmpxchg" => rng.i128(-1..=0) << half | rng.i128(1..=2),
            _ => rng.i128(..),
        })
    }

    fn initial(self, t: Type, rng: &mut Rng) -> i128 {
        match self.name {
            // The count carries into the upper half.
            "inc" | "dec" => t.wrap((rng.i128(-1..=1) << (t.bits / 2)) + rng.i128(-6..=6)),
            _ => self.operand(t, rng),
        }
    }
}

fn check(it: &Fixture, atomic: Atomic, level: &str, t: Type, space: &str) -> Result<()> {
    let scope = if t.bits == 64 { "int64".to_owned() } else { format!("{space}_int32") };
    let extension = format!("cl_khr_{scope}_{level}_atomics");
    it.require(&extension)?;
    let call = |prefix| format!("{prefix}_{}(counter{})", atomic.name, atomic.arguments);
    let call = match t.name {
        "float" => call("atomic"),
        "int" | "uint" => format!("i & 8 ? {} : {}", call("atomic"), call("atom")),
        _ => call("atom"),
    };
    let source = format!("#pragma OPENCL EXTENSION {extension} : enable\n{}", kernels!("typed/atomics.cl"));
    let in_space = format!("IN_{}", space.to_uppercase());
    let definitions =
        [("T", t.to_string()), ("CALL", call), ("COUNTERS", COUNTERS.to_string()), (&in_space, String::new())];
    let kernel = it.instantiate(&source, &[], &definitions, "contend")?;

    let (mut rng, sharers) = (Rng::with_seed(1), if space == "local" { GROUP } else { ITEMS });
    let initial = Vec::from_iter((0..ITEMS / sharers * COUNTERS).map(|_| atomic.initial(t, &mut rng)));
    let operands = Vec::from_iter((0..2 * ITEMS).map(|_| atomic.operand(t, &mut rng)));
    let buffer = |values: &[i128]| it.context.buffer_from(&t.to_bytes(values.iter().copied().map(Number::Integer)));
    let (returned, counters) = (buffer(&[0; ITEMS])?, buffer(&initial)?);
    it.queue.run(&kernel, &[&returned, &counters, &buffer(&operands)?], NdRange::grouped([ITEMS], [GROUP]))?;
    let (returned, last) = (t.values_in(&it.queue.read(&returned)?), t.values_in(&it.queue.read(&counters)?));

    for (counter, (&first, last)) in initial.iter().zip(last).enumerate() {
        let users = (0..ITEMS).filter(|i| i / sharers * COUNTERS + i % COUNTERS == counter);
        let steps = Vec::from_iter(users.map(|i| {
            let old = returned[i].integer();
            (old, t.wrap((atomic.apply)(old, operands[2 * i], operands[2 * i + 1])))
        }));
        let is_right = can_be_ordered(first, &steps, last.integer());
        ensure!(is_right, "no order of the steps {steps:?} takes counter {counter} from {first} to {last:?}");
    }
    Ok(())
}

/// Whether some order of the steps, each an old and a new value, leads from `first` to `last`. That is a walk over
/// every edge of a graph, which exists if each value is left as often as it is entered and all are connected.
fn can_be_ordered(first: i128, steps: &[(i128, i128)], last: i128) -> bool {
    let (mut left, mut entered): (Vec<_>, Vec<_>) = steps.iter().copied().chain([(last, first)]).unzip();
    left.sort_unstable();
    entered.sort_unstable();
    let mut reached = BTreeSet::from([first]);
    while let Some(&(_, new)) = steps.iter().find(|(old, new)| reached.contains(old) && !reached.contains(new)) {
        reached.insert(new);
    }
    left == entered && left.iter().all(|value| reached.contains(value))
}

#[test]
fn lost_updates_and_invented_values_have_no_order() {
    assert!(can_be_ordered(0, &[(1, 2), (0, 1), (2, 2)], 2));
    assert!(!can_be_ordered(0, &[(0, 1), (0, 1)], 1));
    assert!(!can_be_ordered(7, &[(0, 0), (0, 0)], 7));
}
