//! Lets a module for `spir` run with our 64-bit pointers, or says why it cannot.
//!
//! Its `size_t` stays 32 bits, and no buffer is larger. Only two things depend on the size of a pointer: memory that
//! holds one, and an integer that is made into one.

use crate::llvm::{AttributeLoc, Builder, Function, Module, Opcode, Type, Value, attribute_kind, instructions};
use crate::mangling::demangle;

/// It runs while the module still has its own data layout.
pub fn prepare(module: &Module) -> Result<(), String> {
    // Unoptimised code keeps every pointer in a variable.
    for function in module.definitions() {
        function.remove_enum_attribute(AttributeLoc::Function, attribute_kind("optnone"));
    }
    module.run("function(sroa)");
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

/// The cast of a pointer from which an integer was computed.
fn origin(integer: Value) -> Option<Value> {
    use Opcode::*;
    let mut pending = vec![integer];
    // A sum of sums may share its terms, so the search is bounded.
    for _ in 0..64 {
        let value = pending.pop()?;
        match value.opcode() {
            Some(LLVMPtrToInt) => return Some(value),
            Some(LLVMAdd | LLVMAnd | LLVMOr) => pending.extend([value.operand(1), value.operand(0)]),
            Some(LLVMSub | LLVMZExt | LLVMTrunc) => pending.push(value.operand(0)),
            _ => {}
        }
    }
    None
}

/// Takes the bits that the integer lacks from the pointer that it came from.
fn follow_origin<'c>(b: &Builder<'_, 'c>, cast: Value<'c>) {
    let (integer, origin) = (cast.operand(0), origin(cast.operand(0)).expect("`dependence` has found it"));
    b.before(cast);
    let distance = b.sub(b.resize(integer, 32, false), b.resize(origin, 32, false));
    cast.replace_and_erase(b.cast(Opcode::LLVMAddrSpaceCast, b.displace(origin.operand(0), distance), cast.ty()));
}
