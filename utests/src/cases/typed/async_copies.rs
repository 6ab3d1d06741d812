//! Asynchronous copies of every type, in both directions, with and without a stride.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use crate::numbers::Vector;
use anyhow::Result;
use cruller_client::NdRange;

const GROUPS: usize = 3;
/// The vectors in one copy, which the size of a group does not divide.
const COUNT: usize = 29;
/// A group's part of each buffer: one run of vectors, and then one with a stride of 3.
const PART: usize = 4 * COUNT;

pub fn cases() -> Vec<Case> {
    let vectors = Vector::all().filter(|vector| [1, 3, 16].contains(&vector.width));
    vectors.map(|vector| Case::generated(format!("async_copy.{vector}"), move |it| check(it, vector))).collect()
}

fn check(it: &Fixture, vector: Vector) -> Result<()> {
    let definitions = [("T", vector.to_string()), ("COUNT", COUNT.to_string())];
    let kernel = it.instantiate(kernels!("typed/async_copies.cl"), &[vector.element], &definitions, "copies")?;
    let [input, before] = [1, 2].map(|seed| random::<u8>(seed, GROUPS * PART * vector.bytes()));
    let output = it.context.buffer_from(&before)?;
    it.queue.run(&kernel, &[&output, &it.context.buffer_from(&input)?], NdRange::grouped([4 * GROUPS, 3], [4, 3]))?;

    let vectors = |bytes: &[u8]| {
        Vec::from_iter(bytes.chunks(vector.bytes()).map(|v| v[..vector.width * vector.element.bytes()].to_vec()))
    };
    let (input, mut expected) = (vectors(&input), vectors(&before));
    for start in (0..GROUPS).map(|group| group * PART) {
        for index in 0..COUNT {
            let (dense, strided) = (start + index, start + COUNT + 3 * index);
            (expected[dense], expected[strided]) = (input[strided].clone(), input[dense].clone());
        }
    }
    expect_equal(&vectors(&it.queue.read(&output)?), expected)
}
