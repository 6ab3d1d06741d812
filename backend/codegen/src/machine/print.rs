//! Machine instructions as text, for dumps and for the allocation checker's messages.

use super::inst::{Arg, Exec, Inst, Location, Op, Place, Predicate, Routine};
use crate::ir::{self, PrintInst};
use cruller_isa::inst::GRF_BYTES;
use std::fmt::{Display, Formatter, Result};

impl Display for Location {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Location::Unit(unit) => write!(out, "u{unit}"),
            Location::Slot(slot) => write!(out, "slot{slot}"),
            Location::WideSlot(slot) => write!(out, "slots{slot}"),
            Location::Scalar(dword) => write!(out, "s{dword}"),
        }
    }
}

impl Display for Predicate {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "({}f{})", if self.invert { "~" } else { "" }, self.flag.0)
    }
}

impl Display for Arg {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "{}{}", if self.negate { "-" } else { "" }, if self.abs { "(abs)" } else { "" })?;
        match self.place {
            Place::Null => write!(out, "null"),
            Place::Immediate(bits) => write!(out, "{bits:#x}"),
            Place::WideImmediate(bits) => write!(out, "{bits:#x}"),
            Place::Lanes(value, unit) => write!(out, "{value}@u{unit}"),
            Place::Thread(value) => write!(out, "{value}"),
            Place::Fixed(address) => write!(out, "r{}+{}", address / GRF_BYTES, address % GRF_BYTES),
            Place::PrivateBase => write!(out, "private"),
        }?;
        if self.offset != 0 {
            write!(out, "+{}", self.offset)?;
        }
        write!(out, ":{}", format!("{:?}", self.ty).to_lowercase())
    }
}

impl Display for Inst {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if let Some(predicate) = self.predicate {
            write!(out, "{predicate} ")?;
        }
        match self.op {
            Op::Alu(opcode) => write!(out, "{}", opcode.name()),
            Op::Math(function) => write!(out, "math.{}", function.name()),
            Op::Send { message, .. } => write!(out, "send {message:?}"),
            Op::Move { from, to } => return write!(out, "move {from} to {to}"),
            Op::Swap(a, b) => return write!(out, "swap {a} with {b}"),
            other => write!(out, "{other:?}"),
        }?;
        if let Some((condition, flag)) = self.condition {
            write!(out, ".{}.f{}", condition.name(), flag.0)?;
        }
        write!(out, "{}", if self.saturate { ".sat" } else { "" })?;
        if let Exec::Thread(channels) = self.exec {
            write!(out, " (W{channels})")?;
        }
        self.dsts.iter().try_for_each(|dst| write!(out, " {dst}"))?;
        write!(out, " <-")?;
        self.srcs.iter().try_for_each(|src| write!(out, " {src}"))
    }
}

impl PrintInst for Inst {
    fn print(&self, _: &[ir::Type], out: &mut Formatter) -> Result {
        self.fmt(out)
    }
}

pub struct Listing<'a>(pub &'a [Routine<'a>]);

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for routine in self.0 {
            writeln!(out, "{}", routine.function)?;
            for (block, predicate) in routine.function.block_ids().zip(&routine.predicates) {
                let kind = if routine.uniformity.diverges(block) { "divergent" } else { "uniform" };
                predicate
                    .iter()
                    .try_for_each(|predicate| writeln!(out, "; {block} ends in a {kind} branch on {predicate}"))?;
            }
        }
        Ok(())
    }
}
