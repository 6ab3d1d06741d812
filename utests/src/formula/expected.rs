//! The results that the specification allows.

use crate::numbers::{Number, Type};

#[derive(Clone, Debug)]
pub enum Expected {
    /// The result is undefined.
    Anything,
    /// The low bits of this.
    Integer(i128),
    /// This, rounded to the nearest, with the sign of a zero.
    Rounded(f64),
    Ulps(f64, f64),
    /// A value and an absolute error.
    Within(f64, f64),
    OneOf(Vec<Self>),
}

impl From<i128> for Expected {
    fn from(value: i128) -> Self {
        Self::Integer(value)
    }
}

impl From<f64> for Expected {
    fn from(value: f64) -> Self {
        Self::Rounded(value)
    }
}

impl From<Number> for Expected {
    fn from(value: Number) -> Self {
        match value {
            Number::Integer(value) => value.into(),
            Number::Float(value) => value.into(),
        }
    }
}

impl<T: Into<Self>> From<Option<T>> for Expected {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Anything, T::into)
    }
}

impl Expected {
    pub fn either(first: impl Into<Self>, second: impl Into<Self>) -> Self {
        Self::OneOf(vec![first.into(), second.into()])
    }

    /// `flushes` says that the device may give a zero of either sign for a denormal of type `t`.
    pub fn allows(&self, t: Type, found: Number, flushes: bool) -> bool {
        let is_flushed = |value: f64, error: f64| {
            flushes && found.float() == 0.0 && value != 0.0 && value.abs() - error < t.smallest_normal()
        };
        match *self {
            Self::Anything => true,
            Self::Integer(value) => found.integer() == t.wrap(value),
            Self::Rounded(value) => is_same(found.float(), t.nearest(value)) || is_flushed(value, 0.0),
            Self::Ulps(value, _) | Self::Within(value, _) if !value.is_finite() => is_same(found.float(), value),
            Self::Ulps(value, ulps) => Self::Within(value, ulps * t.ulp(value)).allows(t, found, flushes),
            Self::Within(value, error) => distance(t, found.float(), value) <= error || is_flushed(value, error),
            Self::OneOf(ref choices) => choices.iter().any(|choice| choice.allows(t, found, flushes)),
        }
    }

    pub fn describe(&self, t: Type, found: Number) -> String {
        match *self {
            Self::Anything => "anything".to_owned(),
            Self::Integer(value) => t.wrap(value).to_string(),
            Self::Rounded(value) => format!("{:?}", t.nearest(value)),
            Self::Ulps(value, _) | Self::Within(value, _) if !value.is_finite() => format!("{value:?}"),
            Self::Ulps(value, ulps) => {
                format!("within {ulps} ulp of {value:?}, not {:.2}", distance(t, found.float(), value) / t.ulp(value))
            }
            Self::Within(value, error) => format!("within {error:.2e} of {value:?}"),
            Self::OneOf(ref choices) => Vec::from_iter(choices.iter().map(|c| c.describe(t, found))).join(" or "),
        }
    }
}

fn is_same(found: f64, value: f64) -> bool {
    found.to_bits() == value.to_bits() || found.is_nan() && value.is_nan()
}

/// An infinity stands for every value from the one that would follow the largest.
fn distance(t: Type, found: f64, value: f64) -> f64 {
    if found.is_infinite() {
        (t.largest() - value * found.signum() + t.ulp(t.largest())).max(0.0)
    } else {
        (found - value).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::Expected::*;
    use super::*;
    use crate::numbers::{CHAR, FLOAT, HALF};

    #[test]
    fn results_just_outside_a_limit_are_refused() {
        let tiny = FLOAT.smallest_normal();
        // What is expected, the type, whether denormals flush, an allowed result and a wrong one.
        let table = [
            (Rounded(0.0), FLOAT, true, 0.0, -0.0),
            (Rounded(f64::NAN), FLOAT, true, -f64::NAN, f64::INFINITY),
            (Rounded(tiny / 2.0), FLOAT, true, -0.0, tiny),
            (Rounded(tiny / 2.0), FLOAT, false, tiny / 2.0, 0.0),
            (Rounded(tiny), FLOAT, true, tiny, 0.0),
            (Ulps(1500.4, 2.0), HALF, false, 1502.0, 1498.0),
            (Ulps(1.5, 2.0), HALF, false, 1.5, f64::NAN),
            (Ulps(65_472.0, 2.0), HALF, false, f64::INFINITY, -f64::INFINITY),
            (Ulps(65_440.0, 2.0), HALF, false, 65_504.0, f64::INFINITY),
            (Ulps(1e9, 2.0), HALF, false, f64::INFINITY, 65_504.0),
            (Expected::either(1.0, Within(5.0, 0.5)), FLOAT, true, 5.5, 4.25),
        ];
        for (expected, t, flushes, right, wrong) in table {
            assert!(expected.allows(t, Number::Float(right), flushes), "{expected:?} refuses {right}");
            assert!(!expected.allows(t, Number::Float(wrong), flushes), "{expected:?} allows {wrong}");
        }
        assert_eq!([-1, 1].map(|found| Integer(255).allows(CHAR, Number::Integer(found), false)), [true, false]);
    }
}
