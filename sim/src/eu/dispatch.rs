//! The thread dispatcher: it walks the groups, and gives each thread its r0, payload and mask (IVB PRM vol2 part2,
//! GPGPU_WALKER and the GPGPU thread payload).

use std::ops::Range;
use std::slice::ChunksExact;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use cruller_isa::Device;
use cruller_isa::inst::GRF_BYTES;

use super::address_space::{AddressSpace, Window};
use super::barrier::Barrier;
use super::code::{Code, Kernel};
use super::group::Group;
use super::host_float::DefaultFloatMode;
use super::junk;
use super::lanes::first_lanes;
use super::port::{Bus, Images, Surfaces, Target};
use super::strict::Watcher;
use super::thread::{Thread, layout};
use super::timing::{Load, Scoreboard};
use super::violation::{Outcome, require};
use super::walker::{Budget, Control, Stats, Stop, Walker};

const MAX_SLM_BYTES: u32 = 64 << 10;
const SLM_INDEX_UNIT: u32 = 4 << 10;
/// Flags of r0.2.
const SLM_ENABLE: u32 = 1 << 28;
const BARRIER_ENABLE: u32 = 1 << 29;

/// Every hardware thread of the device, the highest id first, since too small a scratch space fails only there.
///
/// The ids are sparse as Mesa's `init_max_scratch_ids` describes. Which of a subslice's slots are in use is a guess.
fn hardware_thread_ids(device: Device) -> Vec<u32> {
    let topology = device.topology();
    let per_subslice = device.ids_per_subslice.unwrap_or(topology.threads_per_subslice());
    // The largest Gen9 parts would outgrow the id's field in r0.5, so their slices are taken to have no gaps.
    let fits = device.thread_ids() <= device.thread_id_mask + 1;
    let per_slice =
        if fits { device.thread_ids() / topology.slices } else { per_subslice * topology.subslices_per_slice };
    let per_eu = if per_subslice.is_power_of_two() {
        topology.threads_per_eu.next_power_of_two()
    } else {
        topology.threads_per_eu
    };
    let first_eu = (per_subslice / per_eu).saturating_sub(topology.eus_per_subslice);
    let id = |index: u32| {
        let (eu, subslice) = (index / topology.threads_per_eu, index / topology.threads_per_subslice());
        subslice / topology.subslices_per_slice * per_slice
            + subslice % topology.subslices_per_slice * per_subslice
            + (first_eu + eu % topology.eus_per_subslice) * per_eu
            + index % topology.threads_per_eu
    };
    (0..topology.threads()).rev().map(id).collect()
}

/// One walker while it runs. Several host threads take its groups.
pub struct Dispatch<'a> {
    pub walker: &'a Walker<'a>,
    pub code: Code<'a>,
    control: Control<'a>,
    thread_ids: Vec<u32>,
    /// For each thread of a group.
    masks: Vec<u32>,
    /// Groups are numbered through a grid, X first. These are its lowest ids and its size along X and Y.
    origin: [u64; 2],
    extent: [u64; 2],
    first_group: u64,
    end_group: u64,
    next_group: AtomicU64,
}

impl<'a> Dispatch<'a> {
    pub fn new(walker: &'a Walker<'a>, memory: &'a AddressSpace, control: Control<'a>) -> Outcome<Self> {
        let device = walker.device;
        let thread_ids = hardware_thread_ids(device);
        let [width, height, depth] = walker.thread_shape;
        let threads = width.saturating_mul(height).saturating_mul(depth) as usize;
        require!(matches!(walker.simd, 8 | 16 | 32), "a thread has 8, 16 or 32 lanes");
        require!((1..=thread_ids.len()).contains(&threads), "a group of {threads} threads does not fit the device");
        require!(walker.payloads.len() == threads, "{threads} threads have {} payloads", walker.payloads.len());
        let room = layout::GRF_END - GRF_BYTES as usize;
        require!(walker.payloads.iter().all(|payload| payload.len() <= room), "a thread's payload ends beyond r127");
        require!(walker.slm_bytes <= MAX_SLM_BYTES, "a group has at most 64 KiB of shared local memory");
        require!(!walker.alternate_float_mode, "the alternate floating-point mode is not modelled");
        if let Some(scratch) = walker.scratch {
            let end = scratch.offset.saturating_add(u64::from(thread_ids[0]) * u64::from(scratch.bytes_per_thread));
            require!(end <= u32::MAX.into(), "scratch space lies beyond the 4 GiB that r0.5 can name");
        }

        let mask = |index: u32| {
            let right = if index % width == width - 1 { walker.right_mask } else { u32::MAX };
            let bottom = if index / width % height == height - 1 { walker.bottom_mask } else { u32::MAX };
            right & bottom & first_lanes(walker.simd)
        };
        let [x, y, z] = walker.group_start.map(u64::from);
        let [end_x, end_y, end_z] = walker.group_end.map(u64::from);
        require!(x < end_x && y < end_y && z < end_z, "the first group lies outside the walker's dimensions");
        require!(
            (end_x * end_y).checked_mul(end_z).is_some_and(|groups| groups < 1 << 62),
            "the walker has too many groups"
        );
        let origin = if device.errata.group_ids_wrap_to_zero { [0, 0] } else { [x, y] };
        let extent = [end_x - origin[0], end_y - origin[1]];
        let first_group = (z * extent[1] + y - origin[1]) * extent[0] + x - origin[0];
        Ok(Self {
            walker,
            code: Code { device, memory, kernel_address: walker.kernel_address },
            control,
            thread_ids,
            masks: (0..threads as u32).map(mask).collect(),
            origin,
            extent,
            first_group,
            end_group: extent[0] * extent[1] * end_z,
            next_group: first_group.into(),
        })
    }

    /// How many groups the device holds, each on hardware threads of its own.
    pub fn capacity(&self) -> usize {
        self.thread_ids.len() / self.masks.len()
    }

    /// How many groups could run at once.
    pub fn max_workers(&self) -> usize {
        usize::try_from(self.end_group - self.first_group).unwrap_or(usize::MAX).min(self.capacity())
    }

    /// The ids that a group may have in one of `parts` equal parts of the device.
    pub fn thread_id_sets(&self, part: usize, parts: usize) -> ChunksExact<'_, u32> {
        let share = self.thread_ids.len() / parts;
        self.thread_ids[part * share..][..share].chunks_exact(self.masks.len())
    }

    /// The numbers of the next groups, if any are left.
    pub fn take_groups(&self, count: u64) -> Option<Range<u64>> {
        let first = self.next_group.fetch_add(count, Relaxed);
        (first < self.end_group).then(|| first..self.end_group.min(first + count))
    }

    /// Runs groups as worker `worker` of `workers`, until none is left or another worker has failed.
    pub fn work(&self, kernel: &Kernel, watch: &Watch, worker: usize, workers: usize) -> Result<Tally, Stop> {
        let _float_mode = DefaultFloatMode::enter();
        let mut id_sets = self.thread_id_sets(worker, workers).cycle();
        let slm = local_memory(self.walker.slm_bytes);
        let bindings = Bindings::new(self.walker, self.code.memory, None);
        let mut threads = vec![Thread::default(); self.masks.len()];
        // Small enough to share uneven work, large enough for neighbouring groups to meet in one host cache.
        let batch = ((self.end_group - self.first_group) / (16 * workers as u64)).clamp(1, 64);
        let mut tally = Tally::default();
        while let Some(numbers) = self.take_groups(batch) {
            for (number, ids) in numbers.zip(&mut id_sets) {
                let mut group = self.start_group(number, &bindings, &slm, ids, &mut threads);
                group
                    .run(kernel, &mut threads, watch, &mut tally)
                    .inspect_err(|_| watch.failed.store(true, Relaxed))?;
            }
        }
        Ok(tally)
    }

    pub fn start_group<'g>(
        &'g self,
        number: u64,
        Bindings { surfaces, images, bus }: &'g Bindings<'g>,
        slm: &'g [AtomicU64],
        ids: &[u32],
        threads: &mut [Thread],
    ) -> Group<'g> {
        let (walker, device) = (self.walker, self.walker.device);
        let seed = junk::mix(self.control.seed ^ junk::mix(number));
        let ([x, y], [width, height]) = (self.origin, self.extent);
        let id = [x + number % width, y + number / width % height, number / width / height].map(|id| id as u32);
        let barrier_id = seed as u32 & device.barrier_id_mask;
        let slm_index = (device.errata.kernel_sets_slm_index && walker.slm_bytes != 0).then(|| {
            let size = walker.slm_bytes.next_multiple_of(SLM_INDEX_UNIT);
            // Index 0 would hide a kernel that forgets to pass it on.
            (1 + (seed >> 32) as u32 % (MAX_SLM_BYTES / size - 1).max(1)) * size % MAX_SLM_BYTES / SLM_INDEX_UNIT
        });
        (1..=u64::from(walker.slm_bytes.div_ceil(8)))
            .zip(slm)
            .for_each(|(index, cell)| cell.store((seed | 1).wrapping_mul(index), Relaxed));

        // Gen11's barrier id has grown over these two flags.
        let flags =
            (u32::from(walker.barrier_enable) * BARRIER_ENABLE) | (u32::from(walker.slm_bytes != 0) * SLM_ENABLE);
        let shared = barrier_id | flags & !device.barrier_id_mask;
        let r0_3 = walker.sampler_table | walker.scratch.map_or(0, |scratch| u32::from(scratch.size_field));
        for (index, thread) in threads.iter_mut().enumerate() {
            thread.restart(self.masks[index], seed.wrapping_add(index as u64));
            let scratch =
                walker.scratch.map_or(0, |scratch| scratch.offset as u32 + ids[index] * scratch.bytes_per_thread);
            thread.identity = scratch | ids[index];
            let r0 = [slm_index.unwrap_or(0) << 24, id[0], shared, r0_3, 0, thread.identity, id[1], id[2]];
            (0..).step_by(4).zip(r0).for_each(|(offset, dword)| thread.registers.set_dword(offset, dword));
            let payload = &walker.payloads[index];
            thread.registers.0[GRF_BYTES as usize..][..payload.len()].copy_from_slice(payload);
        }
        Group {
            walker,
            code: self.code,
            id,
            surfaces,
            images,
            flat: Target::flat(*bus).bypassing_l3(walker.stateless_bypasses_l3),
            slm: Target::local(*bus, Window::over(slm).first(walker.slm_bytes.into())),
            slm_index,
            barrier: Barrier::new(walker.barrier_enable.then_some(barrier_id), threads.len()),
            order: seed >> 40,
            watcher: bus.watcher,
            observer: self.control.observer,
            scoreboards: if self.control.is_timed { vec![Scoreboard::default(); threads.len()] } else { Vec::new() },
        }
    }
}

pub fn local_memory(bytes: u32) -> Vec<AtomicU64> {
    (0..bytes.div_ceil(8)).map(|_| 0.into()).collect()
}

/// What one host thread has resolved of a walker's state.
pub struct Bindings<'a> {
    surfaces: Surfaces<'a>,
    images: Images<'a>,
    bus: Bus<'a>,
}

impl<'a> Bindings<'a> {
    pub fn new(walker: &'a Walker<'a>, memory: &'a AddressSpace, watcher: Option<&'a Watcher<'a>>) -> Self {
        let bus = Bus { memory, watcher };
        Self { surfaces: Surfaces::new(walker, bus), images: Images::new(walker.images, bus), bus }
    }
}

/// What some groups of a walker have executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Its cycles mean nothing.
    pub stats: Stats,
    pub load: Load,
}

/// What stops a group from outside.
pub struct Watch<'a> {
    control: &'a Control<'a>,
    failed: AtomicBool,
}

impl<'a> Watch<'a> {
    pub fn new(control: &'a Control<'a>) -> Self {
        Self { control, failed: false.into() }
    }

    /// Whether work may go on after so many cycles of a thread, and of its walker.
    #[inline]
    pub fn permits(&self, thread: u64, walker: u64) -> Result<(), Stop> {
        if self.failed.load(Relaxed) || self.control.cancel.is_some_and(|cancel| cancel.load(Relaxed)) {
            return Err(Stop::Cancelled);
        }
        let is_over = |it: Budget| (thread > it.thread || walker > it.walker) && Instant::now() >= it.earliest;
        if self.control.budget.is_some_and(is_over) { Err(Stop::OverBudget) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thread_ids_are_distinct_and_fit_scratch_and_r0() {
        for device in Device::all() {
            let ids = hardware_thread_ids(device);
            assert!(ids.is_sorted_by(|a, b| a > b), "{device:?}");
            assert!(ids[0] < device.thread_ids() && ids[0] <= device.thread_id_mask, "{device:?}");
        }
        assert_eq!(hardware_thread_ids("hsw".parse().unwrap())[0], 254);
    }
}
