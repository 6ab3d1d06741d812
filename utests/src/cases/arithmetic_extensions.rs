//! Bit fields, dot products of bytes, and atomics on floats.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use anyhow::Result;
use bytemuck::Pod;
use cruller_client::{Arg, NdRange};

pub fn cases() -> Vec<Case> {
    let mut cases = vec![
        Case { name: "integer_dot_products", run: &integer_dot_products },
        Case { name: "float_atomics.float", run: &|it| float_atomics::<f32>(it, "float") },
        Case { name: "float_atomics.double", run: &|it| float_atomics::<f64>(it, "double") },
    ];
    for (name, bits) in [("char", 8), ("short", 16), ("int", 32), ("long", 64)] {
        for prefix in ["", "u"] {
            let run = move |it: &Fixture| bit_fields(it, &format!("{prefix}{name}"), bits);
            cases.push(Case::generated(format!("bit_fields.{prefix}{name}"), run));
        }
    }
    cases
}

/// Every field that there is, the empty ones too.
fn bit_fields(it: &Fixture, name: &str, bits: usize) -> Result<()> {
    it.require("cl_khr_extended_bit_ops")?;
    let macros = [("T", name.to_owned()), ("T3", format!("{name}3"))];
    let kernel = it.instantiate(kernels!("bit_fields.cl"), &[], &macros, "fields")?;
    let side = bits + 1;
    let input = random::<[u64; 2]>(1, side * side);
    let found: Vec<[i64; 4]> = it.compute(&kernel, input.len(), &[&it.context.buffer_from(&input)?], [side, side])?;
    // The number whose bits are given, of which the last may be a sign.
    let number = |count: usize, is_signed: bool, bit: &dyn Fn(usize) -> u64| {
        let weight = |at: usize| if is_signed && at + 1 == count { -1_i128 << at } else { 1 << at };
        (0..count).map(|at| i128::from(bit(at) & 1) * weight(at)).sum::<i128>() as i64
    };
    let expected = input.iter().enumerate().map(|(index, &[base, insert])| {
        let (offset, count, is_signed) = (index % side, index / side, !name.starts_with('u'));
        if offset + count > bits {
            return [0; 4];
        }
        let inserted = |at| if (offset..offset + count).contains(&at) { insert >> (at - offset) } else { base >> at };
        [
            number(count, false, &|at| base >> (offset + at)),
            number(count, true, &|at| base >> (offset + at)),
            number(bits, is_signed, &inserted),
            number(bits, is_signed, &|at| base >> (bits - 1 - at)),
        ]
    });
    expect_equal(&found, expected)
}

fn integer_dot_products(it: &Fixture) -> Result<()> {
    it.require("cl_khr_integer_dot_product")?;
    it.require("__opencl_c_integer_dot_product_input_4x8bit")?;
    let mut input = random::<[u32; 3]>(1, 256);
    // Most sums start close to where one of the types saturates.
    for (index, [.., sum]) in input.iter_mut().enumerate().skip(16) {
        *sum = (*sum as i8 as u32).wrapping_add((index as u32) << 31);
    }
    input.extend([[0x8080_8080, 0x8080_8080, 0], [!0, !0, 0], [!0, 0x8080_8080, 0]]);
    let (kernel, source) = (it.kernel(kernels!("integer_dots.cl"), "dots")?, it.context.buffer_from(&input)?);
    let found: Vec<[i64; 4]> = it.compute(&kernel, 4 * input.len(), &[&source], [input.len()])?;
    let bytes = |word: u32, is_signed| word.to_le_bytes().map(|it| if is_signed { it as i8 as i64 } else { it.into() });
    let expected = input.iter().flat_map(|&[a, b, sum]| {
        [(false, false), (true, true), (false, true), (true, false)].map(|signs| {
            let dot = std::iter::zip(bytes(a, signs.0), bytes(b, signs.1)).map(|(a, b)| a * b).sum::<i64>();
            let saturated = match signs {
                (false, false) => sum.saturating_add(dot as u32).into(),
                _ => (sum as i32).saturating_add(dot as i32).into(),
            };
            [dot, dot, saturated, saturated]
        })
    });
    expect_equal(&found, expected)
}

/// The values are small integers, so that no sum depends on the order.
fn float_atomics<T: Pod + Arg + Into<f64>>(it: &Fixture, name: &str) -> Result<()> {
    it.require("cl_ext_float_atomics")?;
    if size_of::<T>() == 8 {
        it.require("cl_khr_fp64")?;
        it.require("cl_khr_int64_base_atomics")?;
    }
    for feature in ["global_atomic_add", "local_atomic_add", "global_atomic_min_max", "local_atomic_min_max"] {
        it.require(&format!("__opencl_c_ext_fp{}_{feature}", 8 * size_of::<T>()))?;
    }
    let options = format!("-cl-std=CL3.0 -DT={name} -DA=atomic_{name}");
    let program = it.context.build(kernels!("float_atomics.cl"), &options)?;
    let input: Vec<i32> = random::<i16>(1, 150).into_iter().map(i32::from).collect();
    let (source, values) = (it.context.buffer_from(&input)?, || input.iter().copied());
    let cells = [-values().sum::<i32>(), values().fold(0, i32::min), values().fold(0, i32::max), 150];
    for (kernel, group) in [("in_global", 50), ("in_local", 150)] {
        let found: Vec<T> = it.compute(&program.kernel(kernel)?, 154, &[&source], NdRange::grouped([150], [group]))?;
        let mut found: Vec<f64> = found.into_iter().map(Into::into).collect();
        found[4..].sort_by(f64::total_cmp);
        expect_equal(&found, cells.into_iter().chain(0..150).map(f64::from))?;
    }
    Ok(())
}
