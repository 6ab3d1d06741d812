//! Sends, and the shared functions behind them: the data port, the sampler, the gateway and the thread spawner.
//!
//! No data-port manual could be read. Payload layouts follow Mesa `brw_lower_logical_sends.cpp` and the code of Intel's
//! compiler.

mod atomic;
mod block;
mod footprint;
mod image;
mod scattered;
mod target;

use std::sync::atomic::{Ordering, fence};

use cruller_isa::Device;
use cruller_isa::inst::{Descriptor, GRF_BYTES, GRF_COUNT, Instruction, Place, Reg, SendInfo};
use cruller_isa::message::Message;

use super::channels::Channels;
use super::group::Group;
use super::junk;
use super::thread::{Registers, Thread, layout};
use super::violation::{Outcome, Violation, require};
pub use footprint::Footprint;
pub use image::{Images, TexelFootprint};
pub use scattered::each_element;
pub use target::{Bus, Surfaces, Target};

#[derive(Debug)]
pub struct Send {
    pub channels: Channels,
    device: Device,
    info: SendInfo,
    /// The response and the two payloads.
    places: [Place; 3],
    /// Known in advance unless a descriptor is in a0.
    pub transfer: Option<Transfer>,
}

/// A message, and the registers that it uses.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub message: Message,
    /// Register offsets.
    pub response: usize,
    first: usize,
    second: usize,
    pub first_bytes: usize,
}

impl Transfer {
    /// The register offset of a byte of the payload.
    #[inline]
    pub fn payload(&self, byte: usize) -> usize {
        if byte < self.first_bytes { self.first + byte } else { self.second + byte - self.first_bytes }
    }

    fn header_dword(&self, registers: &Registers, index: usize) -> u32 {
        registers.dword(self.first + 4 * index)
    }

    /// What the header adds to a 32-bit stateless address: the scratch pointer of r0.5.
    fn header_base(&self, registers: &Registers) -> u64 {
        (self.header_dword(registers, 5) & !0x3ff).into()
    }
}

/// The register offset of `count` whole registers.
fn registers_at(place: Place, count: u32, role: &str) -> Outcome<usize> {
    match place {
        _ if count == 0 => Ok(0),
        Place::Direct { reg: Reg::Grf(first), byte: 0 } if u32::from(first) + count <= GRF_COUNT => {
            Ok(usize::from(first) * GRF_BYTES as usize)
        }
        _ => Err(Violation::new(format_args!("the {role} must be {count} whole general registers"))),
    }
}

impl Send {
    pub fn new(device: Device, instruction: &Instruction, info: SendInfo) -> Outcome<Self> {
        let channels = Channels::new(instruction, instruction.exec_size.into())?;
        let places = [instruction.dst.place, instruction.src[0].place, instruction.src[1].place];
        let mut send = Self { channels, device, info, places, transfer: None };
        if let (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended)) = (info.descriptor, info.extended) {
            send.transfer = Some(send.resolve(descriptor, extended)?);
        }
        Ok(send)
    }

    pub fn ends_thread(&self) -> bool {
        self.info.end_of_thread
    }

    fn resolve(&self, descriptor: u32, extended: u32) -> Outcome<Transfer> {
        let message = Message::decode(self.device, self.info.sfid, descriptor, extended).map_err(Violation::new)?;
        require!(
            self.ends_thread() == (message == Message::EndOfThread),
            "only a message to the thread spawner ends a thread, and it must"
        );
        let lanes = message.lanes().map_or(32, u32::from);
        require!(self.channels.all.count_ones() <= lanes, "the send has more channels than its message has lanes");

        let [response, first, second] = self.places;
        let (first_count, second_count, response_count) =
            (descriptor >> 25 & 0xf, extended >> 6 & 0xf, message.lengths().response);
        require!(first_count != 0, "the first payload is empty");
        let transfer = Transfer {
            message,
            response: registers_at(response, response_count, "response")?,
            first: registers_at(first, first_count, "payload")?,
            second: registers_at(second, second_count, "second payload")?,
            first_bytes: (first_count * GRF_BYTES) as usize,
        };
        let second_end = transfer.second + (second_count * GRF_BYTES) as usize;
        let apart = second_end <= transfer.first || transfer.first + transfer.first_bytes <= transfer.second;
        require!(apart, "the two payloads of a split send must not overlap");
        Ok(transfer)
    }

    #[inline]
    pub fn transfer_now(&self, thread: &Thread) -> Outcome<Transfer> {
        self.transfer.map_or_else(|| self.resolve_now(&thread.registers), Ok)
    }

    /// With descriptors from a0.
    fn resolve_now(&self, registers: &Registers) -> Outcome<Transfer> {
        // In a0, the extended descriptor's low bits repeat what the instruction says.
        const FUNCTION_AND_END: u32 = 0x2f;
        let read = |descriptor, ignored: u32| match descriptor {
            Descriptor::Immediate(bits) => bits,
            Descriptor::Address(dword) => registers.dword(layout::ADDRESS + 4 * usize::from(dword % 8)) & !ignored,
        };
        self.resolve(read(self.info.descriptor, 0), read(self.info.extended, FUNCTION_AND_END))
    }

    /// Returns whether the message left, which needs an enabled channel.
    pub fn execute(&self, thread: &mut Thread, group: &mut Group) -> Outcome<bool> {
        let enabled = self.channels.enabled(thread);
        if enabled == 0 {
            return Ok(false);
        }
        let transfer = self.transfer_now(thread)?;
        group.watcher.inspect(|watcher| watcher.begin(&transfer, thread, group));
        match transfer.message {
            Message::Barrier => {
                let id = transfer.header_dword(&thread.registers, 2) & self.device.barrier_id_mask;
                group.barrier.signal(thread, id)?;
            }
            Message::EndOfThread => {
                let id = transfer.header_dword(&thread.registers, 5) ^ thread.identity;
                require!(
                    id & self.device.thread_id_mask == 0,
                    "the end-of-thread payload must carry the thread id of r0.5"
                );
            }
            Message::Fence { commit, .. } => {
                fence(Ordering::SeqCst);
                if commit {
                    junk::fill(thread.registers.array_mut::<32>(transfer.response), thread.clock);
                }
            }
            Message::OwordBlock { .. } | Message::HwordBlock { .. } | Message::ScratchBlock { .. } => {
                block::execute(&transfer, &self.channels, enabled, thread, group)?;
            }
            Message::Image(message) => image::execute(message, &transfer, &self.channels, enabled, thread, group)?,
            _ => scattered::execute(&transfer, &self.channels, enabled, thread, group)?,
        }
        Ok(true)
    }
}
