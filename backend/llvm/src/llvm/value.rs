//! A handle to any LLVM value. Each query checks that it applies before it calls LLVM, which does not.

use super::{AtomicKind, Block, FloatPredicate, Function, IntPredicate, Opcode, Type, ValueKind, take_message};
use inkwell::llvm_sys::{LLVMAtomicOrdering, core::*, prelude::LLVMValueRef};
use inkwell::values::{AsValueRef, CallSiteValue, GlobalValue, InstructionValue};
use std::{borrow::Cow, ffi::c_char, fmt, marker::PhantomData};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'c>(pub(super) LLVMValueRef, PhantomData<&'c ()>);

macro_rules! from_inkwell {
    ($($handle:ident),*) => {$(
        impl<'c> From<$handle<'c>> for Value<'c> {
            fn from(handle: $handle<'c>) -> Self {
                Self::new(handle.as_value_ref())
            }
        }
    )*};
}
from_inkwell!(Function, GlobalValue, InstructionValue);

/// Defines queries that apply to instructions with certain opcodes.
macro_rules! instruction_queries {
    ($($(#[$doc:meta])* $name:ident: $($opcode:ident)|+ => $query:ident, $convert:expr, $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> $result {
            assert!(self.is_instruction() && matches!(self.opcode(), Some($(Opcode::$opcode)|+)));
            // SAFETY: the value is live, and is an instruction of a class that the query takes.
            $convert(unsafe { $query(self.0) })
        }
    )*};
}

fn is_ordered(ordering: LLVMAtomicOrdering) -> bool {
    ordering != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
}

fn is_set(flag: i32) -> bool {
    flag != 0
}

impl<'c> Value<'c> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self::optional(raw).expect("LLVM gave a value")
    }

    fn optional(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    instruction_queries! {
        is_volatile: LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg => LLVMGetVolatile, is_set, bool;
        never_wraps_signed: LLVMAdd | LLVMSub | LLVMMul | LLVMShl => LLVMGetNSW, is_set, bool;
        never_wraps_unsigned: LLVMAdd | LLVMSub | LLVMMul | LLVMShl => LLVMGetNUW, is_set, bool;
        /// Whether the operands have no set bit in common, so that it is an addition too.
        is_disjoint: LLVMOr => LLVMGetIsDisjoint, is_set, bool;
        is_non_negative: LLVMZExt => LLVMGetNNeg, is_set, bool;
        allocated_type: LLVMAlloca => LLVMGetAllocatedType, Type::new, Type<'c>;
        int_predicate: LLVMICmp => LLVMGetICmpPredicate, IntPredicate::from, IntPredicate;
        float_predicate: LLVMFCmp => LLVMGetFCmpPredicate, FloatPredicate::from, FloatPredicate;
        atomic_kind: LLVMAtomicRMW => LLVMGetAtomicRMWBinOp, AtomicKind::from, AtomicKind;
        argument_count: LLVMCall => LLVMGetNumArgOperands, u32::from, u32;
        fast_math_flags: LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFCmp => LLVMGetFastMathFlags,
            inkwell::values::FastMathFlags::from_bits_retain, inkwell::values::FastMathFlags;
        index_count: LLVMExtractValue | LLVMInsertValue => LLVMGetNumIndices, u32::from, u32;
        incoming_count: LLVMPHI => LLVMCountIncoming, u32::from, u32;
        is_atomic_access: LLVMLoad | LLVMStore | LLVMAtomicRMW => LLVMGetOrdering, is_ordered, bool;
    }

    pub fn kind(self) -> ValueKind {
        // SAFETY: any live value has a kind.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Type<'c> {
        // SAFETY: any live value has a type.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(&self) -> Cow<'c, str> {
        let mut length = 0;
        // SAFETY: any live value has a name, which stays until the value is renamed or erased.
        unsafe { text(LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live, and LLVM copies that many bytes.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::LLVMInstructionValueKind
    }

    pub fn is_undefined(self) -> bool {
        matches!(self.kind(), ValueKind::LLVMUndefValueValueKind | ValueKind::LLVMPoisonValueKind)
    }

    pub fn is_global_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    /// Whether it is a constant with all bits clear.
    pub fn is_zero(self) -> bool {
        // SAFETY: the query takes any live value.
        is_set(unsafe { LLVMIsNull(self.0) })
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: each query is for the kind that it is matched with.
        unsafe {
            match self.kind() {
                ValueKind::LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.0)),
                ValueKind::LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.0)),
                _ => None,
            }
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand_count(self) -> u32 {
        // SAFETY: instructions and constant expressions have operand lists.
        self.opcode().map_or(0, |_| unsafe { LLVMGetNumOperands(self.0) } as u32)
    }

    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count());
        // SAFETY: the operand exists.
        Self::new(unsafe { LLVMGetOperand(self.0, index) })
    }

    pub fn set_operand(self, index: u32, operand: Self) {
        assert!(self.is_instruction() && self.operand(index).ty() == operand.ty());
        // SAFETY: the operand exists and keeps its type.
        unsafe { LLVMSetOperand(self.0, index, operand.0) }
    }

    pub fn arguments(self) -> Vec<Self> {
        (0..self.argument_count()).map(|index| self.operand(index)).collect()
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Function<'c>> {
        let target = self.is(Opcode::LLVMCall).then(|| self.operand(self.operand_count() - 1))?;
        // SAFETY: the value is live, and inkwell checks that it is a function.
        unsafe { Function::new(target.0) }
    }

    /// Whether this has the fast-math flag that allows an approximate function.
    pub fn may_approximate(self) -> bool {
        // SAFETY: the value is live, and its flags are read only if it can have any.
        let flags = unsafe { (LLVMCanValueUseFastMathFlags(self.0) != 0).then(|| LLVMGetFastMathFlags(self.0)) };
        flags.is_some_and(|flags| flags & inkwell::values::FastMathFlags::ApproxFunc.bits() != 0)
    }

    /// For a call of `llvm.fshl.i32`, say, `fshl.i32`.
    pub fn intrinsic(self) -> Option<&'c str> {
        match Self::from(self.callee()?).name() {
            Cow::Borrowed(name) => name.strip_prefix("llvm."),
            Cow::Owned(_) => None,
        }
    }

    pub fn as_call(self) -> Option<CallSiteValue<'c>> {
        // SAFETY: it is a live call.
        self.is(Opcode::LLVMCall).then(|| unsafe { CallSiteValue::new(self.0) })
    }

    pub fn parameters(function: Function<'c>) -> Vec<Self> {
        // SAFETY: the function has that many parameters.
        let parameter = |index| Self::new(unsafe { LLVMGetParam(function.as_value_ref(), index) });
        (0..function.count_params()).map(parameter).collect()
    }

    /// One for each use. Nothing may change them while they are walked.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let some = |edge: inkwell::llvm_sys::prelude::LLVMUseRef| (!edge.is_null()).then_some(edge);
        // SAFETY: any live value has a list of uses, each with its user.
        unsafe {
            let uses = std::iter::successors(some(LLVMGetFirstUse(self.0)), move |&edge| some(LLVMGetNextUse(edge)));
            uses.map(|edge| Self::new(LLVMGetUser(edge)))
        }
    }

    pub fn use_count_is(self, count: usize) -> bool {
        self.users().take(count + 1).count() == count
    }

    /// The function that an instruction is in.
    pub fn block(self) -> Block<'c> {
        assert!(self.is_instruction());
        // SAFETY: it is an instruction, and the passes leave none outside a block.
        unsafe { Block::new(LLVMGetInstructionParent(self.0)) }.expect("it is in a block")
    }

    pub fn function(self) -> Function<'c> {
        self.block().get_parent().expect("it is in a function")
    }

    pub fn replace_uses(self, new: Self) {
        assert!(self.ty() == new.ty() && self != new);
        // SAFETY: both are live, distinct and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    pub fn erase(self) {
        assert!(self.is_instruction() && self.use_count_is(0));
        // SAFETY: it is an instruction that nothing refers to.
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    pub fn replace_and_erase(self, new: Self) {
        self.replace_uses(new);
        self.erase();
    }

    pub fn next_instruction(self) -> Option<Self> {
        assert!(self.is_instruction());
        // SAFETY: it is an instruction.
        Self::optional(unsafe { LLVMGetNextInstruction(self.0) })
    }

    pub fn successors(self) -> Vec<Block<'c>> {
        // SAFETY: the first query takes any value, and the others a terminator and an index within its count.
        unsafe {
            assert!(!LLVMIsATerminatorInst(self.0).is_null());
            (0..LLVMGetNumSuccessors(self.0)).filter_map(|index| Block::new(LLVMGetSuccessor(self.0, index))).collect()
        }
    }

    /// What a phi takes from a predecessor.
    pub fn incoming(self, from: Block<'c>) -> Self {
        // SAFETY: it is a phi, and the index is within its count.
        let is_from = |&index: &u32| unsafe { LLVMGetIncomingBlock(self.0, index) } == from.as_mut_ptr();
        self.operand((0..self.incoming_count()).find(is_from).expect("a phi lists every predecessor"))
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let count = self.index_count() as usize;
        // SAFETY: the instruction holds that many indices, at least one.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), count) }.to_vec()
    }

    /// Of a memory instruction or a global variable, where it is 0 if none is stated.
    pub fn alignment(self) -> u32 {
        use Opcode::*;
        let in_memory = matches!(self.opcode(), Some(LLVMAlloca | LLVMLoad | LLVMStore | LLVMAtomicRMW));
        assert!(in_memory || self.is(LLVMAtomicCmpXchg) || self.is_global_variable());
        // SAFETY: it is of a class that has an alignment.
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// The type that the first index of a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'c> {
        assert!(self.is(Opcode::LLVMGetElementPtr));
        // SAFETY: the query takes the instruction and the constant expression.
        Type::new(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }

    /// The type of a function, or of what a global variable holds.
    pub fn value_type(self) -> Type<'c> {
        assert!(self.is_global_variable() || self.kind() == ValueKind::LLVMFunctionValueKind);
        // SAFETY: it is a global value.
        Type::new(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn initializer(self) -> Option<Self> {
        assert!(self.is_global_variable());
        // SAFETY: it is a global variable.
        Self::optional(unsafe { LLVMGetInitializer(self.0) })
    }

    /// An integer constant of at most 64 bits, extended by its sign.
    pub fn signed(self) -> Option<i64> {
        let fits = self.kind() == ValueKind::LLVMConstantIntValueKind && self.ty().int_bits()? <= 64;
        // SAFETY: it is an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    pub fn unsigned(self) -> Option<u64> {
        Some(self.signed()? as u64 & u64::MAX >> (64 - self.ty().int_bits()?))
    }

    /// A member of a constant vector, array or struct.
    pub fn member(self, index: u64) -> Option<Self> {
        // SAFETY: the first query takes any value, and the second any constant; it gives null where there is none.
        unsafe {
            assert!(is_set(LLVMIsConstant(self.0)));
            Self::optional(LLVMGetAggregateElement(self.0, index.try_into().ok()?))
        }
    }

    /// The operands of the metadata node of this kind on a function.
    pub fn metadata(function: Function<'c>, kind: &str) -> Option<Vec<Self>> {
        let function = function.as_value_ref();
        // SAFETY: the function is live. The entries are read within their count and freed once.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(function));
            let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32);
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(function, &mut count);
            let found = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = found.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            Self::new(LLVMMetadataAsValue(context, node?)).node_operands()
        }
    }

    /// The operands of a metadata node, if none is null.
    pub(super) fn node_operands(self) -> Option<Vec<Self>> {
        // SAFETY: the first query takes any value and the others a node, and the buffer has room for all its operands.
        unsafe {
            let node = Self::optional(LLVMIsAMDNode(self.0))?.0;
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.into_iter().map(Self::optional).collect()
        }
    }

    /// The text of a metadata string; empty for anything else.
    pub fn metadata_text(self) -> String {
        let mut length = 0;
        // SAFETY: the query takes any live value, and gives a string of that length or null.
        unsafe { text(LLVMGetMDString(self.0, &mut length), length as usize) }.into_owned()
    }
}

/// # Safety
/// `length` is zero, or `start` points to that many bytes that last for `'c`.
pub(super) unsafe fn text<'c>(start: *const c_char, length: usize) -> Cow<'c, str> {
    if length == 0 {
        return Cow::Borrowed("");
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: any live value prints, to a message that is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim_start())
    }
}
