//! Private arrays of every type, indexed differently by each work-item.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use crate::numbers::Vector;
use anyhow::{Context, Result};

const ITEMS: usize = 40;
/// A compiler may keep the shorter array in registers.
const LENGTHS: [usize; 2] = [3, 19];

pub fn cases() -> Vec<Case> {
    Vector::all()
        .map(|vector| Case::generated(format!("private_array.{vector}"), move |it| check(it, vector)))
        .collect()
}

fn check(it: &Fixture, vector: Vector) -> Result<()> {
    let definitions = [
        ("T", vector.to_string()),
        ("ELEMENT", vector.element.to_string()),
        ("WIDTH", vector.width.to_string()),
        ("SHORT", LENGTHS[0].to_string()),
        ("LONG", LENGTHS[1].to_string()),
    ];
    let kernel = it.instantiate(kernels!("typed/private_arrays.cl"), &[vector.element], &definitions, "arrays")?;
    let per_item = LENGTHS.iter().sum::<usize>();
    let (input, keys) = (random::<u8>(1, ITEMS * per_item * vector.bytes()), random::<u32>(2, ITEMS));
    let arguments = (it.context.buffer_from(&input)?, it.context.buffer_from(&keys)?);
    let found: Vec<u8> = it.compute(&kernel, input.len(), &[&arguments.0, &arguments.1], [ITEMS])?;

    let vectors = |bytes: &[u8]| {
        let elements = vector.element.opaque().values_in(bytes);
        Vec::from_iter(elements.chunks(vector.stride()).map(|elements| elements[..vector.width].to_vec()))
    };
    let (found, mut expected) = (vectors(&found), vectors(&input));
    for (item, (slots, key)) in expected.chunks_mut(per_item).zip(keys).enumerate() {
        let (short, long) = slots.split_at_mut(LENGTHS[0]);
        stir(short, key);
        stir(long, key);
        expect_equal(&found[item * per_item..][..per_item], slots.to_vec()).context(format!("work-item {item}"))?;
    }
    Ok(())
}

/// The kernel's `STIR`: exchanges whole vectors, and then single elements.
fn stir<T: Copy>(slots: &mut [Vec<T>], mut key: u32) {
    for _ in 0..4 + key % 8 {
        key = key.wrapping_mul(69_069).wrapping_add(1);
        let [p, q, lane] =
            [(8, slots.len()), (16, slots.len()), (24, slots[0].len())].map(|(k, n)| (key >> k) as usize % n);
        slots.swap(p, q);
        (slots[p][lane], slots[0][0]) = (slots[0][0], slots[p][lane]);
    }
}
