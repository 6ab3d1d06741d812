//! [`Facts`] for every value of a function.
//!
//! Loops are solved optimistically, and the comparison that guards an edge bounds what the edge passes. That is what
//! shows a `size_t` counter to be a 32-bit number.

use super::Facts;
use crate::ir::*;
use cruller_abi::{LaunchValue, Signature};

/// No device has larger work-groups.
const MAX_GROUP_SIZE: i128 = 1 << 10;

/// Loops that have not settled by then get no facts for their parameters.
const MAX_SWEEPS: u32 = 8;

/// How many levels of `&&` a comparison may be under.
const MAX_GUARD_DEPTH: u32 = 2;

pub struct ValueFacts {
    facts: Vec<Facts>,
    required_group_size: Option<[u32; 3]>,
    allows_partial_groups: bool,
    sub_group_size: Option<u8>,
}

impl ValueFacts {
    pub fn new(function: &Function, signature: &Signature) -> Self {
        let facts = function.types.iter().map(|&ty| Facts::unknown(ty)).collect();
        let &Signature { required_group_size, allows_partial_groups, sub_group_size, .. } = signature;
        let mut this = Self { facts, required_group_size, allows_partial_groups, sub_group_size };
        let solver = Solver { function, cfg: Cfg::new(function), definitions: function.definitions() };
        let mut changed = vec![false; function.types.len()];
        for stretch in solver.stretches() {
            let mut sweep = 0;
            while solver.sweep(&mut this, stretch, sweep, &mut changed) {
                sweep += 1;
            }
        }
        this
    }

    pub fn get(&self, operand: Operand) -> Facts {
        match operand {
            Operand::Value(value) => self.facts[value.index()],
            Operand::Const(ty, bits) => Facts::exactly(ty, bits),
            Operand::Undef(ty) => Facts::unknown(ty),
        }
    }

    /// Whether extending the low bits gives the operand back.
    pub fn fits(&self, operand: Operand, bits: u32, sign: Sign) -> bool {
        self.get(operand).fits(bits, sign)
    }

    /// Returns whether that is a change.
    fn update(&mut self, value: Value, facts: Facts) -> bool {
        std::mem::replace(&mut self.facts[value.index()], facts) != facts
    }

    /// Records the facts of the function's newest value.
    pub(crate) fn push(&mut self, value: Value, facts: Facts) {
        assert_eq!(value.index(), self.facts.len());
        self.facts.push(facts);
    }

    /// The facts of an operation's result with this index and type.
    pub(crate) fn of_result(&self, op: Op, args: &[Operand], index: usize, ty: Type) -> Facts {
        let group_sizes = |dimension: u8| match self.required_group_size {
            Some(size) => (size[usize::from(dimension)].into(), size[usize::from(dimension)].into()),
            None => (1, MAX_GROUP_SIZE),
        };
        let (min, max) = match op {
            Op::LocalId(dimension) => (0, group_sizes(dimension).1 - 1),
            Op::Launch(LaunchValue::LocalSize(dimension)) if self.allows_partial_groups => {
                (1, group_sizes(dimension).1)
            }
            Op::Launch(LaunchValue::LocalSize(dimension) | LaunchValue::EnqueuedLocalSize(dimension)) => {
                group_sizes(dimension)
            }
            Op::Launch(LaunchValue::FirstGroup(_)) if !self.allows_partial_groups => (0, 0),
            Op::Lane => (0, i128::from(self.sub_group_size.unwrap_or(32)) - 1),
            Op::Launch(LaunchValue::WorkDim) => (1, 3),
            Op::Image(_) | Op::ImageProperty(_) => return Facts::unknown(ty),
            Op::Load(_) | Op::Atomic(..) | Op::Call(_) | Op::SubGroup(_) => return Facts::unknown(ty),
            _ => {
                return match *args {
                    [a] => Facts::of_result(op, ty, &[self.get(a)]),
                    [a, b] if index == 1 => Facts::carry(op, self.get(a), self.get(b)),
                    [a, b] => Facts::of_result(op, ty, &[self.get(a), self.get(b)]),
                    [a, b, c] => Facts::of_result(op, ty, &[self.get(a), self.get(b), self.get(c)]),
                    _ => Facts::unknown(ty),
                };
            }
        };
        Facts::unknown(ty).within(min, max)
    }
}

struct Solver<'f> {
    function: &'f Function,
    cfg: Cfg,
    definitions: Vec<Option<&'f Inst>>,
}

impl Solver<'_> {
    /// Cuts the blocks, in order, wherever no back edge crosses. Each stretch settles before the next is read.
    fn stretches(&self) -> impl Iterator<Item = &[BlockId]> {
        let mut last_latch = 0;
        self.cfg.order.chunk_by(move |&block, &next| {
            last_latch =
                self.cfg.predecessors(block).iter().map(|&from| self.cfg.rank(from)).fold(last_latch, u32::max);
            self.cfg.rank(next) <= last_latch
        })
    }

    /// Returns whether a loop may still change. After the first sweep, it recomputes only the results of instructions
    /// whose operands have changed.
    fn sweep(&self, facts: &mut ValueFacts, blocks: &[BlockId], sweep: u32, changed: &mut [bool]) -> bool {
        let mut unsettled = false;
        for &block in blocks {
            if block != BlockId::ENTRY {
                for (index, &param) in self.function[block].params.iter().enumerate() {
                    let (new, loops) = self.of_param(facts, block, index, sweep);
                    changed[param.index()] = facts.update(param, new);
                    unsettled |= loops && (sweep == 0 || changed[param.index()]);
                }
            }
            for inst in &self.function[block].insts {
                let is_stale =
                    sweep == 0 || inst.args.iter().any(|arg| arg.value().is_some_and(|it| changed[it.index()]));
                for (index, &result) in inst.results.iter().enumerate() {
                    let ty = self.function.types[result.index()];
                    changed[result.index()] =
                        is_stale && facts.update(result, facts.of_result(inst.op, &inst.args, index, ty));
                }
            }
        }
        unsettled
    }

    /// Also tells whether a back edge leads to the parameter. The first sweep ignores those, the second joins them,
    /// and later ones move a bound that still grows as far as the guards let it go.
    fn of_param(&self, facts: &ValueFacts, block: BlockId, index: usize, sweep: u32) -> (Facts, bool) {
        let old = facts.get(self.function[block].params[index].into());
        let (mut arriving, mut limit) = (None, None);
        let join = |all: &mut Option<Facts>, one: Facts| *all = Some(all.map_or(one, |all| all.join(one)));
        for &from in self.cfg.predecessors(block) {
            let terminator = &self.function[from].terminator;
            for (side, edge) in terminator.edges().iter().enumerate().filter(|(_, edge)| edge.target == block) {
                let arg = edge.args[index];
                let allowed = match *terminator {
                    Terminator::Branch(condition, _) => self.allowed(facts, (condition, side == 0), arg),
                    _ => Facts::unknown(old.ty),
                };
                let is_back = self.cfg.rank(from) >= self.cfg.rank(block);
                if is_back {
                    join(&mut limit, allowed);
                }
                if !is_back || sweep > 0 {
                    join(&mut arriving, facts.get(arg).within(allowed.min.into(), allowed.max.into()));
                }
            }
        }
        let arriving = arriving.expect("a forward edge leads to every block but the entry");
        let Some(limit) = limit else { return (arriving, false) };
        let joined = old.join(arriving);
        let new = match sweep {
            0 => arriving,
            MAX_SWEEPS.. => Facts::unknown(old.ty),
            _ if sweep == 1 || joined == old => joined,
            _ => {
                let floor = if joined.min >= 0 { limit.min.max(0) } else { limit.min };
                let min = if joined.min < old.min { floor.min(joined.min) } else { old.min };
                let max = if joined.max > old.max { limit.max.max(joined.max) } else { old.max };
                joined.low_bits_only().within(min.into(), max.into()).join(joined)
            }
        };
        (new, true)
    }

    fn definition(&self, operand: Operand) -> Option<&Inst> {
        self.definitions[operand.value()?.index()]
    }

    /// What an operand can be where a condition has a truth. The test may be of a counter before its step.
    fn allowed(&self, facts: &ValueFacts, guard: (Operand, bool), operand: Operand) -> Facts {
        let unknown = Facts::unknown(self.function.type_of(operand));
        let stepped = match self.definition(operand) {
            Some(Inst { op: Op::Add, args, .. }) if args[1].constant().is_some() => {
                let before = self.narrow(facts, guard, args[0], unknown, MAX_GUARD_DEPTH);
                Facts::of_result(Op::Add, unknown.ty, &[before, facts.get(args[1])])
            }
            _ => unknown,
        };
        self.narrow(facts, guard, operand, stepped, MAX_GUARD_DEPTH)
    }

    fn narrow(&self, facts: &ValueFacts, guard: (Operand, bool), operand: Operand, known: Facts, depth: u32) -> Facts {
        let (condition, truth) = guard;
        let Some(Inst { op, args, .. }) = self.definition(condition) else { return known };
        match (*op, truth) {
            (Op::And, true) | (Op::Or, false) if depth > 0 => {
                args.iter().fold(known, |known, &part| self.narrow(facts, (part, truth), operand, known, depth - 1))
            }
            (Op::Compare(relation, sign), _) if operand.value().is_some() && args.contains(&operand) => {
                let relation = if truth { relation } else { relation.negated() };
                let (relation, bound) =
                    if args[0] == operand { (relation, args[1]) } else { (relation.swapped(), args[0]) };
                let (least, most) = Facts::unknown(known.ty).range(sign);
                let (min, max) = facts.get(bound).range(sign);
                match relation {
                    Relation::Lt => known.within(least, max - 1),
                    Relation::Le => known.within(least, max),
                    Relation::Gt => known.within(min + 1, most),
                    Relation::Ge => known.within(min, most),
                    Relation::Eq | Relation::Ne => known,
                }
            }
            _ => known,
        }
    }
}
