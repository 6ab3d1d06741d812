//! The tiling of an object (Linux `gem/i915_gem_tiling.c`).
//!
//! The kernel records it for its fences and for other processes. The GPU takes tiling from surface states alone.

use cruller_drm::Errno;
use cruller_drm::i915::{self, swizzle, tiling};
use cruller_isa::image::Tiling;

use super::{Model, require};

/// What a fence register holds.
const MAX_STRIDE: u32 = 0x800 * 128;

/// How the aperture shows an object.
#[derive(Clone, Copy)]
pub struct Fence {
    pub tiling: Tiling,
    stride: u64,
    is_swizzled: bool,
}

impl Fence {
    pub const NONE: Self = Self { tiling: Tiling::Linear, stride: 1, is_swizzled: false };

    /// Where a byte of the aperture lies in the object.
    pub fn offset(self, linear: u64) -> u64 {
        let offset = self.tiling.offset(linear % self.stride, linear / self.stride, self.stride);
        if self.is_swizzled { self.tiling.swizzle(offset) } else { offset }
    }
}

impl Model {
    pub(super) fn set_tiling(&self, request: &mut i915::GemSetTiling) -> Result<(), Errno> {
        let object = self.object(request.handle)?;
        require(!object.is_userptr(), Errno::NXIO)?;
        let mode = match request.tiling_mode {
            tiling::NONE => Tiling::Linear,
            tiling::X => Tiling::X,
            tiling::Y => Tiling::Y,
            _ => return Err(Errno::INVAL),
        };
        if mode == Tiling::Linear {
            request.stride = 0;
        } else {
            let stride = request.stride;
            require((1..=MAX_STRIDE).contains(&stride) && stride.is_multiple_of(mode.tile_width()), Errno::INVAL)?;
        }
        let (stride, is_swizzled) = (request.stride.max(1).into(), self.device.may_swizzle_tiles);
        object.set_fence(Fence { tiling: mode, stride, is_swizzled })?;
        request.swizzle_mode = self.swizzle(request.tiling_mode);
        Ok(())
    }

    pub(super) fn get_tiling(&self, request: &mut i915::GemGetTiling) -> Result<(), Errno> {
        request.tiling_mode = match self.object(request.handle)?.fence().tiling {
            Tiling::Linear => tiling::NONE,
            Tiling::X => tiling::X,
            Tiling::Y => tiling::Y,
        };
        request.swizzle_mode = self.swizzle(request.tiling_mode);
        request.phys_swizzle_mode = request.swizzle_mode;
        Ok(())
    }

    /// The model swizzles wherever hardware may.
    fn swizzle(&self, tiling_mode: u32) -> u32 {
        match tiling_mode {
            tiling::X if self.device.may_swizzle_tiles => swizzle::SWIZZLE_9_10,
            tiling::Y if self.device.may_swizzle_tiles => swizzle::SWIZZLE_9,
            _ => swizzle::SWIZZLE_NONE,
        }
    }
}
