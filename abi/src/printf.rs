//! The buffer in which a launch's `printf` calls leave their arguments, for the host to format.
//!
//! It starts zeroed. Its first dword counts the bytes that calls have asked for, and records follow from
//! [`FIRST_RECORD`]. A record is a dword with its own size, then the call's arguments, of which the format is the first.
//! An argument is a [`Tag`] and its elements, padded to whole dwords.

pub const FIRST_RECORD: u32 = crate::assert::END;
/// `CL_DEVICE_PRINTF_BUFFER_SIZE`.
pub const CAPACITY: u32 = 4 << 20;
/// A record that would pass this offset is written after it, where nothing reads it.
pub const RECORDS_END: u32 = FIRST_RECORD + CAPACITY;
/// Enough for C99's 127 arguments of the widest type.
pub const LARGEST_RECORD: u32 = 20 << 10;
/// The records that do not fit are staggered by 16 bytes for each of 32 lanes.
pub const BUFFER_BYTES: u32 = RECORDS_END + LARGEST_RECORD + 16 * 32;

/// The shape of an argument. The format says what its bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub element_bytes: u8,
    /// 1 for a scalar.
    pub lanes: u8,
}

impl Tag {
    pub fn to_bytes(self) -> [u8; 4] {
        [self.element_bytes, self.lanes, 0, 0]
    }

    pub fn from_bytes([element_bytes, lanes, ..]: [u8; 4]) -> Option<Self> {
        matches!(element_bytes, 1 | 2 | 4 | 8).then_some(Self { element_bytes, lanes })
    }

    /// What the elements take after the tag.
    pub fn padded_bytes(self) -> u32 {
        (u32::from(self.element_bytes) * u32::from(self.lanes)).next_multiple_of(4)
    }
}
