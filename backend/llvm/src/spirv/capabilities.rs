//! The capabilities that a module may declare. Extensions are not checked: what they add shows as a capability, an
//! instruction or a decoration.

use super::{Operands, Result, listed};
use cruller_abi::language::offers;
use cruller_abi::spirv::Module;
use cruller_isa::device::Capabilities as Device;
use spirv::{Capability, Op};

/// Names each one that the device lacks.
pub fn check(module: &Module, device: &Device) -> Result<()> {
    let declared = module.instructions().filter(|inst| inst.opcode == Op::Capability as u32);
    let refusal = |&word: &u32| {
        let Some(capability) = Capability::from_u32(word) else {
            let extensions = module.instructions().filter(|inst| inst.opcode == Op::Extension as u32);
            let names = listed(extensions.filter_map(|inst| Operands::new(inst.operands).string().ok()));
            return Some(format!("the SPIR-V capability {word} is unknown; the module's extensions are [{names}]"));
        };
        let Some(features) = needed_features(capability) else {
            return Some(format!("the SPIR-V capability {capability:?} is not supported"));
        };
        let lacking = features.iter().find(|feature| !offers(device, feature))?;
        Some(format!("the SPIR-V capability {capability:?} needs {lacking}, which this device lacks"))
    };
    let refusals: Vec<_> = declared.flat_map(|inst| inst.operands).filter_map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals.join("\n")) }
}

fn needed_features(capability: Capability) -> Option<&'static [&'static str]> {
    use Capability::*;
    Some(match capability {
        Addresses | Linkage | Kernel | Vector16 | Float16Buffer | Int8 | Int16 | Int64 | GenericPointer => &[],
        ImageBasic | ImageReadWrite | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => &[],
        Groups | SubgroupDispatch | GroupNonUniform | GroupNonUniformVote | GroupNonUniformBallot => &[],
        GroupNonUniformArithmetic | GroupNonUniformClustered | GroupNonUniformRotateKHR => &[],
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupUniformArithmeticKHR => &[],
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL => &[],
        SubgroupImageBlockIOINTEL | SubgroupImageMediaBlockIOINTEL => &[],
        BitInstructions | DotProduct | DotProductInput4x8Bit | DotProductInput4x8BitPacked => &[],
        AtomicFloat32AddEXT | AtomicFloat32MinMaxEXT => &[],
        // These bring only hints and debug information.
        ExpectAssumeKHR | OptNoneEXT | FPFastMathModeINTEL | KernelAttributesINTEL => &[],
        MemoryAccessAliasingINTEL | UnstructuredLoopControlsINTEL | DebugInfoModuleINTEL => &[],
        Float16 => &["cl_khr_fp16"],
        Float64 => &["cl_khr_fp64"],
        Int64Atomics => &["cl_khr_int64_base_atomics"],
        AtomicFloat64AddEXT | AtomicFloat64MinMaxEXT => &["cl_khr_fp64", "cl_khr_int64_base_atomics"],
        Pipes => &["__opencl_c_pipes"],
        _ => return None,
    })
}
