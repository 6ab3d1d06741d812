//! Maps of images. A linear image without a dma-buf shows its own pages; any other is copied to and from linear memory.

use super::{Image, TexelSide, TexelTransfer};
use crate::{Command, Context, MapAccess, Place, Region, Result, lock, staging};
use cruller_kernel_builtins::texels::Tiles;

/// Where the host sees a mapped region.
pub struct ImageMap {
    pub address: *mut u8,
    /// Along the second and the third axis of the region.
    pub pitches: [usize; 2],
    /// Makes the texels visible there.
    pub command: Command,
}

pub(super) struct Record {
    address: usize,
    origin: [usize; 3],
    region: Region,
    writes: bool,
    /// What the host sees, unless that is the image itself.
    copy: Option<TexelSide>,
}

impl Record {
    fn overlaps(&self, origin: [usize; 3], region: Region) -> bool {
        (0..3).all(|axis| {
            self.origin[axis] < origin[axis] + region[axis] && origin[axis] < self.origin[axis] + self.region[axis]
        })
    }
}

impl Image {
    pub fn map_count(&self) -> usize {
        lock(&self.maps).len()
    }

    /// Records a map. Gives `None` if it is for writing and overlaps another such.
    pub fn map(
        &self,
        context: &Context,
        origin: [usize; 3],
        region: Region,
        access: MapAccess,
    ) -> Result<Option<ImageMap>> {
        let mut maps = lock(&self.maps);
        if access.writes && maps.iter().any(|other| other.writes && other.overlaps(origin, region)) {
            return Ok(None);
        }
        let (own, bytes) = (self.side(origin), self.description.in_bytes(region));
        let copy = match &self.shadowed {
            Some((host, layout)) => Some((Place::Host(host.clone()), self.moved_to(origin, *layout))),
            None if self.tiles == Tiles::None && !self.storage.is_shared() => None,
            None => Some(staging::packed(context, bytes)?),
        };
        let (place, layout) = copy.as_ref().map_or((&own.place, own.layout), |(place, layout)| (place, *layout));
        let address = place.view().as_ptr().wrapping_add(layout.offset);
        let side = |(place, layout)| TexelSide::linear(place, layout);
        let command = match copy.clone().filter(|_| access.reads) {
            Some(copy) => Command::Texels(TexelTransfer::copy(own, side(copy), bytes)),
            None => Command::Nothing,
        };
        maps.push(Record { address: address.addr(), origin, region, writes: access.writes, copy: copy.map(side) });
        Ok(Some(ImageMap { address, pitches: [layout.row_pitch, layout.slice_pitch], command }))
    }

    /// Forgets the latest map that starts at `address`, and returns the command that gives its texels back to the GPU.
    pub fn unmap(&self, address: *mut u8) -> Option<Command> {
        let mut maps = lock(&self.maps);
        let latest = maps.iter().rposition(|map| map.address == address.addr())?;
        let Record { origin, region, writes, copy, .. } = maps.remove(latest);
        // The copy must last until the command has ended, even if nothing is to be taken from it.
        let region = if writes { self.description.in_bytes(region) } else { [0; 3] };
        Some(
            copy.map_or(Command::Nothing, |copy| Command::Texels(TexelTransfer::copy(copy, self.side(origin), region))),
        )
    }
}
