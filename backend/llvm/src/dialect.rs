//! Holds clang to the OpenCL C that a device advertises, and explains the errors that this causes.

use cruller_abi::language::{self, Version};
use cruller_isa::device::Capabilities;

pub const NO_DEVICE_ENQUEUE: &str = "device-side enqueue (__opencl_c_device_enqueue), which this device lacks";

/// Parts of the names of its types and functions, and of those that clang calls for them.
const OF_DEVICE_ENQUEUE: &[&str] = &[
    "enqueue_kernel",
    "enqueue_marker",
    "get_default_queue",
    "get_kernel_",
    "ndrange_",
    "queue_t",
    "clk_event_t",
    "retain_event",
    "release_event",
    "user_event",
    "is_valid_event",
    "capture_event_profiling_info",
    "blocks support",
];

pub fn flags(device: &Capabilities, version @ (major, minor): Version) -> Vec<String> {
    let features = if version >= (2, 0) { language::c_features(device) } else { language::extension_features() };
    let offered = [language::extensions(device), features].concat();
    let enabled: String = offered.iter().map(|feature| format!(",+{}", feature.name)).collect();
    let mut flags = vec![format!("-cl-std=CL{major}.{minor}"), format!("-cl-ext=-all{enabled}")];

    // For SPIR, clang claims images, and its header claims every extension that clang does not know itself.
    flags.extend(["-U__SPIR__", "-D__OPENCL_VERSION__=300"].map(String::from));
    flags.extend(offered.iter().map(|feature| format!("-D{}=1", feature.name)));
    if !language::offers(device, "__opencl_c_images") {
        flags.push("-U__IMAGE_SUPPORT__".into());
    }
    // Without this each unsuffixed literal draws a warning.
    if !language::has_double(device) {
        flags.push("-cl-single-precision-constant".into());
    }
    flags
}

/// clang knows nothing of the types and functions of an extension that is off, so its errors seldom name it.
pub fn notes_on(errors: &str, device: &Capabilities) -> String {
    let hints = [
        ("double", "cl_khr_fp64", "`double` and its vectors and functions", " without CRULLER_FP64=emulate"),
        ("half", "cl_khr_fp16", "vectors of `half` and arithmetic on it", ""),
        ("atom_", "cl_khr_int64_base_atomics", "atomics on 64-bit integers", ""),
    ];
    let is_named = |word| errors.lines().any(|line| line.split_once("error: ").is_some_and(|it| it.1.contains(word)));
    let apply =
        hints.into_iter().filter(|&(word, extension, ..)| is_named(word) && !language::offers(device, extension));
    let enqueues = OF_DEVICE_ENQUEUE.iter().any(|&word| is_named(word));
    apply
        .map(|(_, extension, what, when)| format!("note: {what} need {extension}, which this device lacks{when}\n"))
        .chain(enqueues.then(|| format!("note: the source seems to use {NO_DEVICE_ENQUEUE}\n")))
        .collect()
}

/// The error for a function that neither the program nor the library has. clang makes some calls by itself.
pub fn why_undefined(name: &str) -> String {
    match name {
        "__cxa_atexit" => "destructors of program-scope objects are not supported".to_owned(),
        "__cxa_guard_acquire" | "__cxa_guard_release" => {
            format!("a function's static object must have a constant initialiser ('{name}' is not supported)")
        }
        _ if OF_DEVICE_ENQUEUE.iter().any(|word| name.contains(word)) => {
            format!("undefined function '{name}': it belongs to {NO_DEVICE_ENQUEUE}")
        }
        _ => format!("undefined function '{name}'"),
    }
}
