//! Operands that follow no pattern are lined up as dwords around an ordinary handler, which keeps those free of calls.

use super::form::store_masked;
use super::{Handler, Step, Work, reference};
use crate::eu::float::Rounding;
use crate::eu::group::Group;
use crate::eu::lanes::each_lane;
use crate::eu::thread::{Thread, layout};
use crate::eu::violation::Outcome;

/// The destination's index among the operands, after the three sources.
pub const DESTINATION: usize = 3;

pub struct Staging {
    pub handler: Handler,
    /// The register offset of each channel of the operands that are lined up.
    pub operands: [Option<[u16; 32]>; 4],
}

/// Where an operand is lined up.
pub fn offset(operand: usize) -> usize {
    layout::STAGING + 128 * operand
}

pub fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    let (Some(staging), Work::Compute(operation), Rounding::NearestEven) =
        (&step.staging, &step.work, thread.float_mode.rounding)
    else {
        return reference(step, thread, group);
    };
    let enabled = operation.enabled(thread);
    let registers = &mut thread.registers;
    for (index, offsets) in staging.operands[..DESTINATION].iter().enumerate() {
        for (channel, &from) in offsets.iter().flat_map(|offsets| &offsets[..step.form.count.into()]).enumerate() {
            registers.set_dword(offset(index) + 4 * channel, registers.dword(from.into()));
        }
    }
    step.run_with(staging.handler, thread, group)?;
    if let Some(offsets) = &staging.operands[DESTINATION] {
        for channel in each_lane(enabled) {
            let value = thread.registers.dword(offset(DESTINATION) + 4 * channel);
            store_masked(value, &mut thread.registers, offsets[channel].into(), 1, step.form.sink.bits);
        }
    }
    Ok(())
}
