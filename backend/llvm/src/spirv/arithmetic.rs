//! Arithmetic, comparisons, and operations on bits and on Booleans.

use super::calls::{Arg, Sign};
use super::instructions::Translation;
use super::types::{Scalar, Type};
use super::{Id, Operands, Result, Translator, Value};
use spirv::{Decoration, FPFastMathMode, Op};

/// The instructions that are one of LLVM's.
fn binary_opcode(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul | VectorTimesScalar => "fmul",
        FDiv => "fdiv",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor => "xor",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IEqual | LogicalEqual => "icmp eq",
        INotEqual | LogicalNotEqual => "icmp ne",
        ULessThan => "icmp ult",
        ULessThanEqual => "icmp ule",
        UGreaterThan => "icmp ugt",
        UGreaterThanEqual => "icmp uge",
        SLessThan => "icmp slt",
        SLessThanEqual => "icmp sle",
        SGreaterThan => "icmp sgt",
        SGreaterThanEqual => "icmp sge",
        FOrdEqual => "fcmp oeq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FOrdLessThan => "fcmp olt",
        FOrdLessThanEqual => "fcmp ole",
        FOrdGreaterThan => "fcmp ogt",
        FOrdGreaterThanEqual => "fcmp oge",
        FUnordEqual => "fcmp ueq",
        FUnordNotEqual => "fcmp une",
        FUnordLessThan => "fcmp ult",
        FUnordLessThanEqual => "fcmp ule",
        FUnordGreaterThan => "fcmp ugt",
        FUnordGreaterThanEqual => "fcmp uge",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}

fn classifier(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IsNan => "isnan",
        Op::IsInf => "isinf",
        Op::IsFinite => "isfinite",
        Op::IsNormal => "isnormal",
        Op::SignBitSet => "signbit",
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn fast_math_flags(&self, id: Id) -> String {
        let mode =
            FPFastMathMode::from_bits_retain(self.annotations.number(id, Decoration::FPFastMathMode).unwrap_or(0));
        let flags = [
            (FPFastMathMode::NOT_NAN, "nnan "),
            (FPFastMathMode::NOT_INF, "ninf "),
            (FPFastMathMode::NSZ, "nsz "),
            (FPFastMathMode::ALLOW_RECIP, "arcp "),
            (FPFastMathMode::FAST, "fast "),
            (FPFastMathMode::ALLOW_CONTRACT, "contract "),
            (FPFastMathMode::ALLOW_REASSOC, "reassoc "),
        ];
        flags.into_iter().filter(|(bit, _)| mode.contains(*bit)).map(|(_, flag)| flag).collect()
    }

    /// What the instruction that is being translated lets LLVM assume.
    fn flags(&self, opcode: &str) -> String {
        let has = |decoration| self.annotations.has(self.body.defined_id(), decoration);
        match opcode {
            "add" | "sub" | "mul" | "shl" => {
                let flags = [(Decoration::NoSignedWrap, "nsw "), (Decoration::NoUnsignedWrap, "nuw ")];
                flags.into_iter().filter(|(decoration, _)| has(*decoration)).map(|(_, flag)| flag).collect()
            }
            "fadd" | "fsub" | "fmul" if self.allows_contraction && !has(Decoration::NoContraction) => {
                format!("contract {}", self.body.fast_math)
            }
            "fadd" | "fsub" | "fmul" | "fdiv" => self.body.fast_math.clone(),
            _ => String::new(),
        }
    }

    fn flagged(&mut self, opcode: &str, a: &Value, b: &Value) -> Value {
        self.binary(&format!("{opcode} {}", self.flags(opcode)), a, b)
    }

    pub fn arithmetic(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        if let Some(opcode) = binary_opcode(op) {
            let [a, b] = self.take(&mut operands)?;
            let b = match op {
                ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                    self.resize(&b, ty.scalar()?.bits(), false)?
                }
                VectorTimesScalar => self.gather(ty, &vec![b; ty.lanes()? as usize])?,
                _ => b,
            };
            return Ok(Some(self.flagged(opcode, &a, &b)));
        }
        if let Some(predicate) = predicate(op) {
            let [a, b] = self.take(&mut operands)?;
            return Ok(Some(self.compare(predicate, &a, &b)));
        }
        if let Some(name) = classifier(op) {
            let x = self.next(&mut operands)?;
            let bits = if ty.lanes()? == 1 { 32 } else { x.ty.scalar()?.bits() };
            let truth = self.builtin_of(name, &ty.with(Scalar::Int(bits)), &[&x], Sign::Signed)?;
            return Ok(Some(self.is_nonzero(&truth)));
        }
        Ok(Some(match op {
            SNegate => self.next(&mut operands).map(|x| self.flagged("sub", &Value::zero(ty), &x))?,
            FNegate => self.next(&mut operands).map(|x| self.emit(ty, format_args!("fneg {x}")))?,
            Not | LogicalNot => self.next(&mut operands).map(|x| self.binary("xor", &x, &Value::int(ty, u64::MAX)))?,
            Any | All => self.next(&mut operands).and_then(|x| self.fold(if op == Any { "or" } else { "and" }, &x))?,
            Select => self.take(&mut operands).map(|[condition, a, b]| self.select(&condition, &a, &b))?,
            SMod | FMod => self.take(&mut operands).and_then(|[a, b]| self.modulo(&a, &b))?,
            FRem | Dot => {
                let [a, b] = self.take(&mut operands)?;
                if op == Dot && a.ty.lanes()? > 4 {
                    let products = self.flagged("fmul", &a, &b);
                    return self.fold("fadd", &products).map(Some);
                }
                self.builtin_of(if op == Dot { "dot" } else { "fmod" }, ty, &[&a, &b], Sign::Signed)?
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.two_part_result(op, ty, operands)?,
            BitReverse | BitCount => {
                let (x, name) = (self.next(&mut operands)?, if op == BitCount { "popcount" } else { "bit_reverse" });
                let result = self.builtin_of(name, &x.ty, &[&x], Sign::Unsigned)?;
                self.resize(&result, ty.scalar()?.bits(), false)?
            }
            BitFieldInsert => self.bit_field("bitfield_insert", 2, ty, operands)?,
            BitFieldSExtract => self.bit_field("bitfield_extract_signed", 1, ty, operands)?,
            BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", 1, ty, operands)?,
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(op, ty, operands)?,
            _ => return Ok(None),
        }))
    }

    /// The remainder with the sign of the divisor.
    fn modulo(&mut self, a: &Value, b: &Value) -> Result<Value> {
        let (ty, zero) = (&a.ty, Value::zero(&a.ty));
        let is_float = ty.scalar()?.is_float();
        let (rest, below, differs, add) = match is_float {
            true => (self.builtin_of("fmod", ty, &[a, b], Sign::Signed)?, "fcmp olt", "fcmp one", "fadd"),
            false => (self.binary("srem", a, b), "icmp slt", "icmp ne", "add"),
        };
        let [rest_is_negative, divisor_is_negative] = [&rest, b].map(|value| self.compare(below, value, &zero));
        let is_opposed = self.binary("xor", &rest_is_negative, &divisor_is_negative);
        let is_inexact = self.compare(differs, &rest, &zero);
        let (wraps, wrapped) = (self.binary("and", &is_opposed, &is_inexact), self.binary(add, &rest, b));
        let result = self.select(&wraps, &wrapped, &rest);
        if is_float { self.builtin_of("copysign", ty, &[&result, b], Sign::Signed) } else { Ok(result) }
    }

    fn two_part_result(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        let [a, b] = self.take(&mut operands)?;
        let (low, high) = match op {
            Op::IAddCarry => {
                let sum = self.binary("add", &a, &b);
                (sum.clone(), self.compare("icmp ult", &sum, &a))
            }
            Op::ISubBorrow => (self.binary("sub", &a, &b), self.compare("icmp ult", &a, &b)),
            _ => {
                let sign = if op == Op::SMulExtended { Sign::Signed } else { Sign::Unsigned };
                (self.binary("mul", &a, &b), self.builtin_of("mul_hi", &a.ty, &[&a, &b], sign)?)
            }
        };
        let high = self.resize(&high, a.ty.scalar()?.bits(), false)?;
        self.construct(ty, &[low, high])
    }

    /// So many operands of the result's type, then an offset and a count.
    fn bit_field(&mut self, name: &str, count: usize, ty: &Type, operands: Operands) -> Result<Value> {
        let values = self.take_rest(operands)?;
        let arg = |(index, value): (usize, Value)| match index < count {
            true => Arg::number(&value, Sign::Unsigned),
            false => self.integer_arg(&value, 32, Sign::Unsigned),
        };
        let args = values.into_iter().enumerate().map(arg).collect::<Result<Vec<_>>>()?;
        Ok(self.builtin(name, ty, &args))
    }

    fn integer_dot(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        use Op::*;
        let signs = [!matches!(op, UDot | UDotAccSat), matches!(op, SDot | SDotAccSat)];
        let mut factors = self.take::<2>(&mut operands)?;
        for (factor, is_signed) in factors.iter_mut().zip(signs) {
            if factor.ty.lanes()? == 1 {
                *factor = self.cast("bitcast", factor, &Type::Number(Scalar::Int(8), 4));
            }
            *factor = self.resize(factor, ty.scalar()?.bits(), is_signed)?;
        }
        let products = self.binary("mul", &factors[0], &factors[1]);
        let sum = self.fold("add", &products)?;
        if matches!(op, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let accumulator = self.next(&mut operands)?;
        self.builtin_of("add_sat", ty, &[&sum, &accumulator], if signs[0] { Sign::Signed } else { Sign::Unsigned })
    }
}
