//! Needs `choose-addressing`. Leaves no 64-bit atomic on local memory, for which the hardware has no message.
//!
//! Each becomes a load and a store under a lock, a dword of local memory that the kernel clears as it starts. This
//! cannot be library code: LLVM would move the locked part out of the loop that waits for the lock, where the lane
//! that holds it would in turn wait for the other lanes of its thread.

use crate::Compilation;
use crate::ir::*;
use cruller_notes::SiteId;

const FENCE: Op = Op::Fence { local: true, global: false };
const LOCK: Access = Access { address: Address::Local, element_bytes: 4, align: 4, volatile: true, block: false };
const FREE: Operand = Operand::i32(0);
const HELD: Operand = Operand::i32(1);

fn needs_lock(inst: &Inst) -> bool {
    matches!(inst.op, Op::Atomic(_, Access { address: Address::Local, element_bytes: 8, .. }))
}

pub fn run(unit: &mut Unit, _: &Compilation) {
    if !unit.functions.iter().flat_map(Function::insts).any(needs_lock) {
        return;
    }
    let offset = unit.local_bytes.next_multiple_of(4);
    unit.local_bytes = offset + 4;
    let lock = Operand::i32(offset);
    for function in &mut unit.functions {
        function.rewrite(|builder, inst| match inst.op {
            Op::Atomic(operation, access) if needs_lock(&inst) => {
                // Under the lock nothing races, and it is no variable of the source.
                builder.function.site = SiteId::INTERNAL;
                let old = locked(builder, lock, |builder| update(builder, operation, access, &inst.args));
                builder.replace(inst.results[0], old);
            }
            _ => builder.keep(inst),
        });
    }
    let opening = [(Op::Store(LOCK), &[lock, FREE][..]), (FENCE, &[]), (Op::Barrier, &[])];
    unit.functions[0].blocks[0]
        .insts
        .splice(..0, opening.map(|(op, args)| Inst { site: SiteId::INTERNAL, ..Inst::new(op, args, &[]) }));
}

/// In each turn at most one lane gets the lock, and it gives the lock back before the others try again.
fn locked(builder: &mut Builder, lock: Operand, mut action: impl FnMut(&mut Builder) -> Operand) -> Operand {
    let [turn, exit] = [(); 2].map(|()| builder.function.new_block());
    builder.end_block(Terminator::Jump(Edge::to(turn)), turn);
    let before = builder.typed(Op::Atomic(AtomicOp::Exchange, LOCK), &[lock, HELD], Type::I32);
    let holds = builder.op(Op::EQUAL, &[before, FREE]);
    let args = builder.if_else(holds, |builder, holds| {
        if !holds {
            return vec![Operand::Undef(Type::I64)];
        }
        builder.keep(Inst::new(FENCE, &[], &[]));
        let result = action(builder);
        builder.keep(Inst::new(FENCE, &[], &[]));
        builder.typed(Op::Atomic(AtomicOp::Exchange, LOCK), &[lock, FREE], Type::I32);
        vec![result]
    });
    builder.end_block(Terminator::Branch(holds, [Edge { target: exit, args }, Edge::to(turn)]), exit);
    builder.add_params(exit, [Type::I64])[0]
}

/// Gives the old value.
fn update(builder: &mut Builder, operation: AtomicOp, access: Access, args: &[Operand]) -> Operand {
    let (offset, operand, access) = (args[0], args[1], Access { volatile: true, ..access });
    let old = builder.typed(Op::Load(access), &[offset], Type::I64);
    let new = match operation.arithmetic() {
        Some(op) => builder.op(op, &[old, operand]),
        None if operation == AtomicOp::Exchange => operand,
        None => {
            let is_expected = builder.op(Op::EQUAL, &[old, operand]);
            builder.op(Op::Select, &[is_expected, args[2], old])
        }
    };
    builder.keep(Inst::new(Op::Store(access), &[offset, new], &[]));
    old
}
