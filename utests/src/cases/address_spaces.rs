//! The generic address space and program-scope variables of OpenCL C 3.0.

use crate::fixture::{Fixture, cases, expect_equal, kernels, random};
use anyhow::{Result, ensure};
use cruller_client::NdRange;
use cruller_client::sys::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;

cases![
    a_generic_pointer_reaches_each_space,
    builtins_take_generic_pointers,
    program_scope_variables_last_between_launches,
];

fn a_generic_pointer_reaches_each_space(it: &Fixture) -> Result<()> {
    it.require("__opencl_c_generic_address_space")?;
    let kernel = it.context.build(kernels!("address_spaces.cl"), "-cl-std=CL3.0")?.kernel("three_spaces")?;
    let choices = random::<u32>(1, 128);
    let (cells, chosen) = (it.context.buffer_from(&[300; 128])?, it.context.buffer_from(&choices)?);
    let found: Vec<[u32; 4]> = it.compute(&kernel, 128, &[&cells, &chosen], NdRange::grouped([128], [64]))?;
    let expected = (0..).zip(choices).map(|(i, choice)| {
        let mut values = [100 + i % 2, 200, 300, (100 << (choice % 3)) + 21];
        values[choice as usize % 3] += i;
        values
    });
    expect_equal(&found, expected)
}

fn builtins_take_generic_pointers(it: &Fixture) -> Result<()> {
    it.require("__opencl_c_generic_address_space")?;
    let kernel = it.context.build(kernels!("address_spaces.cl"), "-cl-std=CL3.0")?.kernel("generic_builtins")?;
    let buffers = it.context.buffer_from(&[f32::NAN; 50 * 32])?;
    let found: Vec<[f32; 4]> = it.compute(&kernel, 32, &[&buffers], NdRange::grouped([32], [16]))?;
    expect_equal(&found, (0..32_u8).map(|i| [0.0, i.into(), i.into(), 0.5]))
}

fn program_scope_variables_last_between_launches(it: &Fixture) -> Result<()> {
    it.require("__opencl_c_program_scope_global_variables")?;
    let build = || it.context.build(kernels!("program_scope.cl"), "-cl-std=CL3.0");
    let (used, fresh) = (build()?, build()?);
    for ticket in 70..74_i64 {
        expect_equal(&it.compute(&used.kernel("advance")?, 1, &[], [1])?, [ticket])?;
    }
    let ring = [(1, b'e'), (3, b'r'), (2, b'o')].map(|(tag, letter)| tag * 1000 + i64::from(letter));
    for (program, numbers) in [(&used, [4, 10 << 40, -200, 30]), (&fresh, [0, 1 << 40, -2, 3])] {
        expect_equal(&it.compute(&program.kernel("report")?, 7, &[], [1])?, numbers.into_iter().chain(ring))?;
    }
    let bytes: usize = used.build_info(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)?.value();
    ensure!(bytes >= 112, "the variables take 112 bytes, and the program reports {bytes}");
    Ok(())
}
