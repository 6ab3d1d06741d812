//! What a message to a buffer will touch, in memory and in registers. It is for observers.

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::{Message, Space};

use super::scattered::{Elements, addresses};
use super::{Transfer, block};
use crate::eu::group::Group;
use crate::eu::thread::Thread;

/// Each channel moves `count` consecutive elements. A block is one channel.
pub struct Footprint {
    pub space: Space,
    pub channels: u32,
    pub addresses: [u64; 16],
    pub bytes: u32,
    pub count: u32,
    /// Where the data starts in the payload, if there is any.
    pub data: Option<usize>,
    response: Option<usize>,
    /// The bytes from one element of a channel to the next, in registers.
    vector_bytes: usize,
    first_address: usize,
}

impl Transfer {
    /// What one lane's element takes in a register.
    pub fn slot_bytes(&self) -> usize {
        Elements::of(self.message).bytes.max(4) as usize
    }
}

impl Footprint {
    pub fn of(transfer: &Transfer, enabled: u32, thread: &Thread, group: &Group) -> Option<Self> {
        let (message, lengths) = (transfer.message, transfer.message.lengths());
        let (space, header) = (message.space()?, (lengths.header * GRF_BYTES) as usize);
        let data = (lengths.data != 0).then_some(header + (lengths.addresses * GRF_BYTES) as usize);
        let response = (lengths.response != 0).then_some(transfer.response);
        if let Message::OwordBlock { .. } = message {
            let block = block::describe(transfer, thread, group).ok()?;
            let (addresses, count) = ([block.address; 16], block.bytes.len() as u32 / 4);
            let [data, response] = [data, response].map(|start| Some(start? + block.bytes.start));
            let first_address = if space.is_a64() { 0 } else { 8 };
            return Some(Self {
                space,
                channels: 1,
                addresses,
                bytes: 4,
                count,
                data,
                response,
                vector_bytes: 4,
                first_address,
            });
        }
        let (Elements { bytes, present, .. }, lanes) = (Elements::of(message), usize::from(message.lanes()?));
        Some(Self {
            space,
            channels: enabled,
            addresses: addresses(transfer, space, enabled, &thread.registers),
            bytes,
            count: present.trailing_ones(),
            data,
            response,
            vector_bytes: lanes * transfer.slot_bytes(),
            first_address: header,
        })
    }

    /// The register offset and the size of a channel's address.
    #[inline]
    pub fn address_in(&self, transfer: &Transfer, channel: usize) -> (usize, u32) {
        let bytes = if self.space.is_a64() { 8 } else { 4 };
        (transfer.payload(self.first_address + bytes * channel), bytes as u32)
    }

    #[inline]
    pub fn data_in(&self, transfer: &Transfer, element: u32, channel: usize) -> Option<usize> {
        Some(transfer.payload(self.data? + self.position(element, channel)))
    }

    pub fn response_in(&self, element: u32, channel: usize) -> Option<usize> {
        Some(self.response? + self.position(element, channel))
    }

    fn position(&self, element: u32, channel: usize) -> usize {
        element as usize * self.vector_bytes + channel * self.bytes.max(4) as usize
    }
}
