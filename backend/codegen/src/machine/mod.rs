//! From legal IR to machine code.

mod allocate;
mod block_images;
mod emit;
mod inst;
mod interface;
mod liveness;
mod print;
mod schedule;
mod select;
mod selected;
mod width;

use crate::analysis::Writes;
use crate::flow::{Structure, structurize};
use crate::ir::{self, Unit};
use crate::pipeline::REMEDIES;
use crate::{Compilation, CompileError};
use allocate::Allocation;
use cruller_abi::protocol::Dump;
use cruller_abi::{Kernel, KernelStats, Signature};
use cruller_isa::Device;
use cruller_notes::KernelNotes;
use inst::{Op, Routine};
use interface::Interface;
use print::Listing;
use select::Analysed;
use selected::Selected;
use std::cell::OnceCell;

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
    /// Of the kernel's own variables.
    local_bytes: u32,
}

impl Target<'_> {
    /// For each lane, since one surface holds those of all threads.
    fn most_private_bytes(&self) -> u64 {
        self.device.max_raw_surface.min(u32::MAX.into()) / u64::from(self.device.thread_ids() * u32::from(self.simd))
    }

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

pub fn generate(mut unit: Unit, cx: &Compilation) -> Result<Kernel, CompileError> {
    let structures: Vec<Structure> = unit.functions.iter_mut().map(structurize).collect();
    cx.dump_after("structurize", &unit);
    cx.verify(&unit, "structurize", ir::verify_legal)?;

    let interface = Interface::new(&unit);
    let private_bytes = unit.private_bytes.next_multiple_of(4);
    let (device, signature, local_bytes) = (cx.device, &unit.signature, unit.local_bytes);
    let target = Target { device, simd: 16, signature, interface: &interface, private_bytes, local_bytes };
    let remedied = REMEDIES.map(|_| OnceCell::new());
    // Uniform values are never spilled. Where they crowd the lanes out, they become lane values, which can be.
    for find_uniform in [true, false].into_iter().skip(cx.debug.no_uniform.into()) {
        let analysed = [const { OnceCell::new() }; width::VARIANTS];
        let variant = |index: usize| {
            let unit = match index.checked_sub(1) {
                Some(remedy) => {
                    remedied[remedy].get_or_init(|| remedy_copy(&unit, remedy, cx)).as_ref().map_err(Clone::clone)?
                }
                None => &unit,
            };
            Ok(&analysed[index].get_or_init(|| analyse(unit, &structures, find_uniform))[..])
        };
        let mut best: Option<Allocated> = None;
        // Vectors and calls can cause spills that the count of live values does not show.
        for selected in width::candidates(&unit, &variant, target, cx)? {
            if best.as_ref().is_none_or(|best| best.allocation.slots > 0) {
                let next = Allocated::new(selected, cx)?;
                best = best.filter(|best| best.allocation.slots <= next.allocation.slots).or(Some(next));
            }
        }
        if let Some(best) = best {
            return finish(&unit, best, cx);
        }
    }
    let bytes = interface.payload.fields.len() * 4;
    Err(CompileError::Limit(format!(
        "the kernel's chain of calls and its {bytes} bytes of arguments leave too few registers; see \
         CL_DEVICE_MAX_PARAMETER_SIZE"
    )))
}

fn remedy_copy(unit: &Unit, remedy: usize, cx: &Compilation) -> Result<Unit, CompileError> {
    let mut copy = unit.clone();
    REMEDIES[remedy].iter().try_for_each(|&(name, pass)| cx.run(&mut copy, name, pass))?;
    Ok(copy)
}

fn analyse<'a>(unit: &'a Unit, structures: &'a [Structure], find_uniform: bool) -> Vec<Analysed<'a>> {
    let writes = Writes::new(&unit.functions, &unit.signature);
    let analyse = |(function, structure)| Analysed::new(function, structure, &unit.signature, &writes, find_uniform);
    unit.functions.iter().zip(structures).map(analyse).collect()
}

struct Allocated<'a> {
    target: Target<'a>,
    routines: Vec<Routine<'a>>,
    allocation: Allocation,
}

impl<'a> Allocated<'a> {
    fn new(selected: Selected<'a>, cx: &Compilation) -> Result<Self, CompileError> {
        cx.dump_after("schedule", &selected);
        let Selected { target, mut routines, livenesses, frames, .. } = selected;
        let allocation = allocate::allocate(&mut routines, &livenesses, frames, &target, cx.debug.spill);
        cx.dump_after("allocate", &Listing(&routines));
        if cx.debug.verify {
            allocate::check(&routines, &allocation)
                .map_err(|error| CompileError::Internal(format!("after allocate, {error}")))?;
        }
        Ok(Self { target, routines, allocation })
    }
}

fn finish(unit: &Unit, allocated: Allocated, cx: &Compilation) -> Result<Kernel, CompileError> {
    let Allocated { target, routines, allocation } = allocated;
    let simd = u32::from(target.simd);
    let per_lane = u64::from(target.private_bytes) + 4 * u64::from(allocation.slots);
    let most = target.most_private_bytes();
    if per_lane > most {
        return Err(CompileError::Limit(format!(
            "a work-item needs {per_lane} bytes of private memory, and the limit is {most}"
        )));
    }
    let private_bytes_per_thread = per_lane as u32 * simd;
    let (assembly, marks) = emit::emit(&routines, &allocation, &target, private_bytes_per_thread, cx)?;
    cx.dump(&Dump::Asm, &std::fmt::from_fn(|out| out.write_str(&assembly.listing(cx.device))));

    let insts = routines.iter().flat_map(|routine| routine.function.insts());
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
    let noted = |notes| {
        Box::new(KernelNotes {
            marks: emit::spread_marks(&marks, &assembly),
            private_bytes: target.private_bytes,
            ..notes
        })
    };
    Ok(Kernel {
        notes: unit.notes.clone().map(noted),
        signature: unit.signature.clone(),
        code: assembly.bytes,
        simd,
        payload: target.interface.payload.clone(),
        bindings: target.interface.bindings(unit, private_bytes_per_thread > 0, &block_images::find(unit)?),
        untraced: target.interface.untraced,
        local_bytes: unit.local_bytes,
        private_bytes_per_thread,
        uses_barrier: target.interface.uses_barrier,
        has_loops: routines.iter().any(|routine| !routine.structure.loops.is_empty()),
        fences_images: target.interface.fences_images,
        stats,
    })
}
