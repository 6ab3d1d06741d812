//! Operands that reach the rare paths: ties, cancellation, denormals, and roots and quotients that are nearly exact.

use fastrand::Rng;

const FRACTION: u64 = (1 << 52) - 1;

/// Every triple of the edge values, then `count` seeded ones.
pub fn triples(count: usize) -> Vec<[f64; 3]> {
    let (least, normal, above_one) = (f64::from_bits(1), f64::MIN_POSITIVE, 1f64.next_up());
    let edges = [0.0, least, normal.next_down(), normal, 0.5, 1f64.next_down(), 1.0, above_one, 3.0, f64::MAX];
    let edges: Vec<_> = edges.into_iter().chain([f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]).collect();
    let (size, mut rng) = (edges.len(), Rng::with_seed(64));
    let of_edges = (0..size.pow(3)).map(|index| [1, size, size * size].map(|unit| edges[index / unit % size]));
    of_edges.chain(std::iter::repeat_with(|| triple(&mut rng)).take(count)).collect()
}

fn triple(rng: &mut Rng) -> [f64; 3] {
    let x = match rng.u8(..4) {
        0 => number(rng, 0..2048),
        1 => number(rng, 0..4),
        // The limits of floats, and of integers.
        2 => {
            let limit = [-149, -126, 127, 31, 63][rng.usize(..5)] + 1023;
            number(rng, limit - 2..limit + 3)
        }
        _ => number(rng, 1000..1090),
    };
    // The sum cancels or rounds, or the product or the quotient is at an end of the range.
    let near = [exponent(x), 1023, 1023 - exponent(x), 3069 - exponent(x), exponent(x) + 1023, exponent(x) - 1023];
    let (near, reach) = (near[rng.usize(..near.len())], if rng.bool() { 2 } else { 60 });
    let y = number(rng, near - reach..near + reach);
    let [x, y] = match rng.u8(..8) {
        0 => [x, nudged(rng, x)],
        1 => [nudged(rng, y * y), y],
        2 => [nudged(rng, x * y), y],
        _ => [x, y],
    };
    let product = exponent(x * y);
    let z = match rng.u8(..4) {
        0 => nudged(rng, -(x * y)),
        1 => number(rng, 0..2048),
        _ => number(rng, product - 130..product + 70),
    };
    [x, y, z]
}

fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32
}

fn nudged(rng: &mut Rng, x: f64) -> f64 {
    f64::from_bits(x.to_bits().wrapping_add_signed(rng.i64(-2..=2)))
}

fn number(rng: &mut Rng, exponents: std::ops::Range<i32>) -> f64 {
    let mut run = || FRACTION >> rng.u32(..53);
    let runs = [run(), run(), run()];
    let fraction = match rng.u8(..5) {
        0 => runs[0] ^ runs[1] ^ runs[2],
        1 => runs[0] ^ runs[1],
        2 => rng.u64(..) & !runs[0],
        3 => rng.u64(..) & runs[0],
        _ => rng.u64(..),
    };
    let field = rng.i32(exponents).clamp(0, 0x7ff) as u64;
    f64::from_bits(u64::from(rng.bool()) << 63 | field << 52 | fraction & FRACTION)
}
