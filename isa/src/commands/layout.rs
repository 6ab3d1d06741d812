//! Field tables, and the packing and unpacking that they drive.

use crate::device::Generation;

/// The first and last bit of a field, counted from the start of the layout.
type Bits = Option<(u16, u16)>;

/// Gen7, 7.5, 8, 9 and 11.
type PerGen<T> = [T; 5];

const fn column(generation: Generation) -> usize {
    match generation {
        Generation::Gen7 => 0,
        Generation::Gen75 => 1,
        Generation::Gen8 => 2,
        Generation::Gen9 => 3,
        Generation::Gen11 => 4,
    }
}

/// Where a field lies on each generation.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The name in the manuals and in `genxml`.
    pub name: &'static str,
    bits: PerGen<Bits>,
    /// Addresses and offsets are not shifted: the bits below the field are their alignment.
    pub is_address: bool,
}

/// The same bits on all generations.
pub(super) const fn all(first: u16, last: u16) -> Field {
    split((first, last), (first, last))
}

pub(super) const fn bit(position: u16) -> Field {
    all(position, position)
}

/// Gen8 widened addresses, which moved most of what follows them.
pub(super) const fn split(gen7: (u16, u16), gen8: (u16, u16)) -> Field {
    Field { name: "", bits: [Some(gen7), Some(gen7), Some(gen8), Some(gen8), Some(gen8)], is_address: false }
}

pub(super) const fn split_bit(gen7: u16, gen8: u16) -> Field {
    split((gen7, gen7), (gen8, gen8))
}

impl Field {
    pub(super) const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(super) const fn address(self) -> Self {
        Self { is_address: true, ..self }
    }

    pub(super) const fn since(self, generation: Generation) -> Self {
        self.with(0, column(generation), None)
    }

    pub(super) const fn until(self, generation: Generation) -> Self {
        self.with(column(generation) + 1, 5, None)
    }

    /// Moves the field on `generation` and all later ones.
    pub(super) const fn moved(self, generation: Generation, first: u16, last: u16) -> Self {
        self.with(column(generation), 5, Some((first, last)))
    }

    const fn with(mut self, mut column: usize, end: usize, bits: Bits) -> Self {
        while column < end {
            self.bits[column] = bits;
            column += 1;
        }
        self
    }

    /// The first and last bit, or `None` where the generation has no such field.
    pub const fn bits(&self, generation: Generation) -> Option<(u16, u16)> {
        self.bits[column(generation)]
    }

    /// The dword in which the field starts: for an address, the place of its relocation. The relocation's delta is
    /// that dword as packed with the offset into the target, so that the flags beside the address survive.
    ///
    /// Panics where the generation has no such field.
    pub fn dword(&self, generation: Generation) -> usize {
        self.place(generation).unwrap_or_else(|| panic!("{generation:?} has no {}", self.name)).dword
    }

    fn place(&self, generation: Generation) -> Option<Place> {
        let (first, last) = self.bits(generation)?;
        let low = u32::from(first % 32);
        Some(Place {
            dword: usize::from(first / 32),
            mask: u64::MAX >> (63 - (last - first)) << low,
            shift: if self.is_address { 0 } else { low },
        })
    }
}

/// A field within the two dwords that start at `dword`.
struct Place {
    dword: usize,
    mask: u64,
    shift: u32,
}

/// A whole layout, as data.
#[derive(Debug)]
pub struct Table {
    /// The name in the manuals and in `genxml`.
    pub name: &'static str,
    /// A command's first dword without its length and fields; `None` for state.
    pub opcode: Option<u32>,
    pub(super) dwords: PerGen<usize>,
    pub fields: &'static [Field],
}

/// No layout is longer; one more lets every field be read as a pair of dwords.
const PADDED_DWORDS: usize = 23;

/// Bit 47 and all above it.
const SIGN_BITS: u64 = u64::MAX << 47;

/// Why dwords are not a layout that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnpackError {
    #[error("unknown command {header:#010x}")]
    UnknownCommand { header: u32 },
    #[error("{layout} has {expected} dwords, not {found}")]
    WrongLength { layout: &'static str, found: usize, expected: usize },
    #[error("{layout} sets reserved or unmodelled bits {bits:#010x} of dword {dword}")]
    ReservedBits { layout: &'static str, dword: usize, bits: u32 },
}

impl Table {
    pub const fn dwords(&self, generation: Generation) -> usize {
        self.dwords[column(generation)]
    }

    pub(super) fn has_opcode_of(&self, header: u32) -> bool {
        // The command type is in bits 31:29. Type 0, the memory interface, has the shorter opcode.
        let mask = if header >> 29 == 0 { 0xff80_0000 } else { 0xffff_0000 };
        self.opcode == Some(header & mask)
    }

    /// The first dword's fixed bits. A command of two dwords or more stores its length less two.
    pub fn header(&self, generation: Generation) -> u32 {
        self.opcode.map_or(0, |opcode| opcode | self.dwords(generation).saturating_sub(2) as u32)
    }

    /// The name and value of each field that is not zero.
    pub fn set_fields(&self, generation: Generation, dwords: &[u32]) -> impl Iterator<Item = (&'static str, u64)> {
        let at = |index: usize| u64::from(dwords.get(index).copied().unwrap_or(0));
        self.fields.iter().filter_map(move |field| {
            let Place { dword, mask, shift } = field.place(generation)?;
            Some((field.name, ((at(dword + 1) << 32 | at(dword)) & mask) >> shift)).filter(|&(_, value)| value != 0)
        })
    }

    pub(super) fn pack(&self, generation: Generation, values: &[u64], out: &mut Vec<u32>) {
        let mut dwords = [0; PADDED_DWORDS];
        dwords[0] = self.header(generation);
        for (field, &value) in self.fields.iter().zip(values) {
            let Some(Place { dword, mask, shift }) = field.place(generation) else { continue };
            assert!(value & !(mask >> shift) == 0, "{value:#x} does not fit {} of {}", field.name, self.name);
            dwords[dword] |= (value << shift) as u32;
            dwords[dword + 1] |= (value << shift >> 32) as u32;
        }
        out.extend_from_slice(&dwords[..self.dwords(generation)]);
    }

    pub(super) fn unpack(&self, generation: Generation, dwords: &[u32], values: &mut [u64]) -> Result<(), UnpackError> {
        let expected = self.dwords(generation);
        let stated = match dwords.first() {
            Some(header) if self.opcode.is_some() && expected > 1 => (header & 0x3f) as usize + 2,
            _ => expected,
        };
        if let Some(found) = [dwords.len(), stated].into_iter().find(|&length| length != expected) {
            return Err(UnpackError::WrongLength { layout: self.name, found, expected });
        }
        let mut unread = [0; PADDED_DWORDS];
        unread[..expected].copy_from_slice(dwords);
        unread[0] ^= self.header(generation);
        for (field, value) in self.fields.iter().zip(values) {
            let Some(Place { dword, mask, shift }) = field.place(generation) else { continue };
            let pair = u64::from(unread[dword + 1]) << 32 | u64::from(unread[dword]);
            *value = (pair & mask) >> shift;
            // The kernel's relocations repeat bit 47 of an address in the bits above (Linux `i915_gem_execbuffer.c`).
            let is_extended = field.is_address && mask >> 47 == 1 && pair & SIGN_BITS == SIGN_BITS;
            let rest = pair & !mask & if is_extended { !SIGN_BITS } else { u64::MAX };
            (unread[dword], unread[dword + 1]) = (rest as u32, (rest >> 32) as u32);
        }
        match unread.iter().position(|&bits| bits != 0) {
            Some(dword) => Err(UnpackError::ReservedBits { layout: self.name, dword, bits: unread[dword] }),
            None => Ok(()),
        }
    }
}

/// A command, a state structure or a register. Each field also has an associated function of its own name, which
/// returns its [`Field`].
pub trait Layout: Sized {
    const TABLE: &'static Table;

    /// Appends the dwords. A field that the generation lacks is left out, so that one value serves all generations.
    ///
    /// Panics if a value is too large for its field, or an address is not aligned to it.
    fn pack(&self, generation: Generation, out: &mut Vec<u32>);

    /// Reads exactly one of these. A field that the generation lacks reads as zero.
    fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, UnpackError>;

    fn dwords(generation: Generation) -> usize {
        Self::TABLE.dwords(generation)
    }

    fn to_dwords(&self, generation: Generation) -> Vec<u32> {
        let mut dwords = Vec::with_capacity(Self::dwords(generation));
        self.pack(generation, &mut dwords);
        dwords
    }
}

/// The type of a field.
pub(super) trait FromBits {
    fn from_bits(bits: u64) -> Self;
}

impl FromBits for bool {
    fn from_bits(bits: u64) -> Self {
        bits != 0
    }
}

impl FromBits for u32 {
    fn from_bits(bits: u64) -> Self {
        bits as u32
    }
}

impl FromBits for u64 {
    fn from_bits(bits: u64) -> Self {
        bits
    }
}

macro_rules! layouts {
    ($(
        $(#[$doc:meta])*
        $name:ident = $manual_name:literal, opcode $opcode:expr, dwords $dwords:tt {
            $($(#[$field_doc:meta])* $field:ident: $type:ty = $field_name:literal, $place:expr;)*
        }
    )*) => {$(
        #[doc = concat!("`", $manual_name, "`.")]
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $name {
            $(
                #[doc = concat!("Where ", $field_name, " lies.")]
                pub const fn $field() -> super::Field {
                    $place.named($field_name)
                }
            )*
        }

        impl super::Layout for $name {
            const TABLE: &'static super::Table =
                &super::Table { name: $manual_name, opcode: $opcode, dwords: $dwords, fields: &[$(Self::$field(),)*] };

            fn pack(&self, generation: crate::device::Generation, out: &mut Vec<u32>) {
                Self::TABLE.pack(generation, &[$(self.$field.into(),)*], out);
            }

            fn unpack(generation: crate::device::Generation, dwords: &[u32]) -> Result<Self, super::UnpackError> {
                let mut values = [0; Self::TABLE.fields.len()];
                Self::TABLE.unpack(generation, dwords, &mut values)?;
                let [$($field,)*] = values;
                Ok(Self { $($field: super::layout::FromBits::from_bits($field),)* })
            }
        }
    )*};
}
