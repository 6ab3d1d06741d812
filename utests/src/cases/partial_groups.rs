//! Non-uniform work-groups: ranges whose local size does not divide the global size.

use crate::fixture::{Fixture, Skip, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Kernel, NdRange, Program};

cases![partial_groups_know_their_size, a_required_size_allows_partial_groups, options_decide_on_partial_groups];

const SOURCE: &str = kernels!("partial_groups.cl");
const OPENCL_3: &str = "-cl-std=CL3.0";

fn require_support(it: &Fixture) -> Result<()> {
    let answer = it.context.device().info(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
    ensure!(answer.is_ok_and(|it| it.value::<u32>() != 0), Skip("the device has only uniform work-groups"));
    Ok(())
}

fn check(it: &Fixture, kernel: &Kernel, global: [usize; 3], local: [usize; 3]) -> Result<()> {
    let offset = [7, 0, 100];
    let mut expected = Vec::new();
    for item in 0..global.iter().product() {
        let at = [item % global[0], item / global[0] % global[1], item / global[0] / global[1]];
        let [group, id] = [|a, b| a / b, |a, b| a % b].map(|op| [0, 1, 2].map(|axis| op(at[axis], local[axis])));
        let size = [0, 1, 2].map(|axis| local[axis].min(global[axis] - group[axis] * local[axis]));
        expected.extend([size.iter().product(), (id[2] * size[1] + id[1]) * size[0] + id[0]]);
        for axis in 0..3 {
            expected.extend([offset[axis] + at[axis], global[axis], group[axis], global[axis].div_ceil(local[axis])]);
            expected.extend([id[axis], size[axis], local[axis]]);
        }
    }
    let range = NdRange { offset, ..NdRange::grouped(global, local) };
    expect_equal(&it.compute(kernel, expected.len(), &[], range)?, expected.iter().map(|&value| value as u32))
}

fn partial_groups_know_their_size(it: &Fixture) -> Result<()> {
    require_support(it)?;
    let kernel = it.context.build(SOURCE, OPENCL_3)?.kernel("describe")?;
    check(it, &kernel, [145, 1, 1], [64, 1, 1])?;
    check(it, &kernel, [3, 2, 1], [16, 4, 1])?;
    check(it, &kernel, [8, 7, 2], [4, 3, 1])?;
    check(it, &kernel, [11, 8, 7], [4, 3, 3])
}

fn a_required_size_allows_partial_groups(it: &Fixture) -> Result<()> {
    require_support(it)?;
    check(it, &it.context.build(SOURCE, "-cl-std=CL3.0 -D REQUIRED")?.kernel("describe")?, [9, 5, 3], [4, 3, 2])
}

fn options_decide_on_partial_groups(it: &Fixture) -> Result<()> {
    require_support(it)?;
    let source = "kernel void count(global int *out) { atomic_inc(out); }";
    let expect = |program: Program, is_allowed: bool| {
        let (kernel, out) = (program.kernel("count")?, it.context.buffer_from(&[0])?);
        match it.queue.run(&kernel, &[&out], NdRange::grouped([10], [4])) {
            outcome if !is_allowed => expect_error(outcome, CL_INVALID_WORK_GROUP_SIZE),
            outcome => expect_equal(&outcome.and_then(|()| it.queue.read(&out))?, [10]),
        }
    };
    expect(it.context.build(source, "-cl-std=CL1.2")?, false)?;
    expect(it.context.build(source, "-cl-std=CL3.0 -cl-uniform-work-group-size")?, false)?;
    let object = it.context.compile(source, OPENCL_3)?;
    expect(it.context.link(&[&object], "")?, true)?;
    expect(it.context.link(&[&object, &it.context.compile("void other(void) {}", "")?], "")?, false)
}
