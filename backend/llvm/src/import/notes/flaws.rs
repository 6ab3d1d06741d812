//! Faults that leave no trace in the machine code, since the optimiser may assume that they never happen.

use super::{accessed_pointer, origin, source_name, users_position};
use crate::llvm::{Block, Module, Opcode, Position, Value, ValueKind};
use crate::passes::Offset;
use cruller_notes::FlawKind;
use rustc_hash::{FxHashMap, FxHashSet};

const GLOBAL_SPACE: u32 = 1;

pub type Flaw = (Position, FlawKind, String);

/// Accesses at constant offsets outside a private variable.
pub fn constant_overruns<'c>(module: &Module<'c>, insts: &[Value<'c>]) -> Vec<Flaw> {
    let overrun = |&inst: &Value<'c>| {
        let (mut pointer, mut offset) = (accessed_pointer(inst)?, 0i64);
        while pointer.is(Opcode::LLVMGetElementPtr) {
            let step = Some(Offset::of(module, pointer)).filter(|step| step.scaled.is_empty())?;
            (pointer, offset) = (pointer.operand(0), offset.wrapping_add(step.constant));
        }
        let size = pointer.is(Opcode::LLVMAlloca).then(|| module.size_of(pointer.allocated_type()))?;
        let position = (offset != 0 && offset as u64 >= size).then(|| users_position(inst))??;
        let (kind, verb) = if inst.is(Opcode::LLVMLoad) {
            (FlawKind::ReadOutside, "reads")
        } else {
            (FlawKind::WriteOutside, "writes")
        };
        Some((
            position,
            kind,
            format!("it {verb} byte {offset} of private '{}', which has {size} bytes", source_name(pointer)),
        ))
    };
    insts.iter().filter_map(overrun).collect()
}

/// Addresses, branches and stores to global memory that take a value which no path has set. Needs SROA.
pub fn uses_of_unset(insts: &[Value], padded: &FxHashSet<Position>) -> Vec<Flaw> {
    let unset = never_set(insts);
    let is_unset = |value| is_undef(value) || unset.contains(&value);
    let flaw = |&inst| {
        let what = match Value::opcode(inst)? {
            _ if accessed_pointer(inst).is_some_and(is_unset) => "an address".to_owned(),
            Opcode::LLVMBr | Opcode::LLVMSwitch if inst.operand_count() > 1 && is_unset(inst.operand(0)) => {
                "a branch".to_owned()
            }
            Opcode::LLVMStore if is_unset(inst.operand(0)) && inst.operand(1).ty().address_space()? == GLOBAL_SPACE => {
                let target = origin(inst.operand(1)).map(source_name).filter(|name| !name.is_empty());
                target.map_or("a stored value".to_owned(), |name| format!("the value stored to '{name}'"))
            }
            _ => return None,
        };
        let position = users_position(inst).filter(|position| !padded.contains(position))?;
        Some((position, FlawKind::Uninitialised, format!("{what} depends on a variable that was never given a value")))
    };
    insts.iter().filter_map(flaw).collect()
}

/// After unrolling, a line that runs need not run each of its copies. It does where they all lie in one block.
pub fn unconditional(mut flaws: Vec<Flaw>, insts: &[Value]) -> Vec<Flaw> {
    if flaws.is_empty() {
        return flaws;
    }
    let mut blocks: FxHashMap<Position, FxHashSet<Block>> = FxHashMap::default();
    for (position, block) in insts.iter().filter_map(|&inst| Some((users_position(inst)?, inst.block()))) {
        blocks.entry(position).or_default().insert(block);
    }
    flaws.retain(|(position, ..)| blocks[position].len() == 1);
    flaws
}

/// SROA gives `undef` for a variable without a value. `poison` is what clang builds vectors in.
fn is_undef(value: Value) -> bool {
    value.kind() == ValueKind::LLVMUndefValueValueKind
}

/// The values that are undefined on every path. It starts from all, so that it finds a sum with no first term.
fn never_set<'c>(insts: &[Value<'c>]) -> FxHashSet<Value<'c>> {
    use Opcode::*;
    fn operands(inst: Value<'_>) -> impl Iterator<Item = Value<'_>> {
        (0..inst.operand_count()).map(move |index| inst.operand(index))
    }
    let passes_on = |inst: &Value| match inst.opcode() {
        Some(LLVMSub | LLVMXor) => inst.operand(0) != inst.operand(1) || is_undef(inst.operand(0)),
        Some(LLVMMul) => !operands(*inst).any(Value::is_zero),
        Some(LLVMPHI | LLVMAdd | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMICmp | LLVMFCmp) => true,
        Some(LLVMSExt | LLVMZExt | LLVMTrunc | LLVMSIToFP | LLVMUIToFP | LLVMFPExt | LLVMFPTrunc) => true,
        Some(LLVMShl | LLVMLShr | LLVMAShr | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem | LLVMGetElementPtr) => true,
        Some(LLVMAnd) => inst.operand(1).unsigned().is_some_and(|mask| mask != 0),
        _ => inst.intrinsic().is_some_and(|name| name.starts_with("fmuladd") || name.starts_with("fpto")),
    };
    let has_undef = insts.iter().any(|&inst| operands(inst).any(is_undef));
    let mut unset: FxHashSet<Value> = insts.iter().copied().filter(|inst| has_undef && passes_on(inst)).collect();
    loop {
        let before = unset.len();
        for &inst in insts {
            let is_unset = |value: Value| is_undef(value) || unset.contains(&value);
            let stays = if inst.is(LLVMPHI) { operands(inst).all(is_unset) } else { operands(inst).any(is_unset) };
            if !stays {
                unset.remove(&inst);
            }
        }
        if unset.len() == before {
            return unset;
        }
    }
}
