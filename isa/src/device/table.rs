//! Platforms, their configurations and PCI ids.
//!
//! Sources: Mesa `include/pci_ids/` and `intel_device_info.c`. Mesa counts Ivy Bridge GT2 as one subslice; its two
//! subslices of 8 EUs are from Beignet `cl_device_id.c`.

use super::Platform::{self, *};
use super::Topology;
use super::capabilities::{BDW, BXT, BYT, CHV, Capabilities, EHL, GLK, HSW, ICL, IVB, KBL, SKL};

struct PlatformRow {
    name: &'static str,
    usual_pci_id: u16,
    product: &'static str,
    capabilities: Capabilities,
}

/// In the order of [`Platform`].
#[rustfmt::skip]
static PLATFORMS: [PlatformRow; 12] = [
    PlatformRow { name: "ivb", usual_pci_id: 0x0166, product: "HD Graphics Ivy Bridge", capabilities: IVB },
    PlatformRow { name: "byt", usual_pci_id: 0x0f31, product: "HD Graphics Bay Trail", capabilities: BYT },
    PlatformRow { name: "hsw", usual_pci_id: 0x0416, product: "HD Graphics Haswell", capabilities: HSW },
    PlatformRow { name: "bdw", usual_pci_id: 0x1616, product: "HD Graphics Broadwell", capabilities: BDW },
    PlatformRow { name: "chv", usual_pci_id: 0x22b0, product: "HD Graphics Cherryview", capabilities: CHV },
    PlatformRow { name: "skl", usual_pci_id: 0x1912, product: "HD Graphics Skylake", capabilities: SKL },
    PlatformRow { name: "bxt", usual_pci_id: 0x5a84, product: "HD Graphics Broxton", capabilities: BXT },
    PlatformRow { name: "kbl", usual_pci_id: 0x5916, product: "HD Graphics Kaby Lake", capabilities: KBL },
    PlatformRow { name: "glk", usual_pci_id: 0x3184, product: "UHD Graphics Gemini Lake", capabilities: GLK },
    PlatformRow { name: "cfl", usual_pci_id: 0x3e92, product: "UHD Graphics Coffee Lake", capabilities: KBL },
    PlatformRow { name: "icl", usual_pci_id: 0x8a52, product: "Iris(R) Plus Graphics Ice Lake", capabilities: ICL },
    PlatformRow { name: "ehl", usual_pci_id: 0x4571, product: "UHD Graphics Elkhart Lake", capabilities: EHL },
];

impl Platform {
    pub const ALL: [Self; 12] = [Ivb, Byt, Hsw, Bdw, Chv, Skl, Bxt, Kbl, Glk, Cfl, Icl, Ehl];

    pub fn name(self) -> &'static str {
        PLATFORMS[self as usize].name
    }

    pub fn capabilities(self) -> &'static Capabilities {
        &PLATFORMS[self as usize].capabilities
    }

    pub(super) fn usual_pci_id(self) -> u16 {
        PLATFORMS[self as usize].usual_pci_id
    }

    pub(super) fn product(self) -> &'static str {
        PLATFORMS[self as usize].product
    }
}

pub(super) struct Configuration {
    pub platform: Platform,
    pub tier: &'static str,
    pub topology: Topology,
    pub group_threads: u32,
    pub pci_ids: &'static [u16],
}

const fn row(
    platform: Platform,
    tier: &'static str,
    topology: [u32; 4],
    group_threads: u32,
    pci_ids: &'static [u16],
) -> Configuration {
    let [slices, subslices_per_slice, eus_per_subslice, threads_per_eu] = topology;
    let topology = Topology { slices, subslices_per_slice, eus_per_subslice, threads_per_eu };
    Configuration { platform, tier, topology, group_threads, pci_ids }
}

/// Cherryview's PCI id does not tell 6 EUs a subslice from 8, so its groups are sized for 6.
#[rustfmt::skip]
pub(super) static CONFIGURATIONS: &[Configuration] = &[
    row(Ivb, "GT1", [1, 1, 6, 6], 36, &[0x0152, 0x0156, 0x015a]),
    row(Ivb, "GT2", [1, 2, 8, 8], 64, &[0x0162, 0x0166, 0x016a]),
    row(Byt, "", [1, 1, 4, 8], 32, &[0x0155, 0x0157, 0x0f31, 0x0f32, 0x0f33]),
    row(Hsw, "GT1", [1, 1, 10, 7], 64, &[
        0x0402, 0x0406, 0x040a, 0x040b, 0x040e, 0x0a02, 0x0a06, 0x0a0a, 0x0a0b, 0x0a0e, 0x0c02, 0x0c06, 0x0c0a, 0x0c0b,
        0x0c0e, 0x0d02, 0x0d06, 0x0d0a, 0x0d0b, 0x0d0e,
    ]),
    row(Hsw, "GT2", [1, 2, 10, 7], 64, &[
        0x0412, 0x0416, 0x041a, 0x041b, 0x041e, 0x0a12, 0x0a16, 0x0a1a, 0x0a1b, 0x0a1e, 0x0c12, 0x0c16, 0x0c1a, 0x0c1b,
        0x0c1e, 0x0d12, 0x0d16, 0x0d1a, 0x0d1b, 0x0d1e,
    ]),
    row(Hsw, "GT3", [2, 2, 10, 7], 64, &[
        0x0422, 0x0426, 0x042a, 0x042b, 0x042e, 0x0a22, 0x0a26, 0x0a2a, 0x0a2b, 0x0a2e, 0x0c22, 0x0c26, 0x0c2a, 0x0c2b,
        0x0c2e, 0x0d22, 0x0d26, 0x0d2a, 0x0d2b, 0x0d2e,
    ]),
    row(Bdw, "GT1", [1, 2, 6, 7], 42, &[0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e]),
    row(Bdw, "GT2", [1, 3, 8, 7], 56, &[0x1612, 0x1616, 0x161a, 0x161b, 0x161d, 0x161e]),
    row(Bdw, "GT3", [2, 3, 8, 7], 56, &[0x1622, 0x1626, 0x162a, 0x162b, 0x162d, 0x162e]),
    row(Chv, "", [1, 2, 8, 7], 42, &[0x22b0, 0x22b1, 0x22b2, 0x22b3]),
    row(Skl, "GT1", [1, 2, 6, 7], 42, &[0x1902, 0x1906, 0x190a, 0x190b, 0x190e]),
    row(Skl, "GT2", [1, 3, 8, 7], 56, &[
        0x1912, 0x1913, 0x1915, 0x1916, 0x1917, 0x191a, 0x191b, 0x191d, 0x191e, 0x1921,
    ]),
    row(Skl, "GT3", [2, 3, 8, 7], 56, &[0x1923, 0x1926, 0x1927, 0x192b, 0x192d]),
    row(Skl, "GT4", [3, 3, 8, 7], 56, &[0x192a, 0x1932, 0x193a, 0x193b, 0x193d]),
    row(Bxt, "", [1, 3, 6, 6], 36, &[0x0a84, 0x1a84, 0x5a84]),
    row(Bxt, "2x6", [1, 2, 6, 6], 36, &[0x1a85, 0x5a85]),
    row(Kbl, "GT1", [1, 2, 6, 7], 42, &[0x5902, 0x5906, 0x5908, 0x590a, 0x590b, 0x590e]),
    row(Kbl, "GT1.5", [1, 3, 6, 7], 42, &[0x5913, 0x5915]),
    row(Kbl, "GT2", [1, 3, 8, 7], 56, &[
        0x5912, 0x5916, 0x5917, 0x591a, 0x591b, 0x591c, 0x591d, 0x591e, 0x5921, 0x87c0,
    ]),
    row(Kbl, "GT3", [2, 3, 8, 7], 56, &[0x5923, 0x5926, 0x5927]),
    row(Kbl, "GT4", [3, 3, 8, 7], 56, &[0x593b]),
    row(Glk, "", [1, 3, 6, 6], 36, &[0x3184]),
    row(Glk, "2x6", [1, 2, 6, 6], 36, &[0x3185]),
    row(Cfl, "GT1", [1, 2, 6, 7], 42, &[
        0x3e90, 0x3e93, 0x3e99, 0x3e9c, 0x3ea1, 0x3ea4, 0x9b21, 0x9ba0, 0x9ba2, 0x9ba4, 0x9ba5, 0x9ba8, 0x9baa, 0x9bab,
        0x9bac,
    ]),
    row(Cfl, "GT2", [1, 3, 8, 7], 56, &[
        0x3e91, 0x3e92, 0x3e94, 0x3e96, 0x3e98, 0x3e9a, 0x3e9b, 0x3ea0, 0x3ea3, 0x3ea9, 0x87ca, 0x9b41, 0x9bc0, 0x9bc2,
        0x9bc4, 0x9bc5, 0x9bc6, 0x9bc8, 0x9bca, 0x9bcb, 0x9bcc, 0x9be6, 0x9bf6,
    ]),
    row(Cfl, "GT3", [2, 3, 8, 7], 56, &[0x3ea2, 0x3ea5, 0x3ea6, 0x3ea7, 0x3ea8]),
    row(Icl, "GT0.5", [1, 1, 8, 7], 56, &[0x8a71]),
    row(Icl, "GT1", [1, 4, 8, 7], 56, &[0x8a56, 0x8a58, 0x8a5b, 0x8a5d]),
    row(Icl, "GT1.5", [1, 6, 8, 7], 56, &[0x8a54, 0x8a57, 0x8a59, 0x8a5a, 0x8a5c]),
    row(Icl, "GT2", [1, 8, 8, 7], 56, &[0x8a50, 0x8a51, 0x8a52, 0x8a53]),
    row(Ehl, "2x4", [1, 2, 4, 7], 28, &[0x4541]),
    row(Ehl, "2x8", [1, 2, 8, 7], 56, &[0x4555, 0x4e55]),
    row(Ehl, "4x4", [1, 4, 4, 7], 28, &[0x4551, 0x4e51]),
    row(Ehl, "4x5", [1, 4, 5, 7], 35, &[0x4557, 0x4e57]),
    row(Ehl, "4x6", [1, 4, 6, 7], 42, &[0x4e61]),
    row(Ehl, "4x8", [1, 4, 8, 7], 56, &[0x4570, 0x4571, 0x4e71]),
];
