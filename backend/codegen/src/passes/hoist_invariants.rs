//! Needs legal IR, and needs `simplify` after it. Moves pure instructions out of the loops that do not change them.
//!
//! LLVM has done this for the source, but lowering and `reassociate` expose more. A hoisted value holds a register
//! throughout its loop, so each loop takes only a few, and no `Bool`s, since flags are scarcer still.

use crate::Compilation;
use crate::analysis::{Loops, Variance};
use crate::ir::*;

/// How many more values, each with a dword per lane, may be live throughout a loop.
const MAX_HOISTED: u32 = 16;

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        add_preheaders(function);
        function.sort_blocks();
        hoist(function);
    }
}

/// Gives each loop one entry edge, from a block that leads nowhere else.
fn add_preheaders(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    for header in function.block_ids().filter(|&block| loops.is_header(block)) {
        let preheader = function.new_block();
        let types = function.types_of(&function[header].params);
        let args = Builder::new(function, preheader).add_params(preheader, types);
        for &from in cfg.predecessors(header).iter().filter(|&&from| loops.common(from, header) != header) {
            let edges = function[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = preheader);
        }
        function[preheader].terminator = Terminator::Jump(Edge { target: header, args });
    }
}

fn hoist(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let variances = Variance::of_values(function, &loops);
    let (uses, mut homes) = (function.live_use_counts(), function.homes());
    let mut hoisted = vec![0; function.blocks.len()];
    for block in function.block_ids().filter(|&block| loops.depth(block) > 0) {
        for inst in std::mem::take(&mut function[block].insts) {
            let args = || inst.args.iter().filter_map(|arg| arg.value());
            let is_wide = |value: Value| variances[value.index()].per_lane;
            let is_worth_it = inst.op.is_pure()
                && inst.results.iter().any(|result| uses[result.index()] > 0)
                && function.types[inst.results[0].index()] != Type::Bool;
            // An operand with no other use gives up its register.
            let grows =
                is_worth_it && is_wide(inst.results[0]) && !args().any(|arg| is_wide(arg) && uses[arg.index()] == 1);
            let mut home = block;
            while is_worth_it && loops.depth(home) > 0 {
                let header = loops.innermost(home);
                let is_invariant = args().all(|arg| loops.common(homes[arg.index()], header) != header);
                if !is_invariant || (grows && hoisted[header.index()] == MAX_HOISTED) {
                    break;
                }
                hoisted[header.index()] += u32::from(grows);
                home = cfg.predecessors(header)[0];
            }
            inst.results.iter().for_each(|result| homes[result.index()] = home);
            function[home].insts.push(inst);
        }
    }
}
