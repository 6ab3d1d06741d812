//! Work-items that cooperate: local memory, barriers and atomics.

use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Local, NdRange};

cases![
    barriers_in_a_loop,
    local_arrays_do_not_overlap,
    a_kernels_local_memory_includes_its_arguments,
    a_barrier_orders_global_memory,
    atomics_on_global_memory,
    atomics_on_local_memory,
    atomics_return_the_old_value,
];

const WORK_GROUPS: &str = kernels!("work_groups.cl");

fn barriers_in_a_loop(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(WORK_GROUPS, "scan")?;
    for local in [1, 5, 16, 100, 256] {
        let input = random::<u32>(1, local * 9);
        let (source, range) = (it.context.buffer_from(&input)?, NdRange::grouped([input.len()], [local]));
        let found = it.compute(&kernel, input.len(), &[&source, &Local(local * 4)], range)?;
        let prefix = |i: usize| input[i - i % local..=i].iter().fold(0, |sum: u32, &x| sum.wrapping_add(x));
        expect_equal(&found, (0..input.len()).map(prefix)).with_context(|| format!("groups of {local}"))?;
    }
    Ok(())
}

fn local_arrays_do_not_overlap(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(WORK_GROUPS, "three_arrays")?;
    let available = it.context.device().info(CL_DEVICE_LOCAL_MEM_SIZE)?.value::<u64>().min(64 << 10);
    // A driver may take some for itself. Intel's rounds the arguments up to 1 KiB.
    let spare = if it.is_cruller()? { 512 } else { 2048 };
    for count in [33, (available - spare) / 8] {
        let (longs, range) = (Local(count as usize * 8), NdRange::grouped([33 * 4], [33]));
        let found = it.compute(&kernel, 33 * 4, &[&Local(33), &longs, &(count as u32)], range)?;
        expect_equal(&found, (0..33 * 4).map(|i| (32 - i % 33) * 4 + 100 + i / 33 * 3 + ((count - 1) << 32)))?;
    }
    Ok(())
}

fn a_kernels_local_memory_includes_its_arguments(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(WORK_GROUPS, "three_arrays")?;
    kernel.set_args(&[&it.context.buffer::<u64>(1)?, &Local(33), &Local(8000)])?;
    let (bytes, least) = (kernel.group_info(CL_KERNEL_LOCAL_MEM_SIZE)?.value::<u64>(), 2 * 33 + 33 + 8000);
    ensure!(bytes >= least, "the arrays take {least} bytes, and the kernel reports {bytes}");
    Ok(())
}

fn a_barrier_orders_global_memory(it: &Fixture) -> Result<()> {
    let (kernel, mailbox) = (it.kernel(WORK_GROUPS, "exchange_through_global")?, it.context.buffer::<u32>(1024)?);
    let found = it.compute(&kernel, 1024, &[&mailbox], NdRange::grouped([1024], [128]))?;
    expect_equal(&found, (0..1024u32).map(|i| (i ^ 127).pow(2)))
}

fn combine(values: &[u32]) -> [u32; 13] {
    let mut cells = [0u32; 13];
    for &x in values {
        cells[0] = cells[0].wrapping_add(x);
        cells[1] = cells[1].wrapping_sub(x);
        cells[2] = cells[2].wrapping_sub(1);
        cells[3] |= 1 << (x % 29);
        cells[4] ^= x;
        cells[5] = cells[5].max(x);
        cells[6] = (cells[6] as i32).min(x as i32) as u32;
        cells[7] = (cells[7] as i32).max(x as i32) as u32;
        cells[8 + x as usize / 2 % 4] += x & 1;
        cells[12] += x >> 20;
    }
    cells
}

fn atomics_on_global_memory(it: &Fixture) -> Result<()> {
    let input = random::<u32>(1, 1000);
    let found =
        it.compute(&it.kernel(WORK_GROUPS, "global_atomics")?, 13, &[&it.context.buffer_from(&input)?], [1000])?;
    expect_equal(&found, combine(&input))
}

fn atomics_on_local_memory(it: &Fixture) -> Result<()> {
    let (kernel, input) = (it.kernel(WORK_GROUPS, "local_atomics")?, random::<u32>(1, 700));
    let found = it.compute(&kernel, 13 * 10, &[&it.context.buffer_from(&input)?], NdRange::grouped([700], [70]))?;
    expect_equal(&found, input.chunks(70).flat_map(combine))
}

/// In whatever order the work-items come, each value is returned once or is left in the cell.
fn atomics_return_the_old_value(it: &Fixture) -> Result<()> {
    let cells = it.context.buffer_from(&[0u32; 2])?;
    let found: Vec<u32> = it.compute(&it.kernel(WORK_GROUPS, "tickets")?, 1000, &[&cells], [500])?;
    for (returned, left) in found.chunks(500).zip(it.queue.read(&cells)?) {
        let mut values = [returned, &[left]].concat();
        values.sort();
        expect_equal(&values, 0..=500)?;
    }
    Ok(())
}
