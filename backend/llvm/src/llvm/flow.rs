//! Changes to a function's control flow.

use super::{Block, Builder, Function, Opcode, Value, terminator};
use inkwell::llvm_sys::core::*;

impl<'c> Builder<'_, 'c> {
    pub fn new_block(&self, function: Function<'c>) -> Block<'c> {
        self.module().context.append_basic_block(function, "")
    }

    pub fn at_end(&self, block: Block<'c>) {
        // SAFETY: it is a live block.
        unsafe { LLVMPositionBuilderAtEnd(self.raw(), block.as_mut_ptr()) }
    }

    pub fn jump(&self, to: Block<'c>) {
        // SAFETY: it is a live block.
        unsafe { LLVMBuildBr(self.raw(), to.as_mut_ptr()) };
    }

    pub fn branch(&self, condition: Value<'c>, [taken, other]: [Block<'c>; 2]) {
        assert!(condition.ty().int_bits() == Some(1));
        // SAFETY: the condition and the blocks are live.
        unsafe { LLVMBuildCondBr(self.raw(), condition.0, taken.as_mut_ptr(), other.as_mut_ptr()) };
    }

    pub fn ret_void(&self) {
        // SAFETY: it takes no operand.
        unsafe { LLVMBuildRetVoid(self.raw()) };
    }

    /// Moves what follows an instruction to a new block. Building goes on in the old one, which needs a terminator.
    pub fn split_after(&self, inst: Value<'c>) -> Block<'c> {
        assert!(inst.is_instruction() && !inst.is(Opcode::LLVMPHI));
        // SAFETY: the instruction is in a block. Only terminators use a block, and each index is within their count.
        unsafe {
            let head = Block::new(LLVMGetInstructionParent(inst.0)).expect("it is in a block");
            let tail = self.module().context.insert_basic_block_after(head, "");
            let blocks = head.get_parent().expect("it is in a function").get_basic_block_iter();
            let branches: Vec<_> = blocks.filter(|&block| block != tail).map(terminator).collect();
            // The C API has no other way to rename a block in its successors' phis. It also redirects the branches.
            LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(head.as_mut_ptr()), LLVMBasicBlockAsValue(tail.as_mut_ptr()));
            for branch in branches {
                for (index, _) in (0..).zip(branch.successors()).filter(|&(_, to)| to == tail) {
                    LLVMSetSuccessor(branch.0, index, head.as_mut_ptr());
                }
            }
            self.at_end(tail);
            while let Some(moved) = inst.next_instruction() {
                LLVMInstructionRemoveFromParent(moved.0);
                LLVMInsertIntoBuilder(self.raw(), moved.0);
            }
            self.at_end(head);
            tail
        }
    }
}
