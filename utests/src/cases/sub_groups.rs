//! The sub-group functions. The values are small whole numbers, whose sums every type holds exactly.

use crate::fixture::{Case, Fixture, expect_equal, expect_error, kernels, random};
use anyhow::{Context, Result};
use cruller_client::sys::*;
use cruller_client::{NdRange, Program};

/// A type, its lowest and highest values, and the extension that it needs.
type Type = (&'static str, &'static str, &'static str, &'static str);

const TYPES: [Type; 11] = [
    ("char", "CHAR_MIN", "CHAR_MAX", "cl_intel_subgroups_char"),
    ("uchar", "0", "UCHAR_MAX", "cl_intel_subgroups_char"),
    ("short", "SHRT_MIN", "SHRT_MAX", "cl_intel_subgroups_short"),
    ("ushort", "0", "USHRT_MAX", "cl_intel_subgroups_short"),
    ("int", "INT_MIN", "INT_MAX", "cl_intel_subgroups"),
    ("uint", "0", "UINT_MAX", "cl_intel_subgroups"),
    ("long", "LONG_MIN", "LONG_MAX", "cl_intel_subgroups"),
    ("ulong", "0", "ULONG_MAX", "cl_intel_subgroups"),
    ("half", "-INFINITY", "INFINITY", "cl_khr_fp16"),
    ("float", "-INFINITY", "INFINITY", "cl_intel_subgroups"),
    ("double", "-INFINITY", "INFINITY", "cl_khr_fp64"),
];
const WIDTHS: [usize; 3] = [8, 16, 32];
/// What the kernels report for the identity of a minimum or a maximum.
const IDENTITY: i32 = 100;

pub fn cases() -> Vec<Case> {
    let at = |ty: Type, width: usize| {
        Case::generated(format!("sub_group.functions.{}.{width}", ty.0), move |it| functions(it, ty, width))
    };
    // Every width has `int`, and its share of the other types.
    let each = TYPES.into_iter().zip(WIDTHS.into_iter().cycle()).flat_map(|(ty, width)| match ty.0 {
        "int" => WIDTHS.map(|width| at(ty, width)).to_vec(),
        _ => vec![at(ty, width)],
    });
    let idle = |width| Case::generated(format!("sub_group.idle_lanes.{width}"), move |it| idle_lanes(it, width));
    let narrow = [(TYPES[1], 8), (TYPES[2], 16), (TYPES[8], 8), (TYPES[8], 16)].map(|(ty, width)| {
        Case::generated(format!("sub_group.idle_lanes.{}.{width}", ty.0), move |it| idle_narrow_lanes(it, ty, width))
    });
    let others = [
        Case::generated("sub_group.queries".into(), queries),
        Case::generated("sub_group.crowded".into(), crowded),
        Case::generated("sub_group.short_ballots".into(), short_ballots),
    ];
    each.chain(WIDTHS.map(idle)).chain(narrow).chain(others).collect()
}

/// More results of broadcasts and reductions are alive at once than a thread has dwords.
fn crowded(it: &Fixture) -> Result<()> {
    const ROWS: usize = 72;
    const WIDTH: usize = 16;
    it.require("cl_intel_subgroups")?;
    it.require("cl_intel_required_subgroup_size")?;
    let row = |row: usize| {
        let broadcasts = (0..WIDTH).map(move |lane| format!("sub_group_broadcast(in[{row} * {WIDTH} + lane], {lane})"));
        broadcasts.chain([format!("sub_group_reduce_add(in[{row} * {WIDTH} + lane])")])
    };
    let results: Vec<String> = (0..ROWS).flat_map(row).collect();
    let steps = (0..results.len())
        .chain((0..results.len()).rev())
        .map(|index| format!("x = rotate(x, 5u) + shared[{index}];\n"));
    let source = format!(
        "kernel __attribute__((intel_reqd_sub_group_size({WIDTH}))) void k(global uint *out, global const uint *in) {{
            uint lane = get_sub_group_local_id(), x = lane, shared[] = {{ {} }};
            {}
            out[lane] = x;
        }}",
        results.join(",\n"),
        steps.collect::<String>()
    );
    let input: Vec<u32> = random::<u16>(1, ROWS * WIDTH).into_iter().map(u32::from).collect();
    let (kernel, range) = (it.kernel(&source, "k")?, NdRange::grouped([WIDTH], [WIDTH]));
    let found: Vec<u32> = it.compute(&kernel, WIDTH, &[&it.context.buffer_from(&input)?], range)?;
    let shared: Vec<u32> = input.chunks(WIDTH).flat_map(|row| row.iter().copied().chain([row.iter().sum()])).collect();
    let mix =
        |lane| shared.iter().chain(shared.iter().rev()).fold(lane, |x: u32, &it| x.rotate_left(5).wrapping_add(it));
    expect_equal(&found, (0..WIDTH as u32).map(mix))
}

/// The specification leaves this open. OpenCV relies on what Intel's driver does at the two narrower sizes.
fn idle_lanes(it: &Fixture, width: usize) -> Result<()> {
    it.require("cl_intel_subgroups")?;
    if width == 32 {
        it.require_cruller()?;
    }
    let kernel = it.instantiate(kernels!("idle_lanes.cl"), &[], &[("WIDTH", width.to_string())], "from_idle_lanes")?;
    let input: Vec<u32> = random::<u8>(1, width).into_iter().map(u32::from).collect();
    let range = NdRange::grouped([width], [width]);
    let found: Vec<u32> = it.compute(&kernel, width, &[&it.context.buffer_from(&input)?], range)?;
    let expected = |lane| match lane {
        0..3 => input[width - 1] * 3 + input[lane + 4],
        _ => input[..lane].iter().sum(),
    };
    expect_equal(&found, (0..width).map(expected))
}

/// OpenCV's convolutions on halves need the same. Intel's compiler gives zeros or junk here.
fn idle_narrow_lanes(it: &Fixture, (name, .., extension): Type, width: usize) -> Result<()> {
    it.require_cruller()?;
    it.require_all(&["cl_intel_subgroups", extension])?;
    let macros = [("WIDTH", width.to_string()), ("T", name.into()), ("T4", format!("{name}4"))];
    let kernel = it.instantiate(kernels!("idle_narrow_lanes.cl"), &[], &macros, "from_idle_lanes")?;
    let input: Vec<u8> = random::<u8>(1, 4 * width).into_iter().map(|byte| byte / 2).collect();
    let encode = |&number: &u8| match name {
        "half" => half::f16::from(number).to_le_bytes().to_vec(),
        "short" => vec![number, 0],
        _ => vec![number],
    };
    let source = it.context.buffer_from(&Vec::from_iter(input.iter().flat_map(encode)))?;
    let found: Vec<u32> = it.compute(&kernel, 12, &[&source], NdRange::grouped([width], [width]))?;
    let expected = |lane: usize| [input[lane + 4], input[width - 1] + 1, input[4 * 5 + 1], input[4 * (lane + 3) + 2]];
    expect_equal(&found, (0..3).flat_map(expected).map(u32::from))
}

/// In a short sub-group, the bits up to the largest size still count.
fn short_ballots(it: &Fixture) -> Result<()> {
    it.require_all(&["cl_khr_subgroup_ballot", "cl_intel_required_subgroup_size"])?;
    let source = "kernel __attribute__((intel_reqd_sub_group_size(16))) void k(global uint4 *out) {
        out[get_local_id(0)] = (uint4)(sub_group_ballot_bit_count((uint4)~0), sub_group_ballot_find_msb((uint4)~0),
                                       get_sub_group_ge_mask().x, get_sub_group_gt_mask().x);
    }";
    let kernel = it.context.build(source, "-cl-std=CL3.0")?.kernel("k")?;
    let found: Vec<u32> = it.compute(&kernel, 4 * 21, &[], NdRange::grouped([21], [21]))?;
    expect_equal(
        &found,
        (0..21).flat_map(|item| [16, 15, 0xffff << (item % 16) & 0xffff, 0xfffe << (item % 16) & 0xffff]),
    )
}

/// One work-item, and the inputs of its sub-group.
struct Item<'a> {
    inputs: &'a [i32],
    lane: usize,
    sub_group: usize,
    sub_groups: usize,
}

fn functions(it: &Fixture, (name, lowest, highest, extension): Type, width: usize) -> Result<()> {
    it.require_all(&["cl_khr_subgroups", "cl_intel_required_subgroup_size", "cl_intel_subgroups", extension])?;
    for part in [
        "ballot",
        "clustered_reduce",
        "extended_types",
        "non_uniform_arithmetic",
        "non_uniform_vote",
        "shuffle",
        "shuffle_relative",
    ] {
        it.require(&format!("cl_khr_subgroup_{part}"))?;
    }
    let options = format!("-cl-std=CL3.0 -DT={name} -DLOWEST={lowest} -DHIGHEST={highest} -DWIDTH={width}");
    let program = it.context.build(kernels!("sub_groups.cl"), &options)?;
    // No input is the lowest value of an unsigned type, which would pass for the identity.
    let least = if name.starts_with('u') { 1 } else { -2 };
    let check = |kernel: &str, shapes: &[[usize; 2]], results: &dyn Fn(&Item) -> Vec<i32>| {
        let mut shapes = shapes.iter();
        shapes.try_for_each(|&shape| {
            run(it, &program, kernel, (shape, width, least), results).with_context(|| format!("{kernel} in {shape:?}"))
        })
    };
    let (any_shape, whole) = ([[1, 1], [13, 1], [7, 5], [96, 1]], [[16, 4]]);
    check("together", &any_shape, &|item| together(item, width))?;
    check("apart", &any_shape, &apart)?;
    check("exchange", &any_shape, &|item| vec![item.inputs.get(item.lane + 1).copied().unwrap_or(0)])?;
    check("shuffles", &whole, &shuffles)?;
    // Intel's driver lacks it, and still checks the rest.
    if it.offers("cl_khr_subgroup_rotate")? || it.is_cruller()? {
        it.require("cl_khr_subgroup_rotate")?;
        let rotated = |&Item { inputs, lane, .. }: &Item| {
            vec![inputs[(lane + width - 3) % width], inputs[lane / 4 * 4 + (lane + 1) % 4]]
        };
        check("rotations", &whole, &rotated)?;
    }
    Ok(())
}

fn run(
    it: &Fixture,
    program: &Program,
    kernel: &str,
    ([x, y], width, least): ([usize; 2], usize, i32),
    results: &dyn Fn(&Item) -> Vec<i32>,
) -> Result<()> {
    let input: Vec<i32> = random::<u8>(2, 3 * x * y).iter().map(|&it| least + i32::from(it) % (4 - least)).collect();
    let mut expected = Vec::new();
    for (sub_group, inputs) in input.chunks(x * y).flat_map(|group| group.chunks(width).enumerate()) {
        let sub_groups = (x * y).div_ceil(width);
        expected.extend((0..inputs.len()).flat_map(|lane| results(&Item { inputs, lane, sub_group, sub_groups })));
    }
    let (source, range) = (it.context.buffer_from(&input)?, NdRange::grouped([3 * x, y], [x, y]));
    expect_equal(&it.compute(&program.kernel(kernel)?, expected.len(), &[&source], range)?, expected)
}

/// The reduction and the two scans of a sum, a minimum and a maximum, for the value at `index`.
fn folds(values: &[i32], index: usize) -> Vec<i32> {
    type Operation = fn(i32, i32) -> i32;
    let operations: [(Operation, i32); 3] = [(|a, b| a + b, 0), (i32::min, IDENTITY), (i32::max, IDENTITY)];
    let fold =
        |(operation, identity), count: usize| values[..count].iter().copied().reduce(operation).unwrap_or(identity);
    operations
        .into_iter()
        .flat_map(|operation| [values.len(), index + 1, index].map(|count| fold(operation, count)))
        .collect()
}

fn together(&Item { inputs, lane, sub_group, sub_groups }: &Item, width: usize) -> Vec<i32> {
    let queries = [width, inputs.len(), lane, sub_group, sub_groups].map(|it| it as i32);
    let others = [inputs[0], inputs[inputs.len() - 1], inputs.contains(&3).into(), (!inputs.contains(&1)).into()];
    [&queries[..], &folds(inputs, lane), &others].concat()
}

fn apart(&Item { inputs, lane, .. }: &Item) -> Vec<i32> {
    let active: Vec<usize> = (0..inputs.len()).filter(|&other| (inputs[other] ^ inputs[lane]) & 1 == 0).collect();
    let values: Vec<i32> = active.iter().map(|&other| inputs[other]).collect();
    let index = active.partition_point(|&other| other < lane);
    let ballot = active.iter().filter(|&&other| inputs[other] > 1).fold(0u32, |bits, other| bits | 1 << other);
    let others = [
        1 << active.iter().filter(|&&other| inputs[other] == 3 && other < 4).count(),
        active.iter().filter(|&&other| other / 4 == lane / 4).map(|&other| inputs[other]).sum(),
        values[0],
        (index == 0).into(),
        values.iter().all(|&value| value == values[0]).into(),
        ballot as i32,
        (ballot & ((1 << lane) - 1)).count_ones() as i32,
        values.iter().fold(0, |bits, value| bits ^ value),
        (!values[..=index].contains(&2)).into(),
    ];
    [&folds(&values, index)[..], &others].concat()
}

fn shuffles(&Item { inputs, lane, .. }: &Item) -> Vec<i32> {
    let width = inputs.len();
    let lanes = [lane * 5 % width, lane ^ 5, lane.saturating_sub(3), (lane + 2).min(width - 1), 6, lane ^ (lane % 3)];
    let down = inputs[(lane + 3) % width] + if lane + 3 < width { 0 } else { 10 };
    let up = inputs[(lane + width - 5) % width] + if lane >= 5 { 0 } else { 10 };
    [&lanes.map(|lane| inputs[lane])[..], &[down, up]].concat()
}

fn queries(it: &Fixture) -> Result<()> {
    it.require("cl_khr_subgroups")?;
    it.require("cl_intel_required_subgroup_size")?;
    let source =
        |attribute: &str| format!("kernel {attribute} void k(global int *out) {{ *out = get_max_sub_group_size(); }}");
    let required = |width: usize| source(&format!("__attribute__((intel_reqd_sub_group_size({width})))"));
    let offered = it.context.device().info(CL_DEVICE_SUB_GROUP_SIZES_INTEL)?.0;
    expect_equal(&offered, WIDTHS.into_iter().flat_map(usize::to_ne_bytes))?;
    expect_error(it.context.build(&required(12), ""), CL_BUILD_PROGRAM_FAILURE)?;

    for (text, stated) in WIDTHS.map(|width| (required(width), width)).into_iter().chain([(source(""), 0)]) {
        let kernel = it.kernel(&text, "k")?;
        let width = it.compute::<i32, 1>(&kernel, 1, &[], NdRange::grouped([64], [64]))?[0] as usize;
        let ask = |name, input: &[usize], count| kernel.sub_group_info(name, input, count);
        expect_equal(&ask(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, &[], 1)?, [stated])?;
        expect_equal(
            &ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &[64], 1)?,
            [if stated == 0 { width } else { stated }],
        )?;
        expect_equal(&ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[7, 5], 1)?, [35usize.div_ceil(width)])?;
        expect_equal(&ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[3], 2)?, [3 * width, 1])?;
        let most = ask(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[], 1)?[0];
        expect_equal(&[most * width], [kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()])?;
        expect_equal(&ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[most + 1], 3)?, [0; 3])?;
        expect_error(ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[1; 4], 1), CL_INVALID_VALUE)?;
    }
    Ok(())
}
