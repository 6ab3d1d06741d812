//! Calls of OpenCL C's built-in functions.

use super::types::{INT, Scalar, Space, Type};
use super::{Result, Translator, Value, listed, quoted};
use crate::mangling::library_symbol;

/// SPIR-V's integers have no sign, but OpenCL C's overloads do.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// An argument, and the mangled type of the parameter that takes it.
pub struct Arg(pub Value, pub String);

impl Arg {
    pub fn number(value: &Value, sign: Sign) -> Result<Self> {
        Ok(Self(value.clone(), mangled(&value.ty, sign)?))
    }

    pub fn uint(value: u64) -> Self {
        Self(Value::int(&INT, value), "j".to_owned())
    }

    /// Of an enumeration or an opaque type.
    pub fn named(value: &Value, name: &str) -> Self {
        Self(value.clone(), format!("{}{name}", name.len()))
    }
}

pub fn mangled(ty: &Type, sign: Sign) -> Result<String> {
    let (scalar, lanes) = ty.number()?;
    let (signed, unsigned) = match scalar {
        Scalar::Int(1) => ("b", "b"),
        Scalar::Int(8) => ("c", "h"),
        Scalar::Int(16) => ("s", "t"),
        Scalar::Int(32) => ("i", "j"),
        Scalar::Int(_) => ("l", "m"),
        Scalar::Float(16) => ("Dh", "Dh"),
        Scalar::Float(32) => ("f", "f"),
        Scalar::Float(_) => ("d", "d"),
    };
    let code = if sign == Sign::Signed { signed } else { unsigned };
    Ok(if lanes == 1 { code.to_owned() } else { format!("Dv{lanes}_{code}") })
}

/// What a function's name ends with for a vector's width.
pub fn width_suffix(ty: &Type) -> Result<String> {
    Ok(match ty.lanes()? {
        1 => String::new(),
        lanes => lanes.to_string(),
    })
}

/// Such as `uint4`.
pub fn c_name(ty: &Type, sign: Sign) -> Result<String> {
    let prefix = if sign == Sign::Unsigned && !ty.scalar()?.is_float() { "u" } else { "" };
    let element = match ty.scalar()? {
        Scalar::Int(8) => "char".to_owned(),
        Scalar::Int(16) => "short".to_owned(),
        Scalar::Int(32) => "int".to_owned(),
        Scalar::Int(64) => "long".to_owned(),
        _ => ty.element()?.to_string(),
    };
    Ok(format!("{prefix}{element}{}", width_suffix(ty)?))
}

impl Translator<'_> {
    /// A pointer, cast to the space that the parameter has. `pointee` is mangled, with its qualifiers.
    pub fn pointer_arg(&mut self, pointer: &Value, space: Space, pointee: &str) -> Result<Arg> {
        Ok(Arg(self.in_space(pointer, space)?, format!("PU3AS{}{pointee}", space as u32)))
    }

    /// An integer of any width, for a parameter of this type.
    pub fn integer_arg(&mut self, value: &Value, bits: u32, sign: Sign) -> Result<Arg> {
        Arg::number(&self.resize(value, bits, sign == Sign::Signed)?, sign)
    }

    pub fn builtin(&mut self, name: &str, result: &Type, args: &[Arg]) -> Value {
        let parameters: String = args.iter().map(|arg| arg.1.as_str()).collect();
        let symbol = format!("_Z{}{name}{}", name.len(), if args.is_empty() { "v" } else { &parameters });
        let args: Vec<_> = args.iter().map(|arg| &arg.0).collect();
        self.call(library_symbol(&symbol).unwrap_or(&symbol), result, &args)
    }

    /// Of numbers that all have one sign.
    pub fn builtin_of(&mut self, name: &str, result: &Type, values: &[&Value], sign: Sign) -> Result<Value> {
        let args: Vec<_> = values.iter().map(|value| Arg::number(value, sign)).collect::<Result<_>>()?;
        Ok(self.builtin(name, result, &args))
    }

    /// Of a function or an intrinsic, by its symbol.
    pub fn call(&mut self, symbol: &str, result: &Type, args: &[&Value]) -> Value {
        let (convention, attributes) = if symbol.starts_with("llvm.") { ("", "") } else { ("spir_func", "#0") };
        let symbol = format!("@{}", quoted(symbol));
        let parameters = listed(args.iter().map(|arg| &arg.ty));
        self.declare(&symbol, format!("declare {convention} {result} {symbol}({parameters}) {attributes}\n"));
        let flags =
            if result.scalar().is_ok_and(Scalar::is_float) { self.body.fast_math.clone() } else { String::new() };
        self.emit(result, format_args!("call {flags} {convention} {result} {symbol}({})", listed(args)))
    }

    pub fn declare(&mut self, symbol: &str, declaration: String) {
        self.declarations.entry(symbol.to_owned()).or_insert(declaration);
    }
}
