//! The tuned handlers against the reference, on random instructions and random state.

use cruller_isa::inst::Type::*;
use cruller_isa::inst::{Condition, Detail, Flag, MathFunction, Place, Predicate, PredicateControl, Region};
use fastrand::Rng;

use super::*;
use crate::eu::alu::Operation;
use crate::eu::barrier::Barrier;
use crate::eu::group::Group;
use crate::eu::port::{Images, Send, Surfaces, Target};
use crate::eu::thread::{FloatMode, Thread, layout};
use crate::eu::tuned::{Step, Work, is_tuned};

const EDGES: [u32; 16] = [
    0,
    1,
    31,
    32,
    0x7f,
    0x8000,
    0x7f_ffff,
    0x80_0000,
    0x3f80_0000,
    0x4f00_0000,
    0x7f80_0000,
    0x7fc0_0001,
    0x7ff0_0000,
    0x3800_1000,
    0x7fff_ffff,
    0x7f7f_ffff,
];

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn dword(random: &mut Rng) -> u32 {
    match random.u8(..5) {
        0 => pick(random, &EDGES),
        1 => pick(random, &EDGES) ^ pick(random, &[1 << 31, u32::MAX]),
        2 => (4.0 * random.f32() - 2.0).to_bits(),
        _ => random.u32(..),
    }
}

fn random_thread(random: &mut Rng) -> Thread {
    let mut thread = Thread::default();
    thread.restart(if random.bool() { u32::MAX } else { random.u32(..) }, random.u64(..));
    (0..8 * 32).step_by(4).for_each(|offset| thread.registers.set_dword(offset, dword(random)));
    let rounding = if random.u8(..8) == 0 { random.u32(..4) << 4 } else { 0 };
    thread.float_mode = FloatMode::from_control(rounding | random.u32(..4) << 6 | random.u32(..2) << 10, true).unwrap();
    thread
}

/// Operands crowd into a few registers, so that they often overlap.
fn random_place(random: &mut Rng, ty: Type) -> Place {
    let byte = if random.bool() { 0 } else { random.u8(..32) & !(ty.bytes() as u8 - 1) };
    match random.u8(..16) {
        0 => Place::Direct { reg: Reg::Acc(random.u8(..2)), byte },
        1 => Place::Direct { reg: pick(random, &[Reg::Null, Reg::Flag(0), Reg::Address]), byte: 0 },
        _ => Place::Direct { reg: Reg::Grf(random.u8(..6)), byte },
    }
}

/// It may break static rules: the handlers must agree on whatever the reference can run.
fn random_instruction(random: &mut Rng) -> Instruction {
    use Opcode::*;
    let floats = random.u8(..3) == 0;
    let opcode = match floats {
        true => pick(random, &[Mov, Sel, Cmp, Add, Mul, Mad, Mac, Rndd, Rndu, Rnde, Rndz, Math]),
        false => pick(
            random,
            &[Mov, Sel, Cmp, Not, And, Or, Xor, Add, Mul, Mad, Shl, Shr, Asr, Addc, Subb, Mach, Lzd, Cbit, Math],
        ),
    };
    let source_types: &[Type] =
        if floats { pick(random, &[&[F], &[F], &[DF], &[DF], &[HF]]) } else { &[D, UD, D, UD, W, UW, B, UB] };
    let dst_type = if random.u8(..6) == 0 { pick(random, &[F, D, UD, W, DF, HF]) } else { pick(random, source_types) };
    let exec_size = pick(random, &[1, 2, 4, 8, 8, 16, 16, 32]);
    let sources = [(); 3].map(|()| {
        let ty = pick(random, source_types);
        let place = random_place(random, ty);
        let source = match random.u8(..6) {
            0 => Src::immediate(dword(random).into(), ty),
            1 => Src::new(place, ty, Region::new(random.u8(..5), pick(random, &[1, 2, 4]), random.u8(..3))),
            _ => Src::strided(place, ty, pick(random, &[0, 1, 1, 1, 2, 4]), exec_size),
        };
        Src { negate: random.u8(..5) == 0, abs: random.u8(..10) == 0, ..source }
    });
    let dst = Dst { place: random_place(random, dst_type), ty: dst_type, stride: pick(random, &[1, 1, 1, 2, 4]) };
    let control = if random.bool() { PredicateControl::Normal } else { pick(random, PredicateControl::ALL) };
    let functions =
        Vec::from_iter(MathFunction::ALL.iter().filter(|function| function.is_integer_division() != floats));
    Instruction {
        detail: if opcode == Math { Detail::Math(*pick(random, &functions)) } else { Detail::None },
        channel_offset: if random.bool() { 0 } else { 4 * random.u8(..8) },
        no_mask: random.u8(..4) == 0,
        predicate: (random.u8(..3) == 0).then(|| Predicate { control, invert: random.bool() }),
        condition: (opcode == Cmp || random.u8(..3) == 0).then(|| pick(random, Condition::ALL)),
        flag: Flag(pick(random, &[0, 0, 2, 3])),
        saturate: random.u8(..8) == 0,
        acc_write: if matches!(opcode, Addc | Subb | Mach) { random.u8(..4) != 0 } else { random.u8(..16) == 0 },
        ..op(opcode, exec_size, dst, &sources)
    }
}

/// Runs one step in a group whose local memory is `slm`.
fn run_step(
    device: Device,
    step: &Step,
    thread: &mut Thread,
    slm: &[std::sync::atomic::AtomicU64],
) -> violation::Outcome {
    let memory = AddressSpace::new();
    let walker = Rig { device, slm_bytes: 1, ..Rig::new("skl") }.walker(&|_| Ok(Surface::Null));
    let bus = port::Bus { memory: &memory, watcher: None };
    let mut group = Group {
        walker: &walker,
        code: Code { device, memory: &memory, kernel_address: CODE },
        id: [0; 3],
        surfaces: &Surfaces::new(&walker, bus),
        images: &Images::new(walker.images, bus),
        flat: Target::flat(bus),
        slm: Target::local(bus, address_space::Window::over(slm)),
        slm_index: None,
        barrier: Barrier::new(None, 1),
        order: 0,
        watcher: None,
        observer: None,
        scoreboards: Vec::new(),
    };
    step.run(thread, &mut group)
}

#[test]
fn tuned_arithmetic_gives_the_references_bits() {
    let mut random = Rng::with_seed(7);
    let devices = ["ivb", "skl", "icl"].map(device);
    let mut compared = 0;
    while compared < 80_000 {
        let (device, instruction) = (pick(&mut random, &devices), random_instruction(&mut random));
        let tier = pick(&mut random, &[Tier::Portable, Tier::best(), Tier::best()]);
        if !Operation::new(device, instruction, 0).is_ok_and(|operation| is_tuned(&operation, tier)) {
            continue;
        }
        let start = random_thread(&mut random);
        let [reference, tuned] = [Tier::Reference, tier].map(|tier| {
            let step = Step::new(0, Work::Compute(Operation::new(device, instruction, 0).unwrap().into()), tier);
            let mut thread = start.clone();
            run_step(device, &step, &mut thread, &[]).unwrap();
            thread.registers
        });
        if let Some(offset) =
            (0..layout::STAGING).step_by(4).find(|&offset| reference.dword(offset) != tuned.dword(offset))
        {
            let (expected, found) = (reference.dword(offset), tuned.dword(offset));
            panic!("{tier:?} on {device} gives {found:#x} for {expected:#x} at offset {offset}: {instruction:#?}");
        }
        compared += 1;
    }
}

#[test]
fn tuned_messages_give_the_references_bits() {
    let (mut random, device) = (Rng::with_seed(8), device("skl"));
    for _ in 0..20_000 {
        let (access, lanes) = (pick(&mut random, &[Access::Read, Access::Write]), pick(&mut random, &[8, 16]));
        let channels = if access == Access::Read { random.u8(1..16) } else { pick(&mut random, &[1, 3, 7, 15]) };
        let message = Message::Untyped { access, space: Space::SLM, lanes, channels, header: false };
        let second = random.u32(..message.lengths().payload());
        let info = message.encode_split(device, second).unwrap();
        let instruction = Instruction::send(
            pick(&mut random, &[1, lanes]),
            Some(random.u8(..4)),
            0,
            (second != 0).then_some(40),
            info,
        );

        // Lanes that write one address have no defined order, so each has bytes of its own. Some are out of bounds.
        let first = 4 * random.u32(..52) + pick(&mut random, &[0, 0, 0, 0, 2, 0xfff0, 0x1_0000]);
        let stride = match (access, channels) {
            (Access::Read, _) => pick(&mut random, &[None, Some(0), Some(4)]),
            (Access::Write, 1) => pick(&mut random, &[None, Some(4)]),
            (Access::Write, _) => None,
        };
        let mut start = random_thread(&mut random);
        let misaligned = random.usize(..200);
        let transfer = Send::new(device, &instruction, info).unwrap().transfer.unwrap();
        for lane in 0..usize::from(lanes) {
            let address = stride.map_or(4 + 16 * (lane as u32 * 7 % 16), |stride| first + stride * lane as u32);
            start.registers.set_dword(transfer.payload(4 * lane), address + u32::from(lane == misaligned));
        }
        let [reference, tuned] = [Tier::Reference, Tier::best()].map(|tier| {
            let step = Step::new(0, Work::Send(Send::new(device, &instruction, info).unwrap().into()), tier);
            let (mut thread, slm) = (start.clone(), Vec::from_iter((0..25).map(|index| junk::mix(index).into())));
            (run_step(device, &step, &mut thread, &slm), thread, format!("{slm:?}"))
        });
        assert!(reference == tuned, "{message:?}");
    }
}
