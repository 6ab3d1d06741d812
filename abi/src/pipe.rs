//! The memory of a pipe: a header, then a ring of packets. `libocl/cl/generic/pipe.cl` is its only user.

/// As much as a packet may be aligned. The first dword is the capacity in packets, and the others start as zeros.
pub const HEADER_BYTES: usize = 128;
