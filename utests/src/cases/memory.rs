//! Private, constant and global memory: arrays, structs, pointers and vectors.

use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use cruller_client::{NdRange, Program, Value};

cases![
    private_arrays_of_several_sizes_at_once,
    structs_by_value,
    each_work_item_has_its_own_struct_argument,
    pointers_selected_at_run_time,
    pointers_stored_in_memory,
    one_buffer_as_two_arguments,
    constant_data_and_arguments,
    unaligned_vector_loads_and_stores,
    reinterpreted_vectors,
    neighbours_store_single_bytes,
];

const MEMORY: &str = kernels!("memory.cl");
const ITEMS: usize = 320;

/// Nothing orders the three launches, so a driver may run them side by side.
fn private_arrays_of_several_sizes_at_once(it: &Fixture) -> Result<()> {
    let (program, input) = (it.build(MEMORY)?, random::<u32>(1, ITEMS));
    let (source, gate) = (it.context.buffer_from(&input)?, it.context.user_event()?);
    let mut launched = Vec::new();
    for (name, len, mask) in [("large_array", 200, u32::MAX), ("byte_array", 67, 0xff), ("small_array", 5, u32::MAX)] {
        let (kernel, results, queue) = (program.kernel(name)?, it.context.buffer::<u32>(ITEMS)?, it.context.queue(0)?);
        kernel.set_args(&[&results, &source])?;
        queue.launch(&kernel, [ITEMS], &[&gate])?;
        launched.push((name, len, mask, queue, results));
    }
    gate.set_status(0)?;
    for (name, len, mask, queue, results) in launched {
        let reference = |&(mut x): &u32| {
            let mut slots = vec![0u32; len];
            slots[..3].copy_from_slice(&[1, 2, 3]);
            for k in 0..40 {
                let (to, from) = (x as usize % len, (x >> 9) as usize % len);
                slots[to] = slots[to].wrapping_add(slots[from]).wrapping_add(k) & mask;
                x = x.wrapping_mul(69_069).wrapping_add(1);
            }
            slots.iter().fold(0, |sum: u32, &slot| sum.wrapping_mul(31).wrapping_add(slot))
        };
        expect_equal(&queue.read(&results)?, input.iter().map(reference)).context(name)?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
struct Packed {
    tag: i8,
    wide: i64,
    items: [i16; 3],
    last: i32,
}

fn structs_by_value(it: &Fixture) -> Result<()> {
    let packed = Packed { tag: 5, wide: -0x0123_4567_89ab_cdef, items: [-1, 2, -3], last: 1 << 30 };
    // A char, padding up to the int2, the int2, a short and padding.
    let padded = Value([0x7777_7703, -1, 11, 1_000_003, 0x7777_0400, -1]);
    let found = it.compute(&it.kernel(MEMORY, "structs")?, 20, &[&-2i8, &Value(packed), &padded], [20])?;
    let expected = (0..20).map(|i| {
        let mut items = packed.items;
        items[i as usize % 3] = 0x400;
        Packed { tag: 6, wide: packed.wide + (1_000_003 << i), items, last: packed.last - i }
    });
    expect_equal(&found, expected)
}

fn each_work_item_has_its_own_struct_argument(it: &Fixture) -> Result<()> {
    let packed = Value(Packed { items: [100, 200, 300], ..Packed::zeroed() });
    let found = it.compute(&it.kernel(MEMORY, "modified_struct")?, 60, &[&packed], [60])?;
    expect_equal(&found, (0..60).map(|i| 100 * (i % 2 + 1) + if i % 2 == i % 3 { i } else { 0 }))
}

fn pointers_selected_at_run_time(it: &Fixture) -> Result<()> {
    let (input, odd) = (random::<u32>(1, ITEMS), it.context.buffer_from(&[5u32; ITEMS])?);
    let even = it.compute(
        &it.kernel(MEMORY, "selected_pointers")?,
        ITEMS,
        &[&odd, &it.context.buffer_from(&input)?],
        [ITEMS],
    )?;
    expect_equal(&even, input.iter().map(|x| (x >> 8) * (!x & 1)))?;
    expect_equal(&it.queue.read(&odd)?, input.iter().map(|x| (x >> 8) * (x & 1) + 5))
}

fn pointers_stored_in_memory(it: &Fixture) -> Result<()> {
    let (a, b) = (random::<u32>(1, ITEMS), random::<u32>(2, ITEMS + 1));
    let (first, second) = (it.context.buffer_from(&a)?, it.context.buffer_from(&b)?);
    let found =
        it.compute(&it.kernel(MEMORY, "stored_pointers")?, ITEMS, &[&first, &second], NdRange::grouped([ITEMS], [64]))?;
    expect_equal(&found, (0..ITEMS).map(|i| [a[i], b[i + 1], 9][a[i ^ 63] as usize % 3]))
}

fn one_buffer_as_two_arguments(it: &Fixture) -> Result<()> {
    let (kernel, a, b) =
        (it.kernel(MEMORY, "compared_pointers")?, it.context.buffer::<i32>(1)?, it.context.buffer::<i32>(1)?);
    expect_equal(&it.compute(&kernel, 2, &[&a, &b], [1])?, [0, 1])?;
    expect_equal(&it.compute(&kernel, 2, &[&a, &a], [1])?, [1, 2])
}

fn constant_data_and_arguments(it: &Fixture) -> Result<()> {
    let table: Vec<i32> = (0..100).map(|i| 3 - i * i).collect();
    let found = it.compute(&it.kernel(MEMORY, "constants")?, 100, &[&it.context.buffer_from(&table)?], [100])?;
    let primes = [2, 3, 5, 7, 11, 13, 17];
    let expected = (0..100).map(|i| {
        let record = [-1, 2][i & 1] * [1i64 << 40, -3][(i / 2) & 1];
        primes[i % 7]
            + i64::from(b"abcdefgh\0"[i % 9])
            + record
            + primes[[1, 4][i & 1] + i % 3]
            + i64::from(table[i] * 3)
    });
    expect_equal(&found, expected)
}

fn unaligned_vector_loads_and_stores(it: &Fixture) -> Result<()> {
    fn check<T: Pod + PartialEq + std::fmt::Debug>(it: &Fixture, program: &Program, name: &'static str) -> Result<()> {
        let mut values = random::<T>(1, 40 * 29 + 1);
        let found = it.compute(&program.kernel(name)?, values.len(), &[&it.context.buffer_from(&values)?], [40])?;
        values[0] = T::zeroed();
        for item in values[1..].chunks_mut(29) {
            [0..16, 16..24, 24..27, 27..29].into_iter().for_each(|vector| item[vector].reverse());
        }
        expect_equal(&found, values).context(name)
    }
    let program = it.build(MEMORY)?;
    check::<u8>(it, &program, "byte_vectors")?;
    check::<u16>(it, &program, "short_vectors")?;
    check::<u32>(it, &program, "int_vectors")?;
    check::<u64>(it, &program, "long_vectors")
}

fn reinterpreted_vectors(it: &Fixture) -> Result<()> {
    let input = random::<u64>(1, ITEMS);
    let found = it.compute(&it.kernel(MEMORY, "reinterpret")?, ITEMS, &[&it.context.buffer_from(&input)?], [ITEMS])?;
    let expected = input.iter().map(|value| {
        let bytes = value.to_le_bytes();
        let swapped = u64::from_le_bytes(std::array::from_fn(|i| bytes[i ^ 1]));
        swapped.wrapping_add(u16::from_be_bytes([bytes[1], bytes[6]]).into())
    });
    expect_equal(&found, expected)
}

fn neighbours_store_single_bytes(it: &Fixture) -> Result<()> {
    it.require("cl_khr_byte_addressable_store")?;
    let source = "kernel void some(global uchar *out) { uint i = get_global_id(0); if (i % 3) out[i] = i; }";
    let out = it.context.buffer_from(&[255_u8; 100])?;
    it.queue.run(&it.kernel(source, "some")?, &[&out], [100])?;
    expect_equal(&it.queue.read(&out)?, (0..100).map(|i| if i % 3 == 0 { 255 } else { i }))
}
