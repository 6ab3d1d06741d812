//! Operations across the lanes of a thread.
//!
//! A unit holds a lane's value only while that lane is active. So these work on a *packed* copy in thread registers,
//! which any lane may read whatever the mask.

use super::{Analysed, Selector};
use crate::analysis::shuffles;
use crate::ir::{self, BlockId, Operand, Reduction, Sign, SubGroupOp, Value};
use crate::machine::inst::{Arg, Exec, File, GROUP_LANES, Inst, Op, Shape};
use cruller_isa::inst::{Condition, Flag, GRF_BYTES, Opcode, Type};
use std::collections::BTreeMap;

/// Thread registers are never spilled, so only this many copies of each kind are alive at once.
const KEPT: usize = 8;

/// The values that a shuffle reads after some lanes may have gone inactive, with their own blocks, the last first.
pub(super) fn to_pack_early(Analysed { function, structure, uniformity, .. }: &Analysed) -> Vec<(BlockId, Value)> {
    let shuffles = shuffles(function);
    if shuffles.is_empty() {
        return Vec::new();
    }
    let homes = function.homes();
    let partings: Vec<_> = function.block_ids().filter(|&block| uniformity.diverges(block)).collect();
    let mut ends = BTreeMap::new();
    for (block, value) in shuffles.into_iter().filter(|&(_, value)| uniformity.varies(value.into())) {
        let home = homes[value.index()];
        let repeating = structure.loops_around(block).take_while(|around| !around.contains(home));
        let end = repeating.last().map_or(block, |outermost| outermost.exit);
        let next_parting = partings.get(partings.partition_point(|&parting| parting < home));
        if next_parting.is_some_and(|&parting| parting < end) {
            ends.insert((home, value), end);
        }
    }
    let mut alive = Vec::new();
    ends.retain(|&(home, _), &mut end| {
        alive.retain(|&other| other > home);
        let fits = alive.len() < KEPT;
        alive.extend(fits.then_some(end));
        fits
    });
    ends.into_keys().rev().collect()
}

impl Selector<'_, '_> {
    pub(super) fn pack_early(&mut self) {
        while let Some((_, value)) = self.to_pack_early.pop_if(|&mut (home, _)| home == self.block) {
            let original = self.register(value.into());
            let copy = self.packed(original);
            self.early_copies.push((original, copy));
        }
    }

    /// A vector immediate holds the first eight numbers, and each step doubles them.
    pub(super) fn lane(&mut self, result: Value) {
        let registers = self.temporary(File::Registers((2 * u32::from(self.target.simd)).div_ceil(GRF_BYTES)));
        let numbers = Arg { shape: Shape::packed(2), ..registers.typed(Type::UW) };
        self.insts.push(Inst::alu(
            Opcode::Mov,
            Exec::Thread(8),
            numbers,
            &[Arg::immediate(0x7654_3210).typed(Type::V)],
        ));
        for known in [8, 16].into_iter().filter(|&known| known < self.target.simd) {
            let (next, step) = (numbers.plus(2 * u32::from(known)), Arg::immediate(known.into()).typed(Type::UW));
            self.insts.push(Inst::alu(Opcode::Add, Exec::Thread(known), next, &[numbers, step]));
        }
        self.alu(Opcode::Mov, Arg::lanes(result), &[numbers]);
    }

    pub(super) fn sub_group(&mut self, inst: &ir::Inst, operation: SubGroupOp) {
        let (result, operand) = (inst.results[0], inst.args[0]);
        match operation {
            SubGroupOp::Ballot => {
                let truth = self.in_register(self.register(operand));
                self.define_shared(result, |this, dst| {
                    this.with_scratch_flag(Inst::new(Op::Ballot, Exec::LANES, &[dst], &[truth]));
                });
            }
            SubGroupOp::Shuffle => self.shuffle(result, operand, inst.args[1]),
            SubGroupOp::Reduce(reduction) => {
                self.define_shared(result, |this, dst| this.reduce(dst, operand, reduction))
            }
        }
    }

    /// Has a scalar computed. Where such values would crowd the lanes out, the result is a lane value.
    fn define_shared(&mut self, result: Value, compute: impl FnOnce(&mut Self, Arg)) {
        let own = self.own_register(result);
        let scalar = if own.is_scalar() { own } else { self.temporary(File::Scalar) };
        compute(self, scalar);
        if scalar != own {
            self.alu(Opcode::Mov, own, &[scalar]);
        }
    }

    pub(super) fn first_lane(&mut self, inst: &ir::Inst) {
        let (result, value) = (inst.results[0], self.register(inst.args[0]));
        if value.is_scalar() {
            return self.define_as(result, value);
        }
        let packed = self.packed(value);
        self.with_scratch_flag(Inst::new(Op::FirstLane, Exec::LANES, &[Arg::scalar(result)], &[packed]));
    }

    /// A scalar for a value that all lanes share, though the analysis may not see it.
    pub(super) fn shared_by_lanes(&mut self, value: Arg) -> Arg {
        if value.is_scalar() {
            return value;
        }
        let (packed, shared) = (self.packed(value), self.temporary(File::Scalar));
        self.with_scratch_flag(Inst::new(Op::FirstLane, Exec::LANES, &[shared], &[packed]));
        shared
    }

    fn packed_registers(&mut self) -> Arg {
        let registers = File::Registers(4 * u32::from(self.target.simd) / GRF_BYTES);
        Arg { shape: Shape::packed(4), ..self.temporary(registers) }
    }

    /// A matrix product broadcasts each lane of a value in turn, so a copy that has just been read is kept.
    fn packed(&mut self, value: Arg) -> Arg {
        let known = self.packed_copies.iter().position(|&(original, _)| original == value);
        let copy = known.map(|index| self.packed_copies.remove(index).1).unwrap_or_else(|| {
            let copy = self.packed_registers();
            self.alu(Opcode::Mov, copy, &[value]);
            copy
        });
        self.remember_packed(value, copy);
        copy
    }

    pub(super) fn remember_packed(&mut self, value: Arg, copy: Arg) {
        self.packed_copies.insert(0, (value, copy));
        self.packed_copies.truncate(KEPT);
    }

    fn shuffle(&mut self, result: ir::Value, value: Operand, lane: Operand) {
        let (dst, value, lane) = (self.own_register(result), self.register(value), self.register(lane));
        if value.is_scalar() {
            return if dst.is_scalar() {
                self.define_as(result, value)
            } else {
                _ = self.alu(Opcode::Mov, dst, &[value])
            };
        }
        // A bitcast has the register of its operand, and so finds that one's copy.
        let early = self.early_copies.iter().rfind(|&&(original, _)| original == value).map(|&(_, copy)| copy);
        let packed = early.unwrap_or_else(|| self.packed(value));
        if let Some(lane) = lane.bits() {
            let dword = Arg { shape: Shape::SCALAR, ..packed.plus(4 * (lane % u32::from(self.target.simd))) };
            return if dst.is_scalar() {
                self.define_from_register(result, dword)
            } else {
                _ = self.alu(Opcode::Mov, dst, &[dword])
            };
        }
        let offset = self.temporary_like(dst);
        self.alu(Opcode::Shl, offset, &[lane, Arg::immediate(2)]);
        let exec = if dst.is_scalar() { Exec::SCALAR } else { Exec::Lanes(self.target.device.address_subregisters) };
        self.insts.push(Inst::new(Op::Shuffle, exec, &[dst], &[packed, offset]));
    }

    /// Inactive lanes get the identity. Then the upper half is combined into the lower until one dword is left.
    fn reduce(&mut self, result: Arg, operand: Operand, reduction: Reduction) {
        let integer = super::sources::dword;
        let (opcode, condition, ty, identity) = match reduction {
            Reduction::Add => (Opcode::Add, None, Type::D, 0),
            Reduction::And => (Opcode::And, None, Type::UD, u32::MAX),
            Reduction::Or => (Opcode::Or, None, Type::UD, 0),
            Reduction::Xor => (Opcode::Xor, None, Type::UD, 0),
            Reduction::Min(sign) => {
                (Opcode::Sel, Some(Condition::Lt), integer(sign), u32::MAX >> u32::from(sign == Sign::Signed))
            }
            Reduction::Max(sign) => {
                (Opcode::Sel, Some(Condition::Ge), integer(sign), u32::from(sign == Sign::Signed) << 31)
            }
            Reduction::FAdd => (Opcode::Add, None, Type::F, (-0f32).to_bits()),
            Reduction::FMin => (Opcode::Sel, Some(Condition::Lt), Type::F, f32::INFINITY.to_bits()),
            Reduction::FMax => (Opcode::Sel, Some(Condition::Ge), Type::F, f32::NEG_INFINITY.to_bits()),
        };
        let (all, simd) = (self.packed_registers(), self.target.simd);
        for first in (0..u32::from(simd)).step_by(GROUP_LANES.into()) {
            let exec = Exec::Thread(simd.min(GROUP_LANES));
            self.insts.push(Inst::alu(Opcode::Mov, exec, all.plus(4 * first), &[Arg::immediate(identity)]));
        }
        self.alu(Opcode::Mov, all, &[self.register(operand)]);
        for half in (0..simd.ilog2()).rev().map(|step| 1u8 << step) {
            let lower = if half == 1 { Arg { shape: Shape::SCALAR, ..all } } else { all }.typed(ty);
            let dst = if half == 1 { result.typed(ty) } else { lower };
            let combine = Inst::alu(opcode, Exec::Thread(half), dst, &[lower, lower.plus(4 * u32::from(half))]);
            self.insts.push(Inst { condition: condition.map(|condition| (condition, Flag(0))), ..combine });
        }
    }
}
