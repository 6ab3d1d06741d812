//! Values, and the instructions of LLVM IR that the rest of the translator is written in.

use super::types::{Scalar, Space, Type};
use super::{Id, Operands, Result, Translator};
use spirv::{BuiltIn, Op};
use std::fmt::{self, Display, Write};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    /// A name or a constant.
    pub text: Rc<str>,
    /// Of an integer or Boolean constant, with its spare bits clear.
    pub int: Option<u64>,
    /// Of a pointer: whether it leads into a packed struct.
    pub is_unaligned: bool,
}

/// What an id outside the functions stands for.
pub enum Global<'m> {
    /// A constant, a variable's address or a function.
    Value(Value),
    /// A constant that LLVM cannot spell. Each function that uses it computes it on entry.
    Computed(Op, Type, Operands<'m>),
    /// Each function that uses one fills a private copy on entry, which LLVM then takes apart.
    BuiltIn(BuiltIn, Type),
}

impl Value {
    pub fn new(ty: &Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty: ty.clone(), text: text.into(), int: None, is_unaligned: false }
    }

    /// The same integer in every lane.
    pub fn int(ty: &Type, value: u64) -> Self {
        let (scalar, lanes) = ty.number().unwrap_or((Scalar::Int(64), 1));
        let value = value & u64::MAX >> (64 - scalar.bits());
        match lanes {
            1 => Self { int: Some(value), ..Self::new(ty, value.to_string()) },
            _ => Self::new(ty, format!("splat (i{} {value})", scalar.bits())),
        }
    }

    pub fn zero(ty: &Type) -> Self {
        match ty {
            Type::Number(Scalar::Int(_), _) => Self::int(ty, 0),
            _ => Self::new(ty, "zeroinitializer"),
        }
    }

    pub fn undefined(ty: &Type) -> Self {
        Self::new(ty, "undef")
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

impl Translator<'_> {
    pub fn value(&mut self, id: Id) -> Result<Value> {
        match (self.body.values.get(&id), self.globals.get(&id)) {
            (Some(value), _) | (_, Some(Global::Value(value))) => Ok(value.clone()),
            (_, Some(_)) => self.compute_on_entry(id),
            _ => Err(format!("id {id} is not a value here")),
        }
    }

    pub fn next(&mut self, operands: &mut Operands) -> Result<Value> {
        self.value(operands.word()?)
    }

    pub fn take<const N: usize>(&mut self, operands: &mut Operands) -> Result<[Value; N]> {
        let values: Vec<_> = (0..N).map(|_| self.next(operands)).collect::<Result<_>>()?;
        Ok(values.try_into().expect("there are that many"))
    }

    pub fn take_rest(&mut self, operands: Operands) -> Result<Vec<Value>> {
        operands.rest().iter().map(|&id| self.value(id)).collect()
    }

    /// An instruction without a result.
    pub fn statement(&mut self, text: impl Display) {
        _ = writeln!(self.body.text, "{text}");
    }

    pub fn emit(&mut self, ty: &Type, text: impl Display) -> Value {
        if matches!(ty, Type::Void) {
            self.statement(text);
            return Value::undefined(ty);
        }
        let value = Value::new(ty, self.body.new_name());
        _ = writeln!(self.body.text, "{} = {text}", value.text);
        value
    }

    pub fn binary(&mut self, opcode: &str, a: &Value, b: &Value) -> Value {
        self.emit(&a.ty, format_args!("{opcode} {a}, {}", b.text))
    }

    /// `predicate` includes `icmp` or `fcmp`.
    pub fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        self.emit(&a.ty.with(Scalar::Int(1)), format_args!("{predicate} {a}, {}", b.text))
    }

    pub fn is_nonzero(&mut self, value: &Value) -> Value {
        self.compare("icmp ne", value, &Value::zero(&value.ty))
    }

    pub fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.emit(&a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn cast(&mut self, opcode: &str, value: &Value, to: &Type) -> Value {
        Value { is_unaligned: value.is_unaligned, ..self.emit(to, format_args!("{opcode} {value} to {to}")) }
    }

    /// Extends or truncates integers.
    pub fn resize(&mut self, value: &Value, bits: u32, is_signed: bool) -> Result<Value> {
        let opcode = match value.ty.scalar()?.bits() {
            from if from == bits => return Ok(value.clone()),
            from if from > bits => "trunc",
            _ if is_signed => "sext",
            _ => "zext",
        };
        Ok(self.cast(opcode, value, &value.ty.with(Scalar::Int(bits))))
    }

    pub fn in_space(&mut self, pointer: &Value, space: Space) -> Result<Value> {
        match pointer.ty {
            Type::Pointer(own, _) if own == space => Ok(pointer.clone()),
            Type::Pointer(_, pointee) => Ok(self.cast("addrspacecast", pointer, &Type::Pointer(space, pointee))),
            _ => Err(format!("{} is not a pointer", pointer.ty)),
        }
    }

    /// A vector's element, or a scalar itself.
    pub fn lane(&mut self, value: &Value, lane: u32) -> Result<Value> {
        match value.ty.lanes()? {
            lanes if lane >= lanes => Err(format!("{} has no element {lane}", value.ty)),
            1 => Ok(value.clone()),
            _ => Ok(self.emit(&value.ty.element()?, format_args!("extractelement {value}, i32 {lane}"))),
        }
    }

    pub fn lanes(&mut self, value: &Value) -> Result<Vec<Value>> {
        (0..value.ty.lanes()?).map(|lane| self.lane(value, lane)).collect()
    }

    /// A vector or a scalar from its first elements. Those that are missing are zero.
    pub fn gather(&mut self, ty: &Type, elements: &[Value]) -> Result<Value> {
        let (lanes, mut whole) = (ty.lanes()?, Value::zero(ty));
        for (lane, element) in (0..lanes).zip(elements) {
            whole = match lanes {
                1 => element.clone(),
                _ => self.emit(ty, format_args!("insertelement {whole}, {element}, i32 {lane}")),
            };
        }
        Ok(whole)
    }

    /// Combines the elements of a vector.
    pub fn fold(&mut self, opcode: &str, vector: &Value) -> Result<Value> {
        let elements = self.lanes(vector)?;
        Ok(elements.into_iter().reduce(|a, b| self.binary(opcode, &a, &b)).expect("a vector has elements"))
    }
}
