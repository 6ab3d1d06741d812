//! The scalar and vector types: their names, ranges and bytes.

use super::Number;
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// What a kernel calls it.
    pub name: &'static str,
    pub bits: u32,
    /// How the host reads the bits.
    pub kind: Kind,
}

pub const CHAR: Type = Type { name: "char", bits: 8, kind: Kind::Signed };
pub const UCHAR: Type = Type { name: "uchar", bits: 8, kind: Kind::Unsigned };
pub const SHORT: Type = Type { name: "short", bits: 16, kind: Kind::Signed };
pub const USHORT: Type = Type { name: "ushort", bits: 16, kind: Kind::Unsigned };
pub const INT: Type = Type { name: "int", bits: 32, kind: Kind::Signed };
pub const UINT: Type = Type { name: "uint", bits: 32, kind: Kind::Unsigned };
pub const LONG: Type = Type { name: "long", bits: 64, kind: Kind::Signed };
pub const ULONG: Type = Type { name: "ulong", bits: 64, kind: Kind::Unsigned };
pub const HALF: Type = Type { name: "half", bits: 16, kind: Kind::Float };
pub const FLOAT: Type = Type { name: "float", bits: 32, kind: Kind::Float };
pub const DOUBLE: Type = Type { name: "double", bits: 64, kind: Kind::Float };
/// A half in memory, which needs no extension and whose denormals are never flushed.
pub const STORED_HALF: Type = Type { name: "ushort", ..HALF };

pub const INTEGERS: [Type; 8] = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG];
pub const FLOATS: [Type; 3] = [HALF, FLOAT, DOUBLE];
pub const TYPES: [Type; 11] = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE];

pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];
pub const VECTOR_WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

impl Type {
    pub fn integer(kind: Kind, bits: u32) -> Self {
        INTEGERS.into_iter().find(|t| t.kind == kind && t.bits == bits).expect("there is such a type")
    }

    pub fn signed(self) -> Self {
        Self::integer(Kind::Signed, self.bits)
    }

    pub fn unsigned(self) -> Self {
        Self::integer(Kind::Unsigned, self.bits)
    }

    /// The same type to a kernel, but a pattern of bits to the host.
    pub fn opaque(self) -> Self {
        Self { kind: Kind::Unsigned, ..self }
    }

    pub fn times(self, width: usize) -> Vector {
        Vector { element: self, width }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn extension(self) -> Option<&'static str> {
        match self.name {
            "half" => Some("cl_khr_fp16"),
            "double" => Some("cl_khr_fp64"),
            _ => None,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn min(self) -> i128 {
        if self.kind == Kind::Signed { -1 << (self.bits - 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    /// The low bits of `value`.
    pub fn pattern(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits))
    }

    pub fn wrap(self, value: i128) -> i128 {
        i128::from(self.pattern(value.wrapping_sub(self.min()))) + self.min()
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    pub fn top_bit(self, value: i128) -> bool {
        self.pattern(value) >> (self.bits - 1) == 1
    }

    pub fn shift_count(self, value: i128) -> u32 {
        value as u32 & (self.bits - 1)
    }

    /// The bits of a value that this type holds exactly.
    pub fn encode(self, value: Number) -> u64 {
        match (self.kind, self.bits) {
            (Kind::Float, 16) => f16::from_f64(value.float()).to_bits().into(),
            (Kind::Float, 32) => (value.float() as f32).to_bits().into(),
            (Kind::Float, _) => value.float().to_bits(),
            _ => self.pattern(value.integer()),
        }
    }

    pub fn decode(self, bits: u64) -> Number {
        match (self.kind, self.bits) {
            (Kind::Float, 16) => Number::Float(f16::from_bits(bits as u16).into()),
            (Kind::Float, 32) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
            _ => Number::Integer(self.wrap(bits.into())),
        }
    }

    pub fn to_bytes(self, values: impl IntoIterator<Item = Number>) -> Vec<u8> {
        values.into_iter().flat_map(|value| self.encode(value).to_le_bytes().into_iter().take(self.bytes())).collect()
    }

    pub fn values_in(self, bytes: &[u8]) -> Vec<Number> {
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks(self.bytes()).map(|bytes| self.decode(bits(bytes))).collect()
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// A vector type, or at width 1 a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub element: Type,
    pub width: usize,
}

impl Vector {
    /// Every type at every width.
    pub fn all() -> impl Iterator<Item = Self> {
        TYPES.into_iter().flat_map(|t| WIDTHS.map(|width| t.times(width)))
    }

    /// The elements that it takes in memory.
    pub fn stride(self) -> usize {
        self.width.next_power_of_two()
    }

    /// Its size, which is its alignment too.
    pub fn bytes(self) -> usize {
        self.stride() * self.element.bytes()
    }
}

/// What a width adds to the name of a type or a function.
pub fn suffix(width: usize) -> String {
    if width == 1 { String::new() } else { width.to_string() }
}

impl std::fmt::Display for Vector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.element, suffix(self.width))
    }
}
