//! Operands: the edges of a type, every pair of them, and random values of the kinds that find faults.

use super::{HALF, Number, Type};
use fastrand::Rng;
use libm::scalbn;

/// `len` values for the operand at `position` among `count`. Read side by side, the first two columns start with
/// every pair of edges.
pub fn column(t: Type, (position, count): (usize, usize), len: usize, rng: &mut Rng) -> Vec<Number> {
    let edges = if t.is_float() { float_edges(t) } else { integer_edges(t) };
    let edge = |row: usize| edges[[row, row / EDGES, row * 7 / 3][position] % EDGES];
    let mut values: Vec<_> = (0..if count == 1 { EDGES } else { EDGES * EDGES }).map(edge).collect();
    if count == 1 && t.is_float() {
        values.extend(conversion_limits(t));
    }
    values.resize_with(len, || if t.is_float() { random_float(t, rng) } else { random_integer(t, rng) });
    values
}

const EDGES: usize = 23;

fn integer_edges(t: Type) -> [Number; EDGES] {
    let (middle, top) = (1 << (t.bits / 2), 1 << (t.bits - 1));
    let small = [0, 1, 2, 7, -1, -2, -10, 127, 128, 255, -129, t.bits.into()];
    let large = [middle / 2, middle - 1, middle, middle + 1, -middle, -middle / 2 - 1];
    let values = [&small[..], &large, &[top / 2, top - 2, top - 1, top, top + 1]].concat();
    std::array::from_fn(|index| Number::Integer(t.wrap(values[index])))
}

fn float_edges(t: Type) -> [Number; EDGES] {
    let largest_odd = 2.0 / t.epsilon() - 1.0;
    let positive =
        [0.0, t.ulp(0.0), t.smallest_normal(), 0.5, 1.0, 2.0, 2.5, 3.0, largest_odd, t.largest(), f64::INFINITY];
    let value = |index: usize| positive.get(index / 2).map_or(f64::NAN, |value| value * [1.0, -1.0][index % 2]);
    std::array::from_fn(|index| Number::Float(value(index)))
}

/// The values around which a conversion changes its behaviour, and their neighbours.
fn conversion_limits(t: Type) -> impl Iterator<Item = Number> {
    let powers = [-150, -126, -25, -24, -14, -1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, 128];
    let others = [1.5, 127.5, 128.5, 255.5, 32_767.5, HALF.largest(), 65_520.0, 2_147_483_647.5, 4_294_967_295.5];
    let limits = powers.map(|power| scalbn(1.0, power)).into_iter().chain(others).map(move |limit| t.nearest(limit));
    limits.filter(|&limit| limit != 0.0 && limit.is_finite()).flat_map(move |limit| {
        let bits = t.encode(Number::Float(limit));
        [bits - 1, bits, bits + 1]
            .into_iter()
            .flat_map(move |bits| [bits, bits | 1 << (t.bits - 1)])
            .map(move |bits| t.decode(bits))
    })
}

/// Random bits, which in half the draws end in a run of zeros, give or take one. Such values are ties when rounded.
fn random_bits(count: u32, rng: &mut Rng) -> u64 {
    let bits = match rng.bool() {
        true => rng.u64(..),
        false => ((rng.u64(..) | 1) << rng.u32(..count)).wrapping_add_signed(rng.i64(-1..=1)),
    };
    bits & (u64::MAX >> (64 - count))
}

fn random_integer(t: Type, rng: &mut Rng) -> Number {
    let magnitude = i128::from(random_bits(if rng.bool() { t.bits } else { rng.u32(1..=t.bits) }, rng));
    Number::Integer(t.wrap(if rng.bool() { magnitude } else { -magnitude }))
}

fn random_float(t: Type, rng: &mut Rng) -> Number {
    let exponents = match rng.u8(..8) {
        0 => return Number::Float(f64::from(rng.i32(-100..=100)) / 4.0),
        1 => return Number::Float(t.nearest(1.0 + scalbn(rng.f64() - 0.5, -rng.i32(0..t.fraction_bits())))),
        2 | 3 => -t.max_exponent() - 4..=t.max_exponent(),
        4 => -26..=t.max_exponent().min(65),
        _ => -5..=7,
    };
    Number::Float(float_between(t, exponents, rng))
}

/// A value of either sign whose exponent lies in `exponents`.
pub fn float_between(t: Type, exponents: std::ops::RangeInclusive<i32>, rng: &mut Rng) -> f64 {
    let significand = 1.0 + random_bits(t.fraction_bits() as u32, rng) as f64 * t.epsilon();
    t.nearest(scalbn(if rng.bool() { significand } else { -significand }, rng.i32(exponents)))
}
