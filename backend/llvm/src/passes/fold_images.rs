//! Replaces what the image functions ask about a constant sampler or the device with the answer.
//!
//! It follows inlining, which brings samplers to their uses. LLVM can then drop the cases that do not apply.

use super::Settings;
use crate::llvm::{Module, Value};
use crate::primitive::Primitive;

pub fn run(module: &Module, settings: &Settings) -> Result<(), String> {
    let is_handle = |call: &Value| matches!(Primitive::called_by(*call), Some(Primitive::Handle));
    for call in Primitive::calls(module, |it| matches!(it, Primitive::HasSamplerCacheFlush | Primitive::Handle)) {
        let answer = match Primitive::called_by(call) {
            Some(Primitive::HasSamplerCacheFlush) => {
                Some(call.ty().int(settings.device.has_sampler_cache_flush.into()))
            }
            Some(Primitive::Handle) => {
                let original = Some(call.arguments()[0]).filter(is_handle).map(|made| made.arguments()[0]);
                original.filter(|original| original.ty() == call.ty())
            }
            _ => None,
        };
        if let Some(answer) = answer {
            call.replace_and_erase(answer);
        }
    }
    Ok(())
}
