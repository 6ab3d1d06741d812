//! Accesses that go by the bits of their pointer. Each function appends a copy of the access and returns its results.

use super::access_at;
use crate::ir::*;
use cruller_abi::pointer::{LOCAL_TAG, PRIVATE_TAG};

#[derive(Clone, Copy)]
pub struct Untraced {
    pub pointers_are_addresses: bool,
    pub has_local: bool,
    pub has_private: bool,
}

pub fn by_low_dword(builder: &mut Builder, inst: &Inst, address: Address) -> Vec<Operand> {
    let offset = builder.convert(inst.args[0], Type::I32);
    access_at(builder, inst, address, &[offset])
}

fn high_dword(builder: &mut Builder, pointer: Operand) -> Operand {
    let bits = builder.convert(pointer, Type::I64);
    let high = builder.op_const(Op::Shr(Sign::Unsigned), bits, 32);
    builder.convert(high, Type::I32)
}

impl Untraced {
    /// Branches on the tag of each space that the kernel has.
    pub fn generic(self, builder: &mut Builder, inst: &Inst) -> Vec<Operand> {
        let (tag, address, others) = if self.has_local {
            (LOCAL_TAG, Address::Local, Self { has_local: false, ..self })
        } else if self.has_private && !matches!(inst.op, Op::Atomic(..)) {
            (PRIVATE_TAG, Address::Private, Self { has_private: false, ..self })
        } else {
            return self.global(builder, inst);
        };
        let high = high_dword(builder, inst.args[0]);
        let is_tagged = builder.op_const(Op::EQUAL, high, tag.into());
        builder.if_else(is_tagged, |builder, is_tagged| {
            if is_tagged { by_low_dword(builder, inst, address) } else { others.generic(builder, inst) }
        })
    }

    pub fn global(self, builder: &mut Builder, inst: &Inst) -> Vec<Operand> {
        let (low, high) = (builder.convert(inst.args[0], Type::I32), high_dword(builder, inst.args[0]));
        if self.pointers_are_addresses {
            return access_at(builder, inst, Address::Flat, &[low, high]);
        }
        let types = builder.function.types_of(&inst.results);
        builder.for_each_distinct(high, &types, |builder, slot| access_at(builder, inst, Address::Slot, &[slot, low]))
    }
}
