//! Has the C compiler check our structures and numbers against libdrm's `i915_drm.h`.

use std::io::Write;
use std::process::{Command, Stdio};

use cruller_drm::i915::{CONSTANT_CLAIMS, LAYOUT_CLAIMS, REQUEST_CLAIMS};

fn c_compiler_agrees(claims: &[(&str, u64)]) -> Result<(), String> {
    let mut source = String::from("#include <fcntl.h>\n#include <stddef.h>\n#include <libdrm/i915_drm.h>\n");
    for (expression, value) in claims {
        source += &format!("_Static_assert(({expression}) == {value}ull, \"{expression} is not {value}\");\n");
    }
    let mut compiler = Command::new("cc")
        .args(["-fsyntax-only", "-x", "c", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("cc runs");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

#[test]
fn every_size_offset_and_number_matches_libdrm() {
    if let Err(errors) = c_compiler_agrees(&[LAYOUT_CLAIMS, REQUEST_CLAIMS, CONSTANT_CLAIMS].concat()) {
        panic!("{errors}");
    }
}

#[test]
fn a_wrong_claim_is_caught() {
    assert!(c_compiler_agrees(&[("sizeof(struct drm_i915_gem_create)", 8)]).unwrap_err().contains("is not 8"));
}
