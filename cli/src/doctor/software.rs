//! What Cruller needs besides a GPU.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::Result;
use cruller_abi::protocol::{Input, Request};
use cruller_abi::worker::{self, Worker};
use cruller_isa::Device;
use cruller_isa::device::Platform;
use cruller_runtime::Compiler;

use super::Findings;
use crate::products::{DRIVER_LIBRARY, beside_us};

const OLDEST_LINUX: [u32; 2] = [4, 19];
const VENDORS: &str = "/etc/OpenCL/vendors";

pub fn check_kernel(findings: &mut Findings) {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    if version[..] >= OLDEST_LINUX[..] {
        findings.ok("kernel", format_args!("Linux {release}"));
    } else {
        findings.fail("kernel", format_args!("Linux {release} is too old"), "run Linux 4.19 or later");
    }
}

#[allow(unsafe_code, reason = "calls into C")]
pub fn check_loader(findings: &mut Findings) {
    // SAFETY: the name is a C string, and a loader does nothing until it is called.
    if unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null() {
        findings.fail("loader", "libOpenCL.so.1 cannot be loaded", "install ocl-icd (Debian: ocl-icd-libopencl1)");
    } else {
        findings.ok("loader", "libOpenCL.so.1");
    }
}

pub fn check_icd_file(findings: &mut Findings) {
    let library = match beside_us(DRIVER_LIBRARY) {
        Ok(library) => library,
        Err(error) => return findings.fail("ICD file", error, "build or install Cruller again"),
    };
    let place = env::var_os("OCL_ICD_VENDORS").filter(|place| !place.is_empty()).map_or(VENDORS.into(), PathBuf::from);
    if place.ends_with(DRIVER_LIBRARY) {
        return findings.ok("ICD file", "none is needed, since OCL_ICD_VENDORS names the library");
    }
    let files = fs::read_dir(&place).map_or(vec![place], |entries| entries.flatten().map(|it| it.path()).collect());
    let named_by = |file: PathBuf| Some((PathBuf::from(fs::read_to_string(&file).ok()?.trim()), file));
    let icd_files = files.into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "icd"));
    let remedy = |file: &Path| format!("put the line {} into {}", library.display(), file.display());
    match icd_files.filter_map(named_by).find(|(named, _)| named.ends_with(DRIVER_LIBRARY)) {
        Some((named, file)) if named.is_absolute() && !named.exists() => {
            findings.fail("ICD file", format_args!("{} names a file that is gone", file.display()), remedy(&file));
        }
        Some((named, file)) => findings.ok("ICD file", format_args!("{} names {}", file.display(), named.display())),
        None => {
            let remedy = remedy(&Path::new(VENDORS).join("cruller.icd"));
            findings.note(
                "ICD file",
                format_args!("none, so only `cruller run` finds Cruller\nFor all programs, {remedy}"),
            );
        }
    }
}

/// Gives a compiler with no cache, which could hide that it is broken.
pub fn check_compiler(findings: &mut Findings) -> Result<Arc<Compiler>> {
    let path = env::current_exe()?.with_file_name(worker::EXECUTABLE);
    let input = Input::Source { text: b"kernel void k() {}".into(), name: "doctor.cl".into() };
    let response = Worker::new(path.clone()).build(&Request::new(input, Device::from_platform(Platform::Skl).pci_id()));
    let compiler = Compiler::new(path, None, Default::default(), Default::default());
    match (response.result, compiler.build_id()) {
        (Ok(_), Some(build)) => {
            findings.has_compiler = true;
            findings.ok("clang", format_args!("a kernel compiles, with build {build}"));
        }
        _ => findings.fail("clang", response.log, "install the clang and LLVM that are named, or build Cruller again"),
    }
    Ok(Arc::new(compiler))
}
