//! The i915 user interface, as libdrm's `i915_drm.h` declares it. A test compares every size, offset and number here
//! with that header.

mod constants;
mod structures;

pub use constants::*;
pub use structures::*;

/// The argument of an ioctl.
pub trait Request: bytemuck::Pod {
    /// The request number: direction, size, type and command.
    const CODE: u32;
}

/// A request whose argument holds no pointer, so that any value of it is safe to send.
pub trait PlainRequest: Request {}

/// Hardware ignores the top 16 bits of an address; the kernel wants them to repeat bit 47.
pub const fn canonical_address(address: u64) -> u64 {
    (((address << 16) as i64) >> 16) as u64
}
