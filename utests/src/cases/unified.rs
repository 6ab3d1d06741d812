//! Shared virtual memory and `cl_intel_unified_shared_memory`. Most cases run on each kind of memory that there is.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels, random};
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, Kernel, Kind, Pointer, Program, Value};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc;

cases![
    kernels_follow_stored_pointers,
    pointers_in_structs_keep_launches_in_order,
    a_pointer_argument_may_point_anywhere,
    a_program_has_the_same_variables_wherever_its_arguments_point,
    unified_memory_is_copied_and_filled,
    kernels_use_atomics_on_unified_memory,
    a_buffer_lies_in_shared_virtual_memory,
    the_host_writes_fine_grained_bytes_beside_a_kernel,
    an_enqueued_free_waits_its_turn,
    a_blocking_free_waits_for_the_users_of_its_memory,
    unified_allocations_describe_themselves,
    invalid_uses_of_unified_memory_are_refused,
];

const EXTENSION: &str = "cl_intel_unified_shared_memory";

fn svm_capabilities(it: &Fixture) -> u64 {
    it.context.device().info(CL_DEVICE_SVM_CAPABILITIES).map_or(0, |info| info.value())
}

/// Cruller has shared virtual memory exactly where it has the extension, which so names the skip.
fn require_svm(it: &Fixture) -> Result<()> {
    if svm_capabilities(it) == 0 { it.require(EXTENSION) } else { Ok(()) }
}

fn svm_kinds(it: &Fixture) -> Vec<Kind> {
    let kinds =
        [(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, Kind::CoarseSvm), (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, Kind::FineSvm)];
    kinds.into_iter().filter(|(bit, _)| svm_capabilities(it) & bit != 0).map(|(_, kind)| kind).collect()
}

fn on_each_kind(it: &Fixture, check: impl Fn(Kind) -> Result<()>) -> Result<()> {
    let of_intel = if it.offers(EXTENSION)? { &[Kind::Host, Kind::Device, Kind::Shared][..] } else { &[] };
    [&svm_kinds(it), of_intel].concat().into_iter().try_for_each(|kind| check(kind).context(format!("with {kind:?}")))
}

fn program(it: &Fixture) -> Result<Program> {
    require_svm(it)?;
    Ok(it.context.build(kernels!("unified.cl"), "-cl-std=CL3.0")?)
}

fn kernels_follow_stored_pointers(it: &Fixture) -> Result<()> {
    const LISTS: usize = 40;
    let kernel = program(it)?.kernel("close_lists")?;
    on_each_kind(it, |kind| {
        // Each list has a node in each allocation, and goes through them in an order of its own.
        let rows = [(); 3].map(|()| it.context.unified::<[usize; 2]>(kind, LISTS));
        let rows = rows.into_iter().collect::<Result<Vec<_>, _>>()?;
        let next = |row: usize, list: usize| [[1, 2, 0], [2, 0, 1]][list % 2][row];
        let nodes = |row, is_closed: bool| {
            let link =
                |list| if next(row, list) > 0 || is_closed { rows[next(row, list)].at(list as isize).1 } else { 0 };
            Vec::from_iter((0..LISTS).map(|list| [link(list), list << (8 * row)]))
        };
        (0..3).try_for_each(|row| rows[row].write(&it.queue, 0, &nodes(row, false)).map(drop))?;
        kernel.reaches(&[rows[1].at(0), rows[2].at(0)])?;
        let sums = it.compute::<usize, 1>(&kernel, LISTS, &[&rows[0].at(0)], [LISTS])?;
        expect_equal(&sums, (0..LISTS).map(|list| list * 0x10101))?;
        (0..3).try_for_each(|row| match kind {
            Kind::Device => expect_equal(&rows[row].read(&it.queue)?, nodes(row, true)),
            _ => rows[row].on_host(&it.queue, |found| expect_equal(found, nodes(row, true)))?,
        })
    })
}

fn allow_indirect_access(kernel: &Kernel) -> Result<()> {
    let names = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
    Ok(names.into_iter().try_for_each(|name| kernel.set_exec_info(name, &[CL_TRUE]))?)
}

fn pointers_in_structs_keep_launches_in_order(it: &Fixture) -> Result<()> {
    const LEN: usize = 500;
    let (program, queue) = (program(it)?, it.context.queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?);
    on_each_kind(it, |kind| {
        let (add, triple) = (program.kernel("add_reversed")?, program.kernel("triple")?);
        let sides = [it.context.unified::<u32>(kind, LEN)?, it.context.unified(kind, LEN)?];
        let mut expected = random::<u32>(1, LEN);
        sides[0].write(&queue, 0, &expected)?;
        add.reaches(&[sides[0].at(0), sides[1].at(0)])?;
        if !kind.is_svm() {
            allow_indirect_access(&add)?;
        }
        // Held back, all the launches are submitted together.
        let start = it.context.user_event()?;
        let mut last = queue.marker(&[&start])?;
        for turn in 0..6 {
            let (from, to) = (sides[turn % 2].at(0), sides[1 - turn % 2].at(0));
            add.set_args(&[&Value([to.1, from.1, turn])])?;
            triple.set_args(&[&to])?;
            last = queue.launch(&triple, [LEN], &[&queue.launch(&add, [LEN], &[&last])?])?;
            expected = expected.iter().rev().map(|it| it.wrapping_add(turn as u32).wrapping_mul(3)).collect();
        }
        start.set_status(CL_COMPLETE)?;
        last.wait()?;
        expect_equal(&sides[0].read(&queue)?, expected)
    })
}

fn a_pointer_argument_may_point_anywhere(it: &Fixture) -> Result<()> {
    let program = program(it)?;
    let (copy, addresses) = (program.kernel("copy_backwards")?, program.kernel("addresses")?);
    let bytes = random::<u8>(2, 5000);
    on_each_kind(it, |kind| {
        let (from, to) = (it.context.unified::<u8>(kind, 5000)?, it.context.unified::<u8>(kind, 100)?);
        from.write(&it.queue, 0, &bytes)?;
        for (start, end, skipped) in [(0, 4999, 0), (3, 4098, -2), (37, 77, 0)] {
            to.write(&it.queue, 0, &[0; 100])?;
            it.queue.run(&copy, &[&to.at(start), &from.at(end), &skipped], [50])?;
            let mut expected = [0; 100];
            let copied = bytes[..end as usize].iter().rev().take(50);
            expected[(start as i32 + skipped) as usize..].iter_mut().zip(copied).for_each(|(to, from)| *to = *from);
            expect_equal(&to.read(&it.queue)?, expected)?;
        }
        for pair in [[from.at(0), Pointer(kind, 0)], [to.at(99), from.at(1)]] {
            expect_equal(&it.compute(&addresses, 2, &[&pair[0], &pair[1]], [1])?, pair.map(|pointer| pointer.1))?;
        }
        Ok(())
    })
}

fn a_program_has_the_same_variables_wherever_its_arguments_point(it: &Fixture) -> Result<()> {
    require_svm(it)?;
    it.require("__opencl_c_program_scope_global_variables")?;
    let source = "global int launches = 5; kernel void next(global int *out) { *out = ++launches; }";
    let kernel = it.context.build(source, "-cl-std=CL3.0")?.kernel("next")?;
    let out = it.context.unified::<i32>(Kind::CoarseSvm, 3)?;
    [1, 0, 2].into_iter().try_for_each(|index| it.queue.run(&kernel, &[&out.at(index)], [1]))?;
    expect_equal(&out.read(&it.queue)?, [7, 6, 8])
}

fn unified_memory_is_copied_and_filled(it: &Fixture) -> Result<()> {
    const LEN: usize = 100_000;
    require_svm(it)?;
    on_each_kind(it, |kind| {
        let (source, target) = (it.context.unified::<u8>(kind, LEN)?, it.context.unified::<u8>(kind, LEN)?);
        let (bytes, mut expected) = (random::<u8>(3, LEN), random::<u8>(4, LEN));
        source.write(&it.queue, 0, &bytes)?;
        target.write(&it.queue, 0, &expected)?;
        for (from, to, size) in [(16, 32, 70_000), (5, 80_003, 1001), (64, 128, 64)] {
            // SAFETY: the bytes lie in the allocations, which outlive the read below.
            unsafe { it.queue.copy_bytes(target.at(to as isize), source.at(from as isize).raw(), size, false) }?;
            expected[to..][..size].copy_from_slice(&bytes[from..][..size]);
        }
        for (unit, to, count) in [(128, 1280, 520), (1, 90_001, 7), (4, 95_004, 300)] {
            // SAFETY: as above.
            unsafe { it.queue.fill_bytes(target.at(to as isize), &bytes[..unit], unit * count) }?;
            expected[to..][..unit * count].copy_from_slice(&bytes[..unit].repeat(count));
        }
        target.write(&it.queue, 99_001, &bytes[..9])?;
        expected[99_001..][..9].copy_from_slice(&bytes[..9]);
        it.queue.migrate(target.at(0), LEN, CL_MIGRATE_MEM_OBJECT_HOST)?;
        expect_equal(&target.read(&it.queue)?, expected)
    })
}

fn kernels_use_atomics_on_unified_memory(it: &Fixture) -> Result<()> {
    let kernel = program(it)?.kernel("count")?;
    on_each_kind(it, |kind| {
        let totals = it.context.unified::<u32>(kind, 3)?;
        totals.write(&it.queue, 0, &[1, 2, 3])?;
        it.queue.run(&kernel, &[&totals.at(0)], [300])?;
        it.queue.run(&kernel, &[&totals.at(2)], [70])?;
        expect_equal(&totals.read(&it.queue)?, [301, 2, 73])
    })
}

fn a_buffer_lies_in_shared_virtual_memory(it: &Fixture) -> Result<()> {
    let kernel = program(it)?.kernel("triple")?;
    for kind in svm_kinds(it) {
        let memory = it.context.unified::<u32>(kind, 75)?;
        memory.on_host(&it.queue, |values| values.fill(1))?;
        let buffer = memory.as_buffer(70)?;
        let part = buffer.sub_buffer(0, 32..70)?;
        let uses_svm =
            [&buffer, &part, &it.context.buffer(1)?].map(|it| it.info(CL_MEM_USES_SVM_POINTER).map(|it| it.value()));
        expect_equal(&uses_svm, [CL_TRUE, CL_TRUE, CL_FALSE].map(Ok))?;
        it.queue.run(&kernel, &[&part], [38])?;
        it.queue.run(&kernel, &[&memory.at(0)], [40])?;
        let expected = [[3; 32].as_slice(), &[9; 8], &[3; 30], &[1; 5]].concat();
        expect_equal(&it.queue.read(&buffer)?, expected[..70].to_vec())?;
        expect_equal(&memory.read(&it.queue)?, expected)?;
    }
    Ok(())
}

fn the_host_writes_fine_grained_bytes_beside_a_kernel(it: &Fixture) -> Result<()> {
    const TURNS: u32 = 200;
    let kernel = program(it)?.kernel("write_even_bytes")?;
    if !svm_kinds(it).contains(&Kind::FineSvm) {
        return expect_error(it.context.unified::<u8>(Kind::FineSvm, 1), CL_INVALID_VALUE);
    }
    let (bytes, again) = (it.context.unified::<u8>(Kind::FineSvm, 256)?, it.context.unified(Kind::CoarseSvm, 1)?);
    bytes.on_host(&it.queue, |bytes| bytes.fill(0))?;
    again.write(&it.queue, 0, &[bytes.at(0).1])?;
    kernel.set_args(&[&bytes.at(0), &again.at(0), &TURNS])?;
    let (launch, mut host_turns) = (it.queue.launch(&kernel, [64], &[])?, 0_u8);
    it.queue.flush()?;
    while launch.status()? > CL_COMPLETE {
        for odd in (1..256).step_by(2).map(|index| bytes.at(index).raw().cast::<u8>()) {
            // SAFETY: the byte is in the allocation, and the kernel does not touch it.
            unsafe { odd.write_volatile(odd.read_volatile().wrapping_add(1)) };
        }
        host_turns = host_turns.wrapping_add(1);
        std::thread::yield_now();
    }
    launch.wait()?;
    bytes.on_host(&it.queue, |bytes| expect_equal(bytes, [TURNS as u8, host_turns].repeat(128)))?
}

fn an_enqueued_free_waits_its_turn(it: &Fixture) -> Result<()> {
    unsafe extern "C" fn send(_: cl_command_queue, count: u32, starts: *mut *mut c_void, sender: *mut c_void) {
        // SAFETY: the driver passes the list, and the box made below.
        let (starts, sender) = unsafe {
            (
                std::slice::from_raw_parts(starts.cast::<usize>(), count as usize),
                Box::from_raw(sender.cast::<mpsc::Sender<Vec<usize>>>()),
            )
        };
        sender.send(starts.to_vec()).expect("the case waits");
    }
    require_svm(it)?;
    let start = it.context.unified::<u8>(Kind::CoarseSvm, 8)?.leak();
    let ((sender, receiver), gate) = (mpsc::channel::<Vec<usize>>(), it.context.user_event()?);
    let list = [start.raw().cast_const()];
    let free = |callback, data| {
        // SAFETY: each list has one entry, and nothing uses the allocation once it is freed.
        let code =
            unsafe { clEnqueueSVMFree(it.queue.raw(), 1, list.as_ptr(), callback, data, 1, &gate.raw(), null_mut()) };
        expect_equal(&[code], [CL_SUCCESS])
    };
    free(Some(send), Box::into_raw(Box::new(sender)).cast())?;
    it.queue.flush()?;
    ensure!(receiver.try_recv().is_err(), "the callback came before its wait list had ended");
    gate.set_status(CL_COMPLETE)?;
    it.queue.finish()?;
    expect_equal(&receiver.try_recv()?, [start.1])?;

    // With a callback the driver has freed nothing.
    it.queue.migrate(start, 8, 0)?;
    free(None, null_mut())?;
    it.queue.finish()?;
    expect_error(it.queue.migrate(start, 8, 0), CL_INVALID_VALUE)
}

fn a_blocking_free_waits_for_the_users_of_its_memory(it: &Fixture) -> Result<()> {
    it.require(EXTENSION)?;
    let kernel = program(it)?.kernel("triple")?;
    let (used, unused) = (it.context.unified::<u32>(Kind::Device, 4096)?, it.context.unified::<u32>(Kind::Device, 1)?);
    let gate = it.context.user_event()?;
    used.at(0).set(&kernel, 0)?;
    let launch = it.queue.launch(&kernel, [4096], &[&gate])?;
    drop(unused);
    gate.set_status(CL_COMPLETE)?;
    drop(used);
    expect_equal(&[launch.status()?], [CL_COMPLETE])
}

fn unified_allocations_describe_themselves(it: &Fixture) -> Result<()> {
    it.require(EXTENSION)?;
    let describe = |pointer| -> Result<_> {
        let info = |name| it.context.allocation_info(pointer, name);
        let sizes = [
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
            CL_MEM_ALLOC_DEVICE_INTEL,
            CL_MEM_ALLOC_FLAGS_INTEL as u32,
        ];
        let sizes = sizes.into_iter().map(|name| Ok(info(name)?.value::<usize>())).collect::<Result<Vec<_>>>()?;
        Ok((info(CL_MEM_ALLOC_TYPE_INTEL)?.value::<u32>(), sizes))
    };
    let (device, flags) = (it.context.device().raw().addr(), CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
    for (kind, code, device, capabilities) in [
        (Kind::Host, CL_MEM_TYPE_HOST_INTEL, 0, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL),
        (Kind::Device, CL_MEM_TYPE_DEVICE_INTEL, device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL),
        (Kind::Shared, CL_MEM_TYPE_SHARED_INTEL, device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    ] {
        let capabilities = it.context.device().info(capabilities)?.value::<u64>();
        ensure!(capabilities & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL != 0, "the device cannot use {kind:?} memory");
        let memory = it.context.unified_with::<u8>(kind, 1000, 128, &[CL_MEM_ALLOC_FLAGS_INTEL, flags])?;
        let (start, last) = (memory.at(0), memory.at(999));
        ensure!(start.1.is_multiple_of(128), "{start:x?} is misaligned");
        expect_equal(&[describe(last)?], [(code, vec![start.1, 1000, device, flags as usize])])?;
        drop(memory);
        expect_equal(&[describe(start)?], [(CL_MEM_TYPE_UNKNOWN_INTEL, vec![0; 4])])?;
    }
    Ok(())
}

fn invalid_uses_of_unified_memory_are_refused(it: &Fixture) -> Result<()> {
    it.require(EXTENSION)?;
    let allocate = |kind, len, align, properties: &[u64]| it.context.unified_with::<u8>(kind, len, align, properties);
    let largest = it.context.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.value::<usize>();
    let placed = [CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL];
    expect_error(allocate(Kind::Device, 0, 0, &[]), CL_INVALID_BUFFER_SIZE)?;
    expect_error(allocate(Kind::Host, largest + 1, 0, &[]), CL_INVALID_BUFFER_SIZE)?;
    expect_error(allocate(Kind::Shared, 8, 3, &[]), CL_INVALID_VALUE)?;
    expect_error(allocate(Kind::Host, 8, 0, &[1, 1]), CL_INVALID_PROPERTY)?;
    expect_error(allocate(Kind::Device, 8, 0, &placed), CL_INVALID_PROPERTY)?;
    allocate(Kind::Shared, 8, 0, &placed)?;

    let kernel = program(it)?.kernel("copy_backwards")?;
    expect_error(kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[0_u8; 3]), CL_INVALID_VALUE)?;
    expect_error(kernel.set_exec_info(1, &[CL_TRUE]), CL_INVALID_VALUE)?;
    on_each_kind(it, |kind| {
        let memory = allocate(kind, 64, 0, &[])?;
        memory.write(&it.queue, 0, &[7; 64])?;
        expect_error(memory.as_buffer(65), CL_INVALID_BUFFER_SIZE)?;
        expect_error(memory.at(0).set(&kernel, 2), CL_INVALID_ARG_VALUE)?;
        expect_error(memory.at(0).set(&kernel, 3), CL_INVALID_ARG_INDEX)?;
        expect_error(it.queue.migrate(memory.at(0), 64, 1 << 9), CL_INVALID_VALUE)?;
        // SAFETY: each call is invalid in a way that the driver can see.
        unsafe {
            expect_error(it.queue.copy_bytes(memory.at(8), memory.at(0).raw(), 9, true), CL_MEM_COPY_OVERLAP)?;
            expect_error(it.queue.copy_bytes(memory.at(0), null(), 8, true), CL_INVALID_VALUE)?;
            expect_error(it.queue.fill_bytes(memory.at(2), &[0; 4], 8), CL_INVALID_VALUE)?;
            expect_error(it.queue.fill_bytes(memory.at(0), &[0; 3], 9), CL_INVALID_VALUE)?;
            expect_error(it.queue.fill_bytes(memory.at(60), &[0], 5), CL_INVALID_VALUE)?;
            expect_error(it.context.free_blocking(memory.at(1)), CL_INVALID_VALUE)?;
        }
        expect_equal(&memory.read(&it.queue)?, [7; 64])
    })
}
