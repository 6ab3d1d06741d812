//! Instructions to bits and back. Both directions read one table of fields.
//!
//! The decoder is strict without a list of reserved bits: it encodes what it has read, and any other difference than
//! in an operand field that the instruction does not use is an error.

mod compaction;
mod compaction_tables;
mod fields;
mod read;
pub(crate) mod three_source;
mod write;

use crate::Device;
use crate::inst::Instruction;

pub const NATIVE_BYTES: usize = 16;
pub const COMPACT_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error("this device cannot encode the instruction's {0}")]
    Field(&'static str),
    #[error("the branch target is out of range")]
    OutOfRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("opcode {0} is unknown on this device")]
    Opcode(u32),
    #[error("the instruction's {0} has a reserved value")]
    Field(&'static str),
    #[error("reserved bit {} of the instruction is wrong", .0.trailing_zeros())]
    ReservedBits(u128),
}

/// A [`DecodeError`] within a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: {error}")]
pub struct CodeError {
    pub offset: u32,
    pub error: DecodeError,
}

/// Encodes one instruction in full. It checks that the fields fit, not the rules of [`crate::rules`].
pub fn encode(device: Device, instruction: &Instruction) -> Result<[u8; NATIVE_BYTES], EncodeError> {
    let written = write::instruction(device, instruction, NATIVE_BYTES)?;
    Ok((written.word ^ instruction.unused_bits & written.unused).to_le_bytes())
}

/// The short form of an encoded instruction, if there is one that expands to exactly the same bits.
pub fn compact(device: Device, native: [u8; NATIVE_BYTES]) -> Option<[u8; COMPACT_BYTES]> {
    compaction::compact(device, u128::from_le_bytes(native)).map(u64::to_le_bytes)
}

/// The long form of a compacted instruction.
pub fn expand(device: Device, compacted: [u8; COMPACT_BYTES]) -> Result<[u8; NATIVE_BYTES], DecodeError> {
    compaction::expand(device, u64::from_le_bytes(compacted)).map(u128::to_le_bytes)
}

/// Decodes the first instruction of `code`, and gives its size too.
pub fn decode(device: Device, code: &[u8]) -> Result<(Instruction, usize), DecodeError> {
    let start = u64::from_le_bytes(*code.first_chunk().ok_or(DecodeError::Truncated)?);
    let (word, size) = if fields::COMPACT.is_set(start.into()) {
        (compaction::expand(device, start)?, COMPACT_BYTES)
    } else {
        (u128::from_le_bytes(*code.first_chunk().ok_or(DecodeError::Truncated)?), NATIVE_BYTES)
    };
    let mut instruction = read::instruction(device, word, size)?;
    let written = write::instruction(device, &instruction, size).map_err(|error| match error {
        EncodeError::Field(name) => DecodeError::Field(name),
        EncodeError::OutOfRange => DecodeError::Field("branch target"),
    })?;
    instruction.unused_bits = word ^ written.word;
    match instruction.unused_bits & !written.unused {
        0 => Ok((instruction, size)),
        reserved => Err(DecodeError::ReservedBits(reserved)),
    }
}

/// Decodes all of `code`, and gives each instruction's offset too.
pub fn decode_all(device: Device, code: &[u8]) -> Result<Vec<(u32, Instruction)>, CodeError> {
    let mut instructions = Vec::new();
    let mut rest = code;
    while !rest.is_empty() {
        let offset = (code.len() - rest.len()) as u32;
        let (instruction, size) = decode(device, rest).map_err(|error| CodeError { offset, error })?;
        instructions.push((offset, instruction));
        rest = &rest[size..];
    }
    Ok(instructions)
}

/// `else` gained its UIP in Gen8.
pub(crate) fn has_uip(device: Device, opcode: crate::inst::Opcode) -> bool {
    opcode.format() == crate::inst::Format::Fork && (opcode != crate::inst::Opcode::Else || device.has_goto)
}
