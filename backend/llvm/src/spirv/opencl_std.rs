//! The instructions of OpenCL.std, most of which are OpenCL C's functions of the same name.

use super::calls::{Arg, Sign, mangled, width_suffix};
use super::conversions::rounding_suffix;
use super::types::{Space, Type};
use super::{Operands, Result, Translator, Value, listed};
use spirv::OpenclStd100Op as Std;

impl Translator<'_> {
    pub fn opencl_std(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        if !self.instruction_sets.contains_key(&operands.word()?) {
            return Err("its instruction set was not imported".to_owned());
        }
        let op = operands.choice(Std::from_u32)?;
        let name = format!("{op:?}");
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.vector_access(&name, ty, operands);
        }
        let values = self.take_rest(operands)?;
        let (name, sign) = match op {
            Std::printf => return self.printf(ty, &values),
            Std::prefetch => return Ok(Value::undefined(ty)),
            Std::fclamp => ("clamp", Sign::Signed),
            Std::fmax_common => ("max", Sign::Signed),
            Std::fmin_common => ("min", Sign::Signed),
            Std::nan | Std::shuffle | Std::shuffle2 => (name.as_str(), Sign::Unsigned),
            _ => match name.split_at_checked(2) {
                Some(("u_", name)) => (name, Sign::Unsigned),
                Some(("s_", name)) => (name, Sign::Signed),
                _ => (name.as_str(), Sign::Signed),
            },
        };
        let mut args = Vec::new();
        for (index, value) in values.iter().enumerate() {
            args.push(match value.ty {
                Type::Pointer(..) => {
                    let pointee = mangled(&self.pointee(&value.ty)?, sign)?;
                    self.pointer_arg(value, Space::Generic, &pointee)?
                }
                _ if name == "upsample" && index == 1 => Arg::number(value, Sign::Unsigned)?,
                _ => Arg::number(value, sign)?,
            });
        }
        Ok(self.builtin(name, ty, &args))
    }

    /// `name` is such as `vloadn` or `vstorea_halfn_r`, where `n` stands for a width and `_r` for a rounding mode.
    fn vector_access(&mut self, name: &str, ty: &Type, mut operands: Operands) -> Result<Value> {
        let data = name.starts_with("vstore").then(|| self.next(&mut operands)).transpose()?;
        let [offset, pointer] = self.take(&mut operands)?;
        let (name, rounding) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(operands.word()?)?),
            None => (name, ""),
        };
        let width = width_suffix(data.as_ref().map_or(ty, |data| &data.ty))?;
        let name = match (name.trim_end_matches('n'), width.is_empty()) {
            // A single half is aligned in any case.
            (name, true) => name.replace("a_half", "_half") + rounding,
            (name, false) => format!("{name}{width}{rounding}"),
        };
        let qualifier = if data.is_some() { "" } else { "K" };
        let pointee = format!("{qualifier}{}", mangled(&self.pointee(&pointer.ty)?, Sign::Signed)?);
        let mut args = Vec::from_iter(data.map(|data| Arg::number(&data, Sign::Signed)).transpose()?);
        args.extend([
            self.integer_arg(&offset, 64, Sign::Unsigned)?,
            self.pointer_arg(&pointer, Space::Generic, &pointee)?,
        ]);
        Ok(self.builtin(&name, ty, &args))
    }

    fn printf(&mut self, ty: &Type, values: &[Value]) -> Result<Value> {
        let (format, rest) = values.split_first().ok_or("an operand is missing")?;
        let format = self.in_space(format, Space::Constant)?;
        let (parameters, args) = (format!("({}, ...)", format.ty), listed([&format].into_iter().chain(rest)));
        self.declare("@\"printf\"", format!("declare spir_func {ty} @printf{parameters} #0\n"));
        Ok(self.emit(ty, format_args!("call spir_func {ty} {parameters} @printf({args})")))
    }
}
