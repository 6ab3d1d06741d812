//! A handle to any LLVM type. Types live as long as their context.

use super::{TypeKind, Value, take_message};
use inkwell::llvm_sys::{core::*, prelude::LLVMTypeRef};
use std::{fmt, marker::PhantomData};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'c>(pub(super) LLVMTypeRef, PhantomData<&'c ()>);

impl<'c> Type<'c> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        assert!(!raw.is_null());
        Self(raw, PhantomData)
    }

    pub fn kind(self) -> TypeKind {
        // SAFETY: any type has a kind.
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn int_bits(self) -> Option<u32> {
        // SAFETY: it is an integer type.
        (self.kind() == TypeKind::LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// The width of a half, a float or a double.
    pub fn float_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Of any of those widths.
    pub fn is_float(self) -> bool {
        self.float_bits().is_some()
    }

    pub fn address_space(self) -> Option<u32> {
        // SAFETY: it is a pointer type.
        (self.kind() == TypeKind::LLVMPointerTypeKind).then(|| unsafe { LLVMGetPointerAddressSpace(self.0) })
    }

    /// The width of a vector.
    pub fn lanes(self) -> Option<u32> {
        // SAFETY: it is a vector type.
        (self.kind() == TypeKind::LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.0) })
    }

    /// A vector's element, or the type itself.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { self.member(0) } else { self }
    }

    /// The number of members of a vector, an array or a struct.
    pub fn member_count(self) -> Option<u64> {
        // SAFETY: each query is for the kind that it is matched with.
        unsafe {
            match self.kind() {
                TypeKind::LLVMArrayTypeKind => Some(LLVMGetArrayLength2(self.0)),
                TypeKind::LLVMStructTypeKind => Some(LLVMCountStructElementTypes(self.0).into()),
                _ => self.lanes().map(u64::from),
            }
        }
    }

    pub fn is_struct(self) -> bool {
        self.kind() == TypeKind::LLVMStructTypeKind
    }

    pub fn member(self, index: u64) -> Self {
        let count = self.member_count().expect("the type has members");
        let is_struct = self.is_struct();
        assert!(!is_struct || index < count);
        // SAFETY: it is a struct with that field, or else an array or a vector.
        Self::new(unsafe {
            if is_struct { LLVMStructGetTypeAtIndex(self.0, index as u32) } else { LLVMGetElementType(self.0) }
        })
    }

    /// The result of a function type.
    pub fn result(self) -> Self {
        assert_eq!(self.kind(), TypeKind::LLVMFunctionTypeKind);
        // SAFETY: it is a function type.
        Self::new(unsafe { LLVMGetReturnType(self.0) })
    }

    pub fn vector(self, lanes: u32) -> Self {
        assert!(lanes > 0 && self.member_count().is_none());
        // SAFETY: the width is positive and the element is no aggregate.
        Self::new(unsafe { LLVMVectorType(self.0, lanes) })
    }

    /// An integer constant. The value is extended by its sign or cut to fit.
    pub fn int(self, value: i64) -> Value<'c> {
        let spare = 64 - self.int_bits().expect("an integer type").min(64);
        // SAFETY: it is an integer type, and the value fits it.
        Value::new(unsafe { LLVMConstInt(self.0, (value << spare >> spare) as u64, 1) })
    }

    pub fn float(self, value: f32) -> Value<'c> {
        assert!(self.is_float());
        // SAFETY: it is a floating-point type.
        Value::new(unsafe { LLVMConstReal(self.0, value.into()) })
    }

    pub fn zero(self) -> Value<'c> {
        // SAFETY: any type that a value can have has a null value.
        Value::new(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value<'c> {
        // SAFETY: any type has a poison value.
        Value::new(unsafe { LLVMGetPoison(self.0) })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: any type prints, to a message that is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}
