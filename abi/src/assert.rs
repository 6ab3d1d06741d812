//! Where a launch's failed asserts leave their reports: ahead of the records in the buffer of [`crate::printf`].
//!
//! `libocl/cl/generic/assert_routines.cl` writes them.

/// A dword that counts the work-items that have failed, and stands still at about 2^31.
pub const FAILURES: u32 = 4;
pub const FIRST_REPORT: u32 = 8;
/// Later failures are only counted.
pub const REPORTS: u32 = 8;

/// A report starts with the global id as three `u64`s. Then come dwords: the group's id, the local id, the line, and
/// the size of a character.
pub const HEAD_BYTES: u32 = 56;
/// For each of the expression, the file and the function. A text that fills its room has no terminator.
pub const TEXT_BYTES: u32 = 1024;
pub const REPORT_BYTES: u32 = HEAD_BYTES + 3 * TEXT_BYTES;

/// The size of the buffer of a kernel that does not print.
pub const END: u32 = FIRST_REPORT + REPORTS * REPORT_BYTES;
