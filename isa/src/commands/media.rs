//! The commands and state that start GPGPU threads.

use super::layout::{all, bit, split, split_bit};
use crate::device::Generation::{Gen8, Gen9, Gen11, Gen75};

layouts! {
    /// Sets up the thread dispatcher, its storage and scratch memory.
    MediaVfeState = "MEDIA_VFE_STATE", opcode Some(0x7000_0000), dwords [8, 8, 9, 9, 9] {
        /// See [`crate::device::ScratchEncoding`].
        scratch_space: u32 = "Per Thread Scratch Space", all(32, 35);
        stack_size: u32 = "Stack Size", all(36, 39).since(Gen75);
        /// From the general state base.
        scratch_base: u64 = "Scratch Space Base Pointer", split((42, 63), (42, 79)).address();
        gpgpu_mode: bool = "GPGPU Mode", bit(66).until(Gen75);
        bypass_gateway_control: bool = "Bypass Gateway Control", split_bit(70, 102).until(Gen8);
        reset_gateway_timer: bool = "Reset Gateway Timer", split_bit(71, 103).until(Gen9);
        urb_entries: u32 = "Number of URB Entries", split((72, 79), (104, 111));
        max_threads_minus_one: u32 = "Maximum Number of Threads", split((80, 95), (112, 127));
        /// In registers of 32 bytes.
        curbe_allocation: u32 = "CURBE Allocation Size", split((128, 143), (160, 175));
        /// In registers of 32 bytes.
        urb_entry_allocation: u32 = "URB Entry Allocation Size", split((144, 159), (176, 191));
    }

    /// Loads the constants of the threads' payloads: the cross-thread block, then a block for each thread.
    MediaCurbeLoad = "MEDIA_CURBE_LOAD", opcode Some(0x7001_0000), dwords [4; 5] {
        /// In bytes.
        length: u32 = "CURBE Total Data Length", all(64, 80);
        /// From the dynamic state base.
        start: u32 = "CURBE Data Start Address", all(96, 127);
    }

    MediaInterfaceDescriptorLoad = "MEDIA_INTERFACE_DESCRIPTOR_LOAD", opcode Some(0x7002_0000), dwords [4; 5] {
        /// In bytes.
        length: u32 = "Interface Descriptor Total Length", all(64, 80);
        /// From the dynamic state base.
        start: u32 = "Interface Descriptor Data Start Address", all(96, 127).address();
    }

    MediaStateFlush = "MEDIA_STATE_FLUSH", opcode Some(0x7004_0000), dwords [2; 5] {
        descriptor_index: u32 = "Interface Descriptor Offset", all(32, 37);
        watermark_required: bool = "Watermark Required", bit(38).until(Gen9);
        flush_to_go: bool = "Flush to GO", bit(39).since(Gen75);
    }

    /// Runs a range of work-groups.
    GpgpuWalker = "GPGPU_WALKER", opcode Some(0x7105_0000), dwords [11, 11, 15, 15, 15] {
        descriptor_index: u32 = "Interface Descriptor Offset", all(32, 36).moved(Gen75, 32, 37);
        /// Payload constants that replace the CURBE's, in bytes.
        indirect_data_length: u32 = "Indirect Data Length", all(64, 80).since(Gen8);
        /// From the indirect object base.
        indirect_data_start: u32 = "Indirect Data Start Address", all(102, 127).since(Gen8).address();
        /// A group has (width + 1) x (height + 1) x (depth + 1) threads.
        thread_width_max: u32 = "Thread Width Counter Maximum", split((64, 69), (128, 133));
        thread_height_max: u32 = "Thread Height Counter Maximum", split((72, 77), (136, 141));
        thread_depth_max: u32 = "Thread Depth Counter Maximum", split((80, 85), (144, 149));
        /// A thread has `8 << simd_size` lanes.
        simd_size: u32 = "SIMD Size", split((94, 95), (158, 159));
        start_x: u32 = "Thread Group ID Starting X", split((96, 127), (160, 191));
        /// One past the last id, not a count.
        end_x: u32 = "Thread Group ID X Dimension", split((128, 159), (224, 255));
        start_y: u32 = "Thread Group ID Starting Y", split((160, 191), (256, 287));
        end_y: u32 = "Thread Group ID Y Dimension", split((192, 223), (320, 351));
        start_z: u32 = "Thread Group ID Starting Z", split((224, 255), (352, 383));
        end_z: u32 = "Thread Group ID Z Dimension", split((256, 287), (384, 415));
        /// The lanes of the last thread of each row.
        right_mask: u32 = "Right Execution Mask", split((288, 319), (416, 447));
        /// The lanes of the threads of the last row.
        bottom_mask: u32 = "Bottom Execution Mask", split((320, 351), (448, 479));
    }

    /// Describes a kernel to the thread dispatcher.
    InterfaceDescriptor = "INTERFACE_DESCRIPTOR_DATA", opcode None, dwords [8; 5] {
        /// From the instruction base.
        kernel_start: u64 = "Kernel Start Pointer", split((6, 31), (6, 47)).address();
        /// Not IEEE 754: no infinities or NaNs.
        alternate_float_mode: bool = "Floating Point Mode", split_bit(48, 80);
        high_priority: bool = "Thread Priority", split_bit(49, 81);
        single_program_flow: bool = "Single Program Flow", split_bit(50, 82);
        /// Threads start with single-precision denormals kept.
        keep_denormals: bool = "Denorm Mode", bit(83).since(Gen8);
        /// Not in `genxml`; from `hw_cmds_generated_gen11.inl` of Intel's driver.
        no_preemption: bool = "Thread Preemption Disable", bit(84).since(Gen11);
        /// For prefetching only, in fours.
        sampler_count: u32 = "Sampler Count", split((66, 68), (98, 100));
        /// From the dynamic state base.
        sampler_state: u32 = "Sampler State Pointer", split((69, 95), (101, 127)).address();
        /// For prefetching only.
        binding_table_entries: u32 = "Binding Table Entry Count", split((96, 100), (128, 132));
        /// From the surface state base.
        binding_table: u32 = "Binding Table Pointer", split((101, 111), (133, 143)).address();
        /// Each thread's own constants, in registers.
        per_thread_registers: u32 = "Constant URB Entry Read Length", split((144, 159), (176, 191));
        threads_per_group: u32 = "Number of Threads in GPGPU Thread Group", split((160, 167), (192, 201));
        /// See [`crate::device::SlmEncoding`].
        slm_size: u32 = "Shared Local Memory Size", split((176, 180), (208, 212));
        barrier: bool = "Barrier Enable", split_bit(181, 213);
        /// As in `cr0`: nearest even, up, down, toward zero.
        rounding_mode: u32 = "Rounding Mode", split((182, 183), (214, 215));
        /// The constants that all threads share, in registers.
        cross_thread_registers: u32 =
            "Cross-Thread Constant Data Read Length", split((192, 199), (224, 231)).since(Gen75);
    }
}
