//! Spells out how arguments are passed by value. It needs every call of a kernel to have been inlined.
//!
//! A kernel reads them from its payload, a dword at a time. A struct is stored to a variable, which SROA removes unless
//! it is indexed at run time or its address escapes. A subroutine copies a `byval` struct on entry.

use crate::llvm::{AttributeLoc, Builder, Function, Module, Type, Value, attribute_kind, calls_of, is_kernel};
use crate::primitive;
use std::collections::BTreeSet;
use std::ops::Range;

/// The size of the register file, and four times `CL_DEVICE_MAX_PARAMETER_SIZE`.
const LARGEST_KERNEL_ARGUMENT: u64 = 4096;

pub fn run(module: &Module) -> Result<(), String> {
    let builder = Builder::new(module);
    for function in module.definitions() {
        builder.at_entry(function);
        for (index, parameter) in (0..).zip(Value::parameters(function)) {
            let ty = parameter.ty();
            match module.byval_type(function, index) {
                Some(_) if ty.address_space() != Some(0) => {
                    let name = Value::from(function).name().into_owned();
                    return Err(format!("argument {index} of '{name}' is passed by value, but not in private memory"));
                }
                Some(pointee) if is_kernel(function) => store_payload(&builder, function, parameter, index, pointee)?,
                Some(pointee) => copy_struct(&builder, function, parameter, index, pointee),
                None if is_kernel(function) && (ty.scalar().int_bits().is_some() || ty.scalar().is_float()) => {
                    parameter.replace_uses(read_payload(&builder, index, ty));
                }
                None => {}
            }
        }
    }
    // The callee copies now. A kernel keeps the attribute, which gives the size of its argument.
    let byval = attribute_kind("byval");
    for function in module.definitions() {
        for call in calls_of(function).into_iter().filter_map(Value::as_call) {
            (0..call.count_arguments()).for_each(|index| call.remove_enum_attribute(AttributeLoc::Param(index), byval));
        }
        for index in (0..function.count_params()).filter(|_| !is_kernel(function)) {
            function.remove_enum_attribute(AttributeLoc::Param(index), byval);
        }
    }
    Ok(())
}

/// The integer that some bytes of an argument hold.
fn read_bytes<'c>(builder: &Builder<'_, 'c>, arg: u32, bytes: Range<u64>) -> Value<'c> {
    let module = builder.module();
    let piece = |index: u64| {
        let args = [builder.i32(arg), builder.i32(index as u32)];
        (primitive::call(builder, "arg_dword", module.int_type(32), &args), 32 * index as u32)
    };
    let dwords: Vec<_> = (bytes.start / 4..bytes.end.div_ceil(4)).map(piece).collect();
    builder.bit_field(dwords, 8 * bytes.start as u32..8 * bytes.end as u32)
}

fn read_payload<'c>(builder: &Builder<'_, 'c>, arg: u32, ty: Type<'c>) -> Value<'c> {
    let size = builder.module().size_of(ty.scalar());
    builder.gather(ty, |lane| {
        let start = u64::from(lane) * size;
        let bits = builder.module().bits_of(ty.scalar()) as u32;
        builder.bitcast(builder.resize(read_bytes(builder, arg, start..start + size), bits, false), ty.scalar())
    })
}

/// Where to cut a struct into stores: at each dword, unless that splits a misaligned field, since SROA gives up on
/// accesses that overlap partly. Padding is stored too, as it may be another member of a union.
fn cuts<'c>(module: &Module<'c>, ty: Type<'c>) -> Vec<u64> {
    let size = module.size_of(ty);
    let mut cuts: BTreeSet<_> = (0..size).step_by(4).chain([size]).collect();
    for (start, field) in module.leaves(ty) {
        let end = start + module.size_of(field);
        if start % 4 != 0 && end > start.next_multiple_of(4) {
            for inside in start..end {
                cuts.remove(&inside);
            }
            cuts.extend([start, end]);
        }
    }
    cuts.into_iter().collect()
}

fn alignment<'c>(module: &Module<'c>, function: Function<'c>, index: u32, ty: Type<'c>) -> u32 {
    let stated = function.get_enum_attribute(AttributeLoc::Param(index), attribute_kind("align"));
    stated.map_or_else(|| module.align_of(ty), |align| align.get_enum_value() as u32)
}

/// A variable that takes a parameter's place, and for `--check` its name.
fn stand_in<'c>(builder: &Builder<'_, 'c>, parameter: Value<'c>, ty: Type<'c>, align: u32) -> Value<'c> {
    let copy = builder.alloca(ty, align);
    if !parameter.name().is_empty() {
        copy.set_name(&format!("{}.copy", parameter.name()));
    }
    parameter.replace_uses(copy);
    copy
}

fn store_payload<'c>(
    builder: &Builder<'_, 'c>,
    kernel: Function<'c>,
    parameter: Value<'c>,
    index: u32,
    ty: Type<'c>,
) -> Result<(), String> {
    let module = builder.module();
    let (size, align) = (module.size_of(ty), alignment(module, kernel, index, ty).max(4));
    if size > LARGEST_KERNEL_ARGUMENT {
        let name = Value::from(kernel).name();
        return Err(format!("argument {index} of kernel '{name}' is larger than {LARGEST_KERNEL_ARGUMENT} bytes"));
    }
    let copy = stand_in(builder, parameter, ty, align);
    for cut in cuts(module, ty).windows(2) {
        builder.store(read_bytes(builder, index, cut[0]..cut[1]), (copy, align), cut[0], false);
    }
    Ok(())
}

fn copy_struct<'c>(builder: &Builder<'_, 'c>, function: Function<'c>, parameter: Value<'c>, index: u32, ty: Type<'c>) {
    let module = builder.module();
    let copy = stand_in(builder, parameter, ty, alignment(module, function, index, ty));
    let args = [copy, parameter, builder.i64(module.size_of(ty) as i64), module.int_type(1).int(0)];
    builder.call("llvm.memcpy.p0.p0.i64", module.void_type(), &args);
}
