//! The operators on floating types.
//!
//! A sum, product or quotient in `f64` has over twice the precision of a `float`, so rounding it again does no harm.

use super::relational::compare;
use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Expected, Formula, Lanewise};
use crate::numbers::{DOUBLE, FLOAT, FLOATS, Type};

pub fn cases() -> Vec<Case> {
    family("operator", &FLOATS, OPERATORS)
}

const OPERATORS: &[Operation] = &[
    ("add", |t| binary(t, "+", |_, a, b| (a + b).into())),
    ("subtract", |t| binary(t, "-", |_, a, b| (a - b).into())),
    ("multiply", |t| binary(t, "*", |_, a, b| (a * b).into())),
    ("divide", |t| binary(t, "/", divide)),
    ("divide_by_constant", |t| {
        let by = |b: f64| Lanewise::float(format!("a / ({t}){b:?}f"), [t], t, move |[a]| divide(t, a, b)).at(&[1, 2]);
        let reciprocal = Lanewise::float(format!("({t})1 / a"), [t], t, move |[a]| divide(t, 1.0, a));
        [by(3.0), by(-0.125), by(1000.0), reciprocal.at(&[1, 3])].concat()
    }),
    ("negate", |t| Lanewise::float("-a", [t], t, |[a]| -a).at_every_width()),
    ("signed_operands", |t| {
        let form = |text, reference: fn([f64; 2]) -> f64| Lanewise::float(text, [t; 2], t, reference).at(&[1, 4]);
        let sum = form("-a - fabs(b)", |[a, b]| -a - b.abs());
        [sum, form("-fabs(a) * -b", |[a, b]| -a.abs() * -b), form("-(a - b)", |[a, b]| -(a - b))].concat()
    }),
    ("without_contraction", |t| {
        let text = r#"{ _Pragma("OPENCL FP_CONTRACT OFF") a = a * b + c; }; a"#;
        let reference = move |[a, b, c]: [f64; 3]| (!t.is_denormal(a * b)).then(|| t.nearest(a * b) + c);
        Lanewise::float(text, [t; 3], t, reference).at_every_width()
    }),
    ("equal", |t| [compare(t, "a == b", |a, b| a == b), compare(t, "a != b", |a, b| a != b)].concat()),
    ("less", |t| [compare(t, "a < b", |a, b| a < b), compare(t, "a <= b", |a, b| a <= b)].concat()),
    ("greater", |t| [compare(t, "a > b", |a, b| a > b), compare(t, "a >= b", |a, b| a >= b)].concat()),
    ("negated_comparison", |t| {
        let not_less = compare(t, "!(a < b)", |a, b| a >= b || a.is_nan() || b.is_nan());
        [not_less, compare(t, "!(a >= b)", |a, b| a < b || a.is_nan() || b.is_nan())].concat()
    }),
    ("logical", |t| {
        let and = compare(t, "a && b", |a, b| a != 0.0 && b != 0.0);
        [and, compare(t, "a || b", |a, b| a != 0.0 || b != 0.0), compare(t, "!a", |a, _| a == 0.0)].concat()
    }),
    ("conditional", |t| {
        // A device may flush a denormal to compare it, and then choose it as it is.
        let form = |text, reference: fn([f64; 3]) -> f64| {
            Lanewise::float(text, [t; 3], t, move |x| {
                (!t.is_denormal(x[0]) && !t.is_denormal(x[1])).then(|| reference(x))
            })
        };
        // Unlike `fmin`, this gives `b` for a NaN on either side.
        let smaller = form("a < b ? a : b", |[a, b, _]| if a < b { a } else { b });
        [smaller.at(&[1, 2]), form("a >= b ? c : a", |[a, b, c]| if a >= b { c } else { a }).at_every_width()].concat()
    }),
];

fn divide(t: Type, a: f64, b: f64) -> Expected {
    match t {
        DOUBLE => (a / b).into(),
        _ if a == 0.0 || b.is_infinite() => (a / b).into(),
        FLOAT => Expected::Ulps(a / b, 2.5),
        _ => Expected::Ulps(a / b, 1.0),
    }
}

fn binary(t: Type, symbol: &str, reference: fn(Type, f64, f64) -> Expected) -> Vec<Formula> {
    let form = |assign| Lanewise::float(format!("a {symbol}{assign} b"), [t; 2], t, move |[a, b]| reference(t, a, b));
    let mixed = vec![form("").mixed(3, &[0]), form("").mixed(4, &[1]), form("=").mixed(2, &[])];
    [form("").at_every_width(), mixed].concat()
}
