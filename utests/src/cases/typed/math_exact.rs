//! The maths functions that have one right answer.

use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Expected, Formula, Lanewise};
use crate::numbers::samples::float_between;
use crate::numbers::{DOUBLE, FLOAT, FLOATS, INT, Number, Type};
use fastrand::Rng;

pub fn cases() -> Vec<Case> {
    family("math", &FLOATS, FUNCTIONS)
}

const FUNCTIONS: &[Operation] = &[
    ("ceil", |t| exact(t, "ceil(a)", |[a]| a.ceil()).at_every_width()),
    ("floor", |t| exact(t, "floor(a)", |[a]| a.floor()).at_every_width()),
    ("trunc", |t| exact(t, "trunc(a)", |[a]| a.trunc()).at_every_width()),
    ("rint", |t| exact(t, "rint(a)", |[a]| a.round_ties_even()).at_every_width()),
    ("round", |t| exact(t, "round(a)", |[a]| a.round()).at_every_width()),
    ("fabs", |t| exact(t, "fabs(a)", |[a]| a.abs()).at_every_width()),
    ("copysign", |t| exact(t, "copysign(a, b)", |[a, b]| a.copysign(b)).at_every_width()),
    ("fmax", |t| exact(t, "fmax(a, b)", |[a, b]| tie_or(a, b, a.max(b))).at_every_width_and_mixed(&[1])),
    ("fmin", |t| exact(t, "fmin(a, b)", |[a, b]| tie_or(a, b, a.min(b))).at_every_width_and_mixed(&[1])),
    ("maxmag", |t| exact(t, "maxmag(a, b)", |[a, b]| by_magnitude(a, b, f64::max)).at(&[1, 2, 8])),
    ("minmag", |t| exact(t, "minmag(a, b)", |[a, b]| by_magnitude(a, b, f64::min)).at(&[1, 3, 4])),
    ("fdim", |t| exact(t, "fdim(a, b)", |[a, b]| if a <= b { 0.0 } else { a - b }).at_every_width()),
    ("fma", |t| exact(t, "fma(a, b, c)", move |[a, b, c]| fma(t, a, b, c)).at_every_width()),
    ("mad", |t| exact(t, "mad(a, b, c)", move |x| mad(t, x)).over(&[0, 1, 2], moderate(t)).at_every_width()),
    ("fmod", |t| exact(t, "fmod(a, b)", |[a, b]| a % b).at(&[1, 2])),
    ("remainder", |t| exact(t, "remainder(a, b)", |[a, b]| libm::remainder(a, b)).at(&[1, 3])),
    ("remquo", |t| {
        let remainder = exact(t, "int# q; remquo(a, b, &q)", |[a, b]| libm::remquo(a, b).0);
        let low_bits = |[a, b]: [f64; 2]| i128::from(libm::remquo(a, b).1 % 128);
        with_second_result(remainder, Lanewise::float("int# q; remquo(a, b, &q); q % 128", [t; 2], INT, low_bits))
    }),
    ("fract", |t| {
        let fract = move |[a]: [f64; 1]| match a {
            _ if a.is_infinite() || a == 0.0 => 0f64.copysign(a),
            _ => (a - a.floor()).clamp(0.0, 1.0 - t.epsilon() / 2.0),
        };
        let whole = exact(t, format!("{t}# w; fract(a, &w); w"), |[a]| a.floor());
        with_second_result(exact(t, format!("{t}# w; fract(a, &w)"), fract), whole)
    }),
    ("modf", |t| {
        let whole = exact(t, format!("{t}# w; modf(a, &w); w"), |[a]| a.trunc());
        with_second_result(exact(t, format!("{t}# w; modf(a, &w)"), |[a]| libm::modf(a).0), whole)
    }),
    ("frexp", |t| {
        let exponent = Lanewise::float("int# e; frexp(a, &e); e", [t], INT, |[a]| i128::from(libm::frexp(a).1));
        with_second_result(exact(t, "int# e; frexp(a, &e)", |[a]| libm::frexp(a).0), exponent)
    }),
    ("ldexp", |t| {
        let ldexp = Lanewise::float("ldexp(a, b)", [t, INT], t, |[a, b]| libm::scalbn(a, b as i32));
        let ldexp = ldexp.over(&[1], mostly_within(t.max_exponent() * 5 / 2));
        [ldexp.at(&[1, 4]), vec![ldexp.mixed(3, &[1])]].concat()
    }),
    ("ilogb", |t| {
        let ilogb = |[a]: [f64; 1]| match a {
            0.0 => Expected::either(INT.min(), -INT.max()),
            _ if a.is_nan() => Expected::either(INT.min(), INT.max()),
            _ => i128::from(libm::ilogb(a)).into(),
        };
        Lanewise::float("ilogb(a)", [t], INT, ilogb).at(&[1, 3, 8])
    }),
    ("logb", |t| {
        let logb = |[a]: [f64; 1]| if a.is_finite() && a != 0.0 { libm::ilogb(a).into() } else { a.abs().log2() };
        exact(t, "logb(a)", logb).at(&[1, 2, 16])
    }),
    ("nan", |t| Lanewise::integer("nan(a)", [t.unsigned()], t, |_| f64::NAN).at_every_width()),
    ("nextafter", |t| exact(t, "nextafter(a, b)", move |[a, b]| nextafter(t, a, b)).at(&[1, 3, 4])),
];

fn exact<const N: usize, E: Into<Expected>>(
    t: Type,
    text: impl Into<String>,
    reference: impl Fn([f64; N]) -> E + 'static,
) -> Lanewise {
    Lanewise::float(text, [t; N], t, reference)
}

/// A function's result, and what it stores through its pointer.
pub fn with_second_result(first: Lanewise, second: Lanewise) -> Vec<Formula> {
    vec![first.mixed(1, &[]), first.mixed(2, &[]), second.mixed(1, &[]), second.mixed(3, &[])]
}

/// Operands whose products and sums are far from both ends of any type's range.
pub fn moderate(t: Type) -> impl Fn(Number, &mut Rng) -> Number {
    move |_, rng| Number::Float(float_between(t, -2..=4, rng))
}

pub fn mostly_within(limit: i32) -> impl Fn(Number, &mut Rng) -> Number {
    move |value, rng| if rng.u8(..3) == 0 { value } else { Number::Integer(rng.i32(-limit..=limit).into()) }
}

pub fn either_zero(value: f64) -> Expected {
    if value == 0.0 { Expected::either(0.0, -0.0) } else { value.into() }
}

/// Two zeros are equal, so either may be the larger.
fn tie_or(a: f64, b: f64, value: f64) -> Expected {
    if a == b { Expected::either(a, b) } else { value.into() }
}

fn by_magnitude(a: f64, b: f64, choose: fn(f64, f64) -> f64) -> Expected {
    match choose(a.abs(), b.abs()) {
        _ if a.abs() == b.abs() => tie_or(a, b, choose(a, b)),
        chosen if chosen == a.abs() => a.into(),
        _ => b.into(),
    }
}

/// For halves, an `f64` is exact wherever the result is near a tie.
fn fma(t: Type, a: f64, b: f64, c: f64) -> f64 {
    if t == FLOAT { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
}

/// The specification limits the error for `float` only.
fn mad(t: Type, [a, b, c]: [f64; 3]) -> Expected {
    match t {
        FLOAT => Expected::either(fma(t, a, b, c), t.nearest(a * b) + c),
        _ => Expected::Within(fma(DOUBLE, a, b, c), 2.0 * t.epsilon() * ((a * b).abs() + c.abs())),
    }
}

fn nextafter(t: Type, a: f64, b: f64) -> f64 {
    let step = |by| t.decode(t.encode(Number::Float(a)).wrapping_add_signed(by)).float();
    match a {
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        _ if a == b => b,
        0.0 => t.ulp(0.0).copysign(b),
        _ => step(if (a < b) == (a > 0.0) { 1 } else { -1 }),
    }
}
