//! Scalar arithmetic, comparisons and casts.

use super::function::{Importer, Parts};
use super::{layout, unsupported};
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Value};
use cruller_codegen::ir::Sign::{Signed, Unsigned};
use cruller_codegen::ir::{Op, Operand, Relation, Sign, Type};
use inkwell::values::FastMathFlags;
use smallvec::smallvec;

impl<'c> Importer<'_, '_, 'c> {
    pub fn arithmetic(&mut self, inst: Value<'c>) -> Result<Parts, String> {
        use Opcode::*;
        let opcode = inst.opcode().expect("it is an operation");
        // This names a type that we lack as the cause.
        layout::scalars(inst.ty())?;
        if inst.operand_count() == 0 || inst.ty().lanes().is_some() {
            return unsupported(inst);
        }
        if let Some(op) = integer_op(opcode) {
            return self.integer(inst, op);
        }
        let source = inst.operand(0);
        let result = match opcode {
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr => return self.resize(inst),
            LLVMICmp => self.compare(inst)?,
            LLVMFCmp => self.float_compare(inst)?,
            LLVMFAdd | LLVMFSub | LLVMFMul => {
                let (a, mut b) = (self.scalar(source)?, self.scalar(inst.operand(1))?);
                if opcode == LLVMFSub {
                    b = self.apply(Op::FNeg, &[b]);
                }
                self.apply(if opcode == LLVMFMul { Op::FMul } else { Op::FAdd }, &[a, b])
            }
            _ => {
                let x = self.scalar(source)?;
                let (Some(to), from) = (layout::native(inst.ty()), self.target.type_of(x)) else {
                    return unsupported(inst);
                };
                let op = match (opcode, from, to) {
                    (LLVMBitCast, ..) if from == to => return Ok(smallvec![x]),
                    (LLVMBitCast, ..) => Op::Bitcast,
                    (LLVMFNeg, ..) => Op::FNeg,
                    (LLVMFPExt | LLVMFPTrunc, ..) => Op::FloatResize,
                    (LLVMFPToSI, _, Type::I32) => Op::FloatToInt(Signed),
                    (LLVMFPToUI, _, Type::I32) => Op::FloatToInt(Unsigned),
                    (LLVMSIToFP, Type::I32, _) => Op::IntToFloat(Signed),
                    (LLVMUIToFP, Type::I32, _) => Op::IntToFloat(Unsigned),
                    _ => return unsupported(inst),
                };
                self.emit(op, &[x], to)
            }
        };
        Ok(smallvec![result])
    }

    fn integer(&mut self, inst: Value<'c>, op: Op) -> Result<Parts, String> {
        let (a, b) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        let bits = inst.ty().int_bits().expect("it is integer arithmetic");
        match (op, bits) {
            (Op::And | Op::Or | Op::Xor, _) => Ok(a.into_iter().zip(b).map(|(a, b)| self.apply(op, &[a, b])).collect()),
            (Op::Div(_) | Op::Rem(_), 8 | 16 | 32) => Ok(smallvec![self.apply(op, &[a[0], b[0]])]),
            (Op::Div(_) | Op::Rem(_), _) => unsupported(inst),
            (_, 8 | 16 | 32 | 64) => Ok(smallvec![self.apply(op, &[a[0], b[0]])]),
            _ => Ok(self.limb_arithmetic(op, &a, &b, bits)),
        }
    }

    /// Between any two integers, or an integer and a pointer.
    fn resize(&mut self, inst: Value<'c>) -> Result<Parts, String> {
        let source = inst.operand(0);
        let sign = if inst.is(Opcode::LLVMSExt) { Signed } else { Unsigned };
        let [from, to] = [source, inst].map(|value| value.ty().int_bits().unwrap_or(64));
        let mut parts = self.parts(source)?;
        if inst.is(Opcode::LLVMPtrToInt) {
            parts[0] = self.emit(Op::Bitcast, &parts, Type::I64);
        }
        parts = match [from, to].map(|bits| layout::native(self.module.int_type(bits))) {
            [Some(_), Some(to)] => smallvec![self.resize_scalar(parts[0], to, sign)],
            _ => self.resize_limbs(&parts, from, to, sign),
        };
        if inst.is(Opcode::LLVMIntToPtr) {
            parts[0] = self.emit(Op::Bitcast, &parts, Type::Ptr);
        }
        Ok(parts)
    }

    pub fn resize_scalar(&mut self, x: Operand, to: Type, sign: Sign) -> Operand {
        match self.target.type_of(x).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Less => self.emit(Op::Extend(sign), &[x], to),
            std::cmp::Ordering::Greater => self.emit(Op::Truncate, &[x], to),
        }
    }

    fn compare(&mut self, inst: Value<'c>) -> Result<Operand, String> {
        use IntPredicate::*;
        let (relation, sign) = match inst.int_predicate() {
            LLVMIntEQ => (Relation::Eq, Unsigned),
            LLVMIntNE => (Relation::Ne, Unsigned),
            LLVMIntULT => (Relation::Lt, Unsigned),
            LLVMIntULE => (Relation::Le, Unsigned),
            LLVMIntUGT => (Relation::Gt, Unsigned),
            LLVMIntUGE => (Relation::Ge, Unsigned),
            LLVMIntSLT => (Relation::Lt, Signed),
            LLVMIntSLE => (Relation::Le, Signed),
            LLVMIntSGT => (Relation::Gt, Signed),
            LLVMIntSGE => (Relation::Ge, Signed),
        };
        let (a, b) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        Ok(match inst.operand(0).ty().int_bits() {
            None | Some(8 | 16 | 32 | 64) => self.emit(Op::Compare(relation, sign), &[a[0], b[0]], Type::Bool),
            Some(bits) => self.compare_limbs(relation, sign, &a, &b, bits),
        })
    }

    /// Our comparisons are C's: with a NaN, only `Ne` holds.
    fn float_compare(&mut self, inst: Value<'c>) -> Result<Operand, String> {
        use {FloatPredicate::*, Relation::*};
        let (a, b) = (self.scalar(inst.operand(0))?, self.scalar(inst.operand(1))?);
        let never_nan = inst.fast_math_flags().contains(FastMathFlags::NoNaNs);
        let test = |this: &mut Self, relation, a, b| this.emit(Op::FCompare(relation), &[a, b], Type::Bool);
        let not = |this: &mut Self, truth| this.apply(Op::Xor, &[truth, Operand::bool(true)]);
        let unordered = |this: &mut Self, relation: Relation| {
            let ordered = test(this, if never_nan { relation } else { relation.negated() }, a, b);
            if never_nan { ordered } else { not(this, ordered) }
        };
        let less_or_greater = |this: &mut Self| {
            let either = [test(this, Lt, a, b), test(this, Gt, a, b)];
            this.apply(Op::Or, &either)
        };
        // LLVM tests one value for NaN by pairing it with a zero.
        let with_itself = |this: &mut Self, relation, join| match b {
            Operand::Const(_, 0) => test(this, relation, a, a),
            _ => {
                let both = [test(this, relation, a, a), test(this, relation, b, b)];
                this.apply(join, &both)
            }
        };
        Ok(match inst.float_predicate() {
            LLVMRealPredicateFalse => Operand::bool(false),
            LLVMRealPredicateTrue => Operand::bool(true),
            LLVMRealOEQ => test(self, Eq, a, b),
            LLVMRealUNE => test(self, Ne, a, b),
            LLVMRealOLT => test(self, Lt, a, b),
            LLVMRealOLE => test(self, Le, a, b),
            LLVMRealOGT => test(self, Gt, a, b),
            LLVMRealOGE => test(self, Ge, a, b),
            LLVMRealULT => unordered(self, Lt),
            LLVMRealULE => unordered(self, Le),
            LLVMRealUGT => unordered(self, Gt),
            LLVMRealUGE => unordered(self, Ge),
            LLVMRealONE => less_or_greater(self),
            LLVMRealUEQ => {
                let differ = less_or_greater(self);
                not(self, differ)
            }
            LLVMRealORD => with_itself(self, Eq, Op::And),
            LLVMRealUNO => with_itself(self, Ne, Op::Or),
        })
    }
}

fn integer_op(opcode: Opcode) -> Option<Op> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd => Op::Add,
        LLVMSub => Op::Sub,
        LLVMMul => Op::Mul,
        LLVMUDiv => Op::Div(Unsigned),
        LLVMSDiv => Op::Div(Signed),
        LLVMURem => Op::Rem(Unsigned),
        LLVMSRem => Op::Rem(Signed),
        LLVMAnd => Op::And,
        LLVMOr => Op::Or,
        LLVMXor => Op::Xor,
        LLVMShl => Op::Shl,
        LLVMLShr => Op::Shr(Unsigned),
        LLVMAShr => Op::Shr(Signed),
        _ => return None,
    })
}
