//! Rewrites the intrinsics and the operations that the hardware lacks, in terms of those it has or as library calls.
//!
//! It needs scalars. The intrinsics that remain are one operation of our IR each, on floats, on doubles or on integers of
//! 8, 16, 32 or 64 bits. Other integer widths keep only plain arithmetic without division, which the importer splits into
//! dwords.

mod emulated_double;
mod float;
mod half;
mod integer;
mod memory;

use super::{Settings, convergence, define_results, link_builtins};
use crate::llvm::{Builder, Function, Module, Opcode, Type, Value, calls_of, instructions};

pub fn run(module: &Module, settings: &Settings) -> Result<(), String> {
    let is_missing_routine = |function: Function| {
        function.count_basic_blocks() == 0 && Value::from(function).name().starts_with(ROUTINE_PREFIX)
    };
    lower_all(module, settings)?;
    // The routines need lowering too, which may call for others.
    while module.functions().any(is_missing_routine) {
        link_builtins::run(module)?;
        convergence::run(module)?;
        module.run("always-inline,globaldce,function(instsimplify,simplifycfg)");
        lower_all(module, settings)?;
    }
    Ok(())
}

const ROUTINE_PREFIX: &str = "ocl.";

/// Calls a function of `libocl/cl/*_routines.cl`.
fn routine<'c>(builder: &Builder<'_, 'c>, name: &str, result: Type<'c>, args: &[Value<'c>]) -> Value<'c> {
    builder.call(&format!("{ROUTINE_PREFIX}{name}"), result, args)
}

/// Intrinsics that only inform the optimiser, and traps, since a kernel has nowhere to trap to.
const WITHOUT_EFFECT: &[&str] =
    &["assume", "dbg.", "lifetime.", "experimental.noalias.", "donothing", "sideeffect", "prefetch", "trap"];

fn lower_all(module: &Module, settings: &Settings) -> Result<(), String> {
    let builder = Builder::new(module);
    for call in module.functions().filter(|&it| Value::from(it).name().starts_with("llvm.fpto")).flat_map(calls_of) {
        if let Some(cast) = define_results::saturating_cast(call) {
            builder.before(call);
            call.replace_and_erase(builder.cast(cast, call.operand(0), call.ty()));
        }
    }
    lower_type(&builder, half::lower);
    if !settings.device.has_fp64 {
        lower_type(&builder, emulated_double::lower);
    }
    for inst in module.definitions().flat_map(instructions) {
        builder.before(inst);
        let replacement = match inst.intrinsic() {
            Some(name) if WITHOUT_EFFECT.iter().any(|prefix| name.starts_with(prefix)) => {
                inst.erase();
                continue;
            }
            Some(name) if ["memcpy.", "memmove.", "memset."].iter().any(|prefix| name.starts_with(prefix)) => {
                memory::lower(&builder, name, inst);
                inst.erase();
                continue;
            }
            Some(name) => lower_call(&builder, without_types(name), inst, settings),
            None => lower_instruction(&builder, inst, settings),
        };
        if let Some(replacement) = replacement {
            inst.replace_and_erase(replacement);
        }
    }
    module.run("function(dce)");
    Ok(())
}

/// Replaces the arithmetic on a type that the hardware does not compute with.
fn lower_type<'c>(
    builder: &Builder<'_, 'c>,
    lower: impl Fn(&Builder<'_, 'c>, Value<'c>, Option<&str>) -> Option<Value<'c>>,
) {
    for inst in builder.module().definitions().flat_map(instructions) {
        builder.before(inst);
        if let Some(replacement) = lower(builder, inst, inst.intrinsic().map(without_types)) {
            inst.replace_and_erase(replacement);
        }
    }
}

/// `uadd.sat` for `uadd.sat.i32`.
fn without_types(mut name: &str) -> &str {
    while let Some((stem, last)) = name.rsplit_once('.')
        && last.ends_with(|c: char| c.is_ascii_digit())
    {
        name = stem;
    }
    name
}

fn lower_call<'c>(builder: &Builder<'_, 'c>, name: &str, call: Value<'c>, settings: &Settings) -> Option<Value<'c>> {
    let args = call.arguments();
    let ty = args.first()?.ty();
    if ty.is_float() {
        float::lower_call(builder, name, &args, settings.exact_divide_sqrt)
    } else if ty.int_bits().is_some() {
        integer::lower_call(builder, name, &args, call.ty())
    } else if name == "ptrmask" {
        let address = builder.cast(Opcode::LLVMPtrToInt, args[0], args[1].ty());
        Some(builder.cast(Opcode::LLVMIntToPtr, builder.and(address, args[1]), ty))
    } else {
        None
    }
}

fn lower_instruction<'c>(builder: &Builder<'_, 'c>, inst: Value<'c>, settings: &Settings) -> Option<Value<'c>> {
    use Opcode::*;
    let (is_float, is_double) = (inst.ty().is_float(), inst.ty().float_bits() == Some(64));
    let call = |name| Some(routine(builder, name, inst.ty(), &[0, 1].map(|index| inst.operand(index))));
    match inst.opcode()? {
        opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => {
            integer::divide(builder, opcode, inst.operand(0), inst.operand(1))
        }
        LLVMFAdd | LLVMFSub if is_float => float::contract(builder, inst),
        LLVMFDiv if is_double => call("divide_double"),
        LLVMFDiv if is_float && settings.exact_divide_sqrt => call("divide_float_exactly"),
        LLVMFDiv if is_float => Some(float::divide(builder, inst)),
        LLVMFRem if is_float && !is_double => call("remainder_float"),
        LLVMSIToFP | LLVMUIToFP if is_float => float::from_integer(builder, inst),
        LLVMFPToSI | LLVMFPToUI if inst.operand(0).ty().is_float() => float::to_integer(builder, inst),
        _ => None,
    }
}
