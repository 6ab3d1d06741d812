//! The references that MPFR lacks, or defines otherwise than OpenCL C.

use crate::format::Format;
use rug::Float;

/// A number with the precision of `model`.
pub fn like<T>(model: &Float, value: T) -> Float
where
    Float: rug::Assign<T>,
{
    Float::with_val(model.prec(), value)
}

pub fn integer(n: &Float) -> i32 {
    n.to_f64() as i32
}

/// The formula gives the special cases too.
pub fn powr(x: Float, y: Float) -> Float {
    (x.ln() * y).exp()
}

pub fn by_magnitude(x: Float, y: Float, greater: bool) -> Float {
    match x.cmp_abs(&y) {
        Some(order) if order.is_ne() && order.is_gt() == greater => x,
        Some(order) if order.is_ne() => y,
        _ if greater => x.max(&y),
        _ => x.min(&y),
    }
}

pub fn fract(x: Float, format: Format) -> Float {
    if x.is_normal() {
        (x.clone() - x.clone().floor()).min(&like(&x, format.step(1.0, -1)))
    } else if x.is_infinite() {
        x.recip()
    } else {
        x
    }
}

pub fn logb(x: &Float) -> Float {
    x.get_exp().map_or_else(|| x.clone().abs().log2(), |exponent| like(x, exponent - 1))
}

pub fn sign_of_gamma(x: &Float) -> i32 {
    if *x <= 0 && (x.is_integer() || x.is_infinite()) {
        0
    } else if *x < 0 {
        x.clone().ln_abs_gamma().1 as i32
    } else {
        1
    }
}

pub fn nextafter(x: f64, y: f64, format: Format) -> f64 {
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(order) if order.is_eq() => y,
        _ if x == 0.0 => format.value(1).copysign(y),
        Some(order) => format.step(x, if order.is_lt() == (x > 0.0) { 1 } else { -1 }),
    }
}

pub fn low_quotient(x: Float, y: Float) -> Float {
    let quotient = (x.clone() - x.clone().remainder(&y)) / y;
    like(&x, integer(&(quotient % 128)))
}

pub fn smoothstep(t: Float) -> Float {
    let t = t.clamp(&0, &1);
    t.clone().square() * (3 - t * 2)
}

/// `distance` is defined as the length of a difference, which is flushed like any other.
pub fn flushed(x: Float, format: Format) -> Float {
    if format.flushes() && *x.as_abs() < format.least_normal() { like(&x, 0) } else { x }
}

pub fn length<const N: usize>(elements: [Float; N]) -> Float {
    elements.map(Float::square).into_iter().reduce(|sum, square| sum + square).expect("there are elements").sqrt()
}

pub fn first_of_direction(mut elements: [Float; 3]) -> Float {
    if elements.iter().any(Float::is_infinite) {
        elements = elements.map(|x| if x.is_infinite() { x.signum() } else { x * 0.0 });
    }
    let (first, length) = (elements[0].clone(), length(elements));
    if length.is_zero() { first } else { first / length }
}
