//! The extensions that kernels do not see, and the queries that extensions add to a device.

use crate::answer::Answer;
use crate::platform::ICD_EXTENSION;
use crate::sharing::external;
use cruller_abi::language::{self, Feature};
use cruller_drm::PciAddress;
use cruller_runtime::Device;
use opencl_sys::*;

// `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Addition, and minimum and maximum, in global and in local memory. The bits for loads and stores concern halves alone.
const FP_ATOMIC_UPDATES: cl_bitfield = 0b110 << 16 | 0b110;

pub fn extensions(device: &Device) -> Vec<Feature> {
    let of_the_api = [
        "cl_khr_create_command_queue",
        "cl_khr_device_uuid",
        "cl_khr_extended_versioning",
        "cl_khr_external_memory",
        "cl_khr_external_memory_dma_buf",
        "cl_khr_gl_sharing",
        "cl_khr_il_program",
        "cl_khr_pci_bus_info",
        "cl_khr_spir",
        "cl_khr_spirv_linkonce_odr",
        "cl_khr_spirv_no_integer_wrap_decoration",
        "cl_khr_suggested_local_work_size",
        "cl_ext_cxx_for_opencl",
        "cl_intel_device_attribute_query",
        "cl_intel_devicelib_assert",
        "cl_intel_planar_yuv",
        "cl_intel_spirv_subgroups",
        "cl_intel_va_api_media_sharing",
    ];
    let of_the_api = of_the_api.into_iter().chain(device.has_priorities.then_some("cl_khr_priority_hints"));
    let of_the_api: Vec<_> = of_the_api.map(|name| Feature { name, version: (1, 0) }).collect();
    let usm = Feature { name: "cl_intel_unified_shared_memory", version: (1, 2) };
    let usm = device.hardware.pointers_are_addresses().then_some(usm);
    [&[ICD_EXTENSION], &of_the_api[..], usm.as_slice(), &language::extensions(&device.apparent())].concat()
}

pub fn info(device: &Device, name: cl_device_info) -> Option<Answer> {
    identity(device, name)
        .or_else(|| topology(device, name))
        .or_else(|| arithmetic(device, name))
        .or_else(|| intermediate_languages(name))
}

fn intermediate_languages(name: cl_device_info) -> Option<Answer> {
    let versions = cruller_abi::spirv::VERSIONS.iter();
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            Answer::text(versions.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => Answer::names_with_versions(
            &versions.map(|&version| Feature { name: "SPIR-V", version }).collect::<Vec<_>>(),
        ),
        CL_DEVICE_SPIR_VERSIONS => Answer::text("1.2"),
        _ => return None,
    })
}

fn identity(device: &Device, name: cl_device_info) -> Option<Answer> {
    let place = || {
        let PciAddress { domain, bus, slot, function } = device.pci_address();
        [domain, bus.into(), slot.into(), function.into()]
    };
    Some(match name {
        CL_DEVICE_PCI_BUS_INFO_KHR => Answer::uints(&place()),
        // What it is and where it is, which lasts across processes and versions of the driver.
        CL_DEVICE_UUID_KHR => {
            let [domain, bus, slot, function] = place();
            let ids = u32::from(device.hardware.pci_id()) << 16 | u32::from(cruller_isa::Device::PCI_VENDOR);
            Answer::uints(&[ids, domain, bus, slot << 3 | function])
        }
        CL_DRIVER_UUID_KHR => Answer(device.compiler.build_id().map_or([0; 16], |id| id.0).into()),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => external::handle_types(),
        // Only Windows has these.
        CL_DEVICE_LUID_VALID_KHR => Answer::flag(false),
        CL_DEVICE_LUID_KHR => Answer::ulong(0),
        CL_DEVICE_NODE_MASK_KHR => Answer::uint(0),
        CL_DEVICE_ID_INTEL => Answer::uint(device.hardware.pci_id().into()),
        CL_DEVICE_IP_VERSION_INTEL => Answer::version(device.hardware.generation.version()),
        _ => return None,
    })
}

/// The extension asks for the largest slice and subslice. Fuses take away few enough that the mean rounds up to them.
fn topology(device: &Device, name: cl_device_info) -> Option<Answer> {
    let limits = &device.limits;
    Some(Answer::uint(match name {
        CL_DEVICE_NUM_SLICES_INTEL => limits.slices,
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => limits.subslices.div_ceil(limits.slices),
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => limits.eus.div_ceil(limits.subslices),
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL => device.hardware.topology().threads_per_eu,
        _ => return None,
    }))
}

fn arithmetic(device: &Device, name: cl_device_info) -> Option<Answer> {
    const SIGNS_AND_SATURATIONS: usize = 6;
    Some(match name {
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Answer::version((1, 2)),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Answer::ulong(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        ),
        // No form is faster than its arithmetic written out: `dp4a` came with Gen12.
        opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Answer::uints(&[CL_FALSE; SIGNS_AND_SATURATIONS])
        }
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL | CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => Answer::ulong(0),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => Answer::ulong(FP_ATOMIC_UPDATES),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            Answer::ulong(if language::has_double_atomics(&device.apparent()) { FP_ATOMIC_UPDATES } else { 0 })
        }
        _ => return None,
    })
}
