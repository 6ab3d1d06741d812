//! Branches (IVB PRM vol4 part3, chapter 6). For `goto` and `join` the source is IGC `FlowGraph.cpp`.

use cruller_isa::Device;
use cruller_isa::inst::{Detail, Instruction, Opcode, Place, Reg, Src};

use super::channels::Channels;
use super::group::Group;
use super::lanes::CodeOffset;
use super::thread::{Registers, Thread, layout};
use super::violation::{Outcome, Violation, require};

#[derive(Debug)]
pub struct Branch {
    channels: Channels,
    /// One channel decides for all lanes.
    uniform: bool,
    next: CodeOffset,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    /// The lanes whose predicate is `when` go to wait at `place`. If none stay, the thread jumps to `skip`.
    Leave {
        when: bool,
        place: CodeOffset,
        skip: CodeOffset,
    },
    /// Lanes that waited here have joined. If there are none, the thread jumps on.
    Join {
        skip: CodeOffset,
    },
    /// The lanes that pass the predicate go back, and the others wait after the loop.
    Loop {
        head: CodeOffset,
        skip: CodeOffset,
    },
    /// The thread jumps with all its lanes.
    Jump(CodeOffset),
    /// The same, by the dword at this register offset times `unit`.
    JumpBy {
        distance: usize,
        unit: i32,
    },
    /// `link` is the register offset of the return address and the caller's mask.
    Call {
        target: CodeOffset,
        link: usize,
    },
    Return {
        link: usize,
    },
}

/// The register offset of a direct operand of `dwords` dwords.
fn direct(place: Place, dwords: usize) -> Outcome<usize> {
    let offset = match place {
        Place::Direct { reg: Reg::Address, byte: byte @ 0..=12 } if dwords == 1 => {
            return Ok(layout::ADDRESS + usize::from(byte));
        }
        _ => place.grf_address().map(|address| address as usize),
    };
    offset
        .filter(|offset| offset + 4 * dwords <= layout::GRF_END)
        .ok_or_else(|| Violation::new("a branch's register operand must be a direct general register"))
}

impl Branch {
    pub fn is_branch(instruction: &Instruction) -> bool {
        matches!(instruction.detail, Detail::Branch(_) | Detail::RegisterJump) || instruction.opcode == Opcode::Ret
    }

    /// `loop_exit` gives the offset after the `while` at an offset.
    pub fn new(
        device: Device,
        instruction: &Instruction,
        here: CodeOffset,
        next: CodeOffset,
        loop_exit: impl FnOnce(CodeOffset) -> Outcome<CodeOffset>,
    ) -> Outcome<Self> {
        let targets = instruction.as_branch().unwrap_or_default();
        let (jip, uip) = (here.wrapping_add(targets.jip), here.wrapping_add(targets.uip));
        let leave = |when, place| Kind::Leave { when, place, skip: jip };
        let Src { place: source, ty, .. } = instruction.src[0];
        let kind = match instruction.opcode {
            // With BranchCtrl, JIP is a join on the way to UIP.
            Opcode::If => leave(false, if targets.control { uip } else { jip }),
            Opcode::Else => leave(true, if targets.control { uip } else { jip }),
            Opcode::Break => leave(true, loop_exit(uip)?),
            Opcode::Cont | Opcode::Halt => leave(true, uip),
            Opcode::Goto if targets.control => Kind::Loop { head: uip, skip: jip },
            Opcode::Goto => leave(!device.errata.forward_goto_jumps_on_false, uip),
            Opcode::While => Kind::Loop { head: jip, skip: next },
            // Intel's compiler points the last join at itself.
            Opcode::Endif | Opcode::Join => Kind::Join { skip: if jip == here { next } else { jip } },
            Opcode::Ret => Kind::Return { link: direct(source, 2)? },
            Opcode::Jmpi if instruction.detail == Detail::RegisterJump => {
                require!(
                    ty.bytes() == 4 && !instruction.src[0].has_modifier(),
                    "a jump's distance must be a plain dword"
                );
                Kind::JumpBy { distance: direct(source, 1)?, unit: device.jmpi_unit.into() }
            }
            Opcode::Jmpi => Kind::Jump(jip),
            Opcode::Call if instruction.as_branch().is_some() => {
                Kind::Call { target: jip, link: direct(instruction.dst.place, 2)? }
            }
            opcode => return Err(Violation::new(format_args!("this form of `{}` is not modelled", opcode.name()))),
        };
        // Ivy Bridge's `call` and `ret` have two channels, for the two dwords of the link, whatever the thread's width.
        let links = matches!(kind, Kind::Call { .. } | Kind::Return { .. });
        let uniform = instruction.exec_size == 1 || links && instruction.exec_size == 2;
        Ok(Self { channels: Channels::new(instruction, instruction.exec_size.into())?, uniform, next, kind })
    }

    /// The lanes of the thread that this branch covers and whose predicate is `when`.
    #[inline]
    fn lanes(&self, thread: &Thread, when: bool) -> u32 {
        let predicate = self.channels.predicate(&thread.registers);
        let passing = if when { predicate } else { !predicate & self.channels.all };
        if self.uniform { (passing & 1).wrapping_neg() } else { passing << self.channels.first_lane }
    }

    /// The active lanes whose way hangs on a flag that is set in `flags`.
    pub fn lanes_that_test(&self, flags: &Registers, thread: &Thread) -> u32 {
        let tested = self.channels.tested_flags(flags);
        thread.lanes.active
            & if self.uniform { (tested & 1).wrapping_neg() } else { tested << self.channels.first_lane }
    }

    /// Where the thread goes when it has a choice: on, if any lane is there.
    #[inline]
    fn next_or(&self, thread: &mut Thread, skip: CodeOffset) -> CodeOffset {
        thread.lanes.arrive(self.next);
        if thread.lanes.active != 0 { self.next } else { skip }
    }

    /// Moves the lanes, and returns the thread's next instruction.
    #[inline]
    pub fn take(&self, thread: &mut Thread, group: &Group) -> CodeOffset {
        match self.kind {
            Kind::Leave { when, place, skip } => {
                thread.lanes.park(self.lanes(thread, when), place);
                self.next_or(thread, skip)
            }
            Kind::Join { skip } => self.next_or(thread, skip),
            Kind::Loop { head, skip } => {
                let looping = self.lanes(thread, true) & thread.lanes.active;
                if looping == 0 {
                    return self.next_or(thread, skip);
                }
                thread.lanes.park(!looping, self.next);
                head
            }
            Kind::Jump(_) | Kind::JumpBy { .. } if self.lanes(thread, true) == 0 => self.next,
            Kind::Jump(target) => target,
            Kind::JumpBy { distance, unit } => {
                self.next.wrapping_add((thread.registers.dword(distance) as i32).wrapping_mul(unit))
            }
            Kind::Call { target, link } => {
                let calling = self.lanes(thread, true)
                    & if self.channels.ignores_mask() { u32::MAX } else { thread.lanes.active };
                if calling == 0 {
                    return self.next;
                }
                thread.lanes.park(!calling, self.next);
                thread.registers.set_dword(link, group.instruction_pointer(self.next));
                thread.registers.set_dword(link + 4, thread.call_mask);
                thread.call_mask = thread.lanes.active;
                target
            }
            Kind::Return { link } => {
                let target = group.code_offset(thread.registers.dword(link));
                let returning = self.lanes(thread, true) & thread.lanes.active;
                thread.lanes.park(returning, target);
                thread.call_mask &= !returning;
                if thread.call_mask != 0 {
                    return self.next;
                }
                thread.call_mask = thread.registers.dword(link + 4);
                target
            }
        }
    }
}
