//! The tuned instructions, each written once for any [`Vector`].

use cruller_isa::inst::Condition;

use super::form::{Form, store_masked};
use super::vector::{SIGN, Vector};
use super::{Step, reference};
use crate::eu::float::{Rounding, SINGLE_NAN};
use crate::eu::group::Group;
use crate::eu::thread::{Registers, Thread, layout};
use crate::eu::violation::Outcome;

/// What happens around an instruction's own arithmetic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Bits in, bits out.
    Integer,
    /// The same, but the predicate chooses a source and disables nothing.
    Select,
    /// The result goes to the flag too.
    Compare,
    /// The same, of floats.
    FloatCompare,
    /// Floats in, one of them out.
    FloatChoice,
    /// Floats in, a rounded float out.
    FloatArithmetic,
    /// Integers in, a rounded float out.
    ToFloat,
}

/// One vector of channels at work.
pub struct Slice<'a, V> {
    sources: [V; 3],
    predicate: u32,
    enabled: u32,
    form: &'a Form,
    registers: &'a mut Registers,
    /// The register offset of these channels in the accumulator.
    accumulator: usize,
}

pub trait Compute {
    const CLASS: Class;
    const SOURCES: usize;

    fn compute<V: Vector>(slice: &mut Slice<V>) -> V;
}

/// Without `REPEATS`, one vector holds all of the instruction's channels.
#[inline(always)]
pub fn run<C: Compute, V: Vector, const REPEATS: bool>(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    let form = &step.form;
    let rounds = matches!(C::CLASS, Class::FloatArithmetic | Class::ToFloat);
    if rounds && thread.float_mode.rounding != Rounding::NearestEven {
        return reference(step, thread, group);
    }
    let reads_floats = matches!(C::CLASS, Class::FloatCompare | Class::FloatChoice | Class::FloatArithmetic);
    let flushes = reads_floats && thread.float_mode.flush_single;
    let predicate = form.channels.own_predicate(&thread.registers);
    let enabled = form.channels.executing(thread) & if C::CLASS == Class::Select { u32::MAX } else { predicate };
    let registers = &mut thread.registers;
    let compares = matches!(C::CLASS, Class::Compare | Class::FloatCompare);
    let tests = C::CLASS == Class::Integer && form.condition.is_some();

    let mut flags = 0;
    let mut first = 0;
    while first < if REPEATS { form.count.into() } else { 1 } {
        let mut sources = [V::splat(0); 3];
        sources[0] = read(form, 0, registers, first, flushes);
        if C::SOURCES > 1 {
            sources[1] = read(form, 1, registers, first, flushes);
        }
        if C::SOURCES > 2 {
            sources[2] = read(form, 2, registers, first, flushes);
        }
        let accumulator = usize::from(form.accumulator) + 4 * first;
        let mut value = C::compute(&mut Slice {
            sources,
            predicate: predicate >> first,
            enabled: enabled >> first,
            form,
            registers,
            accumulator,
        });
        if C::CLASS == Class::FloatArithmetic {
            value = value.float_equal(value).select(if flushes { flush(value) } else { value }, V::splat(SINGLE_NAN));
            if form.saturate {
                value = saturate(value);
            }
        }
        if compares || tests {
            flags |= if compares { value } else { test(form, value) }.to_bits() << first;
        }
        form.sink.write(value, registers, first, enabled >> first);
        first += V::CHANNELS;
    }
    if compares || tests {
        form.channels.set_flags(registers, enabled, flags);
    }
    Ok(())
}

#[inline(always)]
fn read<V: Vector>(form: &Form, index: usize, registers: &Registers, first: usize, flushes: bool) -> V {
    let value = form.sources[index].read(registers, first);
    if flushes { flush(value) } else { value }
}

#[inline(always)]
fn flush<V: Vector>(value: V) -> V {
    let denormal = value.and(V::splat(0x7f80_0000)).equal(V::splat(0));
    value.and(denormal.not().or(V::splat(SIGN)))
}

#[inline(always)]
fn saturate<V: Vector>(value: V) -> V {
    let one = V::splat(1f32.to_bits());
    value.float_less(one).select(value, one).and(V::splat(0).float_less(value))
}

/// The conditional modifier of an integer result.
#[inline(always)]
fn test<V: Vector>(form: &Form, value: V) -> V {
    let bits = form.sink.bits;
    let zero = value.and(V::splat(bits)).equal(V::splat(0));
    let sign = if form.signed_result { bits ^ bits >> 1 } else { 0 };
    let not_negative = value.and(V::splat(sign)).equal(V::splat(0));
    match form.condition {
        Some(Condition::Eq) => zero,
        Some(Condition::Ge) => not_negative,
        Some(Condition::Lt) => not_negative.not(),
        Some(Condition::Gt) => not_negative.and(zero.not()),
        Some(Condition::Le) => not_negative.not().or(zero),
        _ => zero.not(),
    }
}

/// Where only `b` is a NaN.
#[inline(always)]
fn second_is_nan<V: Vector>(a: V, b: V) -> V {
    b.float_equal(b).not().and(a.float_equal(a))
}

impl<V: Vector> Slice<'_, V> {
    const HIGH: usize = layout::ACCUMULATOR_HIGH - layout::ACCUMULATOR;

    #[inline(always)]
    fn call(&self, a: V, b: V) -> V {
        let Some((function, device)) = self.form.function else { return a };
        a.map(b, &|a, b| function(device, a, b))
    }

    /// The low and high dwords of `a * b`.
    #[inline(always)]
    fn product(&self, a: V, b: V) -> (V, V) {
        let mut high = a.mul_high_unsigned(b);
        if self.form.signed_factors[0] {
            high = high.sub(a.is_negative().and(b));
        }
        if self.form.signed_factors[1] {
            high = high.sub(b.is_negative().and(a));
        }
        (a.mul(b), high)
    }

    /// What `mach` computes.
    #[inline(always)]
    fn completed_product(&self, a: V, b: V) -> (V, V) {
        let (low, high) = self.product(a, b.and(V::splat(0xffff_0000)));
        let sum = low.add(V::load(self.registers, self.accumulator));
        (sum, high.add(V::load(self.registers, self.accumulator + Self::HIGH)).sub(low.greater_unsigned(sum)))
    }

    #[inline(always)]
    fn accumulate(&mut self, (low, high): (V, V)) -> (V, V) {
        let bits = self.form.sink.bits;
        store_masked(low, self.registers, self.accumulator, self.enabled, bits);
        store_masked(high, self.registers, self.accumulator + Self::HIGH, self.enabled, bits);
        (low, high)
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident: $class:ident |$slice:pat_param, $($source:ident),+| $body:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Compute for $name {
            const CLASS: Class = Class::$class;
            const SOURCES: usize = [$(stringify!($source)),+].len();

            #[inline(always)]
            fn compute<V: Vector>(slice: &mut Slice<V>) -> V {
                let [$($source,)+ ..] = slice.sources;
                let $slice = slice;
                $body
            }
        }
    )*};
}

instructions! {
    Move: Integer |_, a| a;
    Select: Select |slice, a, b| V::from_bits(slice.predicate).select(a, b);
    And: Integer |_, a, b| a.and(b);
    Or: Integer |_, a, b| a.or(b);
    Xor: Integer |_, a, b| a.xor(b);
    Add: Integer |_, a, b| a.add(b);
    Multiply: Integer |_, a, b| a.mul(b);
    MultiplyAdd: Integer |_, a, b, c| b.mul(c).add(a);
    ShiftLeft: Integer |_, a, b| a.shl(b.and(V::splat(31)));
    ShiftRight: Integer |_, a, b| a.shr(b.and(V::splat(31)));
    ShiftRightSigned: Integer |_, a, b| a.shr_signed(b.and(V::splat(31)));
    /// This and the next take a third source that flips the sign bit of unsigned values.
    Minimum: Integer |_, a, b, flip| a.xor(flip).greater_signed(b.xor(flip)).select(b, a);
    Maximum: Integer |_, a, b, flip| a.xor(flip).greater_signed(b.xor(flip)).select(a, b);

    Absolute: Integer |_, a| a.xor(a.is_negative()).sub(a.is_negative());
    IntegerFunction: Integer |slice, a, b| slice.call(a, b);

    Equal: Compare |_, a, b| a.equal(b);
    NotEqual: Compare |_, a, b| a.equal(b).not();
    Less: Compare |_, a, b| b.greater_signed(a);
    LessOrEqual: Compare |_, a, b| a.greater_signed(b).not();

    AddWithCarry: Integer |slice, a, b| {
        slice.accumulate((a.greater_unsigned(a.add(b)).and(V::splat(1)), V::splat(0)));
        a.add(b)
    };
    SubtractWithBorrow: Integer |slice, a, b| {
        slice.accumulate((b.greater_unsigned(a).and(V::splat(1)), V::splat(0)));
        a.sub(b)
    };
    MultiplyToAccumulator: Integer |slice, a, b| slice.accumulate(slice.product(a, b)).0;
    MultiplyHigh: Integer |slice, a, b| slice.accumulate(slice.completed_product(a, b)).1;
    MultiplyLow: Integer |slice, a, b| slice.completed_product(a, b).0;

    FloatAdd: FloatArithmetic |_, a, b| a.float_add(b);
    FloatMultiply: FloatArithmetic |_, a, b| a.float_mul(b);
    FloatMultiplyAdd: FloatArithmetic |_, a, b, c| b.float_fused(c, a);
    FloatFunction: FloatArithmetic |slice, a, b| slice.call(a, b);
    FloatMove: FloatChoice |_, a| a;
    FloatMinimum: FloatChoice |_, a, b| a.float_less(b).or(second_is_nan(a, b)).select(a, b);
    FloatMaximum: FloatChoice |_, a, b| b.float_less_or_equal(a).or(second_is_nan(a, b)).select(a, b);
    FloatEqual: FloatCompare |_, a, b| a.float_equal(b);
    FloatNotEqual: FloatCompare |_, a, b| a.float_equal(b).not();
    FloatLess: FloatCompare |_, a, b| a.float_less(b);
    FloatLessOrEqual: FloatCompare |_, a, b| a.float_less_or_equal(b);

    SignedToFloat: ToFloat |_, a| a.signed_to_float();
    /// Both halves convert exactly, so the sum is rounded once.
    UnsignedToFloat: ToFloat |_, a| {
        let (high, low) = (a.shr(V::splat(16)).signed_to_float(), a.and(V::splat(0xffff)).signed_to_float());
        high.float_mul(V::splat(65536f32.to_bits())).float_add(low)
    };
    FloatToSigned: Integer |_, a| {
        let inside = a.and(V::splat(!SIGN)).float_less(V::splat(2147483648f32.to_bits()));
        inside.select(a.float_to_signed(), a.is_negative().xor(V::splat(!SIGN)).and(a.float_equal(a)))
    };
}
