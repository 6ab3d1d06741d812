//! The operators on integers. A scalar narrower than `int` is promoted, and an element of a vector is not.

use super::relational::predicate;
use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Formula, Lanewise};
use crate::numbers::{INT, INTEGERS, Kind, Number, Type, VECTOR_WIDTHS};

pub fn cases() -> Vec<Case> {
    family("operator", &INTEGERS, OPERATORS)
}

const OPERATORS: &[Operation] = &[
    ("add", |t| binary(t, "+", |_, a, b| Some(a + b))),
    ("subtract", |t| binary(t, "-", |_, a, b| Some(a - b))),
    ("multiply", |t| binary(t, "*", multiply)),
    ("divide", |t| binary(t, "/", divide)),
    ("remainder", |t| binary(t, "%", remainder)),
    ("and", |t| binary(t, "&", |_, a, b| Some(a & b))),
    ("or", |t| binary(t, "|", |_, a, b| Some(a | b))),
    ("xor", |t| binary(t, "^", |_, a, b| Some(a ^ b))),
    ("shift_left", |t| binary(t, "<<", shift_left)),
    ("shift_right", |t| binary(t, ">>", shift_right)),
    ("multiply_by_constant", |t| by_constants(t, "*", &FACTORS, multiply)),
    ("divide_by_constant", |t| by_constants(t, "/", &FACTORS, divide)),
    ("remainder_by_constant", |t| by_constants(t, "%", &FACTORS, remainder)),
    ("shift_by_constant", |t| {
        [by_constants(t, "<<", &COUNTS, shift_left), by_constants(t, ">>", &COUNTS, shift_right)].concat()
    }),
    ("negate", |t| unary(t, "-a", |a| -a)),
    ("complement", |t| unary(t, "~a", |a| !a)),
    ("increment", |t| {
        let step = |text, by| Lanewise::integer(text, [t], t, move |[a]| a + by).at(&[1, 3, 16]);
        [step("++a", 1), step("a++", 0), step("a++; a", 1), step("--a", -1), step("a--; a", -1)].concat()
    }),
    ("equal", |t| [compare(t, "a == b", |a, b| a == b), compare(t, "a != b", |a, b| a != b)].concat()),
    ("less", |t| [compare(t, "a < b", |a, b| a < b), compare(t, "a <= b", |a, b| a <= b)].concat()),
    ("greater", |t| [compare(t, "a > b", |a, b| a > b), compare(t, "a >= b", |a, b| a >= b)].concat()),
    ("logical", |t| {
        let (and, or) = (compare(t, "a && b", |a, b| a != 0 && b != 0), compare(t, "a || b", |a, b| a != 0 || b != 0));
        [and, or, compare(t, "!a", |a, _| a == 0)].concat()
    }),
    ("conditional", |t| {
        let scalar = Lanewise::integer("c ? a : b", [t; 3], t, |[a, b, c]| if c != 0 { a } else { b });
        let vector = Lanewise::integer("c ? a : b", [t; 3], t, move |[a, b, c]| if t.top_bit(c) { a } else { b });
        [scalar.at(&[1]), vector.at(&VECTOR_WIDTHS), vec![scalar.mixed(4, &[2])]].concat()
    }),
];

/// Powers of two and their neighbours, and divisors whose reciprocals need each kind of correction.
const FACTORS: [i128; 14] = [2, 3, 7, 10, 64, 127, -2, -7, 641, 65_537, 1 << 31, 1_000_000_007, (1 << 32) + 1, 1 << 40];
const COUNTS: [i128; 9] = [1, 7, 8, 16, 31, 32, 33, 63, 65];

/// An operator's exact result when it computes in the given type, if that is defined.
type Binary = fn(Type, i128, i128) -> Option<i128>;

fn multiply(_: Type, a: i128, b: i128) -> Option<i128> {
    Some(a.wrapping_mul(b))
}

fn divide(t: Type, a: i128, b: i128) -> Option<i128> {
    a.checked_div(b).filter(|&quotient| quotient <= t.max())
}

fn remainder(t: Type, a: i128, b: i128) -> Option<i128> {
    divide(t, a, b).map(|quotient| a - quotient * b)
}

fn shift_left(t: Type, a: i128, b: i128) -> Option<i128> {
    Some(a << t.shift_count(b))
}

fn shift_right(t: Type, a: i128, b: i128) -> Option<i128> {
    Some(a >> t.shift_count(b))
}

fn promoted(t: Type) -> Type {
    if t.bits < 32 { INT } else { t }
}

fn binary(t: Type, symbol: &str, reference: Binary) -> Vec<Formula> {
    let form = |assign, computed, result| {
        Lanewise::integer(format!("a {symbol}{assign} b"), [t; 2], result, move |[a, b]| reference(computed, a, b))
    };
    let vector = form("", t, t);
    let mut formulas = [form("", promoted(t), promoted(t)).at(&[1]), vector.at(&VECTOR_WIDTHS)].concat();
    formulas.extend([form("=", promoted(t), t).mixed(1, &[]), form("=", t, t).mixed(2, &[]), vector.mixed(4, &[1])]);
    // A scalar cannot be shifted by a vector.
    formulas.extend((!matches!(symbol, "<<" | ">>")).then(|| vector.mixed(3, &[0])));
    formulas
}

fn by_constants(t: Type, symbol: &str, constants: &[i128], reference: Binary) -> Vec<Formula> {
    let constants = constants.iter().filter(|&&c| c == t.wrap(c) || c < 0 && t.kind == Kind::Unsigned);
    let forms = constants.enumerate().flat_map(|(index, &constant)| {
        let form = |computed, width| {
            let text = format!("a {symbol} ({t}){constant}L");
            Lanewise::integer(text, [t], computed, move |[a]| reference(computed, a, t.wrap(constant)))
                .mixed(width, &[])
        };
        [form(promoted(t), 1), form(t, 2 + index % 3)]
    });
    forms.collect()
}

fn unary(t: Type, text: &str, reference: fn(i128) -> i128) -> Vec<Formula> {
    let form = |result| Lanewise::integer(text, [t], result, move |[a]| reference(a));
    [form(promoted(t)).at(&[1]), form(t).at(&VECTOR_WIDTHS)].concat()
}

fn compare(t: Type, text: &str, holds: fn(i128, i128) -> bool) -> Vec<Formula> {
    predicate(text, [t; 2], move |[a, b]: [Number; 2]| holds(a.integer(), b.integer()))
}
