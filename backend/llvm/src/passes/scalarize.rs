//! Splits vector arithmetic into scalars, since a GPU's lanes are work-items and not a vector's elements.
//!
//! Afterwards vectors appear only whole in loads, stores, calls and returns, and in the `extractelement` and
//! `insertelement` with constant indices that lead to them. LLVM's scalarizer does the arithmetic, the phis, the
//! shuffles and the variable indices; this file does what it leaves or does only in some releases.

use crate::llvm::{Builder, Module, Opcode, Value, instructions};

pub fn run(module: &Module) -> Result<(), String> {
    let builder = Builder::new(module);
    for inst in module.definitions().flat_map(instructions) {
        let is_vector = |value: Value| value.ty().lanes().is_some();
        builder.before(inst);
        if inst.is(Opcode::LLVMBitCast) && (is_vector(inst) || is_vector(inst.operand(0))) {
            inst.replace_and_erase(repack(&builder, inst));
        } else if let Some(name) = inst.intrinsic()
            && inst.arguments().into_iter().any(is_vector)
        {
            let scalars = match name.strip_prefix("vector.reduce.") {
                Some(operation) => reduce(&builder, operation, inst),
                None => call_per_lane(&builder, name, inst),
            };
            inst.replace_and_erase(scalars.ok_or_else(|| format!("llvm.{name} is not supported"))?);
        }
    }
    module.run("function(scalarizer,instsimplify,dce)");
    Ok(())
}

/// A bitcast, as shifts that move the bits of each element to the elements that they fall into.
fn repack<'c>(builder: &Builder<'_, 'c>, bitcast: Value<'c>) -> Value<'c> {
    let (source, to) = (bitcast.operand(0), bitcast.ty());
    let [from_bits, to_bits] = [source.ty(), to].map(|ty| builder.module().bits_of(ty.scalar()) as u32);
    let elements: Vec<_> =
        (0..source.ty().lanes().unwrap_or(1)).map(|lane| builder.bits(builder.lane(source, lane))).collect();
    builder.gather(to, |lane| {
        let field = lane * to_bits..(lane + 1) * to_bits;
        let overlapping = field.start / from_bits..field.end.div_ceil(from_bits);
        let pieces = overlapping.map(|index| (elements[index as usize], index * from_bits));
        builder.bitcast(builder.bit_field(pieces, field), to.scalar())
    })
}

fn reduce<'c>(builder: &Builder<'_, 'c>, operation: &str, call: Value<'c>) -> Option<Value<'c>> {
    use Opcode::*;
    // The floating-point sum and product take a start value first.
    let lanes_of = |arg: Value<'c>| (0..arg.ty().lanes().unwrap_or(1)).map(move |lane| builder.lane(arg, lane));
    let elements: Vec<_> = call.arguments().into_iter().flat_map(lanes_of).collect();
    let by_opcode = |opcode| elements.iter().copied().reduce(|a, b| builder.binary(opcode, a, b));
    let by_intrinsic = |name| elements.iter().copied().reduce(|a, b| builder.intrinsic(name, &[a, b]));
    match operation.split('.').next()? {
        "add" => by_opcode(LLVMAdd),
        "mul" => by_opcode(LLVMMul),
        "and" => by_opcode(LLVMAnd),
        "or" => by_opcode(LLVMOr),
        "xor" => by_opcode(LLVMXor),
        "fadd" => by_opcode(LLVMFAdd),
        "fmul" => by_opcode(LLVMFMul),
        "fmin" => by_intrinsic("minnum"),
        "fmax" => by_intrinsic("maxnum"),
        name @ ("smin" | "smax" | "umin" | "umax") => by_intrinsic(name),
        _ => None,
    }
}

/// `llvm.fshl.v4i32` becomes four of `llvm.fshl.i32`.
fn call_per_lane<'c>(builder: &Builder<'_, 'c>, name: &str, call: Value<'c>) -> Option<Value<'c>> {
    if name.starts_with("vector.") || name.starts_with("masked.") {
        return None;
    }
    let scalar_name = format!("llvm.{}", name.replace(&format!(".v{}", call.ty().lanes()?), "."));
    Some(builder.gather(call.ty(), |lane| {
        let args: Vec<_> = call.arguments().into_iter().map(|arg| builder.lane(arg, lane)).collect();
        builder.call(&scalar_name, call.ty().scalar(), &args)
    }))
}
