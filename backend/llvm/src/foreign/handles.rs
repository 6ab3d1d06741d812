//! Converts between the types that clangs give the same thing. Before 17, an image, a sampler, a pipe or an event was
//! a pointer to an opaque struct, and in SPIR 1.2 a sampler is an `int`.

use crate::import::scalars;
use crate::llvm::{Builder, Opcode, Type, TypeKind, Value};
use crate::primitive;
use cruller_codegen::ir;

pub fn is_handle(ty: Type) -> bool {
    ty.kind() == TypeKind::LLVMTargetExtTypeKind
}

pub fn convert<'c>(b: &Builder<'_, 'c>, value: Value<'c>, to: Type<'c>) -> Result<Value<'c>, String> {
    let from = value.ty();
    if from == to {
        return Ok(value);
    }
    if let Some(handle) = [from, to].into_iter().find(|&ty| is_handle(ty)) {
        let plain = match scalars(handle)?[..] {
            [] => return Ok(to.zero()),
            [ir::Type::Ptr] => b.module().global_pointer_type(),
            [scalar] => b.module().int_type(scalar.bits()),
            _ => return Err(format!("{handle} cannot stand for another type")),
        };
        let reinterpret =
            |value: Value<'c>, to: Type<'c>| primitive::call(b, &format!("handle.{}.{to}", value.ty()), to, &[value]);
        return if is_handle(from) {
            convert(b, reinterpret(value, plain), to)
        } else {
            Ok(reinterpret(convert(b, value, plain)?, to))
        };
    }
    let opcode = match ((from.int_bits(), from.address_space()), (to.int_bits(), to.address_space())) {
        ((Some(_), _), (Some(bits), _)) => return Ok(b.resize(value, bits, false)),
        ((Some(_), _), (_, Some(_))) => Opcode::LLVMIntToPtr,
        ((_, Some(_)), (Some(_), _)) => Opcode::LLVMPtrToInt,
        ((_, Some(_)), (_, Some(_))) => Opcode::LLVMAddrSpaceCast,
        _ => return Err(format!("{from} is given where {to} is expected")),
    };
    Ok(b.cast(opcode, value, to))
}

/// The body of a function that passes its parameters on, and returns the result.
pub fn forward<'c>(
    b: &Builder<'_, 'c>,
    function: crate::llvm::Function<'c>,
    callee: &str,
    (result, parameters): (Type<'c>, Vec<Type<'c>>),
) -> Result<(), String> {
    let own = Value::parameters(function);
    if own.len() != parameters.len() {
        return Err(format!("it has {} parameters, not {}", own.len(), parameters.len()));
    }
    b.define(function);
    let args = own.into_iter().zip(parameters).map(|(value, ty)| convert(b, value, ty));
    let call = b.call(callee, result, &args.collect::<Result<Vec<_>, _>>()?);
    b.ret(convert(b, call, Value::from(function).value_type().result())?);
    Ok(())
}
