//! The table of sampler states that all the kernels of a batch share.

use super::batch::{Batch, Heap};
use cruller_abi::{Addressing, Sampler};
use cruller_isa::commands::{AddressMode, BorderColor, Filter, SamplerState};

/// More than the table and its border colour take.
pub const TABLE_BYTES: usize = 512;
const TABLE_ALIGNMENT: usize = 32;

/// Returns the table's offset. One border colour of zeros serves all formats, since a missing alpha reads as 1.
pub fn append_table(batch: &mut Batch) -> u32 {
    let border = batch.pack(Heap::Dynamic, BorderColor::ALIGNMENT as usize, &BorderColor::default(), &[]);
    let (start, _) = batch.append(Heap::Dynamic, TABLE_ALIGNMENT);
    for sampler in Sampler::table() {
        let filter = if sampler.linear { Filter::Linear } else { Filter::Nearest };
        let address = match sampler.addressing {
            Addressing::None | Addressing::Clamp => AddressMode::Border,
            Addressing::ClampToEdge => AddressMode::Clamp,
            Addressing::Repeat => AddressMode::Wrap,
            Addressing::MirroredRepeat => AddressMode::Mirror,
        };
        batch.pack(Heap::Dynamic, 4, &SamplerState::new(filter, address, sampler.normalized, border), &[]);
    }
    start
}
