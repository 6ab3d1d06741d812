//! The work-group collective functions. The values are small whole numbers, whose sums every type holds exactly.

use crate::fixture::{Case, Fixture, expect_equal, kernels, random};
use anyhow::{Context, Result};
use cruller_client::NdRange;
use cruller_client::sys::CL_KERNEL_WORK_GROUP_SIZE;

/// A type, its lowest and highest values, and the extension that it needs.
type Type = (&'static str, &'static str, &'static str, Option<&'static str>);

const TYPES: [Type; 7] = [
    ("int", "INT_MIN", "INT_MAX", None),
    ("uint", "0", "UINT_MAX", None),
    ("long", "LONG_MIN", "LONG_MAX", None),
    ("ulong", "0", "ULONG_MAX", None),
    ("half", "-INFINITY", "INFINITY", Some("cl_khr_fp16")),
    ("float", "-INFINITY", "INFINITY", None),
    ("double", "-INFINITY", "INFINITY", Some("cl_khr_fp64")),
];

pub fn cases() -> Vec<Case> {
    TYPES.map(|ty| Case::generated(format!("work_group.collectives.{}", ty.0), move |it| collectives(it, ty))).into()
}

fn collectives(it: &Fixture, (name, lowest, highest, extension): Type) -> Result<()> {
    it.require("__opencl_c_work_group_collective_functions")?;
    extension.map_or(Ok(()), |extension| it.require(extension))?;
    let options = format!("-cl-std=CL3.0 -DT={name} -DLOWEST={lowest} -DHIGHEST={highest}");
    let kernel = it.context.build(kernels!("collectives.cl"), &options)?.kernel("collectives")?;
    let largest: usize = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value();
    for shape @ [x, y, z] in [[1, 1, 1], [3, 1, 1], [17, 1, 1], [5, 3, 2], [largest.min(256), 1, 1]] {
        let (items, least) = (x * y * z, if name.starts_with('u') { 0 } else { -3 });
        let input: Vec<i32> =
            random::<u8>(1, 3 * items).iter().map(|&it| least + i32::from(it) % (8 - least)).collect();
        let (source, range) = (it.context.buffer_from(&input)?, NdRange::grouped([3 * x, y, z], shape));
        let found = it.compute(&kernel, input.len(), &[&source], range)?;
        let expected = input.chunks(items).flat_map(|group| (0..items).map(move |id| results(group, id, x)));
        expect_equal(&found, expected).with_context(|| format!("groups of {shape:?}"))?;
    }
    Ok(())
}

/// Where an exclusive scan gives its identity, the kernel says 1.
fn results(group: &[i32], id: usize, width: usize) -> [i32; 12] {
    let operations: [fn(i32, i32) -> i32; 3] = [|a, b| a + b, i32::min, i32::max];
    let fold = |operation, count: usize| group[..count].iter().copied().reduce(operation).unwrap_or(1);
    let folds = operations.map(|operation| [group.len(), id + 1, id].map(|count| fold(operation, count)));
    let others = [group[group.len() - width + width / 2], group.contains(&7).into(), (!group.contains(&1)).into()];
    [folds.as_flattened(), &others].concat().try_into().expect("there are twelve")
}
