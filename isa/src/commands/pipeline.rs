//! The commands that the 3D and GPGPU pipelines share.

use super::layout::{all, bit, split, split_bit};
use crate::device::Generation::{Gen8, Gen9, Gen11, Gen75};

layouts! {
    /// Flushes and invalidates caches, waits for earlier work, and then writes to memory.
    PipeControl = "PIPE_CONTROL", opcode Some(0x7a00_0000), dwords [5, 5, 6, 6, 6] {
        hdc_pipeline_flush: bool = "HDC Pipeline Flush Enable", bit(9).since(Gen11);
        depth_cache_flush: bool = "Depth Cache Flush Enable", bit(32);
        stall_at_pixel_scoreboard: bool = "Stall At Pixel Scoreboard", bit(33);
        state_cache_invalidate: bool = "State Cache Invalidation Enable", bit(34);
        constant_cache_invalidate: bool = "Constant Cache Invalidation Enable", bit(35);
        vertex_cache_invalidate: bool = "VF Cache Invalidation Enable", bit(36);
        data_cache_flush: bool = "DC Flush Enable", bit(37);
        pipe_control_flush: bool = "Pipe Control Flush Enable", bit(39);
        notify: bool = "Notify Enable", bit(40);
        /// It concerns the 3D pipeline alone.
        indirect_state_disable: bool = "Indirect State Pointers Disable", bit(41);
        texture_cache_invalidate: bool = "Texture Cache Invalidation Enable", bit(42);
        instruction_cache_invalidate: bool = "Instruction Cache Invalidate Enable", bit(43);
        render_target_cache_flush: bool = "Render Target Cache Flush Enable", bit(44);
        depth_stall: bool = "Depth Stall Enable", bit(45);
        /// 0, [`Self::WRITE_IMMEDIATE`] or [`Self::WRITE_TIMESTAMP`]. Both write 8 bytes.
        post_sync: u32 = "Post Sync Operation", all(46, 47);
        media_state_clear: bool = "Generic Media State Clear", bit(48);
        tlb_invalidate: bool = "TLB Invalidate", bit(50);
        /// The command streamer waits until all earlier work is done.
        stall: bool = "Command Streamer Stall Enable", bit(52);
        /// Not in `genxml`. Intel's driver sets it on Gen8 alone, to wipe local memory when L3 is divided anew
        /// (`addClearSLMWorkAround` in its `command_stream_receiver_hw_gen8.cpp`).
        protected_memory_disable: bool = "Protected Memory Disable", bit(59).since(Gen8).until(Gen8);
        address: u64 = "Address", split((66, 95), (66, 111)).address();
        immediate: u64 = "Immediate Data", split((96, 159), (128, 191));
    }

    PipelineSelect = "PIPELINE_SELECT", opcode Some(0x6904_0000), dwords [1; 5] {
        pipeline: u32 = "Pipeline Selection", all(0, 1);
        media_sampler_clock_gate: bool = "Media Sampler DOP Clock Gate Enable", bit(4).since(Gen9);
        force_media_awake: bool = "Force Media Awake", bit(5).since(Gen9);
        /// Bit n lets bit n of the command take effect, so a selection needs 3.
        mask_bits: u32 = "Mask Bits", all(8, 15).since(Gen9);
    }

    /// The bases of the heaps. A base or limit changes only with its `modify` bit.
    ///
    /// Gen7 and 7.5 limit a heap by an upper bound, an address for which 0 means none; later ones by a size in pages.
    StateBaseAddress = "STATE_BASE_ADDRESS", opcode Some(0x6101_0000), dwords [10, 10, 16, 19, 22] {
        stateless_mocs: u32 = "Stateless Data Port Access MOCS", split((36, 39), (112, 118));

        general_modify: bool = "General State Base Address Modify Enable", bit(32);
        general_mocs: u32 = "General State MOCS", split((40, 43), (36, 42));
        general_base: u64 = "General State Base Address", split((44, 63), (44, 95)).address();
        surface_modify: bool = "Surface State Base Address Modify Enable", split_bit(64, 128);
        surface_mocs: u32 = "Surface State MOCS", split((72, 75), (132, 138));
        surface_base: u64 = "Surface State Base Address", split((76, 95), (140, 191)).address();
        dynamic_modify: bool = "Dynamic State Base Address Modify Enable", split_bit(96, 192);
        dynamic_mocs: u32 = "Dynamic State MOCS", split((104, 107), (196, 202));
        dynamic_base: u64 = "Dynamic State Base Address", split((108, 127), (204, 255)).address();
        indirect_modify: bool = "Indirect Object Base Address Modify Enable", split_bit(128, 256);
        indirect_mocs: u32 = "Indirect Object MOCS", split((136, 139), (260, 266));
        indirect_base: u64 = "Indirect Object Base Address", split((140, 159), (268, 319)).address();
        instruction_modify: bool = "Instruction Base Address Modify Enable", split_bit(160, 320);
        instruction_mocs: u32 = "Instruction MOCS", split((168, 171), (324, 330));
        instruction_base: u64 = "Instruction Base Address", split((172, 191), (332, 383)).address();

        general_bound_modify: bool = "General State Access Upper Bound Modify Enable", bit(192).until(Gen75);
        general_bound: u64 = "General State Access Upper Bound", all(204, 223).until(Gen75).address();
        dynamic_bound_modify: bool = "Dynamic State Access Upper Bound Modify Enable", bit(224).until(Gen75);
        dynamic_bound: u64 = "Dynamic State Access Upper Bound", all(236, 255).until(Gen75).address();
        indirect_bound_modify: bool = "Indirect Object Access Upper Bound Modify Enable", bit(256).until(Gen75);
        indirect_bound: u64 = "Indirect Object Access Upper Bound", all(268, 287).until(Gen75).address();
        instruction_bound_modify: bool = "Instruction Access Upper Bound Modify Enable", bit(288).until(Gen75);
        instruction_bound: u64 = "Instruction Access Upper Bound", all(300, 319).until(Gen75).address();

        general_pages_modify: bool = "General State Buffer Size Modify Enable", bit(384).since(Gen8);
        general_pages: u32 = "General State Buffer Size", all(396, 415).since(Gen8);
        dynamic_pages_modify: bool = "Dynamic State Buffer Size Modify Enable", bit(416).since(Gen8);
        dynamic_pages: u32 = "Dynamic State Buffer Size", all(428, 447).since(Gen8);
        indirect_pages_modify: bool = "Indirect Object Buffer Size Modify Enable", bit(448).since(Gen8);
        indirect_pages: u32 = "Indirect Object Buffer Size", all(460, 479).since(Gen8);
        instruction_pages_modify: bool = "Instruction Buffer size Modify Enable", bit(480).since(Gen8);
        instruction_pages: u32 = "Instruction Buffer Size", all(492, 511).since(Gen8);

        bindless_surface_modify: bool = "Bindless Surface State Base Address Modify Enable", bit(512).since(Gen9);
        bindless_surface_mocs: u32 = "Bindless Surface State MOCS", all(516, 522).since(Gen9);
        bindless_surface_base: u64 = "Bindless Surface State Base Address", all(524, 575).since(Gen9).address();
        bindless_surface_size: u32 = "Bindless Surface State Size", all(588, 607).since(Gen9);
        bindless_sampler_modify: bool = "Bindless Sampler State Base Address Modify Enable", bit(608).since(Gen11);
        bindless_sampler_mocs: u32 = "Bindless Sampler State MOCS", all(612, 618).since(Gen11);
        bindless_sampler_base: u64 = "Bindless Sampler State Base Address", all(620, 671).since(Gen11).address();
        bindless_sampler_pages: u32 = "Bindless Sampler State Buffer Size", all(684, 703).since(Gen11);
    }

    /// The routine that handles exceptions and preemption.
    StateSip = "STATE_SIP", opcode Some(0x6102_0000), dwords [2, 2, 3, 3, 3] {
        pointer: u64 = "System Instruction Pointer", split((36, 63), (36, 95)).address();
    }

    /// Gen8 and Gen9 want one with `valid` clear before GPGPU is selected (Mesa `crocus_state.c`, quoting the
    /// Broadwell manual). On Gen7 and 7.5 that bit must be one.
    CcStatePointers = "3DSTATE_CC_STATE_POINTERS", opcode Some(0x780e_0000), dwords [2; 5] {
        valid: bool = "Color Calc State Pointer Valid", bit(32).since(Gen8);
        pointer: u32 = "Color Calc State Pointer", all(38, 63).address();
    }
}

impl PipeControl {
    pub const WRITE_IMMEDIATE: u32 = 1;
    pub const WRITE_TIMESTAMP: u32 = 3;
}

impl PipelineSelect {
    pub const GPGPU: u32 = 2;
}

impl StateBaseAddress {
    /// The largest size of a heap: 4 GiB less a page.
    pub const MAX_PAGES: u32 = 0xfffff;
}
