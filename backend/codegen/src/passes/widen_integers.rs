//! Needs `split-int64` and `split-accesses`. Leaves legal IR: `I8` and `I16` values live in the low bits of an `I32`,
//! and `Bool`s cross calls as `I32`.
//!
//! The other bits hold junk. Only the operations that would see it extend their operands, with an `Extract`, which is
//! usually free; so a chain of additions costs nothing extra, and all registers hold dwords.

use super::carrier::Carrier;
use crate::Compilation;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

const NOT_EQUAL: Op = Op::Compare(Relation::Ne, Unsigned);

const TRUTH: Carrier = Carrier {
    cargo: Type::Bool,
    ty: Type::I32,
    unpack: |dword, truth| Inst::new(NOT_EQUAL, &[dword, Operand::i32(0)], &[truth]),
};

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        let old_types = function.types.clone();
        function.types.iter_mut().chain(&mut function.returns).for_each(|ty| *ty = widened(*ty));
        function.rewrite(|builder, inst| {
            let narrow =
                inst.args.first().map(|&arg| arg.value().map_or(builder.type_of(arg), |it| old_types[it.index()]));
            widen(builder, inst, narrow.filter(|&ty| widened(ty) != ty));
        });
        function.for_each_operand(|operand| *operand = widened_operand(*operand));
        function.rewrite(|builder, inst| match inst.op {
            Op::Call(_) => TRUTH.keep(builder, inst),
            _ => builder.keep(inst),
        });
        TRUTH.carry_params_and_returns(function);
    }
}

fn widened(ty: Type) -> Type {
    if matches!(ty, Type::I8 | Type::I16) { Type::I32 } else { ty }
}

/// Small negative constants stay small.
fn widened_operand(operand: Operand) -> Operand {
    match operand {
        Operand::Const(ty @ (Type::I8 | Type::I16), bits) => Operand::i32(ty.signed(bits) as u32),
        Operand::Undef(ty) => Operand::Undef(widened(ty)),
        _ => operand,
    }
}

/// `narrow` is the type that the first operand had, if it was narrow.
fn widen(builder: &mut Builder, mut inst: Inst, narrow: Option<Type>) {
    inst.args.iter_mut().for_each(|arg| *arg = widened_operand(*arg));
    let replacement = match (inst.op, narrow) {
        (Op::Truncate, _) if builder.type_of(inst.results[0]) == Type::Bool => {
            let bit = builder.op_const(Op::And, inst.args[0], 1);
            Some(builder.op_const(NOT_EQUAL, bit, 0))
        }
        (Op::Truncate, _) => Some(inst.args[0]),
        (op, Some(ty)) => compute(builder, op, &inst.args, ty),
        _ => None,
    };
    match replacement {
        Some(replacement) => builder.replace(inst.results[0], replacement),
        None => builder.keep(inst),
    }
}

/// `None` if the low bits of the result depend on the low bits of the operands alone.
fn compute(builder: &mut Builder, op: Op, args: &[Operand], ty: Type) -> Option<Operand> {
    let width = u64::from(ty.bits());
    let extend = |builder: &mut Builder, index: usize, sign| {
        builder.op(Op::Extract { offset: 0, bytes: ty.bits() as u8 / 8, sign }, &[args[index]])
    };
    let extend_both = |builder: &mut Builder, sign| [0, 1].map(|index| extend(builder, index, sign));
    Some(match op {
        Op::Extend(sign) => extend(builder, 0, sign),
        Op::Div(sign) | Op::Rem(sign) | Op::Min(sign) | Op::Max(sign) | Op::Compare(_, sign) => {
            let args = extend_both(builder, sign);
            builder.op(op, &args)
        }
        // The hardware multiplies by a word in one instruction.
        Op::Mul => {
            let word = extend(builder, 1, Unsigned);
            builder.op(op, &[args[0], word])
        }
        Op::MulHi(sign) => {
            let args = extend_both(builder, sign);
            let product = builder.op(Op::Mul, &args);
            builder.op_const(Op::Shr(sign), product, width)
        }
        Op::Shl | Op::Shr(_) => {
            let value = if let Op::Shr(sign) = op { extend(builder, 0, sign) } else { args[0] };
            let amount = builder.op_const(Op::And, args[1], width - 1);
            builder.op(op, &[value, amount])
        }
        Op::RotateLeft => {
            let value = extend(builder, 0, Unsigned);
            let amount = builder.op_const(Op::And, args[1], width - 1);
            let shifted = builder.op(Op::Shl, &[value, amount]);
            let wrapped = builder.op_const(Op::Shr(Unsigned), shifted, width);
            builder.op(Op::Or, &[shifted, wrapped])
        }
        Op::Abs | Op::CountOnes => {
            let value = extend(builder, 0, if op == Op::Abs { Signed } else { Unsigned });
            builder.op(op, &[value])
        }
        Op::LeadingZeros => {
            let value = extend(builder, 0, Unsigned);
            let count = builder.op(op, &[value]);
            builder.op_const(Op::Sub, count, 32 - width)
        }
        Op::TrailingZeros => {
            let stopped = builder.op_const(Op::Or, args[0], 1 << width);
            builder.op(op, &[stopped])
        }
        Op::ReverseBits => {
            let reversed = builder.op(op, args);
            builder.op_const(Op::Shr(Unsigned), reversed, 32 - width)
        }
        _ => return None,
    })
}
