//! Tells the loads that LLVM may have taken out of a branch or a loop. It leaves no mark on them.

use super::MOST_STEPS;
use crate::llvm::{Opcode, Value};
use crate::primitive::Primitive;
use cruller_codegen::ir::Op;

pub fn may_be_speculated(load: Value) -> bool {
    !load.is_volatile() && !load.is_atomic_access() && is_fixed(load.operand(0)) && !is_surely_used(load)
}

/// LLVM moves only a load that cannot fault, which is one from a constant place in a variable.
fn is_fixed(pointer: Value) -> bool {
    match pointer.opcode() {
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => is_fixed(pointer.operand(0)),
        Some(Opcode::LLVMCall) if matches!(Primitive::called_by(pointer), Some(Primitive::Plain(Op::PtrAdd))) => {
            pointer.operand(1).signed().is_some() && is_fixed(pointer.operand(0))
        }
        _ => pointer.is_global_variable(),
    }
}

/// Whether its own block stores its value, branches on it or loops with it, through nothing that could drop it.
fn is_surely_used(load: Value) -> bool {
    use Opcode::*;
    let mut unvisited = vec![load];
    for _ in 0..MOST_STEPS {
        let Some(value) = unvisited.pop() else { break };
        for user in value.users().filter(|user| user.block() == load.block()) {
            match user.opcode() {
                Some(LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMBr | LLVMPHI) => return true,
                Some(LLVMSelect | LLVMAnd | LLVMOr | LLVMMul) => {}
                _ => unvisited.push(user),
            }
        }
    }
    false
}
