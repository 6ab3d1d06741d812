//! What differs between platforms. A field's comment names its source; Mesa's files are under `src/intel/`.

use super::Generation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreeSourceForm {
    /// Sources are packed vectors or scalars, and never immediates.
    Align16,
    /// Sources have strides, and src0 or src2 may be a 16-bit immediate.
    Align1,
}

/// How the interface descriptor states a group's local memory (Mesa `brw_compiler.h`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlmEncoding {
    /// 1, 2, 4, 8, 16 stand for 4 to 64 KiB.
    Pages,
    /// 1 to 7 stand for 1 to 64 KiB.
    Log2,
}

impl SlmEncoding {
    /// The field for the smallest allocation that holds `bytes`.
    pub fn encode(self, bytes: u32) -> Option<u32> {
        (0..=16).find(|&field| self.decode(field).is_some_and(|size| size >= bytes))
    }

    pub fn decode(self, field: u32) -> Option<u32> {
        match (self, field) {
            (_, 0) => Some(0),
            (Self::Pages, 1 | 2 | 4 | 8 | 16) => Some(field * 4096),
            (Self::Log2, 1..=7) => Some(512 << field),
            _ => None,
        }
    }
}

/// How MEDIA_VFE_STATE states a thread's scratch space (Mesa `crocus_state.c`, `brw_fs.cpp`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchEncoding {
    /// n stands for n + 1 KiB, up to 12 KiB.
    Linear,
    /// n stands for 2^(n + 1) KiB, up to 2 MiB.
    PowersFrom2K,
    /// n stands for 2^n KiB, up to 2 MiB.
    PowersFrom1K,
}

impl ScratchEncoding {
    /// The field for the smallest allocation that holds `bytes`.
    pub fn encode(self, bytes: u32) -> Option<u32> {
        (0..16).find(|&field| self.decode(field).is_some_and(|size| size >= bytes))
    }

    pub fn decode(self, field: u32) -> Option<u32> {
        match (self, field) {
            (Self::Linear, 0..=11) => Some((field + 1) * 1024),
            (Self::PowersFrom2K, 0..=10) => Some(2048 << field),
            (Self::PowersFrom1K, 0..=11) => Some(1024 << field),
            _ => None,
        }
    }

    pub fn max_bytes(self) -> u32 {
        if self == Self::Linear { 12 << 10 } else { 2 << 20 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub generation: Generation,

    /// Q and UQ operands (Mesa `intel_device_info.c`).
    pub has_int64: bool,
    /// DF operands (same).
    pub has_fp64: bool,
    /// 64-bit immediates in ordinary instructions (Mesa `brw_reg_type.c`).
    pub has_64bit_immediates: bool,
    /// The HF type. Without it, `f32to16` and `f16to32` convert (Mesa `brw_eu.c`).
    pub has_half_type: bool,
    /// `mul` of two dwords at full speed. Without it, src1 is a word (Mesa `intel_device_info.c`).
    pub has_dword_multiply: bool,
    /// `madm`, `math.invm` and `math.rsqtm` (IGC `HWCaps.inc`).
    pub has_ieee_macros: bool,
    /// cr0 can keep fp32 denormals. Without it they are flushed (Ivy Bridge PRM vol. 4 part 3; genxml).
    pub has_fp32_denormals: bool,
    /// `goto` and `join` (Mesa `brw_eu.c`).
    pub has_goto: bool,
    /// `mach` without AccWrEn gives a product's low dword (IGC `BuildIRImpl.cpp`, `createMacl`).
    pub has_mach_low: bool,
    /// `ror` and `rol` (same).
    pub has_rotate: bool,
    /// `math` takes an immediate as src1 (Mesa `brw_eu_emit.c`).
    pub has_math_immediates: bool,
    /// On `and`, `or`, `xor` and `not`, the negate modifier inverts bits (Mesa `brw_fs_nir.cpp`).
    pub has_logic_not_modifier: bool,
    /// Bytes may be src1 or src2 (Mesa `brw_eu_validate.c`).
    pub has_byte_src1: bool,
    /// The Align16 access mode (same).
    pub has_align16: bool,
    pub three_source_form: ThreeSourceForm,
    /// The widest three-source instruction on dwords (Mesa `intel_device_info.c`).
    pub three_source_max_width: u8,
    /// Word entries of a0 (Ivy Bridge PRM vol. 4 part 3; Mesa `brw_fs.cpp`).
    pub address_subregisters: u8,
    /// The unit of JIP and UIP in bytes (Mesa `brw_eu.h`).
    pub branch_unit: u8,
    /// The width of JIP and UIP (Mesa `brw_inst.h`).
    pub branch_bits: u8,
    /// The unit of `jmpi`'s operand in bytes. It counts from the next instruction (Beignet `gen75_encoder.cpp`).
    pub jmpi_unit: u8,
    /// The width of `jmpi`'s operand (Ivy Bridge PRM vol. 4 part 3; Beignet `gen75_encoder.cpp`).
    pub jmpi_bits: u8,

    /// `sends`, with two payloads (Mesa `brw_eu.c`).
    pub has_split_send: bool,
    /// Messages with 64-bit addresses (Mesa `brw_eu.h`).
    pub has_a64: bool,
    /// The widest A64 read or write; atomics are always SIMD8 (Mesa `brw_fs.cpp`).
    pub a64_max_width: u8,
    /// An A64 byte scattered message may move 8 bytes for each lane (IGC `Platform.hpp`).
    pub has_a64_unaligned_qwords: bool,
    /// A64 atomics on 64-bit integers, as far as Intel's driver offers them: not on the Atom parts or Elkhart Lake.
    pub has_int64_atomics: bool,
    /// Untyped messages go to the second data cache port (Mesa `brw_eu.h`).
    pub has_data_port_1: bool,
    /// Atomic minimum, maximum and compare-exchange on floats (same).
    pub has_float_atomics: bool,
    /// Typed messages need a header (Mesa `brw_lower_logical_sends.cpp`).
    pub typed_messages_need_header: bool,
    /// `sample_lz` and `ld_lz`, with which the parameters of `ld` changed their order (same).
    pub has_level_zero_messages: bool,
    /// Any sampler message may ask for fewer than four channels (Mesa `brw_fs_nir.cpp`).
    pub has_short_sampler_response: bool,
    /// A SIMD8 response keeps a place for each channel that its header masks (Sandy Bridge PRM vol. 4 part 1, 2.12.2.2).
    /// From Gen8, Intel's compiler expects none (IGC `CShader.cpp`, `GetNbVectorElementAndMask`).
    pub has_gaps_in_sampler_response: bool,
    /// The sampler can return 16-bit values (Mesa `brw_eu.h`).
    pub has_half_sampler_response: bool,
    /// Sub-groups move blocks of a buffer with oword messages. Gen7 has them too, but no driver has shown their use there.
    pub uses_oword_blocks: bool,
    /// A kernel can empty the sampler's cache (Beignet `gen8_encoder.cpp`).
    pub has_sampler_cache_flush: bool,
    /// The border colour holds integers for integer formats. Haswell's form of that is not used, and Ivy Bridge has
    /// none (Mesa `crocus_state.c`; Beignet `ocl_image.cl`).
    pub has_integer_border_color: bool,
    /// Bit 6 of tiled addresses may be swizzled, depending on the memory fitted (Linux `intel_ggtt_fencing.c`).
    pub may_swizzle_tiles: bool,
    /// The most registers in one scratch block message (Mesa `brw_eu_emit.c`).
    pub scratch_block_max_registers: u8,
    /// Local memory is outside L3 and has a fence of its own (Mesa `brw_fs_nir.cpp`, `intel_l3_config.c`).
    pub has_separate_slm: bool,
    /// The data port has a cache for reads, which an image fence invalidates (IGC `TranslateSendSync.cpp`).
    pub has_read_only_l1: bool,
    /// The bits of r0.2 that hold the barrier id (Mesa `brw_fs_visitor.cpp`).
    pub barrier_id_mask: u32,
    /// The bits of r0.5 that hold the hardware thread id (Ivy Bridge PRM vol. 2 part 2; IGC `BuildIRImpl.cpp`).
    pub thread_id_mask: u32,

    /// One block of constants serves all threads of a group (genxml).
    pub has_cross_thread_data: bool,
    pub slm_encoding: SlmEncoding,
    pub max_slm_bytes: u32,
    pub scratch_encoding: ScratchEncoding,
    /// Hardware thread ids of a subslice, where they outnumber its threads (Mesa `intel_device_info.c`).
    pub ids_per_subslice: Option<u32>,
    pub(super) id_subslices_per_slice: Option<u32>,

    /// In bytes (Mesa `isl.c`).
    pub max_raw_surface: u64,
    /// The width of a GPU address (Linux `i915_pci.c`).
    pub address_bits: u8,
    /// The driver picks addresses. Without it, the kernel relocates (Mesa `vulkan_hasvk/anv_device.c`).
    pub uses_softpin: bool,
    /// The GPU shares the CPU's last-level cache (Linux `i915_pci.c`).
    pub has_llc: bool,
    /// The kernel scans batches and admits only listed registers (Linux `i915_cmd_parser.c`).
    pub has_command_parser: bool,
    /// Mesa `intel_device_info.c`. On Gen11 it depends on the board, so ask the kernel.
    pub timestamp_hz: u32,

    pub errata: Errata,
}

impl Capabilities {
    /// A global pointer is a GPU address. Otherwise it is a binding-table slot and an offset.
    pub fn pointers_are_addresses(&self) -> bool {
        self.has_a64 && self.uses_softpin
    }
}

/// Faults and quirks that code must work around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errata {
    /// A two-register destination needs two-register sources and 8 channels in each register, and SIMD32 reuses the
    /// low 16 mask bits (Ivy Bridge PRM vol. 4 part 3, region restrictions; Mesa `brw_fs.cpp`).
    pub strict_register_pairs: bool,
    /// Execution size and regions count doubles as pairs of dwords (same).
    pub doubles_count_as_dwords: bool,
    /// With a 64-bit type or a dword multiply, sources match the destination's stride and offset
    /// (Mesa `brw_eu_validate.c`).
    pub aligned_64bit_regions: bool,
    /// `mul` reads only 16 bits of a dword src1 (Mesa `brw_fs.cpp`).
    pub multiply_truncates_src1: bool,
    /// A second-quarter `mach` reaches acc1, which integers lack (same).
    pub mach_first_quarter_only: bool,
    /// `cmp` to null needs the Switch thread control (Mesa `brw_eu_emit.c`).
    pub cmp_to_null_needs_switch: bool,
    /// A SIMD16 dword `cmp` to a register clears its flag dependency early (Mesa `brw_fs.cpp`).
    pub split_simd16_cmp: bool,
    /// `bfi1` and `bfi2` are SIMD8 (same).
    pub simd8_bit_field_insert: bool,
    /// A flag that is written and never read can hang the thread's end (Skylake PRM vol. 16, 0262).
    pub read_flags_before_end: bool,
    /// `pow` and `fdiv` must not precede an instruction that writes two registers (Mesa `brw_fs_generator.cpp`).
    pub no_wide_write_after_pow: bool,
    /// `call` needs a thread switch after it (Skylake PRM vol. 16).
    pub switch_after_call: bool,
    /// `csel` is forbidden (Broadwell PRM vol. 15).
    pub no_csel: bool,
    /// An indirect operand's immediate does not carry into the register number (Mesa `brw_fs_generator.cpp`).
    pub indirect_offset_does_not_carry: bool,
    /// Disabled lanes need indirect addresses in range too (IGC `SWWA.cpp`).
    pub indirect_reads_disabled_lanes: bool,
    /// A response that overlaps its payload must not reach r127 (Mesa `brw_eu_validate.c`).
    pub no_overlapping_response_in_r127: bool,
    /// No response overlaps a payload of its message (IGC `Platform.hpp`, `WaDisableSendSrcDstOverlap`).
    pub no_overlapping_response: bool,
    /// An empty MEDIA_VFE_STATE follows the selection of GPGPU at once (Broadwell PRM vol. 15).
    pub front_end_state_after_select: bool,
    /// Byte scattered messages fail with 32-bit stateless addresses (Broadwell PRM vol. 15).
    pub no_stateless_byte_scatter: bool,
    /// Dword gathers through the constant cache hang (Beignet `gen_encoder.cpp`).
    pub no_constant_cache_gather: bool,
    /// n0.0 is cleared, with Switch, before each barrier message (IGC `SWWA.cpp`).
    pub clear_notification_before_barrier: bool,
    /// Typed writes need a second fence, to the render cache (Mesa `brw_fs_nir.cpp`).
    pub typed_writes_need_render_fence: bool,
    /// A kernel that flushes the sampler's cache to see its own writes runs with a bit of L3SQCREG4 set
    /// (`applyWADisableLSQCROPERFforOCL` in Intel's driver; Linux `intel_workarounds.c`).
    pub image_fence_needs_l3_mode: bool,
    /// A sampler response must be longer than one register (Kaby Lake PRM vol. 16, 0752).
    pub no_one_register_sample: bool,
    /// The kernel copies its SLM index from r0.0 bits 27:24 to sr0.1 bits 11:8 (Mesa `brw_fs.cpp`).
    pub kernel_sets_slm_index: bool,
    /// Register 0x731c must select GPGPU barriers (Mesa `genX_cmd_buffer.c`).
    pub select_barrier_mode: bool,
    /// A walker's X and Y ids wrap to 0 (IVB PRM vol2 part2, GPGPU_WALKER). From Gen8 they return to their start, on
    /// which Intel's driver relies for the partial groups of a range (NEO `dispatch_info_builder.h`).
    pub group_ids_wrap_to_zero: bool,
    /// A forward `goto` is taken by the channels whose predicate is false (IGC `HWCaps.inc`, `gotoJumpOnTrue`).
    pub forward_goto_jumps_on_false: bool,
    /// Converting a double to a float rounds toward zero, whatever cr0 says (Ivy Bridge PRM vol. 4 part 3, 2.4.5).
    pub double_to_float_truncates: bool,
    /// A destination's elements are split evenly between its registers, or between the halves of one
    /// (Mesa `brw_eu_validate.c`).
    pub even_destination_split: bool,
    /// A `mov` that converts takes no condition (Ivy Bridge PRM vol. 4 part 3, `mov`).
    pub no_condition_on_conversion: bool,
    /// `math.cos` can exceed 1 (Mesa `brw_nir_trig_workarounds.py`).
    pub cosine_exceeds_one: bool,
}

pub(super) const IVB: Capabilities = Capabilities {
    generation: Generation::Gen7,
    has_int64: false,
    has_fp64: true,
    has_64bit_immediates: false,
    has_half_type: false,
    has_dword_multiply: false,
    has_ieee_macros: false,
    has_fp32_denormals: false,
    has_goto: false,
    has_mach_low: false,
    has_rotate: false,
    has_math_immediates: false,
    has_logic_not_modifier: false,
    has_byte_src1: true,
    has_align16: true,
    three_source_form: ThreeSourceForm::Align16,
    three_source_max_width: 8,
    address_subregisters: 8,
    branch_unit: 8,
    branch_bits: 16,
    jmpi_unit: 8,
    jmpi_bits: 16,
    has_split_send: false,
    has_a64: false,
    a64_max_width: 0,
    has_a64_unaligned_qwords: false,
    has_int64_atomics: false,
    has_data_port_1: false,
    has_float_atomics: false,
    typed_messages_need_header: true,
    has_level_zero_messages: false,
    has_short_sampler_response: false,
    has_gaps_in_sampler_response: true,
    has_half_sampler_response: false,
    uses_oword_blocks: false,
    has_sampler_cache_flush: false,
    has_integer_border_color: false,
    may_swizzle_tiles: true,
    scratch_block_max_registers: 4,
    has_separate_slm: false,
    has_read_only_l1: false,
    barrier_id_mask: 0x0f00_0000,
    thread_id_mask: 0x1ff,
    has_cross_thread_data: false,
    slm_encoding: SlmEncoding::Pages,
    max_slm_bytes: 64 << 10,
    scratch_encoding: ScratchEncoding::Linear,
    ids_per_subslice: None,
    id_subslices_per_slice: None,
    max_raw_surface: 1 << 30,
    address_bits: 31,
    uses_softpin: false,
    has_llc: true,
    has_command_parser: true,
    timestamp_hz: 12_500_000,
    errata: Errata {
        strict_register_pairs: true,
        doubles_count_as_dwords: true,
        group_ids_wrap_to_zero: true,
        multiply_truncates_src1: true,
        mach_first_quarter_only: true,
        cmp_to_null_needs_switch: true,
        split_simd16_cmp: true,
        indirect_offset_does_not_carry: true,
        typed_writes_need_render_fence: true,
        double_to_float_truncates: true,
        no_condition_on_conversion: true,
        even_destination_split: true,
        cosine_exceeds_one: true,
        ..NO_ERRATA
    },
};

pub(super) const BYT: Capabilities = Capabilities {
    has_llc: false,
    may_swizzle_tiles: false,
    errata: Errata { no_constant_cache_gather: true, ..IVB.errata },
    ..IVB
};

pub(super) const HSW: Capabilities = Capabilities {
    generation: Generation::Gen75,
    three_source_max_width: 16,
    jmpi_unit: 1,
    jmpi_bits: 32,
    has_data_port_1: true,
    has_cross_thread_data: true,
    scratch_encoding: ScratchEncoding::PowersFrom2K,
    ids_per_subslice: Some(128),
    errata: Errata {
        doubles_count_as_dwords: false,
        mach_first_quarter_only: false,
        split_simd16_cmp: false,
        typed_writes_need_render_fence: false,
        simd8_bit_field_insert: true,
        kernel_sets_slm_index: true,
        ..IVB.errata
    },
    ..IVB
};

pub(super) const BDW: Capabilities = Capabilities {
    generation: Generation::Gen8,
    has_int64: true,
    has_64bit_immediates: true,
    has_half_type: true,
    has_dword_multiply: true,
    has_ieee_macros: true,
    has_fp32_denormals: true,
    has_goto: true,
    has_math_immediates: true,
    has_logic_not_modifier: true,
    address_subregisters: 16,
    branch_unit: 1,
    branch_bits: 32,
    has_a64: true,
    a64_max_width: 8,
    has_a64_unaligned_qwords: true,
    has_int64_atomics: true,
    has_gaps_in_sampler_response: false,
    uses_oword_blocks: true,
    has_sampler_cache_flush: true,
    has_integer_border_color: true,
    may_swizzle_tiles: false,
    scratch_block_max_registers: 8,
    scratch_encoding: ScratchEncoding::PowersFrom1K,
    ids_per_subslice: None,
    address_bits: 48,
    uses_softpin: true,
    has_command_parser: false,
    errata: Errata {
        read_flags_before_end: true,
        no_wide_write_after_pow: true,
        switch_after_call: true,
        no_csel: true,
        front_end_state_after_select: true,
        image_fence_needs_l3_mode: true,
        no_overlapping_response_in_r127: true,
        no_stateless_byte_scatter: true,
        forward_goto_jumps_on_false: true,
        even_destination_split: true,
        cosine_exceeds_one: true,
        ..NO_ERRATA
    },
    ..HSW
};

pub(super) const CHV: Capabilities = Capabilities {
    has_half_sampler_response: true,
    ids_per_subslice: Some(56),
    address_bits: 32,
    uses_softpin: false,
    errata: Errata { no_csel: false, ..atom(BDW).errata },
    ..atom(BDW)
};

pub(super) const SKL: Capabilities = Capabilities {
    generation: Generation::Gen9,
    has_split_send: true,
    a64_max_width: 16,
    has_a64_unaligned_qwords: false,
    has_float_atomics: true,
    typed_messages_need_header: false,
    has_level_zero_messages: true,
    has_short_sampler_response: true,
    has_half_sampler_response: true,
    barrier_id_mask: 0x8f00_0000,
    slm_encoding: SlmEncoding::Log2,
    id_subslices_per_slice: Some(4),
    max_raw_surface: 1 << 32,
    timestamp_hz: 12_000_000,
    errata: Errata {
        no_csel: false,
        no_stateless_byte_scatter: false,
        front_end_state_after_select: false,
        even_destination_split: false,
        clear_notification_before_barrier: true,
        no_one_register_sample: true,
        ..BDW.errata
    },
    ..BDW
};

pub(super) const BXT: Capabilities = Capabilities { timestamp_hz: 19_200_000, ..atom(SKL) };

pub(super) const KBL: Capabilities = Capabilities { errata: Errata { cosine_exceeds_one: false, ..SKL.errata }, ..SKL };

pub(super) const GLK: Capabilities = Capabilities { errata: Errata { select_barrier_mode: true, ..BXT.errata }, ..BXT };

pub(super) const ICL: Capabilities = Capabilities {
    generation: Generation::Gen11,
    has_int64: false,
    has_fp64: false,
    has_64bit_immediates: false,
    has_dword_multiply: false,
    has_ieee_macros: false,
    has_mach_low: true,
    has_rotate: true,
    has_byte_src1: false,
    has_align16: false,
    three_source_form: ThreeSourceForm::Align1,
    has_separate_slm: true,
    has_read_only_l1: true,
    barrier_id_mask: 0x7f00_0000,
    thread_id_mask: 0x3ff,
    ids_per_subslice: Some(64),
    id_subslices_per_slice: Some(8),
    errata: Errata {
        indirect_reads_disabled_lanes: true,
        no_overlapping_response: true,
        no_overlapping_response_in_r127: true,
        ..NO_ERRATA
    },
    ..SKL
};

pub(super) const EHL: Capabilities = Capabilities { address_bits: 36, has_int64_atomics: false, ..ICL };

/// What Cherryview, Broxton and Gemini Lake lack beside the large cores of their generation.
const fn atom(core: Capabilities) -> Capabilities {
    Capabilities {
        has_dword_multiply: false,
        has_int64_atomics: false,
        has_llc: false,
        errata: Errata { aligned_64bit_regions: true, ..core.errata },
        ..core
    }
}

const NO_ERRATA: Errata = Errata {
    strict_register_pairs: false,
    doubles_count_as_dwords: false,
    aligned_64bit_regions: false,
    multiply_truncates_src1: false,
    mach_first_quarter_only: false,
    cmp_to_null_needs_switch: false,
    split_simd16_cmp: false,
    simd8_bit_field_insert: false,
    read_flags_before_end: false,
    no_wide_write_after_pow: false,
    switch_after_call: false,
    no_csel: false,
    indirect_offset_does_not_carry: false,
    indirect_reads_disabled_lanes: false,
    no_overlapping_response_in_r127: false,
    no_overlapping_response: false,
    front_end_state_after_select: false,
    no_stateless_byte_scatter: false,
    no_constant_cache_gather: false,
    clear_notification_before_barrier: false,
    typed_writes_need_render_fence: false,
    image_fence_needs_l3_mode: false,
    no_one_register_sample: false,
    kernel_sets_slm_index: false,
    select_barrier_mode: false,
    group_ids_wrap_to_zero: false,
    forward_goto_jumps_on_false: false,
    double_to_float_truncates: false,
    even_destination_split: false,
    no_condition_on_conversion: false,
    cosine_exceeds_one: false,
};
