//! libdrm's list of devices, which it would otherwise read from `/dev` and `/sys`. Mesa and libva look there.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use cruller_sim::Model;

use crate::Node;

/// Only the first is listed.
const RENDER_NODE: &CStr = c"/dev/dri/renderD128";
const NODE_RENDER: c_int = 2;
const BUS_PCI: c_int = 0;

/// `drmDevice` of `xf86drm.h`, followed by what it points to, so that libdrm can free it in one call.
#[repr(C)]
pub struct Description {
    nodes: *const *const c_char,
    available_nodes: c_int,
    bus_type: c_int,
    bus: *const Slot,
    identity: *const Identity,
    contents: ([*const c_char; 3], Slot, Identity),
}

/// `drmPciBusInfo`
#[repr(C)]
struct Slot {
    domain: u16,
    bus: u8,
    device: u8,
    function: u8,
}

/// `drmPciDeviceInfo`
#[repr(C)]
struct Identity {
    vendor: u16,
    device: u16,
    subsystem_vendor: u16,
    subsystem_device: u16,
    revision: u8,
}

/// Null if memory has run out.
fn describe(gpu: &Model) -> *mut Description {
    let (device, revision) = (gpu.device().pci_id(), Model::REVISION);
    let identity = Identity { vendor: 0x8086, device, subsystem_vendor: 0, subsystem_device: 0, revision };
    let slot = Slot { domain: 0, bus: 0, device: 2, function: 0 };
    // SAFETY: the block has the structure's size, and is written only if there is one.
    unsafe {
        let block = libc::malloc(size_of::<Description>()).cast::<Description>();
        if !block.is_null() {
            block.write(Description {
                nodes: (&raw const (*block).contents.0).cast(),
                available_nodes: 1 << NODE_RENDER,
                bus_type: BUS_PCI,
                bus: &raw const (*block).contents.1,
                identity: &raw const (*block).contents.2,
                contents: ([ptr::null(), ptr::null(), RENDER_NODE.as_ptr()], slot, identity),
            });
        }
        block
    }
}

/// # Safety
/// As for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drmGetDevices2(_flags: u32, devices: *mut *mut Description, room: c_int) -> c_int {
    let Some(gpu) = Node::all().first().and_then(Node::model) else { return 0 };
    if devices.is_null() {
        return 1;
    }
    // SAFETY: the caller has room for one.
    c_int::from(room > 0 && unsafe { give(gpu, devices) } == 0)
}

/// # Safety
/// As for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn drmGetDevice2(descriptor: c_int, _flags: u32, device: *mut *mut Description) -> c_int {
    let model = Node::behind(descriptor).and_then(Node::model);
    // SAFETY: the caller has room for one.
    model.map_or(-libc::ENODEV, |gpu| unsafe { give(gpu, device) })
}

#[unsafe(no_mangle)]
pub extern "C" fn drmGetNodeTypeFromFd(descriptor: c_int) -> c_int {
    Node::behind(descriptor).map_or_else(|| crate::fail(libc::EINVAL), |_| NODE_RENDER)
}

/// # Safety
/// `place` is valid for a write.
unsafe fn give(gpu: &Model, place: *mut *mut Description) -> c_int {
    let description = describe(gpu);
    // SAFETY: the caller vouches for the place.
    unsafe { place.write(description) };
    if description.is_null() { -libc::ENOMEM } else { 0 }
}
