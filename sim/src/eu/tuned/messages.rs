//! Untyped reads and writes of a surface that is one piece of host memory.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cruller_isa::message::{Access, Message, Space};

use super::{Handler, Step, Tier, Work, reference};
use crate::eu::group::Group;
use crate::eu::lanes::{each_lane, first_lanes};
use crate::eu::port::{Send, Target, Transfer};
use crate::eu::thread::{Registers, Thread};
use crate::eu::violation::Outcome;

pub fn handler(send: &Send, tier: Tier) -> Option<Handler> {
    let transfer = send.transfer.filter(|_| tier != Tier::Reference)?;
    let Message::Untyped { access, space: Space::Surface(_), lanes, header: false, .. } = transfer.message else {
        return None;
    };
    // Each vector of the payload must lie in one of its two parts.
    if !transfer.first_bytes.is_multiple_of(4 * usize::from(lanes)) {
        return None;
    }
    Some(match (access, lanes) {
        (Access::Read, 8) => untyped::<false, 8>,
        (Access::Read, _) => untyped::<false, 16>,
        (Access::Write, 8) => untyped::<true, 8>,
        (Access::Write, _) => untyped::<true, 16>,
    })
}

#[inline(always)]
fn vector<const LANES: usize>(registers: &Registers, offset: usize) -> [u32; LANES] {
    let (dwords, _) = registers.0[offset..offset + 4 * LANES].as_chunks();
    std::array::from_fn(|lane| u32::from_le_bytes(dwords[lane]))
}

/// Visits the enabled lanes, in an unrolled loop if that is all of them.
#[inline(always)]
fn for_lanes<const LANES: usize>(enabled: u32, mut visit: impl FnMut(usize)) {
    if enabled == first_lanes(LANES as u32) {
        (0..LANES).for_each(visit);
    } else {
        each_lane(enabled).for_each(|lane| visit(lane % LANES));
    }
}

fn untyped<const WRITES: bool, const LANES: usize>(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    let Work::Send(send) = &step.work else { return reference(step, thread, group) };
    let Some(transfer @ Transfer { message: Message::Untyped { space, channels, .. }, .. }) = &send.transfer else {
        return reference(step, thread, group);
    };
    let enabled = send.channels.enabled(thread);
    if enabled == 0 {
        return Ok(());
    }
    let target = Target::of(*space, thread, group)?;
    let addresses = vector::<LANES>(&thread.registers, transfer.payload(0));
    let mut address_bits = 0;
    for_lanes::<LANES>(enabled, |lane| address_bits |= addresses[lane]);
    let usable = target.raw && address_bits % 4 == 0;
    let Some(dwords) = target.contiguous().filter(|_| usable).and_then(|window| window.dwords(WRITES)) else {
        return reference(step, thread, group);
    };

    let index_mask = target.offset_mask as usize / 4;
    let cell = |lane: usize, channel: usize| dwords.get((addresses[lane] as usize / 4 + channel) & index_mask);
    for (index, channel) in each_lane((*channels).into()).enumerate() {
        if WRITES {
            let values = vector::<LANES>(&thread.registers, transfer.payload(4 * LANES * (index + 1)));
            for_lanes::<LANES>(enabled, |lane| {
                cell(lane, channel).map_or((), |cell| cell.store(values[lane], Relaxed))
            });
        } else {
            let (response, _) =
                thread.registers.0[transfer.response + 4 * LANES * index..][..4 * LANES].as_chunks_mut();
            let load = |cell: &AtomicU32| cell.load(Relaxed);
            for_lanes::<LANES>(enabled, |lane| response[lane] = cell(lane, channel).map_or(0, load).to_le_bytes());
        }
    }
    Ok(())
}
