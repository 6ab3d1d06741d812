//! OpenCL C 2.0 without device-side enqueue, and C++ for OpenCL.

use crate::fixture::{Fixture, cases, expect_equal, kernels};
use anyhow::{Result, bail, ensure};
use cruller_client::NdRange;
use cruller_client::sys::*;

cases![
    opencl_c_2_has_its_features_without_asking,
    device_side_enqueue_is_refused_by_name,
    cpp_has_templates_classes_and_lambdas,
    cpp_constructs_program_scope_objects_once,
    what_cpp_lacks_is_refused_by_name,
];

const CPP: &str = "cl_ext_cxx_for_opencl";

fn expect_refusal(it: &Fixture, source: &str, options: &str, cause: &str) -> Result<()> {
    let Err(error) = it.context.build(source, options) else { bail!("this builds with {options}: {source}") };
    ensure!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains(cause), "{cause} is not named: {error}");
    Ok(())
}

fn opencl_c_2_has_its_features_without_asking(it: &Fixture) -> Result<()> {
    it.require("__opencl_c_pipes")?;
    let source = "
        global atomic_int total = ATOMIC_VAR_INIT(5);
        int get(int *any) { return *any; }
        int (^const doubled)(int) = ^(int x) { return 2 * x; };
        kernel void k(global int *out, int step) {
            int id = get_global_id(0), (^add)(int) = ^(int x) { return x + step; };
            atomic_fetch_add(&total, work_group_reduce_add(get(&id)));
            work_group_barrier(CLK_GLOBAL_MEM_FENCE);
            out[id] = id == 0 ? __OPENCL_C_VERSION__ : add(doubled(id)) + atomic_load(&total);
        }";
    let kernel = it.context.build(source, "-cl-std=CL2.0")?.kernel("k")?;
    // The one group is partial.
    let found = it.compute::<i32, 1>(&kernel, 4, &[&1000], NdRange::grouped([4], [8]))?;
    expect_equal(&found, [200, 1031, 1033, 1035])
}

fn device_side_enqueue_is_refused_by_name(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let sources = [
        "kernel void k(global int *p) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; }); }",
        "kernel void k(global uint *p) { *p = get_kernel_work_group_size(^{ *p = 1; }); }",
        "kernel void k(queue_t queue) {}",
    ];
    for options in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
        sources.into_iter().try_for_each(|source| expect_refusal(it, source, options, "device-side enqueue"))?;
    }
    Ok(())
}

fn cpp_has_templates_classes_and_lambdas(it: &Fixture) -> Result<()> {
    it.require(CPP)?;
    let version = it.context.device().info(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT)?.value();
    let usual = (100 * version_major(version) + 10 * version_minor(version)) as i32;
    for (name, version) in [("CLC++", usual), ("CLC++1.0 -cl-opt-disable", 100), ("CLC++2021", 202100)] {
        let kernel = it.context.build(kernels!("classes.clcpp"), &format!("-cl-std={name}"))?.kernel("evaluate")?;
        let found = it.compute::<[i32; 4], 1>(&kernel, 16, &[&5], NdRange::grouped([16], [16]))?;
        let polynomial = |x| 2 * x * x + 5 * x + 6;
        expect_equal(&found, (0..16).map(|id| [polynomial(15 - id), id % 4, 100 + 2 * id.max(5), version]))?;
    }
    Ok(())
}

fn cpp_constructs_program_scope_objects_once(it: &Fixture) -> Result<()> {
    it.require(CPP)?;
    let source = "
        global int made;
        struct squares {
            int values[4], number;
            squares(int first) : number(++made) { for (int &value : values) value = first * first, first++; }
        };
        global squares low(2), high(low.values[3]);
        kernel void k(global int4 *out) { *out = (int4)(made, high.number, high.values[1], low.values[0]++); }";
    let built = it.context.build(source, "-cl-std=CLC++")?;
    let stored = it.context.program_from_binary(&built.binary()?)?;
    stored.build("")?;
    for program in [built, stored] {
        ensure!(program.info(CL_PROGRAM_KERNEL_NAMES)?.text() == "k", "a constructor shows among the kernels");
        for count in [4, 5] {
            expect_equal(&it.compute::<i32, 1>(&program.kernel("k")?, 4, &[], [1])?, [2, 2, 26 * 26, count])?;
        }
    }
    Ok(())
}

fn what_cpp_lacks_is_refused_by_name(it: &Fixture) -> Result<()> {
    it.require(CPP)?;
    it.require_cruller()?;
    let class = "struct c { int v; c(int v) : v(v) {} }; struct d { int v; ~d() { v = 0; } };";
    [
        ("global d it; kernel void k(global int *p) { *p = it.v; }", "destructors of program-scope objects"),
        ("kernel void k(global int *p) { static global c it(*p); *p = it.v; }", "static object"),
    ]
    .into_iter()
    .try_for_each(|(source, cause)| expect_refusal(it, &format!("{class}{source}"), "-cl-std=CLC++", cause))
}
