//! Machine instructions: the hardware's operations on SSA values, for all lanes of a thread at once.
//!
//! Values live in one of two files. A *lane* value is a dword or a double for each lane, and is only ever written under the
//! execution mask, so both sides of a divergent branch may use the same register. A *thread* value is written whatever
//! the mask, or in a layout of its own: uniform dwords, message headers, 64-bit addresses.

use crate::analysis::Span;
use crate::flow::{Structure, Uniformity};
use crate::ir::{self, FunctionId, Operand, Value};
use cruller_abi::{Half, Signature};
use cruller_isa::Device;
use cruller_isa::inst::{Condition, Flag, MathFunction, Opcode, Type};
use cruller_isa::message::Message;
use cruller_notes::SiteId;
use smallvec::SmallVec;

/// The most lanes that one instruction on dwords covers. SIMD32 issues everything twice.
pub const GROUP_LANES: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Lanes,
    /// Eight bytes for each lane.
    WideLanes,
    /// One dword of the thread.
    Scalar,
    /// Two aligned dwords of the thread. It is never a block's parameter.
    ScalarPair,
    /// Whole registers of the thread. Several instructions may each write a part.
    Registers(u32),
}

impl File {
    /// What a value takes in each lane. For a thread value that is nothing.
    pub const fn lane_dwords(self) -> u32 {
        match self {
            File::Lanes => 1,
            File::WideLanes => 2,
            _ => 0,
        }
    }

    pub const fn is_lanes(self) -> bool {
        self.lane_dwords() > 0
    }

    /// What a value takes of the thread's scalars.
    pub const fn scalar_dwords(self) -> u32 {
        match self {
            File::Scalar => 1,
            File::ScalarPair => 2,
            _ => 0,
        }
    }
}

/// A place for one lane value: its registers in each group of lanes. The wide ones are numbered after the others.
pub type Unit = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Null,
    Immediate(u32),
    /// Only as the source of a `mov`.
    WideImmediate(u64),
    /// The unit is where allocation has the value at this instruction.
    Lanes(Value, Unit),
    Thread(Value),
    /// A byte address in the general registers.
    Fixed(u32),
    /// For each lane, the offset of its first dword in the private surface.
    PrivateBase,
}

/// Lane `n` is `n / group * group_bytes + n % group * stride` bytes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: u8,
    pub group: u8,
    pub group_bytes: u16,
}

impl Shape {
    pub const SCALAR: Self = Self::packed(0);

    pub const fn packed(stride: u8) -> Self {
        Self { stride, group: u8::MAX, group_bytes: 0 }
    }

    pub fn offset(self, lane: u8) -> u32 {
        u32::from(lane / self.group) * u32::from(self.group_bytes)
            + u32::from(lane % self.group) * u32::from(self.stride)
    }
}

/// A source or a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arg {
    pub place: Place,
    pub ty: Type,
    /// Bytes from the start of the place.
    pub offset: u16,
    pub shape: Shape,
    pub negate: bool,
    pub abs: bool,
}

impl Arg {
    pub const NULL: Self = Self::new(Place::Null, Shape::packed(4));
    pub const PRIVATE_BASE: Self = Self::new(Place::PrivateBase, Shape::packed(4));

    pub const fn new(place: Place, shape: Shape) -> Self {
        Self { place, ty: Type::UD, offset: 0, shape, negate: false, abs: false }
    }

    pub const fn immediate(bits: u32) -> Self {
        Self::new(Place::Immediate(bits), Shape::SCALAR)
    }

    pub const fn lanes(value: Value) -> Self {
        Self::new(Place::Lanes(value, 0), Shape::packed(4))
    }

    pub const fn wide_lanes(value: Value) -> Self {
        Self::new(Place::Lanes(value, 0), Shape::packed(8)).typed(Type::DF)
    }

    pub const fn double_immediate(bits: u64) -> Self {
        Self::new(Place::WideImmediate(bits), Shape::SCALAR).typed(Type::DF)
    }

    /// The low or the high dword of each double.
    pub const fn dword_of(self, half: Half) -> Self {
        self.typed(Type::UD).plus(4 * half as u32)
    }

    pub const fn scalar(value: Value) -> Self {
        Self::new(Place::Thread(value), Shape::SCALAR)
    }

    /// A dword of r0, which the hardware fills.
    pub const fn header_dword(index: u32) -> Self {
        Self::new(Place::Fixed(4 * index), Shape::SCALAR)
    }

    pub const fn typed(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub const fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as u16, ..self }
    }

    pub const fn negated(self) -> Self {
        match self.place {
            Place::Immediate(bits) if self.ty.is_float() => Self { place: Place::Immediate(bits ^ 1 << 31), ..self },
            Place::Immediate(bits) => Self { place: Place::Immediate(bits.wrapping_neg()), ..self },
            _ => Self { negate: !self.negate, ..self },
        }
    }

    pub const fn bits(self) -> Option<u32> {
        if let Place::Immediate(bits) = self.place { Some(bits) } else { None }
    }

    pub const fn value(self) -> Option<Value> {
        if let Place::Lanes(value, _) | Place::Thread(value) = self.place { Some(value) } else { None }
    }

    pub const fn lane_value(self) -> Option<Value> {
        if let Place::Lanes(value, _) = self.place { Some(value) } else { None }
    }

    pub const fn is_scalar(self) -> bool {
        self.shape.stride == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exec {
    /// The active lanes, at most this many in one hardware instruction.
    Lanes(u8),
    /// This many channels, whatever the mask.
    Thread(u8),
}

impl Exec {
    pub const LANES: Self = Self::Lanes(GROUP_LANES);
    pub const SCALAR: Self = Self::Thread(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub flag: Flag,
    pub invert: bool,
}

impl std::ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        Self { invert: !self.invert, ..self }
    }
}

/// What the allocator's moves name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    Unit(Unit),
    /// A dword for each lane in the private surface.
    Slot(u32),
    /// That slot and the next. Wide values share no slot with the others.
    WideSlot(u32),
    /// A dword of the thread, counted from the first that allocation gives out.
    Scalar(u32),
}

impl Location {
    pub const fn is_memory(self) -> bool {
        matches!(self, Location::Slot(_) | Location::WideSlot(_))
    }

    /// The same kind of slot, with another number.
    pub const fn renumbered(self, slot: u32) -> Self {
        if let Location::WideSlot(_) = self { Location::WideSlot(slot) } else { Location::Slot(slot) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Alu(Opcode),
    Math(MathFunction),
    /// `mul` into the accumulator, then `mach`. A second destination is a register to work in.
    MulHigh,
    /// Interleaves a low and a high dword.
    JoinDouble,
    /// The sources are the payload, of which those from `split` on go into a second one. With `dynamic_slot` one more
    /// source follows, the binding-table slot and the sampler's index. Lane values in one payload, or in the response,
    /// take consecutive units.
    Send {
        message: Message,
        split: u8,
        dynamic_slot: bool,
    },
    /// The destination of these three is a register to work in.
    Barrier,
    /// Makes typed writes visible to the sampler.
    ImageFence,
    Fence {
        slm: bool,
    },
    /// Becomes no instruction. No access to local memory is scheduled across it.
    KeepLocalOrder,
    /// The lowest active lane's dword of a packed thread value. It overwrites its flag.
    FirstLane,
    /// A bit for each active lane whose source is not zero. It overwrites its flag.
    Ballot,
    /// Reads a packed thread value at the byte offsets that the second source gives.
    Shuffle,
    /// Arguments and results are in the lowest units.
    Call(FunctionId),
    Move {
        from: Location,
        to: Location,
    },
    Swap(Location, Location),
}

/// What is known of the memory that a message touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Unknown,
    /// Nothing writes it during the launch.
    Unchanging,
    /// An index into [`Routine::spans`].
    Span(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub exec: Exec,
    pub dsts: SmallVec<[Arg; 1]>,
    pub srcs: SmallVec<[Arg; 3]>,
    pub predicate: Option<Predicate>,
    /// Flags hold a value only within a block, so selection names them itself.
    pub condition: Option<(Condition, Flag)>,
    pub saturate: bool,
    /// It runs even if nothing uses its results, and keeps its place among memory accesses.
    pub has_effect: bool,
    pub reach: Reach,
    pub site: SiteId,
}

impl Inst {
    pub fn new(op: Op, exec: Exec, dsts: &[Arg], srcs: &[Arg]) -> Self {
        let (dsts, srcs, reach, site) = (dsts.into(), srcs.into(), Reach::Unknown, SiteId::NONE);
        Self { op, exec, dsts, srcs, predicate: None, condition: None, saturate: false, has_effect: false, reach, site }
    }

    pub fn alu(opcode: Opcode, exec: Exec, dst: Arg, srcs: &[Arg]) -> Self {
        Self::new(Op::Alu(opcode), exec, &[dst], srcs)
    }

    pub fn copying(op: Op) -> Self {
        Self { site: SiteId::INTERNAL, ..Self::new(op, Exec::LANES, &[], &[]) }
    }

    /// `sel` uses its condition up and leaves the flag alone.
    pub fn written_flag(&self) -> Option<Flag> {
        self.condition.filter(|_| self.op != Op::Alu(Opcode::Sel)).map(|(_, flag)| flag)
    }

    /// The sources that make up each payload of a send.
    pub fn payloads(&self) -> [&[Arg]; 2] {
        let Op::Send { split, dynamic_slot, .. } = self.op else { return [&[], &[]] };
        let (first, second) = self.srcs[..self.srcs.len() - usize::from(dynamic_slot)].split_at(split.into());
        [first, second]
    }

    pub fn lane_sources(&self) -> impl Iterator<Item = Value> + '_ {
        self.srcs.iter().filter_map(|src| src.lane_value())
    }

    pub fn lane_results(&self) -> impl Iterator<Item = Value> + '_ {
        self.dsts.iter().filter_map(|dst| dst.lane_value())
    }
}

/// A function in machine instructions.
#[derive(Clone)]
pub struct Routine<'a> {
    pub function: ir::Function<Inst>,
    pub structure: &'a Structure,
    pub uniformity: &'a Uniformity,
    /// By value.
    pub files: Vec<File>,
    /// By block: where this holds, its branch takes the first edge.
    pub predicates: Vec<Option<Predicate>>,
    pub spans: &'a [Span],
    pub signature: &'a Signature,
    pub device: Device,
}

impl Routine<'_> {
    /// Whether the instruction's results must stay clear of its sources, even of those that die there.
    pub fn separates_results(&self, inst: &Inst) -> bool {
        self.device.errata.no_overlapping_response && matches!(inst.op, Op::Send { .. })
    }

    pub fn in_lanes(&self, operand: &Operand) -> Option<Value> {
        operand.value().filter(|value| self.files[value.index()].is_lanes())
    }

    /// The value's slot, given its number.
    pub fn slot(&self, value: Value, number: u32) -> Location {
        if self.files[value.index()] == File::WideLanes { Location::WideSlot(number) } else { Location::Slot(number) }
    }
}
