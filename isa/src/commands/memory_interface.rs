//! The command streamer's own commands, `MI_*`.

use super::layout::{all, bit, split};
use crate::device::Generation::{Gen9, Gen75};

layouts! {
    MiNoop = "MI_NOOP", opcode Some(0), dwords [1; 5] {}

    /// A point at which the batch may be preempted.
    MiArbCheck = "MI_ARB_CHECK", opcode Some(5 << 23), dwords [1; 5] {}

    MiBatchBufferEnd = "MI_BATCH_BUFFER_END", opcode Some(10 << 23), dwords [1; 5] {}

    /// A jump, or with `second_level` a call. On Gen7 and 7.5 it costs the batch its register writes.
    MiBatchBufferStart = "MI_BATCH_BUFFER_START", opcode Some(49 << 23), dwords [2, 2, 3, 3, 3] {
        /// The process's address space, as opposed to the global one.
        per_process: bool = "Address Space Indicator", bit(8);
        second_level: bool = "Second Level Batch Buffer", bit(22).since(Gen75);
        address: u64 = "Batch Buffer Start Address", split((34, 63), (34, 79)).moved(Gen9, 34, 95).address();
    }

    /// The form that writes one register. Each further register and its data add two dwords.
    MiLoadRegisterImm = "MI_LOAD_REGISTER_IMM", opcode Some(34 << 23), dwords [3; 5] {
        register: u32 = "Register Offset", all(34, 54).address();
        data: u32 = "Data DWord", all(64, 95);
    }

    MiLoadRegisterMem = "MI_LOAD_REGISTER_MEM", opcode Some(41 << 23), dwords [3, 3, 4, 4, 4] {
        register: u32 = "Register Address", all(34, 54).address();
        address: u64 = "Memory Address", split((66, 95), (66, 127)).address();
    }

    MiStoreRegisterMem = "MI_STORE_REGISTER_MEM", opcode Some(36 << 23), dwords [3, 3, 4, 4, 4] {
        register: u32 = "Register Address", all(34, 54).address();
        address: u64 = "Memory Address", split((66, 95), (66, 127)).address();
    }

    /// The form that stores one dword. It does not wait for earlier walkers.
    MiStoreDataImm = "MI_STORE_DATA_IMM", opcode Some(32 << 23), dwords [4; 5] {
        address: u64 = "Address", split((66, 95), (34, 79)).address();
        data: u32 = "Immediate Data", all(96, 127);
    }
}
