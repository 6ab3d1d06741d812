//! The checks of messages to global, local and private memory.

use cruller_isa::message::{AtomicOp, Message};
use cruller_notes::{Role, Site, SiteId};

use super::bounds::{Bounds, Holder, Memory};
use super::races::{self, Accessor, Fence, Kind, Rival, Store};
use super::report::{Spot, fault};
use super::{Checker, Moment, Origin};
use crate::engine::lock;
use crate::eu::lanes::each_lane;
use crate::eu::port::{Footprint, Send, Transfer};

/// What one lane moves between one register element and memory.
#[derive(Clone, Copy)]
struct Element {
    memory: Memory,
    /// As [`Memory`] says.
    address: i64,
    bytes: u32,
    /// The first and the last work-item of the thread that it stands for.
    lanes: [u32; 2],
    kind: Kind,
    site: Site,
    spot: Spot,
    value: u64,
    /// The undefined bits of the value.
    undefined: u64,
}

fn mask(bytes: u32) -> u64 {
    u64::MAX >> (64 - 8 * bytes)
}

impl Checker {
    pub(super) fn buffer(&mut self, send: &Send, transfer: &Transfer, enabled: u32, at: &Moment) {
        let Some(footprint) = Footprint::of(transfer, enabled, at.thread, at.group) else { return };
        let (notes, sites, simd) = (at.notes, &at.notes.kernel.sites, at.group.walker.simd);
        let (memory, bytes) = (Memory::of(footprint.space, notes), footprint.bytes);
        let is_block = matches!(transfer.message, Message::OwordBlock { .. });
        let kind = match transfer.message {
            Message::Atomic { op: AtomicOp::CompareExchange, .. } => Kind::CompareExchange,
            Message::Atomic { .. } => Kind::Atomic,
            _ if footprint.data.is_some() => Kind::Write,
            _ => Kind::Read,
        };
        let replaces =
            kind == Kind::Write || matches!(transfer.message, Message::Atomic { op: AtomicOp::Exchange, .. });
        let thread_id = at.thread.identity & at.group.walker.device.thread_id_mask;
        let (active, is_merged) = (at.thread.lanes.active, sites.is_merged(at.mark.site));
        // A sub-group makes a block's access together.
        if is_block {
            self.races.fence(at.index, Fence::InStep);
        }

        let mut site = sites.at(at.mark.site, 0);
        let mut intended = Bounds::intended(site.object, memory, notes);
        let mut last_found = None;
        let mut responses = Vec::new();
        for channel in each_lane(footprint.channels) {
            let lanes = match send.channels.ignores_mask() && active != 0 {
                true if is_block => [active.trailing_zeros(); 2],
                true => [active.trailing_zeros(), active.ilog2()],
                false => [send.channels.lane(channel); 2],
            };
            let raw = footprint.addresses[channel];
            // Where the address is in the thread's part of the private surface, whose lanes alternate by dword.
            let interleaved = (raw as u32).wrapping_sub(thread_id * notes.private_bytes_per_thread) as i32 as i64;
            let start = match memory {
                Memory::Flat => raw as i64,
                Memory::Private => {
                    (interleaved - 4 * i64::from(lanes[0])).div_euclid(4 * i64::from(simd)) * 4 + (interleaved & 3)
                }
                _ => (raw as i32).into(),
            };
            let (address_at, address_bytes) = footprint.address_in(transfer, channel);
            let is_wild = self.threads[at.index].registers.get(address_at, address_bytes) != 0;
            if is_wild {
                self.report_undefined(at, Spot::of(at, site.line), lanes[0], || match intended {
                    Some(bounds) => format!("an address in {}", bounds.holder.describe(notes)),
                    None => "an address".to_owned(),
                });
            }

            for index in 0..footprint.count {
                let (mut undefined, mut value) = (0, 0);
                if let Some(first) = footprint.data_in(transfer, index, channel) {
                    value = at.thread.registers.get(first, bytes);
                    undefined = self.threads[at.index].registers.get(first, bytes);
                }
                if is_merged {
                    site = sites.at(at.mark.site, index * bytes);
                    intended = Bounds::intended(site.object, memory, notes);
                }
                let (address, spot) = (start.wrapping_add((index * bytes).into()), Spot::of(at, site.line));
                let element = Element { memory, address, bytes, lanes, kind, site, spot, value, undefined };
                let mut loaded = 0;
                let bounds = match at.mark.site {
                    SiteId::INTERNAL => None,
                    _ if is_wild => None,
                    _ => self.locate(at, &element, (index * bytes, is_merged), intended, &mut last_found),
                };
                let own = match memory {
                    Memory::Local => Some((&mut self.local, address)),
                    Memory::Private => Some((&mut self.threads[at.index].private, interleaved)),
                    _ => None,
                };
                if let Some((shadow, place)) = own {
                    let cell = usize::try_from(place).ok().and_then(|at| shadow.get_mut(at..at + bytes as usize));
                    loaded = cell.map_or(0, |cell| exchange(cell, kind, replaces, undefined));
                } else if let Some(bounds) = &bounds {
                    loaded = self.global(at, &element, bounds, replaces);
                }
                match bounds {
                    Some(bounds) => loaded |= self.share(at, &element, &bounds, loaded),
                    // A fault has been reported, and what follows from it need not be.
                    None if at.mark.site != SiteId::INTERNAL => loaded = 0,
                    None => {}
                }
                if loaded != 0 {
                    responses.extend(footprint.response_in(index, channel).map(|place| (place, loaded)));
                }
            }
        }
        // Only now, since the response may cover the payload.
        let registers = &mut self.threads[at.index].registers;
        registers.define_response(send, transfer, enabled);
        responses.into_iter().for_each(|(place, bits)| registers.set(place, bytes, bits));
        match transfer.message {
            Message::Atomic { returns, .. } => self.races.synchronise(self.group, at.index, returns),
            _ if is_block => self.races.fence(at.index, Fence::InStep),
            _ => {}
        }
    }

    /// The bounds that an element lies in. If it lies outside those that it should, it is reported.
    #[inline]
    fn locate(
        &mut self,
        at: &Moment,
        element: &Element,
        (first_byte, is_merged): (u32, bool),
        intended: Option<Bounds>,
        last_found: &mut Option<Bounds>,
    ) -> Option<Bounds> {
        let &Element { memory, address, bytes, .. } = element;
        if let Some(bounds) = intended.or(*last_found).filter(|bounds| bounds.hold(address, bytes)) {
            return Some(bounds);
        }
        // Narrow accesses may have been merged into one dword, so the bytes are judged one by one.
        let (mut found, notes) = (None, at.notes);
        for byte in 0..bytes {
            let (site, address) =
                (notes.kernel.sites.at(at.mark.site, first_byte + byte), address.wrapping_add(byte.into()));
            let intended = if is_merged { Bounds::intended(site.object, memory, notes) } else { intended };
            found = intended.or_else(|| Bounds::nearest(address, 1, memory, notes));
            if !found.is_some_and(|bounds| bounds.hold(address, 1)) {
                self.report_bounds(at, &Element { address, spot: Spot::of(at, site.line), ..*element }, found);
                return None;
            }
        }
        *last_found = found;
        found.filter(|bounds| bounds.hold(address, bytes))
    }

    #[cold]
    fn report_bounds(&mut self, at: &Moment, element: &Element, bounds: Option<Bounds>) {
        /// An address further than this from all memory was meant for none of it.
        const NEAR: u64 = 1 << 32;
        let (notes, item, address) = (at.notes, self.item(at, element.lanes[0]), element.address);
        let what = if element.kind == Kind::Read { fault::READ } else { fault::WRITE };
        self.reporter.add(notes, element.spot, what, || {
            let target = match bounds.filter(|it| element.site.object.is_some() || it.start.abs_diff(address) < NEAR) {
                Some(Bounds { holder, bytes: 0, .. }) => format!("through {}, which is null", holder.describe(notes)),
                Some(Bounds { holder, start, bytes, .. }) => {
                    format!(
                        "byte {} of {}, which has {bytes} bytes",
                        address.wrapping_sub(start),
                        holder.describe(notes)
                    )
                }
                None => format!("address {address:#x}, which is in no buffer or variable"),
            };
            let mut details = vec![format!("{} {} {target}", item.describe(notes), element.kind.verb())];
            if element.site.lost_its_line {
                details.push(
                    "the optimiser has moved this access from a line nearby; -cl-opt-disable keeps it there".into(),
                );
            }
            details
        });
    }

    /// Returns the undefined bits of what was there. What a kernel stores in global memory must have none.
    #[inline]
    fn global(&mut self, at: &Moment, element: &Element, bounds: &Bounds, replaces: bool) -> u64 {
        let Some((index, base)) = bounds.region else { return 0 };
        let (region, mut loaded) = (&at.notes.regions[index], 0);
        if let Some(written) = &region.written {
            let (mut written, first) = (lock(written), region.offset as usize + (element.address - base) as usize);
            let words = (first + element.bytes as usize).div_ceil(64).max(written.len());
            written.resize(words, 0);
            for (byte, place) in (0..element.bytes).zip(first..) {
                loaded |= ((!written[place / 64] >> (place % 64) & 1) * 0xff) << (8 * byte);
                written[place / 64] |= u64::from(element.kind != Kind::Read) << (place % 64);
            }
        }
        let updates_junk = element.kind != Kind::Read && !replaces && loaded != 0;
        if updates_junk {
            self.threads[at.index].origins[element.lanes[0] as usize] =
                Some(Origin::Uninitialised(element.spot, bounds.holder));
        }
        if updates_junk || element.undefined != 0 && !element.site.copies_padding {
            let subject = || format!("the value stored to {}", bounds.holder.describe(at.notes));
            self.report_undefined(at, element.spot, element.lanes[0], subject);
            return 0;
        }
        if element.kind == Kind::Write { 0 } else { loaded }
    }

    /// Remembers where undefined bits came from, and looks for races. Returns the bits that one leaves undefined.
    #[inline]
    fn share(&mut self, at: &Moment, element: &Element, bounds: &Bounds, loaded: u64) -> u64 {
        let &Element { address, bytes, lanes, kind, site, spot, value, .. } = element;
        if loaded != 0 {
            self.threads[at.index].origins[lanes[0] as usize..=lanes[1] as usize]
                .fill(Some(Origin::Uninitialised(spot, bounds.holder)));
        }
        let (store, offset) = match (bounds.region, bounds.holder) {
            (Some((index, base)), _) => {
                let region = &at.notes.regions[index];
                if !region.may_be_written || matches!(region.role, Role::Pipe(_) | Role::Printf) {
                    return 0;
                }
                (Store::Allocation(region.allocation), region.offset + (address - base) as u64)
            }
            _ if element.memory == Memory::Private => return 0,
            (_, Holder::Variable(index)) if at.notes.kernel.variables[index as usize].name.is_empty() => return 0,
            _ => (Store::Local, address as u64),
        };
        let kind = match kind {
            Kind::Read if site.is_volatile => Kind::VolatileRead,
            kind => kind,
        };
        let (is_in_step, byte) = (site.is_volatile && at.notes.runs_in_step, address - bounds.start);
        let [first, last] = lanes.map(|lane| {
            let by = Accessor { item: self.item(at, lane), spot, kind };
            races::Access { store, offset, bytes, value, by, is_in_step }
        });
        let is_for_many = lanes[0] != lanes[1];
        if site.may_be_speculated {
            // One value serves all those lanes, and the writer among them may use it.
            let is_foreign = |rival: &Rival| !is_for_many || !self.races.shares_thread(rival.by.item, first.by.item);
            let Some(rival) = self.races.peek(&first).filter(is_foreign) else { return 0 };
            for lane in lanes[0]..=lanes[1] {
                let read = races::Access { by: Accessor { item: self.item(at, lane), ..first.by }, ..first };
                self.threads[at.index].origins[lane as usize] = Some(Origin::Race(read, rival, bounds.holder, byte));
            }
            return mask(bytes);
        }
        self.race(at, first, bounds.holder, || format!("byte {byte}"));
        if is_for_many {
            self.race(at, last, bounds.holder, || format!("byte {byte}"));
        }
        0
    }
}

/// Moves undefined bits into or out of local or private memory. Returns those that a read gets.
#[inline]
fn exchange(cell: &mut [u8], kind: Kind, replaces: bool, stored: u64) -> u64 {
    let old = cell.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let new = match kind {
        Kind::Read => return old,
        _ if replaces => stored,
        _ if old | stored != 0 => mask(cell.len() as u32),
        _ => 0,
    };
    cell.iter_mut().zip(new.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    if kind == Kind::Write { 0 } else { old }
}
