//! `memcpy`, `memmove` and `memset`: short ones become loads and stores, and the others a loop from the library.

use super::routine;
use crate::llvm::{AttributeLoc, Builder, IntPredicate, Opcode, Type, Value, attribute_kind};

/// All of a `memmove` is in registers at once, and a longer run of accesses gains little on the loop.
const LONGEST_UNROLLED: u64 = 128;

pub fn lower<'c>(b: &Builder<'_, 'c>, name: &str, call: Value<'c>) {
    let [to, source, length, volatile] = [0, 1, 2, 3].map(|index| call.operand(index));
    let (fills, may_overlap, volatile) = (name.starts_with("memset"), name.starts_with("memmove"), !volatile.is_zero());
    let to_align = alignment(call, 0);
    let from_align = if fills { to_align } else { alignment(call, 1) };
    let pattern = || b.mul(b.resize(source, 32, false), b.i32(0x0101_0101));

    if let Some(length) = length.unsigned().filter(|&length| length <= LONGEST_UNROLLED) {
        let pattern = fills.then(pattern);
        let mut pending = Vec::new();
        for (offset, ty) in chunks(b, length) {
            let data = match pattern {
                Some(pattern) => b.gather(ty, |_| b.resize(pattern, b.module().bits_of(ty.scalar()) as u32, false)),
                None => b.load(ty, (source, from_align), offset, volatile),
            };
            pending.push((data, offset));
            if !may_overlap || offset + b.module().bits_of(ty) / 8 == length {
                pending.drain(..).for_each(|(data, offset)| b.store(data, (to, to_align), offset, volatile));
            }
        }
        return;
    }

    let by_dwords = to_align.min(from_align) >= 4 && length.unsigned().is_some_and(|length| length % 4 == 0);
    let unit = if by_dwords { "uint" } else { "uchar" };
    let (length, void) = (b.resize(length, 64, false), b.module().void_type());
    if fills {
        routine(b, &format!("fill.{unit}"), void, &[b.as_generic(to), pattern(), length]);
        return;
    }
    let backwards = if may_overlap {
        let [to, from] = [to, source].map(|pointer| b.cast(Opcode::LLVMPtrToInt, pointer, length.ty()));
        b.resize(b.compare(IntPredicate::LLVMIntUGT, to, from), 32, false)
    } else {
        b.i32(0)
    };
    routine(b, &format!("copy.{unit}"), void, &[b.as_generic(to), b.as_generic(source), length, backwards]);
}

/// Up to four dwords at a time, then the odd bytes.
fn chunks<'c>(b: &Builder<'_, 'c>, length: u64) -> Vec<(u64, Type<'c>)> {
    let module = b.module();
    let mut chunks = Vec::new();
    let mut offset = 0;
    while offset < length {
        let ty = match length - offset {
            1 => module.int_type(8),
            2 | 3 => module.int_type(16),
            4..8 => module.int_type(32),
            left => module.int_type(32).vector((left / 4).min(4) as u32),
        };
        chunks.push((offset, ty));
        offset += module.bits_of(ty) / 8;
    }
    chunks
}

fn alignment(call: Value, index: u32) -> u32 {
    let call = call.as_call().expect("an intrinsic is called");
    let stated = call.get_enum_attribute(AttributeLoc::Param(index), attribute_kind("align"));
    stated.map_or(1, |align| align.get_enum_value() as u32)
}
