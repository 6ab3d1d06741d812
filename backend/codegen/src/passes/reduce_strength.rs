//! Needs legal IR after `hoist-invariants`, and needs `simplify` after it. A value that grows by one step in every turn
//! of a loop, such as the offset of `b[k * n + x]`, becomes a counter of its own where that saves instructions.
//!
//! One addition in each turn then stands for the multiplications, shifts and additions that computed it.

use crate::Compilation;
use crate::analysis::Loops;
use crate::ir::*;

/// How many counters a loop may gain. Each holds a register throughout it.
const MAX_COUNTERS: u32 = 8;

/// A value that is `start + turn * step`. Both are computed before the loop.
#[derive(Clone, Copy)]
struct Progression {
    header: BlockId,
    start: Operand,
    step: Operand,
    /// The instructions in each turn that serve this value alone.
    cost: u32,
}

pub fn run(unit: &mut Unit, _: &Compilation) {
    unit.functions.iter_mut().for_each(reduce);
}

fn reduce(function: &mut Function) {
    function.sort_blocks();
    let cfg = Cfg::new(function);
    let (loops, dominators) = (Loops::new(function, &cfg), Dominators::new(&cfg));
    let (uses, homes) = (function.live_use_counts(), function.homes());
    let is_invariant = |operand: Operand, header: BlockId| {
        operand.value().is_none_or(|value| loops.common(homes[value.index()], header) != header)
    };
    // The preheader and the latch, of a loop that has one of each.
    let ends = |header: BlockId| <[BlockId; 2]>::try_from(cfg.predecessors(header)).ok();

    let mut progressions = vec![None; function.types.len()];
    let definitions = function.definitions();
    for header in function.block_ids().filter(|&block| loops.is_header(block)) {
        let Some(ends) = ends(header) else { continue };
        for (index, &param) in function[header].params.iter().enumerate() {
            let [start, next] = ends.map(|from| {
                let mut edges = function[from].terminator.edges().iter();
                edges.find(|edge| edge.target == header).expect("a predecessor has an edge").args[index]
            });
            if let Some(Inst { op: Op::Add, args, .. }) = next.value().and_then(|next| definitions[next.index()])
                && let Some(own) = args.iter().position(|&arg| arg == param.into())
                && is_invariant(args[1 - own], header)
            {
                progressions[param.index()] = Some(Progression { header, start, step: args[1 - own], cost: 0 });
            }
        }
    }

    let mut found = Vec::new();
    for block in function.block_ids().filter(|&block| loops.depth(block) > 0) {
        let header = loops.innermost(block);
        // A counter advances in every turn, so it replaces only what is computed in every turn.
        let Some([preheader, _]) = ends(header).filter(|&[_, latch]| dominators.dominates(block, latch)) else {
            continue;
        };
        for index in 0..function[block].insts.len() {
            let Inst { op, args, results, .. } = &function[block].insts[index];
            let (op, &[a, b], &[result]) = (*op, &args[..], &results[..]) else { continue };
            let progression = |operand: Operand| match operand.value().and_then(|value| progressions[value.index()]) {
                Some(inner @ Progression { header: own, .. }) if own == header => Some(Progression {
                    cost: if uses[operand.value()?.index()] == 1 { inner.cost } else { 0 },
                    ..inner
                }),
                _ => {
                    is_invariant(operand, header).then_some(Progression { header, start: operand, step: ZERO, cost: 0 })
                }
            };
            if uses[result.index()] > 0 && !(is_invariant(a, header) && is_invariant(b, header)) {
                let operands = progression(a).zip(progression(b));
                let combined = operands.and_then(|(a, b)| combine(&mut Builder::new(function, preheader), op, a, b));
                progressions[result.index()] = combined;
                found.extend(combined.map(|_| (result, [a, b])));
            }
        }
    }

    let mut is_part = vec![false; progressions.len()];
    for part in found.iter().flat_map(|(_, args)| args).filter_map(|arg| arg.value()) {
        is_part[part.index()] = uses[part.index()] == 1;
    }
    let mut counters = vec![0; function.blocks.len()];
    let mut substitution = Substitution::default();
    for (value, _) in found.into_iter().filter(|(value, _)| !is_part[value.index()]) {
        if let Some(progression @ Progression { header, cost: 2.., .. }) = progressions[value.index()]
            && let Some(ends) = ends(header)
            && counters[header.index()] < MAX_COUNTERS
        {
            counters[header.index()] += 1;
            substitution.insert(value, add_counter(function, progression, ends));
        }
    }
    substitution.apply(function);
}

const ZERO: Operand = Operand::i32(0);

/// Computes the start and the step of an operation's result, if that is a progression too.
fn combine(preheader: &mut Builder, op: Op, a: Progression, b: Progression) -> Option<Progression> {
    let step = match op {
        Op::Add | Op::Sub => [a.step, b.step],
        Op::Mul | Op::Shl if b.step == ZERO => [a.step, b.start],
        Op::Mul if a.step == ZERO => [b.step, a.start],
        _ => return None,
    };
    // Without a 16-bit factor, several devices multiply in more than one instruction.
    let is_long = op == Op::Mul && b.start.constant().is_none_or(|factor| factor > 0xffff);
    let (start, step) = (preheader.op(op, &[a.start, b.start]), preheader.op(op, &step));
    Some(Progression { header: a.header, start, step, cost: a.cost + b.cost + 1 + u32::from(is_long) })
}

fn add_counter(function: &mut Function, progression: Progression, [preheader, latch]: [BlockId; 2]) -> Operand {
    let mut builder = Builder::new(function, latch);
    let counter = builder.add_params(progression.header, [Type::I32])[0];
    let next = builder.op(Op::Add, &[counter, progression.step]);
    for (from, arg) in [(preheader, progression.start), (latch, next)] {
        let edges = function[from].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == progression.header).for_each(|edge| edge.args.push(arg));
    }
    counter
}
