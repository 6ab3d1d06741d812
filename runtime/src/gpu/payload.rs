//! The CURBE data of a launch: the arguments and sizes that all threads share, and each thread's local ids.

use crate::Launch;
use crate::launch::BoundArg;
use crate::ndrange::Walk;
use cruller_abi::{self as abi, Half, LaunchValue, Payload, Surface};
use cruller_isa::{self as isa, inst::GRF_BYTES};
use std::sync::Arc;

const GRF_DWORDS: usize = GRF_BYTES as usize / 4;
/// The CURBE's storage, and the most that one thread reads for itself (Ivy Bridge PRM vol. 2 part 2, MEDIA_VFE_STATE
/// and INTERFACE_DESCRIPTOR_DATA).
const MAX_CURBE_GRFS: u32 = 2016;
const MAX_PER_THREAD_GRFS: u32 = 63;

/// How a kernel's payload is divided on one device, in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CurbeShape {
    pub cross_thread: u32,
    pub per_thread: u32,
}

impl CurbeShape {
    pub fn of(hardware: isa::Device, kernel: &abi::Kernel) -> Self {
        let (shared, ids) = (kernel.payload.cross_thread_grfs, kernel.payload.per_thread_grfs(kernel.simd));
        let (cross_thread, per_thread) = if hardware.has_cross_thread_data { (shared, ids) } else { (0, shared + ids) };
        // Intel's driver never gives a thread nothing of its own (compute-runtime `local_id_gen.h`), so nor do we.
        Self { cross_thread, per_thread: per_thread.max(1) }
    }

    /// The length is a multiple of 64 bytes (Mesa `crocus_state.c`).
    pub fn grfs(self, threads: u32) -> u32 {
        (self.cross_thread + self.per_thread * threads).next_multiple_of(2)
    }

    pub fn bytes(self, threads: u32) -> u32 {
        self.grfs(threads) * GRF_BYTES
    }

    pub fn max_threads(self) -> u32 {
        MAX_CURBE_GRFS.saturating_sub(self.cross_thread) / self.per_thread
    }

    pub fn thread_bytes_and_limit(self) -> (u64, u64) {
        ((self.per_thread * GRF_BYTES).into(), (MAX_PER_THREAD_GRFS * GRF_BYTES).into())
    }
}

/// Appends `shape.grfs(threads)` registers.
pub fn append_curbe(launch: &Launch, walk: &Walk, shape: CurbeShape, out: &mut Vec<u32>) {
    let kernel = launch.kernel();
    let threads = walk.group_items().div_ceil(kernel.simd);
    let mut shared = vec![0; kernel.payload.cross_thread_grfs as usize * GRF_DWORDS];
    for field in &kernel.payload.fields {
        shared[field.offset as usize / 4] = value_of(launch, walk, field.value);
    }
    let start = out.len();
    out.resize(start + shape.grfs(threads) as usize * GRF_DWORDS, 0);
    let (cross_thread, blocks) = out[start..].split_at_mut(shape.cross_thread as usize * GRF_DWORDS);
    let (once, repeated) = shared.split_at(cross_thread.len());
    cross_thread.copy_from_slice(once);

    let lanes_per_id = Payload::grfs_per_local_id(kernel.simd) as usize * GRF_DWORDS * 2;
    let mut ids = local_ids(walk.local);
    for block in blocks.chunks_exact_mut(shape.per_thread as usize * GRF_DWORDS).take(threads as usize) {
        let (own_copy, own_ids) = block.split_at_mut(repeated.len());
        own_copy.copy_from_slice(repeated);
        let words: &mut [u16] = bytemuck::cast_slice_mut(own_ids);
        for (lane, id) in (0..kernel.simd as usize).zip(&mut ids) {
            for (row, &dimension) in kernel.payload.local_ids.iter().enumerate() {
                words[row * lanes_per_id + lane] = id[usize::from(dimension)];
            }
        }
    }
}

/// A group's work-items in the order of their lanes.
fn local_ids(size: [u32; 3]) -> impl Iterator<Item = [u16; 3]> {
    let [width, height, depth] = size.map(|size| size as u16);
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn value_of(launch: &Launch, walk: &Walk, value: LaunchValue) -> u32 {
    let half_of = |value: u64, half| if half == Half::Low { value as u32 } else { (value >> 32) as u32 };
    let range = &launch.range;
    match value {
        LaunchValue::ArgDword { arg, dword } => {
            let BoundArg::Value(bytes) = &launch.args[usize::from(arg)] else { panic!("argument {arg} has no bytes") };
            let byte = |index| bytes.get(usize::from(dword) * 4 + index).copied().unwrap_or(0);
            u32::from_le_bytes(std::array::from_fn(byte))
        }
        LaunchValue::NarrowArgs(dword) => {
            let own = |arg| value_of(launch, walk, LaunchValue::ArgDword { arg, dword: 0 });
            launch.kernel().signature.narrow_dword(dword, own)
        }
        LaunchValue::Pointer { surface, half } => half_of(pointer_to(launch, surface), half),
        LaunchValue::LocalArgOffset { arg } => {
            let BoundArg::Local { offset, .. } = launch.args[usize::from(arg)] else {
                panic!("argument {arg} is not local")
            };
            offset
        }
        LaunchValue::Image { arg, property } => {
            launch.image(arg).expect("the argument is an image").0.property(property)
        }
        LaunchValue::GlobalOffset(axis, half) => half_of(range.offset[usize::from(axis)], half),
        LaunchValue::GlobalSize(axis) => range.global[usize::from(axis)],
        LaunchValue::LocalSize(axis) => walk.local[usize::from(axis)],
        LaunchValue::EnqueuedLocalSize(axis) => range.local[usize::from(axis)],
        LaunchValue::FirstGroup(axis) => walk.first_group[usize::from(axis)],
        LaunchValue::GroupCount(axis) => range.groups()[usize::from(axis)],
        LaunchValue::WorkDim => range.dimensions,
    }
}

fn pointer_to(launch: &Launch, surface: Surface) -> u64 {
    let signature = &launch.kernel().signature;
    match surface {
        Surface::ProgramData => {
            launch.executable.data.as_ref().map_or(0, |data| data.pointer(0, signature.slot(surface)))
        }
        Surface::Printf => launch.printout.as_ref().map_or(0, |it| it.buffer.pointer(0, signature.slot(surface))),
        Surface::Private => u64::from(abi::pointer::PRIVATE_TAG) << 32,
        Surface::Arg(arg) if let BoundArg::Address(address) = launch.args[usize::from(arg)] => address,
        Surface::Arg(arg) => launch.buffer(arg).map_or(0, |buffer| {
            let is_same = |other: &u16| launch.buffer(*other).is_some_and(|other| Arc::ptr_eq(other, buffer));
            let first = signature.buffer_args().find(is_same).unwrap_or(arg);
            buffer.allocation.pointer(buffer.offset, signature.slot(Surface::Arg(first)))
        }),
    }
}
