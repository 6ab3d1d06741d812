//! Register allocation.
//!
//! Needs selected instructions. Guarantees a place for every value, and moves on the edges where places disagree.
//!
//! The register file is divided once for a kernel and its subroutines, as [`Partition`] shows. In the units, each lane
//! owns the same bytes whatever they hold, and all writes are masked. That is what lets the two sides of a divergent
//! branch share them, and it holds for spill slots too.

mod check;
mod copies;
mod intervals;
mod partition;
mod preferences;
mod scan;
mod spills;
mod units;

pub use check::check;
pub use partition::{END_OF_THREAD_GRF, Frame, Frames, Partition};

use super::Target;
use super::inst::{File, Inst, Location, Op, Routine, Unit};
use super::liveness::Liveness;
use crate::ir::{Terminator, Value};
use intervals::{Packing, pack};
use partition::stack;
use scan::{Residents, Scanned, locate, scan};
use units::Classes;

pub struct Allocation {
    pub frames: Frames,
    pub partition: Partition,
    pub slots: u32,
}

/// `frames` must leave [`Frames::fewest_units`] even with spilling. With `starve`, no more than those are used.
pub fn allocate(
    routines: &mut [Routine],
    livenesses: &[Liveness],
    mut frames: Frames,
    target: &Target,
    starve: bool,
) -> Allocation {
    frames.spread_scalars(routines, target);
    let scan_all = |partition: &Partition| {
        let counts = if starve { frames.fewest_units() } else { partition.counts };
        let classes = Classes::new(counts, partition, target.simd);
        let mut clobbers = vec![0; routines.len()];
        let mut scans = Vec::new();
        for (index, (routine, liveness)) in routines.iter().zip(livenesses).enumerate().rev() {
            let scanned = scan(routine, liveness, classes, index == 0, &clobbers);
            clobbers[index] = scanned.clobbers;
            scans.push(scanned);
        }
        scans.reverse();
        scans
    };
    let spills = |scans: &[Scanned]| scans.iter().any(|scanned| scanned.spilled.contains(&true));
    let roomy = frames.partition(target, false);
    let may_fit = frames.peak.dwords() <= roomy.counts.dwords();
    let (partition, scans) = match may_fit.then(|| scan_all(&roomy)).filter(|scans| !spills(scans)) {
        Some(scanned) => (roomy, scanned),
        None => {
            let partition = frames.partition(target, true);
            (partition, scan_all(&partition))
        }
    };

    let narrow = SlotArea::new(routines, &scans, File::Lanes, 0);
    let wide = SlotArea::new(routines, &scans, File::WideLanes, narrow.end);
    let spare = wide.end;
    for (index, (routine, scanned)) in routines.iter_mut().zip(scans).enumerate() {
        let files = routine.files.clone();
        let slot = |value: Value| match files[value.index()] {
            File::WideLanes => Location::WideSlot(wide.slot(index, value)),
            _ => Location::Slot(narrow.slot(index, value)),
        };
        finish(routine, &livenesses[index], scanned, &frames.each[index], &slot, spare);
    }
    let spare_slots = |inst: &Inst| match inst.op {
        Op::Move { to, .. } if to == Location::Slot(spare) => 1,
        Op::Move { to, .. } if to == Location::WideSlot(spare) => 2,
        _ => 0,
    };
    let insts = routines.iter().flat_map(|routine| routine.function.insts());
    Allocation { frames, partition, slots: spare + insts.map(spare_slots).max().unwrap_or(0) }
}

/// The slots of the spilled values of one file.
struct SlotArea {
    /// By function, as are the packings.
    starts: Vec<u32>,
    packings: Vec<Packing>,
    end: u32,
}

impl SlotArea {
    fn new(routines: &[Routine], scans: &[Scanned], file: File, start: u32) -> Self {
        let packing = |(routine, scanned): (&Routine, &Scanned)| {
            let has_slot = |index: usize| scanned.spilled[index] && routine.files[index] == file;
            if !(0..routine.files.len()).any(has_slot) {
                return Packing::default();
            }
            pack(routine, 0, &|value| u32::from(has_slot(value.index())) * file.lane_dwords())
        };
        let packings: Vec<Packing> = routines.iter().zip(scans).map(packing).collect();
        let (starts, size) = stack(routines, &packings.iter().collect::<Vec<_>>(), file.lane_dwords());
        Self { starts: starts.into_iter().map(|offset| start + offset).collect(), packings, end: start + size }
    }

    fn slot(&self, function: usize, value: Value) -> u32 {
        self.starts[function] + self.packings[function].offsets[value.index()]
    }
}

/// Stores each spilled value where it is defined, and adds the moves of each jump.
fn finish(
    routine: &mut Routine,
    liveness: &Liveness,
    scanned: Scanned,
    frame: &Frame,
    slot: &dyn Fn(Value) -> Location,
    spare: u32,
) {
    let Scanned { insts, entries, exits, spilled, .. } = scanned;
    let store = |value: Value, unit: Unit| {
        spilled[value.index()].then(|| Inst::copying(Op::Move { from: Location::Unit(unit), to: slot(value) }))
    };
    for (id, mut scanned) in routine.function.block_ids().zip(insts) {
        let block = &routine.function[id];
        let params = block.params.iter().filter_map(|&param| store(param, locate(&entries[id.index()], param)?));
        let mut out: Vec<Inst> = params.collect();
        for inst in &mut scanned {
            if let Op::Move { from, .. } = &mut inst.op
                && let Location::Slot(value) | Location::WideSlot(value) = *from
            {
                *from = slot(Value(value));
            }
        }
        spills::store_results(scanned, |value| spilled[value.index()].then(|| slot(value)), &mut out);

        if let Terminator::Jump(edge) = &block.terminator {
            let (exit, entry) = (&exits[id.index()], &entries[edge.target.index()]);
            let location = |residents: &Residents, value: Value| match routine.files[value.index()] {
                File::Lanes | File::WideLanes => locate(residents, value).map_or_else(|| slot(value), Location::Unit),
                _ => frame.scalar(value),
            };
            let staying = entry.iter().filter(|(value, _)| liveness.is_live_in(*value, edge.target));
            let mut moves: Vec<_> =
                staying.map(|&(value, unit)| (location(exit, value), Location::Unit(unit))).collect();
            for (arg, &param) in edge.args.iter().zip(&routine.function[edge.target].params) {
                let is_needed = !routine.files[param.index()].is_lanes() || liveness.is_used(param);
                moves
                    .extend(arg.value().filter(|_| is_needed).map(|arg| (location(exit, arg), location(entry, param))));
            }
            copies::sequence(&moves, spare, &mut out);
        }
        routine.function[id].insts = out;
    }
}
