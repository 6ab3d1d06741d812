//! Holds clang to the OpenCL C that a device advertises, and explains the errors that this causes.

use cruller_abi::language::{self, Version};
use cruller_isa::device::Capabilities;

pub fn flags(device: &Capabilities, version @ (major, minor): Version) -> Vec<String> {
    let features = if version >= (3, 0) { language::c_features(device) } else { language::extension_features() };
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
    apply
        .map(|(_, extension, what, when)| format!("note: {what} need {extension}, which this device lacks{when}\n"))
        .collect()
}
