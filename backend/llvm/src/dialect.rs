//! The flags that make clang accept the OpenCL C that a device advertises, and no more.

use cruller_abi::language::{self, Version};
use cruller_isa::device::Capabilities;

pub fn flags(device: &Capabilities, version @ (major, minor): Version) -> Vec<String> {
    let features = if version >= (3, 0) { language::c_features(device) } else { Vec::new() };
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
