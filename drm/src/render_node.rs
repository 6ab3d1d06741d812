//! The kernel's side of the seam: `/dev/dri/renderD*`.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use memmap2::{MmapOptions, MmapRaw};
use rustix::io::Errno;
use rustix::ioctl::{Ioctl, IoctlOutput, Opcode};

use crate::{Node, PciAddress, uninterrupted};

/// The device numbers of render nodes (libdrm `xf86drm.c`).
const RENDER_MINORS: std::ops::Range<u32> = 128..192;

/// An open render node that i915 drives.
#[derive(Debug)]
pub struct RenderNode {
    file: File,
}

impl RenderNode {
    /// Every i915 render node that this user may open, in order of name. Other nodes are passed over in silence.
    pub fn discover() -> Vec<Self> {
        Self::paths().filter_map(|path| Self::open(&path).ok()).collect()
    }

    /// Every name that a render node can have.
    pub fn paths() -> impl Iterator<Item = PathBuf> {
        RENDER_MINORS.map(|minor| format!("/dev/dri/renderD{minor}").into())
    }

    /// Fails with [`io::ErrorKind::Unsupported`] if another kernel driver owns the node.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::of_file(File::options().read(true).write(true).open(path)?)
    }

    /// Like [`Self::open`], for a node that is open already.
    pub fn of_file(file: File) -> io::Result<Self> {
        let mut name = Vec::new();
        uninterrupted(|| drm_ffi::get_version(file.as_fd(), Some(&mut name), None, None))?;
        let name = String::from_utf8_lossy(bytemuck::cast_slice(&name));
        if name != "i915" {
            return Err(io::Error::new(io::ErrorKind::Unsupported, format!("its driver is {name}, not i915")));
        }
        Ok(Self { file })
    }

    /// The link to the GPU's PCI device.
    fn in_sysfs(&self) -> Option<PathBuf> {
        let device = rustix::fs::fstat(&self.file).ok()?.st_rdev;
        Some(format!("/sys/dev/char/{}:{}/device", rustix::fs::major(device), rustix::fs::minor(device)).into())
    }
}

impl Node for RenderNode {
    unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> Result<(), Errno> {
        // SAFETY: the caller vouches that `argument` suits `request`.
        unsafe { rustix::ioctl::ioctl(&self.file, Call { request, argument }) }
    }

    fn mmap(&self, offset: u64, len: usize) -> io::Result<MmapRaw> {
        MmapOptions::new().offset(offset).len(len).map_raw(&self.file)
    }

    fn close_handle(&self, handle: u32) -> io::Result<()> {
        uninterrupted(|| drm_ffi::gem::close(self.file.as_fd(), handle)).map(drop)
    }

    fn max_clock_mhz(&self) -> Option<u32> {
        max_clock_among(&self.in_sysfs()?.join("drm"))
    }

    fn pci_address(&self) -> Option<PciAddress> {
        PciAddress::parse(self.in_sysfs()?.read_link().ok()?.file_name()?.to_str()?)
    }
}

/// Of a GPU's nodes, only the primary one has the file (Linux `intel_gt_sysfs_pm.c`).
fn max_clock_among(nodes: &Path) -> Option<u32> {
    let read = |node: std::fs::DirEntry| std::fs::read_to_string(node.path().join("gt_max_freq_mhz")).ok();
    std::fs::read_dir(nodes).ok()?.flatten().find_map(read)?.trim().parse().ok()
}

/// A request whose number is known only at run time.
struct Call {
    request: u32,
    argument: *mut c_void,
}

// SAFETY: a `Call` is built only in `Node::ioctl`, whose caller vouches for the pair.
unsafe impl Ioctl for Call {
    type Output = ();
    const IS_MUTATING: bool = true;

    fn opcode(&self) -> Opcode {
        self.request as Opcode
    }

    fn as_ptr(&mut self) -> *mut c_void {
        self.argument
    }

    unsafe fn output_from_ptr(_: IoctlOutput, _: *mut c_void) -> Result<(), Errno> {
        Ok(())
    }
}

#[test]
fn the_clock_is_read_from_the_primary_node() {
    let nodes = tempfile::tempdir().unwrap();
    ["renderD128", "card1"].into_iter().for_each(|name| std::fs::create_dir(nodes.path().join(name)).unwrap());
    assert_eq!(max_clock_among(nodes.path()), None);
    std::fs::write(nodes.path().join("card1/gt_max_freq_mhz"), "1150\n").unwrap();
    assert_eq!(max_clock_among(nodes.path()), Some(1150));
}

#[test]
fn a_pci_address_is_hexadecimal() {
    assert_eq!(PciAddress::parse("0000:00:02.0"), Some(PciAddress::INTEGRATED));
    assert_eq!(
        PciAddress::parse("10000:a1:1f.3"),
        Some(PciAddress { domain: 0x10000, bus: 0xa1, slot: 31, function: 3 })
    );
    assert_eq!(PciAddress::parse("vgem"), None);
}
