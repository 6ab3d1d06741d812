//! PIPE_CONTROL, and the record of what it has yet to wait for, flush and invalidate.
//!
//! The model runs each walker to its end and has no caches, so it checks that the commands are there instead. The rules
//! are those of `crocus_emit_raw_pipe_control` in Mesa `crocus_state.c`, unless another source is named.

use std::ops::Range;

use cruller_isa::Device;
use cruller_isa::commands::PipeControl;
use cruller_isa::device::Generation::{Gen7, Gen8, Gen9};

use super::{Halt, Run};

bitflags::bitflags! {
    /// The caches that are only read.
    #[derive(Clone, Copy)]
    struct Caches: u8 {
        const STATE = 1;
        const TEXTURE = 2;
        const CONSTANT = 4;
        const INSTRUCTION = 8;
    }
}

pub struct Flushes {
    /// No stall has followed the last walker.
    walker_running: bool,
    /// No stalling data cache flush has followed the last walker.
    data_unflushed: bool,
    /// No MEDIA_STATE_FLUSH has followed the last walker.
    media_state_in_use: bool,
    /// The caches not invalidated since the last walker.
    filled: Caches,
    /// The caches not invalidated since the heaps moved.
    stale: Caches,
    /// The images that walkers wrote and that no stalling flush has followed.
    unflushed_images: Vec<Range<u64>>,
    /// Those that were flushed, and whose old texels the texture cache may still hold.
    stale_images: Vec<Range<u64>>,
    /// PIPE_CONTROLs since one stalled.
    unstalled: u32,
    /// The last PIPE_CONTROL stalled, and no walker has followed.
    just_stalled: bool,
}

impl Flushes {
    /// The kernel flushes after each batch and invalidates before the next (Linux `gt/gen8_engine_cs.c`).
    pub fn after_kernel_flush() -> Self {
        Self {
            walker_running: false,
            data_unflushed: false,
            media_state_in_use: false,
            filled: Caches::empty(),
            stale: Caches::empty(),
            unflushed_images: Vec::new(),
            stale_images: Vec::new(),
            unstalled: 0,
            just_stalled: false,
        }
    }

    pub fn walker_started(&mut self, written_images: Vec<Range<u64>>) {
        self.unflushed_images.extend(written_images);
        self.walker_running = true;
        self.data_unflushed = true;
        self.media_state_in_use = true;
        self.filled = Caches::all();
        self.just_stalled = false;
    }

    pub fn media_state_flushed(&mut self) {
        self.media_state_in_use = false;
    }

    pub fn heaps_moved(&mut self) {
        self.stale = Caches::all();
    }

    fn record(&mut self, control: &PipeControl, device: Device) {
        let mut invalidated = Caches::empty();
        invalidated.set(Caches::STATE, control.state_cache_invalidate);
        invalidated.set(Caches::TEXTURE, control.texture_cache_invalidate);
        invalidated.set(Caches::CONSTANT, control.constant_cache_invalidate);
        invalidated.set(Caches::INSTRUCTION, control.instruction_cache_invalidate);
        self.filled -= invalidated;
        self.stale -= invalidated;
        self.walker_running &= !control.stall;
        self.data_unflushed &= !(control.stall && control.data_cache_flush);
        // An invalidation does not wait for a flush in the same command (Mesa `crocus_pipe_control.c`).
        if control.texture_cache_invalidate {
            self.stale_images.clear();
        }
        let flushes_images =
            if device.has_data_port_1 { control.data_cache_flush } else { control.render_target_cache_flush };
        if control.stall && flushes_images {
            self.stale_images.append(&mut self.unflushed_images);
        }
        self.unstalled = if control.stall { 0 } else { self.unstalled + 1 };
        self.just_stalled = control.stall;
    }
}

impl Run<'_> {
    pub(super) fn pipe_control(&mut self, control: &PipeControl) -> Result<(), Halt> {
        self.check_pipe_control(control)?;
        self.flushes.record(control, self.device);
        let value = match control.post_sync {
            0 => return Ok(()),
            PipeControl::WRITE_IMMEDIATE => {
                // The CPU takes such a write to mean that results are ready, but it cannot see into L3.
                self.advise(!self.flushes.data_unflushed, "a walker's data must be flushed before an immediate write")?;
                self.advise(
                    self.flushes.unflushed_images.is_empty(),
                    "Ivy Bridge's typed writes need a render target flush before an immediate write",
                )?;
                control.immediate
            }
            PipeControl::WRITE_TIMESTAMP => self.streamer.clock.ticks(),
            _ => return Err(Halt::fault("writing the depth count is not modelled")),
        };
        self.require(control.address.is_multiple_of(8), "a post-sync write must be aligned to 8 bytes")?;
        self.store(control.address, &value.to_le_bytes())
    }

    fn check_pipe_control(&self, control: &PipeControl) -> Result<(), Halt> {
        let writes = control.post_sync != 0;
        let flushes = control.render_target_cache_flush || control.depth_cache_flush || control.data_cache_flush;
        self.require(
            !control.notify || !self.device.has_command_parser,
            "the kernel's command parser refuses a PIPE_CONTROL that notifies",
        )?;
        if self.generation < Gen9 {
            self.require(
                !control.stall || flushes || writes || control.stall_at_pixel_scoreboard || control.depth_stall,
                "before Gen9, a stall needs a flush, a pixel or depth stall, or a post-sync write with it",
            )?;
            self.advise(
                !control.state_cache_invalidate || control.stall || !self.flushes.walker_running,
                "before Gen9, a stall must precede a state cache invalidation",
            )?;
        }
        match self.generation {
            Gen7 => self.require(control.stall || self.flushes.unstalled < 3, "every fourth PIPE_CONTROL must stall"),
            Gen8 if self.image.gpgpu_selected => self.advise(
                control.stall || !(flushes || writes || control.notify || control.depth_stall),
                "on Gen8, a PIPE_CONTROL that does more than invalidate must stall",
            ),
            // Kaby Lake PRM vol. 16, workaround 0673.
            Gen9 if self.image.gpgpu_selected => self.advise(
                !writes || self.flushes.just_stalled,
                "on Gen9, a PIPE_CONTROL that stalls must precede one with a post-sync write",
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn require_idle(&self) -> Result<(), Halt> {
        self.require(!self.flushes.walker_running, "a PIPE_CONTROL that stalls must come between a walker and this")
    }

    pub(super) fn require_flushed(&self) -> Result<(), Halt> {
        self.require_idle()?;
        self.advise(!self.flushes.data_unflushed, "a stalling data cache flush must come between a walker and this")
    }

    pub(super) fn require_flushed_and_invalidated(&self) -> Result<(), Halt> {
        self.require_flushed()?;
        self.advise(
            self.flushes.filled.is_empty(),
            "the state, texture, constant and instruction caches must be invalidated between a walker and this",
        )
    }

    pub(super) fn require_fresh_caches(&self) -> Result<(), Halt> {
        self.advise(
            self.flushes.stale.is_empty(),
            "the state, texture, constant and instruction caches must be invalidated after STATE_BASE_ADDRESS",
        )
    }

    /// The sampler's cache does not watch other units' writes (Broxton PRM vol. 6).
    pub(super) fn require_visible_to_sampler(&self, image: &Range<u64>) -> Result<(), Halt> {
        let mut written = self.flushes.unflushed_images.iter().chain(&self.flushes.stale_images);
        self.advise(
            !written.any(|other| other.start < image.end && image.start < other.end),
            "a stalling flush, then a texture cache invalidation, must come between writing an image and sampling it",
        )
    }

    /// Ivy Bridge PRM vol. 2 part 2, MEDIA_STATE_FLUSH.
    pub(super) fn require_media_state_flushed(&self) -> Result<(), Halt> {
        self.require(!self.flushes.media_state_in_use, "MEDIA_STATE_FLUSH must come between a walker and this")
    }
}
