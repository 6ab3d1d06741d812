//! NDRanges and arguments.

use crate::fixture::{Fixture, cases, expect_equal, kernels};
use anyhow::{Context, Result};
use cruller_client::sys::*;
use cruller_client::{Arg, Kernel, NdRange, Value};

cases![
    work_item_functions_in_1d,
    global_ids_pass_32_bits,
    work_item_functions_in_2d,
    work_item_functions_in_3d,
    work_item_functions_beyond_3d,
    default_group_sizes_cover_the_range,
    a_large_range_runs_each_item_once,
    an_empty_range_or_kernel_completes,
    a_buffer_argument_may_be_null,
    arguments_of_every_size,
    a_thousand_small_arguments,
];

const LAUNCHES: &str = kernels!("launches.cl");

fn describe<const N: usize>(
    it: &Fixture,
    kernel: &Kernel,
    groups: [usize; N],
    local: [usize; N],
    offset: [usize; N],
) -> Result<()> {
    let global: [usize; N] = std::array::from_fn(|d| groups[d] * local[d]);
    let items: usize = global.iter().product();
    let found = it.compute::<usize, N>(kernel, items * 22, &[], NdRange { global, local: Some(local), offset })?;
    let expected = (0..items).flat_map(|item| {
        let dimension = move |d: usize| {
            if d >= N {
                return [0, 0, 0, 1, 1, 1, 0];
            }
            let id = item / global[..d].iter().product::<usize>() % global[d];
            [id + offset[d], id % local[d], id / local[d], global[d], local[d], groups[d], offset[d]]
        };
        [N].into_iter().chain((0..3).flat_map(dimension))
    });
    expect_equal(&found, expected).with_context(|| format!("{groups:?} groups of {local:?} from {offset:?}"))
}

fn work_item_functions_in_1d(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "describe")?;
    [1, 7, 8, 16, 17, 32, 33, 255, 256].into_iter().try_for_each(|local| describe(it, &kernel, [3], [local], [local]))
}

fn global_ids_pass_32_bits(it: &Fixture) -> Result<()> {
    describe(it, &it.kernel(LAUNCHES, "describe")?, [2], [20], [(1 << 32) - 10])
}

fn work_item_functions_in_2d(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "describe")?;
    [[16, 16], [3, 5], [1, 40], [33, 2]]
        .into_iter()
        .try_for_each(|local| describe(it, &kernel, [2, 3], local, [5, 1000]))
}

fn work_item_functions_in_3d(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "describe")?;
    [[4, 8, 8], [3, 5, 7], [1, 1, 19]]
        .into_iter()
        .try_for_each(|local| describe(it, &kernel, [2, 3, 2], local, [0, 9, 70]))
}

fn work_item_functions_beyond_3d(it: &Fixture) -> Result<()> {
    let (kernel, range) = (it.kernel(LAUNCHES, "describe_dimension")?, NdRange { offset: [5; 3], ..[1; 3].into() });
    for dimension in [3, 4, u32::MAX] {
        expect_equal(&it.compute(&kernel, 8, &[&dimension], range)?, [0u64, 0, 0, 0, 1, 1, 1, 3])?;
    }
    Ok(())
}

fn visit_once(it: &Fixture, kernel: &Kernel, global: [usize; 3]) -> Result<()> {
    let items = global.iter().product();
    let expected = std::iter::repeat_n(1u8, items).chain([0; 64]);
    expect_equal(&it.compute(kernel, items + 64, &[], global)?, expected).with_context(|| format!("{global:?}"))
}

fn default_group_sizes_cover_the_range(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "visit")?;
    let sizes = [[1, 1, 1], [1009, 1, 1], [1000, 1, 1], [1, 4096, 1], [30, 35, 1], [6, 10, 14], [640, 48, 1]];
    sizes.into_iter().try_for_each(|global| visit_once(it, &kernel, global))
}

/// Large enough for a driver to divide, along each dimension in turn.
fn a_large_range_runs_each_item_once(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "visit")?;
    [[2_400_000, 1, 1], [2048, 1100, 1], [256, 128, 70]]
        .into_iter()
        .try_for_each(|global| visit_once(it, &kernel, global))
}

fn an_empty_range_or_kernel_completes(it: &Fixture) -> Result<()> {
    expect_equal(&it.compute(&it.kernel(LAUNCHES, "visit")?, 8, &[], [4, 0])?, [0u8; 8])?;
    let event = it.queue.launch(&it.kernel(kernels!("simple.cl"), "nothing")?, [100], &[])?;
    event.wait()?;
    assert_eq!((event.status()?, event.info(CL_EVENT_COMMAND_TYPE)?.value()), (CL_COMPLETE, CL_COMMAND_NDRANGE_KERNEL));
    Ok(())
}

fn a_buffer_argument_may_be_null(it: &Fixture) -> Result<()> {
    let kernel = it.kernel(LAUNCHES, "optional_input")?;
    expect_equal(&it.compute(&kernel, 3, &[&it.context.buffer_from(&[4, 5, 6])?], [3])?, [4, 5, 6])?;
    expect_equal(&it.compute(&kernel, 3, &[&Value(0usize)], [3])?, [-1; 3])
}

fn arguments_of_every_size(it: &Fixture) -> Result<()> {
    let (kernel, sixteen) = (it.kernel(LAUNCHES, "scalars")?, Value(std::array::from_fn::<_, 16, _>(|i| i as i32 - 9)));
    let (three, two) = (Value([1u8, 2, 200, 0]), Value([1u64, 7 << 40]));
    let found = it.compute(&kernel, 8, &[&-3i8, &(-5i64 << 33), &65_000u16, &1.5f32, &three, &sixteen, &two], [1])?;
    expect_equal(&found, [-3, -5i64 << 33, 65_000, 1.5f32.to_bits().into(), 200, -9, 6, 7 << 40])
}

/// They come to 1,013 bytes, and every device takes 1,024.
fn a_thousand_small_arguments(it: &Fixture) -> Result<()> {
    // The specification promises 255 at most.
    it.require_cruller()?;
    let is_wide = |index: usize| index % 200 == 3;
    let declare = |index| format!(", {} a{index}", if is_wide(index) { "short" } else { "char" });
    let (parameters, stores): (String, String) =
        (0..1000).map(|index| (declare(index), format!("out[{index}] = a{index};"))).collect();
    let kernel = it.kernel(&format!("kernel void k(global int *out{parameters}) {{ {stores} }}"), "k")?;
    let values: Vec<_> = (0..1000usize).map(|index| ((index * 77) as i8, (index * 77) as i16)).collect();
    let args: Vec<&dyn Arg> =
        (0..1000).map(|index| if is_wide(index) { &values[index].1 as _ } else { &values[index].0 as _ }).collect();
    let expected = (0..1000).map(|index| if is_wide(index) { values[index].1.into() } else { values[index].0.into() });
    expect_equal::<i32>(&it.compute(&kernel, 1000, &args, [1])?, expected)
}
