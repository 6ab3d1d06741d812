//! Turns each call of `printf` into the stores of one record, which [`cruller_abi::printf`] describes.
//!
//! It runs before `link-builtins`. The format is left to the host, so it need not be known here.

use crate::llvm::{Builder, IntPredicate, Module, Opcode, TypeKind, Value, calls_of};
use crate::primitive;
use cruller_abi::printf::{FIRST_RECORD, LARGEST_RECORD, RECORDS_END, Tag};

pub fn run(module: &Module) -> Result<(), String> {
    let is_printf = |&function: &_| Value::from(function).name() == "printf";
    let Some(printf) = module.functions().find(is_printf).filter(|printf| printf.count_basic_blocks() == 0) else {
        return Ok(());
    };
    let builder = Builder::new(module);
    for call in calls_of(printf) {
        builder.before(call);
        let result = write_record(&builder, &call.arguments())?;
        match call.ty() == result.ty() {
            true => call.replace_and_erase(result),
            false => return Err("printf is declared with a result other than int".to_owned()),
        }
    }
    Ok(())
}

/// Gives `printf`'s result.
fn write_record<'c>(b: &Builder<'_, 'c>, args: &[Value<'c>]) -> Result<Value<'c>, String> {
    let module = b.module();
    let args: Vec<_> = args.iter().map(|&arg| before_promotion(arg)).collect();
    let tags: Vec<_> = args.iter().map(|&arg| tag(module, arg)).collect::<Result<_, _>>()?;
    let bytes = 4 + tags.iter().map(|tag| 4 + tag.padded_bytes()).sum::<u32>();
    if bytes > LARGEST_RECORD {
        return Err(format!("the arguments of a call of printf take more than {LARGEST_RECORD} bytes"));
    }

    let limits = [bytes, FIRST_RECORD, RECORDS_END].map(|value| b.i32(value));
    let start = b.call("ocl.reserve_record", module.int_type(32), &limits);
    let buffer = primitive::call(b, "printf_buffer", module.global_pointer_type(), &[]);
    let record = (b.displace(buffer, b.resize(start, 64, false)), 4);
    b.store(b.i32(bytes), record, 0, false);
    let mut offset = 4;
    for (arg, tag) in args.into_iter().zip(tags) {
        b.store(b.i32(u32::from_le_bytes(tag.to_bytes())), record, offset, false);
        b.store(arg, record, offset + 4, false);
        offset += 4 + u64::from(tag.padded_bytes());
    }
    Ok(b.resize(b.compare(IntPredicate::LLVMIntUGE, start, b.i32(RECORDS_END)), 32, true))
}

/// The host widens a float as well, and keeps its denormals.
fn before_promotion(arg: Value) -> Value {
    if arg.is(Opcode::LLVMFPExt) { arg.operand(0) } else { arg }
}

fn tag<'c>(module: &Module<'c>, arg: Value<'c>) -> Result<Tag, String> {
    use TypeKind::*;
    let (ty, element) = (arg.ty(), arg.ty().scalar());
    let is_printable = matches!(element.int_bits(), Some(8 | 16 | 32 | 64))
        || matches!(element.kind(), LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind | LLVMPointerTypeKind);
    match ty.lanes().unwrap_or(1).try_into() {
        Ok(lanes) if is_printable => Ok(Tag { element_bytes: module.size_of(element) as u8, lanes }),
        _ => Err(format!("printf cannot print a value of type {ty}")),
    }
}
