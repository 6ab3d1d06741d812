//! How far a result is from the reference, by the rules of the OpenCL C specification.

use crate::format::Format;
use crate::functions::Reference;
use crate::inputs::Input;
use rug::Float;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    /// Correctly rounded. The error is 0 or infinite.
    Exact,
    Ulp(f64),
    /// In ulp, which counts only where the absolute error exceeds the second number.
    UlpOrAbsolute(f64, f64),
    /// In ulp, after `floor(|2 x|)` of them.
    UlpAndTwiceOperand(f64),
    Absolute(f64),
    /// Absolute, in ulps of 1.
    Epsilons(f64),
}

impl Limit {
    pub fn bound(self) -> f64 {
        match self {
            Self::Exact => 0.0,
            Self::Ulp(bound) | Self::UlpOrAbsolute(bound, _) | Self::UlpAndTwiceOperand(bound) => bound,
            Self::Absolute(bound) | Self::Epsilons(bound) => bound,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact => write!(f, "exact"),
            Self::Ulp(bound) => write!(f, "{bound} ulp"),
            Self::UlpOrAbsolute(bound, absolute) => write!(f, "{bound} ulp or {absolute:e}"),
            Self::UlpAndTwiceOperand(bound) => write!(f, "{bound} ulp + |2 x|"),
            Self::Absolute(bound) => write!(f, "{bound:.1e} absolute"),
            Self::Epsilons(bound) => write!(f, "{bound} epsilon"),
        }
    }
}

pub struct Judge {
    pub format: Format,
    pub limit: Limit,
    pub reference: Reference,
}

impl Judge {
    /// In the limit's unit. Where denormals may be flushed, it is the least over the ways of doing so.
    pub fn error(&self, input: Input, result: f64) -> f64 {
        let is_flushable = |value: f64| self.format.flushes() && self.is_denormal(value);
        let mut readings = vec![input];
        for index in (0..3).filter(|&index| is_flushable(input[index])) {
            for mut reading in readings.clone() {
                readings.extend([0.0, -0.0].map(|zero| {
                    reading[index] = zero;
                    reading
                }));
            }
        }
        let any_zero = readings.len() > 1;
        readings.into_iter().map(|reading| self.error_of(reading, result, any_zero)).fold(f64::INFINITY, f64::min)
    }

    fn is_denormal(&self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.format.least_normal()
    }

    fn error_of(&self, input: Input, result: f64, any_zero: bool) -> f64 {
        let (format, bound) = (self.format, self.limit.bound());
        // Enough for the exact sum of a product and any other number.
        let precision = if self.limit == Limit::Exact { 4 * (format.max_exponent() + format.digits()) } else { 128 };
        // The conversion alone would drop the sign of a NaN.
        let sign = |operand| Float::with_val(2, 1f64.copysign(operand));
        let [x, y, z] = input.map(|operand| Float::with_val(precision as u32, operand).copysign(&sign(operand)));
        let exact = (self.reference)(x, y, z, format);
        let nearest = format.round(&exact);
        let is_nearest = result.to_bits() == nearest.to_bits()
            || result.is_nan() && nearest.is_nan()
            || any_zero && result == nearest;

        let epsilon = f64::from(1 - format.digits()).exp2();
        let may_be_denormal = *exact.as_abs() < format.least_normal() * (1.0 + bound * epsilon);
        if format.flushes() && result == 0.0 && may_be_denormal && !exact.is_zero() {
            return 0.0;
        }
        let is_absolute = matches!(self.limit, Limit::Absolute(_) | Limit::Epsilons(_));
        // Zero, infinity and NaN are prescribed, and so is the sign of a zero.
        let is_prescribed = !(exact.is_normal() || exact.is_zero() && is_absolute) || result.is_nan();
        if self.limit == Limit::Exact || is_prescribed || result.is_infinite() && is_nearest {
            return if is_nearest { 0.0 } else { f64::INFINITY };
        }

        // An overflow counts as the first number beyond the format.
        let beyond = Float::with_val(2, result.signum()) << (format.max_exponent() + 1);
        let distance = if result.is_infinite() { exact.clone() - beyond } else { exact.clone() - result }.abs();
        let ulps = (distance.clone() >> format.last_place(&exact)).to_f64();
        match self.limit {
            Limit::Absolute(_) => distance.to_f64(),
            Limit::Epsilons(_) => distance.to_f64() / epsilon,
            Limit::UlpOrAbsolute(_, absolute) if distance <= absolute => 0.0,
            Limit::UlpAndTwiceOperand(_) => ulps - (2.0 * input[0]).abs().floor(),
            _ => ulps,
        }
    }
}

#[test]
fn errors_are_measured_by_the_specification() {
    let judge = |limit| Judge { format: Format::Float, limit, reference: |x, y, _, _| x * y };
    let error = |limit, x: f32, y: f32, result: f32| judge(limit).error([x.into(), y.into(), 0.0], result.into());
    let (ulp, infinite, above_one) = (Limit::Ulp(3.0), f64::INFINITY, 1f32.next_up());
    assert_eq!(error(ulp, 1.5, 2.0, 3f32.next_up().next_up()), 2.0);
    assert_eq!(error(ulp, f32::MAX, 1.0, f32::INFINITY), 1.0);
    assert_eq!(error(ulp, -0.0, 1.0, 0.0), infinite);
    assert_eq!(error(ulp, 1.0, 1.0, f32::NAN), infinite);
    assert_eq!(error(ulp, 1e-40, 1e30, 0.0), 0.0);
    assert_eq!(error(ulp, 1e-20, 1e-20, 0.0), 0.0);
    // A tie, which goes to the even neighbour.
    assert_eq!(error(Limit::Exact, above_one, 1.5, 1.5f32.next_up().next_up()), 0.0);
    assert_eq!(error(Limit::Exact, above_one, 1.5, 1.5f32.next_up()), infinite);
}
