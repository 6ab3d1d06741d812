//! IEEE 754 arithmetic in the EU's three formats and four rounding modes, whatever the host offers.
//!
//! Every value travels as an `f64`, which holds halves and singles exactly.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Half,
    Single,
    Double,
}

/// In the order of `cr0.0[5:4]` (IVB PRM vol4 part3, 3.3.3.8).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// The NaN that single-precision arithmetic produces. The manual promises no pattern; this one is a guess.
pub const SINGLE_NAN: u32 = 0x7fc0_0000;

impl Format {
    /// Bits of significand, the hidden one included.
    fn precision(self) -> i32 {
        match self {
            Self::Half => 11,
            Self::Single => 24,
            Self::Double => 53,
        }
    }

    fn max_exponent(self) -> i32 {
        match self {
            Self::Half => 15,
            Self::Single => 127,
            Self::Double => 1023,
        }
    }

    fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    fn largest(self) -> f64 {
        (2.0 - power_of_two(1 - self.precision())) * power_of_two(self.max_exponent())
    }

    /// The distance from `value` to the next larger magnitude.
    pub fn ulp(self, value: f64) -> f64 {
        let exponent = if value == 0.0 { i32::MIN } else { Exact::from(value).leading_exponent() };
        scale(1.0, exponent.max(self.min_exponent()) + 1 - self.precision())
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Half => half::f16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The encoding of a value that the format holds exactly.
    pub fn bits(self, value: f64) -> u64 {
        match self {
            Self::Half if value.is_nan() => 0x7e00,
            Self::Single if value.is_nan() => SINGLE_NAN.into(),
            Self::Double if value.is_nan() => 0x7ff8 << 48,
            Self::Half => half::f16::from_f64(value).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// Replaces a denormal with zero of the same sign.
    pub fn flush(self, value: f64) -> f64 {
        if value.abs() < power_of_two(self.min_exponent()) { 0f64.copysign(value) } else { value }
    }

    pub fn round(self, value: f64, rounding: Rounding) -> f64 {
        match self {
            Self::Double => value,
            Self::Single if rounding == Rounding::NearestEven => (value as f32).into(),
            _ if !value.is_finite() => value,
            _ => Exact::from(value).round(self, rounding),
        }
    }

    /// `a * b + c`, rounded once.
    pub fn fused(self, a: f64, b: f64, c: f64, rounding: Rounding) -> f64 {
        let singles = || [a, b, c].iter().all(|&x| f64::from(x as f32) == x);
        match (self, rounding) {
            _ if !(a.is_finite() && b.is_finite() && c.is_finite()) => a.mul_add(b, c),
            (Self::Double, Rounding::NearestEven) => a.mul_add(b, c),
            (Self::Single, Rounding::NearestEven) if singles() => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => Exact::from(a).times(b.into()).plus(c.into(), rounding).round(self, rounding),
        }
    }

    /// `a * b`, rounded once.
    pub fn product(self, a: f64, b: f64, rounding: Rounding) -> f64 {
        // This zero leaves the sign of a zero product alone.
        self.fused(a, b, if rounding == Rounding::Down { 0.0 } else { -0.0 }, rounding)
    }
}

/// For exponents of normal doubles.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `value * 2^exponent` in two steps, so that a denormal result can be reached.
fn scale(value: f64, exponent: i32) -> f64 {
    value * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

/// `magnitude * 2^exponent` with a sign, and no limit on the exponent.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    negative: bool,
    magnitude: u128,
    exponent: i32,
}

/// For finite values.
impl From<f64> for Exact {
    fn from(value: f64) -> Self {
        let (biased, fraction) = ((value.to_bits() >> 52 & 0x7ff) as i32, value.to_bits() & ((1 << 52) - 1));
        let hidden = u64::from(biased != 0) << 52;
        Self {
            negative: value.is_sign_negative(),
            magnitude: (hidden | fraction).into(),
            exponent: biased.max(1) - 1075,
        }
    }
}

impl From<i128> for Exact {
    fn from(value: i128) -> Self {
        Self { negative: value < 0, magnitude: value.unsigned_abs(), exponent: 0 }
    }
}

impl Exact {
    /// The exponent of the highest set bit.
    pub fn leading_exponent(self) -> i32 {
        self.exponent + 127 - self.magnitude.leading_zeros() as i32
    }

    pub fn scaled(self, exponent: i32) -> Self {
        Self { exponent: self.exponent + exponent, ..self }
    }

    /// For factors of at most 53 bits.
    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            magnitude: self.magnitude * other.magnitude,
            exponent: self.exponent + other.exponent,
        }
    }

    /// For terms of at most 106 bits. Bits that fall off the end set the lowest one, which is all that rounding needs.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self { negative: rounding == Rounding::Down, magnitude: 0, exponent: 0 };
        match (self.magnitude, other.magnitude) {
            (0, 0) if self.negative != other.negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let [a, b] = [self, other].map(|term| {
            let shift = term.magnitude.leading_zeros() - 2;
            Self { magnitude: term.magnitude << shift, exponent: term.exponent - shift as i32, ..term }
        });
        let (large, small) = if (a.exponent, a.magnitude) >= (b.exponent, b.magnitude) { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127);
        let aligned = small.magnitude >> shift | u128::from(small.magnitude & ((1 << shift) - 1) != 0);
        let magnitude = if a.negative == b.negative { large.magnitude + aligned } else { large.magnitude - aligned };
        if magnitude == 0 { cancelled } else { Self { magnitude, ..large } }
    }

    pub fn round(self, format: Format, rounding: Rounding) -> f64 {
        let signed = |magnitude: f64| if self.negative { -magnitude } else { magnitude };
        if self.magnitude == 0 {
            return signed(0.0);
        }
        let away = rounding == if self.negative { Rounding::Down } else { Rounding::Up };
        if self.leading_exponent() > format.max_exponent() {
            return signed(if away || rounding == Rounding::NearestEven { f64::INFINITY } else { format.largest() });
        }
        let unit = self.leading_exponent().max(format.min_exponent()) + 1 - format.precision();
        let units = match unit - self.exponent {
            dropped @ ..=0 => self.magnitude << -dropped,
            dropped @ 1..=127 => {
                let (kept, rest) = (self.magnitude >> dropped, self.magnitude & ((1 << dropped) - 1));
                let up = match rounding {
                    Rounding::NearestEven => rest + (kept & 1) > 1 << (dropped - 1),
                    _ => away && rest != 0,
                };
                kept + u128::from(up)
            }
            _ => away.into(),
        };
        let magnitude = scale(units as u64 as f64, unit);
        signed(if magnitude > format.largest() { f64::INFINITY } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact_fused(format: Format, [a, b, c]: [f64; 3], rounding: Rounding) -> f64 {
        Exact::from(a).times(b.into()).plus(c.into(), rounding).round(format, rounding)
    }

    #[test]
    fn nearest_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..100_000 {
            let mut singles = [(); 3].map(|()| f32::from_bits(random.u32(..) & !(1 << 23)));
            let mut doubles = [(); 3].map(|()| f64::from_bits(random.u64(..) & !(1 << 52)));
            if case % 2 == 0 && (singles[0] * singles[1]).is_finite() && (doubles[0] * doubles[1]).is_finite() {
                (singles[2], doubles[2]) = (-singles[0] * singles[1], -doubles[0] * doubles[1]);
            }
            let single = exact_fused(Format::Single, singles.map(f64::from), Rounding::NearestEven) as f32;
            assert_eq!(single.to_bits(), singles[0].mul_add(singles[1], singles[2]).to_bits(), "{singles:?}");
            let double = exact_fused(Format::Double, doubles, Rounding::NearestEven);
            assert_eq!(double.to_bits(), doubles[0].mul_add(doubles[1], doubles[2]).to_bits(), "{doubles:?}");
        }
    }

    #[test]
    fn directed_modes_bracket_an_inexact_sum() {
        let tiny = 2f64.powi(-200);
        let sum = |a, c, rounding| Format::Double.fused(a, 1.0, c, rounding);
        assert_eq!(sum(1.0, tiny, Rounding::Up), 1f64.next_up());
        assert_eq!(sum(1.0, tiny, Rounding::Down), 1.0);
        assert_eq!(sum(1.0, -tiny, Rounding::TowardZero), 1f64.next_down());
        assert_eq!(sum(-1.0, -tiny, Rounding::Down), (-1f64).next_down());
        assert!(sum(1.0, -1.0, Rounding::Down).is_sign_negative());
        assert!(sum(1.0, -1.0, Rounding::Up).is_sign_positive());
    }

    #[test]
    fn halves_overflow_and_underflow_by_mode() {
        let half = |value, rounding| Format::Half.bits(Format::Half.round(value, rounding));
        assert_eq!(half(65520.0, Rounding::NearestEven), 0x7c00);
        assert_eq!(half(65519.0, Rounding::NearestEven), 0x7bff);
        assert_eq!(half(1e9, Rounding::TowardZero), 0x7bff);
        assert_eq!(half(-1e9, Rounding::Up), 0xfbff);
        assert_eq!(half(1e-60, Rounding::Up), 1);
        assert_eq!(half(2f64.powi(-25), Rounding::NearestEven), 0);
    }
}
