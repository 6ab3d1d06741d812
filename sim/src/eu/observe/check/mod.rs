//! Finds accesses out of bounds, uses of uninitialised values, races and divergent barriers.
//!
//! `buffers` and `images` look at messages, with the help of `bounds` and `races`. `undefined` follows uninitialised
//! bits through the registers, and `report` puts what they find into words.

mod bounds;
mod buffers;
mod images;
mod races;
mod report;
mod undefined;

use cruller_isa::message::Message;
use cruller_notes::{Entry, FlawKind, SiteId, WalkerNotes};

use self::bounds::Holder;
use self::races::{Access, Accessor, Fence, Races, Rival, Store};
use self::report::{Item, Reporter, Spot, fault};
use self::undefined::Undefined;
use super::{Moment, Next};
use crate::eu::code::Exit;
use crate::eu::group::Group;
use crate::eu::lanes::CodeOffset;
use crate::eu::port::Send;
use crate::eu::thread::{Status, Thread};

#[derive(Default)]
pub struct Checker {
    reporter: Reporter,
    races: Races,
    /// Counted through the launch, X first.
    group: u32,
    threads: Vec<Shadow>,
    /// The undefined bits of the group's local memory.
    local: Vec<u8>,
    /// The barrier at which some threads wait, and the first work-item that came to it.
    barrier: Option<(CodeOffset, Spot, Item)>,
    arrived: usize,
    /// For each line, the first work-item that ran it. Empty unless the kernel has flaws.
    first_to_run: Vec<Option<Item>>,
}

/// What is known of one thread.
#[derive(Default)]
struct Shadow {
    registers: Undefined,
    /// The undefined bits of its part of the private surface.
    private: Vec<u8>,
    /// For each lane, where it last read undefined bits.
    origins: [Option<Origin>; 32],
    /// The last comparison that had no defined outcome.
    comparison: Option<Spot>,
}

#[derive(Clone, Copy)]
enum Origin {
    Uninitialised(Spot, Holder),
    /// A read that may be the optimiser's own has raced at this byte. It is a fault only if its value is used.
    Race(Access, Rival, Holder, i64),
}

impl Checker {
    pub fn start_walker(&mut self, notes: &WalkerNotes, starts_launch: bool) {
        if starts_launch {
            self.races = Races::default();
        }
        self.reporter.start_walker();
        self.first_to_run = vec![None; if notes.kernel.flaws.is_empty() { 0 } else { notes.kernel.lines.len() }];
        if notes.is_drivers {
            return;
        }
        if let arrays @ [_, ..] = &notes.kernel.arrays_in_registers[..] {
            self.reporter.remark(format!(
                "kernel '{}' keeps private '{}' in registers, where indices are not checked; -cl-opt-disable prevents that",
                notes.name,
                arrays.join("', '")
            ));
        }
        if notes.kernel.lines.is_empty() {
            self.reporter.remark(format!(
                "kernel '{}' has no source lines, as it came from a binary or SPIR-V. Its reports name places in the \
                 machine code, and uninitialised stores and image reads are not checked",
                notes.name
            ));
        }
    }

    pub fn end_walker(&mut self, notes: &WalkerNotes) -> Vec<Entry> {
        let kernel = &notes.kernel;
        for flaw in kernel.flaws.iter().filter(|_| !notes.is_drivers) {
            let has_code = || kernel.marks.iter().any(|mark| kernel.sites.at(mark.site, 0).line == Some(flaw.line));
            let item = self.first_to_run[flaw.line as usize];
            if item.is_some() || !has_code() {
                let what = match flaw.kind {
                    FlawKind::Uninitialised => fault::UNINITIALISED,
                    FlawKind::ReadOutside => fault::READ,
                    FlawKind::WriteOutside => fault::WRITE,
                };
                let who = item.map_or("any work-item that gets here".to_owned(), |item| item.describe(notes));
                self.reporter.add(notes, Spot::of_line(flaw.line), what, || vec![format!("{who}: {}", flaw.detail)]);
            }
        }
        if self.races.is_full() {
            let name = &notes.name;
            self.reporter
                .remark(format!("kernel '{name}' writes too much memory for all of it to be checked for races"));
        }
        self.reporter.take()
    }

    pub fn start_group(&mut self, notes: &WalkerNotes, group: &Group, threads: usize) {
        (self.group, self.barrier, self.arrived) = (Item::group_number(&notes.grid, group.id), None, 0);
        self.races.start_group(threads, group.walker.simd);
        self.local.clear();
        self.local.resize(group.walker.slm_bytes as usize, u8::MAX);
        self.threads.resize_with(threads, Shadow::default);
        for shadow in &mut self.threads {
            shadow.registers.clear();
            (shadow.origins, shadow.comparison) = Default::default();
            shadow.private.clear();
            shadow.private.resize((notes.kernel.private_bytes * group.walker.simd) as usize, u8::MAX);
            shadow.private.resize(notes.private_bytes_per_thread as usize, 0);
        }
    }

    pub fn end_group(&mut self, notes: &WalkerNotes, group: &Group, threads: &[Thread]) {
        let ended = threads.iter().position(|thread| thread.status == Status::Ended);
        if let Some(((_, spot, waiting), ended)) = self.barrier.zip(ended) {
            let absent = Item { group: self.group, local: ended as u32 * group.walker.simd };
            self.report_barrier(notes, spot, waiting, absent, "has ended");
        }
    }

    #[inline]
    pub fn see(&mut self, next: Next, at: &Moment) {
        if at.mark.follows_fence {
            self.races.fence(at.index, Fence::Local);
        }
        if let Some(line) = at.line.filter(|_| !self.first_to_run.is_empty()) {
            let item = self.item(at, at.thread.lanes.active.trailing_zeros() % 32);
            self.first_to_run[line as usize].get_or_insert(item);
        }
        let shadow = &mut self.threads[at.index];
        match next {
            Next::Step(step) if let Some(send) = step.send() => self.message(send, at),
            _ if shadow.registers.is_clear() => {}
            Next::Step(step) => {
                let is_swap = at.mark.site == SiteId::INTERNAL;
                if step.operation().is_some_and(|it| shadow.registers.follow(it, at.thread, at.group, is_swap)) {
                    shadow.comparison = Some(Spot::of(at, at.line));
                }
            }
            Next::Exit(Exit::Branch(branch)) => {
                let lanes = branch.lanes_that_test(&shadow.registers.bits, at.thread);
                if let Some(spot) = shadow.comparison.filter(|_| lanes != 0) {
                    self.report_undefined(at, spot, lanes.trailing_zeros(), || "a branch".to_owned());
                }
            }
            Next::Exit(_) => {}
        }
        if at.mark.precedes_fence {
            self.races.fence(at.index, Fence::Local);
        }
    }

    fn message(&mut self, send: &Send, at: &Moment) {
        let enabled = send.channels.enabled(at.thread);
        let Some(transfer) = send.transfer_now(at.thread).ok().filter(|_| enabled != 0) else { return };
        match transfer.message {
            Message::Barrier => self.barrier(at),
            Message::Fence { slm, .. } => self.races.fence(at.index, if slm { Fence::Local } else { Fence::Global }),
            Message::Image(_) => self.image(send, &transfer, enabled, at),
            _ => return self.buffer(send, &transfer, enabled, at),
        }
        self.threads[at.index].registers.define_response(send, &transfer, enabled);
    }

    fn barrier(&mut self, at: &Moment) {
        let (active, spot) = (at.thread.lanes.active, Spot::of(at, at.line));
        let (present, missing) = (self.item(at, active.trailing_zeros()), at.thread.dispatch_mask & !active);
        let (offset, first_spot, first) = *self.barrier.get_or_insert((at.offset, spot, present));
        if missing != 0 {
            let absent = self.item(at, missing.trailing_zeros());
            self.report_barrier(at.notes, spot, present, absent, "goes another way");
        } else if offset != at.offset {
            // The report stands at the earlier line, whichever thread came first.
            let mut both = [(first_spot, first), (spot, present)];
            both.sort_by_key(|(spot, _)| spot.place(at.notes));
            let [(spot, waiting), (other_spot, other)] = both;
            let elsewhere = format!("waits at another, at {}", other_spot.place(at.notes));
            self.report_barrier(at.notes, spot, waiting, other, &elsewhere);
        }
        self.arrived += 1;
        if self.arrived == self.threads.len() {
            (self.barrier, self.arrived) = (None, 0);
            self.races.pass_barrier();
        }
    }

    fn report_barrier(&mut self, notes: &WalkerNotes, spot: Spot, waiting: Item, other: Item, deed: &str) {
        if !notes.may_leave_early {
            let (waiting, other) = (waiting.describe(notes), other.describe(notes));
            self.reporter
                .add(notes, spot, fault::BARRIER, || vec![format!("{waiting} waits here"), format!("{other} {deed}")]);
        }
    }

    /// `subject` is what depends on the uninitialised value.
    #[cold]
    fn report_undefined(&mut self, at: &Moment, spot: Spot, lane: u32, subject: impl FnOnce() -> String) {
        let (notes, item, shadow) = (at.notes, self.item(at, lane), &self.threads[at.index]);
        // After a shuffle, it is another lane that read it.
        let origin = match shadow.origins[lane as usize].or_else(|| shadow.origins.iter().find_map(|&it| it)) {
            Some(Origin::Race(read, rival, holder, byte)) => {
                return self.report_race(at, read, rival, holder, || format!("byte {byte}"));
            }
            Some(Origin::Uninitialised(spot, holder)) => Some((spot, holder)),
            None => None,
        };
        self.reporter.add(notes, spot, fault::UNINITIALISED, || {
            let mut details =
                vec![format!("{}: {} depends on a value that was never set", item.describe(notes), subject())];
            details.extend(origin.map(|(spot, holder)| {
                format!("such a value was last read from {} at {}", holder.describe(notes), spot.place(notes))
            }));
            let comparison = shadow.comparison.filter(|&comparison| comparison != spot);
            details.extend(comparison.map(|spot| format!("one was last compared at {}", spot.place(notes))));
            details
        });
    }

    fn item(&self, at: &Moment, lane: u32) -> Item {
        Item { group: self.group, local: at.index as u32 * at.group.walker.simd + lane }
    }

    /// Tells the races of an access, and reports one that it is part of.
    #[inline]
    fn race(&mut self, at: &Moment, access: Access, holder: Holder, within: impl FnOnce() -> String) {
        if let Some(rival) = self.races.access(access) {
            self.report_race(at, access, rival, holder, within);
        }
    }

    #[cold]
    fn report_race(
        &mut self,
        at: &Moment,
        access: Access,
        rival: Rival,
        holder: Holder,
        within: impl FnOnce() -> String,
    ) {
        let (notes, own, earlier) = (at.notes, access.by, rival.by);
        // The report stands at the write, so that it is the same whichever access ran first.
        let rank = |it: &Accessor| (it.kind.rank(), notes.kernel.lines.get(it.spot.0 as usize).map(|line| line.number));
        let [first, second] = if rank(&own) >= rank(&earlier) { [own, earlier] } else { [earlier, own] };
        self.reporter.add(notes, first.spot, fault::RACE, || {
            let (item, other, place) =
                (first.item.describe(notes), second.item.describe(notes), second.spot.place(notes));
            let cause = match (rival.lacks_fence, access.store) {
                (false, _) => "nothing orders the two",
                (true, Store::Local) => "the barrier between them lacks CLK_LOCAL_MEM_FENCE",
                (true, _) => "the barrier between them lacks CLK_GLOBAL_MEM_FENCE",
            };
            vec![
                format!("{item} {} {} of {}", first.kind.verb(), within(), holder.describe(notes)),
                format!("{other} {} it at {place}, and {cause}", second.kind.verb()),
            ]
        });
    }
}
