//! Gives every variable a constant address: in the program's data, in a kernel's local memory or in a lane's frame.

use super::notes::source_name;
use super::{layout, unsupported};
use crate::call_graph::CallGraph;
use crate::llvm::{Builder, Function, Module, Opcode, Value, instructions};
use crate::passes::Offset;
use cruller_abi::ProgramData;
use cruller_codegen::ir::Space;
use cruller_notes::{Area, Variable};
use rustc_hash::FxHashMap;

/// For each of the three kinds of memory. It keeps offsets in 32 bits; a device's own limits are lower.
const MOST_BYTES: u64 = ProgramData::MAX_BYTES;

/// Appends a variable to an area, and gives its offset. Dword alignment lets the back end use dword messages.
fn place(end: &mut u32, size: u64, align: u32, area: &str) -> Result<u32, String> {
    let start = u64::from(*end).next_multiple_of(align.max(4).into());
    if start.saturating_add(size) > MOST_BYTES {
        return Err(format!("the {area} variables take more than {} MiB", MOST_BYTES >> 20));
    }
    *end = (start + size).next_multiple_of(4) as u32;
    Ok(start as u32)
}

fn place_global<'c>(module: &Module<'c>, end: &mut u32, variable: Value<'c>, area: &str) -> Result<u32, String> {
    let ty = variable.value_type();
    place(end, module.size_of(ty), variable.alignment().max(module.align_of(ty)), area)
}

pub struct ProgramVariables<'c> {
    offsets: FxHashMap<Value<'c>, u32>,
}

impl<'c> ProgramVariables<'c> {
    pub fn lay_out(module: &Module<'c>) -> Result<(Self, ProgramData), String> {
        let mut this = Self { offsets: FxHashMap::default() };
        let mut contents = Vec::new();
        for variable in module.variables().map(Value::from) {
            if variable.name().starts_with("llvm.") || layout::space(variable.ty())? == Space::Local {
                continue;
            }
            let value = variable
                .initializer()
                .ok_or_else(|| format!("undefined variable '{}'", crate::mangling::demangle(&variable.name())))?;
            contents.push((variable, value));
        }
        // Large arrays of zeros are common in global memory, and last they need not be stored.
        let is_blank = |&(variable, value): &(Value<'c>, Value<'c>)| {
            // `printf` looks for an empty string among the stored bytes.
            let is_large = module.size_of(value.ty()) > 1;
            layout::space(variable.ty()) == Ok(Space::Global) && is_large && (value.is_zero() || value.is_undefined())
        };
        contents.sort_by_key(is_blank);
        let (mut end, mut stored) = (0, 0);
        for entry @ (variable, _) in &contents {
            this.offsets.insert(*variable, place_global(module, &mut end, *variable, "program-scope")?);
            stored = if is_blank(entry) { stored } else { end };
        }
        let mut data = ProgramData { bytes: vec![0; stored as usize], zeros: end - stored, relocations: Vec::new() };
        let builder = Builder::new(module);
        for (variable, value) in contents {
            this.write(&builder, &mut data, this.offsets[&variable] as usize, value)?;
        }
        Ok((this, data))
    }

    fn write(
        &self,
        builder: &Builder<'_, 'c>,
        data: &mut ProgramData,
        at: usize,
        value: Value<'c>,
    ) -> Result<(), String> {
        let (module, ty) = (builder.module(), value.ty());
        if value.is_zero() || value.is_undefined() {
            return Ok(());
        }
        if let Some(count) = ty.member_count() {
            return (0..count).try_for_each(|index| {
                let member = value.member(index).map_or_else(|| unsupported(value), Ok)?;
                self.write(builder, data, at + module.offset_of(ty, index) as usize, member)
            });
        }
        let size = module.bits_of(ty).div_ceil(8) as usize;
        let (bits, is_address) = self.evaluate(builder, value).map_or_else(|| unsupported(value), Ok)?;
        if size > 8 || is_address && size != 8 {
            return unsupported(value);
        }
        data.bytes[at..at + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        if is_address {
            data.relocations.push(at as u32);
        }
        Ok(())
    }

    /// The bits of a scalar constant, and whether they count from the start of the program's data.
    fn evaluate(&self, builder: &Builder<'_, 'c>, value: Value<'c>) -> Option<(u64, bool)> {
        use Opcode::*;
        if value.is_global_variable() {
            return Some(((*self.offsets.get(&value)?).into(), true));
        }
        let operand = |index| self.evaluate(builder, value.operand(index));
        match value.opcode() {
            None if value.is_zero() => Some((0, false)),
            None if value.ty().address_space().is_some() => None,
            None => Some((builder.bits(value).unsigned()?, false)),
            Some(LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMTrunc) => operand(0),
            Some(LLVMGetElementPtr) => {
                let (offset, (base, is_address)) = (Offset::of(builder.module(), value), operand(0)?);
                offset.scaled.is_empty().then_some((base.wrapping_add_signed(offset.constant), is_address))
            }
            Some(opcode @ (LLVMAdd | LLVMSub)) => match (opcode, operand(0)?, operand(1)?) {
                (LLVMAdd, (a, x), (b, y)) if !(x && y) => Some((a.wrapping_add(b), x || y)),
                (LLVMSub, (a, x), (b, y)) if x || !y => Some((a.wrapping_sub(b), x != y)),
                _ => None,
            },
            Some(_) => None,
        }
    }
}

pub enum Location {
    Program(u32),
    Local(u32),
}

pub struct UnitVariables<'p, 'c> {
    program: &'p ProgramVariables<'c>,
    local: FxHashMap<Value<'c>, u32>,
    private: FxHashMap<Value<'c>, u32>,
    /// The offset of the library's local memory of each size.
    scratch: FxHashMap<u64, u32>,
    pub local_bytes: u32,
    pub private_bytes: u32,
}

impl<'p, 'c> UnitVariables<'p, 'c> {
    /// `functions` has callers first. A frame starts above those of all its callers, so functions that are never
    /// active together share memory.
    pub fn lay_out(
        module: &Module<'c>,
        graph: &CallGraph<'c>,
        program: &'p ProgramVariables<'c>,
        functions: &[Function<'c>],
    ) -> Result<Self, String> {
        let (local, private, scratch) = Default::default();
        let mut this = Self { program, local, private, scratch, local_bytes: 0, private_bytes: 0 };
        let mut frame_start = FxHashMap::default();
        for &function in functions {
            let mut end = frame_start.get(&function).copied().unwrap_or(0);
            for alloca in instructions(function).into_iter().filter(|inst| inst.is(Opcode::LLVMAlloca)) {
                let count = alloca.operand(0).unsigned().ok_or("a private array needs a constant size")?;
                let size = module.size_of(alloca.allocated_type()).saturating_mul(count);
                this.private.insert(alloca, place(&mut end, size, alloca.alignment(), "private")?);
            }
            this.private_bytes = this.private_bytes.max(end);
            for &callee in graph.callees(function) {
                let start = frame_start.entry(callee).or_insert(0);
                *start = end.max(*start);
            }
        }
        Ok(this)
    }

    /// Every variable that has a place. The library's scratch has no value.
    pub fn describe(&self, module: &Module<'c>) -> Vec<(Option<Value<'c>>, Variable)> {
        let areas =
            [(Area::Program, &self.program.offsets), (Area::Local, &self.local), (Area::Private, &self.private)];
        let placed = areas.into_iter().flat_map(|(area, offsets)| {
            offsets.iter().map(move |(&value, &offset)| {
                let bytes = match area {
                    Area::Private => module.size_of(value.allocated_type()) * value.operand(0).unsigned().unwrap_or(1),
                    _ => module.size_of(value.value_type()),
                };
                (Some(value), Variable { name: source_name(value), area, offset, bytes: bytes as u32 })
            })
        });
        let scratch = self.scratch.iter().map(|(&bytes, &offset)| {
            (None, Variable { name: String::new(), area: Area::Local, offset, bytes: bytes as u32 })
        });
        placed.chain(scratch).collect()
    }

    pub fn private_offset(&self, alloca: Value<'c>) -> u32 {
        self.private[&alloca]
    }

    pub fn group_scratch(&mut self, bytes: u64) -> Result<u32, String> {
        if !self.scratch.contains_key(&bytes) {
            self.scratch.insert(bytes, place(&mut self.local_bytes, bytes, 8, "local")?);
        }
        Ok(self.scratch[&bytes])
    }

    /// A local variable gets its place when the kernel first mentions it.
    pub fn locate(&mut self, module: &Module<'c>, variable: Value<'c>) -> Result<Location, String> {
        if layout::space(variable.ty())? == Space::Private {
            return Err(format!("the program's variable '{}' is in private memory", variable.name()));
        }
        if let Some(&offset) = self.program.offsets.get(&variable) {
            return Ok(Location::Program(offset));
        }
        if !self.local.contains_key(&variable) {
            self.local.insert(variable, place_global(module, &mut self.local_bytes, variable, "local")?);
        }
        Ok(Location::Local(self.local[&variable]))
    }
}
