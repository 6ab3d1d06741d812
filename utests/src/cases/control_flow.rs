//! Lanes that take different paths.

use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::Result;
use cruller_client::NdRange;

cases![divergent_branches, divergent_loops, irreducible_gotos, switches_that_fall_through, calls_under_divergence];

/// Groups of 50 leave some lanes of a thread idle at every width.
const ITEMS: u32 = 300;

/// `reference` takes a work-item's word and all of them.
fn check(it: &Fixture, kernel: &str, reference: impl Fn(u32, &[u32]) -> u32) -> Result<()> {
    let (kernel, input) = (it.kernel(kernels!("control_flow.cl"), kernel)?, random::<u32>(1, ITEMS as usize));
    let range = NdRange::grouped([input.len()], [50]);
    let found = it.compute(&kernel, input.len(), &[&it.context.buffer_from(&input)?, &ITEMS], range)?;
    expect_equal(&found, input.iter().map(|&x| reference(x, &input)))
}

fn divergent_branches(it: &Fixture) -> Result<()> {
    check(it, "branches", |x, input| match x & 3 {
        _ if x % 5 == 0 => 0,
        3 if input[(x % ITEMS) as usize] & 4 != 0 => x ^ input[(x / 7 % ITEMS) as usize],
        1 | 3 => x / 3,
        _ => !x,
    })
}

fn divergent_loops(it: &Fixture) -> Result<()> {
    check(it, "loops", |mut x, _| {
        for round in 0..ITEMS {
            x = x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if x >> 28 == 0 {
                return x ^ round << 20;
            }
            for k in (1..=if x >> 31 == 0 { x >> 8 & 7 } else { 0 }).rev() {
                x = x.wrapping_add(k * round);
                if x & 0xf0 == 0 {
                    break;
                }
            }
        }
        x ^ ITEMS << 20
    })
}

fn irreducible_gotos(it: &Fixture) -> Result<()> {
    #[derive(Clone, Copy)]
    enum Label {
        First,
        Second,
        Third,
    }
    use Label::*;
    check(it, "gotos", |mut x, _| {
        let (mut label, mut steps) = ([First, Second, Third, Second][x as usize & 3], 0);
        loop {
            (x, steps) = match label {
                First => (x.wrapping_mul(5).wrapping_add(1), steps),
                Second => (x ^ x >> 7, steps + 1),
                Third => (x.wrapping_add(0x9e37_79b9), steps + 1),
            };
            label = match label {
                First if x & 64 != 0 => Third,
                First => Second,
                _ if steps > 20 => break,
                Second if x & 4 != 0 => First,
                Second => Third,
                Third if x >> 29 == 0 => break,
                Third if x & 16 != 0 => Second,
                Third => First,
            };
        }
        x.wrapping_add(steps)
    })
}

fn switches_that_fall_through(it: &Fixture) -> Result<()> {
    check(it, "switches", |mut x, _| {
        for round in 0..6 {
            x = match x >> 4 & 15 {
                0 => x.wrapping_add(77).wrapping_mul(13),
                1 | 9 => x.wrapping_mul(13),
                2 => continue,
                3 => (x ^ 0x5555).wrapping_sub(ITEMS),
                12 => return round,
                _ => x.wrapping_sub(ITEMS),
            }
            .rotate_left(5);
        }
        x
    })
}

fn calls_under_divergence(it: &Fixture) -> Result<()> {
    fn gcd(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    check(it, "calls", |x, _| {
        let reduced = |top, bottom| if bottom == 0 { 5 } else { (top * 3 + bottom) / gcd(top, bottom) };
        let fractions: u32 = (0..x & 3).map(|k| reduced(x >> 16, x >> (4 * k) & 15)).sum();
        (gcd(ITEMS, 90) + fractions + if x & 4 != 0 { gcd(x, 360) } else { 0 }) * 4 + (x & 3)
    })
}
