//! What doubles and halves ask of the thread and of an instruction's encoding.

use super::expand::Expander;
use crate::machine::inst::Routine;
use cruller_isa::inst::{Dst, Instruction, Opcode, Reg, Region, Src, Type};

/// Bits of cr0.0 (Ivy Bridge PRM vol. 4 part 3, 3.3.3.8; Mesa `brw_eu_defines.h`). A thread starts with them clear.
const KEEP_DOUBLE_DENORMALS: u32 = 1 << 6;
const KEEP_HALF_DENORMALS: u32 = 1 << 10;

impl Expander<'_> {
    pub fn keep_denormals(&mut self, routines: &[Routine]) {
        let insts = routines.iter().flat_map(|routine| routine.function.insts());
        let bits = insts.flat_map(|inst| inst.dsts.iter().chain(&inst.srcs)).fold(0, |bits, arg| match arg.ty {
            Type::DF => bits | KEEP_DOUBLE_DENORMALS,
            Type::HF => bits | KEEP_HALF_DENORMALS,
            _ => bits,
        });
        if bits != 0 {
            let control = Dst::reg(Reg::Control, 0, Type::UD);
            let set = Instruction::new(Opcode::Or, 1, control, &[control.as_src(1), Src::ud(bits)]);
            self.out.push(set.no_mask().switching());
        }
    }
}

/// Ivy Bridge's form of an instruction. With doubles it has two channels for each lane: a double is a pair of dwords,
/// a narrower source is read twice, and a narrower result is followed by junk (PRM vol. 4 part 3, 2.4.5 and 3.3.9).
pub fn counted_in_dwords(mut instruction: Instruction) -> Instruction {
    if instruction.dst.ty != Type::DF && instruction.sources().iter().all(|src| src.ty != Type::DF) {
        return instruction;
    }
    let (lanes, sources) = (instruction.exec_size, instruction.sources().len());
    for src in &mut instruction.src[..sources] {
        src.region = match (src.ty, src.region.stride(lanes).expect("operands have even strides")) {
            (Type::DF, 0) => Region::new(0, 2, 1),
            (Type::DF, _) => Region::new(2 * lanes, 2 * lanes, 1),
            (_, 0) => src.region,
            (_, stride) => Region::new(stride, 2, 0),
        };
    }
    Instruction { exec_size: 2 * lanes, dst: instruction.dst.with_stride(1), ..instruction }
}
