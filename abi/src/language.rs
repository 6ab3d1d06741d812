//! The OpenCL C that Cruller accepts. The compiler enables exactly what the device queries advertise.

use cruller_isa::device::Capabilities;
use serde::{Deserialize, Serialize};

/// A major and a minor version.
pub type Version = (u32, u32);

/// An extension or an optional feature of OpenCL C 3.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    pub name: &'static str,
    pub version: Version,
}

/// `CRULLER_FP64`: where doubles are offered. Emulated ones are slow, and applications use doubles wherever they find
/// them, so the user must ask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fp64 {
    /// Only where the hardware has them.
    #[default]
    Native,
    /// Elsewhere too.
    Emulate,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("CRULLER_FP64 is `{0}`; it takes `emulate` or `native`")]
pub struct UnknownFp64(pub String);

impl Fp64 {
    pub fn from_env() -> Result<Self, UnknownFp64> {
        match &*std::env::var_os("CRULLER_FP64").unwrap_or_default().to_string_lossy() {
            "" | "native" => Ok(Self::Native),
            "emulate" => Ok(Self::Emulate),
            other => Err(UnknownFp64(other.to_owned())),
        }
    }

    pub fn is_emulated_on(self, hardware: &Capabilities) -> bool {
        self == Self::Emulate && !hardware.has_fp64
    }

    /// The device as programs see it, for the functions of this module.
    pub fn apparent(self, hardware: &Capabilities) -> Capabilities {
        let mut apparent = *hardware;
        apparent.has_fp64 |= self == Self::Emulate;
        apparent
    }
}

/// The versions that we have in whole. `-cl-std` also takes 2.0, of which device-side enqueue is missing.
pub const C_VERSIONS: &[Version] = &[(1, 0), (1, 1), (1, 2), (3, 0)];

/// The version of C++ for OpenCL that `-cl-std=CLC++` selects.
pub const CPP_VERSION: Version = (1, 0);

/// The extensions that define a macro in kernels.
pub fn extensions(device: &Capabilities) -> Vec<Feature> {
    let table = [
        ("cl_khr_byte_addressable_store", true),
        ("cl_khr_global_int32_base_atomics", true),
        ("cl_khr_global_int32_extended_atomics", true),
        ("cl_khr_local_int32_base_atomics", true),
        ("cl_khr_local_int32_extended_atomics", true),
        ("cl_khr_int64_base_atomics", device.has_int64_atomics),
        ("cl_khr_int64_extended_atomics", device.has_int64_atomics),
        ("cl_khr_3d_image_writes", true),
        ("cl_khr_depth_images", true),
        ("cl_khr_image2d_from_buffer", true),
        ("cl_khr_extended_bit_ops", true),
        ("cl_ext_float_atomics", true),
        ("cl_khr_subgroups", true),
        ("cl_khr_subgroup_ballot", true),
        ("cl_khr_subgroup_clustered_reduce", true),
        ("cl_khr_subgroup_extended_types", true),
        ("cl_khr_subgroup_non_uniform_arithmetic", true),
        ("cl_khr_subgroup_non_uniform_vote", true),
        ("cl_khr_subgroup_rotate", true),
        ("cl_khr_subgroup_shuffle", true),
        ("cl_khr_subgroup_shuffle_relative", true),
        ("cl_intel_media_block_io", true),
        ("cl_intel_required_subgroup_size", true),
        ("cl_intel_subgroups", true),
        ("cl_intel_subgroups_char", true),
        ("cl_intel_subgroups_long", true),
        ("cl_intel_subgroups_short", true),
        ("cl_khr_fp64", has_double(device)),
        ("cl_khr_fp16", has_half(device)),
    ];
    [present(&table, (1, 0)), present(&[("cl_khr_integer_dot_product", true)], (2, 0))].concat()
}

/// The feature macros that come with an extension, in every version of OpenCL C.
pub fn extension_features() -> Vec<Feature> {
    let table = [
        ("__opencl_c_integer_dot_product_input_4x8bit", true),
        ("__opencl_c_integer_dot_product_input_4x8bit_packed", true),
    ];
    present(&table, (3, 0))
}

/// The feature macros of OpenCL C 3.0.
pub fn c_features(device: &Capabilities) -> Vec<Feature> {
    let table = [
        // The full profile requires it.
        ("__opencl_c_int64", true),
        ("__opencl_c_atomic_order_acq_rel", true),
        ("__opencl_c_atomic_order_seq_cst", true),
        ("__opencl_c_atomic_scope_device", true),
        ("__opencl_c_atomic_scope_all_devices", true),
        ("__opencl_c_generic_address_space", true),
        ("__opencl_c_program_scope_global_variables", true),
        ("__opencl_c_work_group_collective_functions", true),
        ("__opencl_c_subgroups", true),
        ("__opencl_c_pipes", true),
        ("__opencl_c_images", true),
        ("__opencl_c_3d_image_writes", true),
        ("__opencl_c_read_write_images", true),
        ("__opencl_c_fp64", has_double(device)),
        ("__opencl_c_ext_fp32_global_atomic_add", true),
        ("__opencl_c_ext_fp32_global_atomic_min_max", true),
        ("__opencl_c_ext_fp32_local_atomic_add", true),
        ("__opencl_c_ext_fp32_local_atomic_min_max", true),
        ("__opencl_c_ext_fp64_global_atomic_add", has_double_atomics(device)),
        ("__opencl_c_ext_fp64_global_atomic_min_max", has_double_atomics(device)),
        ("__opencl_c_ext_fp64_local_atomic_add", has_double_atomics(device)),
        ("__opencl_c_ext_fp64_local_atomic_min_max", has_double_atomics(device)),
    ];
    [present(&table, (3, 0)), extension_features()].concat()
}

/// Whether the device has the extension or the feature of this name.
pub fn offers(device: &Capabilities, name: &str) -> bool {
    extensions(device).into_iter().chain(c_features(device)).any(|feature| feature.name == name)
}

pub fn has_double(device: &Capabilities) -> bool {
    device.has_fp64
}

pub fn has_double_atomics(device: &Capabilities) -> bool {
    has_double(device) && device.has_int64_atomics
}

pub fn has_half(device: &Capabilities) -> bool {
    device.has_half_type
}

fn present(table: &[(&'static str, bool)], version: Version) -> Vec<Feature> {
    table.iter().filter(|(_, present)| *present).map(|&(name, _)| Feature { name, version }).collect()
}
