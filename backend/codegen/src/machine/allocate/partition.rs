//! Divides the register file, once for a kernel and its subroutines, and places each function's thread values in it.

use super::intervals::{Packing, pack};
use crate::ir::{MAX_CALL_DWORDS, Value};
use crate::machine::Target;
use crate::machine::inst::{File, GROUP_LANES, Inst, Location, Op, Routine, Shape, Unit};
use crate::machine::liveness::Pressure;
use cruller_isa::inst::{GRF_BYTES, GRF_COUNT, Opcode};
use cruller_isa::message::{ImageMessage, Message};

/// The last register is kept for the message that ends the thread. That also keeps responses out of it.
pub const END_OF_THREAD_GRF: u32 = GRF_COUNT - 1;

/// Enough for the operands of any instruction but a call.
const FEWEST_UNITS: u32 = 8;
/// The same where a response of four units must fit on one side of its payload.
const FEWEST_UNITS_WITH_RESPONSES_APART: u32 = 12;
/// The same where four channels must fit between two payloads of coordinates, which may be needed again.
const FEWEST_UNITS_WITH_SAMPLER: u32 = 13;
const FEWEST_WIDE_UNITS: u32 = 4;

/// Where each area starts, in bytes. The payload comes first.
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    pub scalars: u32,
    registers: u32,
    /// A dword for each lane, if the kernel uses the private surface.
    pub private_base: u32,
    /// An address and a dword for each lane, if the kernel spills.
    pub spill_message: u32,
    pub units: u32,
    pub wide_units: u32,
    pub counts: Pressure,
    /// At SIMD32, a number that no unit has. The units below it lie in the lower half of the file with all their
    /// lanes, and the others in the upper half, since the halves are different banks.
    pub gap: Option<Unit>,
}

impl Partition {
    /// The lowest number of a wide unit.
    pub fn first_wide(&self) -> u32 {
        self.counts.narrow + u32::from(self.gap.is_some())
    }

    /// Where a unit starts, and how its lanes lie. At SIMD32 the upper lanes have a second set of units, so that a
    /// vector is contiguous for each half.
    pub fn locate(&self, unit: Unit, simd: u8) -> (u32, Shape) {
        let (unit, narrow, group) = (u32::from(unit), self.counts.narrow, simd.min(GROUP_LANES));
        let (start, index, count, stride) = match self.gap.map(u32::from) {
            _ if unit >= self.first_wide() => (self.wide_units, unit - self.first_wide(), self.counts.wide, 8),
            Some(gap) if unit > gap => (self.units + gap * 4 * u32::from(simd), unit - gap - 1, narrow - gap, 4),
            gap => (self.units, unit, gap.unwrap_or(narrow), 4),
        };
        let bytes = u32::from(stride * group);
        (start + index * bytes, Shape { stride, group, group_bytes: (count * bytes) as u16 })
    }
}

/// The places of one function's thread values.
pub struct Frame {
    scalars: Packing,
    registers: Packing,
    /// Where its places start within their areas. A subroutine's first scalar holds the way back.
    pub first_scalar: u32,
    first_register: u32,
}

/// The places of the thread values of a kernel and its subroutines.
pub struct Frames {
    pub each: Vec<Frame>,
    /// Of the lane values, in any of the functions.
    pub peak: Pressure,
    fewest_narrow: u32,
    has_multiply_add: bool,
}

/// Where each function's part of an area starts: above whatever its callers keep during a call.
pub(super) fn stack(routines: &[Routine], packings: &[&Packing], align: u32) -> (Vec<u32>, u32) {
    let mut starts = vec![0; routines.len()];
    for (caller, routine) in routines.iter().enumerate() {
        for inst in routine.function.insts() {
            if let Op::Call(callee) = inst.op {
                starts[callee.index()] = starts[callee.index()]
                    .max(starts[caller] + packings[caller].size_during_calls.next_multiple_of(align));
            }
        }
    }
    let size = starts.iter().zip(packings).map(|(start, packing)| start + packing.size).max().unwrap_or(0);
    (starts, size)
}

impl Frames {
    pub fn new(routines: &[Routine], peak: Pressure) -> Self {
        let frame = |(index, routine): (usize, &Routine)| Frame {
            scalars: pack(routine, u32::from(index > 0), &|value| routine.files[value.index()].scalar_dwords()),
            registers: pack(routine, 0, &|value| match routine.files[value.index()] {
                File::Registers(count) => count,
                _ => 0,
            }),
            first_scalar: 0,
            first_register: 0,
        };
        let mut frames: Vec<Frame> = routines.iter().enumerate().map(frame).collect();
        let (scalars, _) = stack(routines, &frames.iter().map(|frame| &frame.scalars).collect::<Vec<_>>(), 2);
        let (registers, _) = stack(routines, &frames.iter().map(|frame| &frame.registers).collect::<Vec<_>>(), 1);
        for (frame, starts) in frames.iter_mut().zip(scalars.into_iter().zip(registers)) {
            (frame.first_scalar, frame.first_register) = starts;
        }
        let insts = || routines.iter().flat_map(|routine| routine.function.insts());
        let samples =
            |inst: &Inst| matches!(inst.op, Op::Send { message: Message::Image(ImageMessage::Sample { .. }), .. });
        let fewest_narrow = match routines[0].device.errata.no_overlapping_response {
            _ if routines.len() > 1 => MAX_CALL_DWORDS as u32,
            _ if insts().any(samples) => FEWEST_UNITS_WITH_SAMPLER,
            true => FEWEST_UNITS_WITH_RESPONSES_APART,
            false => FEWEST_UNITS,
        };
        Self {
            each: frames,
            peak,
            fewest_narrow,
            has_multiply_add: insts().any(|inst| inst.op == Op::Alu(Opcode::Mad)),
        }
    }

    /// An instruction waits for every earlier write to a register that it touches. So where the lanes can spare some,
    /// neighbouring scalars go to different registers.
    pub(super) fn spread_scalars(&mut self, routines: &[Routine], target: &Target) {
        const MOST_REGISTERS: u32 = 4;
        const DWORDS: u32 = GRF_BYTES / 4;
        let needed = Pressure::peak([self.peak, self.fewest_units()]).dwords() + 1;
        let spare_when_spilling = self.room(target, true).saturating_sub(self.fewest_units().dwords());
        let spare_units = self.room(target, false).saturating_sub(needed).min(spare_when_spilling);
        let spare = spare_units * u32::from(target.simd) / DWORDS;
        let (Frame { scalars, .. }, [routine]) = (&mut self.each[0], routines) else { return };
        let fewest = scalars.size.div_ceil(DWORDS);
        let registers = scalars.size.min(MOST_REGISTERS).min(fewest + spare).max(fewest);
        if registers > 1 && !routine.files.contains(&File::ScalarPair) {
            scalars.offsets.iter_mut().for_each(|offset| *offset = *offset % registers * DWORDS + *offset / registers);
            scalars.size = registers * DWORDS;
        }
    }

    /// The dwords that are left for each lane.
    pub fn room(&self, target: &Target, spills: bool) -> u32 {
        self.partition(target, spills).counts.dwords()
    }

    pub(super) fn partition(&self, target: &Target, spills: bool) -> Partition {
        let dwords = self.each.iter().map(|frame| frame.first_scalar + frame.scalars.size).max().unwrap_or(0);
        let grfs = self.each.iter().map(|frame| frame.first_register + frame.registers.size).max().unwrap_or(0);
        let vector = 4 * u32::from(target.simd);
        let scalars = target.interface.grfs(target.simd) * GRF_BYTES;
        let registers = scalars + (4 * dwords).next_multiple_of(GRF_BYTES);
        let private_base = registers + grfs * GRF_BYTES;
        let spill_message = private_base + if spills || target.private_bytes > 0 { vector } else { 0 };
        let units = spill_message + if spills { 2 * vector } else { 0 };
        let counts = self.share((END_OF_THREAD_GRF * GRF_BYTES).saturating_sub(units) / vector);
        let wide_units = units + counts.narrow * vector;
        // Vectors cannot cross the gap, so it is only made where units are to spare.
        let lower = (GRF_COUNT / 2 * GRF_BYTES).saturating_sub(units) / vector;
        let has_gap = target.simd > GROUP_LANES
            && self.has_multiply_add
            && !spills
            && (self.fewest_narrow..counts.narrow).contains(&lower)
            && self.peak.narrow + 2 <= counts.narrow;
        let gap = has_gap.then_some(lower as Unit);
        Partition { scalars, registers, private_base, spill_message, units, wide_units, counts, gap }
    }

    /// Gives each size its fewest units, then what else it needs as far as the room goes, then its share of the rest.
    fn share(&self, room: u32) -> Pressure {
        let fewest = self.fewest_units();
        let needed = Pressure::peak([self.peak, fewest]);
        let (least, most) = if room < needed.dwords() {
            (fewest, needed.dwords() - fewest.dwords())
        } else {
            (needed, needed.dwords())
        };
        let weight = if room < needed.dwords() { needed.wide - fewest.wide } else { needed.wide };
        let wide = (least.wide + room.saturating_sub(least.dwords()) * weight / most.max(1)).min(room / 2);
        Pressure { narrow: room - 2 * wide, wide }
    }

    /// The fewest units with which these functions can be allocated.
    pub fn fewest_units(&self) -> Pressure {
        Pressure { narrow: self.fewest_narrow, wide: if self.peak.wide > 0 { FEWEST_WIDE_UNITS } else { 0 } }
    }
}

impl Frame {
    pub(super) fn scalar(&self, value: Value) -> Location {
        Location::Scalar(self.first_scalar + self.scalars.offsets[value.index()])
    }

    /// The byte address of a thread value.
    pub fn address(&self, partition: &Partition, file: File, value: Value) -> u32 {
        match file {
            File::Scalar | File::ScalarPair => {
                partition.scalars + 4 * (self.first_scalar + self.scalars.offsets[value.index()])
            }
            _ => partition.registers + GRF_BYTES * (self.first_register + self.registers.offsets[value.index()]),
        }
    }
}
