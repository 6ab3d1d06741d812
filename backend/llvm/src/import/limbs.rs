//! Arithmetic on the integer widths that LLVM's passes invent, such as `i2`, `i24`, `i33` and `i128`.
//!
//! It works on *limbs*: the dwords of a value, from the lowest, extended to fill the last.

use super::function::{Importer, Parts};
use cruller_codegen::ir::Sign::{Signed, Unsigned};
use cruller_codegen::ir::{Op, Operand, Relation, Sign, Type};
use smallvec::smallvec;

const ZERO: Operand = Operand::i32(0);

impl Importer<'_, '_, '_> {
    /// From the scalars of an integer of any width.
    pub fn split_into_limbs(&mut self, parts: &[Operand], bits: u32, sign: Sign) -> Parts {
        match bits {
            1 | 8 | 16 => smallvec![self.resize_scalar(parts[0], Type::I32, sign)],
            64 => {
                let high = self.apply(Op::Shr(Unsigned), &[parts[0], Operand::Const(Type::I64, 32)]);
                [parts[0], high].map(|half| self.resize_scalar(half, Type::I32, sign)).into()
            }
            _ => {
                let mut limbs = Parts::from(parts);
                if sign == Signed {
                    let (last, spare) = (limbs.len() - 1, bits.wrapping_neg() % 32);
                    let raised = self.shift_limb(Op::Shl, limbs[last], spare);
                    limbs[last] = self.shift_limb(Op::Shr(Signed), raised, spare);
                }
                limbs
            }
        }
    }

    /// To the scalars of an integer of any width, from at least as many limbs as it needs.
    pub fn join_limbs(&mut self, limbs: &[Operand], bits: u32) -> Parts {
        match bits {
            1 => smallvec![self.resize_scalar(limbs[0], Type::Bool, Unsigned)],
            8 => smallvec![self.resize_scalar(limbs[0], Type::I8, Unsigned)],
            16 => smallvec![self.resize_scalar(limbs[0], Type::I16, Unsigned)],
            64 => {
                let [low, high] = [0, 1].map(|half| self.resize_scalar(limbs[half], Type::I64, Unsigned));
                let high = self.apply(Op::Shl, &[high, Operand::Const(Type::I64, 32)]);
                smallvec![self.apply(Op::Or, &[low, high])]
            }
            _ => {
                let mut parts = Parts::from(&limbs[..bits.div_ceil(32) as usize]);
                if !bits.is_multiple_of(32) {
                    let last = parts.len() - 1;
                    parts[last] = self.apply(Op::And, &[parts[last], Operand::i32((1 << (bits % 32)) - 1)]);
                }
                parts
            }
        }
    }

    pub fn resize_limbs(&mut self, parts: &[Operand], from: u32, to: u32, sign: Sign) -> Parts {
        let mut limbs = self.split_into_limbs(parts, from, sign);
        let fill = self.fill(&limbs, sign);
        limbs.resize(to.div_ceil(32) as usize, fill);
        self.join_limbs(&limbs, to)
    }

    /// `Add`, `Sub`, `Mul` or a shift.
    pub fn limb_arithmetic(&mut self, op: Op, a: &[Operand], b: &[Operand], bits: u32) -> Parts {
        let a = self.split_into_limbs(a, bits, if op == Op::Shr(Signed) { Signed } else { Unsigned });
        let b = self.split_into_limbs(b, bits, Unsigned);
        let result = match (op, b[0].constant()) {
            (Op::Add, _) => self.ripple(Op::AddCarry, &a, &b),
            (Op::Sub, _) => self.ripple(Op::SubBorrow, &a, &b),
            (Op::Mul, _) => self.multiply(&a, &b),
            (_, Some(by)) => self.shift_by_constant(op, &a, by as u32),
            // One step for each bit of the amount.
            (_, None) => (0..bits.next_power_of_two().ilog2()).fold(a, |x, bit| {
                let masked = self.apply(Op::And, &[b[0], Operand::i32(1 << bit)]);
                let is_set = self.emit(Op::Compare(Relation::Ne, Unsigned), &[masked, ZERO], Type::Bool);
                let shifted = self.shift_by_constant(op, &x, 1 << bit);
                shifted.into_iter().zip(x).map(|(new, old)| self.apply(Op::Select, &[is_set, new, old])).collect()
            }),
        };
        self.join_limbs(&result, bits)
    }

    /// The highest pair of limbs that differ decides.
    pub fn compare_limbs(
        &mut self,
        relation: Relation,
        sign: Sign,
        a: &[Operand],
        b: &[Operand],
        bits: u32,
    ) -> Operand {
        let (a, b) = (self.split_into_limbs(a, bits, sign), self.split_into_limbs(b, bits, sign));
        let mut verdict = None;
        for index in 0..a.len() {
            let (pair, sign) = ([a[index], b[index]], if index == a.len() - 1 { sign } else { Unsigned });
            let here = self.emit(Op::Compare(relation, sign), &pair, Type::Bool);
            verdict = Some(verdict.map_or(here, |below| {
                let equal = self.emit(Op::Compare(Relation::Eq, Unsigned), &pair, Type::Bool);
                self.apply(Op::Select, &[equal, below, here])
            }));
        }
        verdict.expect("an integer has a limb")
    }

    /// The limb that would follow the last.
    fn fill(&mut self, limbs: &[Operand], sign: Sign) -> Operand {
        if sign == Signed { self.shift_limb(Op::Shr(Signed), limbs[limbs.len() - 1], 31) } else { ZERO }
    }

    fn ripple(&mut self, op: Op, a: &[Operand], b: &[Operand]) -> Parts {
        let mut carry = ZERO;
        let limb = |(&a, &b)| {
            let first = self.emit_many(op, &[a, b], &[Type::I32; 2]);
            let second = self.emit_many(op, &[first[0], carry], &[Type::I32; 2]);
            carry = self.apply(Op::Or, &[first[1], second[1]]);
            second[0]
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn multiply(&mut self, a: &[Operand], b: &[Operand]) -> Parts {
        let mut sum: Parts = smallvec![ZERO; a.len()];
        for (row, &factor) in b.iter().enumerate() {
            for (op, place) in [(Op::Mul, row), (Op::MulHi(Unsigned), row + 1)] {
                let products: Parts =
                    a[..a.len() - place].iter().map(|&limb| self.apply(op, &[limb, factor])).collect();
                let upper = self.ripple(Op::AddCarry, &sum[place..], &products);
                sum[place..].copy_from_slice(&upper);
            }
        }
        sum
    }

    fn shift_by_constant(&mut self, op: Op, x: &[Operand], by: u32) -> Parts {
        let above = self.fill(x, if op == Op::Shr(Signed) { Signed } else { Unsigned });
        let limb = |index: i64| usize::try_from(index).map_or(ZERO, |index| x.get(index).copied().unwrap_or(above));
        let distance = if op == Op::Shl { -i64::from(by) } else { by.into() };
        let (whole, within) = (distance.div_euclid(32), distance.rem_euclid(32) as u32);
        let funnel = |index: i64| {
            let low = self.shift_limb(Op::Shr(Unsigned), limb(index + whole), within);
            if within == 0 {
                return low;
            }
            let high = self.shift_limb(Op::Shl, limb(index + whole + 1), 32 - within);
            self.apply(Op::Or, &[low, high])
        };
        (0..x.len() as i64).map(funnel).collect()
    }

    pub fn shift_limb(&mut self, op: Op, limb: Operand, by: u32) -> Operand {
        if by == 0 || limb == ZERO { limb } else { self.apply(op, &[limb, Operand::i32(by)]) }
    }
}
