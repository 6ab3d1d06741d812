//! Needs legal IR that is simplified, and needs `simplify` after it. Runs short pure arms of branches in all lanes and
//! selects among their results. Two tests that share a target, as from `&&` or `||`, become one.
//!
//! A divergent branch costs two or three instructions and usually runs both arms anyway.

use crate::Compilation;
use crate::ir::*;

/// The most that the speculated instructions and the selects may cost, in simple instructions.
const MAX_COST: usize = 8;

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        let cfg = Cfg::new(function);
        let mut entries: Vec<usize> = function.block_ids().map(|block| cfg.predecessors(block).len()).collect();
        // Inner branches come first, so that they can become part of an outer arm.
        for block in function.block_ids().rev() {
            while convert(function, block, &mut entries).is_some() {}
        }
        function.sort_blocks();
    }
}

fn cost(op: Op) -> usize {
    match op {
        _ if !op.is_pure() => MAX_COST + 1,
        Op::Launch(_) | Op::LocalId(_) | Op::GroupId(_) | Op::Extract { .. } | Op::Bitcast | Op::FNeg | Op::FAbs => 0,
        Op::Div(_) | Op::Rem(_) => MAX_COST,
        Op::Math(_) | Op::MulHi(_) => 4,
        _ => 1,
    }
}

/// One side of a branch: the block that would be speculated, if any, and how control leaves it.
struct Arm {
    block: Option<BlockId>,
    cost: usize,
    terminator: Terminator,
}

/// The ways to take a side: as the bare edge, and through its target where only this edge leads there.
fn arms(function: &Function, edge: &Edge, entries: &[usize]) -> Vec<Arm> {
    let mut arms = vec![Arm { block: None, cost: 0, terminator: Terminator::Jump(edge.clone()) }];
    let target = &function[edge.target];
    if entries[edge.target.index()] == 1 && target.params.is_empty() && target.insts.len() <= 3 * MAX_COST {
        let cost = target.insts.iter().map(|inst| cost(inst.op)).sum();
        arms.push(Arm { block: Some(edge.target), cost, terminator: target.terminator.clone() });
    }
    arms
}

/// An edge of each arm, by its index, where both have one target and at least one arm has no other edge.
fn shared_edges(taken: &Arm, other: &Arm) -> Option<[usize; 2]> {
    let [taken, other] = [taken, other].map(|arm| arm.terminator.edges());
    let pairs = [[0, 0], [0, 1], [1, 0]].into_iter().filter(|_| taken.len() + other.len() <= 3);
    pairs.into_iter().find(|&[a, b]| taken.get(a).zip(other.get(b)).is_some_and(|(a, b)| a.target == b.target))
}

fn convert(function: &mut Function, block: BlockId, entries: &mut [usize]) -> Option<()> {
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
    let condition = *condition;
    let [taken_arms, other_arms] = edges.each_ref().map(|edge| arms(function, edge, entries));
    let mut pairs = taken_arms.iter().flat_map(|taken| other_arms.iter().map(move |other| [taken, other]));
    let (arms, shared, edges) = pairs.find_map(|arms| {
        let shared = shared_edges(arms[0], arms[1])?;
        let edges = [0, 1].map(|side| &arms[side].terminator.edges()[shared[side]]);
        let needs_select =
            |(a, b): &(&Operand, &Operand)| a != b && ![a, b].iter().any(|it| matches!(it, Operand::Undef(_)));
        let selects = edges[0].args.iter().zip(&edges[1].args).filter(needs_select).count();
        (arms[0].cost + arms[1].cost + selects <= MAX_COST).then_some((arms, shared, edges))
    })?;

    for speculated in arms.iter().filter_map(|arm| arm.block) {
        let insts = std::mem::take(&mut function[speculated].insts);
        function[block].insts.extend(insts);
    }
    function.site = function[block].insts.last().map_or(function.site, |inst| inst.site);
    let mut builder = Builder::new(function, block);
    let joined = builder.select_edge(condition, edges[0], edges[1]);
    entries[joined.target.index()] -= 1;
    let second_test = (0..2).find_map(|side| match &arms[side].terminator {
        Terminator::Branch(inner, edges) => Some((side, *inner, edges.clone())),
        _ => None,
    });
    let terminator = match second_test {
        None => Terminator::Jump(joined),
        Some((side, inner, mut edges)) => {
            // Lanes from the other side must take the shared edge, whatever the second test says.
            let outer = if side == shared[side] { builder.op_const(Op::Xor, condition, 1) } else { condition };
            let both = builder.op(if shared[side] == 0 { Op::Or } else { Op::And }, &[outer, inner]);
            edges[shared[side]] = joined;
            Terminator::Branch(both, edges)
        }
    };
    function[block].terminator = terminator;
    Some(())
}
