//! The strict mode between walkers, and between the GPU and the CPU.

use cruller_drm::MapMode;
use cruller_isa::commands::*;
use cruller_isa::inst::{Condition, Dst, Flag, Instruction, Opcode, Src, Type::UD};
use cruller_isa::message::{Access, Message, Space};
use cruller_sim::Options;

use crate::rig::{CONSTANTS, Rig, STORED, flush, invalidate};

fn strict(seed: u64) -> Rig {
    Rig::with_options("skl", Options { strict: Some(seed), ..Options::default() })
}

/// A second walker, after these commands, stores its own first value.
fn store_twice(seed: u64, between: &[PipeControl]) -> u32 {
    let mut rig = strict(seed);
    let generation = rig.device.generation;
    rig.constants.extend_from_within(..);
    rig.constants[24] = 99;
    let load = MediaCurbeLoad { start: CONSTANTS + 64, length: 64 }.to_dwords(generation);
    rig.repeat_walker(between.iter().map(|control| control.to_dwords(generation)).chain([load]));
    rig.run().unwrap()[0]
}

#[test]
fn walkers_overlap_until_a_stall() {
    assert!((0..8).all(|seed| store_twice(seed, &[flush()]) == 99));
    assert!((0..8).any(|seed| store_twice(seed, &[invalidate()]) == STORED[0]));
}

#[test]
fn the_constant_cache_misses_writes_until_a_flush_and_then_an_invalidation() {
    let read_then_store = |between: &[PipeControl]| {
        let mut rig = strict(0);
        let gather = Message::DwordScattered {
            access: Access::Read,
            space: Space::Constant(0),
            lanes: 8,
            count: 1,
            header: false,
        };
        let zeros = Instruction::mov(8, Dst::grf(320, UD), Src::ud(0));
        rig.kernel.splice(0..0, [zeros, Instruction::send(8, Some(11), 10, None, gather.encode(rig.device).unwrap())]);
        let generation = rig.device.generation;
        rig.repeat_walker(between.iter().map(|control| control.to_dwords(generation)));
        rig.run()
    };
    assert_eq!(read_then_store(&[flush(), invalidate()]), Ok(STORED));
    let at_once = PipeControl { constant_cache_invalidate: true, ..flush() };
    for between in [&[flush()][..], &[invalidate(), flush()], &[at_once]] {
        assert!(read_then_store(between).unwrap_err().contains("the constant cache may be stale"));
    }
}

#[test]
fn state_and_code_that_a_kernel_wrote_need_an_invalidation() {
    for (cache, offset) in [("state", CONSTANTS), ("instruction", crate::rig::KERNEL + 16)] {
        let mut rig = strict(0);
        // The kernel writes back the dwords that it reads there.
        let read =
            Message::Untyped { access: Access::Read, space: Space::Surface(0), lanes: 8, channels: 1, header: false };
        rig.kernel.insert(0, Instruction::send(8, Some(2), 1, None, read.encode(rig.device).unwrap()));
        (rig.surface.address, rig.surface_is_the_heap) = (offset.into(), true);
        let generation = rig.device.generation;
        let load = MediaCurbeLoad { start: CONSTANTS, length: 64 }.to_dwords(generation);
        rig.repeat_walker([flush().to_dwords(generation), load]);
        assert!(rig.run().unwrap_err().contains(&format!("the {cache} cache may be stale")));
    }
}

/// The kernel stores, waits for the CPU to set a dword, and ends. Meanwhile the CPU writes at `offset`.
fn write_beside_the_gpu(offset: usize, mocs: u32) -> Result<[u32; 8], String> {
    const SIGNAL: u32 = 0x400;
    let mut rig = strict(0);
    rig.surface = SurfaceState::raw_buffer(rig.device.generation, 0, 0x800, mocs);
    let read =
        Message::Untyped { access: Access::Read, space: Space::Surface(0), lanes: 8, channels: 1, header: false };
    let spin = [
        Instruction::mov(8, Dst::grf(320, UD), Src::ud(SIGNAL)),
        Instruction::send(8, Some(11), 10, None, read.encode(rig.device).unwrap()),
        Instruction::new(Opcode::Cmp, 8, Dst::null(UD), &[Src::scalar(352, UD), Src::ud(0)])
            .with_condition(Condition::Eq, Flag(0)),
        Instruction::jmpi(-32).predicated(Flag(0), false),
    ];
    rig.kernel.splice(1..1, spin);
    let output = rig.output.map(MapMode::WriteBack).unwrap();
    rig.submit(true).unwrap();
    while output.load_u32(0) == 0 {
        assert_eq!(rig.model.last_fault(), None);
        std::thread::yield_now();
    }
    output.write(offset, &[1]);
    output.write(SIGNAL as usize, &[1]);
    rig.result()
}

#[test]
fn the_cpu_may_not_write_a_line_that_l3_holds() {
    let (uncached, cached) = (0, 2 << 1);
    assert_eq!(write_beside_the_gpu(64, cached), Ok(STORED));
    assert!(write_beside_the_gpu(63, cached).unwrap_err().contains("while L3 held its line"));
    assert_eq!(write_beside_the_gpu(63, uncached), Ok(STORED));
}
