//! One EU instruction as plain data, the same on every generation.
//!
//! An [`Instruction`] says what the hardware sees, with three things made uniform:
//! - Branch targets are bytes from the branch itself, also for `jmpi`.
//! - A three-source instruction has ordinary regions. The encoder picks the device's form, and the decoder sets
//!   [`Instruction::align16`] only where regions cannot say the same.
//! - A 16-bit immediate is held once.
//!
//! Ivy Bridge's doubles are not made uniform: their execution size and regions count dwords.

/// An enum whose variants have a hardware code and an assembler name.
macro_rules! coded_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $code:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $code,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use coded_enum;

mod opcode;
mod operand;

pub use opcode::{Format, MathFunction, Opcode};
pub use operand::{Dst, GRF_BYTES, GRF_COUNT, Place, Reg, Region, Src, Type};

coded_enum! {
    /// The test that a conditional modifier makes.
    Condition {
        Eq = 1 "eq",
        Ne = 2 "ne",
        Gt = 3 "gt",
        Ge = 4 "ge",
        Lt = 5 "lt",
        Le = 6 "le",
        Overflow = 8 "ov",
        Unordered = 9 "un",
    }
}

coded_enum! {
    /// Which flag bits enable a channel. In Align16, codes 2 to 5 instead repeat the bit of x, y, z or w.
    PredicateControl {
        /// The channel's own bit.
        Normal = 1 "",
        /// The channel's bit in f0 or in f1.
        AnyV = 2 ".anyv",
        AllV = 3 ".allv",
        Any2H = 4 ".any2h",
        All2H = 5 ".all2h",
        Any4H = 6 ".any4h",
        All4H = 7 ".all4h",
        Any8H = 8 ".any8h",
        All8H = 9 ".all8h",
        Any16H = 10 ".any16h",
        All16H = 11 ".all16h",
        Any32H = 12 ".any32h",
        All32H = 13 ".all32h",
    }
}

impl PredicateControl {
    /// True if any of a group of `channels` bits is set.
    pub fn any(channels: u8) -> Self {
        match channels {
            0..=1 => Self::Normal,
            2 => Self::Any2H,
            3..=4 => Self::Any4H,
            5..=8 => Self::Any8H,
            9..=16 => Self::Any16H,
            _ => Self::Any32H,
        }
    }
}

coded_enum! {
    ThreadControl {
        Normal = 0 "",
        Atomic = 1 "Atomic",
        Switch = 2 "Switch",
        NoPreempt = 3 "NoPreempt",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub control: PredicateControl,
    pub invert: bool,
}

/// One of the four 16-bit flags, in the order f0.0, f0.1, f1.0, f1.1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flag(pub u8);

impl Flag {
    pub const fn register(self) -> u8 {
        self.0 / 2
    }

    pub const fn subregister(self) -> u8 {
        self.0 % 2
    }

    /// The flag as an operand: UW for itself, UD for a whole register.
    pub const fn as_dst(self, ty: Type) -> Dst {
        Dst::reg(Reg::Flag(self.register()), 2 * self.subregister(), ty)
    }

    pub const fn as_src(self, ty: Type) -> Src {
        Src::reg(Reg::Flag(self.register()), 2 * self.subregister(), ty)
    }
}

/// The channel selects of the Align16 access mode, which works on groups of four channels.
///
/// Channel `c` of a source reads element `c / 4 * region.vertical + swizzle[c % 4]`, or element 0 if its region is
/// [`Region::SCALAR`]. The IEEE macros reuse these fields; see [`Self::macro_accumulators`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Align16 {
    /// Bit `c % 4` enables channel `c`.
    pub write_mask: u8,
    pub swizzles: [[u8; 4]; 3],
}

impl Align16 {
    pub const IDENTITY: Self = Self { write_mask: 0xf, swizzles: [[0, 1, 2, 3]; 3] };

    /// For `madm`, `math.invm` and `math.rsqtm`: the mme register of the destination and of each source, if any.
    pub fn macro_accumulators(self) -> [Option<u8>; 4] {
        let [a, b, c] = self.swizzles.map(|swizzle| swizzle[0] | swizzle[1] << 2);
        [self.write_mask, a, b, c].map(|code| (code < 8).then_some(code))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Immediate(u32),
    /// In this dword of a0. The message descriptor can only be in dword 0.
    Address(u8),
}

/// The message of a send. `src[0]` is its payload and, in a split send, `src[1]` the second one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SendInfo {
    /// The shared function; see [`crate::message::sfid`].
    pub sfid: u8,
    pub descriptor: Descriptor,
    /// Without its SFID and end-of-thread bits.
    pub extended: Descriptor,
    pub end_of_thread: bool,
}

impl SendInfo {
    fn field(descriptor: Descriptor, low: u32, mask: u32) -> Option<u32> {
        match descriptor {
            Descriptor::Immediate(bits) => Some(bits >> low & mask),
            Descriptor::Address(_) => None,
        }
    }

    /// In registers, unless it is only known at run time.
    pub fn payload_length(self) -> Option<u32> {
        Self::field(self.descriptor, 25, 0xf)
    }

    pub fn second_payload_length(self) -> Option<u32> {
        Self::field(self.extended, 6, 0xf)
    }

    pub fn response_length(self) -> Option<u32> {
        Self::field(self.descriptor, 20, 0x1f)
    }
}

/// Targets in bytes from the branch itself. In the input of `assemble` they are instruction indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Branch {
    pub jip: i32,
    /// 0 where the opcode has none. That includes `else` on Gen7 and 7.5.
    pub uip: i32,
    /// The BranchCtrl bit of `if`, `else` and `goto`.
    pub control: bool,
}

/// What only some opcodes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    None,
    Math(MathFunction),
    Send(SendInfo),
    Branch(Branch),
    /// A `jmpi` or `call` whose distance is in `src[0]`. For `jmpi` it counts `jmpi_unit`s from the next instruction.
    RegisterJump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    /// 1, 2, 4, 8, 16 or 32 channels.
    pub exec_size: u8,
    /// The first bit of the execution mask and of the flag that the channels use: a multiple of 4.
    pub channel_offset: u8,
    pub no_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// Serves both the predicate and the condition.
    pub flag: Flag,
    pub saturate: bool,
    /// AccWrEn.
    pub acc_write: bool,
    pub thread_control: ThreadControl,
    pub no_dependency_clear: bool,
    pub no_dependency_check: bool,
    pub breakpoint: bool,
    pub align16: Option<Align16>,
    pub dst: Dst,
    /// Unused sources are null.
    pub src: [Src; 3],
    pub detail: Detail,
    /// Where another assembler filled unused operand fields differently from ours. It only makes encoding exact.
    pub unused_bits: u128,
}

impl Instruction {
    pub const NOP: Self = Self {
        opcode: Opcode::Nop,
        exec_size: 1,
        channel_offset: 0,
        no_mask: false,
        predicate: None,
        condition: None,
        flag: Flag(0),
        saturate: false,
        acc_write: false,
        thread_control: ThreadControl::Normal,
        no_dependency_clear: false,
        no_dependency_check: false,
        breakpoint: false,
        align16: None,
        dst: Dst::NULL,
        src: [Src::NULL; 3],
        detail: Detail::None,
        unused_bits: 0,
    };

    /// Sources past the third are dropped.
    pub fn new(opcode: Opcode, exec_size: u8, dst: Dst, sources: &[Src]) -> Self {
        let src = std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Src::NULL));
        Self { opcode, exec_size, dst, src, ..Self::NOP }
    }

    pub fn mov(exec_size: u8, dst: Dst, src: Src) -> Self {
        Self::new(Opcode::Mov, exec_size, dst, &[src])
    }

    pub fn math(function: MathFunction, exec_size: u8, dst: Dst, sources: &[Src]) -> Self {
        Self { detail: Detail::Math(function), ..Self::new(Opcode::Math, exec_size, dst, sources) }
    }

    /// A `send`, or a `sends` if there is a second payload. The operands are register numbers.
    pub fn send(exec_size: u8, response: Option<u8>, payload: u8, second_payload: Option<u8>, info: SendInfo) -> Self {
        let opcode = if second_payload.is_some() { Opcode::Sends } else { Opcode::Send };
        // A word type keeps the nominal destination of a SIMD16 send within one register.
        let dst = Dst::reg(response.map_or(Reg::Null, Reg::Grf), 0, Type::UW);
        let sources =
            [Some(payload), second_payload].map(|first| Src::reg(first.map_or(Reg::Null, Reg::Grf), 0, Type::UD));
        Self { detail: Detail::Send(info), ..Self::new(opcode, exec_size, dst, &sources) }
    }

    /// `uip` is ignored where the opcode has none.
    pub fn branch(opcode: Opcode, exec_size: u8, jip: i32, uip: i32) -> Self {
        let uip = if opcode.format() == Format::Fork { uip } else { 0 };
        Self { opcode, exec_size, detail: Detail::Branch(Branch { jip, uip, control: false }), ..Self::NOP }
    }

    pub fn jmpi(target: i32) -> Self {
        Self::branch(Opcode::Jmpi, 1, target, 0).no_mask()
    }

    pub fn jmpi_register(distance: Src) -> Self {
        Self { detail: Detail::RegisterJump, ..Self::new(Opcode::Jmpi, 1, Dst::NULL, &[distance]).no_mask() }
    }

    /// Waits for a notification in n0.0, such as the end of a barrier.
    pub fn wait() -> Self {
        let dst = Dst::reg(Reg::Notification, 0, Type::UD);
        Self::new(Opcode::Wait, 1, dst, &[dst.as_src(1)]).no_mask()
    }

    pub fn no_mask(self) -> Self {
        Self { no_mask: true, ..self }
    }

    pub fn at_channel(self, channel_offset: u8) -> Self {
        Self { channel_offset, ..self }
    }

    pub fn predicated(self, flag: Flag, invert: bool) -> Self {
        self.predicated_by(flag, PredicateControl::Normal, invert)
    }

    pub fn predicated_by(self, flag: Flag, control: PredicateControl, invert: bool) -> Self {
        Self { flag, predicate: Some(Predicate { control, invert }), ..self }
    }

    pub fn with_condition(self, condition: Condition, flag: Flag) -> Self {
        Self { flag, condition: Some(condition), ..self }
    }

    pub fn saturated(self) -> Self {
        Self { saturate: true, ..self }
    }

    pub fn writing_accumulator(self) -> Self {
        Self { acc_write: true, ..self }
    }

    pub fn switching(self) -> Self {
        Self { thread_control: ThreadControl::Switch, ..self }
    }

    /// The sources that the instruction reads.
    pub fn sources(&self) -> &[Src] {
        let count = match self.detail {
            Detail::Math(function) => function.source_count(),
            Detail::RegisterJump => 1,
            _ => self.opcode.source_count(),
        };
        &self.src[..count]
    }

    pub fn as_send(&self) -> Option<SendInfo> {
        if let Detail::Send(info) = self.detail { Some(info) } else { None }
    }

    pub fn as_branch(&self) -> Option<Branch> {
        if let Detail::Branch(branch) = self.detail { Some(branch) } else { None }
    }

    pub fn math_function(&self) -> Option<MathFunction> {
        if let Detail::Math(function) = self.detail { Some(function) } else { None }
    }

    /// The size of the type that the channels compute in: that of the widest source, and at least a word.
    pub fn execution_bytes(&self) -> u32 {
        self.sources().iter().map(|src| src.ty.bytes()).fold(2, u32::max)
    }
}
