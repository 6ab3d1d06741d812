//! The sizes past which a build is refused before it starts. docs/limits.md has all limits.

use crate::protocol::{Input, Request};

/// Of a source with its embedded headers, or of a module of SPIR-V or foreign bitcode.
pub const INPUT_BYTES: usize = 256 << 20;
pub const OPTIONS_BYTES: usize = 4 << 20;

pub fn check_size(request: &Request) -> Result<(), String> {
    let (what, bytes) = match &request.input {
        Input::Source { text, .. } => ("source", text.len()),
        Input::Intermediate(module) => ("module", module.len()),
        // These come from earlier builds, whose binaries must keep opening.
        Input::Bitcode(_) | Input::Parts(_) => return Ok(()),
    };
    if bytes + request.headers.iter().map(|header| header.text.len()).sum::<usize>() > INPUT_BYTES {
        return Err(format!("the {what} is larger than the limit of {} MiB", INPUT_BYTES >> 20));
    }
    Ok(())
}
