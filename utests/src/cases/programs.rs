//! Builds, their logs and their binaries.

use crate::fixture::{Fixture, cases, expect_equal, expect_error, kernels};
use anyhow::{Result, ensure};
use cruller_client::Program;
use cruller_client::sys::*;

cases![
    a_syntax_error_is_located,
    an_undefined_function_is_named,
    recursion_is_refused_by_name,
    source_may_have_crlf_and_a_byte_order_mark,
    headers_are_found_and_read_anew,
    unknown_options_are_refused,
    a_program_is_rebuilt_only_without_kernels,
    a_binary_runs_like_its_source,
    a_damaged_binary_is_refused,
];

const OPTIONS: &str = kernels!("options.cl");

fn expect_answer(it: &Fixture, program: &Program, answer: i32) -> Result<()> {
    expect_equal(&it.compute(&program.kernel("answer")?, 2, &[], [2])?, [answer + 100, answer + 200])
}

fn expect_failure(it: &Fixture, source: &str, words: &[&str]) -> Result<()> {
    let program = it.context.program(source)?;
    expect_error(program.build(""), CL_BUILD_PROGRAM_FAILURE)?;
    assert_eq!(program.build_info(CL_PROGRAM_BUILD_STATUS)?.value::<i32>(), CL_BUILD_ERROR);
    expect_error(program.kernel("caller"), CL_INVALID_PROGRAM_EXECUTABLE)?;
    let log = program.log()?;
    ensure!(words.iter().all(|word| log.contains(word)), "the log lacks one of {words:?}:\n{log}");
    Ok(())
}

fn a_syntax_error_is_located(it: &Fixture) -> Result<()> {
    expect_failure(it, kernels!("syntax_error.cl"), &[":3:17", "expected expression"])
}

fn an_undefined_function_is_named(it: &Fixture) -> Result<()> {
    expect_failure(it, kernels!("undefined_function.cl"), &["declared_but_never_defined"])
}

fn recursion_is_refused_by_name(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    expect_failure(it, kernels!("recursion.cl"), &["count_paths", "ecursi"])
}

fn source_may_have_crlf_and_a_byte_order_mark(it: &Fixture) -> Result<()> {
    let source = format!("\u{feff}{}", OPTIONS.replace('\n', "\r\n"));
    expect_answer(it, &it.context.build(&source, "-D ANSWER=5")?, 5)
}

fn headers_are_found_and_read_anew(it: &Fixture) -> Result<()> {
    let directory = tempfile::tempdir()?;
    for answer in [1, 2] {
        std::fs::write(directory.path().join("answer.h"), format!("#define ANSWER {answer}\n"))?;
        let program = it.context.program(OPTIONS)?;
        program.build(&format!("-DHAS_HEADER -I {}", directory.path().display()))?;
        expect_answer(it, &program, answer)?;
    }
    Ok(())
}

fn unknown_options_are_refused(it: &Fixture) -> Result<()> {
    expect_error(it.context.build(OPTIONS, "-DANSWER=1 -no-such-option"), CL_INVALID_BUILD_OPTIONS)
}

fn a_program_is_rebuilt_only_without_kernels(it: &Fixture) -> Result<()> {
    let program = it.context.program(OPTIONS)?;
    expect_error(program.build(""), CL_BUILD_PROGRAM_FAILURE)?;
    program.build("-DANSWER=1")?;
    let kernel = program.kernel("answer")?;
    expect_error(program.build("-DANSWER=2"), CL_INVALID_OPERATION)?;
    drop(kernel);
    program.build("-DANSWER=3")?;
    assert_eq!(program.build_info(CL_PROGRAM_BUILD_OPTIONS)?.text(), "-DANSWER=3");
    expect_answer(it, &program, 3)
}

fn a_binary_runs_like_its_source(it: &Fixture) -> Result<()> {
    let program = it.context.program_from_binary(&it.context.build(OPTIONS, "-DANSWER=7")?.binary()?)?;
    program.build("")?;
    expect_answer(it, &program, 7)
}

fn a_damaged_binary_is_refused(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let mut binary = it.context.build(OPTIONS, "-DANSWER=7")?.binary()?;
    let middle = binary.len() / 2;
    expect_error(it.context.program_from_binary(&binary[..middle]), CL_INVALID_BINARY)?;
    binary[middle] ^= 1;
    expect_error(it.context.program_from_binary(&binary), CL_INVALID_BINARY)?;
    expect_error(it.context.program_from_binary(OPTIONS.as_bytes()), CL_INVALID_BINARY)
}
