//! The maths functions that have a limit in ulps, against the host's functions on `f64`.

use super::math_exact::{mostly_within, with_second_result};
use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Expected, Formula, Lanewise};
use crate::numbers::{DOUBLE, FLOAT, FLOATS, HALF, INT, Number, Type};
use std::f64::consts::PI;

pub fn cases() -> Vec<Case> {
    [family("math", &FLOATS, FUNCTIONS), family("math", &[FLOAT], REDUCED_FUNCTIONS)].concat()
}

/// The ulps allowed for `float` and `double`, and for `half`.
#[derive(Clone, Copy)]
pub struct Limits(pub f64, pub f64);

/// The functions are long, so each runs as a scalar and at one other width.
const FUNCTIONS: &[Operation] = &[
    ("acos", |t| unary(t, "acos(a)", Limits(4.0, 2.0), f64::acos, 2)),
    ("acosh", |t| unary(t, "acosh(a)", Limits(4.0, 2.0), acosh, 3)),
    ("acospi", |t| unary(t, "acospi(a)", Limits(5.0, 2.0), |a| a.acos() / PI, 4)),
    ("asin", |t| unary(t, "asin(a)", Limits(4.0, 2.0), f64::asin, 8)),
    ("asinh", |t| unary(t, "asinh(a)", Limits(4.0, 2.0), libm::asinh, 2)),
    ("asinpi", |t| unary(t, "asinpi(a)", Limits(5.0, 2.0), |a| a.asin() / PI, 3)),
    ("atan", |t| unary(t, "atan(a)", Limits(5.0, 2.0), f64::atan, 16)),
    ("atan2", |t| binary(t, "atan2(a, b)", Limits(6.0, 2.0), f64::atan2, 4)),
    ("atan2pi", |t| binary(t, "atan2pi(a, b)", Limits(6.0, 2.0), |a, b| a.atan2(b) / PI, 2)),
    ("atanh", |t| unary(t, "atanh(a)", Limits(5.0, 2.0), libm::atanh, 3)),
    ("atanpi", |t| unary(t, "atanpi(a)", Limits(5.0, 2.0), |a| a.atan() / PI, 2)),
    ("cbrt", |t| unary(t, "cbrt(a)", Limits(2.0, 2.0), libm::cbrt, 4)),
    ("cos", |t| unary(t, "cos(a)", Limits(4.0, 2.0), f64::cos, 3)),
    ("cosh", |t| unary(t, "cosh(a)", Limits(4.0, 2.0), f64::cosh, 2)),
    ("cospi", |t| unary(t, "cospi(a)", Limits(4.0, 2.0), cospi, 8)),
    ("erf", |t| unary(t, "erf(a)", Limits(16.0, 4.0), libm::erf, 2)),
    ("erfc", |t| unary(t, "erfc(a)", Limits(16.0, 4.0), libm::erfc, 3)),
    ("exp", |t| unary(t, "exp(a)", Limits(3.0, 2.0), f64::exp, 16)),
    ("exp2", |t| unary(t, "exp2(a)", Limits(3.0, 2.0), f64::exp2, 8)),
    ("exp10", |t| unary(t, "exp10(a)", Limits(3.0, 2.0), exp10, 4)),
    ("expm1", |t| unary(t, "expm1(a)", Limits(3.0, 2.0), f64::exp_m1, 3)),
    ("hypot", |t| binary(t, "hypot(a, b)", Limits(4.0, 2.0), f64::hypot, 4)),
    ("lgamma", |t| log_gamma(t, "lgamma(a)").at(&[1, 2])),
    ("lgamma_r", |t| {
        let sign = |[a]: [f64; 1]| match a {
            _ if !a.is_finite() => None,
            _ if a <= 0.0 && a == a.floor() => Some(0),
            _ => Some(i128::from(libm::lgamma_r(a).1)),
        };
        let sign = Lanewise::float("int# s; lgamma_r(a, &s); s", [t], INT, sign);
        with_second_result(log_gamma(t, "int# s; lgamma_r(a, &s)"), sign)
    }),
    ("log", |t| unary(t, "log(a)", Limits(3.0, 2.0), f64::ln, 16)),
    ("log2", |t| unary(t, "log2(a)", Limits(3.0, 2.0), f64::log2, 3)),
    ("log10", |t| unary(t, "log10(a)", Limits(3.0, 2.0), f64::log10, 2)),
    ("log1p", |t| unary(t, "log1p(a)", Limits(2.0, 2.0), f64::ln_1p, 4)),
    ("pow", |t| binary(t, "pow(a, b)", Limits(16.0, 4.0), f64::powf, 3)),
    ("pown", |t| with_integer(t, "pown(a, b)", f64::powf)),
    ("powr", |t| binary(t, "powr(a, b)", Limits(16.0, 4.0), powr, 2)),
    ("rootn", |t| with_integer(t, "rootn(a, b)", rootn)),
    ("rsqrt", |t| approximate(t, "rsqrt(a)", [t], Limits(2.0, 1.0), |[a]| a.sqrt().recip()).at_every_width()),
    ("sin", |t| unary(t, "sin(a)", Limits(4.0, 2.0), f64::sin, 4)),
    ("sincos", |t| {
        let form =
            |text: String, reference: fn([f64; 1]) -> f64| approximate(t, &text, [t], Limits(4.0, 2.0), reference);
        let cosine = form(format!("{t}# c; sincos(a, &c); c"), |[a]| a.cos());
        with_second_result(form(format!("{t}# c; sincos(a, &c)"), |[a]| a.sin()), cosine)
    }),
    ("sinh", |t| unary(t, "sinh(a)", Limits(4.0, 2.0), f64::sinh, 3)),
    ("sinpi", |t| unary(t, "sinpi(a)", Limits(4.0, 2.0), sinpi, 2)),
    ("sqrt", |t| match t {
        DOUBLE => Lanewise::float("sqrt(a)", [t], t, |[a]| a.sqrt()).at_every_width(),
        _ => approximate(t, "sqrt(a)", [t], Limits(3.0, 1.5), |[a]| a.sqrt()).at_every_width(),
    }),
    ("tan", |t| unary(t, "tan(a)", Limits(5.0, 2.5), f64::tan, 2)),
    ("tanh", |t| unary(t, "tanh(a)", Limits(5.0, 2.0), f64::tanh, 8)),
    ("tanpi", |t| unary(t, "tanpi(a)", Limits(6.0, 2.0), |a| sinpi(a) / cospi(a), 3)),
    ("tgamma", |t| unary(t, "tgamma(a)", Limits(16.0, 4.0), libm::tgamma, 2)),
];

const REDUCED_FUNCTIONS: &[Operation] = &[
    ("half_cos", |_| reduced("cos(a)", |a, _| a.cos())),
    ("half_divide", |_| reduced("divide(a, b)", |a, b| a / b)),
    ("half_exp", |_| reduced("exp(a)", |a, _| a.exp())),
    ("half_exp2", |_| reduced("exp2(a)", |a, _| a.exp2())),
    ("half_exp10", |_| reduced("exp10(a)", |a, _| exp10(a))),
    ("half_log", |_| reduced("log(a)", |a, _| a.ln())),
    ("half_log2", |_| reduced("log2(a)", |a, _| a.log2())),
    ("half_log10", |_| reduced("log10(a)", |a, _| a.log10())),
    ("half_powr", |_| reduced("powr(a, b)", powr)),
    ("half_recip", |_| reduced("recip(a)", |a, _| a.recip())),
    ("half_rsqrt", |_| reduced("rsqrt(a)", |a, _| a.sqrt().recip())),
    ("half_sin", |_| reduced("sin(a)", |a, _| a.sin())),
    ("half_sqrt", |_| reduced("sqrt(a)", |a, _| a.sqrt())),
    ("half_tan", |_| reduced("tan(a)", |a, _| a.tan())),
];

/// What the reference itself may be off by, in ulps of `t`.
pub fn host_error(t: Type) -> f64 {
    if t == DOUBLE { 2.0 } else { 0.0 }
}

pub fn approximate<const N: usize>(
    t: Type,
    text: &str,
    operands: [Type; N],
    limits: Limits,
    reference: impl Fn([f64; N]) -> f64 + 'static,
) -> Lanewise {
    let ulps = if t == HALF { limits.1 } else { limits.0 + host_error(t) };
    Lanewise::float(text, operands, t, move |operands| {
        let value = reference(operands);
        // At zeros and infinities the specification prescribes such results exactly.
        let is_prescribed = operands.iter().any(|a| *a == 0.0 || a.is_infinite()) && [0.0, 1.0].contains(&value.abs());
        if is_prescribed { value.into() } else { Expected::Ulps(value, ulps) }
    })
}

fn unary(t: Type, text: &str, limits: Limits, reference: fn(f64) -> f64, width: usize) -> Vec<Formula> {
    approximate(t, text, [t], limits, move |[a]| reference(a)).at(&[1, width])
}

fn binary(t: Type, text: &str, limits: Limits, reference: fn(f64, f64) -> f64, width: usize) -> Vec<Formula> {
    approximate(t, text, [t; 2], limits, move |[a, b]| reference(a, b)).at(&[1, width])
}

fn with_integer(t: Type, text: &str, reference: fn(f64, f64) -> f64) -> Vec<Formula> {
    let function = approximate(t, text, [t, INT], Limits(16.0, 4.0), move |[a, b]| reference(a, b));
    function.over(&[1], mostly_within(12)).at(&[1, 2])
}

/// The specification sets no limit. Half of the digits tell the right function from a wrong one.
fn log_gamma(t: Type, text: &str) -> Lanewise {
    Lanewise::float(text, [t], t, move |[a]| {
        let value = libm::lgamma(a);
        Expected::Within(value, value.abs().max(1.0) * t.epsilon().sqrt())
    })
}

/// A `half_` function within its limit, and the `native_` one, which has none, where nothing is hard to compute.
fn reduced(call: &str, reference: fn(f64, f64) -> f64) -> Vec<Formula> {
    let form = |prefix, expected: fn(f64) -> Expected| {
        Lanewise::float(format!("{prefix}_{call}"), [FLOAT; 2], FLOAT, move |[a, b]| expected(reference(a, b)))
    };
    // The sine, cosine and tangent are defined up to 2^16.
    let defined = |value: Number, _: &mut _| Number::Float(value.float().clamp(-65_536.0, 65_536.0));
    let half = form("half", |value| Expected::Ulps(value, 8192.0)).over(&[0, 1], defined);
    let native = form("native", |value| Expected::Within(value, 2e-3 * value.abs().max(1.0)));
    let native = native.over(&[0, 1], |_, rng| Number::Float((0.25 + rng.f32()).into()));
    [half.at(&[1, 3]).into_iter().map(Formula::flushing).collect(), native.at_every_width()].concat()
}

fn acosh(a: f64) -> f64 {
    if a < 1.0 { f64::NAN } else { libm::acosh(a) }
}

fn exp10(a: f64) -> f64 {
    10f64.powf(a)
}

/// Folds the angle into the first quadrant before it is multiplied, since that is exact.
fn sinpi(a: f64) -> f64 {
    let (half_turns, within) = (a.abs() % 2.0, a.abs() % 1.0);
    let magnitude = (PI * within.min(1.0 - within)).sin();
    a.signum() * if half_turns > 1.0 { -magnitude } else { magnitude }
}

fn cospi(a: f64) -> f64 {
    let half_turns = a.abs() % 2.0;
    (PI * (0.5 - half_turns.min(2.0 - half_turns))).sin()
}

fn powr(a: f64, b: f64) -> f64 {
    if (b * a.ln()).is_nan() { f64::NAN } else { a.abs().powf(b) }
}

fn rootn(a: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    if n == 0.0 || a < 0.0 && !is_odd {
        return f64::NAN;
    }
    let mut root = a.abs().powf(n.recip());
    if root.is_normal() {
        // Makes up for the rounding of 1 / n.
        root += root * ((-n).mul_add(n.recip(), 1.0) / n * a.abs().ln());
    }
    if is_odd { root.copysign(a) } else { root }
}
