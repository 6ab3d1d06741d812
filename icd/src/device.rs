//! What a device says about itself. It advertises only what works.

use crate::answer::Answer;
use crate::device_extensions::{self, extensions};
use crate::error::{Result, ensure, unknown_query};
use crate::image;
use crate::object::{Kind, Object};
use crate::pipe;
use crate::platform::{self, API_VERSION, PLATFORM};
use crate::raw::Out;
use crate::unified;
use cruller_abi::language::{self, Feature};
use cruller_isa::device::Capabilities;
use cruller_runtime::{self as runtime, Limits};
use opencl_sys::*;
use std::sync::Arc;

pub const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
const ATOMIC_CAPABILITIES: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
/// The size of a thread at the usual width.
const PREFERRED_GROUP_MULTIPLE: usize = 16;
/// An estimate: the size of L3 varies by part, and the kernel does not report it.
const CACHE_BYTES_PER_SUBSLICE: u64 = 128 << 10;

pub struct Device {
    pub runtime: Arc<runtime::Device>,
    pub is_model: bool,
}

impl Kind for Device {
    const NAME: &str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

/// GPU timestamps are mapped onto the host's clock, so the device's timer and the host's are one.
pub fn read_timers<const N: usize>(device: &Object<Device>, timers: [Out<u64>; N]) -> Result<()> {
    ensure!(timers.iter().all(Out::is_wanted), CL_INVALID_VALUE, "the pointer for a timestamp is null");
    let now = device.runtime.now();
    timers.into_iter().for_each(|mut timer| timer.set(now));
    Ok(())
}

pub fn info(device: &Object<Device>, name: cl_device_info) -> Result<Answer> {
    let answer = identity(device, name).or_else(|| limit(&device.runtime, name));
    let answer = answer.or_else(|| image::device_limit(&device.runtime, name));
    answer
        .or_else(|| language_support(&device.runtime.apparent(), name))
        .or_else(|| device_extensions::info(&device.runtime, name))
        .or_else(|| unified::device_info(&device.runtime.hardware, name))
        .or_else(|| pipe::device_info(name))
        .or_else(|| absent_feature(name))
        .ok_or_else(|| unknown_query(name))
}

fn identity(device: &Device, name: cl_device_info) -> Option<Answer> {
    let build_id = device.runtime.compiler.build_id();
    Some(match name {
        CL_DEVICE_TYPE => Answer::ulong(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_VENDOR_ID => Answer::uint(cruller_isa::Device::PCI_VENDOR.into()),
        CL_DEVICE_VENDOR => Answer::text("Intel(R) Corporation"),
        CL_DEVICE_NAME => {
            Answer::text(device.runtime.hardware.marketing_name() + if device.is_model { " (model)" } else { "" })
        }
        CL_DRIVER_VERSION => {
            let build = build_id.map_or("no-compiler".into(), |id| id.to_string());
            // Applications file their binaries under this, and a source may mean something else with doubles.
            let is_emulated = device.runtime.compiler.fp64.is_emulated_on(&device.runtime.hardware);
            let variant = if is_emulated { "emulated-fp64." } else { "" };
            Answer::text(format!("{}+{variant}{build}", env!("CARGO_PKG_VERSION")))
        }
        CL_DEVICE_PLATFORM => Answer::handle(&PLATFORM),
        CL_DEVICE_PROFILE => Answer::text("FULL_PROFILE"),
        CL_DEVICE_VERSION => Answer::text(platform::version_text()),
        CL_DEVICE_NUMERIC_VERSION => Answer::version(API_VERSION),
        // The form of a date, and no date: we claim no conformance.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Answer::text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => Answer::names(&extensions(&device.runtime)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Answer::names_with_versions(&extensions(&device.runtime)),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => Answer::flag(build_id.is_some()),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => Answer::flag(true),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Answer::flag(true),
        CL_DEVICE_EXECUTION_CAPABILITIES => Answer::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Answer::ulong(QUEUE_PROPERTIES),
        CL_DEVICE_REFERENCE_COUNT => Answer::uint(1),
        _ => return None,
    })
}

fn limit(device: &runtime::Device, name: cl_device_info) -> Option<Answer> {
    let limits = &device.limits;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Answer::uint(limits.eus),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Answer::uint(limits.max_clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Answer::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::sizes(&[Limits::GROUP_ITEMS as usize; 3]),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Answer::uint(Limits::GROUP_ITEMS / u32::from(cruller_abi::SUB_GROUP_SIZES[0])),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => Answer::sizes(&cruller_abi::SUB_GROUP_SIZES.map(usize::from)),
        // Each is a hardware thread, and a group's threads are dispatched together.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Answer::flag(true),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Answer::size(Limits::GROUP_ITEMS as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(PREFERRED_GROUP_MULTIPLE),
        CL_DEVICE_ADDRESS_BITS => Answer::uint(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => Answer::ulong(limits.global_memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Answer::ulong(limits.max_allocation_bytes),
        CL_DEVICE_MAX_PARAMETER_SIZE => Answer::size(1024),
        // As many pointers as fit the parameters.
        CL_DEVICE_MAX_CONSTANT_ARGS => Answer::uint(128),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Answer::uint(Limits::BUFFER_ALIGNMENT as u32 * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Answer::uint(Limits::BUFFER_ALIGNMENT as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Answer::uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Answer::uint(Limits::CACHE_LINE_BYTES as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Answer::ulong(CACHE_BYTES_PER_SUBSLICE * u64::from(limits.subslices)),
        CL_DEVICE_LOCAL_MEM_TYPE => Answer::uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Answer::ulong(device.hardware.max_slm_bytes.into()),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Answer::size(limits.timer_resolution_ns as usize),
        _ => return None,
    })
}

fn language_support(hardware: &Capabilities, name: cl_device_info) -> Option<Answer> {
    const ANY_FLOAT: cl_device_fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    // OpenCL 1.2 requires the directed roundings, which kernels reach through conversions.
    const DOUBLE: cl_device_fp_config = ANY_FLOAT | CL_FP_DENORM | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    let (has_double, has_half) = (language::has_double(hardware), language::has_half(hardware));
    Some(match name {
        // This query names the highest version that is compatible with all earlier ones, and 3.0 is not.
        CL_DEVICE_OPENCL_C_VERSION => Answer::text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = language::C_VERSIONS.iter().map(|&version| Feature { name: "OpenCL C", version });
            Answer::names_with_versions(&versions.collect::<Vec<_>>())
        }
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => Answer::version(language::CPP_VERSION),
        CL_DEVICE_OPENCL_C_FEATURES => Answer::names_with_versions(&language::c_features(hardware)),
        CL_DEVICE_SINGLE_FP_CONFIG => Answer::ulong(ANY_FLOAT | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => Answer::ulong(if has_double { DOUBLE } else { 0 }),
        CL_DEVICE_HALF_FP_CONFIG => Answer::ulong(if has_half { ANY_FLOAT | CL_FP_DENORM } else { 0 }),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            Answer::uint(has_double.into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            Answer::uint(2 * u32::from(has_half))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Answer::ulong(ATOMIC_CAPABILITIES),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Answer::ulong(ATOMIC_CAPABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            Answer::flag(true)
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Answer::size(cruller_abi::ProgramData::MAX_BYTES as usize)
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => Answer::size(cruller_abi::printf::CAPACITY as usize),
        // 0 stands for the natural alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Answer::uint(0),
        // A lane computes scalars, and memory is read in dwords.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => Answer::uint(4),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => Answer::uint(2),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Answer::uint(1),
        _ => return None,
    })
}

/// The answers that say a feature is missing (OpenCL API specification, appendix H, and the table of device queries).
fn absent_feature(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => Answer::flag(false),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Answer::uint(0),
        CL_DEVICE_PARTITION_PROPERTIES => Answer::size(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Answer::ulong(0),
        CL_DEVICE_BUILT_IN_KERNELS => Answer::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Answer::default(),
        CL_DEVICE_PARENT_DEVICE => Answer::null(),
        _ => return None,
    })
}
