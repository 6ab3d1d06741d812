//! What the kernel tells about itself and the GPU (Linux `i915_getparam.c`, `i915_query.c`, `i915_ioctl.c`).

use cruller_drm::Errno;
use cruller_drm::i915::{self, Scheduler, param};
use cruller_isa::device::{Generation, Platform, Topology};

use super::{Model, UserMemory, require};

pub(super) fn version(
    request: &mut i915::Version,
    [name, description]: [&str; 2],
    user: &UserMemory,
) -> Result<(), Errno> {
    (request.version_major, request.version_minor, request.version_patchlevel) = (1, 6, 0);
    for (text, address, room) in [
        (name, request.name, &mut request.name_len),
        ("20201103", request.date, &mut request.date_len),
        (description, request.desc, &mut request.desc_len),
    ] {
        if address != 0 {
            user.write(address, &text.as_bytes()[..text.len().min(*room as usize)])?;
        }
        *room = text.len() as u64;
    }
    Ok(())
}

impl Model {
    /// A guess at a production stepping; Intel's driver applies the fewest workarounds to late ones.
    pub const REVISION: u8 = 7;

    /// Gen7 and 7.5 have one address space for all processes (Linux `i915_pci.c`).
    pub(super) fn has_private_address_spaces(&self) -> bool {
        self.device.generation >= Generation::Gen8
    }

    /// Before Gen8, all contexts feed one ring (Linux `gt/intel_ring_submission.c`).
    pub(super) fn has_scheduler(&self) -> bool {
        self.device.generation >= Generation::Gen8
    }

    pub(super) fn address_space_size(&self) -> u64 {
        1 << self.device.address_bits
    }

    /// The kernel reads no fuses before Haswell.
    fn known_topology(&self) -> Result<Topology, Errno> {
        require(self.device.generation >= Generation::Gen75, Errno::NODEV).map(|()| self.topology)
    }

    pub(super) fn get_param(&self, request: &mut i915::GetParam, user: &UserMemory) -> Result<(), Errno> {
        let value = match request.param as u32 {
            param::CHIPSET_ID => self.device.pci_id().into(),
            param::REVISION => Self::REVISION.into(),
            // Without these, Intel's VA driver tells the kernel of no tiling.
            param::NUM_FENCES_AVAIL if matches!(self.device.platform(), Platform::Byt | Platform::Chv) => 16,
            param::NUM_FENCES_AVAIL => 32,
            param::HAS_LLC => self.device.has_llc.into(),
            param::HAS_ALIASING_PPGTT if self.has_private_address_spaces() => i915::ppgtt::FULL,
            param::HAS_ALIASING_PPGTT => i915::ppgtt::ALIASING,
            param::CMD_PARSER_VERSION if self.device.has_command_parser => 10,
            param::SUBSLICE_TOTAL => self.known_topology()?.subslices() as i32,
            param::EU_TOTAL => self.known_topology()?.eus() as i32,
            param::CS_TIMESTAMP_FREQUENCY => self.device.timestamp_hz as i32,
            // Version 4 brought `GemMmapOffset`.
            param::MMAP_GTT_VERSION => {
                if self.is_old_linux {
                    2
                } else {
                    4
                }
            }
            param::HAS_USERPTR_PROBE if self.is_old_linux => return Err(Errno::INVAL),
            param::HAS_SCHEDULER if self.has_scheduler() => (Scheduler::ENABLED | Scheduler::PRIORITY).bits(),
            param::CMD_PARSER_VERSION | param::HAS_SCHEDULER | param::HAS_POOLED_EU => 0,
            param::HAS_EXECBUF2
            | param::HAS_WAIT_TIMEOUT
            | param::HAS_EXEC_NO_RELOC
            | param::HAS_EXEC_HANDLE_LUT
            | param::HAS_EXEC_SOFTPIN
            | param::HAS_EXEC_BATCH_FIRST
            | param::HAS_EXEC_FENCE_ARRAY
            | param::HAS_CONTEXT_ISOLATION
            | param::HAS_USERPTR_PROBE => 1,
            _ => return Err(Errno::INVAL),
        };
        user.write::<i32>(request.value, &[value])
    }

    pub(super) fn query(&self, request: &mut i915::Query, user: &UserMemory) -> Result<(), Errno> {
        require(request.flags == 0, Errno::INVAL)?;
        let mut items: Vec<i915::QueryItem> = user.read(request.items_ptr, request.num_items)?;
        for item in &mut items {
            require(item.query_id != 0, Errno::INVAL)?;
            item.length = self.answer(item, user).unwrap_or_else(|error| -error.raw_os_error());
        }
        user.write(request.items_ptr, &items)
    }

    /// Returns the answer's length.
    fn answer(&self, item: &i915::QueryItem, user: &UserMemory) -> Result<i32, Errno> {
        require(item.query_id == i915::query::TOPOLOGY_INFO && item.flags == 0, Errno::INVAL)?;
        let answer = topology_masks(self.known_topology()?);
        if item.length != 0 {
            require(item.length >= answer.len() as i32, Errno::INVAL)?;
            user.write(item.data_ptr, &answer)?;
        }
        Ok(answer.len() as i32)
    }

    pub(super) fn get_aperture(&self, request: &mut i915::GemGetAperture) -> Result<(), Errno> {
        request.aper_size = self.address_space_size().min(1 << 32);
        request.aper_available_size = request.aper_size;
        Ok(())
    }

    pub(super) fn read_register(&self, request: &mut i915::RegisterRead) -> Result<(), Errno> {
        require(request.offset & !i915::register_read::REG_READ_8B_WA == i915::TIMESTAMP_REGISTER, Errno::INVAL)?;
        request.val = self.clock.ticks();
        Ok(())
    }
}

fn topology_masks(topology: Topology) -> Vec<u8> {
    let mask = |count: u32| ((1u32 << count) - 1).to_le_bytes()[..count.div_ceil(8) as usize].to_vec();
    let slices = mask(topology.slices);
    let subslices = mask(topology.subslices_per_slice);
    let eus = mask(topology.eus_per_subslice);
    let info = i915::TopologyInfo {
        flags: 0,
        max_slices: topology.slices as u16,
        max_subslices: topology.subslices_per_slice as u16,
        max_eus_per_subslice: topology.eus_per_subslice as u16,
        subslice_offset: slices.len() as u16,
        subslice_stride: subslices.len() as u16,
        eu_offset: (slices.len() + subslices.len() * topology.slices as usize) as u16,
        eu_stride: eus.len() as u16,
    };
    let masks = [slices, subslices.repeat(topology.slices as usize), eus.repeat(topology.subslices() as usize)];
    [bytemuck::bytes_of(&info), &masks.concat()].concat()
}
