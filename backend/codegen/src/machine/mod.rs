//! From legal IR to machine code.

mod allocate;
mod emit;
mod inst;
mod interface;
mod liveness;
mod print;
mod schedule;
mod select;
mod width;

use crate::analysis::ValueFacts;
use crate::flow::{Structure, Uniformity, structurize};
use crate::ir::{self, Unit};
use crate::{Compilation, CompileError};
use allocate::Frames;
use cruller_abi::protocol::Dump;
use cruller_abi::{Kernel, KernelStats, Signature};
use cruller_isa::Device;
use inst::{Op, Routine};
use interface::Interface;
use liveness::{Liveness, Pressure};
use print::Listing;
use select::Analysed;

/// The steps that a dump can follow.
pub const PASSES: &[&str] = &["structurize", "select", "schedule", "allocate"];

/// What a kernel is being compiled for.
#[derive(Clone, Copy)]
struct Target<'a> {
    device: Device,
    simd: u8,
    signature: &'a Signature,
    interface: &'a Interface,
    /// For each lane, in whole dwords.
    private_bytes: u32,
}

impl Target<'_> {
    /// The most lanes of an instruction on doubles. It writes two registers at most, and on Ivy Bridge the second would
    /// get the wrong bits of the execution mask.
    fn double_lanes(&self) -> u8 {
        if self.device.errata.doubles_count_as_dwords { 4 } else { 8 }
    }

    /// The same where it also has dwords, whose halves Gen7 and 7.5 would look for in two registers.
    fn mixed_lanes(&self) -> u8 {
        if self.device.errata.strict_register_pairs { 4 } else { 8 }
    }
}

/// A kernel and its subroutines in machine instructions, at one width.
struct Selected<'a> {
    target: Target<'a>,
    routines: Vec<Routine<'a>>,
    livenesses: Vec<Liveness>,
    frames: Frames,
}

impl<'a> Selected<'a> {
    fn new(functions: &'a [Analysed], target: Target<'a>) -> Self {
        Self::measure(functions.iter().map(|function| select::select(function, &target)).collect(), target)
    }

    fn measure(routines: Vec<Routine<'a>>, target: Target<'a>) -> Self {
        let livenesses: Vec<Liveness> = routines.iter().map(Liveness::new).collect();
        let frames = Frames::new(&routines, Pressure::peak(livenesses.iter().map(Liveness::peak)));
        Self { target, routines, livenesses, frames }
    }

    /// Whether the thread values leave enough room for the lanes to work in.
    fn is_allocatable(&self) -> bool {
        self.frames.room(&self.target, true) >= self.frames.fewest_units().dwords()
    }

    /// How many more units it needs than there are.
    fn shortage(&self) -> u32 {
        self.frames.peak.dwords().saturating_sub(self.frames.room(&self.target, false))
    }

    /// Moving thread values up can take registers from the lanes. If they miss them, the old order stays.
    fn scheduled(self) -> Self {
        const UNITS_LEFT_FOR_THREAD_VALUES: u32 = 2;
        let units = self.frames.room(&self.target, false).saturating_sub(UNITS_LEFT_FOR_THREAD_VALUES);
        let mut routines = self.routines.clone();
        for (routine, liveness) in routines.iter_mut().zip(&self.livenesses) {
            schedule::schedule(routine, liveness, units);
        }
        let reordered = Self::measure(routines, self.target);
        if reordered.is_allocatable() && reordered.shortage() <= self.shortage() { reordered } else { self }
    }
}

pub fn generate(mut unit: Unit, cx: &Compilation) -> Result<Kernel, CompileError> {
    let structures: Vec<Structure> = unit.functions.iter_mut().map(structurize).collect();
    cx.dump_after("structurize", &unit);
    cx.verify(&unit, "structurize", ir::verify_legal)?;

    let interface = Interface::new(&unit);
    let private_bytes = unit.private_bytes.next_multiple_of(4);
    let target =
        Target { device: cx.device, simd: 16, signature: &unit.signature, interface: &interface, private_bytes };
    // Uniform values are never spilled. Where they crowd the lanes out, they become lane values, which can be.
    for find_uniform in [true, false].into_iter().skip(cx.debug.no_uniform.into()) {
        let analyse = |(function, structure)| Analysed {
            function,
            structure,
            uniformity: Uniformity::new(function, structure, find_uniform),
            facts: ValueFacts::new(function, &unit.signature),
        };
        let functions: Vec<Analysed> = unit.functions.iter().zip(&structures).map(analyse).collect();
        if let Some(selected) = select_at_best_width(&functions, target, cx) {
            return finish(&unit, selected, cx);
        }
    }
    let bytes = interface.payload.fields.len() * 4;
    Err(CompileError::Limit(format!(
        "the kernel's chain of calls and its {bytes} bytes of arguments leave too few registers; see \
         CL_DEVICE_MAX_PARAMETER_SIZE"
    )))
}

fn select_at_best_width<'a>(functions: &'a [Analysed], target: Target<'a>, cx: &Compilation) -> Option<Selected<'a>> {
    let narrowest = width::narrowest(target.signature, cx);
    let at = |simd: u8| Selected::new(functions, Target { simd: simd.max(narrowest), ..target });
    let mut selected = at(width::forced(cx).unwrap_or(16));
    if width::forced(cx).is_none() && selected.target.simd == 16 {
        let simd = width::predict(&selected).max(narrowest);
        if simd != 16 {
            selected = at(simd);
        }
    }
    while !selected.is_allocatable() && selected.target.simd > narrowest {
        selected = at(selected.target.simd / 2);
    }
    selected.is_allocatable().then_some(selected)
}

fn finish(unit: &Unit, mut selected: Selected, cx: &Compilation) -> Result<Kernel, CompileError> {
    cx.dump_after("select", &Listing(&selected.routines));
    if !cx.debug.no_schedule {
        selected = selected.scheduled();
    }
    let Selected { target, mut routines, livenesses, frames } = selected;
    cx.dump_after("schedule", &Listing(&routines));

    let allocation = allocate::allocate(&mut routines, &livenesses, frames, &target, cx.debug.spill);
    cx.dump_after("allocate", &Listing(&routines));
    if cx.debug.verify {
        allocate::check(&routines, &allocation)
            .map_err(|error| CompileError::Internal(format!("after allocate, {error}")))?;
    }

    let simd = u32::from(target.simd);
    let per_lane = u64::from(target.private_bytes) + 4 * u64::from(allocation.slots);
    let most = cx.device.max_raw_surface.min(u32::MAX.into()) / u64::from(cx.device.thread_ids() * simd);
    if per_lane > most {
        return Err(CompileError::Limit(format!(
            "a work-item needs {per_lane} bytes of private memory, and the limit is {most}"
        )));
    }
    let private_bytes_per_thread = per_lane as u32 * simd;
    let assembly = emit::emit(&routines, &allocation, &target, private_bytes_per_thread, cx)?;
    cx.dump(&Dump::Asm, &std::fmt::from_fn(|out| out.write_str(&assembly.listing(cx.device))));

    let insts = routines.iter().flat_map(|routine| &routine.function.blocks).flat_map(|block| &block.insts);
    let is_move = |op: &Op| match *op {
        Op::Move { from, to } => !from.is_memory() && !to.is_memory(),
        op => matches!(op, Op::Swap(..)),
    };
    let stats = KernelStats {
        instructions: assembly.instructions.len() as u32,
        sends: assembly.instructions.iter().filter(|instruction| instruction.as_send().is_some()).count() as u32,
        spill_bytes: 4 * allocation.slots * simd,
        moves: insts.filter(|inst| is_move(&inst.op)).count() as u32,
    };
    Ok(Kernel {
        signature: unit.signature.clone(),
        code: assembly.bytes,
        simd,
        payload: target.interface.payload.clone(),
        bindings: target.interface.bindings(unit, private_bytes_per_thread > 0),
        local_bytes: unit.local_bytes,
        private_bytes_per_thread,
        uses_barrier: target.interface.uses_barrier,
        fences_images: target.interface.fences_images,
        stats,
    })
}
