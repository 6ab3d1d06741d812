//! MI_MATH, as far as drivers use it to change some bits of a register. Its codes are those of `genxml`.

use cruller_isa::commands::registers::GENERAL_PURPOSE;
use cruller_isa::commands::{AluInstruction, Layout};

use super::{Halt, Run};

impl Run<'_> {
    /// Only the low halves of the 64-bit variables take part, since no operation here carries into the high ones.
    pub(super) fn calculate(&mut self, instructions: &[u32]) -> Result<(), Halt> {
        let (mut sources, mut accumulator) = ([None; 2], None);
        let undefined = || Halt::fault("an operand has not been loaded or computed");
        for &dword in instructions {
            let AluInstruction { opcode, first, second } = AluInstruction::unpack(self.generation, &[dword])?;
            match (opcode, first, second) {
                (AluInstruction::LOAD, AluInstruction::SOURCE_A | AluInstruction::SOURCE_B, 0..16) => {
                    let value = self.read_register(GENERAL_PURPOSE + 8 * second)?;
                    sources[(first - AluInstruction::SOURCE_A) as usize] = Some(value);
                }
                (AluInstruction::AND | AluInstruction::OR, 0, 0) => {
                    let (a, b) = sources[0].zip(sources[1]).ok_or_else(undefined)?;
                    accumulator = Some(if opcode == AluInstruction::AND { a & b } else { a | b });
                }
                (AluInstruction::STORE, 0..16, AluInstruction::ACCUMULATOR) => {
                    self.write_register(GENERAL_PURPOSE + 8 * first, accumulator.ok_or_else(undefined)?)?;
                    self.image.registers.remove(&(GENERAL_PURPOSE + 8 * first + 4));
                }
                _ => return Err(Halt::Fault(format!("instruction {dword:#010x} is not modelled"))),
            }
        }
        Ok(())
    }
}
