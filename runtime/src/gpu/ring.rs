//! A context's batches, in the order in which the GPU runs them: those in flight, then the one that is open.

use super::batch::{Batch, BatchMemory};
use super::clock::Calibration;
use super::walker::Encoder;
use super::{Allocation, Usage};
use crate::event::EventId;
use crate::printf::Printout;
use crate::{Device, Error, Event, Launch, Priority, Result, Status};
use cruller_isa::commands::PipeControl;
use cruller_isa::device::Generation;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

/// The kernel takes a batch that runs for seconds for a hang (Linux `Kconfig.profile`), so a batch gets only so many
/// work-items. The figure is a guess: it allows about a quarter of a microsecond for each.
const ITEMS_PER_BATCH: u64 = 1 << 21;
/// A kernel that loops gets this many work-items for each of the GPU's lanes, which allows each about 40 ms. Fewer would
/// idle the GPU too often, as it drains between batches.
const LOOPING_ITEMS_PER_LANE: u64 = 64;
/// A larger launch gets larger batches instead of more, which bounds their memory.
const BATCHES_PER_LAUNCH: u64 = 64;
/// Before Gen8 the kernel has no scheduler, so its heartbeat waits behind all that was submitted, and their time adds up
/// to a hang (Linux `intel_engine_heartbeat.c`). Two keep the GPU busy.
const BATCHES_IN_AN_UNSCHEDULED_KERNEL: usize = 2;
/// An application that enqueues faster than the GPU runs is held back at either, which bounds the memory that it takes.
const MAX_BATCHES_IN_FLIGHT: usize = 64;
const MAX_COMMANDS_IN_FLIGHT: usize = 512;
const SPARE_BATCHES: usize = 4;

pub struct Ring {
    device: Arc<Device>,
    pub priority: Priority,
    /// Made on first use, and again after a failure: a context that has hung refuses all work.
    context: Option<Arc<cruller_drm::Context>>,
    open: Option<Open>,
    in_flight: VecDeque<InFlight>,
    spare: Vec<BatchMemory>,
    private: Option<Arc<Allocation>>,
    sequence: u64,
    latest_time: u64,
}

struct Open {
    encoder: Encoder,
    items: u64,
    cargo: Cargo,
}

/// What depends on a batch.
#[derive(Default)]
struct Cargo {
    /// The commands that have work in the batch, or that end with it.
    members: Vec<EventId>,
    ending: Vec<Arc<Event>>,
    launches: Vec<(EventId, Launch)>,
    /// The meaning of each result slot after the sequence number.
    timestamps: Vec<(Arc<Event>, Moment)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Start,
    End,
}

struct InFlight {
    batch: Batch,
    cargo: Cargo,
    sequence: u64,
    /// `None` while it is held back from the kernel.
    submission: Option<Result<Accepted>>,
}

struct Accepted {
    context: Arc<cruller_drm::Context>,
    calibration: Option<Calibration>,
}

/// Something to sleep on without holding the ring.
pub struct Fence {
    results: Arc<Allocation>,
    sequence: u64,
    printouts: Vec<(EventId, Printout)>,
}

impl Fence {
    /// Then writes what the batch printed, even if it hung, since that may say why.
    pub fn wait(&self) -> io::Result<()> {
        self.results.buffer.wait(None)?;
        self.printouts.iter().for_each(|(_, printout)| printout.print());
        Ok(())
    }

    /// The commands of the batch in which an assert failed, with their reports.
    pub fn failed_asserts(&self) -> impl Iterator<Item = (EventId, String)> {
        self.printouts.iter().filter_map(|(id, printout)| Some((*id, printout.failed_asserts()?)))
    }
}

#[derive(Default)]
pub struct Retired {
    pub ended: Vec<Arc<Event>>,
    /// The commands that had work in a batch that did not finish. None of it is ever run again.
    pub lost: Vec<EventId>,
    pub cause: Option<Error>,
}

impl Ring {
    pub fn new(device: Arc<Device>, priority: Priority) -> Self {
        let (context, open, in_flight, spare, private) = Default::default();
        Self { device, priority, context, open, in_flight, spare, private, sequence: 0, latest_time: 0 }
    }

    pub fn batches_in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// The oldest batch does not count its commands, so that the next can be made while it runs.
    pub fn is_full(&self) -> bool {
        let commands: usize = self.in_flight.iter().skip(1).map(|it| it.cargo.ending.len()).sum();
        self.in_flight.len() > MAX_BATCHES_IN_FLIGHT || commands > MAX_COMMANDS_IN_FLIGHT
    }

    /// Counts the open one too.
    pub fn has_several_batches(&self) -> bool {
        self.in_flight.len() + usize::from(self.open.is_some()) > 1
    }

    /// Appends a command. One with no launches must follow work that is in the ring. After an error, part of the
    /// command may be in the ring, and its event is not.
    pub fn run(&mut self, event: &Arc<Event>, launches: Vec<Launch>) -> Result<()> {
        event.record(|times| times.submitted = self.device.clock.now());
        let prints = launches.iter().any(|launch| launch.printout.as_ref().is_some_and(Printout::holds_records));
        let encoded = self.encode(event, &launches);
        if let Some(cargo) = self.last_cargo() {
            cargo.launches.extend(launches.into_iter().map(|launch| (event.id, launch)));
        }
        encoded?;
        assert!(self.end_with_last_batch(event), "a command has a batch to end with");
        // Each such launch holds megabytes, and it is the number of batches that holds an application back.
        if prints {
            self.submit();
        }
        Ok(())
    }

    /// Makes the open batch wait for what other drivers have submitted to write these. The kernel sees to that for
    /// every buffer that a batch lists (Linux `i915_gem_execbuffer.c`).
    pub fn await_writers(&mut self, allocations: &[Arc<Allocation>]) -> Result<()> {
        for allocation in allocations {
            let room = self.device.limits.global_memory_bytes.saturating_sub(allocation.buffer.size());
            if self.open.as_ref().is_some_and(|open| open.encoder.batch.listed_bytes() > room) {
                self.submit();
            }
            self.open_with_room(None, 0)?.encoder.batch.address(allocation, 0, false);
        }
        Ok(())
    }

    /// Runs a batch that sets up the pipeline and launches nothing, in a ring that is idle.
    pub fn run_empty_batch(&mut self) -> Result<()> {
        self.open_with_room(None, 0)?;
        self.submit();
        let fence = self.oldest_fence().expect("a batch is in flight");
        self.retire(&fence, fence.wait()).cause.map_or(Ok(()), Err)
    }

    /// Returns false if the ring is empty.
    pub fn end_with_last_batch(&mut self, event: &Arc<Event>) -> bool {
        let is_submitted = self.open.is_none();
        let Some(cargo) = self.last_cargo() else { return false };
        cargo.members.push(event.id);
        cargo.ending.push(event.clone());
        if is_submitted {
            event.advance(Status::Submitted);
        }
        true
    }

    fn last_cargo(&mut self) -> Option<&mut Cargo> {
        self.open.as_mut().map(|open| &mut open.cargo).or(self.in_flight.back_mut().map(|last| &mut last.cargo))
    }

    fn encode(&mut self, event: &Arc<Event>, launches: &[Launch]) -> Result<()> {
        let mut needs_start_time = event.is_profiled;
        for launch in launches {
            let private = self.private_memory(launch.private_bytes)?;
            let group_items = u64::from(launch.range.group_items());
            let weight = self.item_weight(launch);
            let limit = ITEMS_PER_BATCH / weight / group_items;
            let limit = limit.max(launch.range.group_count().div_ceil(BATCHES_PER_LAUNCH));
            for walk in launch.range.walks(limit) {
                let items = walk.items().saturating_mul(weight);
                let open = self.open_with_room(Some(launch), items)?;
                if std::mem::take(&mut needs_start_time) {
                    open.write_timestamp(event, Moment::Start);
                }
                open.encoder.launch(launch, &walk, private.as_ref());
                open.items = open.items.saturating_add(items);
                open.cargo.members.push(event.id);
            }
        }
        if needs_start_time {
            self.open_with_room(None, 0)?.write_timestamp(event, Moment::Start);
        }
        if let Some(open) = self.open.as_mut().filter(|_| event.is_profiled) {
            open.write_timestamp(event, Moment::End);
        }
        Ok(())
    }

    /// How many of a batch's work-items one of this launch counts as.
    fn item_weight(&self, launch: &Launch) -> u64 {
        let (kernel, items) = (launch.kernel(), launch.range.group_items());
        let busy_lanes = u64::from(self.device.hardware_threads() * items / items.div_ceil(kernel.simd));
        if kernel.has_loops { ITEMS_PER_BATCH.div_ceil(LOOPING_ITEMS_PER_LANE * busy_lanes) } else { 1 }
    }

    /// One allocation serves all launches, and grows as needed.
    fn private_memory(&mut self, bytes: u64) -> Result<Option<Arc<Allocation>>> {
        if bytes > self.private.as_ref().map_or(0, |private| private.buffer.size()) {
            self.private = Some(self.device.memory.allocate(bytes, Usage::Data)?);
        }
        Ok(self.private.clone().filter(|_| bytes > 0))
    }

    /// The open batch, with room for a launch and two timestamps.
    fn open_with_room(&mut self, launch: Option<&Launch>, items: u64) -> Result<&mut Open> {
        let has_room = |open: &Open| {
            open.encoder.has_room_for(launch)
                && open.items.saturating_add(items) <= ITEMS_PER_BATCH
                && open.cargo.timestamps.len() + 3 <= BatchMemory::RESULT_SLOTS
        };
        if !self.open.as_ref().is_some_and(has_room) {
            self.submit();
            let memory = self.spare.pop().map_or_else(|| BatchMemory::new(&self.device.memory), Ok)?;
            let encoder = Encoder::new(&self.device, Batch::new(self.device.hardware, memory));
            self.open = Some(Open { encoder, items: 0, cargo: Cargo::default() });
        }
        Ok(self.open.as_mut().expect("a batch is open"))
    }

    /// Submits the open batch, if any. One that the kernel refuses fails in its turn, when it is retired.
    pub fn submit(&mut self) {
        self.close_batch();
        self.feed_kernel();
    }

    fn feed_kernel(&mut self) {
        let has_scheduler = self.device.hardware.generation >= Generation::Gen8;
        let limit = if has_scheduler { usize::MAX } else { BATCHES_IN_AN_UNSCHEDULED_KERNEL };
        let first_held = self.in_flight.partition_point(|it| it.submission.is_some());
        for index in first_held..self.in_flight.len().min(limit) {
            self.in_flight[index].submission = Some(self.hand_to_kernel(index));
        }
    }

    fn close_batch(&mut self) {
        let Some(open) = self.open.take() else { return };
        self.sequence += 1;
        open.cargo.ending.iter().for_each(|event| event.advance(Status::Submitted));
        let (batch, cargo) = (open.encoder.batch, open.cargo);
        self.in_flight.push_back(InFlight { batch, cargo, sequence: self.sequence, submission: None });
    }

    fn hand_to_kernel(&mut self, index: usize) -> Result<Accepted> {
        let Device { gpu, clock, recorder, .. } = &*self.device;
        let context = match self.context.take() {
            Some(context) => context,
            None => {
                let context = cruller_drm::Context::new(gpu).map_err(Error::driver("create a context"))?;
                self.priority.apply_to(&context).map_err(Error::driver("set a context's priority"))?;
                Arc::new(context)
            }
        };
        self.context = Some(context.clone());
        let InFlight { batch, cargo, sequence, .. } = &mut self.in_flight[index];
        let calibration = (!cargo.timestamps.is_empty()).then(|| clock.calibrate(gpu));
        let calibration = calibration.transpose().map_err(Error::driver("read the GPU's clock"))?;
        batch.end(*sequence);
        let submitted = match recorder.get() {
            Some(recorder) => recorder.submit(batch, &context, self.private.as_ref()),
            None => batch.submit(&context),
        };
        submitted.map_err(Error::driver("submit a batch"))?;
        Ok(Accepted { context, calibration })
    }

    pub fn oldest_fence(&self) -> Option<Fence> {
        let oldest = self.in_flight.front()?;
        let printouts = oldest.cargo.launches.iter().filter_map(|(id, it)| Some((*id, it.printout.clone()?))).collect();
        Some(Fence { results: oldest.batch.memory.results.clone(), sequence: oldest.sequence, printouts })
    }

    /// Removes the batch of `fence`, which has been waited for, and lets go of all that it used.
    pub fn retire(&mut self, fence: &Fence, waited: io::Result<()>) -> Retired {
        let Some(oldest) = self.in_flight.pop_front_if(|oldest| oldest.sequence == fence.sequence) else {
            return Retired::default();
        };
        let InFlight { batch: Batch { memory, .. }, cargo, sequence, submission } = oldest;
        let cause = match submission.expect("the oldest batch is never held back") {
            // A wait also ends when a reset has cancelled the batch, so only the sequence number shows that it ran.
            Ok(accepted) if memory.result(BatchMemory::SEQUENCE_SLOT) == sequence => {
                if let Some(calibration) = accepted.calibration {
                    self.record_times(&memory, &cargo.timestamps, calibration);
                }
                if self.spare.len() < SPARE_BATCHES {
                    self.spare.push(memory);
                }
                self.feed_kernel();
                return Retired { ended: cargo.ending, ..Retired::default() };
            }
            Ok(Accepted { context, .. }) => match waited.and_then(|()| context.reset_stats()) {
                Ok(resets) if resets.batch_active > 0 => Error::Hang,
                Ok(_) => Error::Reset,
                Err(source) => Error::Driver { action: "wait for a batch", source },
            },
            Err(refusal) => refusal,
        };
        // What the kernel has yet to get may build on the results that were lost.
        self.close_batch();
        self.in_flight.iter_mut().for_each(|it| _ = it.submission.get_or_insert(Err(Error::Abandoned)));
        self.context = None;
        Retired { ended: cargo.ending, lost: cargo.members, cause: Some(cause) }
    }

    fn record_times(&mut self, memory: &BatchMemory, timestamps: &[(Arc<Event>, Moment)], calibration: Calibration) {
        let now = self.device.clock.now();
        for (slot, (event, moment)) in (BatchMemory::SEQUENCE_SLOT + 1..).zip(timestamps) {
            // Each batch has a calibration of its own, whose error must not put times out of order.
            let time = self.device.clock.time_of(memory.result(slot), calibration).clamp(self.latest_time, now);
            self.latest_time = time;
            event.record(|times| *if *moment == Moment::Start { &mut times.started } else { &mut times.ended } = time);
        }
    }
}

impl Open {
    fn write_timestamp(&mut self, event: &Arc<Event>, moment: Moment) {
        self.cargo.timestamps.push((event.clone(), moment));
        let slot = BatchMemory::SEQUENCE_SLOT + self.cargo.timestamps.len();
        self.encoder.batch.write_result(slot, PipeControl::WRITE_TIMESTAMP, 0);
    }
}
