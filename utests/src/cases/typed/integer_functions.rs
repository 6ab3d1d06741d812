//! The integer functions.

use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Formula, Lanewise};
use crate::numbers::{INT, INTEGERS, Number, Type, UINT};

pub fn cases() -> Vec<Case> {
    let upsample = family("integer", &INTEGERS[..6], &[("upsample", upsample)]);
    [family("integer", &INTEGERS, FUNCTIONS), upsample, family("integer", &[INT, UINT], FUNCTIONS_OF_24_BITS)].concat()
}

const FUNCTIONS: &[Operation] = &[
    ("abs", |t| Lanewise::integer("abs(a)", [t], t.unsigned(), |[a]| a.abs()).at_every_width()),
    ("abs_diff", |t| {
        Lanewise::integer("abs_diff(a, b)", [t; 2], t.unsigned(), |[a, b]| (a - b).abs()).at_every_width()
    }),
    ("add_sat", |t| function(t, "add_sat(a, b)", move |[a, b]| t.saturate(a + b))),
    ("sub_sat", |t| function(t, "sub_sat(a, b)", move |[a, b]| t.saturate(a - b))),
    ("hadd", |t| function(t, "hadd(a, b)", |[a, b]| (a + b) >> 1)),
    ("rhadd", |t| function(t, "rhadd(a, b)", |[a, b]| (a + b + 1) >> 1)),
    ("clamp", |t| {
        let clamp = |[a, b, c]: [i128; 3]| (b <= c).then(|| a.clamp(b, c));
        Lanewise::integer("clamp(a, b, c)", [t; 3], t, clamp).at_every_width_and_mixed(&[1, 2])
    }),
    ("max", |t| Lanewise::integer("max(a, b)", [t; 2], t, |[a, b]| a.max(b)).at_every_width_and_mixed(&[1])),
    ("min", |t| Lanewise::integer("min(a, b)", [t; 2], t, |[a, b]| a.min(b)).at_every_width_and_mixed(&[1])),
    ("clz", |t| function(t, "clz(a)", move |[a]| (t.pattern(a).leading_zeros() - (64 - t.bits)).into())),
    ("ctz", |t| {
        let formulas = function(t, "ctz(a)", move |[a]| a.trailing_zeros().min(t.bits).into());
        formulas.into_iter().map(Formula::in_opencl_c_3).collect()
    }),
    ("popcount", |t| function(t, "popcount(a)", move |[a]| t.pattern(a).count_ones().into())),
    ("mul_hi", |t| function(t, "mul_hi(a, b)", move |[a, b]| a.wrapping_mul(b) >> t.bits)),
    ("mad_hi", |t| function(t, "mad_hi(a, b, c)", move |[a, b, c]| (a.wrapping_mul(b) >> t.bits) + c)),
    ("mad_sat", |t| {
        function(t, "mad_sat(a, b, c)", move |[a, b, c]| t.saturate(a.saturating_mul(b).saturating_add(c)))
    }),
    ("rotate", |t| {
        function(t, "rotate(a, b)", move |[a, b]| {
            let (bits, count) = (i128::from(t.pattern(a)), t.shift_count(b));
            bits << count | bits >> (t.bits - count)
        })
    }),
];

const FUNCTIONS_OF_24_BITS: &[Operation] = &[
    ("mul24", |t| of_24_bits(Lanewise::integer("mul24(a, b)", [t; 2], t, |[a, b]| a * b))),
    ("mad24", |t| of_24_bits(Lanewise::integer("mad24(a, b, c)", [t; 3], t, |[a, b, c]| a * b + c))),
];

fn function<const N: usize>(t: Type, text: &str, reference: impl Fn([i128; N]) -> i128 + 'static) -> Vec<Formula> {
    Lanewise::integer(text, [t; N], t, reference).at_every_width()
}

fn of_24_bits(product: Lanewise) -> Vec<Formula> {
    product.over(&[0, 1], |value, _| Number::Integer(value.integer() >> 8)).at_every_width()
}

fn upsample(t: Type) -> Vec<Formula> {
    let wide = Type::integer(t.kind, 2 * t.bits);
    Lanewise::integer("upsample(a, b)", [t, t.unsigned()], wide, move |[a, b]| a << t.bits | b).at_every_width()
}
