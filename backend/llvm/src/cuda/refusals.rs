//! Finds what clang accepts and we cannot run, while the module still has its lines. Only what a kernel reaches counts.

use super::symbols::{library_symbol, spelled};
use crate::llvm::{Function, Module, Opcode, Value, ValueKind, instructions};
use crate::passes::as_reporter;
use cruller_isa::device::Capabilities;
use rustc_hash::FxHashMap;

pub fn check(module: &Module, device: &Capabilities) -> Result<(), String> {
    let mut walk = Walk { device, finished: FxHashMap::default(), errors: Vec::new() };
    module.kernels().for_each(|kernel| walk.visit(kernel, &spelled(&Value::from(kernel).name())));
    walk.errors.dedup();
    if walk.errors.is_empty() { Ok(()) } else { Err(walk.errors.join("\n")) }
}

struct Walk<'d, 'c> {
    device: &'d Capabilities,
    /// False while a function's callees are being visited.
    finished: FxHashMap<Function<'c>, bool>,
    errors: Vec<String>,
}

impl<'c> Walk<'_, 'c> {
    /// `caller` is the place to name for what has none of its own.
    fn visit(&mut self, function: Function<'c>, caller: &str) {
        self.finished.insert(function, false);
        for inst in instructions(function) {
            let place = || inst.place().unwrap_or_else(|| caller.to_owned());
            if let Some(cause) = self.objection(inst) {
                self.errors.push(format!("{}: error: {cause}", place()));
            } else if let Some(callee) = inst.callee().filter(|callee| !self.finished.contains_key(callee)) {
                self.visit(callee, &place());
            }
        }
        self.finished.insert(function, true);
    }

    fn objection(&self, inst: Value<'c>) -> Option<String> {
        if inst.is(Opcode::LLVMAtomicRMW) || inst.is(Opcode::LLVMAtomicCmpXchg) {
            let is_missing = inst.operand(1).ty().int_bits() == Some(64) && !self.device.has_int64_atomics;
            return is_missing.then(|| "this device has no 64-bit atomics".to_owned());
        }
        inst.as_call()?;
        let Some(callee) = inst.callee() else {
            let cause = match inst.operand(inst.operand_count() - 1).kind() {
                ValueKind::LLVMInlineAsmValueKind => "inline PTX assembly is not supported",
                _ => "calls through function pointers and of virtual functions are not supported",
            };
            return Some(cause.to_owned());
        };
        let symbol = Value::from(callee).name();
        if self.finished.get(&callee) == Some(&false) {
            return Some(format!("recursion, as in this call of '{}', is not supported", spelled(&symbol)));
        }
        let is_ours = symbol == "printf" || as_reporter(callee).is_some() || library_symbol(callee).is_some();
        let is_defined = callee.count_basic_blocks() > 0 || inst.intrinsic().is_some() || is_ours;
        (!is_defined).then(|| format!("'{}' is not defined for the device", spelled(&symbol)))
    }
}
