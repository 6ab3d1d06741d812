//! The three floating-point types. On the host, an `f64` holds a value of any of them.

use half::f16;
use rug::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Float,
    Double,
    Half,
}

impl Format {
    /// Its name in OpenCL C, and that of the unsigned integer of its size.
    pub fn names(self) -> [&'static str; 2] {
        [["float", "uint"], ["double", "ulong"], ["half", "ushort"]][self as usize]
    }

    pub fn digits(self) -> i32 {
        [24, 53, 11][self as usize]
    }

    pub fn max_exponent(self) -> i32 {
        [127, 1023, 15][self as usize]
    }

    pub fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    pub fn least_normal(self) -> f64 {
        f64::from(self.min_exponent()).exp2()
    }

    /// Whether the devices may take a denormal for zero.
    pub fn flushes(self) -> bool {
        self == Self::Float
    }

    pub fn bits(self, value: f64) -> u64 {
        match self {
            Self::Float => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
            Self::Half => f16::from_f64(value).to_bits().into(),
        }
    }

    /// Ignores the bits that the format has no room for.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
            Self::Half => f16::from_bits(bits as u16).into(),
        }
    }

    /// The value so many steps further from zero than the one nearest to `value`.
    pub fn step(self, value: f64, steps: i64) -> f64 {
        self.value(self.bits(value).wrapping_add_signed(steps))
    }

    /// The exponent of one ulp of `exact`.
    pub fn last_place(self, exact: &Float) -> i32 {
        exact.get_exp().map_or(i32::MIN, |exponent| exponent - 1).max(self.min_exponent()) - (self.digits() - 1)
    }

    /// To the nearest value, with ties to even.
    pub fn round(self, exact: &Float) -> f64 {
        let place = self.last_place(exact);
        self.step(((exact.clone() >> place).round_even() << place).to_f64(), 0)
    }
}
