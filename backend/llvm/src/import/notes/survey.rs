//! What only a program's unoptimised form shows. It is found in a copy, and remembered by source position.

use super::flaws::{self, Flaw};
use super::{origin, source_name, users_position};
use crate::call_graph::CallGraph;
use crate::llvm::{Function, Module, Opcode, Position, Value, block_instructions, blocks_in_order};
use crate::passes::{MOST_SELECTED_BYTES, Offset};
use cruller_abi::protocol::Input;
use inkwell::context::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Beyond this, rotating loops takes LLVM too long.
const MOST_BLOCKS_TO_UNROLL: u32 = 500;
/// The address mode and the filter of a sampler, and whether it is normalised. Only `CLK_FILTER_NEAREST` is set.
const PLAIN_SAMPLER: u64 = 0x10;

/// In a function, or in all that a kernel reaches.
#[derive(Default)]
pub struct Found {
    pub flaws: Vec<Flaw>,
    pub indexed_arrays: BTreeSet<String>,
}

#[derive(Default)]
pub struct Survey {
    /// Copies of structs and of vectors of three.
    pub padded: FxHashSet<Position>,
    /// Reads of images that have no sampler, or one that does not address.
    pub unclamped: FxHashSet<Position>,
    kernels: FxHashMap<String, Found>,
    source: Option<(String, Vec<String>)>,
}

impl Survey {
    pub fn of(bitcode: &[u8], input: &Input) -> Result<Self, String> {
        let context = Context::create();
        let module = Module::from_bitcode(&context, bitcode)?;
        let mut this = Self::default();
        if let Input::Source { text, name } = input {
            let text = String::from_utf8_lossy(text);
            // After a `#line`, numbers no longer count the text's lines.
            let lines = text.lines().take_while(|line| !line.trim_start().starts_with("#line"));
            this.source =
                Some((name.to_string_lossy().into_owned(), lines.map(|line| line.trim().to_owned()).collect()));
        }
        this.examine(&module);
        Ok(this)
    }

    fn examine<'c>(&mut self, module: &Module<'c>) {
        let mut found: FxHashMap<Function, Found> = FxHashMap::default();
        let mut add_flaws = |look: &dyn Fn(&[Value<'c>]) -> Vec<Flaw>| {
            module.definitions().for_each(|it| found.entry(it).or_default().flaws.extend(look(&reachable(it))));
        };
        let positions = |holds: fn(Value) -> bool| -> FxHashSet<Position> {
            module.definitions().flat_map(reachable).filter(|&inst| holds(inst)).filter_map(users_position).collect()
        };
        self.padded = positions(copies_padding);
        add_flaws(&|insts| flaws::constant_overruns(module, insts));
        module.run("function(sroa)");
        // All that one macro expands to has one position.
        let clamped = positions(|inst| is_unclamped_read(inst) == Some(false));
        self.unclamped = &positions(|inst| is_unclamped_read(inst) == Some(true)) - &clamped;
        add_flaws(&|insts| flaws::uses_of_unset(insts, &self.padded));

        // The optimiser unrolls too, and then drops what the constant indices show to be wrong.
        if module.definitions().all(|function| function.count_basic_blocks() <= MOST_BLOCKS_TO_UNROLL) {
            // Speculation would leave the wrong copy of a guarded line as the only one in a branch.
            module.run("function(instsimplify,loop(loop-rotate,loop-unroll-full),simplifycfg<no-speculate-blocks>)");
            add_flaws(&|insts| flaws::unconditional(flaws::constant_overruns(module, insts), insts));
            module.run("function(sroa)");
            add_flaws(&|insts| flaws::unconditional(flaws::uses_of_unset(insts, &self.padded), insts));
        }
        for function in module.definitions() {
            let arrays = reachable(function).into_iter().filter_map(|inst| indexed_array(module, inst));
            found.entry(function).or_default().indexed_arrays.extend(arrays);
        }

        // Recursion is refused later, unless no kernel reaches it.
        let Ok(graph) = CallGraph::new(module) else { return };
        for kernel in module.kernels() {
            let all = self.kernels.entry(Value::from(kernel).name().into_owned()).or_default();
            for own in graph.reachable_from(kernel).iter().filter_map(|function| found.get(function)) {
                all.flaws.extend(own.flaws.iter().cloned());
                all.indexed_arrays.extend(own.indexed_arrays.iter().cloned());
            }
        }
    }

    pub fn of_kernel(&self, name: &str) -> Option<&Found> {
        self.kernels.get(name)
    }

    pub fn quote(&self, file: &str, line: u32) -> String {
        let source = self.source.as_ref().filter(|(name, _)| name == file);
        source.and_then(|(_, lines)| lines.get(line as usize - 1).cloned()).unwrap_or_default()
    }
}

fn reachable(function: Function<'_>) -> Vec<Value<'_>> {
    blocks_in_order(function).into_iter().flat_map(block_instructions).collect()
}

fn callee_name(inst: Value) -> Option<String> {
    Some(Value::from(inst.callee()?).name().into_owned())
}

fn copies_padding(inst: Value) -> bool {
    if inst.is(Opcode::LLVMStore) {
        let value = inst.operand(0);
        let is_widened = value.is(Opcode::LLVMShuffleVector) && value.operand(0).ty().lanes() == Some(3);
        // A store to a bit-field or to some components of a vector loads the rest, and stores it back.
        let is_masked = value.is(Opcode::LLVMOr) && value.operand(0).is(Opcode::LLVMAnd);
        let is_patched = is_masked || value.is(Opcode::LLVMInsertElement) || value.is(Opcode::LLVMShuffleVector);
        let old = is_patched.then(|| if is_masked { value.operand(0).operand(0) } else { value.operand(0) });
        let is_partial = old.is_some_and(|old| old.is(Opcode::LLVMLoad) && old.operand(0) == inst.operand(1));
        return is_widened || is_partial || value.ty().lanes().is_none() && value.ty().member_count().is_some();
    }
    callee_name(inst).is_some_and(|name| {
        ["llvm.memcpy", "llvm.memmove", "__write_pipe", "__read_pipe"].iter().any(|start| name.starts_with(start))
            || name.contains("async_work_group") && name.contains("Dv3_")
    })
}

/// `None` unless it reads an image.
fn is_unclamped_read(inst: Value) -> Option<bool> {
    let name = callee_name(inst).filter(|name| name.starts_with("_Z") && name.contains("read_image"))?;
    let is_plain = |sampler: Value| {
        callee_name(sampler).is_some_and(|name| name == "__translate_sampler_initializer")
            && sampler.operand(0).unsigned() == Some(PLAIN_SAMPLER)
    };
    Some(!name.contains("ocl_sampler") || is_plain(inst.operand(1)))
}

/// The private array that a step with a variable index starts from.
fn indexed_array<'c>(module: &Module<'c>, inst: Value<'c>) -> Option<String> {
    let is_variable = inst.is(Opcode::LLVMGetElementPtr) && !Offset::of(module, inst).scaled.is_empty();
    let array = is_variable.then(|| origin(inst))?.filter(|array| array.is(Opcode::LLVMAlloca))?;
    // A larger one is in registers only if unrolling has made its indices constant.
    let is_small = module.size_of(array.allocated_type()) <= MOST_SELECTED_BYTES;
    Some(source_name(array)).filter(|name| is_small && !name.is_empty())
}
