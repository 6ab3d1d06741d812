//! OpenCL C in the style that translators emit: labels, gotos, and casts between pointers and integers.

use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::Result;
use cruller_client::{Local, NdRange};

cases![translated_code_sums_in_local_memory, translated_code_merges_two_buffers];

fn numbers(seed: u64, len: usize) -> Vec<i32> {
    random::<i16>(seed, len).into_iter().map(i32::from).collect()
}

fn translated_code_sums_in_local_memory(it: &Fixture) -> Result<()> {
    let (rows, width, skipped) = (5, 301, 3);
    let (kernel, input) = (it.kernel(kernels!("translated.cl"), "row_sums")?, numbers(1, skipped + rows * width));
    let (source, range) = (it.context.buffer_from(&input)?, NdRange::grouped([rows * 64], [64]));
    let found = it.compute(&kernel, rows, &[&source, &(4 * skipped as i64), &(width as i32), &Local(256)], range)?;
    expect_equal(&found, input[skipped..].chunks(width).map(|row| row.iter().sum::<i32>()))
}

fn translated_code_merges_two_buffers(it: &Fixture) -> Result<()> {
    let (kernel, items) = (it.kernel(kernels!("translated.cl"), "merge_runs")?, 50);
    let [mut left, mut right] = [2, 3].map(|seed| numbers(seed, 8 * items));
    left.chunks_mut(8).chain(right.chunks_mut(8)).for_each(<[i32]>::sort);
    let mut merged: Vec<_> = left.chunks(8).zip(right.chunks(8)).map(|(left, right)| [left, right].concat()).collect();
    merged.iter_mut().for_each(|run| run.sort());
    let (left, right) = (it.context.buffer_from(&left)?, it.context.buffer_from(&right)?);
    expect_equal(&it.compute::<i32, 1>(&kernel, 16 * items, &[&left, &right], [items])?, merged.concat())
}
