//! The bytes that an instruction's operands touch, worked out once for all rules.

use std::ops::{Deref, Range};

use crate::device::{Capabilities, Device};
use crate::inst::{Format, GRF_BYTES, Instruction, Opcode, Place, Reg, Region, Src, Type};

/// The elements of a direct operand in the general registers.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub start: u32,
    pub region: Region,
    pub element_bytes: u32,
    channels: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Footprint {
    fn new(place: Place, region: Region, element_bytes: u32, channels: u32) -> Option<Self> {
        let start = place.grf_address()?;
        let end = start + (region.element(channels.max(1) - 1) + 1) * element_bytes;
        Some(Self { start, region, element_bytes, channels, end })
    }

    pub fn address(self, channel: u32) -> u32 {
        self.start + self.region.element(channel) * self.element_bytes
    }

    /// From the first byte of the first of these channels to the last byte of the last.
    pub fn bytes(self, channels: Range<u32>) -> Range<u32> {
        self.address(channels.start)..self.address(channels.end - 1) + self.element_bytes
    }

    pub fn registers(self) -> u32 {
        (self.end - 1) / GRF_BYTES - self.start / GRF_BYTES + 1
    }

    /// How many channels lie before the first multiple of `boundary` that follows the start.
    pub fn channels_before(self, boundary: u32) -> u32 {
        (0..self.channels).filter(|&channel| self.address(channel) / boundary == self.start / boundary).count() as u32
    }
}

/// An instruction under test. It dereferences to the instruction.
pub struct Subject<'a> {
    pub device: Device,
    pub can: &'static Capabilities,
    instruction: &'a Instruction,
    pub sources: &'a [Src],
    pub channels: u32,
    /// Only for instructions that compute, in Align1.
    pub written: Option<Footprint>,
    pub read: [Option<Footprint>; 3],
}

impl Deref for Subject<'_> {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        self.instruction
    }
}

impl<'a> Subject<'a> {
    pub fn new(device: Device, instruction: &'a Instruction) -> Self {
        // The second source of `smov` is a mask of channels, whose type converts nothing (IGC `HWConformity.cpp`).
        let sources = if instruction.opcode == Opcode::Smov { &instruction.src[..1] } else { instruction.sources() };
        let channels = u32::from(instruction.exec_size);
        let mut subject =
            Self { device, can: device.capabilities(), instruction, sources, channels, written: None, read: [None; 3] };
        if instruction.align16.is_none() && matches!(instruction.opcode.format(), Format::Basic | Format::ThreeSource) {
            let dst = instruction.dst;
            subject.written =
                Footprint::new(dst.place, Region::new(dst.stride, 1, 0), subject.element_bytes(dst.ty), channels);
            for (index, src) in sources.iter().enumerate() {
                subject.read[index] = Footprint::new(src.place, src.region, subject.element_bytes(src.ty), channels);
            }
        }
        subject
    }

    /// The values that it computes. Ivy Bridge counts a double as two channels.
    pub fn lanes(&self) -> u32 {
        self.channels >> u32::from(self.can.errata.doubles_count_as_dwords && self.types().any(|ty| ty == Type::DF))
    }

    /// From the first channel that can run to the last. Intel's compiler gives `smov` 16 qwords and a mask of one.
    pub fn spanned_channels(&self) -> u32 {
        match (self.opcode, self.src[1].place) {
            (Opcode::Smov, Place::Immediate(mask)) => {
                let mask = mask & ((1 << self.channels) - 1);
                mask.checked_ilog2().map_or(0, |last| last + 1 - mask.trailing_zeros())
            }
            _ => self.channels,
        }
    }

    /// The unit that regions count.
    pub fn element_bytes(&self, ty: Type) -> u32 {
        if ty == Type::DF && self.can.errata.doubles_count_as_dwords { 4 } else { ty.bytes() }
    }

    pub fn footprints(&self) -> impl Iterator<Item = Footprint> {
        self.written.into_iter().chain(self.reads())
    }

    pub fn reads(&self) -> impl Iterator<Item = Footprint> {
        self.read.into_iter().flatten()
    }

    pub fn writes_two_registers(&self) -> bool {
        self.written.is_some_and(|written| written.registers() > 1)
    }

    /// The sources that have an Align1 region of their own.
    pub fn regions(&self) -> impl Iterator<Item = &Src> {
        let has_regions = self.align16.is_none() && self.opcode.format() == Format::Basic;
        self.sources.iter().filter(move |src| has_regions && !src.place.is_immediate())
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.sources.iter().map(|src| src.ty).chain([self.dst.ty])
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.sources.iter().map(|src| src.place).chain([self.dst.place])
    }

    pub fn reads_type(&self, test: impl Fn(Type) -> bool) -> bool {
        self.sources.iter().any(|src| test(src.ty))
    }

    pub fn is_scalar(&self, src: &Src) -> bool {
        src.place.is_immediate() || src.region.stride(self.exec_size) == Some(0)
    }

    /// The destination's offset in its register, if it is direct.
    pub fn dst_byte(&self) -> u32 {
        if let Place::Direct { byte, .. } = self.dst.place { byte.into() } else { 0 }
    }

    pub fn dst_step(&self) -> u32 {
        u32::from(self.dst.stride) * self.dst.ty.bytes()
    }

    pub fn mixes_floats(&self) -> bool {
        self.types().any(|ty| ty == Type::HF) && self.types().any(|ty| ty == Type::F)
    }

    /// A `mov` that changes no bit.
    pub fn is_raw_move(&self) -> bool {
        let (from, to) = (self.src[0].ty, self.dst.ty);
        let same_bits = from == to || !from.is_float() && !to.is_float() && from.bytes() == to.bytes();
        self.opcode == Opcode::Mov && same_bits && !self.saturate && !self.src[0].has_modifier()
    }

    pub fn multiplies_dwords(&self) -> bool {
        self.opcode == Opcode::Mul && self.sources.iter().all(|src| is_dword(src.ty))
    }
}

pub fn is_dword(ty: Type) -> bool {
    matches!(ty, Type::D | Type::UD)
}

pub fn is_accumulator(place: Place) -> bool {
    matches!(place.reg(), Some(Reg::Acc(_)))
}
