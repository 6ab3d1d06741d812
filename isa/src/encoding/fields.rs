//! Where each field of a 128-bit instruction lies, and the codes that it holds.
//!
//! Sources: Ivy Bridge PRM vol. 4 part 3, "Instruction Formats"; Mesa `brw_inst.h` and `brw_reg_type.c`.

use crate::device::Generation;
use crate::inst::Reg;
use crate::inst::Type::{self, *};

/// A run of bits. One of width 0 is absent: it reads as 0 and holds only 0.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub low: u32,
    pub width: u32,
}

pub const fn bits(high: u32, low: u32) -> Field {
    Field { low, width: high - low + 1 }
}

pub const fn bit(index: u32) -> Field {
    bits(index, index)
}

const ABSENT: Field = Field { low: 0, width: 0 };

impl Field {
    pub const fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.low
    }

    pub const fn get_wide(self, word: u128) -> u64 {
        ((word & self.mask()) >> self.low) as u64
    }

    pub const fn get(self, word: u128) -> u32 {
        self.get_wide(word) as u32
    }

    pub const fn is_set(self, word: u128) -> bool {
        word & self.mask() != 0
    }

    pub const fn get_signed(self, word: u128) -> i32 {
        sign_extend(self.get(word), self.width)
    }

    /// The value in place, cut to the field's width.
    pub const fn place(self, value: u64) -> u128 {
        (value as u128) << self.low & self.mask()
    }
}

pub const fn sign_extend(value: u32, width: u32) -> i32 {
    (value << (32 - width)) as i32 >> (32 - width)
}

/// Reads a value that is spread over several fields, lowest part first.
pub fn gather(parts: &[Field], word: u128) -> u64 {
    parts.iter().rev().fold(0, |value, part| value << part.width | part.get_wide(word))
}

pub fn scatter(parts: &[Field], mut value: u64) -> u128 {
    parts.iter().fold(0, |word, part| {
        let placed = part.place(value);
        value >>= part.width;
        word | placed
    })
}

pub const OPCODE: Field = bits(6, 0);
pub const ALIGN16: Field = bit(8);
pub const QUARTER: Field = bits(13, 12);
pub const THREAD_CONTROL: Field = bits(15, 14);
pub const PREDICATE: Field = bits(19, 16);
pub const PREDICATE_INVERT: Field = bit(20);
pub const EXEC_SIZE: Field = bits(23, 21);
/// The conditional modifier, math function or shared function.
pub const FUNCTION: Field = bits(27, 24);
/// AccWrEn, or BranchCtrl in a branch.
pub const ACC_WRITE: Field = bit(28);
pub const COMPACT: Field = bit(29);
pub const BREAKPOINT: Field = bit(30);
pub const SATURATE: Field = bit(31);

pub const WRITE_MASK: Field = bits(51, 48);
pub const DST_STRIDE: Field = bits(62, 61);
pub const IMMEDIATE: Field = bits(127, 96);
pub const WIDE_IMMEDIATE: Field = bits(127, 64);

pub const DESCRIPTOR: Field = bits(126, 96);
pub const END_OF_THREAD: Field = bit(127);
/// Bits 31:16 of a `send`'s extended descriptor, from Gen9.
pub const SEND_EXTENDED: [Field; 4] = [bits(67, 64), bits(83, 80), bits(88, 85), bits(94, 91)];

pub mod split_send {
    use super::{Field, bit, bits};

    pub const DST_IS_GRF: Field = bit(35);
    pub const SRC1_IS_GRF: Field = bit(36);
    pub const SRC1_NUMBER: Field = bits(51, 44);
    pub const EXTENDED_IN_A0: Field = bit(61);
    pub const SRC1_LENGTH: Field = bits(67, 64);
    pub const DESCRIPTOR_IN_A0: Field = bit(77);
    pub const EXTENDED_SUBREGISTER: Field = bits(82, 80);
    pub const EXTENDED_HIGH: Field = bits(95, 80);
}

pub const FILE_ARF: u32 = 0;
pub const FILE_GRF: u32 = 1;
pub const FILE_IMMEDIATE: u32 = 3;
/// The vertical stride of a region whose rows have their own addresses.
pub const ROW_ADDRESSES: u32 = 0xf;

/// The fields that place an operand of a one- or two-source instruction.
pub struct Operand {
    pub file: Field,
    pub ty: Field,
    pub byte: Field,
    pub number: Field,
    pub indirect: Field,
    pub address: Field,
    pub offset: [Field; 2],
}

/// A source's modifiers and region.
pub struct SourceFields {
    pub abs: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
    pub swizzle: [Field; 2],
}

const fn source_fields(base: u32) -> SourceFields {
    SourceFields {
        abs: bit(base + 13),
        negate: bit(base + 14),
        horizontal: bits(base + 17, base + 16),
        width: bits(base + 20, base + 18),
        vertical: bits(base + 24, base + 21),
        swizzle: [bits(base + 3, base), bits(base + 19, base + 16)],
    }
}

pub const SOURCES: [SourceFields; 2] = [source_fields(64), source_fields(96)];

/// `sign` is where Gen8 moved the offset's top bit, to make room for a larger a0.
const fn operand(base: u32, file: Field, ty: Field, sign: Field) -> Operand {
    let address = base + 10 - sign.width;
    Operand {
        file,
        ty,
        byte: bits(base + 4, base),
        number: bits(base + 12, base + 5),
        indirect: bit(base + 15),
        address: bits(base + 12, address),
        offset: [bits(address - 1, base), sign],
    }
}

/// What moves between generations. A type's code is its index in a list.
pub struct Layout {
    pub no_mask: Field,
    pub no_dependency_clear: Field,
    pub no_dependency_check: Field,
    pub nibble: Field,
    pub flag: Field,
    pub dst: Operand,
    pub src: [Operand; 2],
    pub jip: Field,
    pub uip: Field,
    pub register_types: &'static [Type],
    pub immediate_types: &'static [Type],
    pub three_source_flag: Field,
    /// abs and negate of src0, then of src1 and src2.
    pub three_source_modifiers: Field,
    pub align16_dst_type: Field,
    pub align16_src_type: Field,
}

const GEN7: Layout = Layout {
    no_mask: bit(9),
    no_dependency_clear: bit(10),
    no_dependency_check: bit(11),
    nibble: bit(47),
    flag: bits(90, 89),
    dst: operand(48, bits(33, 32), bits(36, 34), ABSENT),
    src: [operand(64, bits(38, 37), bits(41, 39), ABSENT), operand(96, bits(43, 42), bits(46, 44), ABSENT)],
    jip: bits(111, 96),
    uip: bits(127, 112),
    register_types: &[UD, D, UW, W, UB, B, DF, F],
    immediate_types: &[UD, D, UW, W, UV, VF, V, F],
    three_source_flag: bits(34, 33),
    three_source_modifiers: bits(41, 36),
    align16_dst_type: bits(45, 44),
    align16_src_type: bits(43, 42),
};

const GEN8: Layout = Layout {
    no_mask: bit(34),
    no_dependency_clear: bit(9),
    no_dependency_check: bit(10),
    nibble: bit(11),
    flag: bits(33, 32),
    dst: operand(48, bits(36, 35), bits(40, 37), bit(47)),
    src: [operand(64, bits(42, 41), bits(46, 43), bit(95)), operand(96, bits(90, 89), bits(94, 91), bit(121))],
    jip: bits(127, 96),
    uip: bits(95, 64),
    register_types: &[UD, D, UW, W, UB, B, DF, F, UQ, Q, HF],
    immediate_types: &[UD, D, UW, W, UV, VF, V, F, UQ, Q, DF, HF],
    three_source_flag: bits(33, 32),
    three_source_modifiers: bits(42, 37),
    align16_dst_type: bits(48, 46),
    align16_src_type: bits(45, 43),
};

const GEN11: Layout = Layout {
    register_types: &[UD, D, UW, W, UB, B, UQ, Q, HF, F, DF, NF],
    immediate_types: &[UD, D, UW, W, UV, V, UQ, Q, HF, F, DF, VF],
    ..GEN8
};

pub fn layout(generation: Generation) -> &'static Layout {
    match generation {
        Generation::Gen7 | Generation::Gen75 => &GEN7,
        Generation::Gen8 | Generation::Gen9 => &GEN8,
        Generation::Gen11 => &GEN11,
    }
}

pub const THREE_SOURCE_DST_NUMBER: Field = bits(63, 56);
pub const THREE_SOURCE_NUMBERS: [Field; 3] = [bits(83, 76), bits(104, 97), bits(125, 118)];

/// The three-source form up to Gen9.
pub mod align16 {
    use super::{D, DF, F, Field, HF, Type, UD, bit, bits};

    pub const TYPES: &[Type] = &[F, D, UD, DF, HF];
    pub const WRITE_MASK: Field = bits(52, 49);
    pub const DST_DWORD: Field = bits(55, 53);
    /// Where src0 is a float or half, these say whether src1 and src2 are halves.
    pub const IS_HALF: [Field; 2] = [bit(36), bit(35)];
    pub const REPLICATE: [Field; 3] = [bit(64), bit(85), bit(106)];
    pub const SWIZZLE: [Field; 3] = [bits(72, 65), bits(93, 86), bits(114, 107)];
    /// A source's offset in words.
    pub const WORD: [[Field; 2]; 3] = [[bit(84), bits(75, 73)], [bit(105), bits(96, 94)], [bit(126), bits(117, 115)]];
}

/// The three-source form of Gen11.
pub mod align1 {
    use super::{ABSENT, B, D, DF, F, Field, HF, NF, Type, UB, UD, UW, W, bit, bits};

    pub const IS_FLOAT: Field = bit(35);
    pub const FLOAT_TYPES: &[Type] = &[HF, F, DF, NF];
    pub const INTEGER_TYPES: &[Type] = &[UD, D, UW, W, UB, B];
    pub const DST_IS_ACCUMULATOR: Field = bit(36);
    pub const DST_TYPE: Field = bits(48, 46);
    pub const DST_STRIDE_2: Field = bit(49);
    pub const DST_QWORD: Field = bits(55, 54);
    /// An immediate for src0 and src2, the accumulator for src1.
    pub const NOT_GRF: [Field; 3] = [bit(43), bit(44), bit(45)];
    pub const TYPE: [Field; 3] = [bits(66, 64), bits(87, 85), bits(108, 106)];
    pub const IMMEDIATE: [Field; 3] = [bits(82, 67), ABSENT, bits(124, 109)];
    pub const VERTICAL: [Field; 3] = [bits(68, 67), bits(89, 88), ABSENT];
    pub const VERTICAL_STRIDES: &[u8] = &[0, 2, 4, 8];
    pub const HORIZONTAL: [Field; 3] = [bits(70, 69), bits(91, 90), bits(112, 111)];
    pub const BYTE: [Field; 3] = [bits(75, 71), bits(96, 92), bits(117, 113)];
}

pub const EXEC_SIZES: &[u8] = &[1, 2, 4, 8, 16, 32];
pub const WIDTHS: &[u8] = &[1, 2, 4, 8, 16];
pub const HORIZONTAL_STRIDES: &[u8] = &[0, 1, 2, 4];
pub const VERTICAL_STRIDES: &[u8] = &[0, 1, 2, 4, 8, 16, 32];

/// A register's file and number.
pub fn register_code(reg: Reg) -> (u32, u8) {
    let number = match reg {
        Reg::Grf(number) => return (FILE_GRF, number),
        Reg::Null => 0,
        Reg::Address => 0x10,
        Reg::Acc(index) => 0x20 | index,
        Reg::Flag(index) => 0x30 | index,
        Reg::ChannelEnable => 0x40,
        Reg::State => 0x70,
        Reg::Control => 0x80,
        Reg::Notification => 0x90,
        Reg::Ip => 0xa0,
        Reg::Timestamp => 0xc0,
        Reg::OtherArf(number) => number,
    };
    (FILE_ARF, number)
}

pub fn register(is_grf: bool, number: u8) -> Reg {
    match number {
        _ if is_grf => Reg::Grf(number),
        0 => Reg::Null,
        0x10 => Reg::Address,
        0x20..=0x29 => Reg::Acc(number & 0xf),
        0x30..=0x31 => Reg::Flag(number & 0xf),
        0x40 => Reg::ChannelEnable,
        0x70 => Reg::State,
        0x80 => Reg::Control,
        0x90 => Reg::Notification,
        0xa0 => Reg::Ip,
        0xc0 => Reg::Timestamp,
        _ => Reg::OtherArf(number),
    }
}

pub fn swizzle_code(swizzle: [u8; 4]) -> u64 {
    swizzle.iter().rev().fold(0, |code, &select| code << 2 | u64::from(select & 3))
}

pub fn swizzle(code: u64) -> [u8; 4] {
    [0, 2, 4, 6].map(|shift| (code >> shift & 3) as u8)
}
