//! Removes the masks and extensions that change only bits which nothing reads.
//!
//! It alters those bits of other values too, so it uses no known bits and none may be kept across it.

use crate::ir::*;

pub fn run(function: &mut Function) -> bool {
    let demanded = demanded_bits(function);
    let mut substitution = Substitution::default();
    let mut changed = false;
    for inst in function.insts() {
        let &[result] = &inst.results[..] else { continue };
        let (read, ty) = (demanded[result.index()], function.types[result.index()]);
        let replacement = match (inst.op, &inst.args[..]) {
            _ if read == 0 => continue,
            (Op::And, &[a, Operand::Const(_, mask)]) if read & !mask == 0 => a,
            (Op::Or | Op::Xor, &[a, Operand::Const(_, mask)]) if read & mask == 0 => a,
            (Op::Add, &[a, Operand::Const(_, addend)]) if and_below(read) & addend == 0 => a,
            (Op::Extract { offset: 0, bytes, .. }, &[a]) if read >> (8 * bytes) == 0 => a,
            (Op::Shl, &[_, Operand::Const(..)]) if demanded_of_arg(inst, 0, read, ty) == 0 => Operand::int(ty, 0),
            _ => continue,
        };
        substitution.insert(result, replacement);
        changed = true;
    }
    substitution.apply(function);
    changed
}

/// Carries only move upwards.
fn and_below(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

fn demanded_bits(function: &Function) -> Vec<u64> {
    let (definitions, incoming) = (function.definitions(), function.incoming());
    let mut demanded = vec![0; function.types.len()];
    // Later values go first, so that most are visited once, with all their uses known.
    let mut grown = std::collections::BinaryHeap::new();
    let demand =
        |demanded: &mut [u64], grown: &mut std::collections::BinaryHeap<Value>, operand: Operand, bits: u64| {
            let bits = bits & function.type_of(operand).mask();
            if let Some(value) = operand.value().filter(|value| bits & !demanded[value.index()] != 0) {
                demanded[value.index()] |= bits;
                grown.push(value);
            }
        };
    for block in &function.blocks {
        for inst in block.insts.iter().filter(|inst| inst.op.has_effect()) {
            for (index, &arg) in inst.args.iter().enumerate() {
                let bits = match inst.op {
                    Op::Store(access) if index >= access.address.operand_count() => {
                        Type::of_bytes(access.element_bytes).mask()
                    }
                    _ => u64::MAX,
                };
                demand(&mut demanded, &mut grown, arg, bits);
            }
        }
        block.terminator.own_operands().iter().for_each(|&arg| demand(&mut demanded, &mut grown, arg, u64::MAX));
    }
    while let Some(value) = grown.pop() {
        let read = demanded[value.index()];
        incoming[value.index()].iter().for_each(|&arg| demand(&mut demanded, &mut grown, arg, read));
        let Some(inst) = definitions[value.index()] else { continue };
        for (index, &arg) in inst.args.iter().enumerate() {
            demand(&mut demanded, &mut grown, arg, demanded_of_arg(inst, index, read, function.type_of(arg)));
        }
    }
    demanded
}

/// The bits of an operand of type `ty` that the bits `read` of the result depend on.
fn demanded_of_arg(inst: &Inst, index: usize, read: u64, ty: Type) -> u64 {
    let constant = inst.args.get(1).and_then(|arg| arg.constant()).filter(|_| index == 0);
    // Bits above a field are copies of its sign, or zeros.
    let of_field = |width: u32, sign: Sign| {
        let field = u64::MAX >> (64 - width);
        read & field | u64::from(sign == Sign::Signed && read > field) << (width - 1)
    };
    match (inst.op, constant.map(|bits| bits as u32 % ty.bits())) {
        (Op::Shl | Op::Shr(_) | Op::RotateLeft, _) if index == 1 => u64::from(ty.bits()) - 1,
        (Op::Shl, Some(amount)) => read >> amount,
        (Op::Shr(sign), Some(amount)) => of_field(ty.bits() - amount, sign) << amount,
        // `Mul` is left out, since a masked operand makes it cheaper.
        (Op::Add | Op::Sub | Op::Shl, _) => and_below(read),
        (Op::And, _) => read & constant.unwrap_or(u64::MAX),
        (Op::Or, _) => read & !constant.unwrap_or(0),
        (Op::Xor | Op::Truncate, _) => read,
        (Op::Select, _) if index > 0 => read,
        (Op::Extend(sign), _) => of_field(ty.bits(), sign),
        (Op::Extract { offset, bytes, sign }, _) => of_field(8 * u32::from(bytes), sign) << (8 * offset),
        _ => u64::MAX,
    }
}
