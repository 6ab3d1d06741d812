//! The floating-point formats, and rounding to them in each mode.

use super::Type;
use libm::{ilogb, scalbn};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// The suffix of each mode, and first the absence of one.
    pub fn suffixes(default: Self) -> [(&'static str, Self); 5] {
        [("", default), ("_rte", Self::Nearest), ("_rtz", Self::Zero), ("_rtp", Self::Up), ("_rtn", Self::Down)]
    }

    pub fn to_whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Zero => value.trunc(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
        }
    }
}

impl Type {
    pub fn fraction_bits(self) -> i32 {
        match self.bits {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    pub fn max_exponent(self) -> i32 {
        (1 << (self.bits as i32 - self.fraction_bits() - 2)) - 1
    }

    pub fn epsilon(self) -> f64 {
        scalbn(1.0, -self.fraction_bits())
    }

    pub fn largest(self) -> f64 {
        scalbn(2.0 - self.epsilon(), self.max_exponent())
    }

    pub fn smallest_normal(self) -> f64 {
        scalbn(1.0, 1 - self.max_exponent())
    }

    pub fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.smallest_normal()
    }

    /// The gap between this type's values around a finite `value`, as if the type had no largest.
    pub fn ulp(self, value: f64) -> f64 {
        scalbn(self.epsilon(), ilogb(value.abs().max(self.smallest_normal())))
    }

    pub fn round(self, value: f64, mode: Rounding) -> f64 {
        if !value.is_finite() {
            return value;
        }
        let rounded = mode.to_whole(value / self.ulp(value)) * self.ulp(value);
        let may_overflow = mode.to_whole(0.75f64.copysign(value)) != 0.0;
        match rounded.abs() > self.largest() {
            true if may_overflow => f64::INFINITY.copysign(value),
            true => self.largest().copysign(value),
            false => rounded,
        }
    }

    pub fn nearest(self, value: f64) -> f64 {
        self.round(value, Rounding::Nearest)
    }

    /// Rounds once only, although an `f64` cannot hold every `value`.
    pub fn round_integer(self, value: i128, mode: Rounding) -> f64 {
        let (magnitude, sign) = (value.unsigned_abs(), value.signum() as f64);
        let dropped = (128 - magnitude.leading_zeros()).saturating_sub(self.fraction_bits() as u32 + 1);
        // All above the last bit that stays is even, so it has no say in the rounding.
        let tail = magnitude % (2 << dropped);
        let tail_rounded = mode.to_whole(sign * scalbn(tail as f64, -(dropped as i32))).abs() as u128;
        self.round(sign * (magnitude - tail + (tail_rounded << dropped)) as f64, mode)
    }
}

#[cfg(test)]
mod tests {
    use super::Rounding::*;
    use crate::fixture::random;
    use crate::numbers::{DOUBLE, FLOAT, HALF};

    #[test]
    fn rounding_to_nearest_agrees_with_the_hosts_casts() {
        for bits in random::<u64>(1, 20_000) {
            let value =
                f64::from_bits(bits & 0x8fff_ffff_f000_0003 | 0x3000_0000_0000_0000) * 2f64.powi(bits as i8 as i32);
            assert_eq!(FLOAT.nearest(value).to_bits(), f64::from(value as f32).to_bits(), "{value:e}");
            let integer = i128::from(bits as i64 >> (bits % 64));
            assert_eq!(FLOAT.round_integer(integer, Nearest), f64::from(integer as f32), "{integer}");
            assert_eq!(DOUBLE.round_integer(integer, Nearest), integer as f64, "{integer}");
        }
    }

    #[test]
    fn directed_rounding_at_the_ends_of_the_range() {
        let modes = [Nearest, Zero, Up, Down];
        assert_eq!(modes.map(|mode| HALF.round(65_520.0, mode)), [f64::INFINITY, 65_504.0, f64::INFINITY, 65_504.0]);
        assert_eq!(modes.map(|mode| HALF.round(-1e-30, mode)), [0.0, 0.0, 0.0, -2f64.powi(-24)]);
        let huge = modes.map(|mode| HALF.round_integer(i64::MIN.into(), mode));
        assert_eq!(huge, [-f64::INFINITY, -65_504.0, -65_504.0, -f64::INFINITY]);
        let (above, below) = (2f64.powi(64), 2f64.powi(64) - 2048.0);
        assert_eq!(modes.map(|mode| DOUBLE.round_integer(u64::MAX.into(), mode)), [above, below, above, below]);
    }
}
