//! The headers that come with the compiler. They are written out for each run of clang, so nothing is installed.

use crate::clang::named_source;
use std::path::Path;

/// A name, as `#include` spells it, and a text.
pub type Header = (&'static str, &'static str);

pub const IMPLICIT_ASSERT: &str = "__cruller_implicit_assert.h";

/// Whether a file that clang names is one of these. Each starts with a `#line` that gives its bare name.
pub fn is_own(file: &str) -> bool {
    OF_OPENCL_C.iter().chain(OF_CUDA).any(|(name, _)| *name == file)
}

pub const OF_OPENCL_C: &[Header] = &[
    ("assert.h", include_str!("../include/assert.h")),
    (IMPLICIT_ASSERT, include_str!("../include/implicit_assert.h")),
];

pub const OF_CUDA: &[Header] = &[
    ("cuda_runtime.h", include_str!("../include/cuda/cuda_runtime.h")),
    ("cuda_atomics.h", include_str!("../include/cuda/cuda_atomics.h")),
    ("cuda_host.h", include_str!("../include/cuda/cuda_host.h")),
    ("cuda_intrinsics.h", include_str!("../include/cuda/cuda_intrinsics.h")),
    ("cuda_maths.h", include_str!("../include/cuda/cuda_maths.h")),
    ("cuda_threads.h", include_str!("../include/cuda/cuda_threads.h")),
    ("cuda_vectors.h", include_str!("../include/cuda/cuda_vectors.h")),
    ("math_constants.h", include_str!("../include/cuda/math_constants.h")),
    // What we have of these is in the first.
    ("cuda.h", ""),
    ("cuda_runtime_api.h", ""),
    ("device_functions.h", ""),
    ("device_launch_parameters.h", ""),
    ("math_functions.h", ""),
    ("vector_functions.h", ""),
    ("vector_types.h", ""),
];

pub fn write(headers: &[Header], directory: &Path) -> Result<(), String> {
    let write = |(name, text): &Header| std::fs::write(directory.join(name), named_source(text.as_bytes(), name));
    headers.iter().try_for_each(write).map_err(|error| format!("cannot write the compiler's headers: {error}"))
}
