//! The host's reads and writes of memory that has a dma-buf go through a buffer of our own, which the GPU copies.
//!
//! The kernel then orders them after other drivers' work, and it does not matter how the memory is cached or whose it is.
//! So do its writes to a part of a cache line of unified memory, which L3 could otherwise overwrite.

use crate::{Buffer, Command, Context, Fill, Layout, Place, Region, Result, TexelSide, Transfer};

impl Place {
    fn is_shared(&self) -> bool {
        matches!(self, Self::Buffer(buffer) if buffer.is_shared())
    }
}

impl Command {
    pub(crate) fn needs_the_gpu(&self) -> bool {
        let shares_a_line = match self {
            Self::Fill(Fill { place: Place::Buffer(buffer), bytes, .. }) => buffer.shares_a_line(bytes.clone()),
            Self::Transfer(Transfer { to: (Place::Buffer(buffer), to), region: [width, 1, 1], .. }) => {
                buffer.shares_a_line(to.offset..to.offset + width)
            }
            _ => false,
        };
        shares_a_line || <[_; 2]>::from(self.places()).into_iter().flatten().any(Place::is_shared)
    }

    /// What must come before the command, and what is left of it.
    pub(crate) fn staged(self, context: &Context) -> Result<(Option<Self>, Self)> {
        let touches_host = matches!(self.places(), (Some(Place::Host(_)), _) | (_, Some(Place::Host(_))));
        if !(touches_host && self.needs_the_gpu()) {
            return Ok((None, self));
        }
        Ok(match self {
            Self::Transfer(Transfer { from, to, region }) if region[0] > 0 => {
                let stage = packed(context, region)?;
                let first = Transfer { from, to: stage.clone(), region };
                (Some(Self::Transfer(first)), Self::Transfer(Transfer { from: stage, to, region }))
            }
            Self::Texels(transfer) if transfer.bytes() > 0 => {
                let (place, layout) = packed(context, transfer.region())?;
                let [first, second] = transfer.by_way_of(TexelSide::linear(place, layout));
                (Some(Self::Texels(first)), Self::Texels(second))
            }
            empty => (None, empty),
        })
    }
}

/// A new buffer that holds a box with no gaps.
pub(crate) fn packed(context: &Context, [width, height, depth]: Region) -> Result<(Place, Layout)> {
    let layout = Layout { offset: 0, row_pitch: width, slice_pitch: width * height };
    Ok((Place::Buffer(Buffer::new(context, width * height * depth, None)?), layout))
}
