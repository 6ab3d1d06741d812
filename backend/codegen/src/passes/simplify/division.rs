//! Division by a constant as multiplication by its rounded-up reciprocal, after Granlund and Montgomery.

use super::numbering::Simplifier;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

/// `2^shift / divisor` rounded up, if multiplying by it and shifting right is exact for dividends up to `max`.
fn reciprocal(divisor: u32, shift: u32, max: u32) -> Option<u64> {
    let (divisor, scale) = (u128::from(divisor), 1u128 << shift);
    let multiplier = scale.div_ceil(divisor);
    ((multiplier * divisor - scale) * u128::from(max) < scale).then_some(multiplier as u64)
}

/// The least shift from `first` on that has a reciprocal, and that reciprocal, which has at most 33 bits.
fn least_reciprocal(divisor: u32, first: u32, max: u32) -> (u64, u64) {
    let found = (first..=64).find_map(|shift| Some((shift.into(), reciprocal(divisor, shift, max)?)));
    found.expect("the error is below the divisor")
}

impl Simplifier<'_> {
    /// `Div` or `Rem` of `I32`.
    pub(super) fn divide(&mut self, op: Op, sign: Sign, a: Operand, b: Operand) -> Option<Operand> {
        let is_quotient = op == Op::Div(sign);
        if sign == Signed && self.facts(a).min >= 0 && self.facts(b).min >= 0 {
            return Some(self.op(if is_quotient { Op::Div(Unsigned) } else { Op::Rem(Unsigned) }, a, b));
        }
        let divisor = b.constant().filter(|&bits| bits != 0)? as u32;
        let quotient = match sign {
            Unsigned if !is_quotient && divisor.is_power_of_two() => {
                return Some(self.op_const(Op::And, a, u64::from(divisor) - 1));
            }
            Unsigned => self.unsigned_quotient(a, divisor),
            Signed if (divisor as i32) < 0 => {
                let negated = self.signed_quotient(a, divisor.wrapping_neg());
                self.op(Op::Sub, Operand::i32(0), negated)
            }
            Signed => self.signed_quotient(a, divisor),
        };
        if is_quotient {
            return Some(quotient);
        }
        let multiple = self.op(Op::Mul, quotient, b);
        Some(self.op(Op::Sub, a, multiple))
    }

    fn unsigned_quotient(&mut self, a: Operand, divisor: u32) -> Operand {
        const SHR: Op = Op::Shr(Unsigned);
        if divisor.is_power_of_two() {
            return self.op_const(SHR, a, divisor.ilog2().into());
        }
        let max = self.facts(a).range(Unsigned).1 as u32;
        let (shift, multiplier) = least_reciprocal(divisor, 0, max);
        if shift < 32 && multiplier * u64::from(max) < 1 << 32 {
            let product = self.op_const(Op::Mul, a, multiplier);
            return self.op_const(SHR, product, shift);
        }
        let (shift, multiplier) = least_reciprocal(divisor, 32, max);
        let high = self.op_const(Op::MulHi(Unsigned), a, multiplier);
        if multiplier < 1 << 32 {
            return self.op_const(SHR, high, shift - 32);
        }
        // The multiplier's 33rd bit adds the dividend. The sum is halved on the way, so that it cannot overflow.
        let difference = self.op(Op::Sub, a, high);
        let half = self.op_const(SHR, difference, 1);
        let mean = self.op(Op::Add, half, high);
        self.op_const(SHR, mean, shift - 33)
    }

    fn signed_quotient(&mut self, a: Operand, magnitude: u32) -> Operand {
        if magnitude == 1 {
            return a;
        }
        let sign = self.op_const(Op::Shr(Signed), a, 31);
        if magnitude.is_power_of_two() {
            let bias = self.op_const(Op::And, sign, u64::from(magnitude) - 1);
            let biased = self.op(Op::Add, a, bias);
            return self.op_const(Op::Shr(Signed), biased, magnitude.ilog2().into());
        }
        let (shift, multiplier) = least_reciprocal(magnitude, 32, 1 << 31);
        let mut high = self.op_const(Op::MulHi(Signed), a, multiplier);
        if multiplier >= 1 << 31 {
            high = self.op(Op::Add, high, a);
        }
        let floor = self.op_const(Op::Shr(Signed), high, shift - 32);
        self.op(Op::Sub, floor, sign)
    }
}
