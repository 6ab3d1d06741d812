use std::collections::HashSet;

use cruller_isa::inst::{
    Condition, Descriptor, Dst, Flag, Format, Instruction, MathFunction, Opcode, Place, PredicateControl, Reg, Region,
    SendInfo, Src, Type,
};
use cruller_isa::rules::{self, Scope};
use cruller_isa::{Device, assemble, decode, decode_all, disassemble, encode};
use cruller_tests::iga;
use fastrand::Rng;

use crate::device;

const DEVICES: [&str; 4] = ["hsw", "bdw", "skl", "icl"];
const LENGTH: usize = 4000;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn place(random: &mut Rng, ty: Type) -> Place {
    match random.u32(..20) {
        0 => Place::Indirect { address: random.u8(..16), offset: random.i16(-512..512) },
        1 => Place::Direct {
            reg: pick(random, &[Reg::Null, Reg::Acc(0), Reg::Acc(1), Reg::Address, Reg::Flag(1)]),
            byte: 0,
        },
        2..8 => Place::grf(random.u32(..4096) & !(ty.bytes() - 1)),
        _ => Place::grf(32 * random.u32(..128)),
    }
}

fn source(random: &mut Rng, ty: Type, exec_size: u8) -> Src {
    let place = place(random, ty);
    let mut src = match random.u32(..12) {
        0 => return Src::immediate(random.u64(..), ty),
        1 => return Src::immediate(random.i64(-5000..5000) as u64, ty),
        2 if exec_size == 8 => return Src::immediate(random.u64(..), pick(random, &[Type::V, Type::UV, Type::VF])),
        2 | 3 => Src::new(
            place,
            ty,
            Region::new(
                pick(random, &[0, 2, 8, 32, Region::ROW_ADDRESSES]),
                1 << random.u8(..5),
                pick(random, &[0, 1, 2, 4]),
            ),
        ),
        _ => Src::strided(place, ty, pick(random, &[0, 0, 1, 1, 1, 2, 4]), exec_size),
    };
    (src.negate, src.abs) = (random.u8(..6) == 0, random.u8(..8) == 0);
    src
}

/// Any mix of fields, which may well be illegal.
fn candidate(random: &mut Rng, opcode: Opcode) -> Instruction {
    use Type::*;
    let exec_size = pick(random, &[1, 2, 4, 8, 8, 8, 16, 16, 32]);
    let types = [UB, B, UW, W, UD, UD, D, D, UQ, Q, HF, F, F, F, DF];
    let usual = pick(random, &types);
    let [ty, a, b, c] = [(); 4].map(|()| if random.u8(..5) == 0 { pick(random, &types) } else { usual });
    let dst = Dst { place: place(random, ty), ty, stride: pick(random, &[1, 1, 1, 1, 2, 4]) };
    let sources = [a, b, c].map(|ty| source(random, ty, exec_size));
    let mut inst = match (opcode, opcode.format()) {
        (Opcode::Jmpi, _) if random.bool() => {
            return Instruction::jmpi_register(Src::scalar(4 * random.u32(..1024), D));
        }
        (Opcode::Jmpi, _) => {
            return Instruction::jmpi(random.i32(0..LENGTH as i32)).predicated(Flag(random.u8(..4)), random.bool());
        }
        (Opcode::Wait, _) => return Instruction::wait(),
        (Opcode::Nop, _) => return Instruction::NOP,
        (Opcode::Math, _) => Instruction::math(pick(random, &MathFunction::ALL[..12]), exec_size, dst, &sources),
        (_, Format::Jump | Format::Fork) => {
            Instruction::branch(opcode, exec_size, random.i32(0..LENGTH as i32), random.i32(0..LENGTH as i32))
        }
        (_, Format::Send | Format::SplitSend) => {
            let second = (opcode == Opcode::Sends).then(|| random.u8(..128));
            let extended = Descriptor::Immediate(if second.is_some() { random.u32(..16) << 6 } else { 0 });
            let info = SendInfo {
                sfid: pick(random, &[10, 12]),
                descriptor: Descriptor::Address(0),
                extended,
                end_of_thread: false,
            };
            Instruction::send(exec_size, Some(random.u8(..128)), random.u8(..128), second, info)
        }
        _ => Instruction::new(opcode, exec_size, dst, &sources),
    };
    inst.src = Instruction::new(opcode, exec_size, dst, inst.sources()).src;
    let mut rarely = || random.u8(..8) == 0;
    let (moved, predicated, tested) =
        (rarely(), rarely(), rarely() || matches!(opcode, Opcode::Cmp | Opcode::Cmpn | Opcode::Csel));
    if matches!(opcode.format(), Format::Basic | Format::ThreeSource) {
        (inst.no_mask, inst.acc_write, inst.no_dependency_check, inst.no_dependency_clear) =
            (rarely(), rarely(), rarely(), rarely());
        inst.saturate =
            rarely() && matches!(opcode, Opcode::Mov | Opcode::Add | Opcode::Mad | Opcode::Math | Opcode::Sel);
        inst = if rarely() { inst.switching() } else { inst };
        if tested {
            inst = inst.with_condition(pick(random, Condition::ALL), Flag(random.u8(..4)));
        }
    }
    if predicated && opcode != Opcode::Join {
        // Align16 gives other meanings to the codes of the groups.
        let control = if opcode.format() == Format::ThreeSource {
            PredicateControl::Normal
        } else {
            pick(random, PredicateControl::ALL)
        };
        inst = inst.predicated_by(Flag(random.u8(..4)), control, random.bool());
    }
    inst.at_channel(if moved { exec_size.max(4) * random.u8(..32 / exec_size.max(4)) } else { 0 })
}

/// Opcodes that compute kernels use, and that need no special operands.
fn is_ordinary(opcode: Opcode) -> bool {
    use Opcode::*;
    !matches!(
        opcode,
        Illegal | Movi | Smov | Dim | Call | Ret | Sendc | Sendsc | Madm | Line | Pln | Dp2 | Dp3 | Dp4 | Dph
    )
}

#[test]
fn iga64_reads_random_instructions_as_we_meant_them() {
    for device in DEVICES.map(device) {
        let mut random = Rng::with_seed(device.pci_id().into());
        let opcodes: Vec<_> = Opcode::ALL
            .iter()
            .copied()
            .filter(|&opcode| is_ordinary(opcode) && opcode.exists_on(device.generation))
            .filter(|&opcode| opcode != Opcode::Csel || !device.errata.no_csel)
            .collect();
        let is_legal = |inst: &Instruction| {
            // On Haswell iga64 prints a negation in logic as `~`, and drops the modifiers that Mesa uses on math.
            let misread = device.name() == "hsw"
                && (inst.opcode.is_logic() || inst.opcode == Opcode::Math)
                && inst.src.iter().any(|src| src.has_modifier());
            !misread && (inst.as_branch().is_some() || encode(device, inst).is_ok())
        };
        let code: Vec<_> = (opcodes.iter().cycle().take(LENGTH))
            .map(|&opcode| {
                let mut candidates = std::iter::repeat_with(|| candidate(&mut random, opcode)).take(100_000);
                candidates
                    .find(|inst| is_legal(inst) && rules::check(device, inst, Scope::Compiler).is_ok())
                    .unwrap_or_else(|| panic!("no legal {opcode:?}"))
            })
            .collect();
        for compact in [false, true] {
            let assembly = assemble(device, &code, &[], compact).unwrap();
            assert_eq!(assembly.bytes.len() < 16 * LENGTH, compact);
            for listing in [assembly.listing(device), disassemble(device, &assembly.bytes).unwrap()] {
                iga::compare(device, &assembly.bytes, &listing).unwrap_or_else(|error| panic!("{device}:\n{error}"));
            }
        }
    }
}

/// Short instructions with every index that can stand in a legal one.
fn short_instructions(device: Device) -> Vec<u8> {
    let mut random = Rng::with_seed(0);
    let (mut code, mut seen) = (Vec::new(), HashSet::new());
    for _ in 0..400_000 {
        // mov, add or mad; the compaction bit; registers below 64, or an immediate.
        let opcode = pick(&mut random, &[1, 64, 91]);
        let fields = if opcode == 91 {
            0x7efd_ffff_9003_ff00
        } else {
            pick(&mut random, &[0x3f3f_3fff_c07f_1f00, 0x0000_00ff_c07f_1f00])
        };
        let short = random.u64(..) & fields | 1 << 29 | opcode;
        let Ok((inst, _)) = decode(device, &short.to_le_bytes()) else { continue };
        let known_registers =
            inst.sources().iter().map(|src| src.place).chain([inst.dst.place]).all(|place| match place {
                Place::Direct { reg, byte } => matches!(reg, Reg::Grf(_)) || reg == Reg::Null && byte == 0,
                _ => true,
            });
        if inst.align16.is_none() && known_registers && rules::check(device, &inst, Scope::Hardware).is_ok() {
            let indices = [8, 13, 18, 30, 35].map(|low| (opcode, low, short >> low & 31));
            if indices.into_iter().filter(|&index| seen.insert(index)).count() > 0 {
                code.extend(short.to_le_bytes());
            }
        }
    }
    code
}

#[test]
fn iga64_expands_short_instructions_as_we_do() {
    for device in DEVICES.map(device) {
        let code = short_instructions(device);
        assert!(decode_all(device, &code).unwrap().len() > 80, "{device}");
        iga::compare(device, &code, &disassemble(device, &code).unwrap())
            .unwrap_or_else(|error| panic!("{device}:\n{error}"));
    }
}
