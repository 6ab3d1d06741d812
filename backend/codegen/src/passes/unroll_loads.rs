//! Needs legal IR that is simplified, and leaves it so. Puts a loop that takes several turns at a time ahead of a
//! short loop that reads memory, so that the reads of those turns wait together, and may merge.
//!
//! It needs no trip count. The new loop works the tests of its next turns out in advance, and goes on while all of them
//! would repeat. The old loop then takes the turns that are left, of which there is at least one.

use super::{merge_load_store, simplify, split_accesses};
use crate::Compilation;
use crate::analysis::may_alias;
use crate::ir::*;
use cruller_abi::Signature;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_TURNS: usize = 4;
/// For all the turns together.
const MAX_INSTRUCTIONS: usize = 120;
const MAX_VALUES_LOADED: usize = 20;
/// For the test of one turn.
const MAX_TEST_INSTRUCTIONS: usize = 4;

pub fn run(unit: &mut Unit, cx: &Compilation) {
    let mut has_unrolled = false;
    for function in &mut unit.functions {
        let plan = |id| Some((id, Plan::of(function, id, &unit.signature)?));
        let plans: Vec<_> = function.block_ids().filter_map(plan).collect();
        let cfg = Cfg::new(function);
        for (id, plan) in plans {
            has_unrolled = true;
            let entry = plan.build(function, id);
            for &from in cfg.predecessors(id).iter().filter(|&&from| from != id) {
                let edges = function[from].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == id).for_each(|edge| edge.target = entry);
            }
        }
    }
    if has_unrolled {
        [merge_load_store::run, split_accesses::run, simplify::run].into_iter().for_each(|pass| pass(unit, cx));
    }
}

/// For a loop of one block.
struct Plan {
    turns: usize,
    condition: Operand,
    /// The branch's edge that repeats.
    side: usize,
    /// The values of the loop that the condition depends on, in this turn or a later one.
    tested: FxHashSet<Value>,
}

impl Plan {
    fn of(function: &Function, id: BlockId, signature: &Signature) -> Option<Self> {
        let Block { params, insts, terminator: Terminator::Branch(condition, edges) } = &function[id] else {
            return None;
        };
        let side = edges.iter().position(|edge| edge.target == id).filter(|side| edges[1 - side].target != id)?;
        // Lanes that take turns at different times would no longer meet.
        let is_convergent = |op| {
            matches!(op, Op::SubGroup(_) | Op::FirstLane | Op::Image(ImageOp::LoadBlock(_) | ImageOp::LoadRegion(_)))
        };
        if insts.len() > MAX_INSTRUCTIONS / 2 || insts.iter().any(|inst| is_convergent(inst.op)) {
            return None;
        }
        let may_pass_effects = |read: &Inst| {
            insts.iter().filter(|inst| inst.op.has_effect()).all(|effect| match (effect.op, read.op.access()) {
                (Op::Store(store), _) if store.volatile => false,
                (Op::Store(store), Some(load)) => !may_alias(load.address, store.address, signature),
                (op, _) => matches!(op, Op::Store(_) | Op::Image(ImageOp::Store)),
            })
        };
        let reads =
            insts.iter().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Image(ImageOp::Sample | ImageOp::Load)));
        let loaded = reads.map(|read| may_pass_effects(read).then_some(read.results.len())).sum::<Option<usize>>()?;
        let turns = MAX_VALUES_LOADED.checked_div(loaded)?.min(MAX_INSTRUCTIONS / insts.len()).min(MAX_TURNS);

        let (mut tested, mut unvisited) = (FxHashSet::default(), vec![*condition]);
        while let Some(operand) = unvisited.pop() {
            let Some(value) = operand.value().filter(|&value| tested.insert(value)) else { continue };
            unvisited.extend(params.iter().position(|&param| param == value).map(|index| edges[side].args[index]));
            unvisited.extend(insts.iter().filter(|inst| inst.results.contains(&value)).flat_map(|inst| &inst.args));
        }
        let plan = Self { turns: 1 << turns.checked_ilog2()?, condition: *condition, side, tested };
        let tests = || insts.iter().filter(|inst| plan.is_tested(inst));
        (plan.turns > 1 && tests().count() <= MAX_TEST_INSTRUCTIONS && tests().all(|inst| inst.op.is_pure()))
            .then_some(plan)
    }

    fn is_tested(&self, inst: &Inst) -> bool {
        inst.results.iter().any(|result| self.tested.contains(result))
    }

    /// Returns the new loop's header.
    fn build(&self, function: &mut Function, id: BlockId) -> BlockId {
        let old = function[id].clone();
        let [header, body] = [(); 2].map(|()| function.new_block());
        let types = function.types_of(&old.params);
        let mut builder = Builder::new(function, header);
        let start = builder.add_params(header, types);

        let (mut state, mut all) = (start.clone(), None);
        for _ in 0..self.turns {
            let condition = self.take_turn(&mut builder, &old, &mut state, |inst| self.is_tested(inst));
            let op = if self.side == 0 { Op::And } else { Op::Or };
            all = Some(all.map_or(condition, |all| builder.op(op, &[all, condition])));
        }
        let mut edges = [Edge::to(body), Edge { target: id, args: start.clone() }];
        edges.swap(0, self.side);
        builder.end_block(Terminator::Branch(all.expect("there are several turns"), edges), body);

        let mut state = start;
        (0..self.turns).for_each(|_| _ = self.take_turn(&mut builder, &old, &mut state, |_| true));
        builder.end_block(Terminator::Jump(Edge { target: header, args: state }), header);
        header
    }

    /// Copies the wanted instructions, advances the parameters' values, and returns the condition.
    fn take_turn(
        &self,
        builder: &mut Builder,
        old: &Block,
        state: &mut [Operand],
        wanted: impl Fn(&Inst) -> bool,
    ) -> Operand {
        let mut copies: FxHashMap<Operand, Operand> =
            old.params.iter().map(|&param| param.into()).zip(state.iter().copied()).collect();
        let copy = |copies: &FxHashMap<Operand, Operand>, operand: &Operand| *copies.get(operand).unwrap_or(operand);
        for inst in old.insts.iter().filter(|inst| wanted(inst)) {
            let args: Vec<_> = inst.args.iter().map(|arg| copy(&copies, arg)).collect();
            let types = builder.function.types_of(&inst.results);
            builder.function.site = inst.site;
            let results = builder.with_results(inst.op, &args, &types);
            copies.extend(inst.results.iter().map(|&result| result.into()).zip(results));
        }
        for (value, next) in state.iter_mut().zip(&old.terminator.edges()[self.side].args) {
            *value = copy(&copies, next);
        }
        copy(&copies, &self.condition)
    }
}
