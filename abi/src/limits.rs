//! The sizes past which a build is refused before it starts. docs/limits.md has all limits.

/// Of a source with its embedded headers, or of a module of SPIR-V or foreign bitcode.
pub const INPUT_BYTES: usize = 256 << 20;
pub const OPTIONS_BYTES: usize = 4 << 20;
