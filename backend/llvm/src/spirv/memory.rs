//! Loads, stores, copies and arithmetic on pointers.

use super::instructions::Translation;
use super::types::{BOOL, INT, LONG, Type};
use super::{Operands, Result, Translator, Value, listed};
use spirv::{MemoryAccess, Op};

/// How memory is reached through a pointer.
#[derive(Clone, Copy)]
struct Access {
    is_volatile: bool,
    align: Option<u32>,
}

impl Access {
    fn read(operands: &mut Operands) -> Result<Self> {
        let mask = MemoryAccess::from_bits_retain(operands.optional().unwrap_or(0));
        let align = mask.contains(MemoryAccess::ALIGNED).then(|| operands.word()).transpose()?;
        for _ in mask.intersection(MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK) {
            operands.word()?;
        }
        Ok(Self { is_volatile: mask.contains(MemoryAccess::VOLATILE), align: align.filter(|&align| align != 0) })
    }

    fn keyword(self) -> &'static str {
        if self.is_volatile { "volatile" } else { "" }
    }

    fn align(self, pointer: &Value, accessed: &Type) -> u64 {
        self.align.map_or(if pointer.is_unaligned { 1 } else { accessed.align() }, u64::from)
    }
}

impl Translator<'_> {
    pub fn memory(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        Ok(Some(match op {
            Op::Load => {
                let (pointer, access) = (self.next(&mut operands)?, Access::read(&mut operands)?);
                let align = access.align(&pointer, ty);
                let value = self.emit(ty, format_args!("load {} {ty}, {pointer}, align {align}", access.keyword()));
                if let Some(&function) = self.body.per_dimension.get(&pointer.text) {
                    self.body.per_dimension.insert(value.text.clone(), function);
                }
                value
            }
            Op::Store => {
                let ([pointer, value], access) = (self.take(&mut operands)?, Access::read(&mut operands)?);
                let align = access.align(&pointer, &value.ty);
                self.emit(ty, format_args!("store {} {value}, {pointer}, align {align}", access.keyword()))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy(op, operands)?,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let (base, indices) = (self.next(&mut operands)?, self.take_rest(operands)?);
                let (flags, arguments, is_unaligned) = self.access_chain(op, &base, &indices)?;
                Value { is_unaligned, ..self.emit(&base.ty, format_args!("getelementptr {flags} {arguments}")) }
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let [a, b] = self.take(&mut operands)?;
                self.compare(if op == Op::PtrEqual { "icmp eq" } else { "icmp ne" }, &a, &b)
            }
            Op::PtrDiff => {
                let pointers = self.take::<2>(&mut operands)?;
                let step = Value::int(&LONG, self.pointee(&pointers[0].ty)?.size());
                let [a, b] = pointers.map(|pointer| self.cast("ptrtoint", &pointer, &LONG));
                let bytes = self.binary("sub", &a, &b);
                let elements = self.binary("sdiv", &bytes, &step);
                self.resize(&elements, ty.scalar()?.bits(), true)?
            }
            Op::SizeOf => {
                let pointer = self.next(&mut operands)?;
                Value::int(ty, self.pointee(&pointer.ty)?.size())
            }
            _ => return Ok(None),
        }))
    }

    /// The flags and the arguments of a `getelementptr`, and whether it leads into a packed struct.
    pub fn access_chain(&self, op: Op, base: &Value, indices: &[Value]) -> Result<(&'static str, String, bool)> {
        let (zero, pointee) = (Value::int(&INT, 0), self.pointee(&base.ty)?);
        let (element, path) = match op {
            Op::AccessChain | Op::InBoundsAccessChain => (&zero, indices),
            _ => indices.split_first().ok_or("an operand is missing")?,
        };
        let (mut steps, mut reached, mut is_unaligned) = (vec![element.clone()], pointee.clone(), base.is_unaligned);
        for index in path {
            match &reached {
                Type::Aggregate(aggregate) if reached.is_struct() => {
                    is_unaligned |= aggregate.is_packed;
                    steps.push(Value::int(&INT, index.int.ok_or("a struct's index is not a constant")?));
                }
                Type::Aggregate(_) => steps.extend([zero.clone(), index.clone()]),
                _ => steps.push(index.clone()),
            }
            reached = reached.member(index.int.unwrap_or(0))?;
        }
        let flags = if matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) { "inbounds" } else { "" };
        let pointee = if matches!(pointee, Type::Void) { "i8".to_owned() } else { pointee.to_string() };
        Ok((flags, format!("{pointee}, {base}, {}", listed(steps)), is_unaligned))
    }

    fn copy(&mut self, op: Op, mut operands: Operands) -> Result<Value> {
        let [target, source] = self.take(&mut operands)?;
        let (unit, bytes) = match op {
            Op::CopyMemory => {
                let copied = self.pointee(&target.ty)?;
                (copied.clone(), Value::int(&LONG, copied.size()))
            }
            _ => (Type::Void, self.next(&mut operands).and_then(|bytes| self.resize(&bytes, 64, false))?),
        };
        let write = Access::read(&mut operands)?;
        let read = if operands.rest().is_empty() { write } else { Access::read(&mut operands)? };
        let [to, from] = [&target, &source].map(|pointer| pointer.ty.space().map_or(0, |space| space as u32));
        let (name, types) = (format!("@llvm.memcpy.p{to}.p{from}.i64"), listed([&target.ty, &source.ty, &LONG, &BOOL]));
        self.declare(&name, format!("declare void {name}({types})\n"));
        let aligned = |pointer: &Value, access: Access| {
            format!("{} align {} {}", pointer.ty, access.align(pointer, &unit), pointer.text)
        };
        let (target, source, is_volatile) =
            (aligned(&target, write), aligned(&source, read), write.is_volatile || read.is_volatile);
        Ok(self.emit(&Type::Void, format_args!("call void {name}({target}, {source}, {bytes}, i1 {is_volatile})")))
    }
}
