//! Registers, types, regions and the operands made of them.

/// The size of a general register.
pub const GRF_BYTES: u32 = 32;
pub const GRF_COUNT: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    UB,
    B,
    UW,
    W,
    UD,
    D,
    UQ,
    Q,
    HF,
    F,
    DF,
    /// An immediate of eight unsigned 4-bit integers.
    UV,
    /// An immediate of eight signed 4-bit integers.
    V,
    /// An immediate of four 8-bit floats.
    VF,
    /// The accumulator's own float format on Gen11.
    NF,
}

impl Type {
    /// The size of one element. The elements of a vector immediate count as words or floats.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF | Self::NF => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF | Self::NF)
    }

    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    pub const fn is_vector_immediate(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }

    pub const fn integer(bytes: u32, signed: bool) -> Option<Self> {
        Some(match (bytes, signed) {
            (1, false) => Self::UB,
            (1, true) => Self::B,
            (2, false) => Self::UW,
            (2, true) => Self::W,
            (4, false) => Self::UD,
            (4, true) => Self::D,
            (8, false) => Self::UQ,
            (8, true) => Self::Q,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    Grf(u8),
    Null,
    /// a0
    Address,
    /// acc0 and acc1; 2 to 9 are the IEEE macros' mme0 to mme7.
    Acc(u8),
    /// f0 and f1
    Flag(u8),
    /// ce0
    ChannelEnable,
    /// sr0
    State,
    /// cr0
    Control,
    /// n0
    Notification,
    Ip,
    /// tm0
    Timestamp,
    /// Any other architecture register, by its number.
    OtherArf(u8),
}

/// Where an operand's first element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Direct {
        reg: Reg,
        byte: u8,
    },
    /// At the byte address in word `address` of a0, plus `offset`, within the general registers.
    Indirect {
        address: u8,
        offset: i16,
    },
    /// The value, zero-extended from its type's size. The encoder repeats a 16-bit value in both halves.
    Immediate(u64),
}

impl Place {
    pub const NULL: Self = Self::Direct { reg: Reg::Null, byte: 0 };

    /// The place at a byte address in the general registers. An address past r255 saturates, for the encoder to refuse.
    pub fn grf(address: u32) -> Self {
        let number = u8::try_from(address / GRF_BYTES).unwrap_or(u8::MAX);
        Self::Direct { reg: Reg::Grf(number), byte: (address % GRF_BYTES) as u8 }
    }

    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Direct { reg, .. } => Some(reg),
            _ => None,
        }
    }

    /// The byte address of a direct operand in the general registers.
    pub fn grf_address(self) -> Option<u32> {
        match self {
            Self::Direct { reg: Reg::Grf(number), byte } => Some(u32::from(number) * GRF_BYTES + u32::from(byte)),
            _ => None,
        }
    }

    pub fn is_null(self) -> bool {
        self.reg() == Some(Reg::Null)
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Self::Immediate(_))
    }

    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Indirect { .. })
    }
}

/// `<vertical;width,horizontal>`, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// As `vertical` of an indirect source: each row has its own word of a0.
    pub const ROW_ADDRESSES: u8 = u8::MAX;
    /// Each channel has its own word of a0.
    pub const CHANNEL_ADDRESSES: Self = Self::new(Self::ROW_ADDRESSES, 1, 0);

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// A legal region for elements `stride` apart that start `byte` into a register: no row crosses into the next one.
    pub fn strided(stride: u8, ty: Type, exec_size: u8, byte: u8) -> Self {
        if stride == 0 || exec_size == 1 {
            return Self::SCALAR;
        }
        let step = u32::from(stride) * ty.bytes();
        let rows_fit = |width: u8| {
            let row = u32::from(width) * step;
            (0..u32::from(exec_size / width))
                .all(|index| (u32::from(byte) + index * row) % GRF_BYTES + row - step < GRF_BYTES)
        };
        [16, 8, 4, 2]
            .into_iter()
            .find(|&width| stride <= 4 && width <= exec_size && width * stride <= 32 && rows_fit(width))
            .map_or(Self::new(stride, 1, 0), |width| Self::new(width * stride, width, stride))
    }

    /// The element that a channel reads, counted from the first.
    pub fn element(self, channel: u32) -> u32 {
        let width = u32::from(self.width.max(1));
        channel / width * u32::from(self.vertical) + channel % width * u32::from(self.horizontal)
    }

    /// The distance between the elements of neighbouring channels, if it is constant. 0 is a scalar.
    pub fn stride(self, exec_size: u8) -> Option<u8> {
        if self.vertical == Self::ROW_ADDRESSES {
            None
        } else if exec_size == 1 {
            Some(0)
        } else if self.width == 1 {
            Some(self.vertical)
        } else {
            let rows_join = u32::from(self.vertical) == u32::from(self.width) * u32::from(self.horizontal);
            (self.width >= exec_size || rows_join).then_some(self.horizontal)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dst {
    pub place: Place,
    pub ty: Type,
    /// In elements.
    pub stride: u8,
}

impl Dst {
    pub const NULL: Self = Self::null(Type::UD);

    pub const fn null(ty: Type) -> Self {
        Self::reg(Reg::Null, 0, ty)
    }

    pub const fn reg(reg: Reg, byte: u8, ty: Type) -> Self {
        Self { place: Place::Direct { reg, byte }, ty, stride: 1 }
    }

    /// Packed elements from a byte address in the general registers.
    pub fn grf(address: u32, ty: Type) -> Self {
        Self { place: Place::grf(address), ty, stride: 1 }
    }

    pub const fn indirect(address: u8, offset: i16, ty: Type) -> Self {
        Self { place: Place::Indirect { address, offset }, ty, stride: 1 }
    }

    pub const fn with_stride(self, stride: u8) -> Self {
        Self { stride, ..self }
    }

    /// The source that reads back what this destination writes.
    pub fn as_src(self, exec_size: u8) -> Src {
        Src::strided(self.place, self.ty, self.stride, exec_size)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Src {
    pub place: Place,
    pub ty: Type,
    pub region: Region,
    pub negate: bool,
    pub abs: bool,
}

impl Src {
    pub const NULL: Self = Self::reg(Reg::Null, 0, Type::UD);

    pub const fn new(place: Place, ty: Type, region: Region) -> Self {
        Self { place, ty, region, negate: false, abs: false }
    }

    /// One element of any register, for all channels.
    pub const fn reg(reg: Reg, byte: u8, ty: Type) -> Self {
        Self::new(Place::Direct { reg, byte }, ty, Region::SCALAR)
    }

    /// One element at a byte address in the general registers, for all channels.
    pub fn scalar(address: u32, ty: Type) -> Self {
        Self::new(Place::grf(address), ty, Region::SCALAR)
    }

    /// Packed elements from a byte address in the general registers.
    pub fn vector(address: u32, ty: Type, exec_size: u8) -> Self {
        Self::strided(Place::grf(address), ty, 1, exec_size)
    }

    pub fn strided(place: Place, ty: Type, stride: u8, exec_size: u8) -> Self {
        let byte = if let Place::Direct { byte, .. } = place { byte } else { 0 };
        Self::new(place, ty, Region::strided(stride, ty, exec_size, byte))
    }

    pub const fn indirect(address: u8, offset: i16, ty: Type, region: Region) -> Self {
        Self::new(Place::Indirect { address, offset }, ty, region)
    }

    /// Keeps as many low bits as the type has.
    pub const fn immediate(bits: u64, ty: Type) -> Self {
        let size = if ty.is_vector_immediate() { 32 } else { 8 * ty.bytes() };
        Self::new(Place::Immediate(bits & (u64::MAX >> (64 - size))), ty, Region::SCALAR)
    }

    pub const fn ud(value: u32) -> Self {
        Self::immediate(value as u64, Type::UD)
    }

    pub const fn d(value: i32) -> Self {
        Self::immediate(value as u64, Type::D)
    }

    pub const fn uw(value: u16) -> Self {
        Self::immediate(value as u64, Type::UW)
    }

    pub const fn w(value: i16) -> Self {
        Self::immediate(value as u64, Type::W)
    }

    pub const fn f(value: f32) -> Self {
        Self::immediate(value.to_bits() as u64, Type::F)
    }

    pub const fn with_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub const fn absolute(self) -> Self {
        Self { abs: true, negate: false, ..self }
    }

    pub const fn has_modifier(self) -> bool {
        self.negate || self.abs
    }
}
