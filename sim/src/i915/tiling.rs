//! The tiling of an object (Linux `gem/i915_gem_tiling.c`).
//!
//! The kernel records it for its fences and for other processes. The GPU takes tiling from surface states alone.

use cruller_drm::Errno;
use cruller_drm::i915::{self, swizzle, tiling};
use cruller_isa::image::Tiling;

use super::{Model, require};
use crate::engine::lock;

/// What a fence register holds.
const MAX_STRIDE: u32 = 0x800 * 128;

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
        *lock(&object.tiling) = request.tiling_mode;
        request.swizzle_mode = self.swizzle(request.tiling_mode);
        Ok(())
    }

    pub(super) fn get_tiling(&self, request: &mut i915::GemGetTiling) -> Result<(), Errno> {
        request.tiling_mode = *lock(&self.object(request.handle)?.tiling);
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
