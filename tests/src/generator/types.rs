//! The integer types of OpenCL C.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
    pub lanes: u32,
}

impl Int {
    pub const INT: Self = Self { bits: 32, signed: true, lanes: 1 };
    pub const UINT: Self = Self::INT.unsigned();
    pub const ULONG: Self = Self { bits: 64, ..Self::UINT };
    pub const LANES: [u32; 5] = [1, 2, 3, 4, 8];

    pub fn all() -> impl Iterator<Item = Self> {
        let scalars = [8, 16, 32, 64].into_iter().flat_map(|bits| [true, false].map(|signed| (bits, signed)));
        scalars.flat_map(|(bits, signed)| Self::LANES.map(|lanes| Self { bits, signed, lanes }))
    }

    pub const fn unsigned(self) -> Self {
        Self { signed: false, ..self }
    }

    pub const fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// The type in which this one's arithmetic wraps. Narrow scalars become `int`, which must not overflow.
    pub fn wrapping(self) -> Self {
        Self { bits: if self.lanes == 1 { self.bits.max(32) } else { self.bits }, ..self.unsigned() }
    }

    /// Converts a value with as many lanes.
    pub fn cast(self, value: &str) -> String {
        if self.lanes == 1 { format!("({self})({value})") } else { format!("convert_{self}({value})") }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["char", "short", "int", "long"][(self.bits / 8).ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}
