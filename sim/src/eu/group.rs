//! One work-group: what its threads share, and how they take turns on one host thread.

use super::barrier::Barrier;
use super::code::{Block, Code, Exit, Kernel};
use super::dispatch::Watch;
use super::lanes::CodeOffset;
use super::port::{Images, Surfaces, Target};
use super::thread::{Status, Thread, layout};
use super::violation::Violation;
use super::walker::{Stats, Stop, Walker};

/// Instructions that a thread runs before the next has its turn, so that one may spin on what another writes.
const SLICE: u64 = 4096;

pub struct Group<'a> {
    pub walker: &'a Walker<'a>,
    pub code: Code<'a>,
    pub id: [u32; 3],
    pub surfaces: &'a Surfaces<'a>,
    pub images: &'a Images<'a>,
    /// What A64 messages address.
    pub flat: Target<'a>,
    pub slm: Target<'a>,
    /// Where the group's local memory starts, in 4 KiB units, on a device whose kernels must pass that on.
    pub slm_index: Option<u32>,
    pub barrier: Barrier,
}

/// A violation, and the instruction to blame.
type Blame = (CodeOffset, Box<Violation>);

impl Group<'_> {
    pub fn may_keep_single_denormals(&self) -> bool {
        self.walker.retain_denormals && self.walker.device.has_fp32_denormals
    }

    /// What `ip` reads as at an offset.
    pub fn instruction_pointer(&self, offset: CodeOffset) -> u32 {
        self.code.address(offset).wrapping_sub(self.walker.instruction_base) as u32
    }

    pub fn code_offset(&self, instruction_pointer: u32) -> CodeOffset {
        (instruction_pointer & !7).wrapping_sub(self.instruction_pointer(0)) as CodeOffset
    }

    /// Runs freshly dispatched threads to their end. `order` picks who goes first, and in which direction turns pass.
    pub fn run(&mut self, kernel: &Kernel, threads: &mut [Thread], watch: &Watch, order: u64) -> Result<Stats, Stop> {
        let count = threads.len();
        let mut stats = Stats { threads: count as u64, ..Stats::default() };
        let stride = if order & 1 == 0 { 1 } else { count - 1 };
        let mut index = (order >> 1) as usize % count;
        let mut idle_turns = 0;
        while idle_turns < count {
            let thread = &mut threads[index];
            if matches!(thread.status, Status::Waiting(_)) && self.barrier.has_released(thread) {
                (thread.status, thread.signalled_barrier) = (Status::Running, None);
            }
            if thread.status == Status::Running {
                watch.permits(stats.instructions)?;
                self.run_slice(kernel, thread, &mut stats).map_err(|blame| self.fault(index, blame))?;
                idle_turns = 0;
            } else {
                idle_turns += 1;
            }
            index += stride;
            index -= if index >= count { count } else { 0 };
        }
        self.check_nobody_waits(threads)?;
        Ok(stats)
    }

    fn check_nobody_waits(&self, threads: &[Thread]) -> Result<(), Stop> {
        for (index, thread) in threads.iter().enumerate() {
            let Status::Waiting(offset) = thread.status else { continue };
            let ended = threads.iter().filter(|thread| thread.status == Status::Ended).count();
            let rule = match thread.signalled_barrier {
                None => "deadlock: `wait` follows no barrier message".into(),
                Some(_) => format!(
                    "deadlock: {} of {} threads reached the barrier and {ended} ended",
                    self.barrier.arrived,
                    threads.len()
                ),
            };
            return Err(self.fault(index, (offset, Violation::new(rule))));
        }
        Ok(())
    }

    fn run_slice(&mut self, kernel: &Kernel, thread: &mut Thread, stats: &mut Stats) -> Result<(), Blame> {
        let end = stats.instructions + SLICE;
        let mut came_from = thread.ip;
        while thread.status == Status::Running && stats.instructions < end {
            let Some(block) = kernel.block(&self.code, thread.ip) else {
                return Err((
                    came_from,
                    Violation::new(format_args!("no instruction can start at kernel{:+}", thread.ip)),
                ));
            };
            self.run_block(block, thread)?;
            came_from = block.exit_offset;
            thread.clock += block.cost.cycles;
            *stats += block.cost;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_block(&mut self, block: &Block, thread: &mut Thread) -> Result<(), Blame> {
        thread.lanes.arrive(thread.ip);
        if thread.lanes.any_waiting_in(thread.ip..block.exit_offset) {
            let mut behind = thread.ip;
            for step in &block.steps {
                thread.lanes.arrive_in(behind..step.offset + 1);
                behind = step.offset;
                step.run(thread, self).map_err(|violation| (step.offset, violation))?;
            }
            thread.lanes.arrive_in(behind..block.exit_offset);
        } else {
            for step in &block.steps {
                step.run(thread, self).map_err(|violation| (step.offset, violation))?;
            }
        }
        thread.lanes.arrive(block.exit_offset);

        let blame = |violation| (block.exit_offset, violation);
        thread.ip = block.next;
        match &block.exit {
            Exit::Branch(branch) => thread.ip = branch.take(thread, self),
            Exit::Wait => thread.status = Status::Waiting(block.exit_offset),
            Exit::WriteIp(operation) if operation.channels.enabled(thread) & 1 == 0 => {}
            Exit::WriteIp(operation) => {
                operation.execute(thread, self).map_err(blame)?;
                thread.ip = self.code_offset(thread.registers.dword(layout::IP));
            }
            Exit::EndOfThread(send) => {
                if send.execute(thread, self).map_err(blame)? {
                    thread.status = Status::Ended;
                    if let Some((lane, place)) = thread.lanes.straggler() {
                        return Err(blame(
                            Violation::new(format_args!("the thread ends while lanes wait at kernel{place:+}"))
                                .in_lane(lane),
                        ));
                    }
                }
            }
            Exit::Illegal(violation) => return Err(blame(violation.clone())),
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, thread: usize, (offset, violation): Blame) -> Stop {
        self.code.fault(offset, self.id, thread as u32, *violation)
    }
}
