//! An open GPU, and what the kernel says about it.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use crate::i915::{self, PlainRequest, Request, param};
use crate::{Node, PciAddress, uninterrupted};

/// An open GPU, real or modelled. Clones share the one device file.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) node: Arc<dyn Node>,
    maps_by_offset: Arc<OnceLock<bool>>,
    /// How many own each handle that has a dma-buf. The kernel gives a file one handle for a dma-buf however often it
    /// is imported, and does not count (Linux `drm_prime.c`).
    pub(crate) owners: Arc<Mutex<HashMap<u32, usize>>>,
}

/// The execution units left after fusing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    pub slices: u32,
    /// Over all slices.
    pub subslices: u32,
    /// Over all subslices.
    pub eus: u32,
    /// A work-group runs on one subslice, so the smallest bounds its size.
    pub fewest_eus_in_a_subslice: u32,
}

impl Gpu {
    /// What the model gives as its driver's description.
    pub const MODEL_DESCRIPTION: &str = "Cruller GPU model";

    pub fn new(node: Arc<dyn Node>) -> Self {
        Self { node, maps_by_offset: Arc::default(), owners: Arc::default() }
    }

    /// Sends a request, and returns its argument as the kernel left it.
    pub fn request<R: PlainRequest>(&self, argument: R) -> io::Result<R> {
        // SAFETY: a plain request holds no pointer.
        unsafe { self.request_with_pointers(argument) }
    }

    /// Like [`Self::request`], for any request.
    ///
    /// # Safety
    /// Each pointer in `argument` is valid for what the kernel does with it.
    pub unsafe fn request_with_pointers<R: Request>(&self, mut argument: R) -> io::Result<R> {
        // SAFETY: `R::CODE` names the type of `argument`; the caller vouches for what it points to.
        uninterrupted(|| Ok(unsafe { self.node.ioctl(R::CODE, (&raw mut argument).cast()) }?))?;
        Ok(argument)
    }

    /// One of [`i915::param`].
    pub fn param(&self, param: u32) -> io::Result<i32> {
        let mut value = 0i32;
        // SAFETY: the kernel writes one `int` to `value`.
        unsafe { self.request_with_pointers(i915::GetParam { param: param.into(), value: &raw mut value as u64 }) }?;
        Ok(value)
    }

    pub fn pci_address(&self) -> PciAddress {
        self.node.pci_address().unwrap_or(PciAddress::INTEGRATED)
    }

    pub fn max_clock_mhz(&self) -> Option<u32> {
        self.node.max_clock_mhz()
    }

    /// Whether the model answers, in this process or behind system calls. Nothing that is submitted depends on it.
    pub fn is_model(&self) -> bool {
        let mut text = [0; Self::MODEL_DESCRIPTION.len()];
        let request =
            i915::Version { desc: text.as_mut_ptr() as u64, desc_len: text.len() as u64, ..Default::default() };
        // SAFETY: the kernel writes at most `desc_len` bytes to `text`, and nothing through the null pointers.
        unsafe { self.request_with_pointers(request) }.is_ok() && text == Self::MODEL_DESCRIPTION.as_bytes()
    }

    pub fn pci_id(&self) -> io::Result<u16> {
        Ok(self.param(param::CHIPSET_ID)? as u16)
    }

    /// Whether [`i915::GemMmapOffset`] exists. Older kernels take its number for a mapping through the aperture.
    pub fn maps_by_offset(&self) -> io::Result<bool> {
        if let Some(&known) = self.maps_by_offset.get() {
            return Ok(known);
        }
        let version = self.param(param::MMAP_GTT_VERSION)?;
        Ok(*self.maps_by_offset.get_or_init(|| version >= 4))
    }

    /// One of [`i915::swizzle`]. The kernel tells it only to those who tile a buffer (Linux `i915_gem_tiling.c`).
    pub fn swizzle(&self, tiling_mode: u32) -> io::Result<u32> {
        const WIDEST_TILE: u32 = 512;
        crate::Buffer::new(self, crate::PAGE_SIZE)?.set_tiling(tiling_mode, WIDEST_TILE)
    }

    /// Whether a context owns its address space, so that the driver may choose addresses.
    ///
    /// Gen7 kernels admit soft-pinning too, but there all processes share one space (Linux `i915_pci.c`).
    pub fn can_soft_pin(&self) -> io::Result<bool> {
        Ok(self.param(param::HAS_EXEC_SOFTPIN)? != 0 && self.param(param::HAS_ALIASING_PPGTT)? >= i915::ppgtt::FULL)
    }

    /// Whether the kernel orders contexts by priority, which it does from Gen8.
    pub fn has_priorities(&self) -> io::Result<bool> {
        Ok(i915::Scheduler::from_bits_truncate(self.param(param::HAS_SCHEDULER)?).contains(i915::Scheduler::PRIORITY))
    }

    /// The render engine's clock, in ticks of `param::CS_TIMESTAMP_FREQUENCY`.
    pub fn timestamp(&self) -> io::Result<u64> {
        let offset = i915::TIMESTAMP_REGISTER | i915::register_read::REG_READ_8B_WA;
        Ok(self.request(i915::RegisterRead { offset, val: 0 })?.val)
    }

    /// Fails with `ENODEV` on Ivy Bridge and Bay Trail, whose fuses the kernel does not read.
    pub fn topology(&self) -> io::Result<Topology> {
        let mut bytes = vec![0; self.query(i915::query::TOPOLOGY_INFO, &mut [])?];
        self.query(i915::query::TOPOLOGY_INFO, &mut bytes)?;
        parse_topology(&bytes).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "malformed GPU topology"))
    }

    /// Returns the answer's length. An empty `answer` asks for the length alone.
    fn query(&self, query_id: u64, answer: &mut [u8]) -> io::Result<usize> {
        let mut item =
            i915::QueryItem { query_id, length: answer.len() as i32, flags: 0, data_ptr: answer.as_mut_ptr() as u64 };
        // SAFETY: the kernel updates the one item, and writes at most `length` bytes to `answer`.
        unsafe { self.request_with_pointers(i915::Query { num_items: 1, flags: 0, items_ptr: &raw mut item as u64 }) }?;
        usize::try_from(item.length).map_err(|_| io::Error::from_raw_os_error(-item.length))
    }
}

fn parse_topology(bytes: &[u8]) -> Option<Topology> {
    let (header, masks) = bytes.split_at_checked(size_of::<i915::TopologyInfo>())?;
    let info: i915::TopologyInfo = bytemuck::pod_read_unaligned(header);
    let has = |start: usize, bit: usize| masks.get(start + bit / 8).map(|byte| byte >> (bit % 8) & 1 == 1);
    let mut topology = Topology { slices: 0, subslices: 0, eus: 0, fewest_eus_in_a_subslice: u32::MAX };
    for slice in 0..usize::from(info.max_slices) {
        if !has(0, slice)? {
            continue;
        }
        topology.slices += 1;
        for subslice in 0..usize::from(info.max_subslices) {
            if !has(usize::from(info.subslice_offset) + slice * usize::from(info.subslice_stride), subslice)? {
                continue;
            }
            let stride = usize::from(info.eu_stride);
            let start = usize::from(info.eu_offset) + (slice * usize::from(info.max_subslices) + subslice) * stride;
            let eus = masks.get(start..start + stride)?.iter().map(|byte| byte.count_ones()).sum();
            topology.subslices += 1;
            topology.eus += eus;
            topology.fewest_eus_in_a_subslice = topology.fewest_eus_in_a_subslice.min(eus);
        }
    }
    (topology.eus > 0).then_some(topology)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fused_off_units_are_not_counted() {
        let info = i915::TopologyInfo {
            max_slices: 2,
            max_subslices: 3,
            max_eus_per_subslice: 8,
            subslice_offset: 1,
            subslice_stride: 1,
            eu_offset: 3,
            eu_stride: 1,
            flags: 0,
        };
        let bytes = [bytemuck::bytes_of(&info), &[0b01, 0b101, 0, 0xff, 0xff, 0x7f, 0, 0, 0]].concat();
        let expected = Topology { slices: 1, subslices: 2, eus: 15, fewest_eus_in_a_subslice: 7 };
        assert_eq!(parse_topology(&bytes), Some(expected));
        assert_eq!(parse_topology(&bytes[..20]), None);
    }
}
