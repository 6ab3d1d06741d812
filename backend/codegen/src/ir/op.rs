//! The generic operations: typed, scalar and independent of the SIMD width.
//!
//! The generic passes reduce them to the *legal* subset that selection reads. There the only types are `Bool`, `I32`,
//! `F32` and `F64`, and nothing marked "not legal" remains.

use super::FunctionId;
use cruller_abi::{Half, ImageProperty, LaunchValue, Surface};

/// Unless an operation says otherwise, its operands and its result have one type. No operation traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// The high half of the product.
    MulHi(Sign),
    /// At most 32 bits wide; wider division is library code. A zero divisor gives any result.
    Div(Sign),
    Rem(Sign),
    /// `I32` only. The second result is the carry, 0 or 1.
    AddCarry,
    /// `I32` only. The second result is the borrow, 0 or 1.
    SubBorrow,
    Min(Sign),
    Max(Sign),
    Abs,
    /// The logical operations also take `Bool`. `not` is `Xor` with all ones.
    And,
    Or,
    Xor,
    /// Shifts and rotations take their amount modulo the width.
    Shl,
    Shr(Sign),
    RotateLeft,
    /// Zero gives the width, as it does for `TrailingZeros`.
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ReverseBits,
    /// A byte or an aligned word of an `I32`, extended to `I32`. Usually free, as a register region.
    Extract {
        offset: u8,
        bytes: u8,
        sign: Sign,
    },

    FAdd,
    FMul,
    /// `a * b + c`, rounded once.
    Fma,
    FNeg,
    FAbs,
    /// Where one operand is NaN, `FMin` and `FMax` give the other.
    FMin,
    FMax,
    /// `F32` only, as is `Math`.
    Round(Rounding),
    /// An approximation by the math unit, with the hardware's error.
    Math(MathFunction),

    /// Integers or pointers; gives `Bool`.
    Compare(Relation, Sign),
    /// Gives `Bool`. With a NaN, only `Ne` holds.
    FCompare(Relation),
    /// A `Bool`, the result where it holds, and the result where it does not.
    Select,

    /// To a narrower integer or `Bool`. Not legal.
    Truncate,
    /// To a wider integer. Legal only from `Bool`.
    Extend(Sign),
    /// Between `I32` and `F32`, or `I64` and either `F64` or `Ptr`. Only the first is legal.
    Bitcast,
    /// A float to `I32`, towards zero. It saturates, and NaN gives zero.
    FloatToInt(Sign),
    /// `I32` to a float, to the nearest even.
    IntToFloat(Sign),
    /// Between `F32` and `F64`, to the nearest even.
    FloatResize,
    /// A half is its bits: an `I16`, or the low word of an `I32`. Gives `F32`, and keeps denormals.
    HalfToFloat,
    /// `F32` to the nearest even half. An `I32` result has junk above it.
    FloatToHalf,
    /// The `F64` whose bits are a low and a high `I32`.
    JoinDouble,
    /// One of those two, from an `F64`.
    DoubleHalf(Half),

    /// The `Ptr` to a surface's first byte. Not legal.
    AddressOf(Surface),
    /// A `Ptr` plus an `I64` of bytes. Not legal.
    PtrAdd,
    /// The address operands; the results are consecutive elements.
    Load(Access),
    /// The address operands, then consecutive elements.
    Store(Access),
    /// The address operands, then an `I32` or an `I64`; `CompareExchange` takes the expected value, then the new one.
    /// Gives the old value. It orders no other access. A legal 64-bit one is `Flat`, and its values are pairs of `I32`.
    Atomic(AtomicOp, Access),
    /// Earlier accesses to that memory complete before later ones start.
    Fence {
        local: bool,
        global: bool,
    },
    /// Waits for the work-group. It is no fence. Never duplicated, moved or speculated.
    Barrier,
    Image(ImageOp),
    /// Of the image whose slot is the `I32` operand. Not legal.
    ImageProperty(ImageProperty),

    /// These four give `I32`.
    Launch(LaunchValue),
    LocalId(u8),
    GroupId(u8),
    /// The lane's number in its thread. The kernel has a fixed sub-group size.
    Lane,
    /// The `I32` operand as the lowest active lane sees it. It depends on which lanes are active, so it stays put.
    FirstLane,
    SubGroup(SubGroupOp),
    Call(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    /// The relation that holds with the operands exchanged.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    /// The opposite relation, for integers.
    pub const fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Reciprocal,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Sub,
    Min(Sign),
    Max(Sign),
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

impl AtomicOp {
    /// What gives the new value from the old one and the operand. The exchanges have nothing.
    pub const fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::Min(sign) => Op::Min(sign),
            Self::Max(sign) => Op::Max(sign),
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::Exchange | Self::CompareExchange => return None,
        })
    }
}

/// These give `I32`. They depend on which lanes are active, so they stay put, and no pass may part those lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroupOp {
    /// A bit for each active lane in which the `Bool` holds.
    Ballot,
    /// The first `I32` as the active lane sees it whose number, modulo the width, is the second.
    Shuffle,
    /// Of the active lanes' `I32`, which is a float's bits for the last three kinds.
    Reduce(Reduction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    FAdd,
    FMin,
    FMax,
}

/// An access takes a *binding*, one to three coordinates and, to store, four channels. A read gives up to four channels.
/// The binding is an `I32` with the image's slot in its low byte. In legal IR it is a constant or from `FirstLane`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    /// Coordinates and channels are `F32`. Bits 8 to 11 of the binding index [`cruller_abi::Sampler::table`].
    Sample,
    /// Coordinates and channels are `I32`, as for `Store`. Outside the image it gives the border colour.
    Load,
    Store,
    /// Up to eight rows of raw bytes. Each lane has an element of this many bytes, to the right of the lane before.
    /// The column counts bytes. Both coordinates are uniform, as from a `Shuffle` with a constant lane.
    LoadBlock(u8),
    /// The rows follow the coordinates.
    StoreBlock(u8),
    /// The region's elements in row-major order, as up to 16 rows with one for each lane. Otherwise as for blocks.
    LoadRegion(ImageRegion),
    StoreRegion(ImageRegion),
    /// Later loads see earlier stores. It has no operands.
    Fence,
}

/// What one media block message can move, in the limits of `cl_intel_media_block_io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageRegion {
    pub element_bytes: u8,
    /// In bytes.
    pub width: u8,
    pub height: u8,
}

impl ImageRegion {
    /// Here the width counts elements.
    pub fn new(element_bytes: i64, width: i64, height: i64) -> Option<Self> {
        let [element_bytes, width, height] = [element_bytes, element_bytes * width, height].map(u8::try_from);
        Some(Self { element_bytes: element_bytes.ok()?, width: width.ok()?, height: height.ok()? })
            .filter(|region| region.is_valid())
    }

    pub fn is_valid(self) -> bool {
        let message_bytes = u32::from(self.width).next_power_of_two() * u32::from(self.height);
        matches!(self.element_bytes, 1 | 2 | 4)
            && matches!(self.width, 4 | 8 | 12 | 16 | 20 | 24 | 28 | 32)
            && (1..=256).contains(&message_bytes)
    }
}

/// What one oword block message moves.
pub const MOST_BLOCK_BYTES: usize = 128;

/// A legal access is one to four dwords with an alignment of at least 4, or one element of 1, 2 or 4 bytes with any
/// alignment. A legal private access is one naturally aligned element. A legal narrow element travels in the low
/// bytes of an `I32`, and a load leaves junk in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub address: Address,
    pub element_bytes: u8,
    /// What the address is known to be a multiple of.
    pub align: u8,
    pub volatile: bool,
    /// All lanes give one address, where rows with an element for each lane follow one another. Each `I32` of data is
    /// the lane's element of a row. A legal block is in a surface, fills owords, and is aligned to 4 bytes to load and 16 to store.
    pub block: bool,
}

impl Access {
    /// The alignment of the address that lies some bytes further on.
    pub fn align_at(self, bytes: i32) -> u8 {
        1 << (i32::from(self.align) | bytes).trailing_zeros()
    }
}

/// How the first operands of an access name memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// One `Ptr`. Not legal.
    Pointer(Space),
    /// One `I32` offset, as for `Local` and `Private`.
    Surface(Surface),
    Local,
    Private,
    /// The low and the high dword of a GPU address.
    Flat,
    /// A binding-table slot that all active lanes agree on, as from `FirstLane`, then an offset.
    Slot,
}

impl Address {
    pub const fn operand_count(self) -> usize {
        match self {
            Address::Flat | Address::Slot => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

impl Op {
    pub const EQUAL: Self = Op::Compare(Relation::Eq, Sign::Unsigned);

    pub const fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub const fn is_wide_atomic(self) -> bool {
        matches!(self, Op::Atomic(_, Access { element_bytes: 8, .. }))
    }

    /// Changes the access, if the operation has one.
    pub fn with_access(mut self, change: impl FnOnce(Access) -> Access) -> Self {
        if let Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) = &mut self {
            *access = change(*access);
        }
        self
    }

    /// Whether it must run even if nothing uses its results.
    pub const fn has_effect(self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::Image(op) => {
                matches!(op, ImageOp::Store | ImageOp::StoreBlock(_) | ImageOp::StoreRegion(_) | ImageOp::Fence)
            }
            _ => matches!(self, Op::Store(_) | Op::Atomic(..) | Op::Fence { .. } | Op::Barrier | Op::Call(_)),
        }
    }

    /// Whether its results depend on its operands alone, so that it may be merged, moved and speculated.
    pub const fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Op::Load(_) | Op::Image(_) | Op::FirstLane | Op::SubGroup(_))
    }
}
