//! Samplers.

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Result, ensure, error, unknown_query};
use crate::object::{Kind, Object};
use crate::raw::{Handle, Properties};
use cruller_abi::{self as abi, Addressing};
use opencl_sys::*;
use std::sync::Arc;

const ADDRESSING_MODES: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

pub struct Sampler {
    pub modes: abi::Sampler,
    addressing: cl_addressing_mode,
    properties: Properties,
    pub context: Arc<Object<Context>>,
}

impl Kind for Sampler {
    const NAME: &str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

/// `modes` are the normalisation, the addressing and the filter.
pub fn create(context: &Object<Context>, modes: [u64; 3], properties: Properties) -> Result<Handle> {
    let [normalized, addressing, filter] = modes;
    ensure!(normalized <= CL_TRUE.into(), CL_INVALID_VALUE, "{normalized} is neither CL_TRUE nor CL_FALSE");
    let found = ADDRESSING_MODES.into_iter().find(|&(known, _)| u64::from(known) == addressing);
    let (addressing, mode) = found.ok_or_else(|| error!(CL_INVALID_VALUE, "{addressing:#x} is no addressing mode"))?;
    let linear = filter == u64::from(CL_FILTER_LINEAR);
    ensure!(linear || filter == u64::from(CL_FILTER_NEAREST), CL_INVALID_VALUE, "{filter:#x} is no filter mode");
    let modes = abi::Sampler { normalized: normalized != 0, addressing: mode, linear };
    Ok(context.object(Sampler { modes, addressing, properties, context: context.hold() }).retain())
}

pub fn create_with_properties(context: &Object<Context>, properties: Properties) -> Result<Handle> {
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let mut modes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST].map(u64::from);
    for (name, value) in properties.pairs(CL_INVALID_VALUE)? {
        let index = names.iter().position(|&known| u64::from(known) == name);
        modes[index.ok_or_else(|| error!(CL_INVALID_VALUE, "{name:#x} is no property of a sampler"))?] = value;
    }
    create(context, modes, properties)
}

pub fn info(sampler: &Object<Sampler>, name: cl_sampler_info) -> Result<Answer> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Answer::uint(sampler.references()),
        CL_SAMPLER_CONTEXT => Answer::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Answer::flag(sampler.modes.normalized),
        CL_SAMPLER_ADDRESSING_MODE => Answer::uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Answer::uint(if sampler.modes.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }),
        CL_SAMPLER_PROPERTIES => sampler.properties.answer(),
        _ => return Err(unknown_query(name)),
    })
}
