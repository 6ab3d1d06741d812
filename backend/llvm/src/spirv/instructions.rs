//! Sends each instruction within a block to the file that translates its kind.

use super::pipes::RESERVATION;
use super::types::Type;
use super::{Id, Operands, Result, Translator, Value, unsupported};
use spirv::Op;

/// What a family of instructions gives: nothing for one that is not its own.
pub type Translation = Result<Option<Value>>;
type Family<'m> = fn(&mut Translator<'m>, Op, &Type, Operands) -> Translation;

impl<'m> Translator<'m> {
    pub fn instruction(&mut self, op: Op, mut operands: Operands<'m>) -> Result<()> {
        if !has_result(op) {
            // Its operands may take names, which belong to no id.
            return self.compute(op, &Type::Void, 0, operands).map(drop);
        }
        let (ty, id) = (self.ty(operands.word()?)?, operands.word()?);
        let value = self.defining(id, |this| this.compute(op, &ty, id, operands))?;
        self.define_value(id, value)
    }

    pub fn compute(&mut self, op: Op, ty: &Type, id: Id, mut operands: Operands<'m>) -> Result<Value> {
        let families: [Family; 7] =
            [Self::memory, Self::arithmetic, Self::composite_op, Self::atomic, Self::group, Self::image, Self::pipe];
        let value = match op {
            Op::Undef => Value::undefined(ty),
            Op::CopyObject | Op::ExpectKHR => self.next(&mut operands)?,
            Op::ConstantNull | Op::ConvertUToPtr | Op::Bitcast if ty.is(&RESERVATION) => self.null_reservation(),
            Op::Variable => self.function_variable(ty, id, operands)?,
            Op::FunctionCall => self.function_call(ty, operands)?,
            Op::ExtInst => self.opencl_std(ty, operands)?,
            _ => match self.conversion(op, ty, id, operands)? {
                Some(value) => value,
                None => families
                    .into_iter()
                    .find_map(|family| family(self, op, ty, operands).transpose())
                    .unwrap_or_else(unsupported)?,
            },
        };
        // Its users spell the type that the module states, so LLVM finds a result of another. But a pointer into a
        // built-in variable is private, wherever the module has put that.
        Ok(Value { ty: ty.placed_in(value.ty.space()), ..value })
    }
}

fn has_result(op: Op) -> bool {
    use Op::*;
    !matches!(op, Store | CopyMemory | CopyMemorySized | ImageWrite | ControlBarrier | MemoryBarrier)
        && !matches!(op, AtomicStore | AtomicFlagClear | GroupWaitEvents)
        && !matches!(op, CommitReadPipe | CommitWritePipe | GroupCommitReadPipe | GroupCommitWritePipe)
        && !matches!(op, SubgroupBlockWriteINTEL | SubgroupImageBlockWriteINTEL | SubgroupImageMediaBlockWriteINTEL)
}
