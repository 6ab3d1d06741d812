//! Removes decided branches, empty and unreachable blocks, and parameters that can hold only one thing.

use crate::ir::*;

/// Each sweep over the parameters sees through at least one more level of nested loops.
const MAX_SWEEPS: u32 = 8;

pub fn run(function: &mut Function) -> bool {
    let mut changed = fold_branches(function);
    let blocks = function.blocks.len();
    function.sort_blocks();
    changed |= remove_trivial_params(function);
    skip_empty_blocks(function);
    changed |= fold_branches(function);
    merge_chains(function);
    function.sort_blocks();
    changed || function.blocks.len() != blocks
}

fn fold_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.block_ids() {
        let Terminator::Branch(condition, [taken, other]) = &function[block].terminator else { continue };
        let edge = match *condition {
            Operand::Const(_, 0) | Operand::Undef(_) => other.clone(),
            Operand::Const(..) => taken.clone(),
            condition if taken.target == other.target => {
                let (taken, other) = (taken.clone(), other.clone());
                Builder::new(function, block).select_edge(condition, &taken, &other)
            }
            _ => continue,
        };
        function[block].terminator = Terminator::Jump(edge);
        changed = true;
    }
    changed
}

fn remove_trivial_params(function: &mut Function) -> bool {
    let incoming = function.incoming();
    let mut remaining: Vec<Value> = function.blocks[1..].iter().flat_map(|block| &block.params).copied().collect();
    let count = remaining.len();
    let mut substitution = Substitution::default();
    for _ in 0..MAX_SWEEPS {
        let before = remaining.len();
        remaining.retain(|&param| {
            let args = incoming[param.index()].iter().map(|&arg| substitution.resolve(arg));
            let only = only_operand(args.filter(|&arg| arg != param.into()));
            only.map(|only| substitution.insert(param, only)).is_none()
        });
        if remaining.len() == before {
            break;
        }
        remaining.reverse();
    }
    function.retain_params(|param| substitution.get(param).is_none());
    substitution.apply(function);
    remaining.len() != count
}

/// `undef` may be taken for a constant, but not for a value, which might not dominate it.
fn only_operand(mut operands: impl Iterator<Item = Operand>) -> Option<Operand> {
    let first = operands.next()?;
    operands.try_fold(first, |a, b| match (a, b) {
        (constant @ Operand::Const(..), Operand::Undef(_)) | (Operand::Undef(_), constant @ Operand::Const(..)) => {
            Some(constant)
        }
        _ => (a == b).then_some(a),
    })
}

/// Needs sorted blocks. A block that joins edges on their way to a loop's header stays, so that loops keep their
/// single latch and never share a header.
fn skip_empty_blocks(function: &mut Function) {
    let cfg = Cfg::new(function);
    let is_forward_join = |block: BlockId| {
        let predecessors = cfg.predecessors(block);
        predecessors.len() > 1 && predecessors.last().is_some_and(|&last| last < block)
    };
    for block in function.block_ids().rev() {
        for side in 0..function[block].terminator.edges().len() {
            let edge = &function[block].terminator.edges()[side];
            let Block { params, insts, terminator: Terminator::Jump(onward) } = &function[edge.target] else {
                continue;
            };
            let only_passes_on = params.is_empty() && cfg.predecessors(edge.target).len() == 1;
            if insts.is_empty() && (only_passes_on || (is_forward_join(edge.target) && is_forward_join(onward.target)))
            {
                let passed = |arg: Operand| params.iter().position(|&param| arg == param.into());
                let args = onward.args.iter().map(|&arg| passed(arg).map_or(arg, |index| edge.args[index])).collect();
                function[block].terminator.edges_mut()[side] = Edge { target: onward.target, args };
            }
        }
    }
}

/// Appends each block that only a jump reaches to the block that jumps.
fn merge_chains(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut substitution = Substitution::default();
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function[block].terminator
            && cfg.predecessors(edge.target).len() == 1
        {
            let Edge { target, args } = edge.clone();
            let emptied = Block { params: Vec::new(), insts: Vec::new(), terminator: Terminator::Return(Vec::new()) };
            let Block { params, insts, terminator } = std::mem::replace(&mut function[target], emptied);
            params.into_iter().zip(args).for_each(|(param, arg)| substitution.insert(param, arg));
            function[block].insts.extend(insts);
            function[block].terminator = terminator;
        }
    }
    substitution.apply(function);
}
