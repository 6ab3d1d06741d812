//! An instruction's operands reduced to a few patterns of dwords, and how a vector of channels moves through them.

use cruller_isa::Device;
use cruller_isa::inst::Condition;

use super::functions::Function;
use super::vector::Vector;
use crate::eu::channels::Channels;
use crate::eu::thread::Registers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// An element in each dword, from the element's own offset on.
    Dwords,
    /// One element for all channels. A destination of this pattern keeps nothing.
    Scalar,
    /// Packed words.
    Words,
}

/// A source is `(loaded & keep ^ flip) + bias`, which covers extension, every modifier but an integer's absolute value,
/// and a constant.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub pattern: Pattern,
    /// Whole dwords, used as they are.
    pub plain: bool,
    pub offset: u16,
    pub keep: u32,
    pub flip: u32,
    pub bias: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Sink {
    pub pattern: Pattern,
    pub offset: u16,
    /// The bits of a dword that an element has.
    pub bits: u32,
}

#[derive(Clone, Debug)]
pub struct Form {
    pub channels: Channels,
    pub count: u8,
    pub sources: [Source; 3],
    pub sink: Sink,
    pub signed_result: bool,
    /// Clamps a float result to [0, 1].
    pub saturate: bool,
    /// Tests an integer result against zero.
    pub condition: Option<Condition>,
    /// The register offset of the accumulator's low dwords.
    pub accumulator: u16,
    /// Whether each factor of a 64-bit product is signed.
    pub signed_factors: [bool; 2],
    pub function: Option<(Function, Device)>,
}

impl Source {
    pub fn constant(value: u32) -> Self {
        Self { pattern: Pattern::Scalar, plain: false, offset: 0, keep: 0, flip: 0, bias: value }
    }

    /// The channels from `first` on.
    #[inline(always)]
    pub fn read<V: Vector>(&self, registers: &Registers, first: usize) -> V {
        let offset = usize::from(self.offset);
        if self.plain {
            return V::load(registers, offset + 4 * first);
        }
        let loaded = match self.pattern {
            Pattern::Scalar => return V::splat(self.adjust(registers.dword(offset))),
            Pattern::Dwords => V::load(registers, offset + 4 * first),
            Pattern::Words => V::load_words(registers, offset + 2 * first),
        };
        self.adjust(loaded)
    }

    #[inline(always)]
    pub fn adjust<V: Vector>(&self, loaded: V) -> V {
        loaded.and(V::splat(self.keep)).xor(V::splat(self.flip)).add(V::splat(self.bias))
    }
}

impl Sink {
    /// Writes the channels from `first` on whose bits are set in `enabled`, counted from `first` too.
    #[inline(always)]
    pub fn write<V: Vector>(&self, value: V, registers: &mut Registers, first: usize, enabled: u32) {
        let offset = usize::from(self.offset);
        match self.pattern {
            Pattern::Dwords => store_masked(value, registers, offset + 4 * first, enabled, self.bits),
            Pattern::Words => {
                let old = V::load_words(registers, offset + 2 * first);
                let merged = V::from_bits(enabled).and(V::splat(self.bits)).select(value, old);
                merged.store_words(registers, offset + 2 * first);
            }
            Pattern::Scalar => {}
        }
    }
}

impl Form {
    pub fn new(channels: Channels) -> Self {
        Self {
            channels,
            count: channels.all.count_ones() as u8,
            sources: [Source::constant(0); 3],
            sink: Sink { pattern: Pattern::Scalar, offset: 0, bits: u32::MAX },
            signed_result: false,
            saturate: false,
            condition: None,
            accumulator: 0,
            signed_factors: [false; 2],
            function: None,
        }
    }
}

/// Replaces `bits` of each enabled dword.
///
/// Masking with `bits` also keeps the compiler from making this a masked store, which is slow on AMD's CPUs.
#[inline(always)]
pub fn store_masked<V: Vector>(value: V, registers: &mut Registers, offset: usize, enabled: u32, bits: u32) {
    let all = (1 << V::CHANNELS) - 1;
    let whole = enabled & all == all && bits == u32::MAX;
    let value =
        if whole { value } else { V::from_bits(enabled).and(V::splat(bits)).select(value, V::load(registers, offset)) };
    value.store(registers, offset);
}
