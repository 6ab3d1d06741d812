//! The relational functions.

use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Formula, Lanewise};
use crate::numbers::{CHAR, FLOATS, INT, LONG, Number, SHORT, TYPES, Type, VECTOR_WIDTHS, WIDTHS};

pub fn cases() -> Vec<Case> {
    let reductions = family("relational", &[CHAR, SHORT, INT, LONG], REDUCTIONS);
    [family("relational", &FLOATS, PREDICATES), family("relational", &TYPES, SELECTIONS), reductions].concat()
}

const PREDICATES: &[Operation] = &[
    ("isequal", |t| compare(t, "isequal(a, b)", |a, b| a == b)),
    ("isnotequal", |t| compare(t, "isnotequal(a, b)", |a, b| a != b)),
    ("isgreater", |t| compare(t, "isgreater(a, b)", |a, b| a > b)),
    ("isgreaterequal", |t| compare(t, "isgreaterequal(a, b)", |a, b| a >= b)),
    ("isless", |t| compare(t, "isless(a, b)", |a, b| a < b)),
    ("islessequal", |t| compare(t, "islessequal(a, b)", |a, b| a <= b)),
    ("islessgreater", |t| compare(t, "islessgreater(a, b)", |a, b| a != b && !a.is_nan() && !b.is_nan())),
    ("isordered", |t| compare(t, "isordered(a, b)", |a, b| !a.is_nan() && !b.is_nan())),
    ("isunordered", |t| compare(t, "isunordered(a, b)", |a, b| a.is_nan() || b.is_nan())),
    ("isfinite", |t| predicate("isfinite(a)", [t], |[a]| a.float().is_finite())),
    ("isinf", |t| predicate("isinf(a)", [t], |[a]| a.float().is_infinite())),
    ("isnan", |t| {
        // As bits, so that NaNs of every sign and payload come up.
        let is_nan = move |[a]: [Number; 1]| t.decode(a.integer() as u64).float().is_nan();
        [predicate("isnan(a)", [t], |[a]| a.float().is_nan()), predicate("isnan(a)", [t.opaque()], is_nan)].concat()
    }),
    ("isnormal", |t| {
        predicate("isnormal(a)", [t], move |[a]| (t.smallest_normal()..=t.largest()).contains(&a.float().abs()))
    }),
    ("signbit", |t| predicate("signbit(a)", [t.opaque()], move |[a]| t.top_bit(a.integer()))),
];

const SELECTIONS: &[Operation] = &[
    ("bitselect", |t| {
        let t = t.opaque();
        Lanewise::integer("bitselect(a, b, c)", [t; 3], t, |[a, b, c]| a & !c | b & c).at_every_width()
    }),
    ("select", |t| [select(t.opaque(), t.signed()), select(t.opaque(), t.unsigned())].concat()),
];

const REDUCTIONS: &[Operation] =
    &[("any", |t| reduction(t, "any(a)", false)), ("all", |t| reduction(t, "all(a)", true))];

/// True is 1 for a scalar, and all ones in an element of a vector.
pub fn predicate<const N: usize>(
    text: &str,
    operands: [Type; N],
    holds: impl Fn([Number; N]) -> bool + Copy + 'static,
) -> Vec<Formula> {
    let scalar = Lanewise::new(text, operands, INT, move |values| i128::from(holds(values)));
    let vector = Lanewise::new(text, operands, operands[0].signed(), move |values| -i128::from(holds(values)));
    [scalar.at(&[1]), vector.at(&VECTOR_WIDTHS)].concat()
}

pub fn compare(t: Type, text: &str, holds: fn(f64, f64) -> bool) -> Vec<Formula> {
    predicate(text, [t; 2], move |[a, b]| holds(a.float(), b.float()))
}

fn select(t: Type, mask: Type) -> Vec<Formula> {
    let form = |chooses_b: fn(Type, i128) -> bool| {
        Lanewise::integer("select(a, b, c)", [t, t, mask], t, move |[a, b, c]| if chooses_b(mask, c) { b } else { a })
    };
    [form(|_, c| c != 0).at(&[1]), form(Type::top_bit).at(&VECTOR_WIDTHS)].concat()
}

/// The answer is `usual` unless some element's top bit differs from that.
fn reduction(t: Type, text: &str, usual: bool) -> Vec<Formula> {
    let formula = |width| {
        let answer = move |a: &[Number]| usual ^ a.iter().any(|element| t.top_bit(element.integer()) != usual);
        let formula = Formula::new(text, &[t.times(width)], INT.times(1), move |x, _| i128::from(answer(x[0])));
        // About one element in two vectors differs, so both answers are common.
        formula.over(move |value, rng| {
            let is_negative = usual ^ (rng.usize(..2 * width) == 0);
            Number::Integer(value.integer() & t.max() | if is_negative { t.min() } else { 0 })
        })
    };
    WIDTHS.map(formula).into()
}
