//! The geometric functions, within the specification's limits for each width.

use super::math_approximate::host_error;
use super::math_exact::moderate;
use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Expected, Formula};
use crate::numbers::samples::float_between;
use crate::numbers::{FLOAT, FLOATS, HALF, Number, Type};

pub fn cases() -> Vec<Case> {
    [family("geometric", &FLOATS, FUNCTIONS), family("geometric", &[FLOAT], FAST_FUNCTIONS)].concat()
}

const FUNCTIONS: &[Operation] = &[
    ("dot", |t| {
        let dot = |n: usize| {
            Formula::new("dot(a, b)", &[t.times(n); 2], t.times(1), move |x, _| {
                let sum = x[0].iter().zip(x[1]).fold(0.0, |sum, (a, b)| a.float().mul_add(b.float(), sum));
                Expected::Within(sum, product_error(t, x) * (2 * n - 1) as f64)
            })
        };
        (1..=4).map(|n| dot(n).over(moderate(t))).collect()
    }),
    ("cross", |t| {
        let cross = |n| {
            Formula::new("cross(a, b)", &[t.times(n); 2], t.times(n), move |x, lane| {
                let term = |i: usize, j: usize| x[0][(lane + i) % 3].float() * x[1][(lane + j) % 3].float();
                if lane == 3 {
                    0.0.into()
                } else {
                    Expected::Within(term(1, 2) - term(2, 1), 3.0 * product_error(t, x))
                }
            })
        };
        (3..=4).map(|n| cross(n).over(moderate(t))).collect()
    }),
    ("length", |t| {
        at_every_scale(t, |n| length(t, n, "length(a)", limit(t, n, [(0.25, 0.5), (2.75, 0.5), (5.5, 1.0)])))
    }),
    ("distance", |t| {
        at_every_scale(t, |n| distance(t, n, "distance(a, b)", limit(t, n, [(0.0, 2.0), (2.5, 2.0), (5.5, 2.0)])))
    }),
    ("normalize", |t| {
        let normalize = |n| normalize(t, n, "normalize(a)", limit(t, n, [(1.0, 1.0), (2.0, 1.0), (4.5, 1.0)]));
        let special = |n| normalize(n).over(|_, rng| Number::Float(SPECIAL[rng.usize(..SPECIAL.len())]));
        [at_every_scale(t, normalize), (1..=4).map(special).collect()].concat()
    }),
];

const SPECIAL: [f64; 9] = [0.0, 0.0, 0.0, -0.0, 1.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

const FAST_FUNCTIONS: &[Operation] = &[
    ("fast_length", |t| fast(|n| length(t, n, "fast_length(a)", 8191.5 + n as f64))),
    ("fast_distance", |t| fast(|n| distance(t, n, "fast_distance(a, b)", 8191.5 + 2.0 * n as f64))),
    ("fast_normalize", |t| fast(|n| normalize(t, n, "fast_normalize(a)", 8192.0 + n as f64))),
];

/// For half, float and double, a limit is so many ulps and so many more for each element.
fn limit(t: Type, n: usize, limits: [(f64, f64); 3]) -> f64 {
    let (fixed, each) = limits[t.bits as usize / 32];
    fixed + each * n as f64 + host_error(t)
}

fn product_error(t: Type, operands: &[&[Number]]) -> f64 {
    operands.concat().iter().fold(0.0, |largest, value| value.float().abs().max(largest)).powi(2) * t.epsilon()
}

fn fast(formula: impl Fn(usize) -> Formula) -> Vec<Formula> {
    (1..=4).map(|n| formula(n).over(moderate(FLOAT))).collect()
}

/// Moderate elements, and ones whose squares overflow or underflow.
fn at_every_scale(t: Type, formula: impl Fn(usize) -> Formula) -> Vec<Formula> {
    let far = if t == HALF { 10 } else { t.max_exponent() * 2 / 3 };
    let scaled = |(n, middle): (usize, i32)| {
        formula(n).over(move |_, rng| Number::Float(float_between(t, middle - 3..=middle + 2, rng)))
    };
    [(1, 0), (2, 0), (3, 0), (4, 0), (1, far), (2, -far), (3, far), (4, -far)].map(scaled).into()
}

fn norm(elements: impl Iterator<Item = f64>) -> f64 {
    elements.fold(0.0, f64::hypot)
}

fn length(t: Type, n: usize, text: &str, ulps: f64) -> Formula {
    Formula::new(text, &[t.times(n)], t.times(1), move |x, _| {
        Expected::Ulps(norm(x[0].iter().map(|a| a.float())), ulps)
    })
}

fn distance(t: Type, n: usize, text: &str, ulps: f64) -> Formula {
    Formula::new(text, &[t.times(n); 2], t.times(1), move |x, _| {
        Expected::Ulps(norm(x[0].iter().zip(x[1]).map(|(a, b)| a.float() - b.float())), ulps)
    })
}

fn normalize(t: Type, n: usize, text: &str, ulps: f64) -> Formula {
    Formula::new(text, &[t.times(n)], t.times(n), move |x, lane| {
        let mut elements = Vec::from_iter(x[0].iter().map(|a| a.float()));
        if elements.iter().any(|a| a.is_infinite()) {
            elements.iter_mut().for_each(|a| *a = if a.is_infinite() { a.signum() } else { 0.0 * *a });
        }
        match norm(elements.iter().copied()) {
            0.0 => elements[lane].into(),
            length => Expected::Ulps(elements[lane] / length, ulps),
        }
    })
}
