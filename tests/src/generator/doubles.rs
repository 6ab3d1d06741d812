//! Expressions of doubles. They use only correctly rounded operations, and up to depth 3 they stay finite.

use super::expressions::Scope;
use super::types::Int;

/// Keeps a double within this magnitude.
pub fn bounded(value: &str, bound: &str) -> String {
    format!("__builtin_fmin(__builtin_fmax({value}, -{bound}), {bound})")
}

/// Adding zero makes -0 positive, since `fmin` and `fmax` may return either.
pub fn bits_of(value: &str) -> String {
    format!("__builtin_astype({value} + 0.0, ulong)")
}

impl Scope {
    /// Whether to use a double here. Kernels without them draw no random number for it.
    pub fn wants_double(&mut self, percent: u32) -> bool {
        self.doubles.is_some() && self.chance(percent)
    }

    pub fn double_variable(&mut self) -> Option<String> {
        self.pick_where(|scope| scope.doubles.as_deref().unwrap_or_default(), |_| true).filter(|_| !self.uniform_only)
    }

    pub fn double(&mut self, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match (self.random.u32(..12), self.double_variable()) {
                (0, _) => format!("({:?})", self.random.f64() * 16.0 - 8.0),
                (1, _) => self.pick(&["0x1.8p-1060", "0x1p-1022", "1.0", "0x1.000001p0"]).to_owned(),
                (2, _) => format!("(double){}", self.float(0)),
                (3..10, Some(variable)) => variable,
                _ => {
                    let ty = self.scalar_type();
                    format!("(double){}", self.int(ty, 0))
                }
            };
        };
        let left = self.double(below);
        match self.random.u32(..24) {
            0..10 => format!("({left} {} {})", self.pick(&["+", "-", "*"]), self.double(below)),
            10..13 => format!("__builtin_fma({left}, {}, {})", self.double(0), self.double(below)),
            13..15 => format!("__builtin_{}({left}, {})", self.pick(&["fmin", "fmax"]), self.double(below)),
            15..18 => format!("({} ? {left} : {})", self.condition(0), self.double(below)),
            18..21 => format!("({}({left}))", self.pick(&["-", "__builtin_fabs"])),
            21 => format!("__builtin_{}({left})", self.pick(&["floor", "ceil", "trunc", "rint"])),
            22 => format!("({left} / (__builtin_fabs({}) + 0.5))", self.double(0)),
            _ => format!("__builtin_sqrt(__builtin_fabs({left}))"),
        }
    }

    /// An integer that depends on a double.
    pub fn int_from_double(&mut self, depth: u32) -> String {
        let value = self.double(depth);
        match self.random.u32(..5) {
            0 => format!("({}){}", Int::INT, bounded(&value, "2e9")),
            1 => format!("(long){}", bounded(&value, "9e18")),
            // The one keeps the float from being denormal.
            2 => format!("as_uint((float)(__builtin_fabs({value}) + 1.0))"),
            _ => format!("({} >> {})", bits_of(&value), self.pick(&[0, 24, 32])),
        }
    }
}
