//! Division and the maths, common, geometric and relational functions, against doubles.
//!
//! The interpreter's math unit rounds correctly, so these find faults of method and range, and not the hardware's error.

use crate::evaluate;

type Reference = fn([f64; 3]) -> f64;

fn length([a, b, c]: [f64; 3]) -> f64 {
    (a * a + b * b + c * c).sqrt()
}

fn direction(mut vector: [f64; 3]) -> f64 {
    if vector.iter().any(|element| element.is_infinite()) {
        vector = vector.map(|element| if element.is_infinite() { element.signum() } else { 0.0 * element });
    }
    if length(vector) == 0.0 { vector[1] } else { vector[1] / length(vector) }
}

/// An expression, the ulps that it may err by, and its true value.
const CASES: &[(&str, f64, Reference)] = &[
    ("a / b", 2.5, |[a, b, _]| a / b),
    ("1.0f / b", 2.5, |[_, b, _]| 1.0 / b),
    ("a / 3.0f", 2.5, |[a, ..]| a / 3.0),
    ("a / 0x1.8p127f", 2.5, |[a, ..]| a / 1.5 / 2_f64.powi(127)),
    ("__builtin_fmodf(a, b)", 0.0, |[a, b, _]| a % b),
    ("sqrt(a)", 3.0, |[a, ..]| a.sqrt()),
    ("rsqrt(a)", 2.0, |[a, ..]| 1.0 / a.sqrt()),
    ("fma(a, b, c)", 0.501, |[a, b, c]| a.mul_add(b, c)),
    ("round(a)", 0.0, |[a, ..]| a.round()),
    ("rint(a)", 0.0, |[a, ..]| a.round_ties_even()),
    ("floor(a)", 0.0, |[a, ..]| a.floor()),
    ("ceil(a)", 0.0, |[a, ..]| a.ceil()),
    ("trunc(a)", 0.0, |[a, ..]| a.trunc()),
    ("fmin(a, b)", 0.0, |[a, b, _]| a.min(b)),
    ("fmax(a, b)", 0.0, |[a, b, _]| a.max(b)),
    ("copysign(a, b)", 0.0, |[a, b, _]| a.copysign(b)),
    ("sign(a)", 0.0, |[a, ..]| f64::from(i8::from(a > 0.0) - i8::from(a < 0.0))),
    ("step(a, b)", 0.0, |[a, b, _]| if b < a { 0.0 } else { 1.0 }),
    ("degrees(a)", 2.0, |[a, ..]| a.to_degrees()),
    ("radians(a)", 2.0, |[a, ..]| a.to_radians()),
    ("half_log(a)", 8192.0, |[a, ..]| a.ln()),
    ("half_log10(a)", 8192.0, |[a, ..]| a.log10()),
    ("half_exp(a)", 8192.0, |[a, ..]| a.exp()),
    ("half_exp10(a)", 8192.0, |[a, ..]| 10_f64.powf(a)),
    ("length((float3)(a, b, c))", 4.0, length),
    ("normalize((float3)(a, b, c)).y", 5.0, direction),
    ("isnan(a) + 2 * isinf(a) + 4 * isfinite(a) + 8 * signbit(a)", 0.0, |[a, ..]| {
        flags(&[a.is_nan(), a.is_infinite(), a.is_finite(), a.is_sign_negative()])
    }),
    ("isnormal(a) + 2 * islessgreater(a, b) + 4 * isunordered(a, b) + 8 * isnotequal(a, b)", 0.0, |[a, b, _]| {
        let order = a.partial_cmp(&b);
        flags(&[(a as f32).is_normal(), order.is_some_and(|order| order.is_ne()), order.is_none(), a != b])
    }),
    ("!(a < c) + 2 * !(b >= c) + 4 * !islessgreater(b, c) + 8 * isordered(a, c)", 0.0, |[a, b, c]| {
        flags(&[!a.lt(&c), !b.ge(&c), b.partial_cmp(&c).is_none_or(|order| order.is_eq()), a.partial_cmp(&c).is_some()])
    }),
];

fn flags(truths: &[bool]) -> f64 {
    truths.iter().rev().fold(0.0, |sum, &truth| 2.0 * sum + f64::from(u8::from(truth)))
}

fn is_close(result: f32, expected: f64, ulps: f64) -> bool {
    let rounded = expected as f32;
    let ulp = f64::from(rounded.abs()) - f64::from(rounded.abs().next_down());
    let may_flush = expected.abs() < f64::from(f32::MIN_POSITIVE) * 1.001 && result == 0.0;
    result == rounded
        || result.is_nan() && expected.is_nan()
        || rounded.is_finite() && (f64::from(result) - expected).abs() <= ulps * ulp
        || may_flush
}

#[test]
fn float_functions_keep_their_error_bounds() {
    let mut random = fastrand::Rng::with_seed(4);
    let special =
        [0.0, 0.5, 0.5_f32.next_down(), 1.0, 2.5, 8388609.0, f32::MIN_POSITIVE, 3e38, f32::INFINITY, f32::NAN];
    let mut sample = |near: u32| {
        let magnitude = match random.u8(..5) {
            0 => special[random.usize(..special.len())].to_bits(),
            1 => random.u32(0x3f70_0000..0x3f88_0000),
            2 => random.u32(1 << 23..255 << 23),
            _ => random.u32(near << 23..(near + 4) << 23),
        };
        u64::from(magnitude | u32::from(random.bool()) << 31)
    };
    let rows: Vec<[u64; 3]> = (0..6000).map(|index| [(); 3].map(|()| sample(1 + index % 251))).collect();
    let expressions: Vec<_> = CASES.iter().map(|case| format!("as_uint((float)({}))", case.0)).collect();
    for (row, results) in rows.iter().zip(evaluate("float", &expressions, &rows)) {
        let args = row.map(|bits| f32::from_bits(bits as u32));
        for (&(expression, ulps, reference), result) in CASES.iter().zip(results) {
            let (result, expected) = (f32::from_bits(result as u32), reference(args.map(f64::from)));
            assert!(is_close(result, expected, ulps), "{expression} of {args:?} is {result:e}, not {expected:e}");
        }
    }
}

#[test]
fn vector_geometry_and_blending() {
    let cases = [
        ("cross((float4)(a, b, c, 9), (float4)(5, 7, 11, 9)).x", 2.0 * 11.0 - 4.0 * 7.0),
        ("cross((float3)(a, b, c), (float3)(5, 7, 11)).z", 7.0 - 2.0 * 5.0),
        ("dot((float4)(a, b, c, 3), (float4)(5, 7, 11, 13))", 102.0),
        ("distance((float2)(a, b), (float2)(c, 6))", 5.0),
        ("fast_distance((float2)(a, b), (float2)(c, 6))", 5.0),
        ("fast_normalize((float2)(0, c)).y", 1.0),
        ("mix((float2)(b), (float2)(c), 0.25f).y", 2.5),
        ("smoothstep(0.0f, c, (float2)(a, b)).x", 0.15625_f32),
    ];
    let expressions = cases.map(|case| format!("as_uint({})", case.0));
    let results = evaluate("float", &expressions, &[[1.0_f32, 2.0, 4.0].map(|value| value.to_bits().into())]);
    assert_eq!(results[0], cases.map(|case| u64::from(case.1.to_bits())));
}
