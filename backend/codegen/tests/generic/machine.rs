//! The machine back end, checked by its own validators. The `tests` crate runs its output on the model.

use crate::random_program::random_unit;
use crate::{compilation, parse};
use cruller_abi::DebugFlags;
use cruller_codegen::flow::structurize;
use cruller_codegen::interpreter::{Argument, Launch, interpret};
use cruller_codegen::ir::*;
use cruller_codegen::{CompileError, compile};
use cruller_isa::Device;
use fastrand::Rng;

/// Any graph at all, irreducible ones included. A count that falls in every block bounds the backward branches.
fn random_graph(rng: &mut Rng) -> Unit {
    let mut unit = parse("kernel \"graph\"\n  arg global \"out\"\n");
    let mut function = Function::new("graph", Vec::new());
    let count = rng.u32(3..24);
    (0..count).for_each(|_| _ = function.new_block());
    for block in 0..count - 1 {
        let forward = Edge::to(BlockId(rng.u32(block + 1..count.min(block + 4))));
        let anywhere = Edge::to(BlockId(rng.u32(1..count)));
        function[BlockId(block)].terminator = match rng.u8(..12) {
            0 if block > 0 => Terminator::Return(Vec::new()),
            1 | 2 => Terminator::Jump(forward),
            _ => Terminator::Branch(Operand::bool(false), [anywhere, forward]),
        };
    }
    function.sort_blocks();
    let dominators = Dominators::new(&Cfg::new(&function));
    let mut defined: Vec<(BlockId, Operand)> = Vec::new();
    for block in function.block_ids() {
        let mut b = Builder::new(&mut function, block);
        let lane = b.op(Op::LocalId(0), &[]);
        let state = if block.0 == 0 { vec![Operand::i32(40), lane] } else { b.add_params(block, [Type::I32; 2]) };
        let fuel = b.op_const(Op::Sub, state[0], 1);
        let mut hash = b.op_const(Op::Mul, state[1], 0x9e37_79b1);
        for &(_, value) in defined.iter().filter(|(home, _)| dominators.dominates(*home, block) && rng.bool()) {
            hash = b.op(Op::Xor, &[hash, value]);
            hash = b.op_const(Op::RotateLeft, hash, 7);
        }
        let hash = b.op_const(Op::Add, hash, block.0.into());
        defined.extend([(block, hash), (block, fuel)]);
        let deciding = if rng.u8(..3) == 0 { fuel } else { hash };
        let bit = b.op_const(Op::And, deciding, 1 << rng.u32(..3));
        let wants = b.op_const(Op::Compare(Relation::Ne, Sign::Signed), bit, 0);
        let may = b.op_const(Op::Compare(Relation::Gt, Sign::Signed), fuel, 0);
        let taken = b.op(Op::And, &[wants, may]);
        let address = Address::Surface(cruller_abi::Surface::Arg(0));
        let offset = b.op_const(Op::Shl, lane, 2);
        b.with_results(
            Op::Store(Access { address, element_bytes: 4, align: 4, volatile: false, block: false }),
            &[offset, hash],
            &[],
        );
        let terminator = &mut function[block].terminator;
        terminator.operands_mut().for_each(|condition| *condition = taken);
        terminator.edges_mut().iter_mut().for_each(|edge| edge.args = vec![fuel, hash]);
    }
    unit.functions.push(function);
    unit
}

fn stores(unit: &Unit) -> usize {
    unit.functions[0].insts().filter(|inst| matches!(inst.op, Op::Store(_))).count()
}

#[test]
fn structurisation_keeps_results_and_copies_no_code() {
    let device = "ivb".parse().unwrap();
    for seed in 0..1500 {
        let mut unit = random_graph(&mut Rng::with_seed(seed));
        verify(&unit).unwrap();
        let mut expected = Launch {
            group_size: [32, 1, 1],
            group_count: [1; 3],
            global_offset: [0; 3],
            args: vec![Argument::Buffer(0)],
            buffers: vec![vec![0; 128]],
            program_data: None,
            max_steps: 100_000,
        };
        let mut actual = expected.clone();
        interpret(&unit, device, &mut expected).unwrap();

        let before = unit.clone();
        let structure = structurize(&mut unit.functions[0]);
        verify(&unit).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{before}\n{unit}"));
        interpret(&unit, device, &mut actual).unwrap();
        assert!(actual == expected, "seed {seed}\n{before}\n{unit}");
        assert_eq!(stores(&unit), stores(&before));
        for (id, block) in unit.functions[0].block_ids().zip(&unit.functions[0].blocks) {
            for edge in block.terminator.edges().iter().filter(|edge| edge.target <= id) {
                assert_eq!(structure.loop_headed_by(edge.target).map(|headed| headed.exit.0), Some(id.0 + 1));
            }
        }
    }
}

#[test]
fn random_kernels_pass_the_allocation_checker_and_the_hardware_rules() {
    let devices = ["ivb", "skl", "icl", "ivb", "skl", "icl", "byt", "hsw", "bdw", "chv", "bxt", "ehl"];
    for seed in crate::equivalence::seeds() {
        let mut rng = Rng::with_seed(seed);
        let device = devices[rng.usize(..devices.len())];
        let has_doubles = device.parse::<Device>().unwrap().has_fp64;
        let unit = if seed % 3 == 0 { random_graph(&mut rng) } else { random_unit(&mut rng, 40, has_doubles) };
        let (simd, [no_uniform, untraced, far_jumps]) = (rng.u8(..4), [(); 3].map(|()| rng.u8(..6) == 0));
        let (simd8, simd16, simd32, spill) = (simd == 0, simd == 1, simd == 2, rng.bool());
        let debug =
            DebugFlags { simd8, simd16, simd32, spill, no_uniform, untraced, far_jumps, ..DebugFlags::default() };
        let kernel = compile(unit, &compilation(device, debug));
        let kernel = kernel.unwrap_or_else(|error| panic!("seed {seed} on {device} with {debug:?}: {error}"));
        assert!(!simd16 || kernel.simd == 16);
    }
}

/// Loads this many dwords from uniform addresses, and keeps them all through a loop.
fn kernel_with_uniform_values(count: u32) -> Unit {
    let loads: String = (0..count).map(|n| format!("  %v{n}:i32 = load.local.b4.a4 {}\n", 16 * n)).collect();
    let sums: String =
        (0..count).map(|n| format!("  %t{n}:i32 = mul %s{n}, %s{n}\n  %s{}:i32 = xor %t{n}, %v{n}\n", n + 1)).collect();
    parse(&format!(
        "kernel \"k\"\n\nfunction \"k\"\nentry:\n  %x:i32 = local_id.0\n{loads}  jump again(%x)\nagain(%s0:i32):\n{sums}\
         store.local.b4.a4 0, %s{count}\n  %more:bool = cmp.lt.u %s{count}, 7\n  branch %more, again(%s{count}), done\ndone:\n  return\n"
    ))
}

#[test]
fn uniform_values_cost_no_spills_until_the_registers_are_full() {
    let spill_bytes = |count| {
        compile(kernel_with_uniform_values(count), &compilation("skl", DebugFlags::default()))
            .unwrap()
            .stats
            .spill_bytes
    };
    assert_eq!(spill_bytes(400), 0);
    assert!(spill_bytes(1200) > 0);
}

#[test]
fn too_much_private_memory_is_refused_by_name() {
    let mut unit = kernel_with_uniform_values(1);
    unit.private_bytes = 1 << 30;
    let error = compile(unit, &compilation("ivb", DebugFlags::default())).unwrap_err();
    assert!(matches!(&error, CompileError::Limit(text) if text.contains("private memory")), "{error}");
}

#[test]
fn an_endless_loop_compiles() {
    let unit =
        parse("kernel \"k\"\n\nfunction \"k\"\nentry:\n  jump again\nagain:\n  store.local.b4.a4 0, 1\n  jump again\n");
    assert_eq!(compile(unit, &compilation("ivb", DebugFlags::default())).unwrap().stats.sends, 2);
}

#[test]
fn a_texel_finds_room_between_coordinates_that_are_used_again() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let coordinates: String = (0..7).map(|n| format!("%c{n}:i32 = mul %x, {}\n", 2 * n + 3)).collect();
        let read = |n| {
            let [u, v, r] = [(); 3].map(|()| rng.u8(..7));
            format!("%r{n}:i32, %g{n}:i32, %b{n}:i32, %a{n}:i32 = image.load 4, %c{u}, %c{v}, %c{r}\n")
                + &format!("store.local.b4.a4 %x, %r{n}, %g{n}, %b{n}, %a{n}\n")
        };
        let reads: String = (0..12).map(read).collect();
        let unit = parse(&format!(
            "kernel \"k\"\n\nfunction \"k\"\nentry:\n%x:i32 = local_id.0\n{coordinates}{reads}return\n"
        ));
        let device = ["hsw", "skl", "icl"][seed as usize % 3];
        let kernel = compile(unit, &compilation(device, DebugFlags { spill: true, ..DebugFlags::default() }));
        assert!(kernel.is_ok(), "seed {seed}: {kernel:?}");
    }
}
