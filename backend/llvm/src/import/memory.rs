//! Loads, stores and atomics. A run of like members stays one access, however long; the back end cuts it to messages.

use super::function::{Importer, Parts};
use super::{layout, unsupported};
use crate::llvm::{self, AtomicKind, Opcode, Value};
use crate::primitive::Primitive;
use cruller_codegen::ir::Sign::{Signed, Unsigned};
use cruller_codegen::ir::{Access, Address, AtomicOp, Op, Operand, Relation, Space, Type};
use smallvec::smallvec;

/// A stretch of a value in memory.
enum Stretch {
    /// Consecutive scalars.
    Run { ty: Type, count: usize },
    /// One integer that is a `bool` or of an odd width. Memory holds its whole dwords, then its last bytes.
    Odd { bits: u32 },
}

/// The memory that a load, a store or an atomic names.
struct Place {
    pointer: Operand,
    access: Access,
}

impl<'c> Importer<'_, '_, 'c> {
    fn place(&mut self, inst: Value<'c>, pointer: Value<'c>) -> Result<Place, String> {
        let address = Address::Pointer(narrowest_space(pointer)?);
        let align = inst.alignment().min(128) as u8;
        // An atomic access must reach memory each time, as a volatile one must.
        let volatile = inst.is(Opcode::LLVMAtomicCmpXchg) || inst.is_volatile() || inst.is_atomic_access();
        Ok(Place {
            pointer: self.scalar(pointer)?,
            access: Access { address, element_bytes: 4, align, volatile, block: false },
        })
    }

    fn within(&mut self, place: &Place, offset: u64, element: Type) -> (Operand, Access) {
        let align = 1 << (u64::from(place.access.align) | offset).trailing_zeros();
        let element_bytes = (element.bits() / 8) as u8;
        (self.offset(place.pointer, offset), Access { element_bytes, align, ..place.access })
    }

    fn stretches(&self, whole: llvm::Type<'c>) -> Result<Vec<(u64, Stretch)>, String> {
        if whole.lanes().is_some() && whole.scalar().int_bits().is_some_and(|bits| !matches!(bits, 8 | 16 | 32 | 64)) {
            return Err(format!("{whole} in memory is not supported"));
        }
        let mut stretches = Vec::new();
        for (offset, leaf) in self.module.leaves(whole) {
            match (layout::native(leaf).filter(|&ty| ty != Type::Bool), stretches.last_mut()) {
                (Some(next), Some((start, Stretch::Run { ty, count })))
                    if next == *ty && offset == *start + *count as u64 * u64::from(next.bits() / 8) =>
                {
                    *count += 1;
                }
                (Some(ty), _) => stretches.push((offset, Stretch::Run { ty, count: 1 })),
                (None, _) if layout::scalars(leaf)?.is_empty() => {}
                (None, _) => stretches.push((offset, Stretch::Odd { bits: self.module.bits_of(leaf) as u32 })),
            }
        }
        Ok(stretches)
    }

    fn load_run(&mut self, place: &Place, offset: u64, ty: Type, count: usize) -> Parts {
        if count == 0 {
            return Parts::new();
        }
        let (pointer, access) = self.within(place, offset, ty);
        self.emit_many(Op::Load(access), &[pointer], &vec![ty; count])
    }

    fn store_run(&mut self, place: &Place, offset: u64, elements: &[Operand]) {
        // The fourth element of a three-element vector is undefined.
        let Some(last) = elements.iter().rposition(|element| !matches!(element, Operand::Undef(_))) else { return };
        let (pointer, access) = self.within(place, offset, self.target.type_of(elements[0]));
        self.emit_many(Op::Store(access), &[&[pointer], &elements[..=last]].concat(), &[]);
    }

    pub fn load(&mut self, inst: Value<'c>) -> Result<Parts, String> {
        let place = self.place(inst, inst.operand(0))?;
        let mut parts = Parts::new();
        for (offset, stretch) in self.stretches(inst.ty())? {
            match stretch {
                Stretch::Run { ty, count } => parts.extend(self.load_run(&place, offset, ty, count)),
                Stretch::Odd { bits } => {
                    let (dwords, bytes) = dwords_and_bytes(bits);
                    let mut limbs = self.load_run(&place, offset, Type::I32, dwords);
                    let mut last = Operand::i32(0);
                    for (index, byte) in (0..).zip(self.load_run(&place, offset + 4 * dwords as u64, Type::I8, bytes)) {
                        let byte = self.resize_scalar(byte, Type::I32, Unsigned);
                        let raised = self.shift_limb(Op::Shl, byte, 8 * index);
                        last = self.apply(Op::Or, &[last, raised]);
                    }
                    limbs.push(last);
                    parts.extend(self.join_limbs(&limbs, bits));
                }
            }
        }
        Ok(parts)
    }

    pub fn store(&mut self, inst: Value<'c>) -> Result<(), String> {
        let place = self.place(inst, inst.operand(1))?;
        let parts = self.parts(inst.operand(0))?;
        let mut rest = &parts[..];
        let mut take = |count| rest.split_off(..count).expect("the stretches cover the value");
        for (offset, stretch) in self.stretches(inst.operand(0).ty())? {
            match stretch {
                Stretch::Run { count, .. } => self.store_run(&place, offset, take(count)),
                Stretch::Odd { bits } => {
                    let (dwords, bytes) = dwords_and_bytes(bits);
                    let limbs = self.split_into_limbs(take(bits.div_ceil(32) as usize), bits, Unsigned);
                    self.store_run(&place, offset, &limbs[..dwords]);
                    let byte = |index| {
                        let lowered = self.shift_limb(Op::Shr(Unsigned), limbs[dwords], 8 * index);
                        self.resize_scalar(lowered, Type::I8, Unsigned)
                    };
                    let bytes: Parts = (0..bytes as u32).map(byte).collect();
                    self.store_run(&place, offset + 4 * dwords as u64, &bytes);
                }
            }
        }
        Ok(())
    }

    pub fn atomic(&mut self, inst: Value<'c>) -> Result<Parts, String> {
        use AtomicKind::*;
        let Some(bits @ (32 | 64)) = inst.operand(1).ty().int_bits() else {
            return Err(format!("atomics on {} are not supported", inst.operand(1).ty()));
        };
        let Place { pointer, access } = self.place(inst, inst.operand(0))?;
        let access = Access { element_bytes: (bits / 8) as u8, ..access };
        let operand = self.scalar(inst.operand(1))?;
        if inst.is(Opcode::LLVMAtomicCmpXchg) {
            let new = self.scalar(inst.operand(2))?;
            let old = self.apply(Op::Atomic(AtomicOp::CompareExchange, access), &[pointer, operand, new]);
            return Ok(smallvec![old, self.emit(Op::Compare(Relation::Eq, Unsigned), &[old, operand], Type::Bool)]);
        }
        let operation = match inst.atomic_kind() {
            LLVMAtomicRMWBinOpXchg => AtomicOp::Exchange,
            LLVMAtomicRMWBinOpAdd => AtomicOp::Add,
            LLVMAtomicRMWBinOpSub => AtomicOp::Sub,
            LLVMAtomicRMWBinOpAnd => AtomicOp::And,
            LLVMAtomicRMWBinOpOr => AtomicOp::Or,
            LLVMAtomicRMWBinOpXor => AtomicOp::Xor,
            LLVMAtomicRMWBinOpMin => AtomicOp::Min(Signed),
            LLVMAtomicRMWBinOpMax => AtomicOp::Max(Signed),
            LLVMAtomicRMWBinOpUMin => AtomicOp::Min(Unsigned),
            LLVMAtomicRMWBinOpUMax => AtomicOp::Max(Unsigned),
            _ => return unsupported(inst),
        };
        Ok(smallvec![self.apply(Op::Atomic(operation, access), &[pointer, operand])])
    }
}

/// A generic pointer that was cast from a named address space still points into it. The library casts most pointers so.
fn narrowest_space(mut pointer: Value) -> Result<Space, String> {
    loop {
        let space = layout::space(pointer.ty())?;
        let is_derived = matches!(pointer.opcode(), Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr))
            || matches!(Primitive::called_by(pointer), Some(Primitive::Plain(Op::PtrAdd)));
        if space != Space::Generic || !is_derived {
            return Ok(space);
        }
        pointer = pointer.operand(0);
    }
}

fn dwords_and_bytes(bits: u32) -> (usize, usize) {
    let bytes = bits.div_ceil(8) as usize;
    (bytes / 4, bytes % 4)
}
