//! Whether SPIR-V or bitcode that is given as a program binary is all there. Neither has a checksum.

use crate::spirv::{Module, is_spirv};
use spirv::Op;

// The LLVM Bitcode File Format, and `LLVMBitCodes.h`.
pub(crate) const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
pub(crate) const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const ENTER_SUBBLOCK: u32 = 1;
const MODULE_BLOCK: u32 = 8;

pub fn check_whole(bytes: &[u8]) -> Result<(), String> {
    match is_spirv(bytes) {
        true if has_all_its_functions(&Module::parse(bytes)?) => Ok(()),
        true => Err("the SPIR-V module ends early".to_owned()),
        false => whole_blocks(bytes).ok_or_else(|| "the bitcode ends early, or holds no module".to_owned()),
    }
}

fn has_all_its_functions(module: &Module) -> bool {
    let all = |op: Op| module.instructions().filter(move |it| it.opcode == op as u32);
    let word = |op, index: usize| all(op).map(move |it| it.operands.get(index));
    let defined = std::collections::BTreeSet::from_iter(word(Op::Function, 1));
    all(Op::MemoryModel).count() == 1
        && all(Op::Function).count() == all(Op::FunctionEnd).count()
        && word(Op::EntryPoint, 1).chain(word(Op::FunctionCall, 2)).all(|function| defined.contains(&function))
}

/// Each outer block starts with a word that has its kind, and one that counts its further words.
fn whole_blocks(mut bytes: &[u8]) -> Option<()> {
    let word = |bytes: &[u8], index: usize| bytes.as_chunks().0.get(index).copied().map(u32::from_le_bytes);
    if bytes.starts_with(WRAPPER_MAGIC) {
        bytes = bytes.get(word(bytes, 2)? as usize..)?.get(..word(bytes, 3)? as usize)?;
    }
    let (mut rest, mut has_module) = (bytes.strip_prefix(BITCODE_MAGIC)?, false);
    while let Some(start) = word(rest, 0).filter(|start| start & 3 == ENTER_SUBBLOCK) {
        has_module |= start >> 2 & 0xff == MODULE_BLOCK;
        rest = rest.get(8 + 4 * word(rest, 1)? as usize..)?;
    }
    (has_module && bytes.len().is_multiple_of(4)).then_some(())
}
