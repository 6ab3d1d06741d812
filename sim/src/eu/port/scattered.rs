//! Messages with an address for each lane.

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::{Message, Space, surface};

use super::{Target, Transfer, atomic};
use crate::eu::channels::Channels;
use crate::eu::group::Group;
use crate::eu::junk;
use crate::eu::lanes::{each_lane, first_lanes};
use crate::eu::thread::{Registers, Thread};
use crate::eu::violation::{Outcome, Violation, require};

/// What a message moves for each lane.
pub struct Elements {
    /// In memory. In a register an element takes at least a dword.
    pub bytes: u32,
    /// A bit for each element that moves, counted from the lane's address.
    pub present: u32,
    alignment: u64,
}

impl Elements {
    pub fn of(message: Message) -> Self {
        let (bytes, present, alignment) = match message {
            Message::Untyped { channels, .. } => (4, channels.into(), 4),
            Message::Atomic { bytes, .. } => (bytes, 1, bytes.into()),
            Message::ByteScattered { bytes, .. } => (bytes, 1, 1),
            Message::DwordScattered { count, .. } => (4, first_lanes(count.into()), 4),
            // That dword alignment is enough is a guess.
            Message::QwordScattered { count, .. } => (8, first_lanes(count.into()), 4),
            _ => (4, 0, 1),
        };
        Self { bytes: bytes.into(), present, alignment }
    }
}

pub fn is_stateless(space: Space) -> bool {
    matches!(space, Space::Surface(surface::STATELESS | surface::STATELESS_NON_COHERENT))
}

/// The byte address of each of the `enabled` lanes.
pub fn addresses(transfer: &Transfer, space: Space, enabled: u32, registers: &Registers) -> [u64; 16] {
    let header = transfer.message.lengths().header as usize * GRF_BYTES as usize;
    let has_global_offset = matches!(transfer.message, Message::ByteScattered { .. } | Message::DwordScattered { .. });
    let global_offset = if header != 0 && has_global_offset { transfer.header_dword(registers, 2) } else { 0 };
    let base = if header != 0 && is_stateless(space) { transfer.header_base(registers) } else { 0 };
    let unit = if matches!(transfer.message, Message::DwordScattered { .. }) { 4 } else { 1 };
    let mut addresses = [0; 16];
    for lane in each_lane(enabled) {
        addresses[lane] = match space {
            Space::A64 { .. } => registers.get(transfer.payload(8 * lane), 8),
            _ => {
                base + unit
                    * u64::from(registers.dword(transfer.payload(header + 4 * lane)).wrapping_add(global_offset))
            }
        };
    }
    addresses
}

/// Visits the address of each element that the `enabled` lanes move.
pub fn each_element(
    transfer: &Transfer,
    space: Space,
    enabled: u32,
    registers: &Registers,
    mut visit: impl FnMut(u64),
) {
    let addresses = addresses(transfer, space, enabled, registers);
    let Elements { bytes, present, .. } = Elements::of(transfer.message);
    for lane in each_lane(enabled) {
        each_lane(present).for_each(|element| visit(addresses[lane].wrapping_add(element as u64 * u64::from(bytes))));
    }
}

pub fn execute(
    transfer: &Transfer,
    channels: &Channels,
    mut enabled: u32,
    thread: &mut Thread,
    group: &Group,
) -> Outcome {
    let message = transfer.message;
    let (Some(space), Some(lanes)) = (message.space(), message.lanes()) else {
        return Err(Violation::new(format_args!("{message:?} is not supported by the model")));
    };
    let target = Target::of(space, thread, group)?;
    let lengths = message.lengths();
    let errata = &group.walker.device.errata;
    match message {
        Message::Untyped { header, .. } | Message::Atomic { header, .. } => {
            require!(target.raw, "untyped messages need a RAW surface");
            if header {
                // The header's pixel mask disables lanes too.
                enabled &= transfer.header_dword(&thread.registers, 7);
            }
        }
        Message::ByteScattered { .. } if errata.no_stateless_byte_scatter => {
            require!(
                !is_stateless(space),
                "byte scattered messages fail with 32-bit stateless addresses on this device"
            );
        }
        Message::DwordScattered { .. } if errata.no_constant_cache_gather => {
            require!(!matches!(space, Space::Constant(_)), "dword gathers through the constant cache hang this device");
        }
        _ => {}
    }

    let registers = &mut thread.registers;
    let addresses = addresses(transfer, space, enabled, registers);
    let Elements { bytes, present, alignment } = Elements::of(message);
    let slot = bytes.max(4);
    let data = ((lengths.header + lengths.addresses) * GRF_BYTES) as usize;
    let position = |vector: usize, lane: usize| (vector * usize::from(lanes) + lane) * slot as usize;
    let data_of =
        |registers: &Registers, vector, lane| registers.get(transfer.payload(data + position(vector, lane)), slot);
    let mut returned = [0; 16];
    for lane in each_lane(enabled) {
        let address = addresses[lane];
        let mut access = || -> Outcome {
            require!(address & (alignment - 1) == 0, "address {address:#x} is not a multiple of {alignment}");
            if let Message::Atomic { op, .. } = message {
                let operands = [0, 1]
                    .map(|index| if index < op.operands() { data_of(registers, index as usize, lane) } else { 0 });
                returned[lane] = atomic::apply(op, target, address, bytes, operands)?;
                return Ok(());
            }
            for (vector, element) in each_lane(present).enumerate() {
                let address = address.wrapping_add(element as u64 * u64::from(bytes));
                if lengths.response == 0 {
                    target.store(address, bytes, data_of(registers, vector, lane))?;
                } else {
                    // The rest of a narrow element's dword is undefined (IGC `GATHER_SCALED.md`).
                    let undefined = if bytes < slot { junk::mix(address) << (8 * bytes) } else { 0 };
                    registers.set(
                        transfer.response + position(vector, lane),
                        slot,
                        target.load(address, bytes)? | undefined,
                    );
                }
            }
            Ok(())
        };
        access().map_err(|violation| violation.in_lane(channels.lane(lane)))?;
    }
    // Only now, since the response may cover the operands of later lanes.
    if let Message::Atomic { returns: true, .. } = message {
        each_lane(enabled).for_each(|lane| registers.set(transfer.response + position(0, lane), slot, returned[lane]));
    }
    Ok(())
}
