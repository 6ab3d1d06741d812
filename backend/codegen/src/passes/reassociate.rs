//! Needs legal IR that is simplified, and needs `hoist-invariants` and `simplify` after it. Regroups integer sums
//! where that makes them cheaper.
//!
//! Terms that all lanes share are added first, since they take scalar instructions, and so are those that a loop does
//! not change. Sums that differ only in a constant, such as the offsets of `a[i]` and `a[i + 8]`, share the rest.

use crate::Compilation;
use crate::analysis::{Linear, LinearForms, Loops, ValueFacts, Variance};
use crate::ir::*;
use cruller_abi::Signature;
use rustc_hash::FxHashMap;

/// How often an instruction runs, and how wide. Cheaper levels order first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Level {
    loop_depth: u32,
    per_lane: bool,
}

impl Level {
    fn join(self, other: Self) -> Self {
        Self { loop_depth: self.loop_depth.max(other.loop_depth), per_lane: self.per_lane || other.per_lane }
    }

    /// A scalar instruction is cheaper to run, but must still be issued.
    fn cost(self, op: Op) -> u64 {
        (if self.per_lane { 96 } else { 64 } * if op == Op::Mul { 2 } else { 1 }) << (3 * self.loop_depth.min(8))
    }
}

#[derive(Clone, Copy)]
struct Node {
    operand: Operand,
    level: Level,
    /// It is to be subtracted.
    negated: bool,
}

impl Node {
    fn constant(bits: u32) -> Self {
        Self { operand: Operand::i32(bits), level: Level::default(), negated: false }
    }
}

#[derive(Clone, Copy)]
struct Plan {
    /// Whether terms with one factor but different levels are scaled apart.
    scales_levels_apart: bool,
    /// How many sums share everything but their constant. If several do, it is added last.
    sharers: u64,
}

/// Builds a sum through `emit`, which either appends an instruction or only pretends to, and counts the cost.
struct Sum<E> {
    emit: E,
    cost: u64,
}

impl<E: FnMut(Op, Operand, Operand) -> Operand> Sum<E> {
    fn op(&mut self, op: Op, a: Node, b: Node, negated: bool) -> Node {
        let level = a.level.join(b.level);
        self.cost += level.cost(op);
        Node { operand: (self.emit)(op, a.operand, b.operand), level, negated }
    }

    fn add_up(&mut self, nodes: impl IntoIterator<Item = Node>) -> Option<Node> {
        nodes.into_iter().reduce(|a, b| match (a.negated, b.negated) {
            (false, true) => self.op(Op::Sub, a, b, false),
            (true, false) => self.op(Op::Sub, b, a, false),
            (negated, _) => self.op(Op::Add, a, b, negated),
        })
    }

    /// `terms` holds each node with the magnitude of its factor, sorted by factor and level.
    fn build(&mut self, terms: &[(u32, Node)], constant: u32, plan: Plan) -> Operand {
        let constant = (constant != 0).then(|| Node::constant(constant));
        let mut parts = Vec::from_iter(constant.filter(|_| plan.sharers == 1));
        for group in terms.chunk_by(|a, b| a.0 == b.0 && !(plan.scales_levels_apart && a.1.level != b.1.level)) {
            let sum = self.add_up(group.iter().map(|term| term.1)).expect("no group is empty");
            parts.push(match group[0].0 {
                1 => sum,
                factor if factor.is_power_of_two() => {
                    self.op(Op::Shl, sum, Node::constant(factor.ilog2()), sum.negated)
                }
                factor => self.op(Op::Mul, sum, Node::constant(factor), sum.negated),
            });
        }
        parts.sort_by_key(|part| part.level);
        let shared = self.add_up(parts);
        self.cost /= plan.sharers;
        match self.add_up(shared.into_iter().chain(constant.filter(|_| plan.sharers > 1))) {
            Some(sum) if sum.negated => self.op(Op::Sub, Node::constant(0), sum, false).operand,
            sum => sum.map_or(Operand::i32(0), |sum| sum.operand),
        }
    }
}

pub fn run(unit: &mut Unit, _: &Compilation) {
    unit.functions.iter_mut().for_each(|function| reassociate(function, &unit.signature));
}

fn reassociate(function: &mut Function, signature: &Signature) {
    function.sort_blocks();
    let loops = Loops::new(function, &Cfg::new(function));
    let variances = Variance::of_values(function, &loops);
    let level = |value: Value, block: BlockId| {
        let Variance { in_loop, per_lane } = variances[value.index()];
        Level { loop_depth: loops.depth(loops.common(in_loop, block)), per_lane }
    };
    // A sum is a tree within a block: it takes in the values that nothing else uses.
    let (uses, homes) = (function.use_counts(), function.homes());
    let is_inner = |value: Value, block| uses[value.index()] == 1 && homes[value.index()] == block;
    let forms = LinearForms::new(function, &ValueFacts::new(function, signature), is_inner);
    let root = |inst: &Inst| {
        let result = *inst.results.first().filter(|&&result| !forms.is_expanded(result))?;
        Some((result, forms.of_value(result)?))
    };

    let mut old_costs = vec![0; function.types.len()];
    let mut sharers: FxHashMap<_, u64> = FxHashMap::default();
    for inst in function.insts().filter(|inst| inst.results.len() == 1) {
        let (result, block) = (inst.results[0], homes[inst.results[0].index()]);
        let inner = inst.args.iter().filter_map(|arg| arg.value()).filter(|&arg| forms.is_expanded(arg));
        old_costs[result.index()] =
            level(result, block).cost(inst.op) + inner.map(|arg| old_costs[arg.index()]).sum::<u64>();
        if let Some((_, form)) = root(inst) {
            *sharers.entry((block, &form.terms)).or_default() += 1;
        }
    }

    let mut emitted = FxHashMap::default();
    function.rewrite(|builder, inst| {
        let Some((result, Linear { terms, constant })) = root(&inst) else { return builder.keep(inst) };
        let block = builder.block;
        let sharers = sharers[&(block, terms)];
        let term = |&(value, factor): &(Value, u32)| {
            let node = Node { operand: value.into(), level: level(value, block), negated: (factor as i32) < 0 };
            ((factor as i32).unsigned_abs(), node)
        };
        let mut terms: Vec<_> = terms.iter().map(term).collect();
        terms.sort_by_key(|&(factor, node)| (factor, node.level));
        let priced = [false, true].map(|scales_levels_apart| {
            let (plan, mut dry_run) = (Plan { scales_levels_apart, sharers }, Sum { emit: |_, a, _| a, cost: 0 });
            dry_run.build(&terms, *constant, plan);
            (dry_run.cost, plan)
        });
        let cheaper = priced.into_iter().filter(|&(cost, _)| cost < old_costs[result.index()]);
        let Some((_, plan)) = cheaper.min_by_key(|&(cost, _)| cost) else { return builder.keep(inst) };
        let emit = |op, a, b| *emitted.entry((block, op, a, b)).or_insert_with(|| builder.op(op, &[a, b]));
        let sum = Sum { emit, cost: 0 }.build(&terms, *constant, plan);
        builder.replace(result, sum);
    });
}
