//! One work-group: what its threads share, and how they take turns on one host thread.

use std::sync::Mutex;

use super::barrier::Barrier;
use super::code::{Block, Code, Exit, Kernel};
use super::dispatch::{Tally, Watch};
use super::lanes::CodeOffset;
use super::observe::{Next, Observer};
use super::port::{Images, Send, Surfaces, Target};
use super::strict::Watcher;
use super::thread::{Status, Thread, layout};
use super::timing::{Cost, Load, Scoreboard, Traffic};
use super::violation::Violation;
use super::walker::{Stop, Walker};
use crate::engine::lock;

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
    /// Picks the thread that goes first, and the direction in which turns pass.
    pub order: u64,
    pub watcher: Option<&'a Watcher<'a>>,
    pub observer: Option<&'a Mutex<Observer>>,
    /// For each thread, if the walker is timed.
    pub scoreboards: Vec<Scoreboard>,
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

    /// Runs freshly dispatched threads to their end.
    pub fn run(
        &mut self,
        kernel: &Kernel,
        threads: &mut [Thread],
        watch: &Watch,
        tally: &mut Tally,
    ) -> Result<(), Stop> {
        let count = threads.len();
        let stride = if self.order & 1 == 0 { 1 } else { count - 1 };
        let mut index = (self.order >> 1) as usize % count;
        let mut idle_turns = 0;
        self.observer.inspect(|observer| lock(observer).start_group(self, count));
        while idle_turns < count {
            if self.wake(&mut threads[index]) {
                self.take_turn(kernel, threads, index, watch, tally)?;
                idle_turns = 0;
            } else {
                idle_turns += 1;
            }
            index += stride;
            index -= if index >= count { count } else { 0 };
        }
        self.observer.inspect(|observer| lock(observer).end_group(self, threads));
        self.finish(threads, watch, tally)
    }

    /// Whether the thread can run.
    #[inline]
    pub fn wake(&self, thread: &mut Thread) -> bool {
        if matches!(thread.status, Status::Waiting(_)) && self.barrier.has_released(thread) {
            (thread.status, thread.signalled_barrier) = (Status::Running, None);
            thread.clock = thread.clock.max(self.barrier.released_at);
        }
        thread.status == Status::Running
    }

    /// Runs a thread until it waits, ends or has had its share.
    #[inline]
    pub fn take_turn(
        &mut self,
        kernel: &Kernel,
        threads: &mut [Thread],
        index: usize,
        watch: &Watch,
        tally: &mut Tally,
    ) -> Result<(), Stop> {
        watch.permits(threads[index].clock, 0)?;
        self.run_slice(kernel, &mut threads[index], index, tally).map_err(|blame| self.fault(index, blame))
    }

    /// Once no thread can run.
    pub fn finish(&self, threads: &[Thread], watch: &Watch, tally: &mut Tally) -> Result<(), Stop> {
        self.check_nobody_waits(threads)?;
        tally.stats.threads += threads.len() as u64;
        threads.iter().for_each(|thread| tally.load.add_thread(thread.clock));
        watch.permits(0, tally.load.cycles_of_threads(self.walker))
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

    fn run_slice(
        &mut self,
        kernel: &Kernel,
        thread: &mut Thread,
        index: usize,
        tally: &mut Tally,
    ) -> Result<(), Blame> {
        let end = tally.stats.instructions + SLICE;
        let is_observed = self.watcher.is_some() || self.observer.is_some() || !self.scoreboards.is_empty();
        let mut came_from = thread.ip;
        while thread.status == Status::Running && tally.stats.instructions < end {
            let Some(block) = kernel.block(&self.code, thread.ip) else {
                return Err((
                    came_from,
                    Violation::new(format_args!("no instruction can start at kernel{:+}", thread.ip)),
                ));
            };
            if !is_observed {
                thread.clock += block.stats.cycles;
                self.run_steps(block, thread)?;
            } else if !self.observe_steps(block, thread, index, &mut tally.load)? {
                break;
            }
            self.leave(block, thread)?;
            came_from = block.exit_offset;
            tally.stats += block.stats;
        }
        Ok(())
    }

    /// Returns false if it stopped after a message, for other threads to have a turn.
    fn observe_steps(
        &mut self,
        block: &Block,
        thread: &mut Thread,
        index: usize,
        load: &mut Load,
    ) -> Result<bool, Blame> {
        if thread.steps_done == 0 && self.scoreboards.is_empty() {
            thread.clock += block.stats.cycles;
        }
        let mut observer = self.observer.map(lock);
        let mut behind = block.steps[..thread.steps_done].last().map_or(thread.ip, |step| step.offset);
        for (step, cost) in block.steps.iter().zip(&block.costs).skip(thread.steps_done) {
            thread.lanes.arrive_in(behind..step.offset + 1);
            behind = step.offset;
            let cycles = self.observe(cost, step.send(), thread, index, load);
            if let Some(observer) = &mut observer {
                observer.see(Next::Step(step), step.offset, cycles, (self, thread, index));
            }
            step.run(thread, self).map_err(|violation| (step.offset, violation))?;
            thread.steps_done += 1;
            if self.watcher.is_some() && step.send().is_some() {
                return Ok(false);
            }
        }
        thread.lanes.arrive_in(behind..block.exit_offset);
        thread.steps_done = 0;
        let cycles = self.observe(&block.costs[block.steps.len()], None, thread, index, load);
        if let Some(observer) = &mut observer {
            thread.lanes.arrive(block.exit_offset);
            observer.see(Next::Exit(&block.exit), block.exit_offset, cycles, (self, thread, index));
        }
        Ok(true)
    }

    /// Returns the cycles that it takes to issue the instruction.
    #[inline]
    fn observe(&mut self, cost: &Cost, send: Option<&Send>, thread: &mut Thread, index: usize, load: &mut Load) -> u64 {
        let before = thread.clock;
        self.watcher.inspect(|watcher| watcher.await_fences(thread, cost, self.slm.window()));
        if let Some(scoreboard) = self.scoreboards.get_mut(index) {
            let traffic = send.map_or_else(Traffic::default, |send| Traffic::of(send, thread));
            thread.clock = scoreboard.issue(thread.clock, cost, traffic.cycles());
            load.add_instruction(cost, traffic);
        }
        thread.clock - before
    }

    #[inline(always)]
    fn run_steps(&mut self, block: &Block, thread: &mut Thread) -> Result<(), Blame> {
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
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, block: &Block, thread: &mut Thread) -> Result<(), Blame> {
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
