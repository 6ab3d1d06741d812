//! The model's reading of commands, state and a short kernel.
//!
//! An input is dwords: one for the device and the mode, the states, the constants, the kernel, and then the batch.

#[allow(dead_code, reason = "the seeds need only part of it")]
#[path = "../../sim/tests/model/rig.rs"]
mod rig;

use crate::{DEVICES, Target, change_a_byte, device};
use cruller_isa::commands::Layout;
use cruller_isa::device::Generation;
use cruller_isa::inst::Instruction;
use cruller_isa::{NATIVE_BYTES, decode, encode};
use cruller_sim::{Options, Rules, command_extent};
use rig::Rig;
use std::time::Duration;

pub const TARGET: Target = Target { name: "batches", check, seeds, mutate: change_a_byte };

const KERNEL_INSTRUCTIONS: usize = 8;
/// The rig's batch is one page.
const BATCH_DWORDS: usize = 1024;
/// A batch may loop until the hang check ends it. Closing the model must end it at once.
const PATIENCE: Duration = Duration::from_millis(200);

fn check(input: &[u8]) -> bool {
    let Some((&[choice, mode, ..], rest)) = input.split_first_chunk::<4>() else { return false };
    let rules = if mode & 1 == 0 { Rules::All } else { Rules::Common };
    let options = Options { rules, strict: (mode & 2 != 0).then_some(mode.into()), ..Options::default() };
    let mut rig = Rig::with_options(device(choice).name(), options);
    let dwords: Vec<_> = rest.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    fill(&mut rig, &dwords).is_some()
        && rig.submit(rig.device.address_bits == 48).is_ok()
        && rig.output.wait(Some(PATIENCE)).is_ok()
        && rig.model.last_fault().is_none()
}

fn fill(rig: &mut Rig, mut rest: &[u32]) -> Option<()> {
    fn state<L: Layout>(generation: Generation, rest: &mut &[u32]) -> Option<L> {
        L::unpack(generation, rest.split_off(..L::dwords(generation))?).ok()
    }
    let (device, generation) = (rig.device, rig.device.generation);
    (rig.surface, rig.image) = (state(generation, &mut rest)?, state(generation, &mut rest)?);
    (rig.sampler, rig.descriptor) = (state(generation, &mut rest)?, state(generation, &mut rest)?);
    rig.constants = rest.split_off(..rig.constants.len())?.to_vec();
    let code: &[u8] = bytemuck::cast_slice(rest.split_off(..KERNEL_INSTRUCTIONS * NATIVE_BYTES / 4)?);
    let instruction = |bytes| decode(device, bytes).ok().map(|it| it.0).filter(|it| encode(device, it).is_ok());
    rig.kernel = code.chunks(NATIVE_BYTES).filter_map(instruction).collect();
    rig.batch.clear();
    rest = &rest[..rest.len().min(BATCH_DWORDS)];
    while let Some(&header) = rest.first() {
        let length = command_extent(generation, header).map_or(1, |(_, length)| length);
        rig.batch.push(rest.split_off(..length)?.to_vec());
    }
    Some(())
}

/// The correct submission of the model's own tests.
fn seeds() -> Vec<Vec<u8>> {
    let seed = |choice: u8| {
        let rig = Rig::new(device(choice).name());
        let generation = rig.device.generation;
        let spare = vec![Instruction::NOP; KERNEL_INSTRUCTIONS - rig.kernel.len()];
        let code = spare.iter().chain(&rig.kernel).flat_map(|it| encode(rig.device, it).unwrap());
        let [surface, image] = [rig.surface, rig.image].map(|it| it.to_dwords(generation));
        let (sampler, descriptor) = (rig.sampler.to_dwords(generation), rig.descriptor.to_dwords(generation));
        let states = [vec![choice.into()], surface, image, sampler, descriptor, rig.constants.clone()].concat();
        let commands = rig.batch.concat().into_iter().flat_map(u32::to_le_bytes);
        states.into_iter().flat_map(u32::to_le_bytes).chain(code).chain(commands).collect()
    };
    (0..DEVICES.len() as u8).map(seed).collect()
}
