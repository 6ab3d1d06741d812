//! What the command streamer hands to the EUs, and what comes back.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use cruller_isa::Device;
use cruller_isa::commands::{AddressMode, Filter};
use cruller_isa::image::ImageLayout;

use super::observe::Observer;
use super::strict::Freshness;

/// One GPGPU_WALKER with the state it runs under, as plain data.
pub struct Walker<'a> {
    pub device: Device,
    /// GPU address of the first instruction.
    pub kernel_address: u64,
    /// Instruction Base Address, from which `ip` and return addresses count.
    pub instruction_base: u64,
    /// Lanes in a thread: 8, 16 or 32.
    pub simd: u32,
    /// Id of the first group.
    pub group_start: [u32; 3],
    /// One past the last group id in each dimension.
    pub group_end: [u32; 3],
    /// Threads in a group along width, height and depth: each counter maximum plus one.
    pub thread_shape: [u32; 3],
    /// Dispatch mask of the last thread of each row.
    pub right_mask: u32,
    /// Dispatch mask of the threads of the last row.
    pub bottom_mask: u32,
    /// For each thread of a group, the bytes delivered from r1 onwards, in whole registers.
    pub payloads: Vec<Vec<u8>>,
    /// Shared local memory of one group, in bytes.
    pub slm_bytes: u32,
    /// Whether L3 is partitioned for shared local memory. Without that, an access to it is a fault.
    pub slm_configured: bool,
    pub barrier_enable: bool,
    pub scratch: Option<Scratch>,
    /// The descriptor's Denorm Mode, which lets `cr0` decide about single-precision denormals.
    pub retain_denormals: bool,
    /// The descriptor's Floating Point Mode. Only IEEE (false) is modelled.
    pub alternate_float_mode: bool,
    /// General State Base Address, from which scratch and 32-bit stateless addresses count.
    pub general_state_base: u64,
    /// Bytes that may be reached from `general_state_base`.
    pub general_state_size: u64,
    /// What the MOCS of stateless accesses says.
    pub stateless_bypasses_l3: bool,
    /// Decodes a binding table entry, or says why it cannot be used. Called on an entry's first use by a host thread.
    pub binding_table: &'a (dyn Fn(u8) -> Result<Surface, String> + Sync),
    pub images: &'a dyn ImageState,
    /// The descriptor's Sampler State Pointer.
    pub sampler_table: u32,
    /// Enforces the rules that some shipping driver ignores, too.
    pub all_rules: bool,
    /// Of the caches when the walker was started. Only the strict mode uses it.
    pub freshness: Freshness,
}

/// The scratch space of MEDIA_VFE_STATE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scratch {
    /// Offset from the general state base, a multiple of 1 KiB.
    pub offset: u64,
    pub bytes_per_thread: u32,
    /// The Per Thread Scratch Space field as programmed, which r0.3 repeats.
    pub size_field: u8,
}

/// A surface state, as far as the data port needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// Reads give zero and writes vanish.
    Null,
    /// `bytes` is the number of entries times the pitch; `raw` says that the format is RAW.
    Buffer { address: u64, bytes: u64, raw: bool, bypasses_l3: bool },
    /// Any other surface type.
    Image,
}

/// Decodes the state of images and samplers, or says why it cannot be used. Each host thread asks on first use.
pub trait ImageState: Sync {
    /// A binding table entry; `None` is a null surface.
    fn image(&self, index: u8, usage: ImageUse) -> Result<Option<Image>, String>;

    /// The sampler state at `offset` from the dynamic state base.
    fn sampler(&self, offset: u32) -> Result<Sampler, String>;

    /// Whether the kernel may flush the sampler's cache.
    fn allow_cache_flush(&self) -> Result<(), String>;
}

/// The kind of message that uses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    Sample,
    TypedRead,
    TypedWrite,
    BlockRead,
    BlockWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub layout: ImageLayout,
    pub address: u64,
    /// The shader channel selects of red, green, blue and alpha.
    pub selects: [u32; 4],
    /// Bit 6 of tiled addresses is swizzled.
    pub swizzled: bool,
}

/// A sampler state. Arrays are for u, v and r.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    pub address: [AddressMode; 3],
    /// The coordinate is rounded to fixed point, and not truncated.
    pub rounds: [bool; 3],
    pub normalized: bool,
    /// The bits of red, green, blue and alpha.
    pub border: [u32; 4],
}

/// How a walker is run and stopped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Control<'a> {
    /// Polled while the kernel runs; once set, the walker ends with [`Stop::Cancelled`].
    pub cancel: Option<&'a AtomicBool>,
    pub budget: Option<Budget>,
    /// Follows each instruction's timing. Otherwise the cycles are a rough figure, for the budget alone.
    pub is_timed: bool,
    /// Varies junk, barrier ids, thread ids and the order of a group's threads.
    pub seed: u64,
    /// Hears of the code that threads have reached, once the walker has ended well.
    pub forms: Option<&'a crate::forms::Forms>,
    /// Sees each instruction. Groups then run one after another.
    pub observer: Option<&'a Mutex<Observer>>,
}

/// Estimated cycles, past which the walker ends with [`Stop::OverBudget`].
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub thread: u64,
    pub walker: u64,
    /// It does not end before this time. A thread that spins on another group burns cycles while the host holds that up.
    pub earliest: Instant,
}

/// What a walker executed, summed over EU threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub threads: u64,
    pub instructions: u64,
    pub sends: u64,
    /// An estimate for the whole walker, for ranking code. It is not hardware time.
    pub cycles: u64,
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.threads += other.threads;
        self.instructions += other.instructions;
        self.sends += other.sends;
        self.cycles += other.cycles;
    }
}

/// Why a walker did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Fault(Box<Fault>),
    #[error("the kernel was cancelled")]
    Cancelled,
    #[error("it runs for longer than the kernel's hang check allows")]
    OverBudget,
}

/// Something that hardware forbids, or that the model does not know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// GPU address of the instruction.
    pub address: u64,
    /// Its distance from the kernel's first instruction, in bytes.
    pub offset: i64,
    /// Its text, or its bytes where it does not decode.
    pub instruction: String,
    pub group: [u32; 3],
    /// The thread's index in its group.
    pub thread: u32,
    /// The lane of the thread, where one is to blame.
    pub lane: Option<u32>,
    pub rule: String,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { address, offset, instruction, group: [x, y, z], thread, lane, rule } = self;
        write!(
            f,
            "{rule}: `{instruction}` at {address:#x} (kernel{offset:+}), group ({x}, {y}, {z}), thread {thread}"
        )?;
        lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}
