//! Encodes launches into a batch: surfaces, payload, descriptor and walker, with a stall only where memory demands one.

use super::batch::{Batch, Heap};
use super::payload::{CurbeShape, append_curbe};
use super::{Allocation, Grain, preamble, samplers};
use crate::ndrange::Walk;
use crate::{Device, Image, Launch};
use cruller_abi::{ImageAccess, Surface, Untraced};
use cruller_isa::commands::registers::{L3SQCREG4, READ_ONLY_PERFORMANCE_DISABLE};
use cruller_isa::commands::{
    GpgpuWalker, InterfaceDescriptor, Layout, MediaCurbeLoad, MediaInterfaceDescriptorLoad, MediaStateFlush,
    MediaVfeState, MiMath, SurfaceState,
};
use cruller_isa::device::Generation;
use std::collections::HashMap;
use std::sync::Arc;

/// Enough for surface states, binding tables, descriptors and CURBE data on every generation (genxml).
const STATE_ALIGNMENT: usize = 64;
/// More than the commands of one launch, its timestamps and the end of the batch take together.
const COMMAND_BYTES_PER_LAUNCH: usize = 1024;
/// Most launches fit this many registers of CURBE, which spares them the stall of a new MEDIA_VFE_STATE.
const USUAL_CURBE_GRFS: u32 = 256;

/// A batch, and what the commands in it have set up and left running.
pub struct Encoder {
    pub batch: Batch,
    max_threads: u32,
    max_listed_bytes: u64,
    null_surface: u32,
    sampler_table: Option<u32>,
    curbe_allocation: u32,
    /// Whether accesses by address do, and with them all others to buffers, which may be to the same bytes.
    bypasses_l3: bool,
    running: Running,
}

/// What the walkers since the last stall may still be using.
#[derive(Default)]
struct Running {
    /// By buffer handle: whether it is written.
    buffers: HashMap<u32, bool>,
    /// Walkers may share private memory, since thread ids are unique, but only if they divide it alike.
    private_stride: Option<u32>,
}

/// The memory behind one slot of the binding table.
struct Bound<'a> {
    slot: u8,
    allocation: &'a Arc<Allocation>,
    offset: usize,
    bytes: u64,
    written: bool,
    is_private: bool,
    counts_dwords: bool,
    image: Option<(&'a Image, ImageAccess)>,
}

impl Encoder {
    pub fn new(device: &Device, mut batch: Batch) -> Self {
        preamble::emit(&mut batch);
        let null_surface = batch.pack(Heap::Surface, STATE_ALIGNMENT, &null_surface(&batch), &[]);
        let max_threads = device.hardware_threads();
        let max_listed_bytes = device.limits.global_memory_bytes;
        Self {
            batch,
            max_threads,
            max_listed_bytes,
            null_surface,
            sampler_table: None,
            curbe_allocation: 0,
            bypasses_l3: false,
            running: Running::default(),
        }
    }

    /// Whether a command fits, with this launch if it has one.
    pub fn has_room_for(&self, launch: Option<&Launch>) -> bool {
        let state_fits = |launch: &Launch| {
            let surface_bytes = (launch.kernel().bindings.len() + 2) * STATE_ALIGNMENT + table_entries(launch) * 4;
            let curbe_bytes = CurbeShape::of(self.batch.hardware, launch.kernel()).bytes(launch.threads_per_group());
            // Temporary buffers that an application has released already can add up to more than the device has.
            let buffers = launch.kernel().signature.surface_args().filter_map(|arg| launch.buffer(arg));
            let buffers = buffers.chain(&launch.reachable);
            let unlisted = buffers.map(|buffer| &buffer.allocation).filter(|allocation| !self.batch.lists(allocation));
            let new_bytes = unlisted.map(|allocation| allocation.buffer.size()).sum::<u64>() + launch.private_bytes;
            self.batch.listed_bytes() + new_bytes <= self.max_listed_bytes
                && surface_bytes <= self.batch.free_bytes(Heap::Surface)
                && curbe_bytes as usize + 2 * STATE_ALIGNMENT + samplers::TABLE_BYTES
                    <= self.batch.free_bytes(Heap::Dynamic)
        };
        COMMAND_BYTES_PER_LAUNCH <= self.batch.free_bytes(Heap::Commands) && launch.is_none_or(state_fits)
    }

    /// `private` holds at least the launch's private bytes.
    pub fn launch(&mut self, launch: &Launch, walk: &Walk, private: Option<&Arc<Allocation>>) {
        let (hardware, kernel) = (self.batch.hardware, launch.kernel());
        let threads = walk.group_items().div_ceil(kernel.simd);
        let bound = bound_surfaces(launch, private);
        let reachable = launch.reachable.iter().map(|buffer| (&buffer.allocation, kernel.untraced == Untraced::Writes));
        let used = bound.iter().filter(|bound| !bound.is_private).map(|bound| (bound.allocation, bound.written));
        self.stall_on_hazard(used.chain(reachable.clone()), kernel.private_bytes_per_thread);
        reachable.for_each(|(allocation, written)| _ = self.batch.address(allocation, 0, written));
        self.bypass_l3(launch.reachable.iter().any(|buffer| buffer.allocation.grain() == Some(Grain::Byte)));
        let binding_table = self.binding_table(&bound, table_entries(launch));

        let sampler_state = match bound.iter().any(|bound| bound.image.is_some()) {
            true => *self.sampler_table.get_or_insert_with(|| samplers::append_table(&mut self.batch)),
            false => 0,
        };

        let shape = CurbeShape::of(hardware, kernel);
        self.allocate_curbe(shape.grfs(threads));
        let (start, heap) = self.batch.append(Heap::Dynamic, STATE_ALIGNMENT);
        append_curbe(launch, walk, shape, heap);
        self.batch.emit(MediaCurbeLoad { length: shape.bytes(threads), start });

        // The zeros select IEEE arithmetic, rounding to nearest even and flushed denormals, and prefetch no state.
        let code =
            self.batch.address(&launch.executable.code, launch.executable.code_offsets[launch.kernel_index], false);
        let descriptor = InterfaceDescriptor {
            kernel_start: code.value,
            binding_table,
            sampler_state,
            per_thread_registers: shape.per_thread,
            cross_thread_registers: shape.cross_thread,
            threads_per_group: threads,
            slm_size: hardware.slm_encoding.encode(launch.local_bytes).expect("a launch's local memory fits"),
            barrier: kernel.uses_barrier,
            ..Default::default()
        };
        let addresses = [(InterfaceDescriptor::kernel_start(), code)];
        let start = self.batch.pack(Heap::Dynamic, STATE_ALIGNMENT, &descriptor, &addresses);
        let length = InterfaceDescriptor::dwords(hardware.generation) as u32 * 4;
        self.batch.emit(MediaInterfaceDescriptorLoad { length, start });

        let needs_l3_mode = kernel.fences_images && hardware.errata.image_fence_needs_l3_mode;
        if needs_l3_mode {
            self.set_l3_for_image_fences(true);
        }
        let lanes_of_last_thread = walk.group_items() - (threads - 1) * kernel.simd;
        let [x, y, z] = &walk.ids;
        self.batch.notes.extend(super::notes::of_walker(launch, walk));
        self.batch.emit(GpgpuWalker {
            simd_size: (kernel.simd / 8).ilog2(),
            thread_width_max: threads - 1,
            start_x: x.start,
            end_x: x.end,
            start_y: y.start,
            end_y: y.end,
            start_z: z.start,
            end_z: z.end,
            right_mask: u32::MAX >> (32 - lanes_of_last_thread),
            bottom_mask: u32::MAX,
            ..Default::default()
        });
        // One may not complete (Skylake PRM vol. 16, 0240).
        self.batch.emit(MediaStateFlush::default());
        self.batch.emit(MediaStateFlush::default());
        if needs_l3_mode {
            self.batch.stall_and_flush_data();
            self.set_l3_for_image_fences(false);
        }
    }

    fn bypass_l3(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.bypasses_l3, is_on) != is_on {
            let mocs = if is_on { preamble::mocs_without_l3 } else { preamble::mocs }(self.batch.hardware);
            preamble::set_base_addresses(&mut self.batch, mocs);
        }
    }

    fn mocs_of(&self, bound: &Bound) -> u32 {
        let is_buffer = !bound.is_private && bound.image.is_none();
        let mocs = match bound.allocation {
            it if it.grain() == Some(Grain::Byte) || self.bypasses_l3 && is_buffer => preamble::mocs_without_l3,
            it if it.is_shared() => preamble::page_table_mocs,
            _ => preamble::mocs,
        };
        mocs(self.batch.hardware)
    }

    fn set_l3_for_image_fences(&mut self, is_on: bool) {
        let generation = self.batch.generation();
        let (_, commands) = self.batch.append(Heap::Commands, 4);
        MiMath::change_bits(generation, L3SQCREG4, READ_ONLY_PERFORMANCE_DISABLE, is_on, commands);
    }

    /// Walkers overlap unless told to wait. Ordering that no memory shows cannot be observed, since events end with
    /// their batch. `used` has each allocation, and whether it is written.
    fn stall_on_hazard<'a>(
        &mut self,
        used: impl Iterator<Item = (&'a Arc<Allocation>, bool)> + Clone,
        private_stride: u32,
    ) {
        let used = used.map(|(allocation, writes)| (allocation.buffer.handle(), writes));
        let conflicts = |(handle, writes)| self.running.buffers.get(&handle).is_some_and(|&written| written || writes);
        let private_stride = (private_stride > 0).then_some(private_stride);
        let strides_differ = private_stride.zip(self.running.private_stride).is_some_and(|(new, old)| new != old);
        if strides_differ || used.clone().any(conflicts) {
            self.batch.stall_and_flush_data();
            self.batch.invalidate_read_caches(false);
            self.running.buffers.clear();
            self.running.private_stride = None;
        }
        for (handle, writes) in used {
            *self.running.buffers.entry(handle).or_default() |= writes;
        }
        self.running.private_stride = private_stride.or(self.running.private_stride);
    }

    fn binding_table(&mut self, bound: &[Bound], entries: usize) -> u32 {
        let hardware = self.batch.hardware;
        let generation = hardware.generation;
        let mut table = vec![self.null_surface; entries];
        for bound in bound {
            let address = self.batch.address(bound.allocation, bound.offset, bound.written);
            let mocs = self.mocs_of(bound);
            // A raw surface is whole dwords. The bytes that this adds lie within the buffer's last cache line.
            let raw = || SurfaceState::raw_buffer(generation, address.value, bound.bytes.next_multiple_of(4), mocs);
            let typed = |(image, access): (&Image, _)| {
                image.surface_state(hardware, access, bound.counts_dwords, address.value, mocs)
            };
            let state = bound.image.and_then(typed).unwrap_or_else(raw);
            let addresses = [(SurfaceState::address(), address)];
            table[usize::from(bound.slot)] = self.batch.pack(Heap::Surface, STATE_ALIGNMENT, &state, &addresses);
        }
        let (offset, heap) = self.batch.append(Heap::Surface, STATE_ALIGNMENT);
        heap.extend(table);
        offset
    }

    /// The values are those of Mesa `crocus_state.c`; Gen9 wants every flush (compute-runtime `preamble_gen9.cpp`).
    fn allocate_curbe(&mut self, grfs: u32) {
        if grfs <= self.curbe_allocation {
            return;
        }
        self.curbe_allocation = grfs.max(USUAL_CURBE_GRFS);
        let urb = if self.batch.generation() >= Generation::Gen8 { 2 } else { 0 };
        self.batch.stall_and_flush_all();
        self.batch.emit(MediaVfeState {
            gpgpu_mode: true,
            bypass_gateway_control: true,
            reset_gateway_timer: true,
            max_threads_minus_one: self.max_threads - 1,
            urb_entries: urb,
            urb_entry_allocation: urb,
            curbe_allocation: self.curbe_allocation,
            ..Default::default()
        });
    }
}

fn table_entries(launch: &Launch) -> usize {
    let signature = &launch.kernel().signature;
    usize::from(signature.slot(Surface::Printf)) + 1 + signature.surface_args().count()
}

/// The kernel's bindings, less those of null buffers.
fn bound_surfaces<'a>(launch: &'a Launch, private: Option<&'a Arc<Allocation>>) -> Vec<Bound<'a>> {
    let resolve = |binding: &cruller_abi::Binding| {
        let (allocation, offset, bytes) = match binding.surface {
            Surface::ProgramData => (launch.executable.data.as_ref()?, 0, launch.executable.data_bytes() as u64),
            Surface::Private => (private?, 0, launch.private_bytes),
            Surface::Printf => launch.printout.as_ref().map(|it| (&it.buffer, 0, it.bytes.into()))?,
            Surface::Arg(arg) => launch.buffer(arg).map(|it| (&it.allocation, it.offset, it.size() as u64))?,
        };
        let is_private = binding.surface == Surface::Private;
        let image = if let Surface::Arg(arg) = binding.surface { launch.image(arg) } else { None };
        let &cruller_abi::Binding { slot, written, counts_dwords, .. } = binding;
        Some(Bound { slot, allocation, offset, bytes, written, is_private, counts_dwords, image })
    };
    launch.kernel().bindings.iter().filter_map(resolve).collect()
}

/// Y-tiled and `R32_UINT`, since Ivy Bridge hung on another format (Mesa `isl_surface_state.c`).
fn null_surface(batch: &Batch) -> SurfaceState {
    const R32_UINT: u32 = 215;
    SurfaceState {
        surface_type: SurfaceState::TYPE_NULL,
        format: R32_UINT,
        tile_mode: 3,
        tiled: true,
        tile_walk_y: true,
        vertical_alignment: 1,
        horizontal_alignment: u32::from(batch.generation() >= Generation::Gen8),
        mocs: preamble::mocs(batch.hardware),
        ..Default::default()
    }
}
