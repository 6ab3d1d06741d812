//! Where each channel of an operand lies (IVB PRM vol4 part3, 3.3.5 to 3.3.9).

use cruller_isa::Device;
use cruller_isa::inst::{GRF_BYTES, Place, Reg, Region, Type};

use crate::eu::thread::{Registers, layout};
use crate::eu::violation::{Outcome, Violation, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Immediate(u64),
    /// At the offsets.
    Direct,
    /// At the offsets, with more bits than the type has.
    IntegerAccumulator,
    /// At the offsets past an address in a0 and this immediate.
    Indirect(i16),
    /// A destination that keeps nothing.
    Discarded,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub ty: Type,
    pub storage: Storage,
    pub negate: bool,
    pub abs: bool,
    /// For each channel, an offset in [`Registers`], or the element of a vector immediate.
    pub offsets: [u16; 32],
    /// For each channel of an indirect operand, its word of a0.
    address_words: [u8; 32],
}

/// How the instruction as a whole shapes its operands.
#[derive(Clone, Copy)]
pub struct Shape {
    pub device: Device,
    pub channels: usize,
    /// The bytes from one element of the destination to the next.
    pub destination_step: u32,
    /// Each channel is two of the instruction's own, and a double is two elements: Ivy Bridge's doubles.
    pub paired: bool,
    /// The first channel of the second half, if the instruction runs as two.
    pub second_half: Option<usize>,
}

impl Shape {
    /// The distance of a channel's element from the operand's start, given the element of each hardware channel.
    pub fn distance(self, ty: Type, channel: usize, element: impl Fn(u32) -> u32) -> usize {
        let (channel, unit) = if self.paired { (2 * channel, ty.bytes().min(4)) } else { (channel, ty.bytes()) };
        (element(channel as u32) * unit) as usize
    }
}

/// The offset and size of a register that an operand may name.
fn extent(reg: Reg, ty: Type, device: Device) -> Outcome<(usize, usize)> {
    Ok(match reg {
        Reg::Grf(number) => {
            let start = usize::from(number) * GRF_BYTES as usize;
            (start, layout::GRF_END.saturating_sub(start))
        }
        Reg::Null => (layout::NULL, 32),
        Reg::Address => (layout::ADDRESS, 2 * usize::from(device.address_subregisters)),
        Reg::Acc(number @ 0..2) => {
            let (start, end) = (32 * usize::from(number), if matches!(ty, Type::D | Type::UD) { 32 } else { 64 });
            (layout::ACCUMULATOR + start, end - start)
        }
        Reg::Flag(number @ 0..2) => (layout::FLAGS + 4 * usize::from(number), 4),
        Reg::ChannelEnable => (layout::CHANNEL_ENABLE, 4),
        Reg::State => (layout::STATE, 16),
        Reg::Control => (layout::CONTROL, 12),
        Reg::Notification => (layout::NOTIFICATION, 12),
        Reg::Ip => (layout::IP, 4),
        Reg::Timestamp => (layout::TIMESTAMP, 20),
        _ => return Err(Violation::new(format_args!("the register {reg:?} is not modelled as an operand"))),
    })
}

impl Operand {
    pub const ABSENT: Self = Self {
        ty: Type::UD,
        storage: Storage::Immediate(0),
        negate: false,
        abs: false,
        offsets: [0; 32],
        address_words: [0; 32],
    };

    pub fn discarded(ty: Type) -> Self {
        Self { ty, storage: Storage::Discarded, ..Self::ABSENT }
    }

    /// `element` maps a channel to its element, except where `region` gives each row an address.
    pub fn new(shape: Shape, place: Place, ty: Type, region: Region, element: impl Fn(u32) -> u32) -> Outcome<Self> {
        require!(ty != Type::NF, "the NF type is not modelled");
        let mut operand = Self { ty, ..Self::ABSENT };
        match place {
            Place::Immediate(bits) => {
                operand.storage = Storage::Immediate(bits);
                // A vector is unpacked to 16 bytes and read at the destination's stride. The manual asks for equal
                // strides; Intel's compiler writes dwords from `0x0C080400:uv` and means 0, 4, 8 and 12.
                let stride = (shape.destination_step / ty.bytes()).max(1) as usize;
                operand.offsets = std::array::from_fn(|channel| (channel * stride) as u16);
            }
            Place::Direct { reg, byte } => {
                let (start, size) = extent(reg, ty, shape.device)?;
                for channel in 0..shape.channels {
                    let within =
                        if reg == Reg::Null { 0 } else { usize::from(byte) + shape.distance(ty, channel, &element) };
                    require!(
                        within + ty.bytes() as usize <= size,
                        "an operand ends beyond its register file ({reg:?})"
                    );
                    operand.offsets[channel] = (start + within) as u16;
                }
                let wide = matches!(reg, Reg::Acc(_)) && !ty.is_float();
                require!(!wide || ty.bytes() > 1, "the accumulator holds no bytes");
                operand.storage = if wide { Storage::IntegerAccumulator } else { Storage::Direct };
            }
            Place::Indirect { address, offset } => {
                operand.storage = Storage::Indirect(offset);
                let width = u32::from(region.width.max(1));
                // Gen7 takes each half's start from its own word of a0 (IVB PRM vol4 part3, 3.3.9, rule 6).
                let own_halves = shape.device.errata.strict_register_pairs && region != Region::SCALAR;
                for channel in 0..shape.channels {
                    let (word, distance) = match shape.second_half {
                        _ if region.vertical == Region::ROW_ADDRESSES => {
                            let row = (channel as u32) << u32::from(shape.paired) >> width.ilog2();
                            (row, shape.distance(ty, channel, |channel| channel % width * u32::from(region.horizontal)))
                        }
                        Some(half) if own_halves && channel >= half => {
                            (1, shape.distance(ty, channel - half, &element))
                        }
                        _ => (0, shape.distance(ty, channel, &element)),
                    };
                    let word = u32::from(address) + word;
                    require!(word < shape.device.address_subregisters.into(), "a0 has no word {word}");
                    (operand.address_words[channel], operand.offsets[channel]) = (word as u8, distance as u16);
                }
            }
        }
        Ok(operand)
    }

    /// The offset in [`Registers`] of a channel that is not immediate.
    #[inline]
    pub fn offset(&self, registers: &Registers, channel: usize, device: Device) -> Outcome<usize> {
        let offset = usize::from(self.offsets[channel]);
        let Storage::Indirect(immediate) = self.storage else { return Ok(offset) };
        let address = registers.get(layout::ADDRESS + 2 * usize::from(self.address_words[channel]), 2) as u16;
        let mut start = address.wrapping_add_signed(immediate);
        if device.errata.indirect_offset_does_not_carry {
            start = (address & !31).wrapping_add_signed(immediate & !31) | start & 31;
        }
        let (offset, bytes) = (usize::from(start) + offset, self.ty.bytes() as usize);
        require!(offset + bytes <= layout::GRF_END, "the indirect address {offset:#x} is beyond r127");
        require!(offset % bytes == 0, "the indirect address {offset:#x} is not aligned to its type");
        Ok(offset)
    }

    /// The bits of an immediate for a channel, with a vector's element widened to a word or a float.
    pub fn immediate(&self, bits: u64, channel: usize) -> u64 {
        let element = self.offsets[channel];
        match self.ty {
            Type::UV => bits >> (element % 8 * 4) & 0xf,
            Type::V => ((bits << (60 - element % 8 * 4)) as i64 >> 60) as u64 & 0xffff,
            // A sign, three bits of exponent with a bias of 3, and four of fraction (IVB PRM vol4 part3, 2.2.5).
            Type::VF => {
                let byte = bits >> (element % 4 * 8);
                (byte & 0x80) << 24 | if byte & 0x7f == 0 { 0 } else { ((byte & 0x7f) + (124 << 4)) << 19 }
            }
            _ => bits,
        }
    }
}
