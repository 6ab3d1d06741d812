//! Commands, as data. Each owns what it reads and writes until it has ended.

use crate::gpu::Allocation;
use crate::host::View;
use crate::{Buffer, Device, HostMemory, Launch, Layout, Region, Result, TexelTransfer};
use std::ops::Range;
use std::sync::Arc;

/// Up to this size, a `memcpy` is expected to cost less than a submission. The figure is a guess.
const SMALL_TRANSFER_BYTES: usize = 64 << 10;

pub enum Command {
    /// Takes its place in the order and does nothing, like mapping memory that the host can see already.
    Nothing,
    Launch(Launch),
    Transfer(Transfer),
    Fill(Fill),
    Texels(TexelTransfer),
    /// Ends once other drivers have done what they were asked to write to these, with no thread waiting for them.
    Acquire(Vec<Arc<Buffer>>),
}

#[derive(Clone)]
pub enum Place {
    Buffer(Arc<Buffer>),
    Host(HostMemory),
}

/// A read, a write or a copy, of one row or of a box.
pub struct Transfer {
    pub from: (Place, Layout),
    pub to: (Place, Layout),
    pub region: Region,
}

pub struct Fill {
    pub place: Place,
    pub bytes: Range<usize>,
    /// Its size is a power of two that divides both ends of the range.
    pub pattern: Vec<u8>,
}

/// A command, once it is known which processor runs it.
pub(crate) enum Work {
    Nothing,
    Gpu(Vec<Launch>),
    /// At least one.
    AwaitWriters(Vec<Arc<Allocation>>),
    Host(HostWork),
}

pub(crate) enum HostWork {
    Transfer(Transfer),
    Fill(Fill),
    Texels(TexelTransfer),
}

impl Command {
    /// The source and the destination of a copy or a fill.
    pub(crate) fn places(&self) -> (Option<&Place>, Option<&Place>) {
        match self {
            Self::Transfer(transfer) => (Some(&transfer.from.0), Some(&transfer.to.0)),
            Self::Texels(transfer) => transfer.places(),
            Self::Fill(fill) => (None, Some(&fill.place)),
            _ => (None, None),
        }
    }

    /// `is_idle` says whether the command could start at once. Only then is host work free of a stall.
    pub(crate) fn into_work(self, device: &Device, is_idle: impl FnOnce() -> bool) -> Result<Work> {
        let needs_the_gpu = self.needs_the_gpu();
        let suits_host = |bytes| bytes == 0 || bytes <= SMALL_TRANSFER_BYTES && !needs_the_gpu && is_idle();
        Ok(match self {
            Self::Nothing => Work::Nothing,
            Self::Acquire(buffers) if buffers.is_empty() => Work::Nothing,
            Self::Acquire(buffers) => Work::AwaitWriters(buffers.iter().map(|it| it.allocation.clone()).collect()),
            Self::Launch(launch) => Work::Gpu(vec![launch]),
            Self::Transfer(transfer) => match &transfer {
                Transfer { from: (Place::Buffer(source), from), to: (Place::Buffer(target), to), region }
                    if !suits_host(region.iter().product()) =>
                {
                    let calls = cruller_kernel_builtins::copy(*from, *to, *region);
                    Work::Gpu(device.builtins.launches(device, calls, source, target)?)
                }
                _ => Work::Host(HostWork::Transfer(transfer)),
            },
            Self::Texels(transfer) => {
                let suits_host = suits_host(transfer.bytes());
                transfer.into_work(device, suits_host)?
            }
            Self::Fill(fill) => match &fill {
                Fill { place: Place::Buffer(buffer), bytes, pattern } if !suits_host(bytes.len()) => {
                    let calls = cruller_kernel_builtins::fill(pattern, bytes.start, bytes.len());
                    Work::Gpu(device.builtins.launches(device, calls, buffer, buffer)?)
                }
                _ => Work::Host(HostWork::Fill(fill)),
            },
        })
    }
}

impl Place {
    pub(crate) fn view(&self) -> View<'_> {
        match self {
            Self::Buffer(buffer) => buffer.view(),
            Self::Host(memory) => memory.view(),
        }
    }
}

impl HostWork {
    pub fn run(self) {
        match self {
            // These may name memory that the host cannot see.
            Self::Transfer(Transfer { region: [0, ..], .. }) => {}
            Self::Texels(transfer) if transfer.bytes() == 0 => {}
            Self::Fill(fill) if fill.bytes.is_empty() => {}
            Self::Transfer(Transfer { from: (source, from), to: (target, to), region: [width, height, depth] }) => {
                let (source, target) = (source.view(), target.view());
                for z in 0..depth {
                    for y in 0..height {
                        target.slice(to.row_start(y, z), width).copy_from(source.slice(from.row_start(y, z), width));
                    }
                }
            }
            Self::Texels(transfer) => transfer.run(),
            Self::Fill(Fill { place, bytes, pattern }) => {
                let run = pattern.repeat(bytes.len().min(SMALL_TRANSFER_BYTES) / pattern.len());
                for start in bytes.clone().step_by(run.len()) {
                    place.view().write(start, &run[..run.len().min(bytes.end - start)]);
                }
            }
        }
    }
}
