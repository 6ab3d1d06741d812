//! Integer and floating-point operations.

use super::Selector;
use super::sources::{View, dword};
use crate::ir::{self, Operand, Rounding, Sign, Value};
use crate::machine::inst::{Arg, Exec, File, Inst, Op, Place, Shape};
use cruller_isa::inst::{Condition, Flag, MathFunction, Opcode, Type};

const SIGN_BIT: u32 = 1 << 31;
/// The accumulator holds eight dwords, and integer division is no wider (Ivy Bridge PRM vol. 4 part 3).
const EIGHT_LANES: Exec = Exec::Lanes(8);

impl Selector<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: &ir::Inst) {
        let result = inst.results[0];
        let dst = self.own_register(result);
        let a = inst.args[0];
        let b = inst.args.get(1).copied().unwrap_or(a);
        match inst.op {
            ir::Op::Add => self.add(dst, a, b, false),
            ir::Op::Sub if a.constant() == Some(0) => self.define_negated(result, self.register(b)),
            ir::Op::Sub => self.add(dst, a, b, true),
            ir::Op::AddCarry | ir::Op::SubBorrow => self.add_with_carry(inst),
            ir::Op::Mul => self.multiply(dst, a, b),
            ir::Op::MulHi(sign) => self.multiply_high(result, a, b, dword(sign)),
            ir::Op::Div(sign) => self.divide(MathFunction::IntQuotient, dst.typed(dword(sign)), [a, b]),
            ir::Op::Rem(sign) => self.divide(MathFunction::IntRemainder, dst.typed(dword(sign)), [a, b]),
            ir::Op::Min(sign) | ir::Op::Max(sign) => {
                let ty = dword(sign);
                let (srcs, _) = self.arrange([a, b], [self.integer(a, ty), self.integer(b, ty)], ty);
                self.extremum(matches!(inst.op, ir::Op::Min(_)), dst.typed(ty), srcs);
            }
            ir::Op::Abs => {
                let src = self.in_register(self.register(a).typed(Type::D));
                self.alu(Opcode::Mov, dst, &[Arg { abs: true, ..src }]);
            }
            ir::Op::Xor if self.register(b).bits() == Some(u32::MAX) => {
                let src = self.in_register(self.register(a));
                self.alu(Opcode::Not, dst, &[src]);
                self.views[result.index()] = Some(View::Inverted(src));
            }
            ir::Op::And | ir::Op::Or | ir::Op::Xor => {
                let logic = self.logic(inst, Self::exec_for(dst), dst);
                self.insts.push(logic);
            }
            ir::Op::Shl => self.shift(Opcode::Shl, dst, self.integer(a, Type::UD), self.register(b)),
            ir::Op::Shr(Sign::Unsigned) => self.shift(Opcode::Shr, dst, self.integer(a, Type::UD), self.register(b)),
            ir::Op::Shr(Sign::Signed) => {
                self.shift(Opcode::Asr, dst.typed(Type::D), self.register(a).typed(Type::D), self.register(b));
            }
            ir::Op::RotateLeft => self.rotate(dst, self.register(a), self.register(b)),
            ir::Op::LeadingZeros => self.on_bits(Opcode::Lzd, dst, a),
            ir::Op::CountOnes => self.on_bits(Opcode::Cbit, dst, a),
            ir::Op::ReverseBits => self.on_bits(Opcode::Bfrev, dst, a),
            ir::Op::TrailingZeros => {
                // `fbl` gives all ones for zero.
                let first = self.temporary_like(dst);
                self.on_bits(Opcode::Fbl, first, a);
                self.extremum(true, dst, [first, Arg::immediate(32)]);
            }
            ir::Op::Extract { offset, bytes, sign } => {
                let ty = Type::integer(bytes.into(), sign == Sign::Signed).expect("a byte or a word");
                let whole = self.in_register(self.register(a));
                self.define_narrow(result, whole.plus(offset.into()).typed(ty));
            }
            ir::Op::Extend(Sign::Signed) => self.define_as(result, self.register(a)),
            ir::Op::Extend(Sign::Unsigned) => self.define_negated(result, self.register(a)),
            ir::Op::FloatToInt(sign) => {
                let src = self.in_register(self.float(a));
                self.alu(Opcode::Mov, dst.typed(dword(sign)), &[src]);
            }
            ir::Op::IntToFloat(sign) => _ = self.alu(Opcode::Mov, dst.typed(Type::F), &[self.integer(a, dword(sign))]),
            ir::Op::HalfToFloat => self.half_to_float(dst, a),
            ir::Op::FloatToHalf => self.float_to_half(dst, a),
            ir::Op::FNeg | ir::Op::FAbs => self.change_sign(result, a, inst.op == ir::Op::FNeg),
            ir::Op::FMin if let Some(clamped) = self.clamped_to_unit(inst) => self.saturate(result, clamped),
            _ => self.floating(inst, result, false),
        }
    }

    fn addend(&self, operand: Operand, negate: bool) -> Arg {
        match (self.view(operand), negate) {
            (Some(View::Negated(arg)), false) => arg,
            (Some(View::Negated(arg)), true) => arg.negated(),
            (_, false) => self.integer(operand, Type::D),
            (_, true) => self.integer(operand, Type::D).negated(),
        }
    }

    fn add(&mut self, dst: Arg, a: Operand, b: Operand, subtract: bool) {
        let (srcs, _) = self.arrange([a, b], [self.addend(a, false), self.addend(b, subtract)], Type::D);
        self.alu(Opcode::Add, dst.typed(Type::D), &srcs);
    }

    /// A compare finds the carry. `addc` would be SIMD8 and need its accumulator read out.
    fn add_with_carry(&mut self, inst: &ir::Inst) {
        let (a, b, sum) = (inst.args[0], inst.args[1], inst.results[0]);
        let subtract = inst.op == ir::Op::SubBorrow;
        self.add(self.own_register(sum), a, b, subtract);
        let below = if subtract { [a, b] } else { [sum.into(), b] };
        let mask = self.temporary_like(self.own_register(sum));
        let compare = self.integer_test(ir::Relation::Lt, Type::UD, below, Self::exec_for(mask));
        self.write_mask(compare, mask);
        self.define_negated(inst.results[1], mask);
    }

    /// The operand as a word for the second source of `mul`, if it fits in one.
    fn word_factor(&self, operand: Operand) -> Option<Arg> {
        let whole = self.register(operand);
        match (self.view(operand), whole.bits()) {
            (_, Some(bits)) if u16::try_from(bits).is_ok() => Some(whole.typed(Type::UW)),
            (_, Some(bits)) => i16::try_from(bits as i32).is_ok().then_some(whole.typed(Type::W)),
            // Haswell can misread packed words in src1 (Mesa `brw_fs.cpp`), which local ids are.
            (Some(View::Narrow(arg)), _) if arg.ty.bytes() == 2 && arg.shape.stride != 2 => Some(arg),
            _ if self.facts.fits(operand, 16, Sign::Unsigned) => Some(whole.typed(Type::UW)),
            _ => self.facts.fits(operand, 16, Sign::Signed).then_some(whole.typed(Type::W)),
        }
    }

    fn multiply(&mut self, dst: Arg, a: Operand, b: Operand) {
        let (a, b) = if a.constant().is_some() { (b, a) } else { (a, b) };
        let short = self.word_factor(b).map(|word| (a, word)).or_else(|| self.word_factor(a).map(|word| (b, word)));
        let (dst, long) = (dst.typed(Type::D), short.map_or(a, |(long, _)| long));
        let long = match self.view(long) {
            Some(View::Narrow(arg)) if arg.ty.bytes() == 2 && short.is_some() => arg,
            _ => self.in_register(self.register(long).typed(Type::D)),
        };
        let factor = self.register(b);
        if let Some((_, word)) = short {
            self.alu(Opcode::Mul, dst, &[long, word]);
        } else if self.target.device.has_dword_multiply {
            self.alu(Opcode::Mul, dst, &[long, factor.typed(Type::D)]);
        } else {
            let high_word = factor.bits().map_or(factor.plus(2), |bits| Arg::immediate(bits >> 16));
            let [low, high, shifted] = [(); 3].map(|()| self.temporary_like(dst).typed(Type::D));
            self.alu(Opcode::Mul, high, &[long, high_word.typed(Type::UW)]);
            self.alu(Opcode::Shl, shifted, &[high, Arg::immediate(16)]);
            self.alu(Opcode::Mul, low, &[long, factor.typed(Type::UW)]);
            self.alu(Opcode::Add, dst, &[low, shifted]);
        }
    }

    fn multiply_high(&mut self, result: Value, a: Operand, b: Operand, ty: Type) {
        let (srcs, _) = self.arrange([a, b], [a, b].map(|factor| self.register(factor).typed(ty)), ty);
        if self.file(result) == File::Lanes {
            let mut dsts = vec![Arg::lanes(result).typed(ty)];
            if self.target.device.errata.mach_first_quarter_only && self.target.simd > 8 {
                dsts.push(Arg { shape: Shape::packed(4), ..self.temporary(File::Registers(1)).typed(ty) });
            }
            self.insts.push(Inst::new(Op::MulHigh, EIGHT_LANES, &dsts, &srcs));
        } else {
            // The accumulator's channel is that of the destination, so both start a register.
            let register = self.temporary(File::Registers(1));
            self.insts.push(Inst::new(Op::MulHigh, Exec::SCALAR, &[register.typed(ty)], &srcs));
            self.define_from_register(result, register);
        }
    }

    fn divide(&mut self, function: MathFunction, dst: Arg, operands: [Operand; 2]) {
        let srcs = operands.map(|operand| self.in_register(self.register(operand).typed(dst.ty)));
        let exec = if dst.is_scalar() { Exec::SCALAR } else { EIGHT_LANES };
        self.insts.push(Inst::new(Op::Math(function), exec, &[dst], &srcs));
    }

    /// `lt` and `ge` are the two conditions with which `sel` prefers a number to a NaN.
    pub(super) fn extremum(&mut self, least: bool, dst: Arg, srcs: [Arg; 2]) -> &mut Inst {
        let inst = self.alu(Opcode::Sel, dst, &srcs);
        inst.condition = Some((if least { Condition::Lt } else { Condition::Ge }, Flag(0)));
        inst
    }

    pub(super) fn logic(&mut self, inst: &ir::Inst, exec: Exec, dst: Arg) -> Inst {
        let operands = [inst.args[0], inst.args[1]];
        let args = operands.map(|operand| match self.view(operand) {
            Some(View::Inverted(arg)) if self.target.device.has_logic_not_modifier => arg.typed(Type::D).negated(),
            _ => self.integer(operand, Type::D),
        });
        let opcode = match inst.op {
            ir::Op::And => Opcode::And,
            ir::Op::Or => Opcode::Or,
            _ => Opcode::Xor,
        };
        Inst::alu(opcode, exec, dst.typed(Type::D), &self.arrange(operands, args, Type::D).0)
    }

    fn shift(&mut self, opcode: Opcode, dst: Arg, value: Arg, amount: Arg) {
        let value = self.in_register(value);
        let amount = amount.bits().map_or(amount, |bits| Arg::immediate(bits % 32));
        self.alu(opcode, dst, &[value, amount]);
    }

    fn rotate(&mut self, dst: Arg, value: Arg, amount: Arg) {
        if self.target.device.has_rotate {
            return self.shift(Opcode::Rol, dst, value, amount);
        }
        let [left, right] = [(); 2].map(|()| self.temporary_like(dst));
        self.shift(Opcode::Shl, left, value, amount);
        self.shift(Opcode::Shr, right, value, amount.typed(Type::D).negated());
        self.alu(Opcode::Or, dst, &[left, right]);
    }

    fn on_bits(&mut self, opcode: Opcode, dst: Arg, operand: Operand) {
        let src = self.in_register(self.register(operand));
        self.alu(opcode, dst, &[src]);
    }

    /// As an instruction of its own it works on the bits, since a float `mov` would flush a denormal.
    fn change_sign(&mut self, result: Value, operand: Operand, negate: bool) {
        let bits = self.in_register(self.register(operand));
        let (opcode, mask) = if negate { (Opcode::Xor, SIGN_BIT) } else { (Opcode::And, !SIGN_BIT) };
        self.alu(opcode, self.own_register(result), &[bits, Arg::immediate(mask)]);
        let float = self.in_register(self.float(operand));
        let view = if negate { float.negated() } else { Arg { abs: true, negate: false, ..float } };
        self.views[result.index()] = Some(View::Float(view));
    }

    /// The `x` of `min(max(x, 0), 1)`. Saturation turns a NaN into 0 as well.
    fn clamped_to_unit(&self, minimum: &ir::Inst) -> Option<Operand> {
        let maximum = self.single_use_definition(minimum.args[0]).filter(|inst| inst.op == ir::Op::FMax)?;
        let bounds = [maximum.args[1], minimum.args[1]].map(Operand::constant);
        (bounds == [Some(0), Some(1f32.to_bits().into())]).then_some(maximum.args[0])
    }

    fn saturate(&mut self, result: Value, operand: Operand) {
        match self.single_use_definition(operand) {
            Some(inst) if matches!(inst.op, ir::Op::FAdd | ir::Op::FMul | ir::Op::Fma) => {
                self.floating(inst, result, true)
            }
            _ => {
                let src = self.in_register(self.float(operand));
                self.alu(Opcode::Mov, self.own_register(result).typed(Type::F), &[src]).saturate = true;
            }
        }
    }

    fn floating(&mut self, inst: &ir::Inst, result: Value, saturate: bool) {
        let dst = self.own_register(result).typed(Type::F);
        let op = match inst.op {
            ir::Op::Fma => return self.multiply_add(inst, result, saturate),
            ir::Op::FAdd | ir::Op::FMul | ir::Op::FMin | ir::Op::FMax => {
                let operands = [inst.args[0], inst.args[1]];
                let (srcs, _) = self.arrange(operands, operands.map(|operand| self.float(operand)), Type::F);
                let selected = match inst.op {
                    ir::Op::FAdd => self.alu(Opcode::Add, dst, &srcs),
                    ir::Op::FMul => self.alu(Opcode::Mul, dst, &srcs),
                    _ => self.extremum(inst.op == ir::Op::FMin, dst, srcs),
                };
                selected.saturate = saturate;
                return;
            }
            ir::Op::Round(Rounding::NearestEven) => Op::Alu(Opcode::Rnde),
            ir::Op::Round(Rounding::Down) => Op::Alu(Opcode::Rndd),
            ir::Op::Round(Rounding::Up) => Op::Alu(Opcode::Rndu),
            ir::Op::Round(Rounding::TowardZero) => Op::Alu(Opcode::Rndz),
            ir::Op::Math(ir::MathFunction::Reciprocal) => Op::Math(MathFunction::Inv),
            ir::Op::Math(ir::MathFunction::Sqrt) => Op::Math(MathFunction::Sqrt),
            ir::Op::Math(ir::MathFunction::Rsqrt) => Op::Math(MathFunction::Rsqrt),
            ir::Op::Math(ir::MathFunction::Exp2) => Op::Math(MathFunction::Exp),
            ir::Op::Math(ir::MathFunction::Log2) => Op::Math(MathFunction::Log),
            ir::Op::Math(ir::MathFunction::Sin) => Op::Math(MathFunction::Sin),
            ir::Op::Math(ir::MathFunction::Cos) => Op::Math(MathFunction::Cos),
            other => unreachable!("{other:?} is not legal"),
        };
        let src = self.in_register(self.float(inst.args[0]));
        self.insts.push(Inst::new(op, Self::exec_for(dst), &[dst], &[src]));
    }

    fn multiply_add(&mut self, inst: &ir::Inst, result: Value, saturate: bool) {
        let srcs = [2, 0, 1].map(|index| self.in_register(self.float(inst.args[index])));
        let (dst, exec) = match self.file(result) {
            File::Lanes => (Arg::lanes(result), Exec::Lanes(self.target.device.three_source_max_width)),
            // Align16 cannot name a single dword, so a uniform result fills a register.
            _ => (Arg { shape: Shape::packed(4), ..self.temporary(File::Registers(1)) }, Exec::Thread(8)),
        };
        self.insts.push(Inst { saturate, ..Inst::alu(Opcode::Mad, exec, dst.typed(Type::F), &srcs) });
        if let Place::Thread(register) = dst.place {
            self.define_from_register(result, Arg::scalar(register));
        }
    }
}
