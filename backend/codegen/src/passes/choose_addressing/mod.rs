//! Needs any valid unit. Leaves no `Address::Pointer` and no `AddressOf`; pointers remain as plain 64-bit values.
//!
//! A pointer that is traced to one surface gets a 32-bit twin, its offset, which follows it through arithmetic, selects
//! and block parameters. Accesses use the twin, so the pointer itself usually dies. Tracing is only an optimisation:
//! every other pointer is used by its bits.

mod origin;
mod untraced;

use crate::Compilation;
use crate::ir::*;
use cruller_abi::{ArgKind, Half, LaunchValue, Surface};
use origin::{Memory, Origin, Origins};
use untraced::Untraced;

pub fn run(unit: &mut Unit, cx: &Compilation) {
    let has_local_arg = unit.signature.args.iter().any(|arg| matches!(arg.kind, ArgKind::Local { .. }));
    let untraced = Untraced {
        pointers_are_addresses: cx.device.pointers_are_addresses(),
        has_local: unit.local_bytes > 0 || has_local_arg,
        has_private: unit.private_bytes > 0,
    };
    // Callers come first, so all of a function's calls are seen before it.
    let mut params: Vec<_> = unit.functions.iter().map(|callee| vec![Origin::UNSEEN; callee.params().len()]).collect();
    for (index, function) in unit.functions.iter_mut().enumerate() {
        function.sort_blocks();
        let origins = Origins::new(function, &params[index], !cx.debug.untraced);
        for inst in function.insts() {
            let Op::Call(callee) = inst.op else { continue };
            for (param, &arg) in params[callee.index()].iter_mut().zip(&inst.args) {
                if function.type_of(arg) == Type::Ptr {
                    *param = param.join(origins.get(arg));
                }
            }
        }
        let addressing = Addressing::new(function, origins, untraced);
        addressing.pass_offsets(function);
        function.rewrite(|builder, inst| addressing.lower(builder, inst));
        addressing.compute_param_offsets(function);
    }
}

struct Addressing {
    origins: Origins,
    /// The twin of each pointer that is traced to a surface.
    offsets: Vec<Option<Value>>,
    untraced: Untraced,
}

impl Addressing {
    fn new(function: &mut Function, origins: Origins, untraced: Untraced) -> Self {
        let is_traced = |value: u32| matches!(origins.get(Value(value).into()).memory, Memory::Surface(_));
        let values = 0..function.types.len() as u32;
        let offsets = values.map(|value| is_traced(value).then(|| function.new_value(Type::I32))).collect();
        Self { origins, offsets, untraced }
    }

    /// What flows into a traced pointer is traced, or points to nothing.
    fn offset(&self, pointer: Operand) -> Operand {
        pointer.value().and_then(|value| self.offsets[value.index()]).map_or(Operand::Undef(Type::I32), Operand::from)
    }

    fn pass_offsets(&self, function: &mut Function) {
        let params: Vec<_> = function.blocks.iter().map(|block| block.params.clone()).collect();
        for (index, block) in function.blocks.iter_mut().enumerate() {
            if index > 0 {
                block.params.extend(params[index].iter().filter_map(|param| self.offsets[param.index()]));
            }
            for edge in block.terminator.edges_mut() {
                for (position, param) in params[edge.target.index()].iter().enumerate() {
                    edge.args.extend(self.offsets[param.index()].map(|_| self.offset(edge.args[position])));
                }
            }
        }
    }

    /// A subroutine receives whole pointers, and measures the traced ones from their surfaces.
    fn compute_param_offsets(&self, function: &mut Function) {
        let body = std::mem::take(&mut function.blocks[0].insts);
        let mut builder = Builder::new(function, BlockId::ENTRY);
        for param in builder.function.params().to_vec() {
            if let Memory::Surface(surface) = self.origins.get(param.into()).memory {
                let low = builder.convert(param.into(), Type::I32);
                let start = builder.op(Op::Launch(LaunchValue::Pointer { surface, half: Half::Low }), &[]);
                builder.keep(Inst::new(Op::Sub, &[low, start], self.offsets[param.index()].as_slice()));
            }
        }
        function.blocks[0].insts.extend(body);
    }

    fn lower(&self, builder: &mut Builder, inst: Inst) {
        if let Some(Access { address: Address::Pointer(space), .. }) = inst.op.access() {
            return self.lower_access(builder, &inst, space);
        }
        if let Some(twin) = inst.results.first().and_then(|result| self.offsets[result.index()]) {
            let offset = match (inst.op, &inst.args[..]) {
                (Op::PtrAdd, &[pointer, bytes]) => {
                    let bytes = builder.convert(bytes, Type::I32);
                    builder.op(Op::Add, &[self.offset(pointer), bytes])
                }
                (Op::Select, &[condition, a, b]) => {
                    builder.op(Op::Select, &[condition, self.offset(a), self.offset(b)])
                }
                _ => Operand::i32(0),
            };
            builder.replace(twin, offset);
        }
        let replacement = match (inst.op, &inst.args[..]) {
            (Op::AddressOf(surface), _) => Some(address_of(builder, surface)),
            (Op::Compare(relation, _), &[a, b]) if builder.type_of(a) == Type::Ptr => {
                self.compare_offsets(builder, relation, a, b)
            }
            _ => None,
        };
        match replacement {
            Some(replacement) => builder.replace(inst.results[0], replacement),
            None => builder.keep(inst),
        }
    }

    /// Pointers into one object are compared by their offsets, so that a loop over an array needs no 64-bit counter.
    /// Offsets in a surface can reach 2^31, which leaves no safe way to order one that lies before the start.
    fn compare_offsets(&self, builder: &mut Builder, relation: Relation, a: Operand, b: Operand) -> Option<Operand> {
        let origin = self.origins.get(a).join(self.origins.get(b));
        let offsets = match origin.memory {
            _ if origin.may_be_null => return None,
            Memory::Surface(_) if matches!(relation, Relation::Eq | Relation::Ne) => [a, b].map(|it| self.offset(it)),
            Memory::Local | Memory::Private => [a, b].map(|pointer| builder.convert(pointer, Type::I32)),
            _ => return None,
        };
        Some(builder.op(Op::Compare(relation, Sign::Signed), &offsets))
    }

    fn lower_access(&self, builder: &mut Builder, inst: &Inst, space: Space) {
        let pointer = inst.args[0];
        let results = match (space, self.origins.get(pointer).memory) {
            (Space::Local, _) | (Space::Generic, Memory::Local) => {
                untraced::by_low_dword(builder, inst, Address::Local)
            }
            (Space::Private, _) | (Space::Generic, Memory::Private) if !matches!(inst.op, Op::Atomic(..)) => {
                untraced::by_low_dword(builder, inst, Address::Private)
            }
            // Only messages with 64-bit addresses have 64-bit atomics.
            (_, Memory::Surface(surface)) if !inst.op.is_wide_atomic() => {
                access_at(builder, inst, Address::Surface(surface), &[self.offset(pointer)])
            }
            (Space::Generic, Memory::Any | Memory::Nothing) => self.untraced.generic(builder, inst),
            _ => self.untraced.global(builder, inst),
        };
        inst.results.iter().zip(results).for_each(|(&old, new)| builder.replace(old, new));
    }
}

fn address_of(builder: &mut Builder, surface: Surface) -> Operand {
    let [low, high] = [Half::Low, Half::High].map(|half| {
        let dword = builder.op(Op::Launch(LaunchValue::Pointer { surface, half }), &[]);
        builder.convert(dword, Type::I64)
    });
    let high = builder.op_const(Op::Shl, high, 32);
    let bits = builder.op(Op::Or, &[low, high]);
    builder.convert(bits, Type::Ptr)
}

/// Appends a copy of an access through a pointer, with another address.
fn access_at(builder: &mut Builder, inst: &Inst, address: Address, operands: &[Operand]) -> Vec<Operand> {
    let types = builder.function.types_of(&inst.results);
    let op = inst.op.with_access(|access| Access { address, ..access });
    builder.with_results(op, &[operands, &inst.args[1..]].concat(), &types)
}
