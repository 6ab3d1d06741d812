//! Printing.

use super::mnemonic::spelled;
use crate::ir::*;
use cruller_abi::{Arg, ArgKind};
use std::fmt::{self, Display, Formatter};

/// An instruction set whose functions print.
pub trait PrintInst {
    /// Writes one line, without its indent or its end. `types` is [`Function::types`].
    fn print(&self, types: &[Type], out: &mut Formatter) -> fmt::Result;
}

/// Values where they are defined, as in `%1:i32, %2:f32`.
pub struct Typed<'a>(pub &'a [Value], pub &'a [Type]);

struct List<'a, T>(&'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| write!(out, "{}{item}", separator(index)))
    }
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}

impl Display for Typed<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Typed(values, types) = self;
        values.iter().enumerate().try_for_each(|(index, value)| match types.get(value.index()) {
            Some(ty) => write!(out, "{}{value}:{ty}", separator(index)),
            None => write!(out, "{}{value}:?", separator(index)),
        })
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "%{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "b{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Operand::Value(value) => value.fmt(out),
            Operand::Undef(ty) => write!(out, "undef:{ty}"),
            Operand::Const(Type::Bool, bits) => write!(out, "{}", bits != 0),
            Operand::Const(Type::F32, bits) => match f32::from_bits(bits as u32) {
                number if number.is_finite() => write!(out, "{number:?}:f32"),
                _ => write!(out, "{bits:#x}:f32"),
            },
            Operand::Const(Type::F64, bits) => match f64::from_bits(bits) {
                number if number.is_finite() => write!(out, "{number:?}:f64"),
                _ => write!(out, "{bits:#x}:f64"),
            },
            Operand::Const(ty, bits) => {
                match ty.signed(bits) {
                    small @ -9999..=9999 => write!(out, "{small}")?,
                    _ => write!(out, "{bits:#x}")?,
                }
                if ty == Type::I32 { Ok(()) } else { write!(out, ":{ty}") }
            }
        }
    }
}

impl PrintInst for Inst {
    fn print(&self, types: &[Type], out: &mut Formatter) -> fmt::Result {
        if !self.results.is_empty() {
            write!(out, "{} = ", Typed(&self.results, types))?;
        }
        write!(out, "{}{}{}", self.op, if self.args.is_empty() { "" } else { " " }, List(&self.args))
    }
}

impl Display for Edge {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.target.fmt(out)?;
        if self.args.is_empty() { Ok(()) } else { write!(out, "({})", List(&self.args)) }
    }
}

impl Display for Terminator {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Terminator::Jump(edge) => write!(out, "jump {edge}"),
            Terminator::Branch(condition, edges) => write!(out, "branch {condition}, {}", List(edges)),
            Terminator::Return(values) if values.is_empty() => write!(out, "return"),
            Terminator::Return(values) => write!(out, "return {}", List(values)),
        }
    }
}

impl<I: PrintInst> Display for Function<I> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "function {}", quoted(&self.name))?;
        if !self.returns.is_empty() {
            write!(out, " -> {}", List(&self.returns))?;
        }
        writeln!(out)?;
        for (id, block) in self.block_ids().zip(&self.blocks) {
            match block.params[..] {
                [] => writeln!(out, "{id}:")?,
                _ => writeln!(out, "{id}({}):", Typed(&block.params, &self.types))?,
            }
            for inst in &block.insts {
                writeln!(out, "  {}", fmt::from_fn(|out| inst.print(&self.types, out)))?;
            }
            writeln!(out, "  {}", block.terminator)?;
        }
        Ok(())
    }
}

/// Escapes only what would end the string or the line.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn print_arg(arg: &Arg, out: &mut Formatter) -> fmt::Result {
    match arg.kind {
        ArgKind::Value { size } => write!(out, "  arg value {size}")?,
        ArgKind::Global => write!(out, "  arg global")?,
        ArgKind::Constant => write!(out, "  arg constant")?,
        ArgKind::Local { align } => write!(out, "  arg local {align}")?,
        ArgKind::Image(ty, access) => write!(out, "  arg image {} {}", spelled(&ty), spelled(&access))?,
        ArgKind::Pipe(access) => write!(out, "  arg pipe {}", spelled(&access))?,
        ArgKind::Sampler => write!(out, "  arg sampler")?,
    }
    write!(out, " {}", quoted(&arg.name))?;
    if !arg.type_name.is_empty() {
        write!(out, " {}", quoted(&arg.type_name))?;
    }
    let qualifiers = [(arg.is_const, "const"), (arg.is_restrict, "restrict"), (arg.is_volatile, "volatile")];
    qualifiers.iter().filter(|(holds, _)| *holds).try_for_each(|(_, word)| write!(out, " {word}"))?;
    writeln!(out)
}

impl Display for Unit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "kernel {}", quoted(&self.signature.name))?;
        self.signature.args.iter().try_for_each(|arg| print_arg(arg, out))?;
        if let Some(size) = self.signature.required_group_size {
            writeln!(out, "  group_size {}", List(&size))?;
        }
        if let Some(size) = self.signature.sub_group_size {
            writeln!(out, "  sub_group_size {size}")?;
        }
        if self.signature.allows_partial_groups {
            writeln!(out, "  partial_groups")?;
        }
        if !self.signature.attributes.is_empty() {
            writeln!(out, "  attributes {}", quoted(&self.signature.attributes))?;
        }
        for (word, bytes) in [("local_bytes", self.local_bytes), ("private_bytes", self.private_bytes)] {
            if bytes != 0 {
                writeln!(out, "  {word} {bytes}")?;
            }
        }
        self.functions.iter().try_for_each(|function| write!(out, "\n{function}"))
    }
}
