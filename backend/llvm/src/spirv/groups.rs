//! What the work-items of a group or a sub-group do together.

use super::calls::{Arg, Sign, mangled, width_suffix};
use super::instructions::Translation;
use super::types::{INT, Scalar, Space, Type};
use super::{Operands, Result, Translator, Value};
use spirv::{GroupOperation, Op};

/// For a reduction or a scan: whether a sub-group has it only as a non-uniform function, its name and its sign.
fn fold(op: Op) -> Option<(bool, &'static str, Sign)> {
    use Op::*;
    let name = match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupSMin | GroupUMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin => "min",
        GroupSMax | GroupUMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax => "max",
        GroupNonUniformIMul | GroupNonUniformFMul | GroupIMulKHR | GroupFMulKHR => "mul",
        GroupNonUniformBitwiseAnd | GroupBitwiseAndKHR | GroupLogicalAndKHR => "and",
        GroupNonUniformBitwiseOr | GroupBitwiseOrKHR | GroupLogicalOrKHR => "or",
        GroupNonUniformBitwiseXor | GroupBitwiseXorKHR | GroupLogicalXorKHR => "xor",
        GroupNonUniformLogicalAnd => "logical_and",
        GroupNonUniformLogicalOr => "logical_or",
        GroupNonUniformLogicalXor => "logical_xor",
        _ => return None,
    };
    let is_unsigned = matches!(op, GroupUMin | GroupUMax | GroupNonUniformUMin | GroupNonUniformUMax);
    Some((op as u32 >= GroupNonUniformElect as u32, name, if is_unsigned { Sign::Unsigned } else { Sign::Signed }))
}

/// The name after `sub_group_`, how many operands are data, and their sign. The operands after those are lanes.
fn non_uniform(op: Op) -> Option<(&'static str, usize, Sign)> {
    use {Op::*, Sign::*};
    Some(match op {
        GroupNonUniformElect => ("elect", 0, Signed),
        GroupNonUniformAll => ("non_uniform_all", 1, Signed),
        GroupNonUniformAny => ("non_uniform_any", 1, Signed),
        GroupNonUniformAllEqual => ("non_uniform_all_equal", 1, Signed),
        GroupNonUniformBroadcast => ("non_uniform_broadcast", 1, Signed),
        GroupNonUniformBroadcastFirst => ("broadcast_first", 1, Signed),
        GroupNonUniformBallot => ("ballot", 1, Signed),
        GroupNonUniformInverseBallot => ("inverse_ballot", 1, Unsigned),
        GroupNonUniformBallotBitExtract => ("ballot_bit_extract", 1, Unsigned),
        GroupNonUniformBallotFindLSB => ("ballot_find_lsb", 1, Unsigned),
        GroupNonUniformBallotFindMSB => ("ballot_find_msb", 1, Unsigned),
        GroupNonUniformShuffle => ("shuffle", 1, Signed),
        GroupNonUniformShuffleXor => ("shuffle_xor", 1, Signed),
        GroupNonUniformShuffleUp => ("shuffle_up", 1, Signed),
        GroupNonUniformShuffleDown => ("shuffle_down", 1, Signed),
        _ => return None,
    })
}

/// What the name of one of Intel's block functions ends with.
pub fn block_suffix(data: &Type) -> Result<String> {
    let element = match data.scalar()? {
        Scalar::Int(8) => "uc",
        Scalar::Int(16) => "us",
        Scalar::Int(32) => "ui",
        Scalar::Int(64) => "ul",
        _ => return Err(format!("blocks of {data} are not supported")),
    };
    Ok(format!("{element}{}", width_suffix(data)?))
}

impl Translator<'_> {
    pub fn group(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        if let Some((is_non_uniform, combine, sign)) = fold(op) {
            let (group, operation) = (self.group_name(&mut operands)?, operands.choice(GroupOperation::from_u32)?);
            let lanes = if is_non_uniform && group == "sub_group" { "non_uniform_" } else { "" };
            let name = match operation {
                GroupOperation::Reduce => format!("{group}_{lanes}reduce_{combine}"),
                GroupOperation::InclusiveScan => format!("{group}_{lanes}scan_inclusive_{combine}"),
                GroupOperation::ExclusiveScan => format!("{group}_{lanes}scan_exclusive_{combine}"),
                GroupOperation::ClusteredReduce => format!("{group}_clustered_reduce_{combine}"),
                _ => return Err(format!("the group operation {operation:?} is not supported")),
            };
            return self.collective(&name, ty, (1, sign), operands).map(Some);
        }
        if let Some((name, data, sign)) = non_uniform(op) {
            let name = format!("{}_{name}", self.group_name(&mut operands)?);
            return self.collective(&name, ty, (data, sign), operands).map(Some);
        }
        let signed = |count| (count, Sign::Signed);
        Ok(Some(match op {
            GroupAll | GroupAny => {
                let name =
                    format!("{}_{}", self.group_name(&mut operands)?, if op == GroupAll { "all" } else { "any" });
                self.collective(&name, ty, signed(1), operands)?
            }
            GroupBroadcast => self.broadcast(ty, operands)?,
            GroupNonUniformBallotBitCount => {
                let group = self.group_name(&mut operands)?;
                let name = match operands.choice(GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => "inclusive_scan",
                    GroupOperation::ExclusiveScan => "exclusive_scan",
                    _ => "bit_count",
                };
                self.collective(&format!("{group}_ballot_{name}"), ty, (1, Sign::Unsigned), operands)?
            }
            GroupNonUniformRotateKHR => {
                let (group, is_clustered) = (self.group_name(&mut operands)?, operands.rest().len() > 2);
                let name = format!("{group}_{}rotate", if is_clustered { "clustered_" } else { "" });
                self.collective(&name, ty, signed(2), operands)?
            }
            GroupAsyncCopy => self.async_copy(ty, operands)?,
            GroupWaitEvents => {
                let [_, count, events] = self.take(&mut operands)?;
                let args = [
                    self.integer_arg(&count, 32, Sign::Signed)?,
                    self.pointer_arg(&events, Space::Generic, "9ocl_event")?,
                ];
                self.builtin("wait_group_events", ty, &args)
            }
            SubgroupShuffleINTEL => self.collective("intel_sub_group_shuffle", ty, signed(1), operands)?,
            SubgroupShuffleXorINTEL => self.collective("intel_sub_group_shuffle_xor", ty, signed(1), operands)?,
            SubgroupShuffleDownINTEL => self.collective("intel_sub_group_shuffle_down", ty, signed(2), operands)?,
            SubgroupShuffleUpINTEL => self.collective("intel_sub_group_shuffle_up", ty, signed(2), operands)?,
            SubgroupBlockReadINTEL => {
                let pointer = self.next(&mut operands)?;
                let pointer = self.block_pointer(&pointer, "K", ty)?;
                self.builtin(&format!("intel_sub_group_block_read_{}", block_suffix(ty)?), ty, &[pointer])
            }
            SubgroupBlockWriteINTEL => {
                let [pointer, data] = self.take(&mut operands)?;
                let args = [self.block_pointer(&pointer, "", &data.ty)?, Arg::number(&data, Sign::Unsigned)?];
                self.builtin(&format!("intel_sub_group_block_write_{}", block_suffix(&data.ty)?), ty, &args)
            }
            _ => return Ok(None),
        }))
    }

    /// Calls a function of some data and then some lanes. OpenCL C has `int` for Booleans.
    fn collective(&mut self, name: &str, ty: &Type, (data, sign): (usize, Sign), operands: Operands) -> Result<Value> {
        let mut args = Vec::new();
        for (index, value) in self.take_rest(operands)?.into_iter().enumerate() {
            args.push(match value.ty.scalar()? {
                _ if index >= data => self.integer_arg(&value, 32, Sign::Unsigned)?,
                Scalar::Int(1) => Arg::number(&self.resize(&value, 32, false)?, sign)?,
                _ => Arg::number(&value, sign)?,
            });
        }
        if ty.scalar()? != Scalar::Int(1) {
            return Ok(self.builtin(name, ty, &args));
        }
        let truth = self.builtin(name, &ty.with(INT.scalar()?), &args);
        Ok(self.is_nonzero(&truth))
    }

    fn broadcast(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        if self.group_name(&mut operands)? == "sub_group" {
            return self.collective("sub_group_broadcast", ty, (1, Sign::Signed), operands);
        }
        let [value, local_id] = self.take(&mut operands)?;
        // OpenCL C broadcasts no narrow integers across a work-group.
        let is_narrow = matches!(ty.scalar()?, Scalar::Int(..32));
        let value = if is_narrow { self.resize(&value, 32, false)? } else { value };
        let mut args = vec![Arg::number(&value, Sign::Signed)?];
        for coordinate in self.lanes(&local_id)? {
            args.push(self.integer_arg(&coordinate, 64, Sign::Unsigned)?);
        }
        let result = self.builtin("work_group_broadcast", &value.ty, &args);
        self.resize(&result, ty.scalar()?.bits(), false)
    }

    fn async_copy(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        let [_, target, source, count, stride, event] = self.take(&mut operands)?;
        let element = mangled(&self.pointee(&target.ty)?, Sign::Signed)?;
        let spaces = if target.ty.space() == Some(Space::Local) {
            [Space::Local, Space::Global]
        } else {
            [Space::Global, Space::Local]
        };
        let args = [
            self.pointer_arg(&target, spaces[0], &element)?,
            self.pointer_arg(&source, spaces[1], &format!("K{element}"))?,
            self.integer_arg(&count, 64, Sign::Unsigned)?,
            self.integer_arg(&stride, 64, Sign::Unsigned)?,
            Arg::named(&event, "ocl_event"),
        ];
        Ok(self.builtin("async_work_group_strided_copy", ty, &args))
    }

    fn block_pointer(&mut self, pointer: &Value, qualifier: &str, data: &Type) -> Result<Arg> {
        if !matches!(pointer.ty.space(), Some(Space::Global | Space::Generic)) {
            return Err("blocks outside global memory are not supported".to_owned());
        }
        self.pointer_arg(pointer, Space::Global, &format!("{qualifier}{}", mangled(&data.element()?, Sign::Unsigned)?))
    }
}
