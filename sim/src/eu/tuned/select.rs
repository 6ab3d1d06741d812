//! Finds a tuned handler for an instruction, where 32-bit channels give exactly the reference's result.

use cruller_isa::inst::{Condition, Opcode, Reg, Type};

use super::compute::{self, *};
use super::form::{Form, Pattern, Sink, Source};
use super::staging::{self, Staging};
use super::vector::SIGN;
use super::{Handler, Step, Tier, functions, other_floats};
use crate::eu::alu::{Operand, Operation, Storage};
use crate::eu::group::Group;
use crate::eu::thread::Thread;
use crate::eu::violation::Outcome;

pub fn handler(operation: &Operation, tier: Tier) -> Option<(Form, Staging)> {
    let count = operation.channel_count();
    let (tier, width) = match tier {
        Tier::Reference => return None,
        #[cfg(target_arch = "x86_64")]
        Tier::Avx2(_) if (2..=super::avx2::Detected::MAX_CHANNELS).contains(&count) => (tier, count),
        _ => (Tier::Portable, 1),
    };
    if let Some(handler) = other_floats::handler(operation)
        && !operation.has_side_channel()
        && !matches!(operation.instruction.dst.place.reg(), Some(Reg::Flag(_)))
        && !order_matters(operation, count)
    {
        return Some((Form::new(operation.channels), Staging { handler, operands: [None; 4] }));
    }
    let sources = &operation.sources[..operation.source_count];
    let fits = |operand: &Operand| {
        operand.ty.bytes() <= 4 && operand.ty != Type::HF && !matches!(operand.storage, Storage::Indirect(_))
    };
    let ordinary = sources.iter().chain([&operation.dst]).all(fits)
        && !sources.iter().any(|source| source.ty.is_vector_immediate())
        && operation.misplaced_mask.is_none()
        && operation.write_mask & operation.channels.all == operation.channels.all
        && !operation.channels.combines_flags()
        && !(operation.instruction.condition.is_some()
            && matches!(operation.instruction.dst.place.reg(), Some(Reg::Flag(_))))
        && !operation.has_side_channel()
        && !order_matters(operation, width);
    if !ordinary {
        return None;
    }

    let mut choice = Choice {
        operation,
        tier,
        form: Form::new(operation.channels),
        order: [0, 1, 2],
        operands: operation.sources,
        bias: 0,
    };
    let floats = sources.iter().filter(|source| source.ty.is_float()).count();
    let handler = match floats {
        0 if uses_wide_accumulator(operation) => choice.accumulating(),
        0 => choice.integer(),
        _ if floats == sources.len() => choice.floating(),
        _ => None,
    }?;
    choice.finish(handler)
}

/// Whether some channel reads what an earlier one writes, in another half or another vector of `width` channels.
fn order_matters(operation: &Operation, width: usize) -> bool {
    let count = operation.channel_count();
    let bytes = |operand: &Operand, channel: usize| {
        let start = u32::from(operand.offsets[channel]);
        start..start + operand.ty.bytes()
    };
    let overlap = |a: std::ops::Range<u32>, b: std::ops::Range<u32>| a.start < b.end && b.start < a.end;
    let half = |channel| operation.second_half.is_some_and(|half| channel >= half);
    let conflicts = |source: &Operand, dst: &Operand| {
        let written = bytes(dst, 0).start..bytes(dst, count - 1).end;
        (0..count).filter(|&reader| overlap(bytes(source, reader), written.clone())).any(|reader| {
            let differs = |&writer: &usize| writer / width != reader / width || half(writer) != half(reader);
            (0..reader).filter(differs).any(|writer| overlap(bytes(source, reader), bytes(dst, writer)))
        })
    };
    let in_registers = |operand: &&Operand| !matches!(operand.storage, Storage::Immediate(_) | Storage::Discarded);
    let destinations = || [&operation.dst].into_iter().chain(&operation.accumulator).filter(in_registers);
    let mut sources = operation.sources.iter().chain(&operation.accumulator).filter(in_registers);
    sources.any(|source| destinations().any(|dst| conflicts(source, dst)))
}

fn uses_wide_accumulator(operation: &Operation) -> bool {
    operation.accumulator.is_some() || operation.dst.storage == Storage::IntegerAccumulator
}

fn pattern(operand: &Operand, count: usize) -> Option<Pattern> {
    let strided = |stride: u16| operand.offsets[..count].array_windows().all(|[a, b]| a + stride == *b);
    match operand.storage {
        Storage::Immediate(_) => Some(Pattern::Scalar),
        _ if strided(4) => Some(Pattern::Dwords),
        _ if strided(0) => Some(Pattern::Scalar),
        _ if strided(2) && operand.ty.bytes() == 2 => Some(Pattern::Words),
        _ => None,
    }
}

fn element_bits(ty: Type) -> u32 {
    u32::MAX >> (32 - 8 * ty.bytes())
}

/// Whether an integer source's exact value always fits a signed dword, and whether it fits an unsigned one.
fn range(operand: &Operand) -> (bool, bool) {
    let signed = operand.ty.is_signed_integer();
    match operand.storage {
        Storage::IntegerAccumulator => (false, false),
        _ if operand.negate || operand.abs => (operand.ty.bytes() < 4, false),
        Storage::Immediate(bits) if bits as u32 <= element_bits(operand.ty) >> 1 => (true, true),
        _ => (signed || operand.ty.bytes() < 4, !signed),
    }
}

struct Choice<'a> {
    operation: &'a Operation,
    tier: Tier,
    form: Form,
    operands: [Operand; 3],
    /// Which operand each of the handler's sources is.
    order: [usize; 3],
    /// Added to each source. The sign bit makes a signed comparison an unsigned one.
    bias: u32,
}

fn portable<C: Compute, const REPEATS: bool>(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    compute::run::<C, u32, REPEATS>(step, thread, group)
}

impl Choice<'_> {
    fn with<C: Compute>(&self) -> Option<Handler> {
        match self.tier {
            Tier::Reference => None,
            Tier::Portable if self.form.count == 1 => Some(portable::<C, false>),
            Tier::Portable => Some(portable::<C, true>),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2(detected) => Some(detected.handler::<C>(self.form.count.into())),
        }
    }

    fn compare<Eq: Compute, Ne: Compute, Lt: Compute, Le: Compute>(&mut self) -> Option<Handler> {
        let condition = self.operation.instruction.condition?;
        if matches!(condition, Condition::Gt | Condition::Ge) {
            self.order = [1, 0, 2];
        }
        match condition {
            Condition::Eq => self.with::<Eq>(),
            Condition::Ne => self.with::<Ne>(),
            Condition::Lt | Condition::Gt => self.with::<Lt>(),
            Condition::Le | Condition::Ge => self.with::<Le>(),
            Condition::Overflow | Condition::Unordered => None,
        }
    }

    /// What turns the first two sources into signed dwords in the same order, if anything does.
    fn ordering_flip(&self) -> Option<u32> {
        match (range(&self.operands[0]), range(&self.operands[1])) {
            ((true, _), (true, _)) => Some(0),
            ((_, true), (_, true)) => Some(SIGN),
            _ => None,
        }
    }

    /// Applies Gen7's use of only the low word of src1.
    fn narrow_multiplier(&mut self) -> Option<()> {
        let multiplier = &mut self.operands[1];
        if self.operation.device.errata.multiply_truncates_src1 && multiplier.ty.bytes() == 4 {
            multiplier.ty = (!multiplier.negate && !multiplier.abs).then_some(Type::UW)?;
        }
        Some(())
    }

    fn integer(&mut self) -> Option<Handler> {
        let instruction = &self.operation.instruction;
        let (fits_signed, fits_unsigned) = range(&self.operands[0]);
        if instruction.saturate {
            return None;
        }
        match (instruction.opcode, instruction.condition) {
            (Opcode::Cmp, _) => {
                self.bias = self.ordering_flip()?;
                return self.compare::<Equal, NotEqual, Less, LessOrEqual>();
            }
            (Opcode::Mov, None) if instruction.dst.ty.is_float() && fits_signed => return self.with::<SignedToFloat>(),
            (Opcode::Mov, None) if instruction.dst.ty.is_float() && fits_unsigned => {
                return self.with::<UnsignedToFloat>();
            }
            _ if instruction.dst.ty.is_float() => return None,
            (_, Some(Condition::Overflow | Condition::Unordered)) => return None,
            (Opcode::Sel, None) => return self.with::<Select>(),
            (Opcode::Sel, Some(condition)) if instruction.predicate.is_none() => {
                self.operands[2].storage = Storage::Immediate(self.ordering_flip()?.into());
                return match condition {
                    Condition::Lt | Condition::Le => self.with::<Minimum>(),
                    Condition::Gt | Condition::Ge => self.with::<Maximum>(),
                    _ => None,
                };
            }
            _ => self.form.condition = instruction.condition,
        }
        match instruction.opcode {
            Opcode::Mov if instruction.src[0] == instruction.src[0].absolute() => {
                self.operands[0].abs = false;
                self.with::<Absolute>().filter(|_| range(&self.operands[0]).0)
            }
            Opcode::Mov => self.with::<Move>(),
            Opcode::Not => {
                self.operands[1].storage = Storage::Immediate(u32::MAX.into());
                self.with::<Xor>()
            }
            Opcode::And => self.with::<And>(),
            Opcode::Or => self.with::<Or>(),
            Opcode::Xor => self.with::<Xor>(),
            Opcode::Add => self.with::<Add>(),
            Opcode::Mul => self.narrow_multiplier().and(self.with::<Multiply>()),
            Opcode::Mad => self.with::<MultiplyAdd>(),
            Opcode::Shl => self.with::<ShiftLeft>(),
            Opcode::Shr | Opcode::Asr if fits_unsigned => self.with::<ShiftRight>(),
            Opcode::Shr if fits_signed && instruction.execution_bytes() == 4 => self.with::<ShiftRight>(),
            Opcode::Asr if fits_signed => self.with::<ShiftRightSigned>(),
            opcode => {
                let ty = self.operands[0].ty;
                let dwords = self.operands[..self.operation.source_count]
                    .iter()
                    .all(|source| (source.ty, source.ty.bytes()) == (ty, 4) && range(source) != (false, false));
                let function = functions::integer(opcode, instruction.math_function(), ty.is_signed_integer());
                self.form.function = Some((function.filter(|_| dwords)?, self.operation.device));
                self.with::<IntegerFunction>()
            }
        }
    }

    fn accumulating(&mut self) -> Option<Handler> {
        let (operation, instruction) = (self.operation, &self.operation.instruction);
        let explicit = operation.dst.storage == Storage::IntegerAccumulator;
        let accumulator = operation.accumulator.as_ref().unwrap_or(&operation.dst);
        let plain = |source: &Operand| !source.negate && source.storage != Storage::IntegerAccumulator;
        let ordinary = matches!(operation.dst.ty, Type::D | Type::UD)
            && explicit != operation.accumulator.is_some()
            && pattern(accumulator, operation.channel_count()) == Some(Pattern::Dwords)
            && self.operands.iter().all(plain)
            && !instruction.saturate
            && instruction.condition.is_none();
        if !ordinary {
            return None;
        }
        if instruction.opcode == Opcode::Mul {
            self.narrow_multiplier()?;
        }
        self.form.accumulator = accumulator.offsets[0];
        self.form.signed_factors = [0, 1].map(|index| self.operands[index].ty.is_signed_integer());
        match instruction.opcode {
            Opcode::Mul => self.with::<MultiplyToAccumulator>(),
            Opcode::Addc if !explicit => self.with::<AddWithCarry>(),
            Opcode::Subb if !explicit => self.with::<SubtractWithBorrow>(),
            Opcode::Mach if instruction.acc_write => self.with::<MultiplyHigh>(),
            Opcode::Mach if operation.device.has_mach_low => self.with::<MultiplyLow>(),
            _ => None,
        }
    }

    fn floating(&mut self) -> Option<Handler> {
        let (operation, instruction) = (self.operation, &self.operation.instruction);
        if instruction.acc_write || operation.dst.storage == Storage::IntegerAccumulator {
            return None;
        }
        self.form.saturate = instruction.saturate;
        match (instruction.opcode, instruction.condition) {
            (Opcode::Cmp, _) => self.compare::<FloatEqual, FloatNotEqual, FloatLess, FloatLessOrEqual>(),
            (Opcode::Mov, None) if instruction.dst.ty == Type::D => self.with::<FloatToSigned>(),
            _ if instruction.dst.ty != Type::F => None,
            (Opcode::Add, None) => self.with::<FloatAdd>(),
            (Opcode::Mul, None) => self.with::<FloatMultiply>(),
            (Opcode::Mad, None) => self.with::<FloatMultiplyAdd>(),
            (Opcode::Mac, None) => {
                (self.operands[2], self.order) = (operation.accumulator?, [2, 0, 1]);
                self.with::<FloatMultiplyAdd>()
            }
            (opcode, None) if let Some(function) = functions::single(opcode, instruction.math_function()) => {
                self.form.function = Some((function, operation.device));
                self.with::<FloatFunction>()
            }
            _ if instruction.saturate => None,
            (Opcode::Mov, None) if instruction.src[0].has_modifier() => self.with::<FloatMove>(),
            (Opcode::Mov, None) => self.with::<Move>(),
            (Opcode::Sel, None) => self.with::<Select>(),
            (Opcode::Sel, Some(Condition::Lt)) if instruction.predicate.is_none() => self.with::<FloatMinimum>(),
            (Opcode::Sel, Some(Condition::Ge)) if instruction.predicate.is_none() => self.with::<FloatMaximum>(),
            _ => None,
        }
    }

    fn source(&self, operand: &Operand, (pattern, offset): (Pattern, u16)) -> Option<Source> {
        let bits = element_bits(operand.ty);
        let (keep, flip, bias) = if operand.ty.is_float() {
            (if operand.abs { !SIGN } else { bits }, if operand.negate { SIGN } else { 0 }, 0)
        } else {
            // With `sign` as the element's top bit, `(x ^ sign) - sign` extends it.
            let sign = if operand.ty.is_signed_integer() && bits != u32::MAX { bits ^ bits >> 1 } else { 0 };
            let inverts = self.operation.instruction.opcode.is_logic() && self.operation.device.has_logic_not_modifier;
            let narrow_accumulator = operand.storage == Storage::IntegerAccumulator && operand.ty.bytes() < 4;
            match operand.negate {
                _ if operand.abs || narrow_accumulator => return None,
                false => (bits, sign, sign.wrapping_neg()),
                true => (bits, !sign, sign + u32::from(!inverts)),
            }
        };
        let bias = bias.wrapping_add(self.bias);
        let plain = (pattern, keep, flip, bias) == (Pattern::Dwords, u32::MAX, 0, 0);
        let source = Source { pattern, plain, offset, keep, flip, bias };
        Some(if let Storage::Immediate(value) = operand.storage {
            Source::constant(source.adjust(value as u32))
        } else {
            source
        })
    }

    fn finish(mut self, handler: Handler) -> Option<(Form, Staging)> {
        let mut staging = Staging { handler, operands: [None; 4] };
        let mut place = |index: usize, operand: &Operand| match pattern(operand, self.operation.channel_count()) {
            Some(pattern) => (pattern, operand.offsets[0]),
            None => {
                staging.operands[index] = Some(operand.offsets);
                (Pattern::Dwords, staging::offset(index) as u16)
            }
        };
        for (index, operand) in self.order.map(|index| &self.operands[index]).into_iter().enumerate() {
            self.form.sources[index] = self.source(operand, place(index, operand))?;
        }
        let dst = &self.operation.dst;
        // The handlers that may write the integer accumulator do so themselves.
        let (pattern, offset) =
            if dst.storage == Storage::Direct { place(staging::DESTINATION, dst) } else { (Pattern::Scalar, 0) };
        self.form.sink = Sink { pattern, offset, bits: element_bits(dst.ty) };
        self.form.signed_result = dst.ty.is_signed_integer();
        Some((self.form, staging))
    }
}
