//! Removes the masks and extensions that change only bits which nothing reads.
//!
//! It alters those bits of other values too, so it uses no known bits and none may be kept across it.

use crate::ir::*;

/// After these, back edges demand everything.
const MAX_SWEEPS: u32 = 3;

/// Needs sorted blocks.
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

/// Sweeps backwards over sorted blocks, again while a back edge has more to pass on.
fn demanded_bits(function: &Function) -> Vec<u64> {
    let mut demanded = vec![0; function.types.len()];
    let demand = |demanded: &mut [u64], operand: Operand, bits: u64| {
        if let Some(value) = operand.value() {
            demanded[value.index()] |= bits & function.types[value.index()].mask();
        }
    };
    for sweep in 0.. {
        // What each back edge assumed of its parameter.
        let mut assumed = Vec::new();
        for (id, block) in function.block_ids().rev().map(|id| (id, &function[id])) {
            block.terminator.own_operands().iter().for_each(|&arg| demand(&mut demanded, arg, u64::MAX));
            for edge in block.terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let is_back = edge.target <= id;
                    let read = if is_back && sweep == MAX_SWEEPS { u64::MAX } else { demanded[param.index()] };
                    assumed.extend(is_back.then_some((param, read)));
                    demand(&mut demanded, arg, read);
                }
            }
            for inst in block.insts.iter().rev() {
                let read = inst.results.iter().fold(0, |read, result| read | demanded[result.index()]);
                for (index, &arg) in inst.args.iter().enumerate().filter(|_| read != 0 || inst.op.has_effect()) {
                    demand(&mut demanded, arg, demanded_of_arg(inst, index, read, function.type_of(arg)));
                }
            }
        }
        if assumed.iter().all(|&(param, read)| demanded[param.index()] & !read == 0) {
            break;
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
        (Op::Store(access), _) if index >= access.address.operand_count() => {
            Type::of_bytes(access.element_bytes).mask()
        }
        (Op::Extend(sign), _) => of_field(ty.bits(), sign),
        (Op::Extract { offset, bytes, sign }, _) => of_field(8 * u32::from(bytes), sign) << (8 * offset),
        _ => u64::MAX,
    }
}
