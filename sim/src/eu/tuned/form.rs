//! An instruction's operands reduced to a few patterns of dwords, and how a vector of channels moves through them.

use cruller_isa::inst::Condition;

use super::vector::Vector;
use crate::eu::channels::Channels;
use crate::eu::thread::Registers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// An element in each dword, from the element's own offset on.
    Dwords,
    /// One element for all channels.
    Scalar,
    /// Packed words.
    Words,
    /// An element at each offset of a table.
    Listed,
    /// An immediate, or a destination that keeps nothing.
    Nowhere,
}

/// A source is `(loaded & keep ^ flip) + bias`, which covers extension, every modifier but an integer's absolute value,
/// and a constant.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub pattern: Pattern,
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
    /// The offsets of the three sources and the sink, where one is `Listed`.
    pub lists: Option<Box<[[u16; 32]; 4]>>,
}

impl Source {
    pub fn constant(value: u32) -> Self {
        Self { pattern: Pattern::Nowhere, plain: true, offset: 0, keep: 0, flip: 0, bias: value }
    }
}

impl Form {
    pub fn new(channels: Channels) -> Self {
        Self {
            channels,
            count: channels.all.count_ones() as u8,
            sources: [Source::constant(0); 3],
            sink: Sink { pattern: Pattern::Nowhere, offset: 0, bits: u32::MAX },
            signed_result: false,
            saturate: false,
            condition: None,
            accumulator: 0,
            signed_factors: [false; 2],
            lists: None,
        }
    }

    #[inline(always)]
    fn listed(&self, operand: usize, channel: usize) -> usize {
        self.lists.as_ref().map_or(0, |lists| lists[operand][channel % 32].into())
    }

    /// Source `index` of the channels from `first` on.
    #[inline(always)]
    pub fn read<V: Vector>(&self, index: usize, registers: &Registers, first: usize) -> V {
        let source = &self.sources[index];
        let offset = usize::from(source.offset);
        let loaded = match source.pattern {
            Pattern::Dwords => V::load(registers, offset + 4 * first),
            Pattern::Nowhere => return V::splat(source.bias),
            Pattern::Scalar => V::splat(registers.dword(offset)),
            Pattern::Words => V::load_words(registers, offset + 2 * first),
            Pattern::Listed => self.read_listed(index, registers, first),
        };
        if source.plain {
            return loaded;
        }
        loaded.and(V::splat(source.keep)).xor(V::splat(source.flip)).add(V::splat(source.bias))
    }

    #[inline(never)]
    fn read_listed<V: Vector>(&self, index: usize, registers: &Registers, first: usize) -> V {
        V::from_fn(|channel| registers.dword(self.listed(index, first + channel)))
    }

    /// Writes the channels from `first` on whose bits are set in `enabled`, counted from `first` too.
    #[inline(always)]
    pub fn write<V: Vector>(&self, value: V, registers: &mut Registers, first: usize, enabled: u32) {
        let Sink { pattern, offset, bits } = self.sink;
        let offset = usize::from(offset);
        if pattern == Pattern::Dwords {
            store_masked(value, registers, offset + 4 * first, enabled, bits);
        } else if pattern == Pattern::Words {
            let old = V::load_words(registers, offset + 2 * first);
            V::from_bits(enabled).and(V::splat(bits)).select(value, old).store_words(registers, offset + 2 * first);
        } else if pattern == Pattern::Listed {
            self.write_listed(value, registers, first, enabled);
        }
    }

    #[inline(never)]
    fn write_listed<V: Vector>(&self, value: V, registers: &mut Registers, first: usize, enabled: u32) {
        value.for_each(|channel, value| {
            if enabled >> channel & 1 != 0 {
                store_masked(value, registers, self.listed(3, first + channel), 1, self.sink.bits);
            }
        });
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
