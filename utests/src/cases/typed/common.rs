//! The common functions.

use super::math_approximate::{Limits, approximate};
use super::math_exact::{either_zero, moderate};
use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Expected, Formula, Lanewise};
use crate::numbers::{FLOATS, HALF, Number, Type};

pub fn cases() -> Vec<Case> {
    family("common", &FLOATS, FUNCTIONS)
}

const FUNCTIONS: &[Operation] = &[
    ("clamp", |t| {
        let clamp = |[a, b, c]: [f64; 3]| (b <= c).then(|| either_zero(a.max(b).min(c)));
        Lanewise::float("clamp(a, b, c)", [t; 3], t, clamp).at_every_width_and_mixed(&[1, 2])
    }),
    ("max", |t| of_finite_values(t, "max(a, b)", f64::max)),
    ("min", |t| of_finite_values(t, "min(a, b)", f64::min)),
    ("degrees", |t| approximate(t, "degrees(a)", [t], Limits(2.0, 2.0), |[a]| a.to_degrees()).at_every_width()),
    ("radians", |t| approximate(t, "radians(a)", [t], Limits(2.0, 2.0), |[a]| a.to_radians()).at_every_width()),
    ("sign", |t| {
        let sign = |[a]: [f64; 1]| match a {
            _ if a.is_nan() => either_zero(0.0),
            0.0 => a.into(),
            _ => a.signum().into(),
        };
        Lanewise::float("sign(a)", [t], t, sign).at_every_width()
    }),
    ("step", |t| {
        Lanewise::float("step(a, b)", [t; 2], t, |[a, b]| if b < a { 0.0 } else { 1.0 }).at_every_width_and_mixed(&[0])
    }),
    // The specification limits the error of these two for `float` only. A few roundings are what any method needs.
    ("mix", |t| {
        let mix = move |[a, b, c]: [f64; 3]| Expected::Within(a + (b - a) * c, 4.0 * t.epsilon() * (a.abs() + b.abs()));
        let mix = Lanewise::float("mix(a, b, c)", [t; 3], t, mix).over(&[0, 1], moderate(t));
        mix.over(&[2], move |_, rng| Number::Float(t.nearest(rng.f64()))).at_every_width_and_mixed(&[2])
    }),
    ("smoothstep", |t| {
        let smoothstep = move |[a, b, c]: [f64; 3]| {
            let x = ((c - a) / (b - a)).clamp(0.0, 1.0);
            (a < b).then(|| Expected::Within(x * x * (3.0 - 2.0 * x), if t == HALF { 1e-2 } else { 1e-5 }))
        };
        let smoothstep = Lanewise::float("smoothstep(a, b, c)", [t; 3], t, smoothstep);
        smoothstep.over(&[0, 1, 2], moderate(t)).at_every_width_and_mixed(&[0, 1])
    }),
];

fn of_finite_values(t: Type, text: &str, reference: fn(f64, f64) -> f64) -> Vec<Formula> {
    let reference = move |[a, b]: [f64; 2]| (a.is_finite() && b.is_finite()).then(|| either_zero(reference(a, b)));
    Lanewise::float(text, [t; 2], t, reference).at_every_width_and_mixed(&[1])
}
