//! Commands and indirect state: what a batch holds and what it points to.
//!
//! Each layout is one table, with a column for each generation, from which both [`Layout::pack`] and
//! [`Layout::unpack`] work. Bit positions are those of Mesa's `genxml`, and a test compares every field with it.
//! Fields that compute work has no use for are left out, so `unpack` refuses them as it does reserved bits.

#[macro_use]
mod layout;
mod media;
mod memory_interface;
mod pipeline;
pub mod registers;
mod sampler;
mod surface;

pub use layout::{Field, Layout, Table, UnpackError};
pub use media::{
    GpgpuWalker, InterfaceDescriptor, MediaCurbeLoad, MediaInterfaceDescriptorLoad, MediaStateFlush, MediaVfeState,
};
pub use memory_interface::{
    AluInstruction, MiArbCheck, MiBatchBufferEnd, MiBatchBufferStart, MiLoadRegisterImm, MiLoadRegisterMem,
    MiLoadRegisterReg, MiMath, MiNoop, MiStoreDataImm, MiStoreRegisterMem,
};
pub use pipeline::{CcStatePointers, PipeControl, PipelineSelect, StateBaseAddress, StateSip};
pub use sampler::{AddressMode, BorderColor, Filter, SamplerState};
pub use surface::{BindingTableEntry, SurfaceState};

use crate::device::Generation;

macro_rules! commands {
    ($($name:ident),* $(,)?) => {
        /// Any command that we know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($name($name),)*
        }

        impl Command {
            /// The layout of each command.
            pub const TABLES: &[&Table] = &[$($name::TABLE,)*];

            /// Decodes exactly one command; [`Table::of_command`] and [`Table::dwords`] give its length.
            pub fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, UnpackError> {
                let header = dwords.first().copied().unwrap_or(u32::MAX);
                $(if $name::TABLE.has_opcode_of(header) {
                    return $name::unpack(generation, dwords).map(Self::$name);
                })*
                Err(UnpackError::UnknownCommand { header })
            }
        }
    };
}

commands! {
    MiNoop, MiArbCheck, MiBatchBufferEnd, MiBatchBufferStart, MiLoadRegisterImm, MiLoadRegisterMem, MiStoreRegisterMem,
    MiLoadRegisterReg, MiMath, MiStoreDataImm, PipeControl, PipelineSelect, StateBaseAddress, StateSip, CcStatePointers,
    MediaVfeState, MediaCurbeLoad, MediaInterfaceDescriptorLoad, MediaStateFlush, GpgpuWalker,
}

/// The layout of everything that is not a command.
pub const STATE_TABLES: &[&Table] = &[
    InterfaceDescriptor::TABLE,
    SurfaceState::TABLE,
    BindingTableEntry::TABLE,
    SamplerState::TABLE,
    BorderColor::TABLE,
    AluInstruction::TABLE,
    registers::L3Control::TABLE,
    registers::L3Control2::TABLE,
    registers::L3Control3::TABLE,
    registers::L3Credits::TABLE,
];

impl Table {
    /// The layout of the command that starts with `header`.
    pub fn of_command(header: u32) -> Result<&'static Self, UnpackError> {
        let table = Command::TABLES.iter().find(|table| table.has_opcode_of(header));
        table.copied().ok_or(UnpackError::UnknownCommand { header })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The dwords are those that Intel's driver submits on Skylake.
    #[test]
    fn known_dwords_unpack_and_pack_again() {
        let select = PipelineSelect {
            pipeline: PipelineSelect::GPGPU,
            mask_bits: 0x13,
            media_sampler_clock_gate: true,
            ..Default::default()
        };
        assert_eq!(select.to_dwords(Generation::Gen9), [0x6904_1312]);
        assert_eq!(Command::unpack(Generation::Gen9, &[0x6904_1312]), Ok(Command::PipelineSelect(select)));
        assert_eq!(select.to_dwords(Generation::Gen8), [0x6904_0002]);
        let load = MiLoadRegisterImm { register: 0x7034, data: 0x6000_0321 };
        assert_eq!(load.to_dwords(Generation::Gen9), [0x1100_0001, 0x7034, 0x6000_0321]);
    }

    #[test]
    fn addresses_keep_their_place_and_name_their_dword() {
        let write = PipeControl { address: 0x1234_5678_9ab8, immediate: 7 << 32 | 1, ..Default::default() };
        assert_eq!(write.to_dwords(Generation::Gen9), [0x7a00_0004, 0, 0x5678_9ab8, 0x1234, 1, 7]);
        assert_eq!(PipeControl::unpack(Generation::Gen9, &write.to_dwords(Generation::Gen9)), Ok(write));
        assert_eq!(StateBaseAddress::instruction_base().dword(Generation::Gen7), 5);
        assert_eq!(StateBaseAddress::instruction_base().dword(Generation::Gen8), 10);
    }

    #[test]
    fn a_48_bit_address_may_be_sign_extended() {
        let address = |high| PipeControl::unpack(Generation::Gen9, &[0x7a00_0004, 0, 8, high, 0, 0]).map(|c| c.address);
        assert_eq!(address(0xffff_8001), Ok(0x8001_0000_0008));
        assert_eq!(address(0x0000_8001), Ok(0x8001_0000_0008));
        assert!(address(0xffff_0001).is_err());
    }

    #[test]
    fn reserved_bits_wrong_lengths_and_unknown_opcodes_are_refused() {
        let reserved = Command::unpack(Generation::Gen9, &[0x7004_0000, 1 << 20]);
        assert_eq!(reserved, Err(UnpackError::ReservedBits { layout: "MEDIA_STATE_FLUSH", dword: 1, bits: 1 << 20 }));
        let short = Command::unpack(Generation::Gen9, &[0x7a00_0003, 0, 0, 0, 0, 0]);
        assert_eq!(short, Err(UnpackError::WrongLength { layout: "PIPE_CONTROL", found: 5, expected: 6 }));
        assert_eq!(
            Command::unpack(Generation::Gen9, &[0x7b00_0005]),
            Err(UnpackError::UnknownCommand { header: 0x7b00_0005 })
        );
    }

    #[test]
    #[should_panic(expected = "Binding Table Pointer")]
    fn a_value_that_does_not_fit_is_a_bug() {
        InterfaceDescriptor { binding_table: 0x1_0000, ..Default::default() }.to_dwords(Generation::Gen9);
    }
}
