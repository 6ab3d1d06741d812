//! How L3 is divided, and what may be cached in it.

use cruller_isa::commands::Layout;
use cruller_isa::commands::registers::{HSW_ROW_CHICKEN3, HSW_SCRATCH1, L3Control, L3Control2, L3Control3, L3Credits};
use cruller_isa::device::Generation::{Gen8, Gen9, Gen11, Gen75};
use cruller_isa::device::Platform;

use super::{Halt, Run};

/// Whether there is local memory; then the ways of the URB, of all clients, of the data cache, of all that only read,
/// and of instructions, constants and textures. The lists are those of Mesa `intel_l3_config.c`, in the registers' units.
type Partition = (bool, [u32; 7]);

const IVY_BRIDGE_AND_HASWELL: &[Partition] = &[
    (false, [32, 0, 0, 32, 0, 0, 0]),
    (false, [32, 0, 16, 16, 0, 0, 0]),
    (false, [32, 0, 4, 0, 8, 4, 16]),
    (false, [32, 0, 0, 0, 16, 0, 16]),
    (false, [28, 0, 8, 0, 8, 4, 16]),
    (false, [28, 0, 16, 0, 8, 4, 8]),
    (false, [28, 0, 8, 0, 16, 4, 8]),
    (false, [28, 0, 0, 0, 16, 4, 16]),
    (false, [28, 0, 4, 32, 0, 0, 0]),
    (true, [16, 0, 16, 16, 0, 0, 0]),
    (true, [16, 0, 8, 0, 8, 8, 8]),
    (true, [16, 0, 4, 0, 8, 4, 16]),
    (true, [16, 0, 4, 0, 16, 4, 8]),
    (true, [16, 0, 0, 32, 0, 0, 0]),
];
/// Its URB has 32 ways more than its register says.
const BAY_TRAIL: &[Partition] = &[
    (false, [32, 0, 0, 32, 0, 0, 0]),
    (false, [48, 0, 0, 16, 0, 0, 0]),
    (false, [48, 0, 8, 8, 0, 0, 0]),
    (false, [32, 0, 16, 16, 0, 0, 0]),
    (false, [28, 0, 4, 32, 0, 0, 0]),
    (true, [0, 0, 16, 16, 0, 0, 0]),
    (true, [8, 0, 8, 16, 0, 0, 0]),
    (true, [8, 0, 16, 8, 0, 0, 0]),
];
const GEN8_AND_9: &[Partition] = &[
    (false, [48, 48, 0, 0, 0, 0, 0]),
    (false, [48, 0, 16, 32, 0, 0, 0]),
    (false, [32, 0, 16, 48, 0, 0, 0]),
    (false, [32, 0, 0, 64, 0, 0, 0]),
    (false, [32, 64, 0, 0, 0, 0, 0]),
    (true, [16, 48, 0, 0, 0, 0, 0]),
    (true, [16, 0, 16, 32, 0, 0, 0]),
    (true, [16, 0, 32, 16, 0, 0, 0]),
];
const ONE_BANK_BROXTON: &[Partition] = &[
    (false, [32, 48, 0, 0, 0, 0, 0]),
    (false, [32, 0, 8, 40, 0, 0, 0]),
    (false, [32, 0, 32, 16, 0, 0, 0]),
    (true, [16, 48, 0, 0, 0, 0, 0]),
    (true, [16, 0, 40, 8, 0, 0, 0]),
    (true, [16, 0, 16, 32, 0, 0, 0]),
];
/// Intel's driver writes another, which Mesa avoids for its known issues.
const GEN11: &[Partition] = &[(false, [32, 64, 0, 0, 0, 0, 0])];

impl Run<'_> {
    fn register<L: Layout>(&self, register: u32) -> Result<Option<L>, Halt> {
        let unnamed = if register == L3Control::REGISTER { L3Control::GPGPU_BITS } else { 0 };
        let value = self.image.registers.get(&register);
        Ok(value.map(|&value| L::unpack(self.generation, &[value & !unnamed])).transpose()?)
    }

    /// Before Gen11, local memory is a part of L3 that must be set aside.
    pub(super) fn has_local_memory(&self) -> bool {
        const SLM_ENABLE: u32 = 1;
        let register = if self.generation >= Gen8 { L3Control::REGISTER } else { L3Control2::REGISTER };
        self.device.has_separate_slm || self.image.registers.get(&register).is_some_and(|value| value & SLM_ENABLE != 0)
    }

    /// A context starts with a partition that is valid, and has no local memory.
    pub(super) fn check_l3_partition(&self) -> Result<(), Halt> {
        let Some(partition) = (if self.generation >= Gen8 { self.partition()? } else { self.partition_of_gen7()? })
        else {
            return Ok(());
        };
        let validated = match self.device.platform() {
            Platform::Byt => BAY_TRAIL,
            Platform::Ivb | Platform::Hsw => IVY_BRIDGE_AND_HASWELL,
            Platform::Bxt if self.device.topology().subslices() == 2 => ONE_BANK_BROXTON,
            Platform::Icl | Platform::Ehl => GEN11,
            _ => GEN8_AND_9,
        };
        self.advise(validated.contains(&partition), "L3's partition is not a validated one")
    }

    fn partition(&self) -> Result<Option<Partition>, Halt> {
        let Some(it) = self.register::<L3Control>(L3Control::REGISTER)? else { return Ok(None) };
        // Skylake PRM vol. 16, 0703; Mesa's workaround 1406697149.
        let has_bit_9 = self.image.registers[&L3Control::REGISTER] & 1 << 9 != 0;
        self.advise(self.generation < Gen9 || has_bit_9, "from Gen9, L3CNTLREG needs its bit 9")?;
        Ok(Some((it.slm, [it.urb, it.shared, it.data_cache, it.read_only, 0, 0, 0])))
    }

    /// The rules are those of `setup_l3_config` in Mesa `crocus_state.c`.
    fn partition_of_gen7(&self) -> Result<Option<Partition>, Halt> {
        let Some(it) = self.register::<L3Control2>(L3Control2::REGISTER)? else { return Ok(None) };
        let readers = self.register::<L3Control3>(L3Control3::REGISTER)?.unwrap_or_default();
        let credits = self.register::<L3Credits>(L3Credits::REGISTER)?.unwrap_or_default();
        self.require(
            it.urb_low_bandwidth == (it.slm && self.device.platform() != Platform::Byt),
            "the URB takes the other half of local memory's banks, at low bandwidth",
        )?;
        self.require(it.data_cache != 0 || credits.data_uncached, "a data cache with no part of L3 must bypass it")?;
        let is_cleared = |register, bit: u32| self.image.registers.get(&register).is_some_and(|it| it >> bit & 1 == 0);
        let has_atomics = is_cleared(HSW_SCRATCH1, 27) && is_cleared(HSW_ROW_CHICKEN3, 6);
        self.advise(
            self.generation != Gen75 || has_atomics == (it.data_cache != 0),
            "on Haswell, atomics in L3 are turned on if and only if the data cache has a part of it",
        )?;
        let L3Control3 { instruction, constant, texture } = readers;
        Ok(Some((it.slm, [it.urb, it.shared, it.data_cache, it.read_only, instruction, constant, texture])))
    }

    /// From Gen9 it is twice an index into the kernel's table, which has three entries that all versions share (Linux
    /// `intel_mocs.c`). Gen11's table has more, and Intel's driver uses them.
    pub(super) fn check_mocs(&self, mocs: u32) -> Result<(), Halt> {
        match self.generation {
            Gen8 => self.require(mocs & 4 == 0, "bit 2 of a MOCS is reserved"),
            Gen9 | Gen11 => {
                self.advise(matches!(mocs, 0 | 2 | 4), "a MOCS must be twice an index of the kernel's table")
            }
            _ => Ok(()),
        }
    }

    /// Gen8 names the target caches, of which only the last choice has L3 (Beignet `cl_driver.h`; Mesa's
    /// `BDW_MOCS_*` agree). Later, it is `I915_MOCS_UNCACHED`, the first entry in Linux `intel_mocs.c`. Gen7's bit for
    /// this, and Gen11's further entries, are taken to leave L3 in use.
    pub(super) fn bypasses_l3(&self, mocs: u32) -> bool {
        match self.generation {
            Gen8 => mocs >> 3 & 3 != 3,
            Gen9 | Gen11 => mocs == 0,
            _ => false,
        }
    }
}
