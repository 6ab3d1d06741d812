//! The integer functions and 64-bit division, against arithmetic in 128 bits.

use crate::{Integer, evaluate};

type Reference = fn(Integer, [i128; 3]) -> Option<i128>;

fn bits(ty: Integer, value: i128) -> u64 {
    Integer { signed: false, ..ty }.wrap(value) as u64
}

fn high_product(ty: Integer, a: i128, b: i128) -> i128 {
    if ty.signed { (a * b) >> ty.bits } else { ((a as u128 * b as u128) >> ty.bits) as i128 }
}

/// The quotient, where C defines it.
fn quotient(ty: Integer, a: i128, b: i128) -> Option<i128> {
    a.checked_div(b).filter(|&quotient| ty.wrap(quotient) == quotient)
}

const CASES: &[(&str, Reference)] = &[
    ("abs(a)", |_, [a, ..]| Some(a.abs())),
    ("abs_diff(a, b)", |_, [a, b, _]| Some((a - b).abs())),
    ("add_sat(a, b)", |ty, [a, b, _]| Some(ty.saturate(a + b))),
    ("sub_sat(a, b)", |ty, [a, b, _]| Some(ty.saturate(a - b))),
    ("hadd(a, b)", |_, [a, b, _]| Some((a + b) >> 1)),
    ("rhadd(a, b)", |_, [a, b, _]| Some((a + b + 1) >> 1)),
    ("min(a, b)", |_, [a, b, _]| Some(a.min(b))),
    ("max(a, b)", |_, [a, b, _]| Some(a.max(b))),
    ("clamp(a, b, c)", |_, [a, b, c]| (b <= c).then(|| a.clamp(b, c))),
    ("clz(a)", |ty, [a, ..]| Some((bits(ty, a).leading_zeros() + ty.bits - 64).into())),
    ("popcount(a)", |ty, [a, ..]| Some(bits(ty, a).count_ones().into())),
    ("mul_hi(a, b)", |ty, [a, b, _]| Some(high_product(ty, a, b))),
    ("mad_hi(a, b, c)", |ty, [a, b, c]| Some(ty.wrap(high_product(ty, a, b) + c))),
    ("mad_sat(a, b, c)", |ty, [a, b, c]| Some(ty.saturate(a.saturating_mul(b).saturating_add(c)))),
    ("rotate(a, b)", |ty, [a, b, _]| {
        let raised = u128::from(bits(ty, a)) << b.rem_euclid(ty.bits.into());
        Some(ty.wrap((raised | raised >> ty.bits) as i128))
    }),
    ("bitselect(a, b, c)", |_, [a, b, c]| Some(a & !c | b & c)),
    ("select(a, b, c)", |_, [a, b, c]| Some(if c != 0 { b } else { a })),
    ("b ? a / b : 0", |ty, [a, b, _]| quotient(ty, a, b)),
    ("c ? a % c : 0", |ty, [a, _, c]| quotient(ty, a, c).map(|_| a % c)),
    ("a / 10", |_, [a, ..]| Some(a / 10)),
    ("a % 8", |_, [a, ..]| Some(a % 8)),
];

#[test]
fn integer_functions_are_exact() {
    let mut random = fastrand::Rng::with_seed(1);
    let expressions: Vec<_> = CASES.iter().map(|case| case.0.to_owned()).collect();
    for ty in Integer::all() {
        let rows: Vec<[u64; 3]> = (0..1500).map(|_| [(); 3].map(|()| ty.sample(&mut random))).collect();
        for (row, results) in rows.iter().zip(evaluate(ty.name, &expressions, &rows)) {
            let args = row.map(|value| ty.wrap(value.into()));
            for ((expression, reference), result) in CASES.iter().zip(results) {
                if let Some(expected) = reference(ty, args) {
                    assert_eq!(result, expected as u64, "{expression} on {} {args:?}", ty.name);
                }
            }
        }
    }
}

#[test]
fn upsample_and_24_bit_products() {
    let expressions = ["upsample(a, (uint)b)", "upsample((char)a, (uchar)b)", "mul24(a, b)", "mad24(a, b, b)"];
    let results = evaluate("int", &expressions.map(String::from), &[[-3_i64 as u64, 0x7f_ff85]]);
    let expected: [i64; 4] = [-3 << 32 | 0x7f_ff85, -3 << 8 | 0x85, -3 * 0x7f_ff85, -2 * 0x7f_ff85];
    assert_eq!(results[0], expected.map(|value| value as u64));
}
