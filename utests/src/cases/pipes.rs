//! Pipes.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, NdRange, Program};

cases![
    a_pipe_keeps_its_packets_in_order_around_its_ring,
    a_reservation_is_whole_or_refused,
    groups_reserve_packets_together,
    a_pipe_describes_itself,
    invalid_uses_of_pipes_are_refused,
];

const EMPTY: u32 = u32::MAX;

fn program(it: &Fixture, field: &str) -> Result<Program> {
    it.require("__opencl_c_pipes")?;
    it.require("cl_khr_subgroups")?;
    Ok(it.context.build(kernels!("pipes.cl"), &format!("-cl-std=CL3.0 -cl-kernel-arg-info -DFIELD={field}"))?)
}

fn sorted(numbers: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort();
    numbers
}

fn a_pipe_keeps_its_packets_in_order_around_its_ring(it: &Fixture) -> Result<()> {
    const CAPACITY: usize = 50;
    let program = program(it, "uchar")?;
    let (put, take, pipe) =
        (program.kernel("put")?, program.kernel("take")?, it.context.pipe::<[u8; 3]>(CAPACITY as u32)?);
    // The packets of one launch have no order among themselves.
    let put = |first: u32, items| -> Result<Vec<u32>> {
        let met = it.compute::<u32, 1>(&put, items, &[&pipe, &first], [items])?;
        Ok((first..).zip(met).filter(|&(_, met)| met == 1).map(|(number, _)| number).collect())
    };
    let take = |items| it.compute::<u32, 1>(&take, items, &[&pipe], [items]).map(sorted);
    for first in [0, 50, 100] {
        let (earlier, later) = (put(first, 37)?, put(first + 37, 100)?);
        expect_equal(&[earlier.len(), later.len()], [37, CAPACITY - 37])?;
        expect_equal(&take(37)?, earlier)?;
        let last = put(250, 4)?;
        expect_equal(&take(later.len())?, later)?;
        expect_equal(&take(64)?, last.into_iter().chain([EMPTY; 60]))?;
    }
    Ok(())
}

fn a_reservation_is_whole_or_refused(it: &Fixture) -> Result<()> {
    let program = program(it, "ulong")?;
    let (put, take, pipe) =
        (program.kernel("put_runs")?, program.kernel("take_run")?, it.context.pipe::<[u64; 3]>(101)?);
    // The second turn has a run that goes around the end.
    for _ in 0..2 {
        let met = it.compute::<u32, 1>(&put, 40, &[&pipe, &7_u32], [40])?;
        let firsts = (0..).zip(met).filter(|&(_, met)| met == 1).map(|(id, _)| 7 * id);
        expect_equal(&it.compute::<u32, 1>(&take, 99, &[&pipe, &99_u32], [1])?, [0; 99])?;
        let numbers = it.compute::<u32, 1>(&take, 98, &[&pipe, &98_u32], [1])?;
        numbers.chunks(7).try_for_each(|run| expect_equal(run, run[0]..run[0] + 7))?;
        expect_equal(&sorted(numbers.into_iter().step_by(7)), firsts)?;
    }
    Ok(())
}

fn groups_reserve_packets_together(it: &Fixture) -> Result<()> {
    let (program, range) = (program(it, "uint")?, NdRange::grouped([160], [32]));
    for group in ["work_group", "sub_group"] {
        let (put, take) = (program.kernel(&format!("{group}_put"))?, program.kernel(&format!("{group}_take"))?);
        let pipe = it.context.pipe::<[u32; 3]>(128 + 7)?;
        let met = it.compute::<u32, 1>(&put, 160, &[&pipe], range)?;
        let written = sorted((0..).zip(met).filter(|&(_, met)| met == 1).map(|(id, _)| id));
        ensure!(written.len() == 128, "{} packets were written by {group}s", written.len());
        let taken = it.compute::<[u32; 2], 1>(&take, 128, &[&pipe], NdRange::grouped([128], [32]))?;
        expect_equal(&sorted(taken.iter().map(|[number, _]| *number)), written)?;
        // No sub-group is narrower.
        ensure!(taken.iter().all(|[number, index]| number % 8 == index % 8), "{group}s took {taken:?}");
    }
    Ok(())
}

fn a_pipe_describes_itself(it: &Fixture) -> Result<()> {
    let program = program(it, "uint")?;
    let (pipe, other) = (it.context.pipe::<[u32; 3]>(9)?, it.context.pipe::<[u32; 3]>(5)?);
    expect_equal(
        &[pipe.pipe_info(CL_PIPE_PACKET_SIZE)?.value(), pipe.pipe_info(CL_PIPE_MAX_PACKETS)?.value()],
        [12_u32, 9],
    )?;
    expect_equal(&pipe.info(CL_MEM_TYPE)?.values(), [CL_MEM_OBJECT_PIPE])?;
    for (pipe, items) in [(&pipe, 4), (&other, 8)] {
        it.compute::<u32, 1>(&program.kernel("put")?, items, &[pipe, &0_u32], [items])?;
    }
    let measure = program.kernel("measure")?;
    expect_equal(&it.compute::<u32, 1>(&measure, 5, &[&pipe, &other], [1])?, [4, 9, 5, 5, 0])?;
    expect_equal(&measure.arg_info(1, CL_KERNEL_ARG_TYPE_QUALIFIER)?.values(), [u64::from(CL_KERNEL_ARG_TYPE_PIPE)])?;
    expect_equal(&measure.arg_info(2, CL_KERNEL_ARG_ACCESS_QUALIFIER)?.values(), [CL_KERNEL_ARG_ACCESS_WRITE_ONLY])
}

fn invalid_uses_of_pipes_are_refused(it: &Fixture) -> Result<()> {
    let kernel = program(it, "uint")?.kernel("take")?;
    let (pipe, buffer) = (it.context.pipe::<u32>(4)?, it.context.buffer::<u32>(4)?);
    expect_error(it.context.pipe::<u32>(0), CL_INVALID_PIPE_SIZE)?;
    expect_error(it.context.pipe::<()>(4), CL_INVALID_PIPE_SIZE)?;
    expect_error(it.context.pipe::<[u8; 1 << 30]>(1), CL_INVALID_PIPE_SIZE)?;
    expect_error(buffer.pipe_info(CL_PIPE_PACKET_SIZE), CL_INVALID_MEM_OBJECT)?;
    expect_error(it.queue.read(&pipe), CL_INVALID_MEM_OBJECT)?;
    ensure!(pipe.set(&kernel, 0).is_err() && buffer.set(&kernel, 1).is_err(), "pipes and buffers pass for each other");
    Ok(())
}
