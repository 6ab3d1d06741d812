//! Instructions on doubles, and conversions of halves. They go channel by channel, on the host's own arithmetic.

use cruller_isa::inst::{Condition, Opcode, Type};
use half::f16;

use super::{Handler, Step, Work, reference};
use crate::eu::alu::{Operand, Operation, Storage};
use crate::eu::float::{Format, Rounding};
use crate::eu::group::Group;
use crate::eu::lanes::each_lane;
use crate::eu::thread::{Registers, Thread};
use crate::eu::violation::Outcome;

/// The most channels of any legal instruction here.
const CHANNELS: usize = 16;

/// From the bits of the sources, after their modifiers, and the predicate. A comparison gives all ones or zeros.
trait Channel {
    const SOURCES: usize;

    fn compute(sources: [u64; 3], predicate: bool) -> u64;
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn truth(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

/// The first source, unless only it is a NaN.
fn extremum(a: u64, b: u64, first_wins: bool) -> u64 {
    if first_wins || double(b).is_nan() && !double(a).is_nan() { a } else { b }
}

macro_rules! channels {
    ($($name:ident |$predicate:pat_param, $($source:ident),+| $body:expr;)*) => {$(
        struct $name;

        impl Channel for $name {
            const SOURCES: usize = [$(stringify!($source)),+].len();

            #[inline(always)]
            fn compute([$($source,)+ ..]: [u64; 3], $predicate: bool) -> u64 {
                $body
            }
        }
    )*};
}

channels! {
    Move |_, a| a;
    Select |predicate, a, b| if predicate { a } else { b };
    Add |_, a, b| Format::Double.bits(double(a) + double(b));
    Multiply |_, a, b| Format::Double.bits(double(a) * double(b));
    MultiplyAdd |_, a, b, c| Format::Double.bits(double(b).mul_add(double(c), double(a)));
    Minimum |_, a, b| extremum(a, b, double(a) < double(b));
    Maximum |_, a, b| extremum(a, b, double(a) >= double(b));
    Equal |_, a, b| truth(double(a) == double(b));
    NotEqual |_, a, b| truth(double(a) != double(b));
    Less |_, a, b| truth(double(a) < double(b));
    LessOrEqual |_, a, b| truth(double(a) <= double(b));
    Greater |_, a, b| truth(double(a) > double(b));
    GreaterOrEqual |_, a, b| truth(double(a) >= double(b));
    SingleToDouble |_, a| Format::Double.bits(single(a).into());
    DoubleToSingle |_, a| Format::Single.bits(double(a));
    SignedToDouble |_, a| f64::from(a as i32).to_bits();
    UnsignedToDouble |_, a| f64::from(a as u32).to_bits();
    DoubleToSigned |_, a| double(a) as i32 as u64;
    DoubleToUnsigned |_, a| (double(a) as u32).into();
    SingleToUnsigned |_, a| (single(a) as u32).into();
    HalfToSingle |_, a| Format::Single.bits(f16::from_bits(a as u16).into());
    SingleToHalf |_, a| if single(a).is_nan() { Format::Half.bits(f64::NAN) } else { f16::from_f32(single(a)).to_bits().into() };
}

/// It reads all sources before it writes, so the instruction's halves must not depend on each other.
pub fn handler(operation: &Operation) -> Option<Handler> {
    use {Opcode::*, Type::*};
    let (instruction, sources) = (&operation.instruction, &operation.sources[..operation.source_count]);
    let is_plain = |source: &Operand| {
        matches!(source.storage, Storage::Direct | Storage::Immediate(_))
            && source.ty == sources[0].ty
            && (source.ty.is_float() || !source.negate && !source.abs)
    };
    let ordinary = sources.iter().all(is_plain)
        && matches!(operation.dst.storage, Storage::Direct | Storage::Discarded)
        && operation.channel_count() <= CHANNELS
        && operation.accumulator.is_none()
        && !operation.pads_with_junk
        && !instruction.saturate;
    let truncates = operation.device.errata.double_to_float_truncates;
    let opcode = if ordinary { instruction.opcode } else { return None };
    Some(match (opcode, instruction.condition, sources.first()?.ty, operation.dst.ty) {
        (Mov, None, DF, DF) => run::<Move>,
        (Sel, None, DF, DF) => run::<Select>,
        (Opcode::Add, None, DF, DF) => run::<self::Add>,
        (Mul, None, DF, DF) => run::<Multiply>,
        (Mad, None, DF, DF) => run::<MultiplyAdd>,
        (Sel, Some(Condition::Lt), DF, DF) if instruction.predicate.is_none() => run::<Minimum>,
        (Sel, Some(Condition::Ge), DF, DF) if instruction.predicate.is_none() => run::<Maximum>,
        (Cmp, Some(Condition::Eq), DF, _) => run::<Equal>,
        (Cmp, Some(Condition::Ne), DF, _) => run::<NotEqual>,
        (Cmp, Some(Condition::Lt), DF, _) => run::<Less>,
        (Cmp, Some(Condition::Le), DF, _) => run::<LessOrEqual>,
        (Cmp, Some(Condition::Gt), DF, _) => run::<Greater>,
        (Cmp, Some(Condition::Ge), DF, _) => run::<GreaterOrEqual>,
        (Mov, None, F, DF) => run::<SingleToDouble>,
        (Mov, None, DF, F) if !truncates => run::<DoubleToSingle>,
        (Mov, None, D, DF) => run::<SignedToDouble>,
        (Mov, None, UD, DF) => run::<UnsignedToDouble>,
        (Mov, None, DF, D) => run::<DoubleToSigned>,
        (Mov, None, DF, UD) => run::<DoubleToUnsigned>,
        (Mov, None, F, UD) => run::<SingleToUnsigned>,
        (Mov | F16to32, None, HF, F) => run::<HalfToSingle>,
        (Mov, None, F, HF) => run::<SingleToHalf>,
        _ => return None,
    })
}

#[inline(always)]
fn read(source: &Operand, registers: &Registers, count: usize) -> [u64; CHANNELS] {
    let mut values = [0; CHANNELS];
    let channels = values.iter_mut().zip(&source.offsets[..count]);
    match (source.storage, source.ty.bytes()) {
        (Storage::Immediate(bits), _) => channels.for_each(|(value, _)| *value = bits),
        (_, 8) => channels.for_each(|(value, &offset)| *value = registers.get(offset.into(), 8)),
        (_, bytes) => channels.for_each(|(value, &offset)| *value = registers.get(offset.into(), bytes)),
    }
    if source.negate || source.abs {
        let sign = 1 << (8 * source.ty.bytes() - 1);
        values = values.map(|bits| (bits & !(u64::from(source.abs) * sign)) ^ (u64::from(source.negate) * sign));
    }
    values
}

fn run<C: Channel>(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    let mode = thread.float_mode;
    let Work::Compute(operation) = &step.work else { return reference(step, thread, group) };
    if mode.rounding != Rounding::NearestEven || mode.flush_double && operation.sources[0].ty == Type::DF {
        return reference(step, thread, group);
    }
    let (enabled, predicate) = (operation.enabled(thread), operation.channels.predicate(&thread.registers));
    let (registers, dst) = (&mut thread.registers, &operation.dst);
    let mut sources = [[0; CHANNELS]; 3];
    for (values, source) in sources.iter_mut().zip(&operation.sources).take(C::SOURCES) {
        *values = read(source, registers, step.form.count.into());
    }
    let (bytes, mut flags) = (dst.ty.bytes(), 0);
    for channel in each_lane(enabled) {
        let value = C::compute(sources.each_ref().map(|values| values[channel]), predicate >> channel & 1 != 0);
        flags |= (value as u32 & 1) << channel;
        if dst.storage == Storage::Direct {
            registers.set(dst.offsets[channel].into(), bytes, value);
        }
    }
    if operation.instruction.opcode == Opcode::Cmp {
        operation.channels.set_flags(registers, enabled, flags);
    }
    Ok(())
}
