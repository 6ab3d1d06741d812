//! Conditions. A `Bool` is a dword of all ones or all zeros, and a flag is a cache of one within a block.
//!
//! A user whose flag has been overwritten repeats the compare, so flags are never spilled.

use super::Selector;
use super::sources::dword;
use crate::ir::{self, Operand, Relation};
use crate::machine::inst::{Arg, Exec, GROUP_LANES, Inst, Predicate};
use cruller_isa::inst::{Condition, Flag, Opcode, Type};

/// How deep `&&` and `||` are taken apart into compares that share a flag. Each keeps its operands alive until then.
const CHAIN_DEPTH: u32 = 3;

#[derive(Clone, Copy)]
struct Held {
    condition: Operand,
    /// Set for each active lane, rather than in the first bit alone.
    per_lane: bool,
    invert: bool,
}

pub struct Flags {
    held: [Option<Held>; 4],
    /// SIMD32 takes a whole register for one flag.
    step: u8,
    next: u8,
}

impl Flags {
    pub fn new(simd: u8) -> Self {
        Self { held: [None; 4], step: simd.div_ceil(GROUP_LANES), next: 0 }
    }

    pub fn forget(&mut self) {
        self.held = [None; 4];
    }

    fn take(&mut self, held: Option<Held>) -> Flag {
        let flag = self.next;
        self.next = (flag + self.step) % 4;
        self.held[usize::from(flag)] = held;
        Flag(flag)
    }

    fn find(&self, condition: Operand, per_lane: bool) -> Option<Predicate> {
        (0..).zip(self.held).find_map(|(flag, held)| {
            let held = held.filter(|held| held.condition == condition && held.per_lane == per_lane)?;
            Some(Predicate { flag: Flag(flag), invert: held.invert })
        })
    }
}

/// A `Bool`, or with `false` its opposite.
type Literal = (Operand, bool);

pub fn testing(relation: Relation, inst: Inst) -> Inst {
    let condition = match relation {
        Relation::Eq => Condition::Eq,
        Relation::Ne => Condition::Ne,
        Relation::Lt => Condition::Lt,
        Relation::Le => Condition::Le,
        Relation::Gt => Condition::Gt,
        Relation::Ge => Condition::Ge,
    };
    Inst { condition: Some((condition, Flag(0))), ..inst }
}

fn into_flag(flag: Flag, test: Inst) -> Inst {
    Inst { condition: test.condition.map(|(condition, _)| (condition, flag)), ..test }
}

impl<'a> Selector<'a, '_> {
    pub(super) fn compare(&mut self, inst: &ir::Inst) {
        let (condition, mask) = (inst.results[0].into(), self.own_register(inst.results[0]));
        if self.is_double(inst.args[0]) {
            let (ones, predicate) =
                (self.in_register(Arg::immediate(u32::MAX)), self.predicate(condition, Exec::LANES));
            self.alu(Opcode::Sel, mask, &[ones, Arg::immediate(0)]).predicate = Some(predicate);
            return;
        }
        let test = self.comparison(inst, true, Self::exec_for(mask));
        let flag = self.write_mask(test, mask);
        if self.tested_bits(inst).is_none() {
            self.flags.held[usize::from(flag.0)] = Some(Held { condition, per_lane: !mask.is_scalar(), invert: false });
        }
    }

    pub(super) fn write_mask(&mut self, mut compare: Inst, mask: Arg) -> Flag {
        compare.dsts[0] = mask.typed(compare.dsts[0].ty);
        let flag = self.flags.take(None);
        self.insts.push(into_flag(flag, compare));
        flag
    }

    pub(super) fn choose(&mut self, inst: &ir::Inst) {
        let dst = self.own_register(inst.results[0]);
        let operands = [inst.args[1], inst.args[2]];
        let (srcs, swapped) = self.arrange(operands, operands.map(|operand| self.register(operand)), Type::UD);
        let predicate = self.predicate(inst.args[0], Self::exec_for(dst));
        self.alu(Opcode::Sel, dst, &srcs).predicate = Some(if swapped { !predicate } else { predicate });
    }

    /// Appends an instruction that works in a flag of its own.
    pub(super) fn with_scratch_flag(&mut self, inst: Inst) {
        self.insts.push(Inst { condition: Some((Condition::Eq, self.flags.take(None))), ..inst });
    }

    /// A flag that is true where the condition holds, for an instruction that runs as `exec`.
    pub(super) fn predicate(&mut self, condition: Operand, exec: Exec) -> Predicate {
        let (condition, holds) = self.without_negation((condition, true));
        let per_lane = exec != Exec::SCALAR;
        let predicate = self.flags.find(condition, per_lane).unwrap_or_else(|| {
            // A predicated compare can only clear bits, so `a || b` becomes the opposite of `!a && !b`.
            let is_or = self.definition_in_block(condition).is_some_and(|inst| inst.op == ir::Op::Or);
            let mut terms = Vec::new();
            self.conjunction((condition, !is_or), self.definition_in_block(condition), 0, &mut terms);
            let chains = terms.len() > 1 && terms.iter().all(|&term| self.is_one_test(term));
            let terms = if chains { terms } else { vec![(condition, true)] };
            let invert = chains && is_or;
            let flag = self.flags.take(Some(Held { condition, per_lane, invert }));
            for (index, term) in terms.into_iter().enumerate() {
                let predicate = (index > 0).then_some(Predicate { flag, invert: false });
                let test = self.test(term, exec);
                self.insts.push(Inst { predicate, ..into_flag(flag, test) });
            }
            Predicate { flag, invert }
        });
        if holds { predicate } else { !predicate }
    }

    fn without_negation(&self, (mut condition, mut holds): Literal) -> Literal {
        while let Some(inst) = self.definition_in_block(condition)
            && inst.op == ir::Op::Xor
            && inst.args[1] == Operand::bool(true)
        {
            (condition, holds) = (inst.args[0], !holds);
        }
        (condition, holds)
    }

    fn conjunction(
        &self,
        (condition, holds): Literal,
        definition: Option<&ir::Inst>,
        depth: u32,
        terms: &mut Vec<Literal>,
    ) {
        match definition.filter(|inst| inst.op == if holds { ir::Op::And } else { ir::Op::Or }) {
            Some(inst) if depth < CHAIN_DEPTH => {
                for &operand in &inst.args {
                    let term = self.without_negation((operand, holds));
                    self.conjunction(term, self.single_use_definition(term.0), depth + 1, terms);
                }
            }
            _ => terms.push((condition, holds)),
        }
    }

    /// No condition is the opposite of an ordered float compare, since both fail for a NaN.
    fn is_one_test(&self, (condition, holds): Literal) -> bool {
        let is_ordering = |inst: &ir::Inst| matches!(inst.op, ir::Op::FCompare(relation) if !matches!(relation, Relation::Eq | Relation::Ne));
        holds || !self.definition_in_block(condition).is_some_and(is_ordering)
    }

    /// One instruction that tests a literal.
    fn test(&mut self, (condition, holds): Literal, exec: Exec) -> Inst {
        let against_zero = if holds { Relation::Ne } else { Relation::Eq };
        match self.definition_in_block(condition) {
            Some(inst) if let Some((bits, relation)) = self.tested_bits(inst) => {
                testing(if holds { relation } else { relation.negated() }, self.logic(bits, exec, Arg::NULL))
            }
            Some(inst) if matches!(inst.op, ir::Op::Compare(..) | ir::Op::FCompare(_)) => {
                self.comparison(inst, holds, exec)
            }
            Some(inst) if matches!(inst.op, ir::Op::And | ir::Op::Or | ir::Op::Xor) => {
                testing(against_zero, self.logic(inst, exec, Arg::NULL))
            }
            _ => self.integer_test(against_zero, Type::D, [condition, Operand::i32(0)], exec),
        }
    }

    /// For `(a & b) == 0` and the like: the operation, whose own conditional modifier can do the compare.
    fn tested_bits(&self, compare: &ir::Inst) -> Option<(&'a ir::Inst, Relation)> {
        let ir::Op::Compare(relation @ (Relation::Eq | Relation::Ne), _) = compare.op else { return None };
        let bits = self.single_use_definition(compare.args[0]).filter(|_| compare.args[1].constant() == Some(0))?;
        matches!(bits.op, ir::Op::And | ir::Op::Or | ir::Op::Xor).then_some((bits, relation))
    }

    fn comparison(&mut self, inst: &ir::Inst, holds: bool, exec: Exec) -> Inst {
        let operands = [inst.args[0], inst.args[1]];
        let wanted = |relation: Relation| if holds { relation } else { relation.negated() };
        match inst.op {
            ir::Op::Compare(relation, sign) => self.integer_test(wanted(relation), dword(sign), operands, exec),
            ir::Op::FCompare(relation) if self.is_double(operands[0]) => {
                self.compare_doubles(wanted(relation), operands)
            }
            ir::Op::FCompare(relation) => {
                self.cmp(wanted(relation), Type::F, operands, operands.map(|operand| self.float(operand)), exec)
            }
            other => unreachable!("{other:?} is no compare"),
        }
    }

    pub(super) fn integer_test(&mut self, relation: Relation, ty: Type, operands: [Operand; 2], exec: Exec) -> Inst {
        self.cmp(relation, ty, operands, operands.map(|operand| self.integer(operand, ty)), exec)
    }

    fn cmp(&mut self, relation: Relation, ty: Type, operands: [Operand; 2], args: [Arg; 2], exec: Exec) -> Inst {
        let (srcs, swapped) = self.arrange(operands, args, ty);
        let relation = if swapped { relation.swapped() } else { relation };
        testing(relation, Inst::alu(Opcode::Cmp, exec, Arg::NULL.typed(ty), &srcs))
    }
}
