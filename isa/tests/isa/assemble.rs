use cruller_isa::inst::{Dst, Flag, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::{
    AssembleError, DecodeError, DistanceLoad, EncodeError, assemble, decode, decode_all, disassemble, encode,
};

use crate::device;

fn compactable() -> Instruction {
    let vector = |register: u32| Src::vector(32 * register, Type::F, 8);
    Instruction::new(Opcode::Add, 8, Dst::grf(64, Type::F), &[vector(3), vector(4)])
}

#[test]
fn branches_reach_their_targets_across_short_instructions() {
    let code = [
        Instruction::branch(Opcode::If, 8, 3, 5).predicated(Flag(1), false),
        compactable(),
        Instruction::branch(Opcode::Else, 8, 5, 5),
        compactable(),
        compactable(),
        Instruction::branch(Opcode::Endif, 8, 6, 0),
        Instruction::jmpi(1),
        Instruction::jmpi(8),
    ];
    for name in ["ivb", "hsw", "bdw", "skl", "icl"] {
        let device = device(name);
        let assembly = assemble(device, &code, &[], true).unwrap();
        assert_eq!(assembly.offsets, [0, 16, 24, 40, 48, 56, 72, 88, 104]);
        let decoded = decode_all(device, &assembly.bytes).unwrap();
        let jips: Vec<i32> =
            decoded.iter().filter_map(|(offset, inst)| Some(*offset as i32 + inst.as_branch()?.jip)).collect();
        assert_eq!(jips, [40, 56, 72, 16, 104], "{name}");
        assert_eq!(disassemble(device, &assembly.bytes), Ok(assembly.listing(device)));
        assert_eq!(assemble(device, &code, &[], false).unwrap().bytes.len(), 16 * code.len());
    }
}

#[test]
fn distances_are_in_the_jumps_own_units() {
    let ip = Dst::reg(Reg::Ip, 0, Type::UD);
    let code = [
        Instruction::mov(1, Dst::grf(64, Type::D), Src::d(0)).no_mask(),
        compactable(),
        Instruction::jmpi_register(Src::scalar(64, Type::D)),
        Instruction::new(Opcode::Add, 1, ip, &[ip.as_src(1), Src::d(0)]).no_mask(),
    ];
    let distances = [DistanceLoad { load: 0, jump: 2, target: 1 }, DistanceLoad { load: 3, jump: 3, target: 1 }];
    for (name, jmpi) in [("ivb", -3), ("skl", -24)] {
        let decoded =
            decode_all(device(name), &assemble(device(name), &code, &distances, true).unwrap().bytes).unwrap();
        assert_eq!((decoded[0].1.src[0], decoded[3].1.src[1]), (Src::d(jmpi), Src::d(-24)));
    }
}

#[test]
fn a_target_out_of_range_is_an_error() {
    // 16 bits of 8-byte units reach 16,383 long instructions ahead.
    for (target, fits) in [(16_383, true), (16_385, false)] {
        for branch in [Instruction::jmpi(target), Instruction::branch(Opcode::Endif, 8, target, 0)] {
            let mut code = vec![Instruction::NOP; target as usize];
            code[0] = branch;
            let error = assemble(device("ivb"), &code, &[], false).err();
            assert_eq!(error, (!fits).then_some(AssembleError::OutOfRange { index: 0 }));
            assert!(assemble(device("skl"), &code, &[], false).is_ok());
        }
    }
    for target in [-1, 2] {
        assert_eq!(
            assemble(device("skl"), &[Instruction::jmpi(target)], &[], true),
            Err(AssembleError::BadTarget { index: 0 })
        );
    }
}

#[test]
fn what_does_not_fit_is_an_error() {
    let skl = device("skl");
    let mov = |dst, src| encode(skl, &Instruction::mov(8, dst, src));
    assert_eq!(mov(Dst::grf(4096, Type::F), Src::f(1.0)), Err(EncodeError::Field("register")));
    assert_eq!(mov(Dst::grf(0, Type::F).with_stride(3), Src::f(1.0)), Err(EncodeError::Field("destination stride")));
    assert_eq!(mov(Dst::grf(0, Type::B), Src::immediate(1, Type::B)), Err(EncodeError::Field("immediate type")));
    assert_eq!(encode(device("ivb"), &Instruction::branch(Opcode::Goto, 8, 16, 16)), Err(EncodeError::Field("opcode")));

    let mut bytes = encode(skl, &compactable()).unwrap();
    assert_eq!(decode(skl, &bytes[..15]), Err(DecodeError::Truncated));
    bytes[15] |= 0x80;
    assert_eq!(decode(skl, &bytes), Err(DecodeError::ReservedBits(1 << 127)));
    let mut bytes = mov(Dst::grf(0, Type::W), Src::w(5)).unwrap();
    bytes[14] = 0;
    assert_eq!(decode(skl, &bytes), Err(DecodeError::ReservedBits(5 << 112)), "a word immediate is repeated");
}

#[test]
fn one_three_source_instruction_suits_every_device() {
    let sources =
        [Src::scalar(68, Type::F).negated(), Src::vector(128, Type::F, 8).absolute(), Src::vector(160, Type::F, 8)];
    let vector = Instruction::new(Opcode::Mad, 8, Dst::grf(320, Type::F), &sources);
    let scalar = Instruction::new(Opcode::Mad, 1, Dst::grf(344, Type::F), &[Src::scalar(76, Type::F); 3]).no_mask();
    for name in ["ivb", "hsw", "bdw", "skl", "icl"] {
        for mad in [vector, scalar] {
            assert_eq!(decode(device(name), &encode(device(name), &mad).unwrap()), Ok((mad, 16)), "{name}");
        }
    }
}
