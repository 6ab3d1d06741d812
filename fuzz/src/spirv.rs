//! SPIR-V, from its framing to machine code. The generator's number in the header picks the device.

#[allow(dead_code, reason = "the seeds need only part of it")]
#[path = "../../utests/src/cases/spirv/assembler.rs"]
mod assembler;

use crate::{Target, device};
use assembler::{BOOL, ITEM, UINT, ULONG};
use cruller_abi::protocol::{Input, Request};
use cruller_abi::spirv::Module;
use fastrand::Rng;
use spirv::{Decoration, Op, StorageClass};

pub const TARGET: Target = Target { name: "spirv", check, seeds, mutate };

fn check(input: &[u8]) -> bool {
    let Ok(mut module) = Module::parse(input) else { return false };
    for (id, value) in [(0, &[1][..]), (1, &[7; 4]), (101, &[7; 8])] {
        let _ = module.specialize(id, value);
    }
    let request = Request::new(Input::Intermediate(module.bytes()), device(input[8]).pci_id());
    let response = cruller_llvm::build(&request);
    assert!(!response.log.contains("error: internal compiler error"), "{}", response.log);
    response.result.inspect(|program| assert!(program.is_consistent())).is_ok()
}

fn seeds() -> Vec<Vec<u8>> {
    let calls = assembler::Module::default()
        .decorate(20, Decoration::SpecId, &[1])
        .constants(&[(Op::SpecConstant, &[UINT, 20, 3]), (Op::SpecConstantOp, &[UINT, 21, Op::IAdd as u32, 20, 20])])
        .function(30, &[(Op::Label, &[32]), (Op::IMul, &[UINT, 33, 31, 21]), (Op::ReturnValue, &[33])])
        .kernel(
            &[
                (Op::ULessThan, &[BOOL, 40, ITEM, 20]),
                (Op::BranchConditional, &[40, 41, 42]),
                (Op::Label, &[41]),
                (Op::FunctionCall, &[UINT, 43, 30, ITEM]),
                (Op::Branch, &[44]),
                (Op::Label, &[42]),
                (Op::Branch, &[44]),
                (Op::Label, &[44]),
                (Op::Phi, &[UINT, 45, 43, 41, 21, 42]),
            ],
            45,
        );
    let constant = StorageClass::UniformConstant as u32;
    let composites = assembler::Module::default()
        .constants(&[
            (Op::Constant, &[UINT, 20, 2]),
            (Op::TypeArray, &[21, UINT, 20]),
            (Op::TypeStruct, &[22, 21, ULONG]),
            (Op::ConstantComposite, &[21, 23, 20, 20]),
            (Op::ConstantNull, &[22, 24]),
            (Op::TypePointer, &[25, constant, 21]),
            (Op::TypePointer, &[26, constant, UINT]),
            (Op::Variable, &[25, 27, constant, 23]),
        ])
        .kernel(
            &[
                (Op::AccessChain, &[26, 30, 27, ITEM]),
                (Op::Load, &[UINT, 31, 30]),
                (Op::CompositeInsert, &[22, 32, 31, 24, 0, 1]),
                (Op::CompositeExtract, &[UINT, 33, 32, 0, 1]),
            ],
            33,
        );
    vec![calls.bytes(), composites.bytes()]
}

/// Changes, moves, copies or drops one instruction, and keeps its length right.
fn mutate(input: &mut Vec<u8>, random: &mut Rng) {
    let Ok(module) = Module::parse(input) else { return };
    let mut all: Vec<_> = module.instructions().map(|it| (it.opcode, it.operands.to_vec())).collect();
    let (at, other) = (random.usize(..all.len()), all[random.usize(..all.len())].clone());
    let (opcode, operands) = &mut all[at];
    let word = match random.u8(..8) {
        0 => [0, 1 << 16, 1 << 28, 1 << 31, u32::MAX][random.usize(..5)],
        1 | 2 => random.u32(..200),
        _ => random.choice(&other.1).copied().unwrap_or(1),
    };
    match (random.u8(..12), random.choice(0..operands.len())) {
        (0, _) => *opcode = random.u32(..370),
        (1, _) => *opcode = (*opcode + random.u32(..9)).saturating_sub(4) & 0xffff,
        (2, _) => operands.push(word),
        (3, _) => _ = operands.pop(),
        (4, _) => _ = all.remove(at),
        (5, _) => all.insert(at, other),
        (6, _) | (_, None) => {
            let moved = all.remove(at);
            all.insert(random.usize(..=all.len()), moved);
        }
        (_, Some(index)) => operands[index] = word,
    }
    input.truncate(20);
    for (opcode, operands) in all {
        input.extend(((operands.len() as u32 + 1) << 16 | opcode).to_ne_bytes());
        input.extend_from_slice(bytemuck::cast_slice(&operands));
    }
}
