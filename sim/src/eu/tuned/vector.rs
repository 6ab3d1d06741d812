//! What the handlers need from the host: a few operations on several dwords at once.

use crate::eu::thread::Registers;

pub const SIGN: u32 = 1 << 31;

/// Dwords, one for each channel. A comparison gives all ones or all zeros in each; shift counts are below 32.
pub trait Vector: Copy {
    const CHANNELS: usize;

    fn splat(value: u32) -> Self;
    fn load(registers: &Registers, offset: usize) -> Self;
    fn store(self, registers: &mut Registers, offset: usize);
    /// Packed words, zero-extended.
    fn load_words(registers: &Registers, offset: usize) -> Self;
    /// Each dword must fit a word.
    fn store_words(self, registers: &mut Registers, offset: usize);
    /// All ones where the channel's bit is set.
    fn from_bits(bits: u32) -> Self;
    /// The sign of each channel.
    fn to_bits(self) -> u32;
    fn map(self, other: Self, function: &impl Fn(u32, u32) -> u32) -> Self;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn mul_high_unsigned(self, other: Self) -> Self;
    fn shl(self, count: Self) -> Self;
    fn shr(self, count: Self) -> Self;
    fn shr_signed(self, count: Self) -> Self;
    fn equal(self, other: Self) -> Self;
    fn greater_signed(self, other: Self) -> Self;

    fn float_add(self, other: Self) -> Self;
    fn float_mul(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once.
    fn float_fused(self, factor: Self, addend: Self) -> Self;
    fn float_equal(self, other: Self) -> Self;
    fn float_less(self, other: Self) -> Self;
    fn float_less_or_equal(self, other: Self) -> Self;
    fn signed_to_float(self) -> Self;
    /// Truncates. The result is unspecified for a value outside the range.
    fn float_to_signed(self) -> Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.xor(Self::splat(u32::MAX))
    }

    /// The bits of `set` where `self` has ones, and of `clear` elsewhere.
    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        set.xor(clear).and(self).xor(clear)
    }

    #[inline(always)]
    fn is_negative(self) -> Self {
        Self::splat(0).greater_signed(self)
    }

    #[inline(always)]
    fn greater_unsigned(self, other: Self) -> Self {
        self.xor(Self::splat(SIGN)).greater_signed(other.xor(Self::splat(SIGN)))
    }
}

macro_rules! scalar_methods {
    ($($name:ident($a:ident, $b:ident) $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $body
        }
    )*};
}

fn all_if(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

/// One channel at a time: for scalar instructions, and for all of them on a CPU with no vector handlers.
impl Vector for u32 {
    const CHANNELS: usize = 1;

    #[inline(always)]
    fn splat(value: u32) -> Self {
        value
    }

    #[inline(always)]
    fn load(registers: &Registers, offset: usize) -> Self {
        registers.dword(offset)
    }

    #[inline(always)]
    fn store(self, registers: &mut Registers, offset: usize) {
        registers.set_dword(offset, self);
    }

    #[inline(always)]
    fn load_words(registers: &Registers, offset: usize) -> Self {
        registers.get(offset, 2) as u32
    }

    #[inline(always)]
    fn store_words(self, registers: &mut Registers, offset: usize) {
        registers.set(offset, 2, self.into());
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        all_if(bits & 1 != 0)
    }

    #[inline(always)]
    fn to_bits(self) -> u32 {
        self >> 31
    }

    #[inline(always)]
    fn map(self, other: Self, function: &impl Fn(u32, u32) -> u32) -> Self {
        function(self, other)
    }

    scalar_methods! {
        and(a, b) a & b;
        or(a, b) a | b;
        xor(a, b) a ^ b;
        add(a, b) a.wrapping_add(b);
        sub(a, b) a.wrapping_sub(b);
        mul(a, b) a.wrapping_mul(b);
        mul_high_unsigned(a, b) ((u64::from(a) * u64::from(b)) >> 32) as u32;
        shl(a, b) a << b;
        shr(a, b) a >> b;
        shr_signed(a, b) (a as i32 >> b) as u32;
        equal(a, b) all_if(a == b);
        greater_signed(a, b) all_if(a as i32 > b as i32);
        float_add(a, b) (f32::from_bits(a) + f32::from_bits(b)).to_bits();
        float_mul(a, b) (f32::from_bits(a) * f32::from_bits(b)).to_bits();
        float_equal(a, b) all_if(f32::from_bits(a) == f32::from_bits(b));
        float_less(a, b) all_if(f32::from_bits(a) < f32::from_bits(b));
        float_less_or_equal(a, b) all_if(f32::from_bits(a) <= f32::from_bits(b));
    }

    #[inline(always)]
    fn float_fused(self, factor: Self, addend: Self) -> Self {
        f32::from_bits(self).mul_add(f32::from_bits(factor), f32::from_bits(addend)).to_bits()
    }

    #[inline(always)]
    fn signed_to_float(self) -> Self {
        (self as i32 as f32).to_bits()
    }

    #[inline(always)]
    fn float_to_signed(self) -> Self {
        f32::from_bits(self) as i32 as u32
    }
}

/// Two vectors side by side, so that a SIMD16 instruction looks at its operands' patterns once.
#[derive(Clone, Copy)]
pub struct Pair<V>(V, V);

macro_rules! paired_methods {
    ($($name:ident($($other:ident),*))*) => {$(
        #[inline(always)]
        fn $name(self, $($other: Self),*) -> Self {
            Self(self.0.$name($($other.0),*), self.1.$name($($other.1),*))
        }
    )*};
}

impl<V: Vector> Vector for Pair<V> {
    const CHANNELS: usize = 2 * V::CHANNELS;

    #[inline(always)]
    fn splat(value: u32) -> Self {
        Self(V::splat(value), V::splat(value))
    }

    #[inline(always)]
    fn load(registers: &Registers, offset: usize) -> Self {
        let second = V::load(registers, offset + 4 * V::CHANNELS);
        Self(V::load(registers, offset), second)
    }

    #[inline(always)]
    fn store(self, registers: &mut Registers, offset: usize) {
        self.1.store(registers, offset + 4 * V::CHANNELS);
        self.0.store(registers, offset);
    }

    #[inline(always)]
    fn load_words(registers: &Registers, offset: usize) -> Self {
        Self(V::load_words(registers, offset), V::load_words(registers, offset + 2 * V::CHANNELS))
    }

    #[inline(always)]
    fn store_words(self, registers: &mut Registers, offset: usize) {
        self.0.store_words(registers, offset);
        self.1.store_words(registers, offset + 2 * V::CHANNELS);
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        Self(V::from_bits(bits), V::from_bits(bits >> V::CHANNELS))
    }

    #[inline(always)]
    fn to_bits(self) -> u32 {
        self.0.to_bits() | self.1.to_bits() << V::CHANNELS
    }

    #[inline(always)]
    fn map(self, other: Self, function: &impl Fn(u32, u32) -> u32) -> Self {
        Self(self.0.map(other.0, function), self.1.map(other.1, function))
    }

    paired_methods! {
        and(b) or(b) xor(b) add(b) sub(b) mul(b) mul_high_unsigned(b) shl(b) shr(b) shr_signed(b)
        equal(b) greater_signed(b) float_add(b) float_mul(b) float_fused(b, c)
        float_equal(b) float_less(b) float_less_or_equal(b) signed_to_float() float_to_signed()
    }
}
