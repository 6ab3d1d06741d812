//! The framing of a SPIR-V module, and its specialisation constants. The compiler worker reads the rest.

use crate::language::Version;
use spirv::{Decoration, MAGIC_NUMBER, Op};
use std::collections::BTreeMap;

pub const VERSIONS: &[Version] = &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

const HEADER_WORDS: usize = 5;

/// Has a header of a version that we read, and whole instructions after it.
#[derive(Clone, Debug)]
pub struct Module {
    words: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'m> {
    /// The index of its first word in the module.
    pub position: usize,
    pub opcode: u32,
    pub operands: &'m [u32],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecializationError {
    #[error("the module has no specialisation constant {0}")]
    UnknownId(u32),
    #[error("specialisation constant {id} takes {expected} bytes, not {given}")]
    WrongSize { id: u32, expected: usize, given: usize },
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_ne_bytes())
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if !is_spirv(bytes) {
            return Err("the module does not start with SPIR-V's magic number".to_owned());
        }
        let (words, []) = bytes.as_chunks() else { return Err("the SPIR-V module ends within a word".to_owned()) };
        let words: Vec<_> = words.iter().copied().map(u32::from_ne_bytes).collect();
        if words.len() <= HEADER_WORDS {
            return Err("the SPIR-V module has no instructions".to_owned());
        }
        let version @ (major, minor) = (words[1] >> 16, words[1] >> 8 & 0xff);
        if !VERSIONS.contains(&version) {
            let (newest_major, newest_minor) = VERSIONS[VERSIONS.len() - 1];
            return Err(format!(
                "the module is SPIR-V {major}.{minor}; the device takes up to {newest_major}.{newest_minor}"
            ));
        }
        let module = Self { words };
        let end = module.instructions().last().map_or(HEADER_WORDS, |last| last.position + 1 + last.operands.len());
        if end != module.words.len() {
            return Err(format!("the SPIR-V instruction at word {end} has a wrong length"));
        }
        Ok(module)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_ne_bytes()).collect()
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let at = |position: usize| {
            let first = *self.words.get(position)?;
            let operands = self.words.get(position + 1..position + (first >> 16) as usize)?;
            Some(Instruction { position, opcode: first & 0xffff, operands })
        };
        std::iter::successors(at(HEADER_WORDS), move |previous| at(previous.position + 1 + previous.operands.len()))
    }

    /// Makes `value` the default of each constant with this `SpecId`. A Boolean takes one byte.
    pub fn specialize(&mut self, id: u32, value: &[u8]) -> Result<(), SpecializationError> {
        let (mut named, mut widths, mut constants) = (Vec::new(), BTreeMap::new(), Vec::new());
        for Instruction { position, opcode, operands } in self.instructions() {
            match (Op::from_u32(opcode), operands) {
                (Some(Op::Decorate), &[target, kind, number]) if kind == Decoration::SpecId as u32 && number == id => {
                    named.push(target);
                }
                (Some(Op::TypeInt | Op::TypeFloat), &[ty, bits, ..]) => _ = widths.insert(ty, bits as usize / 8),
                (Some(Op::SpecConstantTrue | Op::SpecConstantFalse), [_, result]) if named.contains(result) => {
                    constants.push((position, 1, 0));
                }
                (Some(Op::SpecConstant), [ty, result, literal @ ..])
                    if named.contains(result) && !literal.is_empty() =>
                {
                    constants.push((position, widths.get(ty).copied().unwrap_or(0), literal.len()));
                }
                (Some(Op::Function), _) => break,
                _ => {}
            }
        }
        if constants.is_empty() {
            return Err(SpecializationError::UnknownId(id));
        }
        if let Some(&(_, expected, _)) = constants.iter().find(|&&(_, bytes, _)| bytes != value.len() || bytes == 0) {
            return Err(SpecializationError::WrongSize { id, expected, given: value.len() });
        }
        for (position, _, literal_words) in constants {
            if literal_words == 0 {
                let op = if value == [0] { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                self.words[position] = self.words[position] & !0xffff | op as u32;
            }
            for (word, bytes) in self.words[position + 3..][..literal_words].iter_mut().zip(value.chunks(4)) {
                *word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            }
        }
        Ok(())
    }
}
