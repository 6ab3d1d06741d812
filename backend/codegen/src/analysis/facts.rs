//! Known bits and a signed range, each of which tightens the other, and how operations transform them.

use crate::ir::{Op, Relation, Sign, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub ty: Type,
    /// The bits that are set in every value.
    pub ones: u64,
    /// The bits that may be set. They include `ones`.
    pub possible: u64,
    pub min: i64,
    pub max: i64,
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shl(count).map_or(u64::MAX, |high| !high)
}

/// All bits up to the highest that is set.
fn smeared(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

impl Facts {
    pub fn unknown(ty: Type) -> Self {
        Self::from_bits(ty, 0, u64::MAX)
    }

    pub fn exactly(ty: Type, bits: u64) -> Self {
        Self::from_bits(ty, bits, bits)
    }

    pub fn from_bits(ty: Type, ones: u64, possible: u64) -> Self {
        let (ones, possible, sign) = (ones & ty.mask(), possible & ty.mask(), 1 << (ty.bits() - 1));
        let (min, max) = (ty.signed(ones | possible & sign), ty.signed(possible & !sign | ones & sign));
        Self { ty, ones, possible, min, max }
    }

    /// Adds the bounds of a result that is exact. If they do not fit in the type, it wraps and they say nothing.
    pub fn within(self, min: i128, max: i128) -> Self {
        let limit = 1 << (self.ty.bits() - 1);
        if min < -limit || max >= limit {
            // A result that fits as an unsigned number still has its leading zeros.
            let reachable = if min >= 0 && max < 2 * limit { smeared(max as u64) } else { u64::MAX };
            return self.meet_bits(0, reachable);
        }
        let (min, max) = (self.min.max(min as i64), self.max.min(max as i64));
        let varying = smeared((min ^ max) as u64);
        if min > max { self } else { Self { min, max, ..self }.meet_bits(min as u64 & !varying, min as u64 | varying) }
    }

    /// A contradiction can arise only in code that never runs, and is ignored.
    fn meet_bits(self, ones: u64, possible: u64) -> Self {
        let met = Self::from_bits(self.ty, self.ones | ones, self.possible & possible);
        let met = Self { min: met.min.max(self.min), max: met.max.min(self.max), ..met };
        if met.ones & !met.possible != 0 || met.min > met.max { self } else { met }
    }

    /// What holds of a value that is one or the other.
    pub fn join(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { ty: self.ty, ones: self.ones & other.ones, possible: self.possible | other.possible, min, max }
    }

    /// Forgets the range, and every bit above the lowest that is unknown.
    pub fn low_bits_only(self) -> Self {
        let known = low_bits(self.unknown_bits().trailing_zeros());
        Self::from_bits(self.ty, self.ones & known, self.possible | !known)
    }

    pub fn constant(self) -> Option<u64> {
        (self.ones == self.possible).then_some(self.ones)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    /// The least and the greatest value.
    pub fn range(self, sign: Sign) -> (i128, i128) {
        let unsigned = |number: i64| i128::from(number as u64 & self.ty.mask());
        match sign {
            Sign::Signed => (self.min.into(), self.max.into()),
            Sign::Unsigned if (self.min < 0) == (self.max < 0) => (unsigned(self.min), unsigned(self.max)),
            Sign::Unsigned => (self.ones.into(), self.possible.into()),
        }
    }

    /// Whether extending the low bits gives the value back.
    pub fn fits(self, bits: u32, sign: Sign) -> bool {
        let (min, max) = self.range(sign);
        match sign {
            Sign::Signed => min >= -1 << (bits - 1) && max < 1 << (bits - 1),
            Sign::Unsigned => max < 1 << bits,
        }
    }

    fn unknown_bits(self) -> u64 {
        self.possible & !self.ones
    }

    fn around(ty: Type, bits: u64, unknown: u64) -> Self {
        Self::from_bits(ty, bits & !unknown, bits | unknown)
    }

    fn add(self, other: Self) -> Self {
        let (least, most) = (self.ones.wrapping_add(other.ones), self.possible.wrapping_add(other.possible));
        Self::around(self.ty, least, (least ^ most) | self.unknown_bits() | other.unknown_bits())
            .within(i128::from(self.min) + i128::from(other.min), i128::from(self.max) + i128::from(other.max))
    }

    fn sub(self, other: Self) -> Self {
        let (least, most) = (self.ones.wrapping_sub(other.possible), self.possible.wrapping_sub(other.ones));
        Self::around(self.ty, least, (least ^ most) | self.unknown_bits() | other.unknown_bits())
            .within(i128::from(self.min) - i128::from(other.max), i128::from(self.max) - i128::from(other.min))
    }

    fn product_range(self, other: Self, sign: Sign) -> (i128, i128) {
        let ((a, b), (c, d)) = (self.range(sign), other.range(sign));
        let [p, q, r, s] = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
        (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
    }

    fn shift_left(self, amount: u32) -> Self {
        Self::from_bits(self.ty, self.ones << amount, self.possible << amount)
            .within(i128::from(self.min) << amount, i128::from(self.max) << amount)
    }

    fn shift_right(self, amount: u32, sign: Sign) -> Self {
        let (wide, (min, max)) = (self.extend(Type::I64, sign), self.range(sign));
        let shift = |bits: u64| if sign == Sign::Signed { (bits as i64 >> amount) as u64 } else { bits >> amount };
        Self::from_bits(self.ty, shift(wide.ones), shift(wide.possible)).within(min >> amount, max >> amount)
    }

    fn truncate(self, ty: Type) -> Self {
        Self::from_bits(ty, self.ones, self.possible).within(self.min.into(), self.max.into())
    }

    fn extend(self, ty: Type, sign: Sign) -> Self {
        let extend = |bits: u64| if sign == Sign::Signed { self.ty.signed(bits) as u64 } else { bits };
        let (min, max) = self.range(sign);
        Self::from_bits(ty, extend(self.ones), extend(self.possible)).within(min, max)
    }

    /// Whether a relation always holds or never does.
    pub fn decide(self, relation: Relation, sign: Sign, other: Self) -> Option<bool> {
        let ((min, max), (other_min, other_max)) = (self.range(sign), other.range(sign));
        match relation {
            Relation::Lt if max < other_min => Some(true),
            Relation::Lt => (min >= other_max).then_some(false),
            Relation::Gt => other.decide(Relation::Lt, sign, self),
            Relation::Eq => {
                let bits_differ = self.ones & !other.possible != 0 || other.ones & !self.possible != 0;
                (bits_differ || self.max < other.min || other.max < self.min).then_some(false)
            }
            Relation::Ne | Relation::Le | Relation::Ge => self.decide(relation.negated(), sign, other).map(|is| !is),
        }
    }

    /// The carry of `AddCarry`, or the borrow of `SubBorrow`.
    pub fn carry(op: Op, a: Self, b: Self) -> Self {
        let ((a_min, a_max), (b_min, b_max)) = (a.range(Sign::Unsigned), b.range(Sign::Unsigned));
        let never = if op == Op::AddCarry { a_max + b_max <= a.ty.mask().into() } else { a_min >= b_max };
        let always = if op == Op::AddCarry { a_min + b_min > a.ty.mask().into() } else { a_max < b_min };
        Self::from_bits(a.ty, always.into(), (!never).into())
    }

    /// The first result of an operation, which has type `ty`.
    pub fn of_result(op: Op, ty: Type, args: &[Self]) -> Self {
        let unknown = Self::unknown(ty);
        let amount = |amount: Self| amount.constant().map(|bits| bits as u32 % ty.bits());
        match (op, args) {
            (Op::Add | Op::AddCarry | Op::PtrAdd, &[a, b]) => a.add(b),
            (Op::Sub | Op::SubBorrow, &[a, b]) => a.sub(b),
            (Op::Mul, &[a, b]) => {
                let (min, max) = a.product_range(b, Sign::Signed);
                Self::from_bits(ty, 0, !low_bits(a.trailing_zeros() + b.trailing_zeros())).within(min, max)
            }
            (Op::MulHi(sign), &[a, b]) => match a.product_range(b, sign) {
                (_, i128::MAX) => unknown,
                (min, max) => unknown.within(min >> ty.bits(), max >> ty.bits()),
            },
            (Op::Div(sign), &[a, b]) if b.range(sign).0 > 0 => {
                let ((min, max), (least_divisor, _)) = (a.range(sign), b.range(sign));
                unknown.within(min.min(0) / least_divisor, max.max(0) / least_divisor)
            }
            (Op::Rem(sign), &[a, b]) if b.range(sign).0 > 0 => {
                let ((min, max), limit) = (a.range(sign), b.range(sign).1 - 1);
                unknown.within(min.clamp(-limit, 0), max.clamp(0, limit))
            }
            (Op::Min(sign) | Op::Max(sign), &[a, b]) => {
                let pick = if op == Op::Min(sign) { i128::min } else { i128::max };
                let ((a_min, a_max), (b_min, b_max)) = (a.range(sign), b.range(sign));
                a.join(b).within(pick(a_min, b_min), pick(a_max, b_max))
            }
            (Op::Abs, &[a]) => unknown.within(0, i128::from(a.min).abs().max(a.max.into())),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => {
                let bits = match op {
                    Op::And => Self::from_bits(ty, a.ones & b.ones, a.possible & b.possible),
                    Op::Or => Self::from_bits(ty, a.ones | b.ones, a.possible | b.possible),
                    _ => Self::around(ty, a.ones ^ b.ones, a.unknown_bits() | b.unknown_bits()),
                };
                // Copies of the sign that both operands have remain.
                let both = a.join(b);
                let max = i128::from(smeared((!both.min).max(both.max) as u64));
                bits.within(!max, max)
            }
            (Op::Shl, &[a, b]) => match amount(b) {
                Some(amount) => a.shift_left(amount),
                None => Self::from_bits(ty, 0, !low_bits(a.trailing_zeros())),
            },
            (Op::Shr(sign), &[a, b]) => match amount(b) {
                Some(amount) => a.shift_right(amount, sign),
                None => unknown.within(a.range(sign).0.min(0), a.range(sign).1.max(0)),
            },
            (Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes, _) => unknown.within(0, ty.bits().into()),
            (Op::Extract { offset, bytes, sign }, &[a]) => {
                a.shift_right(8 * u32::from(offset), Sign::Signed).truncate(Type::of_bytes(bytes)).extend(ty, sign)
            }
            (Op::Compare(relation, sign), &[a, b]) => {
                a.decide(relation, sign, b).map_or(unknown, |holds| Self::exactly(ty, holds.into()))
            }
            (Op::Select, &[_, a, b]) => a.join(b),
            (Op::Truncate, &[a]) => a.truncate(ty),
            (Op::Extend(sign), &[a]) => a.extend(ty, sign),
            (Op::Bitcast | Op::FirstLane, &[a]) => Self { ty, ..a },
            _ => unknown,
        }
    }
}
