//! A compiled kernel, and what the runtime must set up to launch it.

use crate::{ImageAccess, ImageProperty, ImageType};
use serde::{Deserialize, Serialize};

/// The compiler picks a width at which a kernel can run groups this large, or of its required size.
pub const GROUP_ITEMS: u32 = 256;

/// The SIMD widths. A sub-group is the lanes of one thread.
pub const SUB_GROUP_SIZES: [u8; 3] = [8, 16, 32];

/// A kernel as its source declares it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    /// The other spelling of a C++ kernel's name: mangled if `name` is not, and otherwise as in the source.
    pub alias: Option<String>,
    pub args: Vec<Arg>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u8>,
    /// The SIMD width that the kernel's code counts on, if it has asked for one or about it.
    pub sub_group_size: Option<u8>,
    /// Whether the last group of a dimension may be smaller than the others.
    pub allows_partial_groups: bool,
    /// Its limit on a group, in place of [`GROUP_ITEMS`]. Only CUDA kernels have one.
    pub most_group_items: Option<u32>,
    /// Whether it writes the records of [`crate::printf`].
    pub prints: bool,
    /// Whether it writes the reports of [`crate::assert`].
    pub asserts: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arg {
    pub kind: ArgKind,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// A scalar, vector or struct passed by value.
    Value {
        size: u32,
    },
    Global,
    Constant,
    /// Local memory whose size the application sets.
    Local {
        align: u32,
    },
    Image(ImageType, ImageAccess),
    /// Passed like a global pointer to [its memory](crate::pipe).
    Pipe(ImageAccess),
    /// Passed like a `uint` of [`crate::Sampler::bits`].
    Sampler,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub signature: Signature,
    /// Machine code with no padding; the entry point is its first byte.
    pub code: Vec<u8>,
    /// Lanes per thread: 8, 16 or 32.
    pub simd: u32,
    pub payload: Payload,
    /// The binding table. Slots that are not listed hold a null surface.
    pub bindings: Vec<Binding>,
    pub untraced: Untraced,
    /// Local memory that the kernel declares, from offset 0. Local arguments are placed after it.
    pub local_bytes: u32,
    /// Private arrays and spills of all lanes of one thread. A thread's part of [`Surface::Private`] starts at this
    /// size times its hardware thread id, the low bits of r0.5.
    pub private_bytes_per_thread: u32,
    pub uses_barrier: bool,
    /// Its code then says nothing about how long a work-item takes.
    pub has_loops: bool,
    /// It has a fence after which it reads its own writes to an image.
    pub fences_images: bool,
    pub stats: KernelStats,
    /// Under [`crate::DebugFlags::notes`].
    pub notes: Option<Box<cruller_notes::KernelNotes>>,
}

/// What a kernel does through pointers that were not traced to a surface, and that may so lead to any global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Untraced {
    Nothing,
    Reads,
    Writes,
}

/// Static counts for `cruller compile --stats`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelStats {
    pub instructions: u32,
    pub sends: u32,
    /// Bytes of spill slots per thread.
    pub spill_bytes: u32,
    /// Moves that the register allocator inserted.
    pub moves: u32,
}

/// The registers that a thread starts with, delivered as CURBE data: r0 from the hardware, then the cross-thread
/// registers, then the per-thread ones. Where the hardware has no cross-thread data, the runtime repeats it per thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    pub cross_thread_grfs: u32,
    pub fields: Vec<PayloadField>,
    /// The dimensions whose local ids follow, in this order. Each is a `u16` per lane, padded to whole registers.
    pub local_ids: Vec<u8>,
}

impl Payload {
    /// Registers that the local ids of one dimension take.
    pub const fn grfs_per_local_id(simd: u32) -> u32 {
        simd.div_ceil(16)
    }

    pub fn per_thread_grfs(&self, simd: u32) -> u32 {
        self.local_ids.len() as u32 * Self::grfs_per_local_id(simd)
    }
}

/// One little-endian dword of the cross-thread data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PayloadField {
    /// Bytes from the start of the cross-thread data.
    pub offset: u32,
    pub value: LaunchValue,
}

/// A dword that is known when a kernel is enqueued. The `u8`s are dimensions; unused ones have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LaunchValue {
    /// A dword of a by-value argument; bytes past the argument's end are zero.
    ArgDword {
        arg: u16,
        dword: u16,
    },
    /// A dword of the arguments that share dwords; see [`Signature::narrow_args`].
    NarrowArgs(u16),
    /// Half of the pointer to the start of a surface (see [`crate::pointer`]); zero for a null buffer.
    Pointer {
        surface: Surface,
        half: Half,
    },
    /// Where a local argument starts in local memory.
    LocalArgOffset {
        arg: u16,
    },
    Image {
        arg: u16,
        property: ImageProperty,
    },
    GlobalOffset(u8, Half),
    /// A global size is below 2^32 in each dimension.
    GlobalSize(u8),
    /// The size of this walker's groups.
    LocalSize(u8),
    /// The size of a whole group.
    EnqueuedLocalSize(u8),
    /// The id of the group that this walker numbers 0. Only partial groups have another than 0.
    FirstGroup(u8),
    GroupCount(u8),
    WorkDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Half {
    Low,
    High,
}

/// Memory that a kernel reaches through the binding table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Surface {
    /// The program-scope variables, [`crate::ProgramData`].
    ProgramData,
    Private,
    /// The buffer of [`crate::printf`] and [`crate::assert`].
    Printf,
    /// A global, constant, pipe or image argument. A buffer's surface is raw, and starts at its first byte.
    Arg(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub slot: u8,
    pub surface: Surface,
    /// False only if the kernel provably never writes this memory.
    pub written: bool,
    /// An image that only media block messages reach. They need its width as a count of dwords.
    pub counts_dwords: bool,
}

impl Signature {
    /// With a number, the name of a kernel that constructs program-scope objects. The loader runs those once, in order.
    pub const CONSTRUCTOR: &str = "constructor.";

    pub fn constructor_number(&self) -> Option<u32> {
        self.name.strip_prefix(Self::CONSTRUCTOR)?.parse().ok()
    }

    /// Spaces do not count in an alias, since there are many ways to write a template's arguments.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias.as_ref().is_some_and(|alias| alias.replace(' ', "") == name.replace(' ', ""))
    }

    /// The binding-table slot of a surface. Slot 0 stays null, so that a null pointer names no memory.
    pub fn slot(&self, surface: Surface) -> u8 {
        match surface {
            Surface::ProgramData => crate::pointer::PROGRAM_DATA_SLOT,
            Surface::Private => 2,
            Surface::Printf => 3,
            Surface::Arg(arg) => 4 + self.surface_args().take_while(|&earlier| earlier < arg).count() as u8,
        }
    }

    /// The indices of the global, constant and pipe arguments.
    pub fn buffer_args(&self) -> impl Iterator<Item = u16> + '_ {
        self.args_where(|kind| matches!(kind, ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_)))
    }

    /// Each by-value argument of one or two bytes, with its offset in a block of them all. With a dword each, 1 KiB of
    /// them would fill the registers.
    pub fn narrow_args(&self) -> impl Iterator<Item = (u16, u32)> + '_ {
        let mut end = 0u32;
        (0..).zip(&self.args).filter_map(move |(index, arg)| {
            let ArgKind::Value { size: size @ (1 | 2) } = arg.kind else { return None };
            end = end.next_multiple_of(size) + size;
            Some((index, end - size))
        })
    }

    /// The value of [`LaunchValue::NarrowArgs`], given the value of each argument.
    pub fn narrow_dword(&self, dword: u16, value_of: impl Fn(u16) -> u32) -> u32 {
        let inside = self.narrow_args().filter(|&(_, offset)| offset / 4 == u32::from(dword));
        inside.fold(0, |bits, (arg, offset)| bits | value_of(arg) << (offset % 4 * 8))
    }

    pub fn image_args(&self) -> impl Iterator<Item = u16> + '_ {
        self.args_where(|kind| matches!(kind, ArgKind::Image(..)))
    }

    /// The buffers and the images, each of which has a slot.
    pub fn surface_args(&self) -> impl Iterator<Item = u16> + '_ {
        self.args_where(|kind| {
            matches!(kind, ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_) | ArgKind::Image(..))
        })
    }

    fn args_where(&self, holds: fn(ArgKind) -> bool) -> impl Iterator<Item = u16> + '_ {
        (0..).zip(&self.args).filter(move |(_, arg)| holds(arg.kind)).map(|(index, _)| index)
    }
}
