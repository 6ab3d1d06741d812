//! Single-precision operators and built-in functions. No operand or result is denormal, since a device may flush those.

use crate::fixture::{Fixture, cases, kernels, random};
use anyhow::{Result, ensure};
use bytemuck::Pod;
use std::fmt::Debug;

cases![
    correctly_rounded_float_operations,
    relational_functions,
    conversions_from_float,
    approximate_float_functions,
    common_functions,
    geometric_functions,
];

const ULP: f64 = f32::EPSILON as f64;
/// The specification leaves the error of `native_*` and `fast_*` open or nearly so. This catches a wrong function.
const ROUGH: f64 = 2e-3;

/// Every pair of special values, and then random ones from 2^-20 to 2^44.
fn any_operands() -> Vec<[f32; 3]> {
    let positive =
        [0.0, 0.499_999_97, 0.5, 1.5, 2.5, 255.5, 8_388_609.0, 2_147_483_648.0, 1e19, f32::INFINITY, f32::NAN];
    let special: Vec<f32> = positive.into_iter().flat_map(|value| [value, -value]).collect();
    let count = special.len();
    let pairs = (0..count * count).map(|i| [special[i % count], special[i / count], special[i * 7 / 3 % count]]);
    let float = |bits: u32| f32::from_bits((bits & 0x9fff_ffff) + (107 << 23));
    pairs.chain(random::<[u32; 3]>(1, 540).into_iter().map(|bits| bits.map(float))).collect()
}

/// Runs a kernel that writes a row of results for each entry of `reference`.
fn check<T: Pod + Debug, E: Debug, const N: usize>(
    it: &Fixture,
    kernel: &str,
    operands: &[[f32; 3]],
    reference: impl Fn([f32; 3]) -> [(&'static str, E); N],
    agrees: impl Fn(T, &E) -> bool,
) -> Result<()> {
    let (kernel, count) = (it.kernel(kernels!("floats.cl"), kernel)?, operands.len());
    let results: Vec<T> = it.compute(&kernel, N * count, &[&it.context.buffer_from(operands)?], [count])?;
    for (index, &operands) in operands.iter().enumerate() {
        for (row, (name, expected)) in reference(operands).iter().enumerate() {
            let found = results[row * count + index];
            ensure!(agrees(found, expected), "{name} of {operands:?} is {found:?}, and should be {expected:?}");
        }
    }
    Ok(())
}

/// `reference` gives each value with its relative tolerance, for operands from 0.5 to 4.
fn check_close<const N: usize>(
    it: &Fixture,
    kernel: &str,
    reference: impl Fn([f64; 3]) -> [(&'static str, f64, f64); N],
) -> Result<()> {
    let float = |bits: u16| 0.5 + 3.5 * f32::from(bits) / 65_536.0;
    let operands: Vec<_> = random::<[u16; 3]>(1, 512).into_iter().map(|bits| bits.map(float)).collect();
    let bounded =
        |values: [f32; 3]| reference(values.map(f64::from)).map(|(name, value, error)| (name, (value, error)));
    check(it, kernel, &operands, bounded, |found: f32, &(value, error)| {
        (f64::from(found) - value).abs() <= error * value.abs()
    })
}

fn correctly_rounded_float_operations(it: &Fixture) -> Result<()> {
    let reference = |[a, b, c]: [f32; 3]| {
        let exactly = |name, value: f32| (name, [value; 2]);
        // Either zero may be the smaller.
        let either = |name, value: f32| (name, if a == b { [a, b] } else { [value; 2] });
        [
            exactly("+", a + b),
            exactly("modifiers", -a - b.abs()),
            exactly("*", a * b),
            exactly("fma", a.mul_add(b, c)),
            either("fmin", a.min(b)),
            either("fmax", a.max(b)),
            exactly("copysign", a.copysign(b)),
            exactly("floor", a.floor()),
            exactly("ceil", a.ceil()),
            exactly("trunc", a.trunc()),
            exactly("rint", a.round_ties_even()),
            exactly("round", a.round()),
        ]
    };
    let is_same = |found: f32, value: f32| found.to_bits() == value.to_bits() || found.is_nan() && value.is_nan();
    check(it, "exact", &any_operands(), reference, |found, allowed| allowed.iter().any(|&value| is_same(found, value)))
}

fn relational_functions(it: &Fixture) -> Result<()> {
    let reference = |[a, b, c]: [f32; 3]| {
        let bits = |flags: &[bool]| flags.iter().rev().fold(0, |bits, &flag| bits << 1 | i32::from(flag));
        let unordered = a.is_nan() || b.is_nan();
        [
            ("isequal", bits(&[a == b])),
            ("isnotequal", bits(&[a != b])),
            ("isless", bits(&[a < b])),
            ("not >=", bits(&[a < b || unordered])),
            ("islessgreater", bits(&[a != b && !unordered])),
            ("isunordered", bits(&[unordered])),
            ("classes", bits(&[a.is_finite(), a.is_infinite(), a.is_nan(), a.is_normal(), a.is_sign_negative()])),
            ("any and all", bits(&[unordered || c.is_nan(), a > 0.0 && b > 0.0 && c > 0.0])),
        ]
    };
    check(it, "relational", &any_operands(), reference, |found: i32, &expected| found == expected)
}

/// Rust's casts saturate and turn NaN into 0, as `_sat` does.
fn conversions_from_float(it: &Fixture) -> Result<()> {
    let reference = |[a, ..]: [f32; 3]| {
        [
            ("convert_int_sat", i64::from(a as i32)),
            ("convert_int_sat_rte", (a.round_ties_even() as i32).into()),
            ("convert_int_sat_rtp", (a.ceil() as i32).into()),
            ("convert_int_sat_rtn", (a.floor() as i32).into()),
            ("convert_uint_sat", (a as u32).into()),
            ("convert_uchar_sat_rte", (a.round_ties_even() as u8).into()),
            ("convert_short_sat", (a as i16).into()),
            ("convert_long_sat", a as i64),
            ("convert_ulong_sat", a as u64 as i64),
        ]
    };
    check(it, "conversions", &any_operands(), reference, |found: i64, &expected| found == expected)
}

fn approximate_float_functions(it: &Fixture) -> Result<()> {
    check_close(it, "approximate", |[a, b, c]| {
        [
            ("/", a / b, 2.5 * ULP),
            ("sqrt", a.sqrt(), 3.0 * ULP),
            ("rsqrt", a.sqrt().recip(), 2.0 * ULP),
            ("mad", a * b + c, 2.0 * ULP),
            ("native_recip", a.recip(), ROUGH),
            ("native_sqrt", a.sqrt(), ROUGH),
            ("native_exp2", a.exp2(), ROUGH),
            ("native_log2", (a + 2.0).log2(), ROUGH),
            ("native_sin", a.sin() + 2.0, ROUGH),
            ("native_cos", a.cos() + 2.0, ROUGH),
            ("native_powr", a.powf(b), ROUGH),
        ]
    })
}

fn common_functions(it: &Fixture) -> Result<()> {
    check_close(it, "common", |[a, b, c]| {
        let t = ((a - 1.0) / 2.0).clamp(0.0, 1.0);
        [
            ("clamp", a.clamp(1.0, 2.0), 0.0),
            ("mix", a + (b - a) * c / 4.0, 1e-5),
            ("step", f64::from(b >= a), 0.0),
            ("smoothstep", t * t * (3.0 - 2.0 * t) + 1.0, 1e-5),
            ("sign", f64::from(a > b) - f64::from(a < b), 0.0),
            ("degrees", a.to_degrees(), 2.0 * ULP),
            ("radians", a.to_radians(), 2.0 * ULP),
        ]
    })
}

fn geometric_functions(it: &Fixture) -> Result<()> {
    check_close(it, "geometric", |[a, b, c]| {
        let length = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
        [
            ("dot", a * b + b * c + c * a, 5.0 * ULP),
            ("cross", a * a + b * c, 3.0 * ULP),
            ("length", length(&[a, b, c]), 5.0 * ULP),
            ("distance", length(&[a + c, b - a, c - 2.0]), 8.0 * ULP),
            ("normalize", b / length(&[a, b, c]), 5.0 * ULP),
            ("fast_length", length(&[a, b, c]), ROUGH),
            ("fast_normalize", a / length(&[a, b, c, 1.0]), ROUGH),
        ]
    })
}
