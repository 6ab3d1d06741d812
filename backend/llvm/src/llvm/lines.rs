//! The source positions of instructions.

use super::Value;
use super::value::text;
use inkwell::llvm_sys::{debuginfo::*, prelude::LLVMMetadataRef};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Value<'_> {
    /// An instruction's own position, then those of the calls through which it was inlined. One that LLVM has
    /// made of two has none.
    pub fn positions(self) -> impl Iterator<Item = Position> {
        assert!(self.is_instruction());
        let some = |location: LLVMMetadataRef| (!location.is_null()).then_some(location);
        // SAFETY: it is an instruction, so what it has is a location, as is the one at which that was inlined. Their
        // names are of the given length, and last as long as the context.
        unsafe {
            let first = some(LLVMInstructionGetDebugLoc(self.0));
            std::iter::successors(first, move |&at| some(LLVMDILocationGetInlinedAt(at))).map_while(move |at| {
                let (file, mut length) = (some(LLVMDIScopeGetFile(LLVMDILocationGetScope(at)))?, 0);
                let name = LLVMDIFileGetFilename(file, &mut length);
                let (line, column) = (LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at));
                (line > 0).then(|| Position { file: text(name, length as usize).into_owned(), line, column })
            })
        }
    }

    pub fn first_user(self) -> Option<Self> {
        // LLVM lists the latest use first.
        self.users().filter(|user| user.is_instruction()).last()
    }
}
