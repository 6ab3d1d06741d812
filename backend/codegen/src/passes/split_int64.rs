//! Needs `choose-addressing` and `lower-doubles`. Leaves no `I64` and no `Ptr`: each becomes a low and a high `I32`, also
//! in memory accesses, parameters and results.
//!
//! It runs on every device, and is how 64-bit code is narrowed. Most `size_t` arithmetic only feeds an offset, so its
//! high half is dead; and where a value is known to fit in 32 bits, its high half is not computed at all.

use crate::Compilation;
use crate::analysis::ValueFacts;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;
use cruller_abi::Half;

/// The low dword, then the high one.
type Pair = [Operand; 2];

const ZERO: Operand = Operand::i32(0);

fn is_split(ty: Type) -> bool {
    matches!(ty, Type::I64 | Type::Ptr)
}

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        let facts = ValueFacts::new(function, &unit.signature);
        let is_wide: Vec<bool> = function.types.iter().map(|&ty| is_split(ty)).collect();
        let mut new_halves = || [Type::I32; 2].map(|ty| function.new_value(ty));
        let halves = is_wide.into_iter().map(|is_wide| is_wide.then(&mut new_halves)).collect();
        let splitter = Splitter { facts, halves };
        splitter.split_edges(function);
        function.rewrite(|builder, inst| splitter.split(builder, inst));
    }
}

struct Splitter {
    facts: ValueFacts,
    halves: Vec<Option<[Value; 2]>>,
}

impl Splitter {
    /// `None` for an operand that stays whole.
    fn pair(&self, operand: Operand) -> Option<Pair> {
        match operand {
            Operand::Value(value) => {
                let [low, high] = (*self.halves.get(value.index())?)?;
                Some([low.into(), if self.facts.fits(operand, 32, Unsigned) { ZERO } else { high.into() }])
            }
            Operand::Const(ty, bits) => is_split(ty).then(|| [bits as u32, (bits >> 32) as u32].map(Operand::i32)),
            Operand::Undef(ty) => is_split(ty).then_some([Operand::Undef(Type::I32); 2]),
        }
    }

    fn operands<C: Default + Extend<Operand>>(&self, operands: &[Operand]) -> C {
        let mut split = C::default();
        for &operand in operands {
            split.extend(self.pair(operand).as_ref().map_or(&[operand][..], |pair| pair).iter().copied());
        }
        split
    }

    fn values(&self, values: &[Value]) -> impl Iterator<Item = Value> {
        let parts = |value| self.halves[Value::index(value)].map_or([Some(value), None], |halves| halves.map(Some));
        values.iter().copied().flat_map(parts).flatten()
    }

    fn split_edges(&self, function: &mut Function) {
        let parts = |&ty: &Type| if is_split(ty) { vec![Type::I32; 2] } else { vec![ty] };
        function.returns = function.returns.iter().flat_map(parts).collect();
        for block in &mut function.blocks {
            block.params = self.values(&block.params).collect();
            block.terminator.edges_mut().iter_mut().for_each(|edge| edge.args = self.operands(&edge.args));
            if let Terminator::Return(values) = &mut block.terminator {
                *values = self.operands(values);
            }
        }
    }

    /// How 32 bits can be extended to give each of the operands, if they can.
    fn narrow_sign(&self, operands: &[Operand]) -> Option<Sign> {
        [Unsigned, Signed].into_iter().find(|&sign| operands.iter().all(|&it| self.facts.fits(it, 32, sign)))
    }

    fn split(&self, builder: &mut Builder, inst: Inst) {
        if !inst.op.is_pure() {
            let by_dwords = |access: Access| Access { element_bytes: access.element_bytes.min(4), ..access };
            let op = if inst.op.is_wide_atomic() { inst.op } else { inst.op.with_access(by_dwords) };
            let (args, results) = (self.operands(&inst.args), self.values(&inst.results).collect());
            return builder.keep(Inst { op, args, results, ..inst });
        }
        let result = inst.results[0];
        if let Some(halves) = self.halves[result.index()] {
            let [low, mut high] = self.compute(builder, inst.op, &inst.args);
            if self.facts.fits(result.into(), 32, Signed) {
                high = builder.op_const(Op::Shr(Signed), low, 31);
            }
            builder.replace(halves[0], low);
            builder.replace(halves[1], high);
        } else if let Some([low, high]) = inst.args.first().and_then(|&arg| self.pair(arg)) {
            let replacement = match inst.op {
                Op::Compare(relation, sign) => self.compare(builder, relation, sign, &inst.args),
                Op::Bitcast => builder.typed(Op::JoinDouble, &[low, high], Type::F64),
                _ => builder.convert(low, builder.type_of(result)),
            };
            builder.replace(result, replacement);
        } else {
            builder.keep(inst);
        }
    }

    fn compare(&self, builder: &mut Builder, relation: Relation, sign: Sign, args: &[Operand]) -> Operand {
        let [a, b] = [0, 1].map(|index| self.pair(args[index]).expect("both operands have one type"));
        if let Some(narrow) = self.narrow_sign(args) {
            return builder.op(Op::Compare(relation, if narrow == Signed { sign } else { Unsigned }), &[a[0], b[0]]);
        }
        let low = builder.op(Op::Compare(relation, Unsigned), &[a[0], b[0]]);
        let mut high = |relation| builder.op(Op::Compare(relation, sign), &[a[1], b[1]]);
        let (strict, loose) = match relation {
            Relation::Eq | Relation::Ne => {
                let high = high(relation);
                return builder.op(if relation == Relation::Eq { Op::And } else { Op::Or }, &[low, high]);
            }
            Relation::Lt | Relation::Le => (high(Relation::Lt), high(Relation::Le)),
            Relation::Gt | Relation::Ge => (high(Relation::Gt), high(Relation::Ge)),
        };
        let by_low = builder.op(Op::And, &[low, loose]);
        builder.op(Op::Or, &[by_low, strict])
    }

    fn compute(&self, builder: &mut Builder, op: Op, args: &[Operand]) -> Pair {
        let pair = |index: usize| args.get(index).and_then(|&arg| self.pair(arg)).unwrap_or([ZERO; 2]);
        let (a, b) = (pair(0), pair(1));
        match op {
            Op::Bitcast if builder.type_of(args[0]) == Type::F64 => {
                [Half::Low, Half::High].map(|half| builder.typed(Op::DoubleHalf(half), args, Type::I32))
            }
            Op::Bitcast => a,
            Op::Extend(sign) => {
                let is_dword = builder.type_of(args[0]) == Type::I32;
                let low = if is_dword { args[0] } else { builder.typed(op, args, Type::I32) };
                [low, if sign == Signed { builder.op_const(Op::Shr(Signed), low, 31) } else { ZERO }]
            }
            Op::Select => select(builder, args[0], b, pair(2)),
            Op::And | Op::Or | Op::Xor => [0, 1].map(|half| builder.op(op, &[a[half], b[half]])),
            Op::Add | Op::PtrAdd => add(builder, a, b),
            Op::Sub => subtract(builder, a, b),
            Op::Mul => match self.narrow_sign(args) {
                Some(sign) => wide_product(builder, a[0], b[0], sign),
                None => {
                    let [low, high] = wide_product(builder, a[0], b[0], Unsigned);
                    let crossed = [[a[0], b[1]], [a[1], b[0]]].map(|factors| builder.op(Op::Mul, &factors));
                    [low, crossed.into_iter().fold(high, |sum, term| builder.op(Op::Add, &[sum, term]))]
                }
            },
            Op::MulHi(sign) => high_product(builder, a, b, sign),
            Op::Min(sign) | Op::Max(sign) => {
                let relation = if op == Op::Min(sign) { Relation::Lt } else { Relation::Gt };
                let picks_a = self.compare(builder, relation, sign, args);
                select(builder, picks_a, a, b)
            }
            Op::Abs => {
                let sign = builder.op_const(Op::Shr(Signed), a[1], 31);
                let flipped = a.map(|half| builder.op(Op::Xor, &[half, sign]));
                subtract(builder, flipped, [sign; 2])
            }
            Op::Shl | Op::Shr(_) | Op::RotateLeft => shift(builder, op, a, b[0]),
            Op::LeadingZeros | Op::TrailingZeros => {
                let [first, second] = if op == Op::LeadingZeros { [a[1], a[0]] } else { a };
                let is_empty = builder.op_const(Op::EQUAL, first, 0);
                let [near, far] = [first, second].map(|half| builder.op(op, &[half]));
                let far = builder.op_const(Op::Add, far, 32);
                [builder.op(Op::Select, &[is_empty, far, near]), ZERO]
            }
            Op::CountOnes => {
                let counts = a.map(|half| builder.op(op, &[half]));
                [builder.op(Op::Add, &counts), ZERO]
            }
            Op::ReverseBits => [a[1], a[0]].map(|half| builder.op(op, &[half])),
            _ => unreachable!("{op} has no 64-bit result after choose-addressing"),
        }
    }
}

fn select(builder: &mut Builder, condition: Operand, a: Pair, b: Pair) -> Pair {
    [0, 1].map(|half| builder.op(Op::Select, &[condition, a[half], b[half]]))
}

fn add(builder: &mut Builder, a: Pair, b: Pair) -> Pair {
    let [low, carry] = builder.with_carry(Op::AddCarry, a[0], b[0]);
    let high = builder.op(Op::Add, &[a[1], b[1]]);
    [low, builder.op(Op::Add, &[high, carry])]
}

fn subtract(builder: &mut Builder, a: Pair, b: Pair) -> Pair {
    let [low, borrow] = builder.with_carry(Op::SubBorrow, a[0], b[0]);
    let high = builder.op(Op::Sub, &[a[1], b[1]]);
    [low, builder.op(Op::Sub, &[high, borrow])]
}

fn wide_product(builder: &mut Builder, a: Operand, b: Operand, sign: Sign) -> Pair {
    [Op::Mul, Op::MulHi(sign)].map(|op| builder.op(op, &[a, b]))
}

/// Long multiplication with dwords for digits. No partial sum overflows 64 bits.
fn high_product(builder: &mut Builder, a: Pair, b: Pair, sign: Sign) -> Pair {
    let mut multiply_add = |x, y, addend| {
        let product = wide_product(builder, x, y, Unsigned);
        add(builder, product, [addend, ZERO])
    };
    let lowest = multiply_add(a[0], b[0], ZERO);
    let first_middle = multiply_add(a[1], b[0], lowest[1]);
    let second_middle = multiply_add(a[0], b[1], first_middle[0]);
    let highest = multiply_add(a[1], b[1], first_middle[1]);
    let unsigned = add(builder, highest, [second_middle[1], ZERO]);
    if sign == Unsigned {
        return unsigned;
    }
    // A negative factor, read as unsigned, is 2^64 too large, which adds the other factor to the high half.
    [(a, b), (b, a)].into_iter().fold(unsigned, |product, (x, y)| {
        let is_negative = builder.op_const(Op::Shr(Signed), x[1], 31);
        let excess = y.map(|half| builder.op(Op::And, &[half, is_negative]));
        subtract(builder, product, excess)
    })
}

/// Shifts by the amount modulo 32, then by a whole dword if bit 5 says so. With a constant amount, most of it folds.
fn shift(builder: &mut Builder, op: Op, [low, high]: Pair, amount: Operand) -> Pair {
    let (forth, back) = if let Op::Shr(_) = op { (Op::Shr(Unsigned), Op::Shl) } else { (Op::Shl, Op::Shr(Unsigned)) };
    let complement = builder.op_const(Op::Xor, amount, u64::MAX);
    // The bits that cross over move by 32 minus the amount, in two steps since that may be 32.
    let funnel = |builder: &mut Builder, own: Operand, neighbour: Operand| {
        let kept = builder.op(forth, &[own, amount]);
        let crossing = builder.op_const(back, neighbour, 1);
        let crossing = builder.op(back, &[crossing, complement]);
        builder.op(Op::Or, &[kept, crossing])
    };
    let (near, far) = match op {
        Op::Shr(sign) => {
            let near = [funnel(builder, low, high), builder.op(op, &[high, amount])];
            (near, [near[1], if sign == Signed { builder.op_const(op, high, 31) } else { ZERO }])
        }
        Op::Shl => {
            let near = [builder.op(op, &[low, amount]), funnel(builder, high, low)];
            (near, [ZERO, near[0]])
        }
        _ => {
            let near = [funnel(builder, low, high), funnel(builder, high, low)];
            (near, [near[1], near[0]])
        }
    };
    let whole_dword = builder.op_const(Op::And, amount, 32);
    let is_far = builder.op_const(Op::Compare(Relation::Ne, Unsigned), whole_dword, 0);
    select(builder, is_far, far, near)
}
