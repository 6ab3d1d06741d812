//! Chooses the SIMD width from one measurement of register pressure, instead of compiling at each.

use super::Selected;
use crate::Compilation;
use cruller_abi::{GROUP_ITEMS, Signature};

/// SIMD32 doubles the code, which must stay in the instruction cache.
const MOST_INSTRUCTIONS_AT_SIMD32: usize = 1500;
/// What SIMD32 must leave for the scheduler to start loads early.
const SPARE_UNITS_AT_SIMD32: u32 = 4;

/// The narrowest width at which a whole work-group fits in one subslice.
pub fn narrowest(signature: &Signature, cx: &Compilation) -> u8 {
    let lanes = group_size(signature).div_ceil(cx.device.max_threads_per_group());
    lanes.next_power_of_two().clamp(8, 32) as u8
}

fn group_size(signature: &Signature) -> u32 {
    signature.required_group_size.map_or(GROUP_ITEMS, |size| size.into_iter().fold(1, u32::saturating_mul))
}

pub fn forced(cx: &Compilation) -> Option<u8> {
    [(cx.debug.simd8, 8), (cx.debug.simd16, 16), (cx.debug.simd32, 32)]
        .into_iter()
        .find(|&(set, _)| set)
        .map(|(_, simd)| simd)
}

/// 16 by default, 32 for light kernels whose lanes stay together, and 8 before spilling in a loop or heavily.
pub fn predict(at_16: &Selected) -> u8 {
    let Selected { target, routines, livenesses, frames } = at_16;
    let group = group_size(target.signature);
    let (units, peak) = (frames.room(target, false), frames.peak.dwords());
    let spills_in_loop = routines.iter().zip(livenesses).any(|(routine, liveness)| {
        let peaks = routine.function.block_ids().zip(&liveness.peaks);
        peaks
            .into_iter()
            .any(|(block, peak)| peak.dwords() > units && routine.structure.loops_around(block).next().is_some())
    });
    if group <= 8 || spills_in_loop || peak > units + units / 8 {
        return 8;
    }
    let kernel = &routines[0];
    let is_light = routines.len() == 1
        && frames.peak.wide == 0
        && kernel.function.blocks.iter().map(|block| block.insts.len()).sum::<usize>() <= MOST_INSTRUCTIONS_AT_SIMD32
        && peak + SPARE_UNITS_AT_SIMD32 <= frames.room(&super::Target { simd: 32, ..*target }, false);
    let stays_together = !(0..kernel.structure.loops.len()).any(|index| kernel.uniformity.loop_diverges(index));
    if is_light && stays_together && group.is_multiple_of(32) { 32 } else { 16 }
}
