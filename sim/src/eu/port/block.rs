//! Messages that move consecutive bytes from one address in their header.

use cruller_isa::inst::GRF_BYTES;
use cruller_isa::message::{Message, Owords, Space, surface};

use super::scattered::is_stateless;
use super::{Target, Transfer};
use crate::eu::channels::Channels;
use crate::eu::group::Group;
use crate::eu::junk;
use crate::eu::thread::Thread;
use crate::eu::violation::{Outcome, Violation, require};

pub struct Block {
    space: Space,
    pub address: u64,
    /// The bytes of the response or data that move.
    pub bytes: std::ops::Range<usize>,
    /// Each dword moves only if its channel is enabled.
    masked: bool,
}

pub fn describe(transfer: &Transfer, thread: &Thread, group: &Group) -> Outcome<Block> {
    let registers = &thread.registers;
    let a64 = |alignment: u64| -> Outcome<u64> {
        let address = registers.get(transfer.payload(0), 8);
        require!(address.is_multiple_of(alignment), "block address {address:#x} is not a multiple of {alignment}");
        Ok(address)
    };
    match transfer.message {
        Message::OwordBlock { space, size, aligned, .. } => {
            let offset = u64::from(transfer.header_dword(registers, 2));
            let base = if is_stateless(space) { transfer.header_base(registers) } else { 0 };
            let address = match space {
                Space::A64 { .. } => a64(if aligned { 16 } else { 4 })?,
                _ => base + if aligned { 16 * offset } else { offset },
            };
            require!(address.is_multiple_of(4), "block offset {address:#x} is not a multiple of 4");
            let start = if size == Owords::OneHigh { 16 } else { 0 };
            // Mesa's spills rely on a write obeying the mask (`brw_fs_reg_allocate.cpp`).
            let masked = transfer.message.lengths().response == 0;
            Ok(Block { space, address, bytes: start..start + size.bytes() as usize, masked })
        }
        Message::HwordBlock { space, registers, .. } => {
            Ok(Block { space, address: a64(32)?, bytes: 0..usize::from(registers) * 32, masked: false })
        }
        Message::ScratchBlock { registers: count, offset, .. } => {
            let scratch =
                group.walker.scratch.ok_or_else(|| Violation::new("MEDIA_VFE_STATE gives no scratch space"))?;
            let base = transfer.header_base(registers);
            require!(
                base == u64::from(thread.identity & !0x3ff),
                "a scratch message's header must carry the scratch pointer of r0.5"
            );
            let (start, bytes) = (u32::from(offset) * GRF_BYTES, u32::from(count) * GRF_BYTES);
            let limit = scratch.bytes_per_thread;
            require!(
                start + bytes <= limit,
                "the message ends at byte {} of a thread's {limit} of scratch",
                start + bytes
            );
            let space = Space::Surface(surface::STATELESS);
            Ok(Block { space, address: base + u64::from(start), bytes: 0..bytes as usize, masked: true })
        }
        message => Err(Violation::new(format_args!("{message:?} is not supported by the model"))),
    }
}

/// A thread finds in its scratch what some other kernel left there.
fn spoil_fresh_scratch(target: &Target, thread: &mut Thread, group: &Group) -> Outcome {
    if std::mem::replace(&mut thread.has_used_scratch, true) {
        return Ok(());
    }
    let (base, bytes) = (thread.identity & !0x3ff, group.walker.scratch.map_or(0, |it| it.bytes_per_thread));
    for offset in (u64::from(base)..).take(bytes as usize).step_by(8) {
        target.locate_writable(offset, 8)?.inspect(|(window, at)| window.store(*at, 8, junk::mix(offset)));
    }
    Ok(())
}

pub fn execute(transfer: &Transfer, channels: &Channels, enabled: u32, thread: &mut Thread, group: &Group) -> Outcome {
    let Block { space, address, bytes, masked } = describe(transfer, thread, group)?;
    let target = Target::of(space, thread, group)?;
    if matches!(transfer.message, Message::ScratchBlock { .. }) && group.watcher.is_some() {
        spoil_fresh_scratch(target, thread, group)?;
    }
    let reads = transfer.message.lengths().response != 0;
    // A block with more dwords than channels uses the mask again. That is a guess.
    let last_channel = channels.all.count_ones() as usize - 1;
    for (byte, distance) in bytes.step_by(4).zip((0..).step_by(4)) {
        if masked && enabled >> ((byte / 4) & last_channel) & 1 == 0 {
            continue;
        }
        let address = address.wrapping_add(distance);
        if reads {
            thread.registers.set(transfer.response + byte, 4, target.load(address, 4)?);
        } else {
            target.store(address, 4, thread.registers.get(transfer.payload(GRF_BYTES as usize + byte), 4))?;
        }
    }
    Ok(())
}
