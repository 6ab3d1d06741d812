//! Rebuilds every pure instruction through one function, which folds it, applies the rules and reuses an equal one
//! that dominates it.

use crate::analysis::{Facts, ValueFacts};
use crate::ir::*;
use cruller_abi::Signature;
use cruller_notes::SiteId;
use rustc_hash::FxHashMap;

/// Fills the places of the operands that an operation does not have.
pub(super) const NONE: Operand = Operand::Undef(Type::Bool);

/// A pure operation with its operands.
pub(super) type Expression = (Op, [Operand; 3]);

/// How deep rules may call on each other.
const MAX_DEPTH: u32 = 12;

pub(super) struct Simplifier<'f> {
    function: &'f mut Function,
    block: BlockId,
    dominators: Dominators,
    facts: ValueFacts,
    expressions: Vec<Option<Expression>>,
    /// The first result of an expression, and its block. A second result is the next value.
    available: FxHashMap<(Expression, Type), (Value, BlockId)>,
    depth: u32,
}

/// Needs every block to be reachable.
pub fn run(function: &mut Function, signature: &Signature) {
    let dominators = Dominators::new(&Cfg::new(function));
    let mut order: Vec<_> = function.block_ids().collect();
    order.sort_by_key(|&block| dominators.preorder(block));
    let mut simplifier = Simplifier {
        block: order[0],
        dominators,
        facts: ValueFacts::new(function, signature),
        expressions: vec![None; function.types.len()],
        available: FxHashMap::with_capacity_and_hasher(function.types.len(), Default::default()),
        depth: 0,
        function,
    };
    let mut substitution = Substitution::default();
    order.into_iter().for_each(|block| simplifier.rebuild(block, &mut substitution));
}

impl Simplifier<'_> {
    fn rebuild(&mut self, block: BlockId, substitution: &mut Substitution) {
        self.block = block;
        for &param in &self.function[block].params {
            if let Some(bits) = self.facts(param.into()).constant() {
                substitution.insert(param, Operand::Const(self.type_of(param.into()), bits));
            }
        }
        let insts = std::mem::take(&mut self.function[block].insts);
        self.function[block].insts.reserve(insts.len());
        for mut inst in insts {
            inst.args.iter_mut().for_each(|arg| *arg = substitution.resolve(*arg));
            self.function.site = inst.site;
            match inst.results[..] {
                [result] if inst.op.is_pure() => {
                    substitution.insert(result, self.emit(inst.op, &inst.args, self.type_of(result.into())));
                }
                [low, carry] if inst.op.is_pure() => {
                    let results = self.emit_with_carry(inst.op, inst.args[0], inst.args[1]);
                    substitution.insert(low, results[0]);
                    substitution.insert(carry, results[1]);
                }
                [result]
                    if inst.op == Op::SubGroup(SubGroupOp::Shuffle)
                        && let Some((field @ Op::Extract { .. }, [whole, ..])) = self.expression(inst.args[0]) =>
                {
                    substitution.insert(result, self.shuffle_field(field, whole, inst.args[1]));
                }
                _ => self.function[block].insts.push(inst),
            }
        }
        self.function.site = SiteId::NONE;
        self.function[block].terminator.operands_mut().for_each(|arg| *arg = substitution.resolve(*arg));
    }

    /// Shuffles the dword that holds a narrow value. An extension ahead of the shuffle would run in the active lanes
    /// alone, and lose [what the others computed](crate::analysis::shuffles).
    fn shuffle_field(&mut self, field: Op, whole: Operand, lane: Operand) -> Operand {
        let shuffled = self.function.new_value(Type::I32);
        self.facts.push(shuffled, Facts::unknown(Type::I32));
        self.expressions.push(None);
        self.function.append(self.block, Inst::new(Op::SubGroup(SubGroupOp::Shuffle), &[whole, lane], &[shuffled]));
        self.emit(field, &[shuffled.into()], Type::I32)
    }

    pub(super) fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand)
    }

    pub(super) fn facts(&self, operand: Operand) -> Facts {
        self.facts.get(operand)
    }

    pub(super) fn expression(&self, operand: Operand) -> Option<Expression> {
        self.expressions[operand.value()?.index()]
    }

    /// Emits an operation whose result has the type of its first operand.
    pub(super) fn op(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.emit(op, &[a, b], self.type_of(a))
    }

    pub(super) fn op_const(&mut self, op: Op, a: Operand, constant: u64) -> Operand {
        self.op(op, a, Operand::int(self.type_of(a), constant))
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Operand], ty: Type) -> Operand {
        let expression @ (op, padded) = canonical(op, args);
        let args = &padded[..args.len()];
        let facts = self.facts.of_result(op, args, 0, ty);
        let constant = self.fold(op, args, ty).map(|results| results[0]).or(facts.constant());
        let mut simpler = constant.map(|bits| Operand::Const(ty, bits));
        if simpler.is_none() && self.depth < MAX_DEPTH {
            self.depth += 1;
            simpler = self.apply_rules(expression, ty);
            self.depth -= 1;
        }
        simpler.unwrap_or_else(|| self.intern(expression, args.len(), &[facts]).into())
    }

    fn emit_with_carry(&mut self, op: Op, a: Operand, b: Operand) -> [Operand; 2] {
        let expression @ (_, [a, b, _]) = canonical(op, &[a, b]);
        let facts = [0, 1].map(|index| self.facts.of_result(op, &[a, b], index, Type::I32));
        if let Some(carry) = facts[1].constant() {
            return [self.op(if op == Op::AddCarry { Op::Add } else { Op::Sub }, a, b), Operand::i32(carry as u32)];
        }
        let first = self.intern(expression, 2, &facts);
        [first.into(), Value(first.0 + 1).into()]
    }

    fn fold(&self, op: Op, args: &[Operand], ty: Type) -> Option<[u64; 2]> {
        use MathFunction::*;
        // The host's library would decide the last bits of these.
        if let Op::Math(Exp2 | Log2 | Sin | Cos) = op {
            return None;
        }
        let mut bits = [0; 3];
        for (place, arg) in bits.iter_mut().zip(args) {
            *place = arg.constant()?;
        }
        evaluate(op, self.type_of(*args.first()?), ty, &bits)
    }

    /// Returns the first result of an equal instruction, or of a new one.
    fn intern(&mut self, expression: Expression, arity: usize, results: &[Facts]) -> Value {
        let fresh = (Value(self.function.types.len() as u32), self.block);
        let entry = self.available.entry((expression, results[0].ty)).or_insert(fresh);
        if *entry != fresh && self.dominators.dominates(entry.1, self.block) {
            return entry.0;
        }
        // Blocks come in pre-order, so the old entry dominates no later block either.
        *entry = fresh;
        let mut inst = Inst::new(expression.0, &expression.1[..arity], &[]);
        for &facts in results {
            let value = self.function.new_value(facts.ty);
            self.facts.push(value, facts);
            self.expressions.push(Some(expression).filter(|_| results.len() == 1));
            inst.results.push(value);
        }
        self.function.append(self.block, inst);
        fresh.0
    }
}

/// Orders the operands that may be exchanged, with constants last, and takes `undef` for zero in arithmetic.
fn canonical(op: Op, args: &[Operand]) -> Expression {
    let mut padded = [NONE; 3];
    for (place, &arg) in padded.iter_mut().zip(args) {
        *place = match arg {
            Operand::Undef(ty) if !matches!(op, Op::Select | Op::Bitcast) => Operand::Const(ty, 0),
            _ => arg,
        };
    }
    let op = match op {
        Op::Compare(relation @ (Relation::Eq | Relation::Ne), _) => Op::Compare(relation, Sign::Unsigned),
        _ => op,
    };
    let [a, b, c] = padded;
    let exchanged = match op {
        Op::Compare(relation, sign) => Some(Op::Compare(relation.swapped(), sign)),
        Op::FCompare(relation) => Some(Op::FCompare(relation.swapped())),
        Op::Add | Op::Mul | Op::MulHi(_) | Op::AddCarry | Op::Min(_) | Op::Max(_) | Op::And | Op::Or | Op::Xor => {
            Some(op)
        }
        Op::FAdd | Op::FMul | Op::Fma | Op::FMin | Op::FMax => Some(op),
        _ => None,
    };
    exchanged.filter(|_| a > b).map_or((op, padded), |op| (op, [b, a, c]))
}
