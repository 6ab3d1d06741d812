//! Builds instructions from untyped values. An operation on constants folds, and needs no position.

use super::{FloatPredicate, Function, IntPredicate, Module, Opcode, Type, Value};
use inkwell::llvm_sys::{core::*, prelude::LLVMBuilderRef};
use std::{ffi::c_char, ops::Range};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'m, 'c> {
    module: &'m Module<'c>,
    inner: inkwell::builder::Builder<'c>,
}

/// Defines operations on two values of one type.
macro_rules! binary {
    ($($name:ident $opcode:ident,)*) => {$(
        pub fn $name(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
            self.binary(Opcode::$opcode, a, b)
        }
    )*};
}

impl<'m, 'c> Builder<'m, 'c> {
    pub fn new(module: &'m Module<'c>) -> Self {
        Self { module, inner: module.context.create_builder() }
    }

    pub fn module(&self) -> &'m Module<'c> {
        self.module
    }

    pub(super) fn raw(&self) -> LLVMBuilderRef {
        self.inner.as_mut_ptr()
    }

    pub fn before(&self, inst: Value<'c>) {
        assert!(inst.is_instruction());
        // SAFETY: it is a live instruction.
        unsafe { LLVMPositionBuilderBefore(self.raw(), inst.0) }
    }

    pub fn at_entry(&self, function: Function<'c>) {
        let first = function.get_first_basic_block().and_then(|entry| entry.get_first_instruction());
        self.before(first.expect("the function has a body").into());
    }

    /// Gives a declaration its first block, and builds there.
    pub fn define(&self, function: Function<'c>) {
        self.inner.position_at_end(self.module.context.append_basic_block(function, ""));
    }

    binary! {
        add LLVMAdd, sub LLVMSub, mul LLVMMul, and LLVMAnd, or LLVMOr, xor LLVMXor,
        shl LLVMShl, lshr LLVMLShr, ashr LLVMAShr, fmul LLVMFMul,
    }

    pub fn binary(&self, opcode: Opcode, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        assert!(a.ty() == b.ty());
        // SAFETY: the operands are live and of one type.
        Value::new(unsafe { LLVMBuildBinOp(self.raw(), opcode, a.0, b.0, UNNAMED) })
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        assert!(value.ty().is_float());
        // SAFETY: the operand is a live float.
        Value::new(unsafe { LLVMBuildFNeg(self.raw(), value.0, UNNAMED) })
    }

    pub fn compare(&self, predicate: IntPredicate, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        assert!(a.ty() == b.ty());
        // SAFETY: the operands are live and of one type.
        Value::new(unsafe { LLVMBuildICmp(self.raw(), predicate, a.0, b.0, UNNAMED) })
    }

    pub fn fcompare(&self, predicate: FloatPredicate, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        assert!(a.ty() == b.ty());
        // SAFETY: the operands are live and of one type.
        Value::new(unsafe { LLVMBuildFCmp(self.raw(), predicate, a.0, b.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        assert!(condition.ty().int_bits() == Some(1) && a.ty() == b.ty());
        // SAFETY: the operands are live and of the right types.
        Value::new(unsafe { LLVMBuildSelect(self.raw(), condition.0, a.0, b.0, UNNAMED) })
    }

    /// A cast to the value's own type builds nothing.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        // SAFETY: the operand is live.
        Value::new(unsafe { LLVMBuildCast(self.raw(), opcode, value.0, to.0, UNNAMED) })
    }

    pub fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        assert_eq!(self.module.bits_of(value.ty()), self.module.bits_of(to));
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// Casts a pointer to the generic address space, and leaves any other value as it is.
    pub fn as_generic(&self, value: Value<'c>) -> Value<'c> {
        match value.ty().address_space() {
            Some(_) => self.cast(Opcode::LLVMAddrSpaceCast, value, self.module.generic_pointer_type()),
            None => value,
        }
    }

    /// The bits of a scalar, as an integer.
    pub fn bits(&self, value: Value<'c>) -> Value<'c> {
        self.bitcast(value, self.module.int_type(self.module.bits_of(value.ty()) as u32))
    }

    /// Extends or truncates an integer.
    pub fn resize(&self, value: Value<'c>, bits: u32, signed: bool) -> Value<'c> {
        let opcode = match value.ty().int_bits().expect("an integer") {
            from if from > bits => Opcode::LLVMTrunc,
            _ if signed => Opcode::LLVMSExt,
            _ => Opcode::LLVMZExt,
        };
        self.cast(opcode, value, self.module.int_type(bits))
    }

    /// A range of bits, from the integers that overlap it. Each comes with the position of its lowest bit.
    pub fn bit_field(&self, pieces: impl IntoIterator<Item = (Value<'c>, u32)>, field: Range<u32>) -> Value<'c> {
        let shift = |opcode, value: Value<'c>, by: u32| match by {
            0 => value,
            _ => self.binary(opcode, value, value.ty().int(by.into())),
        };
        let placed = pieces.into_iter().map(|(piece, start)| {
            let piece = shift(Opcode::LLVMLShr, piece, field.start.saturating_sub(start));
            let piece = self.resize(piece, field.end - field.start, false);
            shift(Opcode::LLVMShl, piece, start.saturating_sub(field.start))
        });
        placed.reduce(|a, b| self.or(a, b)).expect("a field has bits")
    }

    /// A vector's element, or a scalar itself.
    pub fn lane(&self, value: Value<'c>, lane: u32) -> Value<'c> {
        if value.ty().lanes().is_none() {
            return value;
        }
        // SAFETY: the operands are a live vector and an integer.
        Value::new(unsafe { LLVMBuildExtractElement(self.raw(), value.0, self.i32(lane).0, UNNAMED) })
    }

    /// A vector or a scalar of this type from its elements.
    pub fn gather(&self, ty: Type<'c>, mut element: impl FnMut(u32) -> Value<'c>) -> Value<'c> {
        let Some(lanes) = ty.lanes() else { return element(0) };
        (0..lanes).fold(ty.poison(), |vector, lane| {
            let element = element(lane);
            assert!(element.ty() == ty.scalar());
            // SAFETY: the operands are a live vector, an element of its type and an integer.
            Value::new(unsafe { LLVMBuildInsertElement(self.raw(), vector.0, element.0, self.i32(lane).0, UNNAMED) })
        })
    }

    /// A struct of this type from its fields.
    pub fn aggregate(&self, ty: Type<'c>, fields: &[Value<'c>]) -> Value<'c> {
        (0..).zip(fields).fold(ty.poison(), |whole, (index, field)| {
            assert!(field.ty() == ty.member(index.into()));
            // SAFETY: the struct has a field of that index and type.
            Value::new(unsafe { LLVMBuildInsertValue(self.raw(), whole.0, field.0, index, UNNAMED) })
        })
    }

    /// Declares the function if it is new. LLVM knows an intrinsic by its name.
    pub fn call(&self, name: &str, result: Type<'c>, args: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let function = self.module.declare(name, result, &types);
        let callee = Value::from(function);
        let mut args: Vec<_> = args.iter().map(|arg| arg.0).collect();
        // SAFETY: `declare` has checked the function's type against the arguments, and the result is a call.
        Value::new(unsafe {
            let (ty, count) = (callee.value_type().0, args.len() as u32);
            let call = LLVMBuildCall2(self.raw(), ty, callee.0, args.as_mut_ptr(), count, UNNAMED);
            LLVMSetInstructionCallConv(call, function.get_call_conventions());
            call
        })
    }

    /// Calls an intrinsic that is overloaded on, and gives, the scalar type of its first argument.
    pub fn intrinsic(&self, name: &str, args: &[Value<'c>]) -> Value<'c> {
        let ty = args[0].ty();
        let class = if ty.int_bits().is_some() { 'i' } else { 'f' };
        self.call(&format!("llvm.{name}.{class}{}", self.module.bits_of(ty)), ty, args)
    }

    pub fn ret(&self, value: Value<'c>) {
        let returned = if value.ty() == self.module.void_type() { std::ptr::null_mut() } else { value.0 };
        // SAFETY: the operand is live, or is null for no result.
        unsafe { LLVMBuildRet(self.raw(), returned) };
    }

    pub fn alloca(&self, ty: Type<'c>, align: u32) -> Value<'c> {
        assert!(align.is_power_of_two());
        // SAFETY: an `alloca` has an alignment, and this one is valid.
        Value::new(unsafe {
            let alloca = LLVMBuildAlloca(self.raw(), ty.0, UNNAMED);
            LLVMSetAlignment(alloca, align);
            alloca
        })
    }

    /// Loads from an offset to a pointer that has the given alignment.
    pub fn load(&self, ty: Type<'c>, (pointer, align): (Value<'c>, u32), offset: u64, volatile: bool) -> Value<'c> {
        // SAFETY: the operand is a live pointer.
        let load = Value::new(unsafe { LLVMBuildLoad2(self.raw(), ty.0, self.offset(pointer, offset).0, UNNAMED) });
        describe_access(load, align, offset, volatile);
        load
    }

    pub fn store(&self, value: Value<'c>, (pointer, align): (Value<'c>, u32), offset: u64, volatile: bool) {
        // SAFETY: the operands are a live value and a pointer.
        let store = Value::new(unsafe { LLVMBuildStore(self.raw(), value.0, self.offset(pointer, offset).0) });
        describe_access(store, align, offset, volatile);
    }

    fn offset(&self, pointer: Value<'c>, bytes: u64) -> Value<'c> {
        if bytes == 0 { pointer } else { self.displace(pointer, self.i64(bytes as i64)) }
    }

    pub fn displace(&self, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        assert!(pointer.ty().address_space().is_some() && bytes.ty().int_bits().is_some());
        let (byte, mut index) = (self.module.int_type(8), bytes.0);
        // SAFETY: the operands are a live pointer and one integer index.
        Value::new(unsafe { LLVMBuildGEP2(self.raw(), byte.0, pointer.0, &mut index, 1, UNNAMED) })
    }

    pub fn i32(&self, value: u32) -> Value<'c> {
        self.module.int_type(32).int(value.into())
    }

    pub fn i64(&self, value: i64) -> Value<'c> {
        self.module.int_type(64).int(value)
    }
}

fn describe_access(access: Value, base_align: u32, offset: u64, volatile: bool) {
    let align = 1 << (u64::from(base_align) | offset).trailing_zeros();
    // SAFETY: both callers pass a load or a store, and the alignment is a power of two.
    unsafe {
        LLVMSetAlignment(access.0, align);
        LLVMSetVolatile(access.0, volatile.into());
    }
}
