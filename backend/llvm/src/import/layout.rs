//! The scalars of our IR that stand for a value of an LLVM type.
//!
//! A vector, an array or a struct is its members in order. An integer of a width that our IR lacks is its dwords from
//! the lowest, with the spare bits of the last one clear. A half is its bits.
//! An `event_t` is nothing, since no copy is ever under way.
//! An image is its binding-table slot, and a sampler is its bits.
//! A pipe is a pointer to its memory, and a `reserve_id_t` is 64 bits.

use crate::dialect::NO_DEVICE_ENQUEUE;
use crate::llvm::{Type, TypeKind};
use cruller_abi::ArgKind;
use cruller_codegen::ir::{self, Space};

/// The one scalar that stands for a type, if there is one.
pub fn native(ty: Type) -> Option<ir::Type> {
    Some(match (ty.int_bits(), ty.float_bits()) {
        (Some(1), _) => ir::Type::Bool,
        (Some(8), _) => ir::Type::I8,
        (Some(16), _) | (_, Some(16)) => ir::Type::I16,
        (Some(32), _) => ir::Type::I32,
        (Some(64), _) => ir::Type::I64,
        (_, Some(32)) => ir::Type::F32,
        (_, Some(64)) => ir::Type::F64,
        _ if ty.kind() == TypeKind::LLVMTargetExtTypeKind => match super::image::handle_kind(ty) {
            Some(ArgKind::Pipe(_)) => ir::Type::Ptr,
            Some(_) => ir::Type::I32,
            None => ty.to_string().contains("spirv.ReserveId").then_some(ir::Type::I64)?,
        },
        _ => ty.address_space().map(|_| ir::Type::Ptr)?,
    })
}

pub fn scalars(ty: Type) -> Result<Vec<ir::Type>, String> {
    if let Some(native) = native(ty) {
        return Ok(vec![native]);
    }
    if let Some(bits) = ty.int_bits() {
        return Ok(vec![ir::Type::I32; bits.div_ceil(32) as usize]);
    }
    if let Some(count) = ty.member_count() {
        let members: Result<Vec<_>, _> = (0..count).map(|index| scalars(ty.member(index))).collect();
        return Ok(members?.concat());
    }
    match ty.kind() {
        TypeKind::LLVMVoidTypeKind => Ok(Vec::new()),
        TypeKind::LLVMTargetExtTypeKind => match ty.to_string() {
            name if name.contains("spirv.Event") => Ok(Vec::new()),
            name if name.contains("spirv.Queue") || name.contains("spirv.DeviceEvent") => {
                Err(format!("`queue_t` and `clk_event_t` belong to {NO_DEVICE_ENQUEUE}"))
            }
            name => Err(format!("the type {name} is not supported")),
        },
        _ => Err(format!("the type {ty} is not supported")),
    }
}

/// What passing a value to a subroutine takes. A type that cannot be imported counts as nothing, and fails later.
pub fn dwords(ty: Type) -> u64 {
    scalars(ty).unwrap_or_default().iter().map(|scalar| u64::from(scalar.bits().div_ceil(32))).sum()
}

/// Where among a value's scalars the member at the end of a path lies.
pub fn member_range(mut ty: Type, path: &[u32]) -> Result<std::ops::Range<usize>, String> {
    let mut start = 0;
    for &index in path {
        for earlier in 0..index {
            start += scalars(ty.member(earlier.into()))?.len();
        }
        ty = ty.member(index.into());
    }
    Ok(start..start + scalars(ty)?.len())
}

/// By SPIR's numbering.
pub fn space(pointer: Type) -> Result<Space, String> {
    let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
    let space = pointer.address_space().and_then(|number| spaces.get(number as usize));
    space.copied().ok_or_else(|| format!("the address space of '{pointer}' is not supported"))
}
