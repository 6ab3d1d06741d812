//! Which channels of an instruction run: the execution mask and the predicate (IVB PRM vol4 part3, 3.4 and 6.2).

use cruller_isa::inst::{Instruction, MathFunction, Opcode, PredicateControl};

use super::lanes::first_lanes;
use super::thread::{Registers, Thread, layout};
use super::violation::{Outcome, require};

/// In every mask here, bit 0 is the instruction's first channel.
#[derive(Clone, Copy, Debug)]
pub struct Channels {
    pub all: u32,
    /// All channels under NoMask, otherwise none.
    forced: u32,
    /// The thread's lane that the first channel stands for.
    pub first_lane: u8,
    flag_register: u8,
    first_flag_bit: u8,
    align16: bool,
    control: PredicateControl,
    /// The channels that read their flag, and those whose outcome is then inverted. Without a predicate: none, and all.
    predicated: u32,
    inverted: u32,
}

impl Channels {
    pub fn new(instruction: &Instruction, count: u32) -> Outcome<Self> {
        let first_lane = instruction.channel_offset;
        let first_flag_bit = 16 * instruction.flag.subregister() + first_lane;
        require!(u32::from(first_lane) + count <= 32, "the channels end beyond lane 31");
        let uses_flag = instruction.predicate.is_some() || sets_flags(instruction);
        require!(!uses_flag || u32::from(first_flag_bit) + count <= 32, "the channels end beyond the flag register");
        let all = first_lanes(count);
        Ok(Self {
            all,
            forced: if instruction.no_mask { all } else { 0 },
            first_lane,
            flag_register: instruction.flag.register() & 1,
            first_flag_bit: first_flag_bit % 32,
            align16: instruction.align16.is_some(),
            control: instruction.predicate.map_or(PredicateControl::Normal, |predicate| predicate.control),
            predicated: if instruction.predicate.is_some() { all } else { 0 },
            inverted: if instruction.predicate.is_none_or(|predicate| predicate.invert) { all } else { 0 },
        })
    }

    pub fn ignores_mask(&self) -> bool {
        self.forced != 0
    }

    /// The thread's lane for a channel.
    pub fn lane(&self, channel: usize) -> u32 {
        u32::from(self.first_lane) + channel as u32
    }

    #[inline(always)]
    pub fn executing(&self, thread: &Thread) -> u32 {
        (thread.lanes.active >> self.first_lane | self.forced) & self.all
    }

    /// The channels that execute and pass the predicate.
    #[inline(always)]
    pub fn enabled(&self, thread: &Thread) -> u32 {
        self.executing(thread) & self.predicate(&thread.registers)
    }

    /// The channels that pass the predicate: all, if there is none.
    #[inline(always)]
    pub fn predicate(&self, registers: &Registers) -> u32 {
        match self.control {
            PredicateControl::Normal => self.own_predicate(registers),
            control => self.passing(self.combine(control, registers)),
        }
    }

    /// The flag of each channel that has a predicate, before it is inverted.
    pub fn tested_flags(&self, registers: &Registers) -> u32 {
        self.own_predicate(registers) ^ self.inverted
    }

    pub fn combines_flags(&self) -> bool {
        self.control != PredicateControl::Normal
    }

    /// The same, where flags are not combined.
    #[inline(always)]
    pub fn own_predicate(&self, registers: &Registers) -> u32 {
        self.passing(registers.dword(self.flag_offset()))
    }

    #[inline(always)]
    fn passing(&self, flags: u32) -> u32 {
        flags >> self.first_flag_bit & self.predicated ^ self.inverted
    }

    /// Sets the flag bits of the `enabled` channels and keeps the others.
    #[inline(always)]
    pub fn set_flags(&self, registers: &mut Registers, enabled: u32, bits: u32) {
        let kept = registers.dword(self.flag_offset()) & !(enabled << self.first_flag_bit);
        registers.set_dword(self.flag_offset(), kept | (bits & enabled) << self.first_flag_bit);
    }

    #[inline(always)]
    fn flag_offset(&self) -> usize {
        layout::FLAGS + 4 * usize::from(self.flag_register & 1)
    }

    /// Groups take in every flag bit, also those of disabled channels.
    fn combine(&self, control: PredicateControl, registers: &Registers) -> u32 {
        use PredicateControl::*;
        let flags = registers.dword(self.flag_offset());
        let (f0, f1) = (registers.dword(layout::FLAGS), registers.dword(layout::FLAGS + 4));
        let any = |flags: u32, size: u32| {
            let groups = (0..32 / size).map(|group| first_lanes(size) << (group * size));
            groups.filter(|group| flags & group != 0).sum::<u32>()
        };
        match control {
            Normal => flags,
            AnyV | AllV | Any2H | All2H if self.align16 => (flags >> (control as u32 - 2) & 0x1111_1111) * 0xf,
            // From Gen7 the two flags are f0 and f1 (Mesa `brw_fs.cpp`, `flags_read`).
            AnyV => f0 | f1,
            AllV => f0 & f1,
            Any2H | Any4H | Any8H | Any16H | Any32H => any(flags, 1 << (control as u32 / 2 - 1)),
            All2H | All4H | All8H | All16H | All32H => !any(!flags, 1 << (control as u32 / 2 - 1)),
        }
    }
}

/// `sel` and `csel` use their condition without recording it, and the IEEE macros record an early result without one.
pub fn sets_flags(instruction: &Instruction) -> bool {
    instruction.condition.is_some() && !matches!(instruction.opcode, Opcode::Sel | Opcode::Csel)
        || matches!(instruction.math_function(), Some(MathFunction::InvM | MathFunction::RsqrtM))
}
