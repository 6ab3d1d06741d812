//! Atomics, fences and barriers, as OpenCL C's.

use super::calls::{Arg, Sign, mangled};
use super::instructions::Translation;
use super::types::{BOOL, INT, Space, Type};
use super::{Operands, Result, Translator, Value};
use spirv::{MemorySemantics, Op, Scope};

/// From `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` to their bits in `MemorySemantics`.
pub const FENCE_FLAGS_SHIFT: u64 = 8;

/// Semantics that are not constant count as the strongest.
fn semantics(value: &Value) -> MemorySemantics {
    value.int.map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_retain(bits as u32))
}

/// A `cl_mem_fence_flags`.
fn fence_flags(value: &Value) -> Arg {
    let memories =
        [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY, MemorySemantics::IMAGE_MEMORY];
    Arg::uint((0..).zip(memories).map(|(bit, memory)| u64::from(semantics(value).contains(memory)) << bit).sum())
}

/// By the values that clang gives `memory_order`.
fn order(value: &Value) -> Arg {
    let orders = [
        (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
        (MemorySemantics::ACQUIRE_RELEASE, 4),
        (MemorySemantics::ACQUIRE | MemorySemantics::RELEASE, 4),
        (MemorySemantics::RELEASE, 3),
        (MemorySemantics::ACQUIRE, 2),
    ];
    let order = orders.into_iter().find(|(bits, _)| semantics(value).contains(*bits));
    Arg::named(&Value::int(&INT, order.map_or(0, |(_, order)| order)), "memory_order")
}

/// By the values that clang gives `memory_scope`.
fn scope(value: &Value) -> Arg {
    let scope = match value.int.and_then(|scope| Scope::from_u32(scope as u32)) {
        Some(Scope::Invocation) => 0,
        Some(Scope::Workgroup) => 1,
        Some(Scope::Device) => 2,
        Some(Scope::Subgroup) => 4,
        _ => 3,
    };
    Arg::named(&Value::int(&INT, scope), "memory_scope")
}

impl Translator<'_> {
    pub fn atomic(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        let name = match op {
            AtomicLoad => "load",
            AtomicStore => "store",
            AtomicExchange => "exchange",
            AtomicCompareExchange | AtomicCompareExchangeWeak => "compare_exchange_strong",
            AtomicIAdd | AtomicIIncrement | AtomicFAddEXT => "fetch_add",
            AtomicISub | AtomicIDecrement => "fetch_sub",
            AtomicSMin | AtomicUMin | AtomicFMinEXT => "fetch_min",
            AtomicSMax | AtomicUMax | AtomicFMaxEXT => "fetch_max",
            AtomicAnd => "fetch_and",
            AtomicOr => "fetch_or",
            AtomicXor => "fetch_xor",
            AtomicFlagTestAndSet => "flag_test_and_set",
            AtomicFlagClear => "flag_clear",
            ControlBarrier => {
                let (group, [memory_scope, semantics]) = (self.group_name(&mut operands)?, self.take(&mut operands)?);
                let args = [fence_flags(&semantics), scope(&memory_scope)];
                return Ok(Some(self.builtin(&format!("{group}_barrier"), ty, &args)));
            }
            MemoryBarrier => {
                let [_, semantics] = self.take(&mut operands)?;
                return Ok(Some(self.builtin("mem_fence", ty, &[fence_flags(&semantics)])));
            }
            _ => return Ok(None),
        };
        let name = format!("atomic_{name}_explicit");
        let [pointer, memory_scope, semantics] = self.take(&mut operands)?;
        let is_signed = matches!(op, AtomicSMin | AtomicSMax | AtomicFlagTestAndSet | AtomicFlagClear);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let cell = mangled(&self.pointee(&pointer.ty)?, sign)?;
        let mut args = vec![self.pointer_arg(&pointer, Space::Generic, &format!("VU7_Atomic{cell}"))?];
        match op {
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let [on_failure, value, comparator] = self.take(&mut operands)?;
                let expected = self.allocate(ty, ty.align());
                self.statement(format_args!("store {comparator}, {expected}"));
                args.extend([self.pointer_arg(&expected, Space::Generic, &cell)?, Arg::number(&value, sign)?]);
                args.extend([order(&semantics), order(&on_failure), scope(&memory_scope)]);
                self.builtin(&name, &BOOL, &args);
                return Ok(Some(self.emit(ty, format_args!("load {ty}, {expected}"))));
            }
            AtomicLoad | AtomicFlagTestAndSet | AtomicFlagClear => {}
            AtomicIIncrement | AtomicIDecrement => args.push(Arg::number(&Value::int(ty, 1), sign)?),
            _ => args.push(Arg::number(&self.next(&mut operands)?, sign)?),
        }
        args.extend([order(&semantics), scope(&memory_scope)]);
        Ok(Some(self.builtin(&name, ty, &args)))
    }

    /// What the names of the functions for an execution scope start with.
    pub fn group_name(&self, operands: &mut Operands) -> Result<&'static str> {
        match Scope::from_u32(self.constant_int(operands.word()?)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("the execution scope is neither Workgroup nor Subgroup".to_owned()),
        }
    }
}
