//! The functions, each with the limits of the OpenCL C specification and a reference from MPFR.

use crate::format::Format;
use crate::inputs::Operands::{self, *};
use crate::judge::Limit::{self, *};
use crate::references::*;
use rug::Float;
use rug::float::{Constant, Special};
use rug::ops::Pow;

/// Takes `x`, `y` and `z`. An integer operand is `y`.
pub type Reference = fn(Float, Float, Float, Format) -> Float;

pub struct Function {
    /// Of the operands `x`, `y`, `z` and `n`. The variables `r` and `i` take second results.
    pub expression: &'static str,
    pub operands: Operands,
    /// For float, double and half.
    pub limits: &'static [Limit],
    pub reference: Reference,
}

macro_rules! functions {
    ($($expression:literal, $operands:expr, $limits:expr, |$($parameter:pat_param),+| $reference:expr;)*) => {
        &[$(Function {
            expression: $expression,
            operands: $operands,
            limits: &$limits,
            reference: |x, y, z, format| {
                let ($($parameter,)+ ..) = (x, y, z, format);
                $reference
            },
        }),*]
    };
}

/// Floats and doubles mostly share a limit.
const fn ulp(float_and_double: f64, half: f64) -> [Limit; 3] {
    [Ulp(float_and_double), Ulp(float_and_double), Ulp(half)]
}

const EXACT: [Limit; 3] = [Exact; 3];
const ROUGH: [Limit; 1] = [Ulp(8192.0)];
const PI: f64 = std::f64::consts::PI;

pub const STANDARD: &[Function] = functions! {
    "acos(x)", One(1.0), ulp(4.0, 2.0), |x| x.acos();
    "acosh(x)", One(3.0), ulp(4.0, 2.0), |x| x.acosh();
    "acospi(x)", One(1.0), ulp(5.0, 2.0), |x| x.acos_pi();
    "asin(x)", One(1.0), ulp(4.0, 2.0), |x| x.asin();
    "asinh(x)", One(3.0), ulp(4.0, 2.0), |x| x.asinh();
    "asinpi(x)", One(1.0), ulp(5.0, 2.0), |x| x.asin_pi();
    "atan(x)", One(3.0), ulp(5.0, 2.0), |x| x.atan();
    "atan2(x, y)", Two, ulp(6.0, 2.0), |x, y| x.atan2(&y);
    "atan2pi(x, y)", Two, ulp(6.0, 2.0), |x, y| x.atan2_pi(&y);
    "atanh(x)", One(1.0), ulp(5.0, 2.0), |x| x.atanh();
    "atanpi(x)", One(3.0), ulp(5.0, 2.0), |x| x.atan_pi();
    "cbrt(x)", One(8.0), ulp(2.0, 2.0), |x| x.cbrt();
    "cos(x)", One(2e5), ulp(4.0, 2.0), |x| x.cos();
    "cosh(x)", Exponent(1.0), ulp(4.0, 2.0), |x| x.cosh();
    "cospi(x)", One(2.0), ulp(4.0, 2.0), |x| x.cos_pi();
    "erf(x)", One(6.0), ulp(16.0, 4.0), |x| x.erf();
    "erfc(x)", One(28.0), ulp(16.0, 4.0), |x| x.erfc();
    "exp(x)", Exponent(1.0), ulp(3.0, 2.0), |x| x.exp();
    "exp2(x)", Exponent(std::f64::consts::LN_2), ulp(3.0, 2.0), |x| x.exp2();
    "exp10(x)", Exponent(std::f64::consts::LN_10), ulp(3.0, 2.0), |x| x.exp10();
    "expm1(x)", Exponent(1.0), ulp(3.0, 2.0), |x| x.exp_m1();
    "hypot(x, y)", Two, ulp(4.0, 2.0), |x, y| x.hypot(&y);
    // The specification sets no limit, so these are our own. Below zero the error near a root is absolute.
    "lgamma(fabs(x))", One(6.0), ulp(16.0, 2.0), |x| x.abs().ln_abs_gamma().0;
    "lgamma(x)", One(20.0), [UlpOrAbsolute(16.0, 1e-5), UlpOrAbsolute(16.0, 2e-14), Ulp(2.0)], |x| x.ln_abs_gamma().0;
    "log(x)", One(3.0), ulp(3.0, 2.0), |x| x.ln();
    "log2(x)", One(3.0), ulp(3.0, 2.0), |x| x.log2();
    "log10(x)", One(3.0), ulp(3.0, 2.0), |x| x.log10();
    "log1p(x)", One(1.0), ulp(2.0, 2.0), |x| x.ln_1p();
    "pow(x, y)", Power, ulp(16.0, 4.0), |x, y| x.pow(y);
    "pown(x, n)", WithInteger, ulp(16.0, 4.0), |x, n| x.pow(n);
    "powr(x, y)", Power, ulp(16.0, 4.0), |x, y| powr(x, y);
    "rootn(x, n)", WithInteger, ulp(16.0, 4.0), |x, n| x.root_i(integer(&n));
    "rsqrt(x)", One(4.0), ulp(2.0, 1.0), |x| x.sqrt().recip();
    "sin(x)", One(2e5), ulp(4.0, 2.0), |x| x.sin();
    "sincos(x, &r)", One(2e5), ulp(4.0, 2.0), |x| x.sin();
    "sincos(x, &r), r", One(2e5), ulp(4.0, 2.0), |x| x.cos();
    "sinh(x)", Exponent(1.0), ulp(4.0, 2.0), |x| x.sinh();
    "sinpi(x)", One(2.0), ulp(4.0, 2.0), |x| x.sin_pi();
    "sqrt(x)", One(4.0), [Ulp(3.0), Exact, Ulp(1.5)], |x| x.sqrt();
    "tan(x)", One(2e5), ulp(5.0, 2.5), |x| x.tan();
    "tanh(x)", One(3.0), ulp(5.0, 2.0), |x| x.tanh();
    "tanpi(x)", One(2.0), ulp(6.0, 2.0), |x| x.tan_pi();
    "tgamma(x)", One(185.0), ulp(16.0, 4.0), |x| x.gamma();
    "x / y", Two, [Ulp(2.5), Exact, Ulp(1.0)], |x, y| x / y;
    "1 / x", One(2.0), [Ulp(2.5), Exact, Ulp(1.0)], |x| x.recip();

    "ceil(x)", One(9.0), EXACT, |x| x.ceil();
    "copysign(x, y)", Two, EXACT, |x, y| x.copysign(&y);
    "fabs(x)", One(9.0), EXACT, |x| x.abs();
    "fdim(x, y)", Two, EXACT, |x, y| x.positive_diff(&y);
    "floor(x)", One(9.0), EXACT, |x| x.floor();
    "fma(x, y, z)", Three, EXACT, |x, y, z| x.mul_add(&y, &z);
    // Which of two zeros is the greater is not specified, and adding zero hides it.
    "fmax(x, y) + 0", Two, EXACT, |x, y| x.max(&y) + 0.0;
    "fmin(x, y) + 0", Two, EXACT, |x, y| x.min(&y) + 0.0;
    "maxmag(x, y) + 0", Two, EXACT, |x, y| by_magnitude(x, y, true) + 0.0;
    "minmag(x, y) + 0", Two, EXACT, |x, y| by_magnitude(x, y, false) + 0.0;
    "fmod(x, y)", Two, EXACT, |x, y| x % y;
    "fract(x, &r)", One(9.0), EXACT, |x, _, _, format| fract(x, format);
    "fract(x, &r), r", One(9.0), EXACT, |x| x.floor();
    "frexp(x, &i)", One(9.0), EXACT, |x| x.clone() >> x.get_exp().unwrap_or(0);
    "frexp(x, &i), i", One(9.0), EXACT, |x| like(&x, x.get_exp().unwrap_or(0));
    "clamp(ilogb(x), -2000, 2000)", One(9.0), EXACT, |x| logb(&x).min(&like(&x, 2000)).max(&like(&x, -2000));
    "ldexp(x, n)", WithInteger, EXACT, |x, n| x << integer(&n).clamp(-5000, 5000);
    "lgamma_r(x, &i), i", One(9.0), EXACT, |x| like(&x, sign_of_gamma(&x));
    "logb(x)", One(9.0), EXACT, |x| logb(&x);
    "modf(x, &r)", One(9.0), EXACT, |x| if x.is_infinite() { x.recip() } else { x.fract() };
    "modf(x, &r), r", One(9.0), EXACT, |x| x.trunc();
    "nan((bits)n)", WithInteger, EXACT, |x| like(&x, Special::Nan);
    "nextafter(x, y)", Two, EXACT, |x, y, _, format| like(&x, nextafter(x.to_f64(), y.to_f64(), format));
    "remainder(x, y)", Two, EXACT, |x, y| x.remainder(&y);
    "remquo(x, y, &i)", Two, EXACT, |x, y| x.remainder(&y);
    "remquo(x, y, &i), i % 128", Two, EXACT, |x, y| low_quotient(x, y);
    "rint(x)", One(9.0), EXACT, |x| x.round_even();
    "round(x)", One(9.0), EXACT, |x| x.round();
    "trunc(x)", One(9.0), EXACT, |x| x.trunc();

    "clamp(x, fmin(y, z), fmax(y, z))", Within(-9.0, 9.0), EXACT, |x, y, z| x.max(&y.clone().min(&z)).min(&y.max(&z));
    "degrees(x)", One(9.0), ulp(2.0, 2.0), |x| 180 / like(&x, Constant::Pi) * x;
    "radians(x)", One(400.0), ulp(2.0, 2.0), |x| like(&x, Constant::Pi) / 180 * x;
    "max(x, y)", Within(-9.0, 9.0), EXACT, |x, y| x.max(&y);
    "min(x, y)", Within(-9.0, 9.0), EXACT, |x, y| x.min(&y);
    "mix(x, y, z)", Within(0.0, 1.0), [Absolute(1e-3); 3], |x, y, z| (y - &x) * z + x;
    "sign(x)", One(9.0), EXACT, |x| if x.is_zero() { x } else if x.is_nan() { like(&x, 0) } else { x.signum() };
    "smoothstep((real)0, (real)3, x)", Within(-1.0, 4.0), [Absolute(1e-5), Absolute(1e-14), Absolute(1e-3)],
        |x| smoothstep(x / 3);
    "step(x, y)", Two, EXACT, |x, y| like(&x, if y < x { 0 } else { 1 });

    "cross((real3)(x, y, z), (real3)(z, x, y)).x", Within(-1.0, 1.0), [Epsilons(3.0); 3], |x, y, z| y.square() - z * x;
    "dot((real3)(x, y, z), (real3)(z, x, y))", Within(-1.0, 1.0), [Epsilons(5.0); 3],
        |x, y, z| (z.clone() + &y) * x + y * z;
    "distance((real2)(x, y), (real2)(z, 0))", Three, [Ulp(6.5), Ulp(9.5), Ulp(4.0)], |x, y, z, format| length([flushed(x - z, format), y]);
    "length((real3)(x, y, z))", Three, [Ulp(4.25), Ulp(8.5), Ulp(1.75)], |x, y, z| length([x, y, z]);
    "normalize((real3)(x, y, z)).x", Three, [Ulp(5.0), Ulp(7.5), Ulp(4.0)], |x, y, z| first_of_direction([x, y, z]);

    "fast_length((real3)(x, y, z))", Within(-9.0, 9.0), ROUGH, |x, y, z| length([x, y, z]);
    "fast_normalize((real3)(x, y, z)).x", Within(-9.0, 9.0), ROUGH, |x, y, z| first_of_direction([x, y, z]);
    "half_cos(x)", Within(-65536.0, 65536.0), ROUGH, |x| x.cos();
    "half_divide(x, y)", Two, ROUGH, |x, y| x / y;
    "half_exp(x)", Exponent(1.0), ROUGH, |x| x.exp();
    "half_exp2(x)", Exponent(std::f64::consts::LN_2), ROUGH, |x| x.exp2();
    "half_exp10(x)", Exponent(std::f64::consts::LN_10), ROUGH, |x| x.exp10();
    "half_log(x)", One(3.0), ROUGH, |x| x.ln();
    "half_log2(x)", One(3.0), ROUGH, |x| x.log2();
    "half_log10(x)", One(3.0), ROUGH, |x| x.log10();
    "half_powr(x, y)", Power, ROUGH, |x, y| powr(x, y);
    "half_recip(x)", One(2.0), ROUGH, |x| x.recip();
    "half_rsqrt(x)", One(4.0), ROUGH, |x| x.sqrt().recip();
    "half_sin(x)", Within(-65536.0, 65536.0), ROUGH, |x| x.sin();
    "half_sqrt(x)", One(4.0), ROUGH, |x| x.sqrt();
    "half_tan(x)", Within(-65536.0, 65536.0), ROUGH, |x| x.tan();
};

pub const CORRECTLY_ROUNDED: &[Function] = functions! {
    "x / y", Two, [Exact], |x, y| x / y;
    "1 / x", One(2.0), [Exact], |x| x.recip();
    "x / 3", One(2.0), [Exact], |x| x / 3;
    "sqrt(x)", One(4.0), [Exact], |x| x.sqrt();
};

const TRIGONOMETRIC: [Limit; 1] = [Absolute(1.0 / 2048.0)];

/// A derived formula has no limit. It is held to that of the others, away from the operands that it magnifies.
pub const RELAXED: &[Function] = functions! {
    "acos(x)", Within(-1.0, 1.0), [Ulp(4096.0)], |x| x.acos();
    "acospi(x)", Within(-1.0, 1.0), ROUGH, |x| x.acos_pi();
    "asin(x)", Within(-1.0, 1.0), [Ulp(4096.0)], |x| x.asin();
    "atan(x)", Within(-99.0, 99.0), [Ulp(4096.0)], |x| x.atan();
    "atan2(x, y)", Within(-99.0, 99.0), ROUGH, |x, y| x.atan2(&y);
    "atan2pi(x, y)", Within(-99.0, 99.0), ROUGH, |x, y| x.atan2_pi(&y);
    "atanpi(x)", Within(-99.0, 99.0), ROUGH, |x| x.atan_pi();
    "cbrt(x)", Within(-1e30, 1e30), ROUGH, |x| x.cbrt();
    "cos(x)", Within(-PI, PI), TRIGONOMETRIC, |x| x.cos();
    "cosh(x)", Within(-88.0, 88.0), ROUGH, |x| x.cosh();
    "cospi(x)", Within(-1.0, 1.0), TRIGONOMETRIC, |x| x.cos_pi();
    "exp(x)", Within(-87.0, 88.0), [UlpAndTwiceOperand(3.0)], |x| x.exp();
    "exp2(x)", Within(-125.0, 127.0), [UlpAndTwiceOperand(3.0)], |x| x.exp2();
    "exp10(x)", Within(-37.0, 38.0), ROUGH, |x| x.exp10();
    "log(x)", Within(0.0, 20.0), [Ulp(3.0)], |x| x.ln();
    "pow(x, y)", Within(0.0, 5.0), ROUGH, |x, y| x.pow(y);
    "pow(x, rint(y))", Within(-4.0, 4.0), ROUGH, |x, y| x.pow(y.round_even());
    "pown(x, (int)y)", Within(-4.0, 4.0), ROUGH, |x, y| x.pow(y.trunc());
    "powr(x, y)", Within(0.0, 5.0), ROUGH, |x, y| x.pow(y);
    "rootn(x, (int)y | 1)", Within(-9.0, 9.0), ROUGH, |x, y| x.root_i(integer(&y.trunc()) | 1);
    "sin(x)", Within(-PI, PI), TRIGONOMETRIC, |x| x.sin();
    "sincos(x, &r)", Within(-PI, PI), TRIGONOMETRIC, |x| x.sin();
    "sincos(x, &r), r", Within(-PI, PI), TRIGONOMETRIC, |x| x.cos();
    "sinh(x)", Within(-88.0, 88.0), ROUGH, |x| x.sinh();
    "sinpi(x)", Within(-1.0, 1.0), TRIGONOMETRIC, |x| x.sin_pi();
    "tan(x)", Within(-1.5, 1.5), ROUGH, |x| x.tan();
    "x / y", Within(-1e18, 1e18), [Ulp(2.5)], |x, y| x / y;
    // The library's own call of `sinpi` must not be relaxed with the program's.
    "tgamma(x)", Within(-30.0, -0.001), [Ulp(16.0)], |x| x.gamma();
};
