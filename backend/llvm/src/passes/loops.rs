//! Chooses LLVM's passes on loops, so that a kernel with very many does not take quadratic time.
//!
//! To rotate a loop, LLVM visits all the code that its results reach. To count its turns, it visits all that its bound
//! stems from.

use crate::llvm::{AttributeLoc, Block, Function, Module, Opcode, Value, attribute_kind, block_instructions};
use rustc_hash::FxHashSet;

/// In one function.
const MOST_LOOPS: usize = 100;
/// Of an array that is worth more code to keep in registers.
const MOST_ARRAY_BYTES: u64 = 128;

pub fn passes(module: &Module) -> String {
    let headers: Vec<Vec<Block>> = module.definitions().map(headers).collect();
    let are_few =
        |counts: fn(&&Block) -> bool| headers.iter().all(|each| each.iter().filter(counts).count() <= MOST_LOOPS);
    // What is left for the second of these is `#pragma unroll` with a count.
    let unroll = "loop-unroll-full),loop-unroll<O2;no-partial;no-runtime;no-peeling>";
    if are_few(|_| true) {
        format!("loop-mssa(loop-rotate,licm),loop(loop-deletion,{unroll}")
    } else if are_few(|&&header| !tests_a_constant(header)) {
        format!("loop-mssa(licm),loop({unroll}")
    } else {
        "loop-mssa(licm)".into()
    }
}

/// A loop that may end early has only a bound on its turns. Unrolls those in the functions that still keep a small array
/// in memory, and tells whether there are such functions.
pub fn unroll_to_bounds<'c>(module: &Module<'c>) -> bool {
    let is_small_array =
        |inst: Value<'c>| inst.is(Opcode::LLVMAlloca) && module.size_of(inst.allocated_type()) <= MOST_ARRAY_BYTES;
    let (chosen, others): (Vec<_>, Vec<_>) = module.definitions().partition(|&function| {
        let mut entry = function.get_first_basic_block().into_iter().flat_map(block_instructions);
        entry.any(is_small_array) && (1..=MOST_LOOPS).contains(&headers(function).len())
    });
    if !chosen.is_empty() {
        // LLVM 19 cannot be asked to run a pass on one function, but it passes over those with this mark.
        others.iter().for_each(|&function| module.add_attribute(function, "optnone"));
        module.run("function(loop-unroll<O2;upperbound;no-partial;no-runtime;no-peeling>)");
        others.iter().for_each(|it| it.remove_enum_attribute(AttributeLoc::Function, attribute_kind("optnone")));
    }
    !chosen.is_empty()
}

/// The targets of backward branches, since clang and the inliner keep blocks in the order of the source.
fn headers(function: Function) -> Vec<Block> {
    let (mut seen, mut headers) = (FxHashSet::default(), Vec::new());
    for block in function.get_basic_block_iter() {
        seen.insert(block);
        let targets = block.get_terminator().map_or(Vec::new(), |terminator| Value::from(terminator).successors());
        headers.extend(targets.into_iter().filter(|target| seen.contains(target)));
    }
    headers
}

fn tests_a_constant(header: Block) -> bool {
    let test = header.get_terminator().and_then(|terminator| terminator.get_previous_instruction()).map(Value::from);
    test.is_some_and(|test| test.is(Opcode::LLVMICmp) && test.operand(1).unsigned().is_some())
}
