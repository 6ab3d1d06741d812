//! The OpenCL C that Cruller accepts. The compiler enables exactly what the device queries advertise.

/// A major and a minor version.
pub type Version = (u32, u32);

/// An extension or an optional feature of OpenCL C 3.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    pub name: &'static str,
    pub version: Version,
}

/// The values that `-cl-std` accepts.
pub const C_VERSIONS: &[Version] = &[(1, 0), (1, 1), (1, 2), (3, 0)];

/// The extensions that define a macro in kernels.
pub fn extensions() -> Vec<Feature> {
    let names = [
        "cl_khr_byte_addressable_store",
        "cl_khr_global_int32_base_atomics",
        "cl_khr_global_int32_extended_atomics",
        "cl_khr_local_int32_base_atomics",
        "cl_khr_local_int32_extended_atomics",
    ];
    names.map(|name| Feature { name, version: (1, 0) }).into()
}

/// The feature macros of OpenCL C 3.0. The full profile requires 64-bit integers.
pub fn c_features() -> Vec<Feature> {
    vec![Feature { name: "__opencl_c_int64", version: (3, 0) }]
}
