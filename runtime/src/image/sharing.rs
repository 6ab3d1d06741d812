//! Images in dma-bufs.

use super::{Image, ImageDescription, max_bytes};
use crate::{Buffer, Device, Error, Result};
use cruller_abi::{ImageAccess, ImageType};
use cruller_drm::i915;
use cruller_isa::image::{ImageLayout, Tiling};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The copy kernels move up to this many bytes at once, from offsets that they take as aligned.
const LINEAR_ALIGNMENT: usize = 16;
const TILING_CODES: [(Tiling, u32); 3] =
    [(Tiling::Linear, i915::tiling::NONE), (Tiling::X, i915::tiling::X), (Tiling::Y, i915::tiling::Y)];

/// Where an image lies in a dma-buf.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub offset: usize,
    /// Of rows and of slices. 0 stands for the least that is possible.
    pub pitches: [usize; 2],
    /// `None` stands for the one that the kernel was told.
    pub tiling: Option<Tiling>,
}

fn require(condition: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::ImageLayout(otherwise())) }
}

fn recorded_tiling(memory: &Buffer) -> Result<Tiling> {
    let code = memory.allocation.buffer.tiling().map_err(Error::driver("give a dma-buf's tiling"))?;
    let known = TILING_CODES.into_iter().find(|&(_, known)| known == code);
    known.map(|(tiling, _)| tiling).ok_or_else(|| Error::ImageLayout(format!("the dma-buf has the tiling {code}")))
}

impl Image {
    /// An image in memory from [`Buffer::import`]. It is no buffer image.
    pub fn placed(
        device: &Device,
        description: ImageDescription,
        memory: &Arc<Buffer>,
        Placement { offset, pitches: [row_pitch, slice_pitch], tiling }: Placement,
    ) -> Result<Self> {
        let tiling = tiling.map_or_else(|| recorded_tiling(memory), Ok)?;
        let tiles = device.tiles(tiling).ok_or_else(|| Error::ImageLayout("the tiles' swizzle is unknown".into()))?;
        let suits = match tiling {
            Tiling::Linear => true,
            Tiling::X => description.ty == ImageType::Image2d,
            Tiling::Y => description.ty.has_rows(),
        };
        require(suits, || format!("an {:?} cannot lie in {tiling:?} tiles", description.ty))?;

        let (width, texel) = (description.in_bytes(description.size)[0], description.format.texel_bytes());
        let unit = texel.max(tiling.tile_width() as usize);
        let row_pitch = if row_pitch == 0 { width.next_multiple_of(unit) } else { row_pitch };
        let most = ImageDescription::MAX_ROW_PITCH;
        require((width..=most).contains(&row_pitch) && row_pitch.is_multiple_of(unit), || {
            format!("the row pitch {row_pitch} is no multiple of {unit} from {width} to {most} (tiling: {tiling:?})")
        })?;
        let alignment = if tiling == Tiling::Linear { LINEAR_ALIGNMENT } else { Tiling::TILE_BYTES as usize };
        require(offset.is_multiple_of(alignment), || {
            format!("the offset {offset} is no multiple of {alignment} (tiling: {tiling:?})")
        })?;
        let layout = ImageLayout { row_pitch: row_pitch as u32, ..description.layout(device.hardware, tiling) };
        let only = layout.slice_pitch() as usize;
        require(!description.ty.has_slices() || [0, only].contains(&slice_pitch), || {
            format!("the slice pitch is {slice_pitch}, and must be {only}")
        })?;

        let needed = match tiling {
            Tiling::Linear => layout.offset(layout.size.map(|size| size - 1)) + texel as u64,
            _ => layout.bytes(),
        };
        let available = (memory.size().saturating_sub(offset) as u64).min(max_bytes(device));
        if needed > available {
            return Err(Error::ImageBeyondMemory { needed, offset, available });
        }
        Ok(Self::of(description, memory.sub_buffer(offset..offset + needed as usize), layout, tiles))
    }

    /// A dma-buf that starts with this image. The kernel is told its tiling, for importers to ask.
    pub fn export(&self, device: &Device) -> Result<OwnedFd> {
        if self.layout.tiling != Tiling::Linear && !self.storage.is_shared() {
            let (_, code) = TILING_CODES.into_iter().find(|it| it.0 == self.layout.tiling).expect("each is listed");
            self.storage.allocation.buffer.set_tiling(code, self.layout.row_pitch).map_err(Error::Export)?;
        }
        self.storage.export(device)
    }

    /// Of rows and of slices in the dma-buf, if there is one.
    pub fn shared_pitches(&self) -> Option<[usize; 2]> {
        let has_pitches = self.storage.is_shared() && self.description.ty != ImageType::Image1dBuffer;
        has_pitches.then(|| [self.layout.row_pitch as usize, self.layout.slice_pitch() as usize])
    }

    /// Kernels that find texels by themselves know no X tiles.
    pub fn tiling_allows(&self, device: &Device, access: ImageAccess) -> bool {
        self.layout.tiling != Tiling::X || access != ImageAccess::ReadWrite || device.hardware.has_sampler_cache_flush
    }

    pub fn is_elsewhere(&self) -> bool {
        self.is_elsewhere.load(Ordering::Relaxed)
    }

    pub fn set_elsewhere(&self, is_elsewhere: bool) {
        self.is_elsewhere.store(is_elsewhere, Ordering::Relaxed);
    }
}
