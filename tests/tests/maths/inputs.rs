//! Operands: the special values, and seeded random ones that lean towards where functions go wrong.

use crate::format::Format;
use fastrand::Rng;
use std::f64::consts::{FRAC_PI_2, LN_2};

#[derive(Clone, Copy)]
pub enum Operands {
    /// Any `x`, most densely up to this magnitude.
    One(f64),
    /// Any `x`, most densely up to overflow and underflow of the power of the base with this natural logarithm.
    Exponent(f64),
    Two,
    /// Two, whose power is often in range.
    Power,
    /// The second is an `int`.
    WithInteger,
    Three,
    /// Three ordinary numbers between these bounds, and no others.
    Within(f64, f64),
}

/// `x`, `y` and `z`.
pub type Input = [f64; 3];

pub fn generate(operands: Operands, format: Format, count: usize) -> Vec<Input> {
    let mut source = Source { format, random: Rng::with_seed(1) };
    let special = special_values(format);
    let pairs = |seconds: &[f64]| special.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y, 0.0])).collect();
    let mut inputs: Vec<Input> = match operands {
        Operands::One(_) | Operands::Exponent(_) if format == Format::Half && count >= 1 << 14 => {
            return (0..1 << 16).map(|bits| [format.value(bits), 0.0, 0.0]).collect();
        }
        Operands::One(_) => pairs(&[0.0]),
        Operands::Exponent(logarithm) => {
            let exponents = [format.max_exponent() + 1, format.max_exponent() + 2, format.min_exponent()];
            let edges = exponents.map(|exponent| f64::from(exponent) * LN_2 / logarithm);
            let near = edges.into_iter().flat_map(|edge| (-2..=2).map(move |steps| format.step(edge, steps)));
            near.chain(special.iter().copied()).map(|x| [x, 0.0, 0.0]).collect()
        }
        Operands::Two | Operands::Power | Operands::Three => pairs(&special),
        Operands::WithInteger => pairs(&[0, 1, -1, 2, -2, 3, -3, (1 << 24) + 1, i32::MAX, i32::MIN].map(f64::from)),
        Operands::Within(..) => Vec::new(),
    };
    inputs.extend((0..count).map(|_| source.input(operands)));
    inputs
}

fn special_values(format: Format) -> Vec<f64> {
    let (least, all_whole) = (format.least_normal(), f64::from(format.digits() - 1).exp2());
    // The float and the double that come nearest to a multiple of pi / 2.
    let hardest_angle = [16367173.0 * 72_f64.exp2(), 6381956970095103.0 * 797_f64.exp2(), 355.0][format as usize];
    let exact = [0.0, format.value(1), least, 0.5, 1.0, 1.5, 2.0, 3.0, all_whole + 1.0, hardest_angle, f64::INFINITY];
    let below = [least, 0.5, 1.0, 2.0, f64::INFINITY].map(|value| format.step(value, -1));
    let magnitudes = exact.into_iter().chain(below).chain([format.step(1.0, 1)]);
    magnitudes.flat_map(|value| [value, -value]).chain([f64::NAN]).collect()
}

struct Source {
    format: Format,
    random: Rng,
}

impl Source {
    fn input(&mut self, operands: Operands) -> Input {
        let format = self.format;
        let exponents = f64::from(format.digits() - format.min_exponent());
        let (x, related) = (self.any(4.0), self.random.bool());
        let in_range = self.signed(exponents) / x.abs().log2();
        let input = match operands {
            Operands::One(dense) => [self.any(dense), 0.0, 0.0],
            Operands::Exponent(logarithm) => [self.any(exponents * LN_2 / logarithm), 0.0, 0.0],
            Operands::Two if related => [x * self.any(300.0), x, 0.0],
            Operands::Power if related => [x.abs(), in_range, 0.0],
            Operands::Two | Operands::Power => [x, self.any(40.0), 0.0],
            Operands::WithInteger => {
                let choices = [in_range, self.signed(9.0), self.signed(2.0 * exponents), self.signed(3e9)];
                return [x, (choices[self.random.usize(..4)] as i32).into(), 0.0];
            }
            Operands::Three => {
                let y = if related { x * self.signed(4.0) } else { self.any(4.0) };
                let choices = [-x * y, x * self.signed(4.0), self.any(4.0)];
                [x, y, choices[self.random.usize(..3)]]
            }
            Operands::Within(low, high) => [(); 3].map(|()| self.within(low, high)),
        };
        input.map(|value| format.step(value, 0))
    }

    fn signed(&mut self, magnitude: f64) -> f64 {
        (2.0 * self.random.f64() - 1.0) * magnitude
    }

    fn any(&mut self, dense: f64) -> f64 {
        let digits = f64::from(self.format.digits());
        let value = match self.random.u8(..8) {
            0 | 1 => self.format.value(self.random.u64(..)),
            2 | 3 => self.signed(dense),
            4 => self.signed(1.0) * self.signed(10.0).exp2(),
            5 => 1.0 + self.signed(1.0) * (-digits * self.random.f64()).exp2(),
            // At and beside the multiples of 1/2 and of pi / 2.
            kind => {
                let multiple = (self.signed(1.0) * (digits * self.random.f64().powi(2)).exp2()).round();
                let steps = if multiple == 0.0 { 0 } else { self.random.i64(-2..=2) };
                self.format.step(multiple * if kind == 6 { 0.5 } else { FRAC_PI_2 }, steps)
            }
        };
        self.format.step(value, 0)
    }

    /// Half of them are scaled towards zero.
    fn within(&mut self, low: f64, high: f64) -> f64 {
        loop {
            let scale = if self.random.bool() { 1.0 } else { (-10.0 * self.random.f64()).exp2() };
            let value = self.format.step((low + (high - low) * self.random.f64()) * scale, 0);
            if low < value && value < high && value.abs() >= self.format.least_normal() {
                return value;
            }
        }
    }
}
