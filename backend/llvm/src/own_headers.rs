//! The headers that come with the compiler. They are written out for each run of clang, so nothing is installed.

use crate::clang::named_source;
use std::path::Path;

/// A name, as `#include` spells it, and a text.
pub type Header = (&'static str, &'static str);

pub const IMPLICIT_ASSERT: &str = "__cruller_implicit_assert.h";

pub const OF_OPENCL_C: &[Header] = &[
    ("assert.h", include_str!("../include/assert.h")),
    (IMPLICIT_ASSERT, include_str!("../include/implicit_assert.h")),
];

pub fn write(headers: &[Header], directory: &Path) -> Result<(), String> {
    let write = |(name, text): &Header| std::fs::write(directory.join(name), named_source(text.as_bytes(), name));
    headers.iter().try_for_each(write).map_err(|error| format!("cannot write the compiler's headers: {error}"))
}
