//! Conversions between numbers, and casts of pointers.

use super::calls::{Sign, c_name};
use super::instructions::Translation;
use super::types::{INT, LONG, Space, Type};
use super::{Id, Operands, Result, Translator, Value};
use spirv::{Decoration, Op};

/// For an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| format!("unknown rounding mode {mode}"))
}

impl Translator<'_> {
    pub fn conversion(&mut self, op: Op, ty: &Type, id: Id, mut operands: Operands) -> Translation {
        use Op::*;
        use Sign::*;
        let signs = match op {
            ConvertFToS | ConvertSToF | SConvert | FConvert => (Signed, Signed),
            ConvertFToU | ConvertUToF | UConvert => (Unsigned, Unsigned),
            SatConvertSToU => (Signed, Unsigned),
            SatConvertUToS => (Unsigned, Signed),
            _ => return self.pointer_cast(op, ty, operands),
        };
        let x = self.next(&mut operands)?;
        let saturates = signs.0 != signs.1 || self.annotations.has(id, Decoration::SaturatedConversion);
        let rounding = self.annotations.number(id, Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
        if saturates || rounding.is_some() {
            let saturation = if saturates && !ty.scalar()?.is_float() { "_sat" } else { "" };
            let name = format!("convert_{}{saturation}{}", c_name(ty, signs.1)?, rounding.unwrap_or(""));
            return self.builtin_of(&name, ty, &[&x], signs.0).map(Some);
        }
        let (from, to) = (x.ty.scalar()?.bits(), ty.scalar()?.bits());
        Ok(Some(match op {
            ConvertSToF => self.cast("sitofp", &x, ty),
            ConvertUToF => self.cast("uitofp", &x, ty),
            FConvert if from == to => x,
            FConvert => self.cast(if from < to { "fpext" } else { "fptrunc" }, &x, ty),
            // As clang spells a cast, so that a float out of range gives the same as it does from source.
            ConvertFToS | ConvertFToU => {
                let name = format!("llvm.{}.sat.i{to}.f{from}", if op == ConvertFToS { "fptosi" } else { "fptoui" });
                let element = ty.element()?;
                let converted: Vec<_> =
                    self.lanes(&x)?.iter().map(|lane| self.call(&name, &element, &[lane])).collect();
                self.gather(ty, &converted)?
            }
            _ => self.resize(&x, to, op == SConvert)?,
        }))
    }

    fn pointer_cast(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        let is_cast = matches!(op, Bitcast | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr);
        if !is_cast && !matches!(op, GenericCastToPtrExplicit | GenericPtrMemSemantics) {
            return Ok(None);
        }
        let x = self.next(&mut operands)?;
        Ok(Some(match (op, x.ty.space(), ty.space()) {
            (ConvertPtrToU, ..) => self.cast("ptrtoint", &x, ty),
            (ConvertUToPtr, ..) => self.cast("inttoptr", &x, ty),
            (GenericCastToPtrExplicit, _, Some(Space::Global)) => self.call("__to_global", ty, &[&x]),
            (GenericCastToPtrExplicit, _, Some(Space::Local)) => self.call("__to_local", ty, &[&x]),
            (GenericCastToPtrExplicit, ..) => self.call("__to_private", ty, &[&x]),
            (GenericPtrMemSemantics, ..) => {
                let pointer = self.pointer_arg(&x, Space::Generic, "v")?;
                let fence = self.builtin("get_fence", &INT, &[pointer]);
                self.binary("shl", &fence, &Value::int(&INT, super::atomics::FENCE_FLAGS_SHIFT))
            }
            (Bitcast, Some(Space::Private), Some(Space::Global | Space::Constant)) => x,
            (_, Some(_), Some(space)) => self.in_space(&x, space)?,
            (_, Some(_), None) => {
                let address = self.cast("ptrtoint", &x, &LONG);
                self.cast("bitcast", &address, ty)
            }
            (_, None, Some(_)) => {
                let address = self.cast("bitcast", &x, &LONG);
                self.cast("inttoptr", &address, ty)
            }
            (_, None, None) => self.cast("bitcast", &x, ty),
        }))
    }
}
