//! The program binary that applications store. docs/runtime.md describes the format.
//!
//! The header and the type, bitcode and options sections never change, so every later release can recompile a stored binary.
//! The code section is read only by the compiler build that wrote it, so its layout is free to change.

pub use crate::BuildId;
use crate::Program;
use serde::{Deserialize, Serialize};

pub const MAGIC: &[u8; 8] = b"CRULLER\0";
const FORMAT_VERSION: u32 = 1;

type Tag = [u8; 4];
const TYPE: Tag = *b"TYPE";
const BITCODE: Tag = *b"BITC";
const OPTIONS: Tag = *b"OPTS";
const BUILD_ID: Tag = *b"BLID";
const CODE: Tag = *b"CODE";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("not a Cruller program binary")]
    NotABinary,
    #[error("the program binary has format version {0}, which needs a later release of Cruller")]
    LaterVersion(u32),
    #[error("the program binary is damaged: {0}")]
    Damaged(&'static str),
    #[error("{0}")]
    Intermediate(String),
}

/// The numbers are those of the type section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryType {
    /// One source, compiled and not linked.
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// The contents of a program binary.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub binary_type: BinaryType,
    pub bitcode: Vec<u8>,
    /// The build options that the bitcode was made with, which recompiling it needs too.
    pub options: String,
    pub build_id: BuildId,
    code: Vec<u8>,
}

impl Stored {
    /// An object or a library, which has no code.
    pub fn unlinked(binary_type: BinaryType, bitcode: Vec<u8>, options: String, build_id: BuildId) -> Self {
        Self { binary_type, bitcode, options, build_id, code: Vec::new() }
    }

    pub fn encode(&self) -> Vec<u8> {
        seal(&[
            (TYPE, &[self.binary_type as u8]),
            (BITCODE, &self.bitcode),
            (OPTIONS, self.options.as_bytes()),
            (BUILD_ID, &self.build_id.0),
            (CODE, &self.code),
        ])
    }

    /// The compiled program, if this compiler build made it. The caller checks [`Program::device_id`].
    pub fn program(&self, build_id: BuildId) -> Option<Program> {
        if build_id != self.build_id {
            return None;
        }
        let program: Program = postcard::from_bytes(&self.code).ok().filter(Program::is_consistent)?;
        Some(Program { bitcode: self.bitcode.clone(), ..program })
    }
}

/// The binary of an executable.
pub fn encode(program: &Program, options: &str, build_id: BuildId) -> Vec<u8> {
    let without_bitcode = Program { bitcode: Vec::new(), ..program.clone() };
    let code = postcard::to_stdvec(&without_bitcode).expect("a program is plain data");
    let (bitcode, options) = (program.bitcode.clone(), options.to_owned());
    Stored { binary_type: BinaryType::Executable, bitcode, options, build_id, code }.encode()
}

fn seal(sections: &[(Tag, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (tag, bytes) in sections {
        body.extend(tag);
        body.extend((bytes.len() as u64).to_le_bytes());
        body.extend(*bytes);
    }
    [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
}

pub fn decode(binary: &[u8]) -> Result<Stored, BinaryError> {
    const TRUNCATED: BinaryError = BinaryError::Damaged("it ends early");
    let rest = binary.strip_prefix(MAGIC).ok_or(BinaryError::NotABinary)?;
    let (version, rest) = rest.split_first_chunk().ok_or(TRUNCATED)?;
    match u32::from_le_bytes(*version) {
        FORMAT_VERSION => {}
        0 => return Err(BinaryError::Damaged("its format version is 0")),
        later => return Err(BinaryError::LaterVersion(later)),
    }
    let (checksum, mut body) = rest.split_first_chunk::<32>().ok_or(TRUNCATED)?;
    if blake3::hash(body) != *checksum {
        return Err(BinaryError::Damaged("its checksum is wrong"));
    }
    let mut sections = Vec::new();
    while !body.is_empty() {
        let (tag, rest) = body.split_first_chunk::<4>().ok_or(TRUNCATED)?;
        let (len, rest) = rest.split_first_chunk().ok_or(TRUNCATED)?;
        let (bytes, rest) = rest.split_at_checked(u64::from_le_bytes(*len) as usize).ok_or(TRUNCATED)?;
        sections.push((*tag, bytes));
        body = rest;
    }
    let section = |wanted: Tag| {
        let found = sections.iter().find(|(tag, _)| *tag == wanted);
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(BinaryError::Damaged("a section is missing"))
    };
    let number = section(TYPE)?;
    let types = [BinaryType::Object, BinaryType::Library, BinaryType::Executable];
    let binary_type = types.into_iter().find(|&known| number == [known as u8]);
    Ok(Stored {
        binary_type: binary_type.ok_or(BinaryError::Damaged("its type is unknown"))?,
        bitcode: section(BITCODE)?,
        options: String::from_utf8(section(OPTIONS)?).map_err(|_| BinaryError::Damaged("its options are not text"))?,
        build_id: BuildId(
            section(BUILD_ID)?.try_into().map_err(|_| BinaryError::Damaged("its build id is malformed"))?,
        ),
        code: section(CODE)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ProgramData;

    const BUILD: BuildId = BuildId([7; 16]);

    fn program() -> Program {
        let data = ProgramData { bytes: vec![1, 2, 3], zeros: 0, relocations: vec![] };
        Program { device_id: 0x1912, kernels: vec![], data, bitcode: b"BC".to_vec() }
    }

    #[test]
    fn only_the_same_build_gets_the_code() {
        let stored = decode(&encode(&program(), "-DX", BUILD)).unwrap();
        assert_eq!(stored.program(BUILD), Some(program()));
        assert_eq!(stored.program(BuildId([8; 16])), None);
        assert_eq!((stored.bitcode.as_slice(), stored.options.as_str()), (&b"BC"[..], "-DX"));
    }

    #[test]
    fn every_flipped_bit_and_every_truncation_is_refused() {
        let binary = encode(&program(), "-DX", BUILD);
        for bit in 0..binary.len() * 8 {
            let mut damaged = binary.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(decode(&damaged).is_err(), "bit {bit}");
            assert!(decode(&binary[..bit / 8]).is_err(), "length {}", bit / 8);
        }
    }

    /// Spelled out byte by byte, since binaries of this layout are on users' disks.
    #[test]
    fn format_1_opens_whatever_its_code_and_extra_sections_hold() {
        let body = b"TYPE\x01\0\0\0\0\0\0\0\x04\
                     BITC\x02\0\0\0\0\0\0\0BCOPTS\x03\0\0\0\0\0\0\0-DXNEW!\x01\0\0\0\0\0\0\0?\
                     BLID\x10\0\0\0\0\0\0\0an earlier buildCODE\x02\0\0\0\0\0\0\0\xff\xff";
        let binary = [b"CRULLER\0\x01\0\0\0".as_slice(), blake3::hash(body).as_bytes(), body].concat();
        let stored = decode(&binary).unwrap();
        assert_eq!((stored.bitcode.as_slice(), stored.options.as_str()), (&b"BC"[..], "-DX"));
        assert_eq!((stored.binary_type, stored.program(BUILD)), (BinaryType::Executable, None));
    }
}
