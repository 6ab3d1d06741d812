//! The 64-bit form of an instruction: some fields as they are, and groups of others as indices into fixed tables.
//!
//! Sources: Ivy Bridge PRM vol. 4 part 3, "EU Compact Instructions"; Mesa `brw_eu_compact.c`.

use super::fields::{self as f, Field, align16, bit, bits};
use super::{DecodeError, compaction_tables as tables, read};
use crate::device::{Device, Generation, ThreeSourceForm};
use crate::inst::{Format, Opcode};

/// A field of the short form, the fields of the long form that it fills (lowest first), and its table if it has one.
struct Part(Field, &'static [Field], Option<&'static [u64]>);

const BASIC: &[Part] = &[
    Part(f::OPCODE, &[f::OPCODE], None),
    Part(bit(7), &[f::BREAKPOINT], None),
    Part(bit(23), &[f::ACC_WRITE], None),
    Part(f::FUNCTION, &[f::FUNCTION], None),
    Part(bits(34, 30), &[bits(88, 77)], Some(tables::SOURCE)),
    Part(bits(47, 40), &[bits(60, 53)], None),
    Part(bits(55, 48), &[bits(76, 69)], None),
];

const CONTROL_INDEX: Field = bits(12, 8);
const TYPE_INDEX: Field = bits(17, 13);
const SUBREGISTER_INDEX: Field = bits(22, 18);
const SUBREGISTERS: &[Field] = &[bits(52, 48), bits(68, 64), bits(100, 96)];
const GEN8_CONTROL: &[Field] = &[bit(8), bit(34), bits(10, 9), bits(23, 12), bits(33, 31)];
const GEN8_TYPES: &[Field] = &[bits(46, 35), bits(94, 89), bits(63, 61)];

const GEN7: &[Part] = &[
    Part(CONTROL_INDEX, &[bits(23, 8), bit(31), bits(90, 89)], Some(tables::CONTROL)),
    Part(TYPE_INDEX, &[bits(46, 32), bits(63, 61)], Some(tables::GEN7_TYPES)),
];
const GEN8: &[Part] =
    &[Part(CONTROL_INDEX, GEN8_CONTROL, Some(tables::CONTROL)), Part(TYPE_INDEX, GEN8_TYPES, Some(tables::GEN8_TYPES))];
const GEN11: &[Part] = &[
    Part(CONTROL_INDEX, GEN8_CONTROL, Some(tables::CONTROL)),
    Part(TYPE_INDEX, GEN8_TYPES, Some(tables::GEN11_TYPES)),
];

const REGISTER_SRC1: &[Part] =
    &[Part(bits(39, 35), &[bits(120, 109)], Some(tables::SOURCE)), Part(bits(63, 56), &[bits(108, 101)], None)];
/// A signed 13-bit immediate takes src1's place.
const IMMEDIATE: [Field; 2] = [bits(63, 56), bits(39, 35)];

const THREE_SOURCE: &[Part] = &[
    Part(f::OPCODE, &[f::OPCODE], None),
    Part(bits(18, 12), &[bits(62, 56)], None),
    Part(bits(31, 30), &[f::BREAKPOINT, f::SATURATE], None),
    Part(bits(63, 43), &[bits(82, 76), bits(103, 97), bits(124, 118)], None),
    Part(bits(42, 34), &[bits(75, 73), bits(96, 94), bits(117, 115)], None),
];
const ALIGN16: &[Part] = &[
    Part(bits(9, 8), &[bits(28, 8), bits(34, 32), bits(36, 35)], Some(tables::ALIGN16_CONTROL)),
    Part(
        bits(11, 10),
        &[bits(55, 37), align16::SWIZZLE[0], align16::SWIZZLE[1], align16::SWIZZLE[2]],
        Some(tables::ALIGN16_SOURCES),
    ),
    Part(bit(28), &[align16::REPLICATE[0]], None),
    Part(bits(33, 32), &[align16::REPLICATE[1], align16::REPLICATE[2]], None),
];

/// The parts of an opcode's short form, except those of src1 and the subregisters.
fn parts(device: Device, opcode: Opcode) -> Option<impl Iterator<Item = &'static Part>> {
    let (common, own) = match (opcode.format(), device.generation) {
        (Format::ThreeSource, Generation::Gen7 | Generation::Gen75) | (Format::SplitSend, _) => return None,
        (Format::ThreeSource, _) if device.three_source_form == ThreeSourceForm::Align16 => (THREE_SOURCE, ALIGN16),
        (Format::ThreeSource, _) => return None,
        (_, Generation::Gen7 | Generation::Gen75) => (BASIC, GEN7),
        (_, Generation::Gen8 | Generation::Gen9) => (BASIC, GEN8),
        (_, Generation::Gen11) => (BASIC, GEN11),
    };
    Some(common.iter().chain(own))
}

fn subregisters(immediate: bool) -> Part {
    Part(SUBREGISTER_INDEX, &SUBREGISTERS[..if immediate { 2 } else { 3 }], Some(tables::SUBREGISTERS))
}

fn has_immediate(device: Device, word: u128) -> bool {
    f::layout(device.generation).src.iter().any(|src| src.file.get(word) == f::FILE_IMMEDIATE)
}

impl Part {
    fn expand(&self, short: u128) -> u128 {
        let value = self.0.get_wide(short);
        f::scatter(self.1, self.2.map_or(value, |table| table[value as usize]))
    }

    fn compact(&self, word: u128) -> Option<u128> {
        let value = f::gather(self.1, word);
        let index = |table: &[u64]| table.iter().position(|&entry| entry == value).map(|index| index as u64);
        Some(self.0.place(self.2.map_or(Some(value), index)?))
    }
}

pub(super) fn expand(device: Device, short: u64) -> Result<u128, DecodeError> {
    let short = u128::from(short);
    let opcode = read::opcode(device, short)?;
    if opcode == Opcode::Nop {
        // Mesa pads a kernel with a short `nop` whose indices are all zero.
        return Ok(short & f::OPCODE.mask());
    }
    let parts = parts(device, opcode).ok_or(DecodeError::Field("compaction bit"))?;
    let (mut word, mut known) = (0, f::COMPACT.mask());
    for part in parts {
        word |= part.expand(short);
        known |= part.0.mask();
    }
    if opcode.format() != Format::ThreeSource {
        let immediate = has_immediate(device, word);
        word |= subregisters(immediate).expand(short);
        word |= if immediate {
            f::IMMEDIATE.place(f::sign_extend(f::gather(&IMMEDIATE, short) as u32, 13) as u64)
        } else {
            REGISTER_SRC1.iter().fold(0, |word, part| word | part.expand(short))
        };
        known |= SUBREGISTER_INDEX.mask() | f::scatter(&IMMEDIATE, u64::MAX);
    }
    if short & !known == 0 { Ok(word) } else { Err(DecodeError::ReservedBits(short & !known)) }
}

pub(super) fn compact(device: Device, word: u128) -> Option<u64> {
    let opcode = read::opcode(device, word).ok()?;
    // A branch's target depends on its size, and iga64 refuses a short `nop` or send.
    if !matches!(opcode.format(), Format::Basic | Format::ThreeSource) {
        return None;
    }
    let mut short =
        parts(device, opcode)?.try_fold(f::COMPACT.mask(), |short, part| Some(short | part.compact(word)?))?;
    if opcode.format() == Format::Basic {
        let immediate = has_immediate(device, word);
        short |= subregisters(immediate).compact(word)?;
        short |= if immediate {
            f::scatter(&IMMEDIATE, f::IMMEDIATE.get_wide(word))
        } else {
            REGISTER_SRC1.iter().try_fold(0, |short, part| Some(short | part.compact(word)?))?
        };
    }
    (expand(device, short as u64) == Ok(word)).then_some(short as u64)
}
