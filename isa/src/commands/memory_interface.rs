//! The command streamer's own commands, `MI_*`.

use super::Layout;
use super::layout::{all, bit, split};
use super::registers::GENERAL_PURPOSE;
use crate::device::Generation::{self, Gen9, Gen75};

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

    MiLoadRegisterReg = "MI_LOAD_REGISTER_REG", opcode Some(42 << 23), dwords [0, 3, 3, 3, 3] {
        source: u32 = "Source Register Address", all(34, 54).since(Gen75).address();
        destination: u32 = "Destination Register Address", all(66, 86).since(Gen75).address();
    }

    /// The form that holds one [`AluInstruction`]. Each further one adds a dword.
    MiMath = "MI_MATH", opcode Some(26 << 23), dwords [0, 2, 2, 2, 2] {}

    /// An operand below 16 is a general-purpose register.
    AluInstruction = "MI_MATH_ALU_INSTRUCTION", opcode None, dwords [0, 1, 1, 1, 1] {
        second: u32 = "Operand 2", all(0, 9).since(Gen75);
        first: u32 = "Operand 1", all(10, 19).since(Gen75);
        opcode: u32 = "ALU Opcode", all(20, 31).since(Gen75);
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

impl AluInstruction {
    pub const LOAD: u32 = 0x80;
    pub const AND: u32 = 0x102;
    pub const OR: u32 = 0x103;
    pub const STORE: u32 = 0x180;
    pub const SOURCE_A: u32 = 0x20;
    pub const SOURCE_B: u32 = 0x21;
    pub const ACCUMULATOR: u32 = 0x31;
}

impl MiMath {
    /// Appends the commands that set or clear `bits` of a register and keep its others. They use the first two
    /// general-purpose registers.
    pub fn change_bits(generation: Generation, register: u32, bits: u32, set: bool, out: &mut Vec<u32>) {
        use AluInstruction as Alu;
        let (operation, data) = if set { (Alu::OR, bits) } else { (Alu::AND, !bits) };
        let program = [
            (Alu::LOAD, Alu::SOURCE_A, 0),
            (Alu::LOAD, Alu::SOURCE_B, 1),
            (operation, 0, 0),
            (Alu::STORE, 0, Alu::ACCUMULATOR),
        ];
        MiLoadRegisterReg { source: register, destination: GENERAL_PURPOSE }.pack(generation, out);
        MiLoadRegisterImm { register: GENERAL_PURPOSE + 8, data }.pack(generation, out);
        out.push(Self::TABLE.header(generation) + program.len() as u32 - 1);
        program.into_iter().for_each(|(opcode, first, second)| Alu { opcode, first, second }.pack(generation, out));
        MiLoadRegisterReg { source: GENERAL_PURPOSE, destination: register }.pack(generation, out);
    }
}
