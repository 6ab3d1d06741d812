//! The state that every batch sets before its first walker. None is assumed, since a reset or a new context has none.

use super::batch::{Batch, Heap};
use cruller_isa as isa;
use cruller_isa::commands::registers::{self, L3Control, L3Control2, L3Control3, L3Credits};
use cruller_isa::commands::{
    CcStatePointers, Layout, MediaVfeState, MiLoadRegisterImm, PipelineSelect, StateBaseAddress,
};
use cruller_isa::device::{Generation, Platform};

pub fn emit(batch: &mut Batch) {
    select_gpgpu_pipeline(batch);
    partition_l3(batch);
    set_base_addresses(batch, mocs(batch.hardware));
}

/// Caching in L3, and beyond it write-back where there is a shared cache and otherwise as the page tables say, which is
/// what makes a snooped buffer snoop (Mesa `isl.c`; Linux `intel_mocs.c` for the table that Gen9 and later index).
pub fn mocs(hardware: isa::Device) -> u32 {
    match (hardware.generation, hardware.has_llc) {
        (Generation::Gen8, true) => 0x78,
        (Generation::Gen9 | Generation::Gen11, true) => 2 << 1,
        _ => page_table_mocs(hardware),
    }
}

/// Memory with a dma-buf takes this everywhere, since the kernel makes what is on a display uncached.
pub fn page_table_mocs(hardware: isa::Device) -> u32 {
    match hardware.generation {
        Generation::Gen7 | Generation::Gen75 => 1,
        Generation::Gen8 => 0x18,
        Generation::Gen9 | Generation::Gen11 => 1 << 1,
    }
}

/// L3 writes whole lines back, and the kernel keeps it from being coherent with the CPU (WaForceEnableNonCoherent in Linux
/// `intel_workarounds.c`). So memory whose lines the CPU may write meanwhile stays out of it, as in compute-runtime
/// `buffer.cpp`.
pub fn mocs_without_l3(hardware: isa::Device) -> u32 {
    if hardware.generation == Generation::Gen8 { 0x70 } else { 0 }
}

/// The flushes and the colour-state command are the manual's, as quoted in Mesa `crocus_state.c`.
fn select_gpgpu_pipeline(batch: &mut Batch) {
    if matches!(batch.generation(), Generation::Gen8 | Generation::Gen9) {
        batch.emit(CcStatePointers::default());
    }
    batch.stall_and_flush_all();
    batch.invalidate_read_caches(true);
    batch.emit(PipelineSelect { pipeline: PipelineSelect::GPGPU, mask_bits: 3, ..Default::default() });
    if batch.hardware.errata.front_end_state_after_select {
        batch.emit(MediaVfeState { urb_entries: 1, ..Default::default() });
    }
    if batch.hardware.errata.select_barrier_mode {
        load_register(batch, registers::SLICE_COMMON_ECO_CHICKEN1, 1 << 23);
    }
}

/// Local memory always has its share: switching it on and off hung Broadwell (Beignet `intel_gpgpu.c`). The partitions
/// are validated ones from Mesa `intel_l3_config.c`, and the flushes around the change are from `crocus_state.c`.
fn partition_l3(batch: &mut Batch) {
    batch.stall_and_flush_data();
    batch.invalidate_read_caches(true);
    batch.stall_and_flush_data();
    let generation = batch.generation();
    if generation >= Generation::Gen8 {
        // The bits that only Gen11 has are set as in compute-runtime `gen11/reg_configs.h`.
        let (urb, shared) = if batch.hardware.has_separate_slm { (32, 64) } else { (16, 48) };
        let partition = L3Control {
            slm: true,
            urb,
            shared,
            error_detection_behavior: true,
            use_full_ways: true,
            ..Default::default()
        };
        let extra = if generation < Generation::Gen11 { L3Control::GPGPU_BITS } else { 0 };
        return load_register(batch, L3Control::REGISTER, partition.to_dwords(generation)[0] | extra);
    }

    // The credits are genxml's defaults. Bay Trail's URB always has 32 ways, which its register does not count.
    let (general, high_priority, urb) = match batch.hardware.platform() {
        Platform::Byt => (0xd, 3, 0),
        Platform::Hsw => (0xc, 4, 16),
        _ => (7, 3, 16),
    };
    let credits = L3Credits { general, high_priority, ..Default::default() };
    let partition =
        L3Control2 { slm: true, urb, urb_low_bandwidth: urb > 0, read_only: 16, data_cache: 16, ..Default::default() };
    load_register(batch, L3Credits::REGISTER, credits.to_dwords(generation)[0]);
    load_register(batch, L3Control2::REGISTER, partition.to_dwords(generation)[0]);
    load_register(batch, L3Control3::REGISTER, 0);
    if generation == Generation::Gen75 {
        // The kernel turns atomics in L3 off, in case the data cache has no share (Linux `intel_workarounds.c`).
        load_register(batch, registers::HSW_SCRATCH1, 0);
        load_register(batch, registers::HSW_ROW_CHICKEN3, 1 << 22);
    }
}

/// General, indirect and instruction addresses count from 0 and have no limit. On Gen8, a general size of 0 would put
/// local memory and A64 accesses out of bounds (Broadwell PRM vol. 15).
pub fn set_base_addresses(batch: &mut Batch, stateless_mocs: u32) {
    const NO_BOUND: u64 = 0xffff_f000;
    let mocs = mocs(batch.hardware);
    let (surface, dynamic) = (batch.heap_address(Heap::Surface), batch.heap_address(Heap::Dynamic));
    let bases = StateBaseAddress {
        stateless_mocs,
        general_modify: true,
        general_mocs: mocs,
        general_bound_modify: true,
        general_pages_modify: true,
        general_pages: StateBaseAddress::MAX_PAGES,
        surface_modify: true,
        surface_mocs: mocs,
        surface_base: surface.value,
        dynamic_modify: true,
        dynamic_mocs: mocs,
        dynamic_base: dynamic.value,
        // Here a bound of 0 does not mean none, whatever the manual says (Mesa `crocus_state.c`).
        dynamic_bound_modify: true,
        dynamic_bound: NO_BOUND,
        dynamic_pages_modify: true,
        dynamic_pages: (Heap::Dynamic.bytes() as u64 / cruller_drm::PAGE_SIZE) as u32,
        indirect_modify: true,
        indirect_mocs: mocs,
        indirect_bound_modify: true,
        indirect_pages_modify: true,
        indirect_pages: StateBaseAddress::MAX_PAGES,
        instruction_modify: true,
        instruction_mocs: mocs,
        instruction_bound_modify: true,
        instruction_pages_modify: true,
        instruction_pages: StateBaseAddress::MAX_PAGES,
        ..Default::default()
    };
    batch.stall_and_flush_all();
    let addresses = [(StateBaseAddress::surface_base(), surface), (StateBaseAddress::dynamic_base(), dynamic)];
    batch.pack(Heap::Commands, 4, &bases, &addresses);
    batch.stall_and_flush_data();
    batch.invalidate_read_caches(true);
}

fn load_register(batch: &mut Batch, register: u32, data: u32) {
    batch.emit(MiLoadRegisterImm { register, data });
}
