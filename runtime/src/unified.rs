//! Memory that has one address for the host and for kernels: shared virtual memory, and Intel's unified shared memory.

use crate::event::push_pruning;
use crate::gpu::Grain;
use crate::{Buffer, Command, Context, Event, Place, Result, lock};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The call that made a block. The GPU has no memory of its own, so only the fine grain changes how it is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Svm { is_fine_grained: bool },
    Host,
    Device,
    Shared { names_device: bool },
}

/// One allocation.
#[derive(Clone)]
pub struct UnifiedBlock {
    pub buffer: Arc<Buffer>,
    pub owner: Owner,
    /// The application's, for queries.
    pub flags: u64,
}

impl UnifiedBlock {
    pub fn start(&self) -> usize {
        self.buffer.host_address().addr()
    }
}

/// A context's blocks.
#[derive(Default)]
pub struct UnifiedMemory {
    blocks: Mutex<BTreeMap<usize, UnifiedBlock>>,
    /// Commands that may not have ended, each with the starts of the blocks that it uses.
    users: Mutex<Vec<(Arc<Event>, Vec<usize>)>>,
}

impl UnifiedMemory {
    /// The block that holds this byte.
    pub fn block_at(&self, address: usize) -> Option<UnifiedBlock> {
        holder(&lock(&self.blocks), address).cloned()
    }

    /// Forgets the block that starts here. Its memory lasts as long as a command or a buffer has it.
    pub fn free(&self, start: usize) {
        let block = lock(&self.blocks).remove(&start);
        drop(block);
    }

    /// The commands that use the block that starts here. Some may have ended.
    pub fn users_of(&self, start: usize) -> Vec<Arc<Event>> {
        lock(&self.users).iter().filter(|(_, starts)| starts.contains(&start)).map(|(event, _)| event.clone()).collect()
    }

    pub(crate) fn buffers(&self) -> Vec<Arc<Buffer>> {
        lock(&self.blocks).values().map(|block| block.buffer.clone()).collect()
    }

    /// The starts of the blocks that a command uses, as such or as the host's memory.
    pub(crate) fn used_by(&self, command: &Command) -> Vec<usize> {
        let blocks = lock(&self.blocks);
        let addresses = if blocks.is_empty() { Vec::new() } else { command.host_addresses() };
        addresses.into_iter().filter_map(|address| holder(&blocks, address)).map(UnifiedBlock::start).collect()
    }

    pub(crate) fn note_user(&self, event: &Arc<Event>, starts: Vec<usize>) {
        if !starts.is_empty() {
            push_pruning(&mut lock(&self.users), (event.clone(), starts), |(event, _)| event);
        }
    }
}

fn holder(blocks: &BTreeMap<usize, UnifiedBlock>, address: usize) -> Option<&UnifiedBlock> {
    let (start, block) = blocks.range(..=address).next_back()?;
    (address - start < block.buffer.size()).then_some(block)
}

impl Context {
    /// Zeroed memory that starts on a page. The device's pointers must be addresses.
    pub fn allocate_unified(&self, size: usize, owner: Owner, flags: u64) -> Result<*mut u8> {
        let grain = if owner == (Owner::Svm { is_fine_grained: true }) { Grain::Byte } else { Grain::CacheLine };
        let buffer = Buffer::unified(self, size, grain)?;
        let start = buffer.host_address();
        lock(&self.unified.blocks).insert(start.addr(), UnifiedBlock { buffer, owner, flags });
        Ok(start)
    }
}

impl Command {
    /// An address in each piece of host or unified memory that it uses.
    fn host_addresses(&self) -> Vec<usize> {
        let of_buffer = |buffer: &Arc<Buffer>| buffer.allocation.grain().map(|_| buffer.host_address().addr());
        if let Self::Launch(launch) = self {
            let args = launch.kernel().signature.surface_args().filter_map(|arg| launch.buffer(arg));
            return args.chain(&launch.reachable).filter_map(of_buffer).collect();
        }
        let of_place = |place: &Place| match place {
            Place::Buffer(buffer) => of_buffer(buffer),
            Place::Host(memory) => Some(memory.view().as_ptr().addr()),
        };
        <[_; 2]>::from(self.places()).into_iter().flatten().filter_map(of_place).collect()
    }
}
