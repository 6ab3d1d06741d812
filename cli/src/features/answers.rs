//! Asks a device what it offers, through the ICD loader, as an application would.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use opencl_sys::*;

pub const SECTIONS: [&str; 4] = ["Versions", "Optional features", "Features of OpenCL C 3.0", "Extensions"];

/// A row's name, and whether the device has it.
pub type Offer = (String, bool);

/// For a query that says no with zero.
const ANY: u64 = u64::MAX;

/// Each with its query, and the bits of the answer of which one must be set.
const OPTIONAL_FEATURES: &[(&str, cl_device_info, u64)] = &[
    ("Built-in kernels", CL_DEVICE_BUILT_IN_KERNELS, ANY),
    ("Correctly rounded `float` division and roots", CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    ("Denormal `double`s", CL_DEVICE_DOUBLE_FP_CONFIG, CL_FP_DENORM),
    ("Denormal `float`s", CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM),
    ("Denormal `half`s", CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM),
    ("Device-side enqueue", CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, ANY),
    ("Generic address space", CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, ANY),
    ("Images", CL_DEVICE_IMAGE_SUPPORT, ANY),
    ("Images that a kernel both reads and writes", CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, ANY),
    ("Intermediate languages", CL_DEVICE_IL_VERSION, ANY),
    ("Linker", CL_DEVICE_LINKER_AVAILABLE, ANY),
    ("Native kernels", CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL),
    ("Non-uniform work-groups", CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, ANY),
    ("Out-of-order queues", CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    ("Pipes", CL_DEVICE_PIPE_SUPPORT, ANY),
    ("Program-scope variables", CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, ANY),
    ("Shared virtual memory: atomics", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_ATOMICS),
    ("Shared virtual memory: coarse-grained buffers", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    ("Shared virtual memory: fine-grained buffers", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
    ("Shared virtual memory: system", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
    ("Sub-devices", CL_DEVICE_PARTITION_MAX_SUB_DEVICES, ANY),
    ("Sub-groups", CL_DEVICE_MAX_NUM_SUB_GROUPS, ANY),
    ("Work-group collectives", CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, ANY),
];

/// A list for each of [`SECTIONS`].
pub fn of_first_device() -> Result<[Vec<Offer>; SECTIONS.len()]> {
    let device = Device::first()?;
    let names = |query| device.list(query).into_iter().map(|(name, _)| (format!("`{name}`"), true)).collect();
    let optional = |&(name, query, bits): &(&str, _, u64)| (name.to_owned(), device.number(query) & bits != 0);
    Ok([
        versions(&device),
        OPTIONAL_FEATURES.iter().map(optional).collect(),
        names(CL_DEVICE_OPENCL_C_FEATURES),
        names(CL_DEVICE_EXTENSIONS_WITH_VERSION),
    ])
}

fn versions(device: &Device) -> Vec<Offer> {
    let single =
        [("OpenCL", CL_DEVICE_NUMERIC_VERSION), ("C++ for OpenCL", CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT)];
    let single = single.map(|(name, query)| (name.to_owned(), device.number(query) as cl_version));
    let listed = [CL_DEVICE_OPENCL_C_ALL_VERSIONS, CL_DEVICE_ILS_WITH_VERSION].map(|query| device.list(query)).concat();
    let numbered = single.into_iter().chain(listed).filter(|&(_, version)| version != 0);
    let numbered = numbered.map(|(name, it)| format!("{name} {}.{}", version_major(it), version_minor(it)));
    let spir = text(&device.answer(CL_DEVICE_SPIR_VERSIONS));
    let spir = spir.split_whitespace().map(|version| format!("SPIR {version}"));
    numbered.chain(spir).map(|name| (name, true)).collect()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

type Handle = *mut c_void;
type GetPlatforms = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> cl_int;
type GetDevices = unsafe extern "C" fn(Handle, cl_device_type, u32, *mut Handle, *mut u32) -> cl_int;
type GetInfo = unsafe extern "C" fn(Handle, cl_device_info, usize, *mut u8, *mut usize) -> cl_int;

struct Device {
    handle: Handle,
    get_info: GetInfo,
}

impl Device {
    /// The loader is opened and not linked, so that `cruller doctor` starts without one.
    fn first() -> Result<Self> {
        let (mut platform, mut handle) = (null_mut(), null_mut());
        // SAFETY: the types are those of `cl.h`, each list has room for one handle, and the loader is never closed.
        unsafe {
            let loader = Library::new("libOpenCL.so.1").context("cannot load libOpenCL.so.1; install ocl-icd")?;
            let loader = Box::leak(Box::new(loader));
            let get_platforms: GetPlatforms = *loader.get(b"clGetPlatformIDs")?;
            let get_devices: GetDevices = *loader.get(b"clGetDeviceIDs")?;
            let is_found = get_platforms(1, &mut platform, null_mut()) == CL_SUCCESS
                && get_devices(platform, CL_DEVICE_TYPE_ALL, 1, &mut handle, null_mut()) == CL_SUCCESS;
            ensure!(is_found, "there is no OpenCL device");
            Ok(Self { handle, get_info: *loader.get(b"clGetDeviceInfo")? })
        }
    }

    /// Empty for the query of an extension that the device lacks.
    fn answer(&self, query: cl_device_info) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: the device is live, and the second call has room for the size that the first gives.
        unsafe {
            (self.get_info)(self.handle, query, 0, null_mut(), &mut size);
            let mut bytes = vec![0; size];
            (self.get_info)(self.handle, query, size, bytes.as_mut_ptr(), null_mut());
            bytes
        }
    }

    /// Of a string, the first bytes.
    fn number(&self, query: cl_device_info) -> u64 {
        self.answer(query).into_iter().take(8).rfold(0, |number, byte| number << 8 | u64::from(byte))
    }

    fn list(&self, query: cl_device_info) -> Vec<(String, cl_version)> {
        let entry = |bytes: &[u8]| (text(&bytes[4..]), bytemuck::pod_read_unaligned(&bytes[..4]));
        self.answer(query).chunks(size_of::<cl_name_version>()).map(entry).collect()
    }
}
