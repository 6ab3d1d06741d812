//! Needs `choose-addressing` and `split-int64`. Leaves only legal accesses, and as few as the alignment allows.
//!
//! The importer and `merge-load-store` describe an access by its elements, and the hardware has messages for aligned
//! dwords and for single bytes, words and dwords. So elements are packed into those pieces, or cut up among them.

use crate::Compilation;
use crate::analysis::ValueFacts;
use crate::ir::*;
use cruller_notes::{KernelNotes, SiteId};

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        let facts = ValueFacts::new(function, &unit.signature);
        function.rewrite(|builder, inst| match inst.op {
            op if op.access().is_some_and(|access| access.block) => builder.keep(inst),
            Op::Load(access) => split_load(builder, &inst, realigned(access, &inst, &facts), &mut unit.notes),
            Op::Store(access) => split_store(builder, &inst, realigned(access, &inst, &facts), &mut unit.notes),
            _ => builder.keep(inst),
        });
    }
}

/// The known bits of the address may promise more than the source did.
fn realigned(access: Access, inst: &Inst, facts: &ValueFacts) -> Access {
    let low_dword = inst.args[usize::from(access.address == Address::Slot)];
    Access { align: access.align.max(1 << facts.get(low_dword).trailing_zeros().min(2)), ..access }
}

/// A legal access, `start` bytes into the original.
struct Piece {
    start: usize,
    access: Access,
    count: usize,
}

impl Piece {
    fn site(&self, whole: &Inst, notes: &mut Option<KernelNotes>) -> SiteId {
        let end = self.start + self.count * usize::from(self.access.element_bytes);
        notes.as_mut().map_or(whole.site, |notes| notes.sites.cut(whole.site, self.start as u32..end as u32))
    }
}

fn pieces(access: Access, elements: usize) -> Vec<Piece> {
    let total = elements * usize::from(access.element_bytes);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < total {
        let align = access.align_at(start as i32);
        let size = 1 << (total - start).min(4).ilog2();
        let (element_bytes, count) = match access.address {
            Address::Private => (align.min(size), 1),
            _ if size == 4 && align >= 4 => (4, ((total - start) / 4).min(4)),
            _ => (size, 1),
        };
        pieces.push(Piece { start, access: Access { element_bytes, align, ..access }, count });
        start += usize::from(element_bytes) * count;
    }
    pieces
}

/// Consecutive bytes of memory, held in the low bytes of operands.
#[derive(Default)]
struct Bytes {
    /// Each operand with the offset and the number of its bytes. A part is aligned to its size.
    parts: Vec<(Operand, usize, usize)>,
}

impl Bytes {
    /// The bytes as a value of type `ty`. If that is larger than they are, the rest of it is junk.
    fn read(&self, builder: &mut Builder, start: usize, size: usize, ty: Type) -> Operand {
        let first = self.parts.partition_point(|&(_, offset, bytes)| offset + bytes <= start);
        let overlapping = self.parts[first..].iter().take_while(|&&(_, offset, _)| offset < start + size);
        let mut whole = None;
        for &(operand, offset, bytes) in overlapping {
            if (offset, bytes) == (start, size) {
                return builder.convert(operand, ty);
            }
            let dword = builder.convert(operand, Type::I32);
            let extract = |offset: usize, bytes: usize| Op::Extract {
                offset: offset as u8,
                bytes: bytes as u8,
                sign: Sign::Unsigned,
            };
            let part = if bytes > size {
                builder.op(extract(start - offset, size), &[dword])
            } else {
                let clean = builder.op(extract(0, bytes), &[dword]);
                builder.op_const(Op::Shl, clean, 8 * (offset - start) as u64)
            };
            whole = Some(whole.map_or(part, |lower| builder.op(Op::Or, &[lower, part])));
        }
        builder.convert(whole.expect("the parts cover the access"), ty)
    }
}

fn split_load(builder: &mut Builder, inst: &Inst, access: Access, notes: &mut Option<KernelNotes>) {
    let element_bytes = usize::from(access.element_bytes);
    let mut loaded = Bytes::default();
    for piece in pieces(access, inst.results.len()) {
        builder.function.site = piece.site(inst, notes);
        let size = usize::from(piece.access.element_bytes);
        let offsets = (0..piece.count).map(|index| piece.start + index * size);
        let is_whole_dword = size == 4 && element_bytes == 4;
        let ty = |offset: usize| if is_whole_dword { builder.type_of(inst.results[offset / 4]) } else { Type::I32 };
        let types: Vec<_> = offsets.clone().map(ty).collect();
        let address = builder.displace(access.address, &inst.args, piece.start as i32);
        let results = builder.with_results(Op::Load(piece.access), &address, &types);
        loaded.parts.extend(results.into_iter().zip(offsets).map(|(result, offset)| (result, offset, size)));
    }
    for (index, &result) in inst.results.iter().enumerate() {
        let element = loaded.read(builder, index * element_bytes, element_bytes, builder.type_of(result));
        builder.replace(result, element);
    }
}

fn split_store(builder: &mut Builder, inst: &Inst, access: Access, notes: &mut Option<KernelNotes>) {
    let element_bytes = usize::from(access.element_bytes);
    let elements = &inst.args[access.address.operand_count()..];
    let parts = elements.iter().enumerate().map(|(index, &element)| (element, index * element_bytes, element_bytes));
    let stored = Bytes { parts: parts.collect() };
    for piece in pieces(access, elements.len()) {
        builder.function.site = piece.site(inst, notes);
        let size = usize::from(piece.access.element_bytes);
        let mut args = builder.displace(access.address, &inst.args, piece.start as i32);
        for offset in (0..piece.count).map(|index| piece.start + index * size) {
            let ty = if size == 4 && element_bytes == 4 { builder.type_of(elements[offset / 4]) } else { Type::I32 };
            args.push(stored.read(builder, offset, size, ty));
        }
        builder.keep(Inst::new(Op::Store(piece.access), &args, &[]));
    }
}
