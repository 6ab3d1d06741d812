//! The standard build options, and the ways in which applications spell them.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels};
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;

cases![
    every_standard_option_keeps_results,
    macros_take_parameters_and_paths_take_quotes,
    warnings_obey_their_options,
    constants_are_single_precision_on_request,
    joined_files_may_keep_their_marks_and_terminators,
];

fn every_standard_option_keeps_results(it: &Fixture) -> Result<()> {
    let mut choices = vec![
        "-cl-opt-disable",
        "-cl-std=CL1.1 -cl-single-precision-constant -cl-denorms-are-zero -cl-mad-enable -cl-no-signed-zeros",
        "-cl-std=CL1.2 -cl-unsafe-math-optimizations -cl-finite-math-only -cl-kernel-arg-info -Werror",
        "-cl-fast-relaxed-math -w -cl-strict-aliasing",
    ];
    if it.offers("__opencl_c_int64")? {
        choices.push("-cl-std=CL3.0 -g -cl-opt-disable -cl-uniform-work-group-size -cl-no-subgroup-ifp");
    }
    for options in choices {
        let kernel = it.context.build(kernels!("every_option.cl"), options)?.kernel("weigh_neighbours")?;
        let marker = if options.contains("relaxed") { 1000 } else { 0 };
        let found = it.compute(&kernel, 4, &[], cruller_client::NdRange::grouped([4], [4]))?;
        expect_equal(&found, [20, 16, 12, 8].map(|sum| sum + marker)).with_context(|| format!("under {options}"))?;
    }
    Ok(())
}

fn expect_value(it: &Fixture, prologue: &str, value: &str, options: &str, expected: i32) -> Result<()> {
    let source = format!("{prologue}\nkernel void store(global int *out) {{ *out = {value}; }}");
    expect_equal(&it.compute(&it.context.build(&source, options)?.kernel("store")?, 1, &[], [1])?, [expected])
}

fn macros_take_parameters_and_paths_take_quotes(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let directory = tempfile::Builder::new().prefix("my kernels é ").tempdir()?;
    std::fs::write(directory.path().join("base.h"), "#define BASE 30\n")?;
    let options = format!(
        r#"-I"{}" -D TEXT(x)=#x -D NAME(x)=TEXT(x) -D FILE=base.h -D "ADD(a, b)=((a) + (b))" -D ONE -DWORD=\"abc\""#,
        directory.path().display()
    );
    expect_value(it, "#include NAME(FILE)", "ADD(BASE, ONE) * sizeof(WORD)", &options, 124)?;
    expect_value(it, "", "A + B", "\t-D\tA=1\r\n-DB=2\n", 3)
}

fn warnings_obey_their_options(it: &Fixture) -> Result<()> {
    let source = "#warning look here\nkernel void nothing(void) {}";
    let log = |options| it.context.build(source, options)?.log();
    ensure!(log("")?.contains("look here") && !log("-w")?.contains("look here"), "-w does not decide on the warning");
    expect_error(
        it.context.build(&source.replace("#warning look here", "#define A 1\n#define A 2"), "-Werror"),
        CL_BUILD_PROGRAM_FAILURE,
    )
}

fn constants_are_single_precision_on_request(it: &Fixture) -> Result<()> {
    it.require("cl_khr_fp64")?;
    expect_value(it, "", "sizeof(0.1)", "", 8)?;
    expect_value(it, "", "sizeof(0.1)", "-cl-single-precision-constant", 4)
}

fn joined_files_may_keep_their_marks_and_terminators(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let text = "\u{feff}#define A 4\r\n\0\u{feff}kernel void store(global int *out) { *out = A; }\r\n\0";
    let program = it.context.program_from_bytes(text.as_bytes())?;
    assert_eq!(program.info(CL_PROGRAM_SOURCE)?.text(), text.replace('\0', ""));
    program.build("-Werror")?;
    expect_equal(&it.compute(&program.kernel("store")?, 1, &[], [1])?, [4])
}
