//! Reads the records of [`cruller_abi::printf`]. A kernel with a stray pointer may have written anything there.

use cruller_abi::printf::Tag;

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub tag: Tag,
    pub bytes: &'a [u8],
}

impl Argument<'_> {
    /// The bits of each element.
    pub fn elements(self) -> impl Iterator<Item = u64> {
        let little_endian = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.bytes.chunks(self.tag.element_bytes.into()).take(self.tag.lanes.into()).map(little_endian)
    }
}

/// The arguments of each call, up to the first that did not fit and so left zeros.
pub fn calls(mut records: &[u8]) -> impl Iterator<Item = Vec<Argument<'_>>> {
    std::iter::from_fn(move || {
        let size = u32::from_le_bytes(*records.first_chunk()?);
        let mut rest = records.split_off(..size as usize)?.get(4..)?;
        let argument = || {
            let tag = Tag::from_bytes(rest.split_off(..4)?.try_into().ok()?)?;
            Some(Argument { tag, bytes: rest.split_off(..tag.padded_bytes() as usize)? })
        };
        Some(std::iter::from_fn(argument).collect())
    })
}

/// The program's data, which holds its string literals, and the pointer by which kernels know it.
#[derive(Clone, Copy)]
pub struct Strings<'a> {
    pub bytes: &'a [u8],
    pub start: u64,
}

impl<'a> Strings<'a> {
    pub fn at(self, pointer: u64) -> Option<&'a [u8]> {
        let onwards = self.bytes.get(usize::try_from(pointer.wrapping_sub(self.start)).ok()?..)?;
        onwards.split(|&byte| byte == 0).next()
    }
}
