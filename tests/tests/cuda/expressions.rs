//! The maths functions and the intrinsics. The library has its own tests, so one value shows that a name is bound well.

use std::f64::consts::PI;

use crate::{line, with_program};

const X: f64 = 0.625;
const Y: f64 = 2.5;
const N: i32 = -0x1234_5679;

/// Each is called for floats, with `f` after its name, and for doubles. `e`, `a` and `b` take second results.
#[rustfmt::skip]
fn real_functions() -> Vec<(&'static str, f64)> {
    vec![
        ("acos(x)", X.acos()), ("acosh(y)", Y.acosh()), ("asin(x)", X.asin()), ("asinh(x)", X.asinh()),
        ("atan(x)", X.atan()), ("atanh(x)", X.atanh()), ("atan2(x, y)", X.atan2(Y)), ("cbrt(x)", X.cbrt()),
        ("ceil(y)", 3.0), ("copysign(x, -y)", -X), ("cos(x)", X.cos()), ("cosh(x)", X.cosh()),
        ("cospi(x)", (PI * X).cos()), ("erf(x)", libm::erf(X)), ("erfc(x)", libm::erfc(X)), ("exp(x)", X.exp()),
        ("exp10(x)", 10_f64.powf(X)), ("exp2(x)", X.exp2()), ("expm1(x)", X.exp_m1()), ("fabs(-x)", X),
        ("fdim(y, x)", Y - X), ("floor(y)", 2.0), ("fma(x, y, y)", X * Y + Y), ("fmax(x, y)", Y), ("fmin(x, y)", X),
        ("fmod(y, 2)", 0.5), ("frexp(y, &e) + e", 2.625), ("hypot(x, y)", X.hypot(Y)), ("ilogb(y)", 1.0),
        ("ldexp(x, 3)", 5.0), ("lgamma(y)", libm::lgamma(Y)), ("llrint(y)", 2.0), ("llround(y)", 3.0),
        ("log(x)", X.ln()), ("log10(x)", X.log10()), ("log1p(x)", X.ln_1p()), ("log2(x)", X.log2()), ("logb(x)", -1.0),
        ("lrint(y)", 2.0), ("lround(y)", 3.0), ("modf(y, &a) - a", -1.5), ("nearbyint(y)", 2.0),
        ("nextafter(x, y) > x", 1.0), ("norm3d(x, y, y)", X.hypot(Y).hypot(Y)),
        ("normcdf(x)", 0.5 + libm::erf(X / 2_f64.sqrt()) / 2.0), ("pow(x, y)", X.powf(Y)), ("pow(-x, 3)", -X.powi(3)),
        ("rcbrt(x)", 1.0 / X.cbrt()), ("remainder(y, y - 1)", -0.5), ("remquo(y, y - 1, &e) + e", 1.5),
        ("rhypot(x, y)", 1.0 / X.hypot(Y)), ("rint(y)", 2.0), ("rnorm3d(x, y, y)", 1.0 / X.hypot(Y).hypot(Y)),
        ("round(y)", 3.0), ("rsqrt(x)", 1.0 / X.sqrt()), ("scalbn(x, 3)", 5.0), ("sin(x)", X.sin()),
        ("sincos(x, &a, &b), a / b", X.tan()), ("sincospi(x, &a, &b), a / b", (PI * X).tan()), ("sinh(x)", X.sinh()),
        ("sinpi(x)", (PI * X).sin()), ("sqrt(x)", X.sqrt()), ("tan(x)", X.tan()), ("tanh(x)", X.tanh()),
        ("tgamma(y)", libm::tgamma(Y)), ("trunc(-y)", -2.0),
    ]
}

/// With floats. Those that are whole numbers must be exact.
#[rustfmt::skip]
fn others() -> Vec<(&'static str, f64)> {
    let (u, wide) = (N as u32, i128::from(N) << 20);
    vec![
        ("__cosf(x)", X.cos()), ("__sinf(x)", X.sin()), ("__tanf(x)", X.tan()), ("__expf(x)", X.exp()),
        ("__exp10f(x)", 10_f64.powf(X)), ("__logf(x)", X.ln()), ("__log2f(x)", X.log2()), ("__log10f(x)", X.log10()),
        ("__powf(x, y)", X.powf(Y)), ("__fdividef(x, y)", X / Y), ("__saturatef(y) + __saturatef(-y)", 1.0),
        ("std::exp(n & 3)", 3_f64.exp()), ("std::pow(2, x)", X.exp2()), ("abs(-x) + abs(n)", 305_419_904.0),
        ("isnan(x) + 2 * isinf(y / (x - x)) + 4 * signbit(-x)", 6.0), ("min(n, 5u) + max(x, 2.0)", 7.0),
        ("__float_as_uint(x / (y + 4.5f))", (0.625_f32 / 7.0).to_bits().into()),
        // Fused, this would be 2^-24.
        ("a = 1 + x / 2560, __fmul_rn(a, a) - (1 + x / 1280)", 0.0),
        ("__float2int_rn(y) + 10 * __float2int_ru(y) + 100 * __float2int_rd(-y)", -268.0), ("__float2uint_rz(-y)", 0.0),
        ("__int2float_ru(n)", -305_419_872.0), ("__double2ll_rn(n * 1024.0)", f64::from(N) * 1024.0),
        ("__ull2double_rz(1ull - n)", 1.0 - f64::from(N)), ("__double2float_rd(y - 1e-12) < y", 1.0),
        ("__hiloint2double(__double2hiint(y), __double2loint(y))", Y),
        ("__popc(n) + 100 * __popcll(n)", (101 * N.count_ones() + 3200).into()),
        ("__clz(-n) + 100 * __clz(n - n) + 10000 * __clzll(-n)", 353_203.0), ("__ffs(n * 8) + __ffsll(n - n)", 4.0),
        ("__brev(n)", u.reverse_bits().into()), ("__mul24(n, 3)", ((N << 8 >> 8) * 3).into()),
        ("__umul24(n, 3)", ((u & 0xff_ffff) * 3).into()), ("__mulhi(n, 1000)", -72.0), ("__umulhi(n, 1000)", 928.0),
        ("__mul64hi(n * 1048576ll, n * 1048576ll)", ((wide * wide) >> 64) as f64), ("__umul64hi(n, 16)", 15.0),
        ("__hadd(n, 0) - __rhadd(n, 0)", -1.0), ("__urhadd(n, 0) - __uhadd(n, 0)", 1.0),
        ("__sad(n, 1, 2)", 3.0 - f64::from(N)), ("__funnelshift_l(n, n, 36)", u.rotate_left(4).into()),
        ("__funnelshift_r(n, 0, 4)", (u >> 4).into()), ("__byte_perm(n, 0, 0x0123)", u.swap_bytes().into()),
        ("__ldg(&n)", N.into()),
    ]
}

/// Each with the type of `x` and `y`.
fn all() -> Vec<(&'static str, String, f64)> {
    let both =
        |(text, value): (&str, f64)| [("float", text.replacen('(', "f(", 1), value), ("double", text.into(), value)];
    let others = others().into_iter().map(|(text, value)| ("float", text.to_owned(), value));
    real_functions().into_iter().flat_map(both).chain(others).collect()
}

#[test]
fn each_gives_the_hosts_value() {
    let kernel = |(index, (ty, text, _))| {
        format!(
            "__global__ void k{index}(double *p) {{ {ty} x = p[0], y = p[1], a, b; int n = p[2], e; *p = ({text}); }}\n"
        )
    };
    with_program(&all().into_iter().enumerate().map(kernel).collect::<String>(), ["skl"; 2], |gpu| {
        let is_wrong = |(index, (ty, text, expected)): (usize, (&str, String, f64))| {
            let found = gpu.launch(&format!("k{index}"), line(1, 1), &[X, Y, N.into()], &[])[0];
            let tolerance = if ty == "double" { 1e-13 } else { 1e-5 } * expected.fract().abs().ceil();
            let is_right = (found - expected).abs() <= tolerance;
            (!is_right).then(|| format!("{ty} {text} is {found}, not {expected}"))
        };
        assert_eq!(Vec::from_iter(all().into_iter().enumerate().filter_map(is_wrong)), [""; 0]);
    });
}
