//! The atomic types and functions of OpenCL C 3.0.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use anyhow::Result;
use bytemuck::Pod;
use cruller_client::{Arg, NdRange, Program};
use std::fmt::Debug;

pub fn cases() -> Vec<Case> {
    let mut cases = vec![Case { name: "atomics_pass_data_between_groups", run: &atomics_pass_data_between_groups }];
    for order in ["relaxed", "acq_rel", "seq_cst"] {
        cases.extend(of_type::<i32>("int", order, |bits| bits as i32));
        cases.extend(of_type::<u32>("uint", order, |bits| bits as u32));
        cases.extend(of_type::<i64>("long", order, |bits| bits as i64));
        cases.extend(of_type::<u64>("ulong", order, |bits| bits as u64));
    }
    cases
}

trait Integer: Pod + Arg + Debug + Ord + Into<i128> {}
impl<T: Pod + Arg + Debug + Ord + Into<i128>> Integer for T {}

/// An integer type and a memory order.
#[derive(Clone, Copy)]
struct Variant<T> {
    name: &'static str,
    order: &'static str,
    wrap: fn(i128) -> T,
}

fn of_type<T: Integer>(name: &'static str, order: &'static str, wrap: fn(i128) -> T) -> [Case; 2] {
    let variant = Variant { name, order, wrap };
    [
        Case::generated(format!("c11_atomic.named_{order}.{name}"), move |it| variant.in_named_spaces(it)),
        Case::generated(format!("c11_atomic.generic_{order}.{name}"), move |it| variant.in_either_space(it)),
    ]
}

impl<T: Integer> Variant<T> {
    fn build(self, it: &Fixture) -> Result<Program> {
        let Self { name, order, .. } = self;
        it.require("__opencl_c_atomic_scope_device")?;
        if order != "relaxed" {
            it.require(&format!("__opencl_c_atomic_order_{order}"))?;
        }
        if size_of::<T>() == 8 {
            it.require("cl_khr_int64_extended_atomics")?;
        }
        let options = format!("-cl-std=CL3.0 -DT={name} -DA=atomic_{name} -DORDER=memory_order_{order}");
        Ok(it.context.build(kernels!("c11_atomics.cl"), &options)?)
    }

    /// The kernels' cells, with the last two as their sum.
    fn combine(self, values: impl Iterator<Item = T>) -> [T; 7] {
        let cells = values.map(Into::into).fold([0; 6], |[sum, negated, least, most, odd, any], x: i128| {
            [sum + x, negated - x, least.min(x), most.max(x), odd ^ x, any | x & x >> 9 & x << 5 & x << 11]
        });
        std::array::from_fn(|index| (self.wrap)(cells[index % 6]))
    }

    fn in_named_spaces(self, it: &Fixture) -> Result<()> {
        let (program, input) = (self.build(it)?, random::<T>(1, 150));
        let (source, range) = (it.context.buffer_from(&input)?, || NdRange::grouped([150], [50]));
        let run = |kernel, groups| -> Result<Vec<[T; 7]>> {
            let cells: Vec<[T; 8]> = it.compute(&program.kernel(kernel)?, groups, &[&source], range())?;
            let join = |[a, b, c, d, e, f, g, h]: [T; 8]| [a, b, c, d, e, f, (self.wrap)(g.into() + h.into())];
            Ok(cells.into_iter().map(join).collect())
        };
        expect_equal(&run("in_global", 1)?, [self.combine(input.iter().copied())])?;
        let of_group = |values: &[T]| self.combine(values.iter().copied().filter(|&x| x.into() & 3 != 0));
        expect_equal(&run("in_local", 3)?, input.chunks(50).map(of_group))
    }

    fn in_either_space(self, it: &Fixture) -> Result<()> {
        it.require("__opencl_c_generic_address_space")?;
        let step = (1_i128 << (size_of::<T>() * 4)) - 1;
        let (kernel, counter) = (self.build(it)?.kernel("in_either")?, it.context.buffer_from(&[T::zeroed()])?);
        let mut found: Vec<T> =
            it.compute(&kernel, 60, &[&counter, &(self.wrap)(step)], NdRange::grouped([60], [60]))?;
        found.sort();
        expect_equal(&found, (0..60).map(|i| (self.wrap)(i / 2 * step)))?;
        expect_equal(&it.queue.read(&counter)?, [(self.wrap)(30 * step)])
    }
}

fn atomics_pass_data_between_groups(it: &Fixture) -> Result<()> {
    it.require("__opencl_c_atomic_scope_device")?;
    it.require("__opencl_c_atomic_order_seq_cst")?;
    let program = it.context.build(kernels!("message_passing.cl"), "-cl-std=CL3.0")?;
    let zeros = |len| it.context.buffer_from(&vec![0_u32; len]);
    let range = || NdRange::grouped([100 * 8], [8]);
    let total: Vec<u32> = it.compute(&program.kernel("last_group_sums")?, 1, &[&zeros(100)?, &zeros(1)?], range())?;
    expect_equal(&total, [(0..100_u32).map(|group| group * 3 + 1).sum()])?;
    expect_equal(&it.compute(&program.kernel("one_winner")?, 4, &[&zeros(4)?, &zeros(4)?], range())?, [1_u32; 4])
}
