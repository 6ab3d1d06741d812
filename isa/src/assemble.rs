//! Lays out a kernel: compacts what it can, then turns instruction indices into distances.

use crate::Device;
use crate::encoding::{COMPACT_BYTES, EncodeError, NATIVE_BYTES, compact, encode, has_uip};
use crate::inst::{Detail, Instruction, Opcode, Src};
use crate::text::{Line, listing};

/// Asks for a distance in the immediate of instruction `load`: the operand that takes instruction `jump` to `target`.
///
/// `jump` is a `jmpi` with a register operand, or an `add` to ip. In the second case `load` may be `jump` itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DistanceLoad {
    pub load: usize,
    pub jump: usize,
    pub target: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    pub bytes: Vec<u8>,
    /// Where each instruction starts, and then the end.
    pub offsets: Vec<u32>,
    /// The input, with its distances filled in.
    pub instructions: Vec<Instruction>,
}

impl Assembly {
    /// The text of the instructions that were given, without decoding the bytes.
    pub fn listing(&self, device: Device) -> String {
        let lines = self.instructions.iter().zip(self.offsets.windows(2));
        listing(
            device,
            &lines.map(|(&instruction, span)| Line { instruction, offset: span[0], end: span[1] }).collect::<Vec<_>>(),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AssembleError {
    #[error("the target of instruction {index} is out of its range")]
    OutOfRange { index: usize },
    #[error("instruction {index} names a target or a distance that does not exist")]
    BadTarget { index: usize },
    #[error("instruction {index}, `{text}`: {error}")]
    Encode { index: usize, text: String, error: EncodeError },
}

/// Encodes a kernel whose branch targets are indices into `instructions`. One past the last is a target too.
pub fn assemble(
    device: Device,
    instructions: &[Instruction],
    distances: &[DistanceLoad],
    compaction: bool,
) -> Result<Assembly, AssembleError> {
    let encode_at = |index: usize, instruction: &Instruction| {
        encode(device, instruction).map_err(|error| match error {
            EncodeError::OutOfRange => AssembleError::OutOfRange { index },
            EncodeError::Field(_) => {
                AssembleError::Encode { index, text: instruction.display(device).to_string(), error }
            }
        })
    };
    // Whatever holds a distance stays long, so one pass fixes the layout.
    let mut deferred: Vec<bool> = instructions.iter().map(|instruction| instruction.as_branch().is_some()).collect();
    let mut stays_long = deferred.clone();
    for distance in distances {
        if distance.load.max(distance.jump) >= instructions.len() {
            return Err(AssembleError::BadTarget { index: distance.load });
        }
        (deferred[distance.load], stays_long[distance.jump]) = (true, true);
    }
    let mut bytes = Vec::with_capacity(NATIVE_BYTES * instructions.len());
    let mut offsets = Vec::with_capacity(instructions.len() + 1);
    for (index, instruction) in instructions.iter().enumerate() {
        offsets.push(bytes.len() as u32);
        let native = if deferred[index] { [0; NATIVE_BYTES] } else { encode_at(index, instruction)? };
        let may_compact = compaction && !deferred[index] && !stays_long[index];
        let short: Option<[u8; COMPACT_BYTES]> = may_compact.then(|| compact(device, native)).flatten();
        bytes.extend_from_slice(short.as_ref().map_or(&native[..], |short| short));
    }
    offsets.push(bytes.len() as u32);

    let distance = |index: usize, target: usize| match offsets.get(target) {
        Some(&offset) => Ok(offset.wrapping_sub(offsets[index]) as i32),
        None => Err(AssembleError::BadTarget { index }),
    };
    let mut instructions = instructions.to_vec();
    for &DistanceLoad { load, jump, target } in distances {
        let mut value = distance(jump, target)?;
        if instructions[jump].opcode == Opcode::Jmpi {
            value = (value - NATIVE_BYTES as i32) / i32::from(device.jmpi_unit);
            if device.jmpi_bits == 16 && i16::try_from(value).is_err() {
                return Err(AssembleError::OutOfRange { index: jump });
            }
        }
        let immediate = instructions[load].src.iter_mut().find(|src| src.place.is_immediate() && src.ty.bytes() == 4);
        let immediate = immediate.ok_or(AssembleError::BadTarget { index: load })?;
        *immediate = Src::immediate(value as u64, immediate.ty);
    }
    for (index, instruction) in instructions.iter_mut().enumerate().filter(|&(index, _)| deferred[index]) {
        if let Detail::Branch(branch) = &mut instruction.detail {
            branch.jip = distance(index, branch.jip as usize)?;
            branch.uip = if has_uip(device, instruction.opcode) { distance(index, branch.uip as usize)? } else { 0 };
        }
        bytes[offsets[index] as usize..][..NATIVE_BYTES].copy_from_slice(&encode_at(index, instruction)?);
    }
    Ok(Assembly { bytes, offsets, instructions })
}
