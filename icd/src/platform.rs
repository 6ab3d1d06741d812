//! The platform, and the choice of its devices.

use crate::answer::Answer;
use crate::device::Device;
use crate::error::{Result, ensure, unknown_query};
use crate::first_use;
use crate::host;
use crate::object::{Kind, Object};
use crate::raw::ListOut;
use crate::settings::{self, DEBUG};
use cruller_abi::language::{Feature, Version};
use cruller_drm::{Gpu, Node, RenderNode};
use cruller_runtime::{self as runtime, Compiler};
use opencl_sys::*;
use std::sync::{Arc, LazyLock};

pub const API_VERSION: Version = (3, 0);
pub const ICD_EXTENSION: Feature = Feature { name: "cl_khr_icd", version: (1, 0) };

pub struct Platform {
    devices: Vec<Arc<Object<Device>>>,
}

impl Kind for Platform {
    const NAME: &str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

pub static PLATFORM: LazyLock<Arc<Object<Platform>>> = LazyLock::new(|| Object::new(None, Platform::discover()));

impl Platform {
    fn discover() -> Self {
        crate::fork::watch();
        if !DEBUG.errors {
            // The hook belongs to this library's own copy of `std`, so a Rust application keeps its own.
            std::panic::set_hook(Box::new(|_| ()));
        }
        let (nodes, is_in_process) = match open_model() {
            Ok(Some(model)) => (vec![model], true),
            Ok(None) => (RenderNode::discover().into_iter().map(|node| Arc::new(node) as _).collect(), false),
            Err(cause) => {
                settings::print(cause);
                (Vec::new(), true)
            }
        };
        let compiler = LazyLock::new(|| {
            let worker = host::library_path().with_file_name(cruller_abi::worker::EXECUTABLE);
            Arc::new(Compiler::new(worker, settings::cache_directory(), settings::fp64(), *DEBUG))
        });
        let open = |gpu: Gpu| -> std::result::Result<Device, Box<dyn std::error::Error>> {
            let is_model = gpu.is_model();
            let runtime = runtime::Device::open(gpu, compiler.clone())?;
            if DEBUG.record {
                runtime.record_to(settings::new_recording()?)?;
            }
            if let Some(journal) = settings::trace()? {
                runtime.trace_to(journal);
            }
            if !is_in_process {
                first_use::check(&runtime, is_model)?;
            }
            Ok(Device { runtime, is_model })
        };
        let report = |error| {
            if is_in_process || DEBUG.errors || DEBUG.record {
                settings::print(format_args!("a GPU is not offered: {error}"));
            }
        };
        let devices = nodes.into_iter().filter_map(|node| open(Gpu::new(node)).map_err(report).ok());
        Self { devices: devices.map(|device| Object::new(None, device)).collect() }
    }

    pub fn unload_compiler(&self) {
        self.devices.iter().for_each(|device| device.runtime.compiler.unload());
    }

    pub fn devices_of_type(&self, types: cl_device_type) -> Result<&[Arc<Object<Device>>]> {
        let known = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        let is_valid = types == CL_DEVICE_TYPE_ALL || (types != 0 && types & !known == 0);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "{types:#x} is not a device type");
        let count =
            if types & CL_DEVICE_TYPE_GPU != 0 { usize::MAX } else { usize::from(types & CL_DEVICE_TYPE_DEFAULT != 0) };
        let found = &self.devices[..self.devices.len().min(count)];
        ensure!(!found.is_empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {types:#x}");
        Ok(found)
    }
}

fn open_model() -> std::result::Result<Option<Arc<dyn Node>>, String> {
    let Some(hardware) = settings::model()? else { return Ok(None) };
    let model = cruller_sim::Model::new(hardware, cruller_sim::Options::from_env()?);
    Ok(Some(Arc::new(model.map_err(|error| format!("cannot start the model of {hardware}: {error}"))?)))
}

pub fn version_text() -> String {
    format!("OpenCL {}.{} Cruller {}", API_VERSION.0, API_VERSION.1, env!("CARGO_PKG_VERSION"))
}

/// With no device there is no platform either, since many applications look no further than the first platform.
pub fn get_ids(mut out: ListOut) -> Result<()> {
    out.check()?;
    let has_devices = !PLATFORM.devices.is_empty();
    out.fill(has_devices.then(|| PLATFORM.handle()).into_iter());
    ensure!(has_devices, CL_PLATFORM_NOT_FOUND_KHR, "there is no GPU that Cruller drives");
    Ok(())
}

pub fn get_device_ids(platform: &Object<Platform>, types: cl_device_type, mut out: ListOut) -> Result<()> {
    out.check()?;
    let devices = platform.devices_of_type(types);
    out.fill(devices.as_deref().unwrap_or_default().iter().map(|device| device.handle()));
    devices.map(drop)
}

/// Those that all of its devices have.
fn extensions(platform: &Platform) -> Vec<Feature> {
    let lists = platform.devices.iter().map(|device| crate::device_extensions::extensions(&device.runtime));
    let common = lists.reduce(|a, b| a.into_iter().filter(|extension| b.contains(extension)).collect());
    common.unwrap_or(vec![ICD_EXTENSION])
}

pub fn info(platform: &Object<Platform>, name: cl_platform_info) -> Result<Answer> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Answer::text("FULL_PROFILE"),
        CL_PLATFORM_VERSION => Answer::text(version_text()),
        CL_PLATFORM_NUMERIC_VERSION => Answer::version(API_VERSION),
        CL_PLATFORM_NAME => Answer::text("Cruller"),
        CL_PLATFORM_VENDOR => Answer::text("The Cruller project"),
        CL_PLATFORM_EXTENSIONS => Answer::names(&extensions(platform)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Answer::names_with_versions(&extensions(platform)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Answer::ulong(host::timer_resolution_ns()),
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => crate::sharing::external::handle_types(),
        CL_PLATFORM_ICD_SUFFIX_KHR => Answer::text("CRULLER"),
        _ => return Err(unknown_query(name)),
    })
}
