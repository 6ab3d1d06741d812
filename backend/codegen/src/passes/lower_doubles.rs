//! Leaves doubles only in arithmetic and on edges: memory and calls carry their bits as `I64`, for `split-int64` to halve.
//!
//! It also makes narrowing to a float exact where the hardware would not round it to the nearest. On a device
//! without doubles the front end has emulated their arithmetic, and they are `I64` throughout.

use super::carrier::Carrier;
use crate::Compilation;
use crate::ir::Sign::Unsigned;
use crate::ir::*;

const BITS: Carrier =
    Carrier { cargo: Type::F64, ty: Type::I64, unpack: |bits, double| Inst::new(Op::Bitcast, &[bits], &[double]) };

pub fn run(unit: &mut Unit, cx: &Compilation) {
    for function in unit.functions.iter_mut().filter(|function| mentions_doubles(function)) {
        if !cx.device.has_fp64 {
            keep_only_bits(function);
            continue;
        }
        function.rewrite(|builder, mut inst| {
            if !inst.op.is_pure() {
                return BITS.keep(builder, inst);
            }
            let narrows = inst.op == Op::FloatResize && builder.type_of(inst.results[0]) == Type::F32;
            if narrows && cx.device.errata.double_to_float_truncates {
                inst.args[0] = round_to_float_precision(builder, inst.args[0]);
            }
            builder.keep(inst);
        });
        BITS.carry_params_and_returns(function);
    }
}

fn mentions_doubles(function: &Function) -> bool {
    function.types.iter().chain(&function.returns).any(|&ty| ty == Type::F64)
        || function.operands().any(|&operand| function.type_of(operand) == Type::F64)
}

fn keep_only_bits(function: &mut Function) {
    function
        .types
        .iter_mut()
        .chain(&mut function.returns)
        .filter(|ty| **ty == Type::F64)
        .for_each(|ty| *ty = Type::I64);
    function.for_each_operand(|operand| {
        if let Operand::Const(ty @ Type::F64, _) | Operand::Undef(ty @ Type::F64) = operand {
            *ty = Type::I64;
        }
    });
    function.rewrite(|builder, inst| match inst.op {
        Op::Bitcast if builder.type_of(inst.args[0]) == builder.type_of(inst.results[0]) => {
            builder.replace(inst.results[0], inst.args[0])
        }
        _ => builder.keep(inst),
    });
}

/// The nearest double that a float can hold, so that it does not matter which way the conversion rounds.
fn round_to_float_precision(builder: &mut Builder, x: Operand) -> Operand {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    const HALF_STEP: u64 = 1 << (DROPPED - 1);
    let bits = builder.convert(x, Type::I64);
    let kept = builder.op_const(Op::Shr(Unsigned), bits, DROPPED.into());
    let is_odd = builder.op_const(Op::And, kept, 1);
    let step = builder.op_const(Op::Add, is_odd, HALF_STEP - 1);
    let raised = builder.op(Op::Add, &[bits, step]);
    let rounded = builder.op_const(Op::And, raised, u64::MAX << DROPPED);
    let rounded = builder.convert(rounded, Type::F64);

    let magnitude = builder.op(Op::FAbs, &[x]);
    let fits = builder.op_const(Op::FCompare(Relation::Lt), magnitude, f64::from(f32::MAX).to_bits() + HALF_STEP);
    let infinity_or_nan = builder.op_const(Op::FMul, x, f64::INFINITY.to_bits());
    let unless_tiny = builder.op(Op::Select, &[fits, rounded, infinity_or_nan]);

    // A denormal float has fewer digits. The last place of this sum is the last place of such a float.
    let shift = f64::from(f32::from_bits(1)) / f64::EPSILON;
    let sum = builder.op_const(Op::FAdd, magnitude, shift.to_bits());
    let denormal = builder.op_const(Op::FAdd, sum, (-shift).to_bits());
    let (denormal, sign) = (builder.convert(denormal, Type::I64), builder.op_const(Op::And, bits, 1 << 63));
    let denormal = builder.op(Op::Or, &[denormal, sign]);
    let denormal = builder.convert(denormal, Type::F64);
    let is_tiny = builder.op_const(Op::FCompare(Relation::Lt), magnitude, f64::from(f32::MIN_POSITIVE).to_bits());
    builder.op(Op::Select, &[is_tiny, denormal, unless_tiny])
}
