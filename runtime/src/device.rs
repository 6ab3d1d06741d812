//! One GPU, real or modelled, and its limits.

use crate::builtins::Builtins;
use crate::gpu::{Clock, Memory, Recorder};
use crate::{Compiler, Error, Result};
use cruller_drm::{Errno, Gpu, i915};
use cruller_isa as isa;
use cruller_isa::image::Tiling;
use cruller_kernel_builtins::texels::{self, Tiles};
use cruller_notes::Journal;
use std::fs::File;
use std::io;
use std::sync::{Arc, OnceLock};

pub struct Device {
    pub hardware: isa::Device,
    pub limits: Limits,
    pub compiler: Arc<Compiler>,
    /// Whether the kernel orders hardware contexts by priority.
    pub has_priorities: bool,
    pub(crate) gpu: Gpu,
    pub(crate) memory: Arc<Memory>,
    pub(crate) clock: Clock,
    pub(crate) builtins: Builtins,
    pub(crate) texel_builtins: Builtins,
    pub(crate) recorder: OnceLock<Recorder>,
    pub(crate) trace: OnceLock<Arc<Journal>>,
    /// For X and for Y.
    tiles: [OnceLock<Option<Tiles>>; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub eus: u32,
    pub slices: u32,
    pub subslices: u32,
    pub max_clock_mhz: u32,
    pub threads_per_group: u32,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub timer_resolution_ns: u32,
}

impl Limits {
    /// The compiler picks a width at which every kernel can have a group this large.
    pub const GROUP_ITEMS: u32 = cruller_abi::GROUP_ITEMS;
    /// The alignment of sub-buffers: the size of `long16`.
    pub const BUFFER_ALIGNMENT: usize = 128;
    pub const CACHE_LINE_BYTES: usize = 64;
}

impl Device {
    pub fn open(gpu: Gpu, compiler: Arc<Compiler>) -> Result<Arc<Self>> {
        let pci_id = gpu.pci_id().map_err(Error::driver("name the GPU"))?;
        let hardware = isa::Device::from_pci_id(pci_id).ok_or(Error::UnknownGpu(pci_id))?;
        if hardware.uses_softpin && !gpu.can_soft_pin().map_err(Error::driver("list its features"))? {
            return Err(Error::NoSoftPinning);
        }
        let address_space_bytes = cruller_drm::Context::new(&gpu)
            .and_then(|context| context.address_space_size())
            .map_err(Error::driver("create a context"))?;
        let ticks_per_second =
            gpu.param(i915::param::CS_TIMESTAMP_FREQUENCY).map_err(Error::driver("give the clock's rate"))? as u32;
        let topology = topology(&gpu, hardware)?;

        // The GPU shares the host's memory, and needs address space for state and private memory too.
        let global_memory_bytes = (crate::host::installed_bytes() / 2).min(address_space_bytes / 4 * 3) & !0xf_ffff;
        let threads_in_smallest_subslice = topology.fewest_eus_in_a_subslice * hardware.topology().threads_per_eu;
        let limits = Limits {
            eus: topology.eus,
            slices: topology.slices,
            subslices: topology.subslices,
            max_clock_mhz: gpu.max_clock_mhz().unwrap_or(hardware.nominal_clock_mhz()),
            threads_per_group: hardware.max_threads_per_group().min(threads_in_smallest_subslice),
            global_memory_bytes,
            // Up to 2 GiB, an offset into a buffer also fits a signed dword.
            max_allocation_bytes: (global_memory_bytes / 2).min(hardware.max_raw_surface).min(1 << 31),
            timer_resolution_ns: 1_000_000_000u32.div_ceil(ticks_per_second.max(1)),
        };
        Ok(Arc::new(Self {
            hardware,
            limits,
            compiler,
            has_priorities: gpu.has_priorities().map_err(Error::driver("list its features"))?,
            memory: Arc::new(Memory::new(gpu.clone(), hardware, address_space_bytes)),
            clock: Clock::new(ticks_per_second),
            builtins: Builtins::new(cruller_kernel_builtins::SOURCE),
            texel_builtins: Builtins::new(texels::SOURCE),
            recorder: OnceLock::new(),
            trace: OnceLock::new(),
            tiles: Default::default(),
            gpu,
        }))
    }

    /// The hardware as programs see it, which may be with emulated doubles.
    pub fn apparent(&self) -> isa::device::Capabilities {
        self.compiler.fp64.apparent(&self.hardware)
    }

    /// Those of the EUs that this part has.
    pub(crate) fn hardware_threads(&self) -> u32 {
        self.limits.eus * self.hardware.topology().threads_per_eu
    }

    pub fn pci_address(&self) -> cruller_drm::PciAddress {
        self.gpu.pci_address()
    }

    /// Records all later submissions for `cruller replay`. A device has one recording at most.
    pub fn record_to(&self, file: File) -> io::Result<()> {
        self.recorder.set(Recorder::new(file, self.hardware.pci_id())?).map_err(|_| io::ErrorKind::AlreadyExists.into())
    }

    /// Writes down the times of all later commands. A device has one trace at most.
    pub fn trace_to(&self, journal: Journal) {
        self.trace.get_or_init(|| Arc::new(journal));
    }

    /// How an image with this tiling lies in memory, if the kernel says.
    pub(crate) fn tiles(&self, tiling: Tiling) -> Option<Tiles> {
        let (known, mode, swizzle, [plain, swizzled]) = match tiling {
            Tiling::Linear => return Some(Tiles::None),
            Tiling::X => (&self.tiles[0], i915::tiling::X, i915::swizzle::SWIZZLE_9_10, [Tiles::X, Tiles::SwizzledX]),
            Tiling::Y => (&self.tiles[1], i915::tiling::Y, i915::swizzle::SWIZZLE_9, [Tiles::Y, Tiles::SwizzledY]),
        };
        *known.get_or_init(|| match self.hardware.may_swizzle_tiles.then(|| self.gpu.swizzle(mode)) {
            None | Some(Ok(i915::swizzle::SWIZZLE_NONE)) => Some(plain),
            Some(answer) => answer.is_ok_and(|answer| answer == swizzle).then_some(swizzled),
        })
    }

    /// Nanoseconds on the clock of events' times, which is the host's.
    pub fn now(&self) -> u64 {
        self.clock.now()
    }
}

fn topology(gpu: &Gpu, hardware: isa::Device) -> Result<cruller_drm::Topology> {
    match gpu.topology() {
        // The kernel does not read the fuses of Ivy Bridge and Bay Trail (Linux `i915_query.c`).
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NODEV) => {
            let whole = hardware.topology();
            Ok(cruller_drm::Topology {
                slices: whole.slices,
                subslices: whole.subslices(),
                eus: whole.eus(),
                fewest_eus_in_a_subslice: whole.eus_per_subslice,
            })
        }
        answer => answer.map_err(Error::driver("count the execution units")),
    }
}
