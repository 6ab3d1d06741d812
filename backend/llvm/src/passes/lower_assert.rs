//! Turns the calls by which C libraries report a failed assert into one primitive, which does not return.
//!
//! It survives inlining and optimisation, and `leave-early` gives it its meaning.

use crate::llvm::{Builder, Function, Module, Opcode, Value, calls_of};
use crate::mangling::demangle;
use crate::primitive::Primitive;

/// As the size of a character, until inlining has shown which text is meant.
const WIDE: u32 = 0;

/// Each takes the expression, the file and the line, and those of narrow texts the function too. Intel's adds the
/// caller's own ids (intel/llvm `DeviceLibExtensions.rst`).
const REPORTERS: [(&str, u32); 3] = [("__assert_fail", 1), ("__devicelib_assert_fail", 1), ("_wassert", WIDE)];

/// The size of its characters, if it is one of the reporters and the program does not define it.
pub fn as_reporter(function: Function) -> Option<u32> {
    let symbol = Value::from(function).name();
    if function.count_basic_blocks() > 0 || !symbol.contains("assert") {
        return None;
    }
    let spelled = demangle(&symbol);
    REPORTERS.into_iter().find(|(name, _)| spelled.split('(').next() == Some(name)).map(|(_, bytes)| bytes)
}

pub fn run(module: &Module) -> Result<(), String> {
    let b = Builder::new(module);
    for (reporter, character_bytes) in module.functions().filter_map(|it| Some((it, as_reporter(it)?))) {
        for call in calls_of(reporter) {
            b.before(call);
            let args = call.arguments();
            let text = |index| args.get(index).filter(|it: &&Value| it.ty().address_space().is_some());
            let text = |index| text(index).map(|&it| b.as_generic(it));
            let line = args.get(2).filter(|it| it.ty().int_bits().is_some()).map(|&it| b.resize(it, 32, false));
            let function = if character_bytes == WIDE { Some(module.generic_pointer_type().zero()) } else { text(3) };
            let args: Option<Vec<_>> =
                [text(0), text(1), line, function, Some(b.i32(character_bytes))].into_iter().collect();
            let name = demangle(&Value::from(reporter).name());
            let args =
                args.ok_or_else(|| format!("'{name}' is declared with other parameters than the C library's"))?;
            let failure = b.call("gpu.assert_failed", module.void_type(), &args);
            module.add_attribute(failure.callee().expect("the call is direct"), "noreturn");
            call.replace_and_erase(call.ty().poison());
        }
    }
    Ok(())
}

pub fn is_failure(function: Function) -> bool {
    matches!(Primitive::named(&Value::from(function).name()), Some(Primitive::AssertFailed))
}

/// The expression, the file, the line, the function and the size of a character.
pub fn arguments_of<'c>(b: &Builder<'_, 'c>, failure: Value<'c>) -> Vec<Value<'c>> {
    let mut args = failure.arguments();
    if args[4].unsigned() == Some(WIDE.into()) {
        // Windows' `wchar_t` has 16 bits, and clang's for SPIR has 32.
        args[4] = b.i32(element_bytes(args[0]).unwrap_or(2));
    }
    args
}

/// Of the array that a pointer plainly points into.
fn element_bytes(pointer: Value) -> Option<u32> {
    let mut ty = match pointer.opcode() {
        Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr) => {
            return element_bytes(pointer.operand(0));
        }
        Some(Opcode::LLVMSelect) => return element_bytes(pointer.operand(1)),
        Some(Opcode::LLVMAlloca) => pointer.allocated_type(),
        _ => pointer.is_global_variable().then(|| pointer.value_type())?,
    };
    while ty.member_count().is_some_and(|count| count > 0) {
        ty = ty.member(0);
    }
    ty.int_bits().filter(|bits| matches!(bits, 8 | 16 | 32)).map(|bits| bits / 8)
}
