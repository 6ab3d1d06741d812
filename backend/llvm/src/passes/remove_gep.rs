//! Turns `getelementptr` into arithmetic on bytes: `gpu.ptr_add`, which keeps the pointer that it came from in sight.
//!
//! The constant part of an address is drawn out of the indices and of earlier steps, and is added last. `p[i]` and
//! `p[i + 1]` then share all but that addition, and the back end can merge them.

use crate::llvm::{Builder, Function, Module, Opcode, TypeKind, Value, block_instructions, blocks_in_order};
use crate::primitive::{self, Primitive};
use cruller_codegen::ir::Op;
use rustc_hash::FxHashMap;

/// What a `getelementptr` adds to its pointer.
pub struct Offset<'c> {
    pub constant: i64,
    /// Each index that is not a constant, and the bytes that it steps by.
    pub scaled: Vec<(Value<'c>, i64)>,
}

impl<'c> Offset<'c> {
    pub fn of(module: &Module<'c>, gep: Value<'c>) -> Self {
        let mut offset = Self { constant: 0, scaled: Vec::new() };
        let mut ty = gep.indexed_type();
        for position in 1..gep.operand_count() {
            let index = gep.operand(position);
            if position > 1 && ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = index.unsigned().expect("a field's index is constant");
                offset.constant = offset.constant.wrapping_add(module.offset_of(ty, field) as i64);
                ty = ty.member(field);
                continue;
            }
            if position > 1 {
                ty = ty.member(0);
            }
            let stride = module.size_of(ty) as i64;
            match index.signed() {
                Some(index) => offset.constant = offset.constant.wrapping_add(index.wrapping_mul(stride)),
                None => offset.scaled.push((index, stride)),
            }
        }
        offset
    }
}

pub fn run(module: &Module) -> Result<(), String> {
    for function in module.definitions() {
        let mut remover = Remover { builder: Builder::new(module), function, split: FxHashMap::default() };
        let insts: Vec<_> = blocks_in_order(function).into_iter().flat_map(block_instructions).collect();
        for inst in insts {
            if inst.is(Opcode::LLVMGetElementPtr) {
                if inst.ty().lanes().is_some() {
                    return Err("vectors of pointers are not supported".to_owned());
                }
                let address = remover.address(inst, inst);
                inst.replace_and_erase(address);
            } else {
                remover.replace_constant_geps(inst);
            }
        }
    }
    module.run("function(dce)");
    Ok(())
}

/// How an integer is widened to 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extension {
    Signed,
    Unsigned,
}

/// An `i64`, if there is a variable part, plus a constant.
type Sum<'c> = (Option<Value<'c>>, i64);

struct Remover<'m, 'c> {
    builder: Builder<'m, 'c>,
    function: Function<'c>,
    split: FxHashMap<(Value<'c>, Extension), Sum<'c>>,
}

impl<'c> Remover<'_, 'c> {
    fn replace_constant_geps(&mut self, inst: Value<'c>) {
        for index in 0..inst.operand_count() {
            let operand = inst.operand(index);
            // A phi must take one value from each predecessor; the importer reads its constants as they are.
            if operand.is(Opcode::LLVMGetElementPtr) && !operand.is_instruction() && !inst.is(Opcode::LLVMPHI) {
                inst.set_operand(index, self.address(operand, inst));
            }
        }
    }

    fn address(&mut self, gep: Value<'c>, before: Value<'c>) -> Value<'c> {
        let (base, constant) = self.base_and_constant(gep, before);
        self.builder.before(before);
        if constant == 0 { base } else { self.ptr_add(base, self.builder.i64(constant)) }
    }

    fn base_and_constant(&mut self, pointer: Value<'c>, before: Value<'c>) -> (Value<'c>, i64) {
        if matches!(Primitive::called_by(pointer), Some(Primitive::Plain(Op::PtrAdd)))
            && let Some(constant) = pointer.operand(1).signed()
        {
            return (pointer.operand(0), constant);
        }
        if !pointer.is(Opcode::LLVMGetElementPtr) {
            return (pointer, 0);
        }
        let (mut base, mut constant) = self.base_and_constant(pointer.operand(0), before);
        let offset = Offset::of(self.builder.module(), pointer);
        constant = constant.wrapping_add(offset.constant);
        for (index, stride) in offset.scaled {
            let sum = self.split(index, Extension::Signed);
            self.builder.before(before);
            let (variable, bytes) = self.scale(sum, stride);
            constant = constant.wrapping_add(bytes);
            base = variable.map_or(base, |variable| self.ptr_add(base, variable));
        }
        (base, constant)
    }

    fn ptr_add(&self, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        let space = pointer.ty().address_space().expect("a pointer");
        primitive::call(&self.builder, &format!("ptr_add.p{space}"), pointer.ty(), &[pointer, bytes])
    }

    fn scale(&self, (variable, constant): Sum<'c>, factor: i64) -> Sum<'c> {
        let builder = &self.builder;
        let scaled = variable.map(|variable| match factor {
            1 => variable,
            _ if factor.count_ones() == 1 => builder.shl(variable, builder.i64(factor.trailing_zeros().into())),
            _ => builder.mul(variable, builder.i64(factor)),
        });
        (scaled, constant.wrapping_mul(factor))
    }

    /// The widened value as a sum. What is built stands just after the value's definition, so all its users share it.
    fn split(&mut self, value: Value<'c>, extension: Extension) -> Sum<'c> {
        if let Some(signed) = value.signed() {
            let unsigned = value.unsigned().expect("a constant") as i64;
            return (None, if extension == Extension::Signed { signed } else { unsigned });
        }
        if let Some(&known) = self.split.get(&(value, extension)) {
            return known;
        }
        let sum = self.draw_out_constant(value, extension).unwrap_or_else(|| {
            self.after_definition(value);
            (Some(self.builder.resize(value, 64, extension == Extension::Signed)), 0)
        });
        self.split.insert((value, extension), sum);
        sum
    }

    /// None where there is no constant to find, or where widening does not distribute over the operation.
    fn draw_out_constant(&mut self, value: Value<'c>, extension: Extension) -> Option<Sum<'c>> {
        use Opcode::*;
        let bits = value.ty().int_bits().filter(|&bits| bits <= 64 && value.is_instruction())?;
        let distributes = || match extension {
            _ if bits == 64 => true,
            Extension::Signed => value.never_wraps_signed(),
            Extension::Unsigned => value.never_wraps_unsigned(),
        };
        let has_constant = |sum: &Sum| sum.1 != 0;
        match value.opcode()? {
            LLVMSExt if bits == 64 || extension == Extension::Signed => {
                Some(self.split(value.operand(0), Extension::Signed)).filter(has_constant)
            }
            LLVMZExt => {
                let unsigned = Some(self.split(value.operand(0), Extension::Unsigned)).filter(has_constant);
                let signed = || value.is_non_negative().then(|| self.split(value.operand(0), Extension::Signed));
                unsigned.or_else(signed).filter(has_constant)
            }
            LLVMOr if value.is_disjoint() => self.add(value, LLVMAdd, extension),
            opcode @ (LLVMAdd | LLVMSub) if distributes() => self.add(value, opcode, extension),
            opcode @ (LLVMMul | LLVMShl) if distributes() => {
                value.operand(1).signed()?;
                let (_, by) = self.split(value.operand(1), extension);
                let factor = if opcode == LLVMMul { by } else { 1_i64.checked_shl(by.try_into().ok()?)? };
                let sum = Some(self.split(value.operand(0), extension)).filter(has_constant)?;
                self.after_definition(value);
                Some(self.scale(sum, factor))
            }
            _ => None,
        }
    }

    fn add(&mut self, value: Value<'c>, opcode: Opcode, extension: Extension) -> Option<Sum<'c>> {
        let [(a, a_constant), (b, b_constant)] = [0, 1].map(|index| self.split(value.operand(index), extension));
        let adds = opcode == Opcode::LLVMAdd;
        let constant = if adds { a_constant.wrapping_add(b_constant) } else { a_constant.wrapping_sub(b_constant) };
        if constant == 0 {
            return None;
        }
        self.after_definition(value);
        let variable = match (a, b) {
            (_, None) => a,
            (None, _) if adds => b,
            (_, Some(b)) => Some(self.builder.binary(opcode, a.unwrap_or(self.builder.i64(0)), b)),
        };
        Some((variable, constant))
    }

    fn after_definition(&self, value: Value<'c>) {
        if !value.is_instruction() {
            return self.builder.at_entry(self.function);
        }
        let mut following = std::iter::successors(value.next_instruction(), |inst| inst.next_instruction());
        self.builder.before(following.find(|inst| !inst.is(Opcode::LLVMPHI)).expect("a terminator follows"));
    }
}
