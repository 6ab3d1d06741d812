//! The identity of a compiler build.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Changes whenever generated code may. Every pass and the built-in library are linked into the compiler worker, so
/// this is derived from the linker's hash of that executable, which can be read without starting it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuildId(pub [u8; 16]);

// elf(5), for 64-bit little-endian files.
const ELF64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
const PT_NOTE: u64 = 4;
const NT_GNU_BUILD_ID: u64 = 3;
const MAX_NOTE_SEGMENT_BYTES: u64 = 1 << 16;

impl BuildId {
    pub fn of_worker(executable: &Path) -> io::Result<Self> {
        let note = build_id_note(&File::open(executable)?)?;
        let mut id = [0; 16];
        blake3::Hasher::new().update(&note).finalize_xof().fill(&mut id);
        Ok(Self(id))
    }
}

impl std::fmt::Display for BuildId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

fn build_id_note(file: &File) -> io::Result<Vec<u8>> {
    let read = |offset: u64, len: u64| {
        let mut bytes = vec![0; len as usize];
        file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    };
    let header = read(0, 64)?;
    if !header.starts_with(ELF64_LITTLE_ENDIAN) {
        return Err(io::Error::other("not a 64-bit ELF executable"));
    }
    let (table, entry_bytes, entries) = (number(&header[32..40]), number(&header[54..56]), number(&header[56..58]));
    for index in 0..entries {
        let segment = read(table.saturating_add(index * entry_bytes), 56)?;
        if number(&segment[..4]) == PT_NOTE {
            let notes = read(number(&segment[8..16]), number(&segment[32..40]).min(MAX_NOTE_SEGMENT_BYTES))?;
            if let Some(id) = find_build_id(&notes) {
                return Ok(id.to_vec());
            }
        }
    }
    Err(io::Error::other("linked without --build-id"))
}

fn find_build_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let (header, rest) = notes.split_at_checked(12)?;
        let (name_bytes, value_bytes) = (number(&header[..4]) as usize, number(&header[4..8]) as usize);
        let (name, rest) = rest.split_at_checked(name_bytes.next_multiple_of(4))?;
        if name == b"GNU\0" && number(&header[8..]) == NT_GNU_BUILD_ID {
            return rest.get(..value_bytes);
        }
        notes = rest.get(value_bytes.next_multiple_of(4)..)?;
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_executables_have_different_ids() {
        let this = BuildId::of_worker(&std::env::current_exe().unwrap()).unwrap();
        assert_ne!(this, BuildId::of_worker(Path::new("/bin/sh")).unwrap());
    }

    #[test]
    fn a_file_that_is_not_an_executable_has_none() {
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
        assert_eq!(BuildId::of_worker(&manifest).unwrap_err().to_string(), "not a 64-bit ELF executable");
    }
}
