//! Lets a module for `spir` run with our 64-bit pointers, or says why it cannot.
//!
//! Its `size_t` stays 32 bits, and no buffer is larger. Only two things depend on the size of a pointer: memory that
//! holds one, and an integer that is made into one.

use crate::llvm::{
    AttributeLoc, Builder, Function, Module, Opcode, Type, Value, attribute_kind, calls_of, instructions,
};
use crate::mangling::demangle;

/// It runs while the module still has its own data layout.
pub fn prepare(module: &Module) -> Result<(), String> {
    // Unoptimised code keeps every pointer in a variable.
    for function in module.definitions() {
        function.remove_enum_attribute(AttributeLoc::Function, attribute_kind("optnone"));
    }
    // Events were pointers, and no copy is ever under way, so the library does not read them.
    let is_wait = |&function: &Function| Value::from(function).name().starts_with("_Z17wait_group_events");
    for wait in module.functions().filter(is_wait).flat_map(calls_of).filter(|wait| wait.argument_count() == 2) {
        wait.set_operand(1, wait.operand(1).ty().zero());
    }
    module.run("function(dce,sroa)");
    if module.definitions().flat_map(instructions).any(|inst| dependence(inst).is_some()) {
        module.definitions().for_each(|function| module.make_inline(function));
        module.run("always-inline,function(sroa)");
    }
    let builder = Builder::new(module);
    for function in module.definitions() {
        for inst in instructions(function) {
            dependence(inst).map_or(Ok(()), |what| refuse(function, what))?;
            if inst.is(Opcode::LLVMIntToPtr) {
                follow_origin(&builder, inst);
            }
        }
    }
    Ok(())
}

fn refuse(function: Function, what: &str) -> Result<(), String> {
    let name = demangle(&Value::from(function).name());
    Err(format!("'{name}' {what}, which needs the 32-bit pointers of spir; compile it for spir64"))
}

/// A variable that holds pointers grows with them. That is safe while it is reached only by its own type.
fn dependence(inst: Value) -> Option<&'static str> {
    use Opcode::*;
    let (address, accessed) = match inst.opcode()? {
        LLVMLoad => (Some(0), Some(inst.ty())),
        LLVMStore => (Some(1), Some(inst.operand(0).ty())),
        LLVMGetElementPtr => (holds_pointers(inst.indexed_type()).then_some(0), Some(inst.indexed_type())),
        LLVMIntToPtr if origin(inst.operand(0)).is_none() => return Some("makes a pointer of an integer"),
        LLVMCall if inst.intrinsic().is_some_and(|name| name.starts_with("lifetime.")) => return None,
        _ => (None, None),
    };
    let is_foreign = accessed.is_some_and(holds_pointers) && !address.is_some_and(|it| is_in_holder(inst.operand(it)));
    let mut others = (0..inst.operand_count()).filter(|&index| Some(index) != address);
    (is_foreign || others.any(|index| is_in_holder(inst.operand(index)))).then_some("keeps pointers in memory")
}

fn holds_pointers(ty: Type) -> bool {
    let members = ty.member_count().map_or(0, |count| if ty.is_struct() { count } else { 1 });
    ty.address_space().is_some() || (0..members).any(|index| holds_pointers(ty.member(index)))
}

/// Whether it points into a variable that holds pointers.
fn is_in_holder(pointer: Value) -> bool {
    match pointer.opcode() {
        Some(Opcode::LLVMAlloca) => holds_pointers(pointer.allocated_type()),
        Some(Opcode::LLVMGetElementPtr) => holds_pointers(pointer.indexed_type()) && is_in_holder(pointer.operand(0)),
        _ => pointer.is_global_variable() && holds_pointers(pointer.value_type()),
    }
}

/// The cast of the one pointer that an integer lies at a distance from.
fn origin(integer: Value) -> Option<Value> {
    pointer_term(integer, &mut 256)?
}

/// The cast of a pointer among the terms of an integer, if there is one. `None` if that cannot be told. Sums may share
/// their terms, so `steps` bounds the search.
fn pointer_term<'c>(integer: Value<'c>, steps: &mut u32) -> Option<Option<Value<'c>>> {
    use Opcode::*;
    *steps = steps.checked_sub(1)?;
    let opcode = match integer.opcode() {
        Some(LLVMPtrToInt) => return Some(Some(integer)),
        Some(LLVMZExt | LLVMTrunc) => return pointer_term(integer.operand(0), steps),
        Some(opcode @ (LLVMAdd | LLVMOr | LLVMSub | LLVMAnd)) => opcode,
        _ => return Some(None),
    };
    match (opcode, pointer_term(integer.operand(0), steps)?, pointer_term(integer.operand(1), steps)?) {
        (_, None, None) => Some(None),
        // A mask keeps the pointer, or only its low bits.
        (LLVMAnd, pointer, None) => integer.operand(1).signed().map(|mask| pointer.filter(|_| mask < 0)),
        (_, pointer, None) | (LLVMAdd | LLVMOr, None, pointer) => Some(pointer),
        (LLVMSub, Some(a), Some(b)) if object(a.operand(0)) == object(b.operand(0)) => Some(None),
        _ => None,
    }
}

fn object(pointer: Value) -> Value {
    if pointer.is(Opcode::LLVMGetElementPtr) { object(pointer.operand(0)) } else { pointer }
}

/// Takes the bits that the integer lacks from the pointer that it came from.
fn follow_origin<'c>(b: &Builder<'_, 'c>, cast: Value<'c>) {
    let (integer, origin) = (cast.operand(0), origin(cast.operand(0)).expect("`dependence` has found it"));
    b.before(cast);
    let distance = b.sub(b.resize(integer, 32, false), b.resize(origin, 32, false));
    cast.replace_and_erase(b.cast(Opcode::LLVMAddrSpaceCast, b.displace(origin.operand(0), distance), cast.ty()));
}
