//! Separate compilation, embedded headers, libraries and links.

use crate::fixture::{Fixture, cases, expect_equal, expect_error};
use anyhow::{Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Context, Program};

cases![
    objects_share_functions_and_keep_their_statics,
    a_kernel_calls_a_kernel_of_another_object,
    objects_and_libraries_survive_as_binaries,
    embedded_headers_come_before_files,
    a_header_may_have_any_name,
    a_failed_link_names_the_symbol,
    disagreeing_declarations_fail_the_link,
    invalid_links_are_refused,
    a_linked_kernel_describes_its_arguments,
    a_stored_executable_gives_kernels_without_a_build,
];

const CALLER: &str = "
    extern constant int table[2];
    int scaled(int);
    static int bias(void) { return 1; }
    kernel void answer(global int *out) { out[get_global_id(0)] = scaled(table[get_global_id(0)]) + bias(); }";
const CALLEE: &str = "
    constant int table[2] = { 3, 4 };
    static int bias(void) { return 100; }
    int scaled(int x) { return min(x, 9) * FACTOR + bias(); }";

fn expect_answers(it: &Fixture, program: &Program, answers: [i32; 2]) -> Result<()> {
    expect_equal(&it.compute(&program.kernel("answer")?, 2, &[], [2])?, answers)
}

fn both_objects(it: &Fixture, options: &str) -> Result<[Program; 2]> {
    Ok([it.context.compile(CALLER, options)?, it.context.compile(CALLEE, "-D FACTOR=10")?])
}

fn objects_share_functions_and_keep_their_statics(it: &Fixture) -> Result<()> {
    let [caller, callee] = both_objects(it, "")?;
    expect_error(caller.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE)?;
    expect_answers(it, &it.context.link(&[&caller, &callee], "")?, [131, 141])?;
    expect_answers(it, &it.context.link(&[&callee, &caller], "-cl-fast-relaxed-math")?, [131, 141])
}

fn a_kernel_calls_a_kernel_of_another_object(it: &Fixture) -> Result<()> {
    let outer = "kernel void inner(global int *); kernel void answer(global int *out) { inner(out); inner(out); }";
    let inner = "kernel void inner(global int *out) { out[get_global_id(0)] += get_global_id(0) + 5; }";
    let program = it.context.link(&[&it.context.compile(outer, "")?, &it.context.compile(inner, "")?], "")?;
    assert_eq!(program.info(CL_PROGRAM_NUM_KERNELS)?.value::<usize>(), 2);
    expect_answers(it, &program, [10, 12])
}

fn objects_and_libraries_survive_as_binaries(it: &Fixture) -> Result<()> {
    let reload = |program: Program, binary_type: u32| -> Result<Program> {
        let loaded = it.context.program_from_binary(&program.binary()?)?;
        for program in [&program, &loaded] {
            assert_eq!(program.build_info(CL_PROGRAM_BINARY_TYPE)?.value::<u32>(), binary_type);
        }
        Ok(loaded)
    };
    let [caller, callee] = both_objects(it, "")?.map(|object| reload(object, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT));
    let library = reload(it.context.link(&[&caller?], "-create-library")?, CL_PROGRAM_BINARY_TYPE_LIBRARY)?;
    let executable = reload(it.context.link(&[&callee?, &library], "")?, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)?;
    executable.build("")?;
    expect_answers(it, &executable, [131, 141])
}

/// Builds a kernel that stores `A` and `B`.
fn with_headers(it: &Fixture, includes: &str, options: &str, headers: &[(&str, &str)]) -> Result<Program> {
    let source = format!("{includes}\nkernel void answer(global int *out) {{ out[0] = A; out[1] = B; }}");
    let programs = headers.iter().map(|(_, text)| it.context.program(text)).collect::<Result<Vec<_>, _>>()?;
    let object = it.context.program(&source)?;
    object.compile(options, &headers.iter().map(|(name, _)| *name).zip(&programs).collect::<Vec<_>>())?;
    Ok(it.context.link(&[&object], "")?)
}

fn embedded_headers_come_before_files(it: &Fixture) -> Result<()> {
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("a.h"), "#error the embedded header comes first\n")?;
    std::fs::write(directory.path().join("b.h"), "#define B 2\n")?;
    let options = format!("-I {}", directory.path().display());
    for value in [1, 7] {
        let definition = format!("#define A {value}\n");
        let headers =
            [("a.h", "#include \"my/inner.h\"\n"), ("my/inner.h", &definition), ("a.h", "#error the first one wins\n")];
        expect_answers(it, &with_headers(it, "#include <a.h>\n#include \"b.h\"", &options, &headers)?, [value, 2])?;
    }
    Ok(())
}

fn a_header_may_have_any_name(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let directory = tempfile::tempdir()?;
    let absolute = format!("{}/a.h", directory.path().display());
    let headers = [(&*absolute, "\u{feff}#define A 5\r\n"), ("../é; b.h", "#define B 6"), ("", ""), ("..", "")];
    let program = with_headers(it, &format!("#include \"{absolute}\"\n#include \"../é; b.h\""), "", &headers)?;
    assert_eq!(std::fs::read_dir(&directory)?.count(), 0, "a header's name makes no file");
    expect_answers(it, &program, [5, 6])?;

    let failure = with_headers(it, "#include <my/bad.h>", "", &[("my/bad.h", "\n#error here")]).err();
    ensure!(failure.as_ref().is_some_and(|it| it.to_string().contains("\nmy/bad.h:2:2: error")), "{failure:?}");
    Ok(())
}

fn expect_link_failure(it: &Fixture, parts: &[&Program], symbol: &str) -> Result<()> {
    let error = it.context.link(parts, "").err();
    ensure!(
        error.as_ref().is_some_and(|it| it.code == CL_LINK_PROGRAM_FAILURE && it.log.contains(symbol)),
        "{error:?}"
    );
    Ok(())
}

fn a_failed_link_names_the_symbol(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let [caller, callee] = both_objects(it, "")?;
    expect_link_failure(it, &[&caller], "'scaled'")?;
    expect_link_failure(
        it,
        &[&caller, &callee, &it.context.compile("int scaled(int x) { return x; }", "")?],
        "'scaled'",
    )
}

fn disagreeing_declarations_fail_the_link(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let other = it.context.compile("constant int table[2] = { 0 }; float scaled(float x) { return x; }", "")?;
    expect_link_failure(it, &[&it.context.compile(CALLER, "")?, &other], "'scaled'")
}

fn invalid_links_are_refused(it: &Fixture) -> Result<()> {
    let [caller, callee] = both_objects(it, "")?;
    let link = |parts: &[&Program], options| it.context.link(parts, options);
    let executable = link(&[&caller, &callee], "")?;
    expect_error(it.context.compile(CALLEE, ""), CL_COMPILE_PROGRAM_FAILURE)?;
    expect_error(it.context.compile(CALLER, "-no-such-option"), CL_INVALID_COMPILER_OPTIONS)?;
    expect_error(link(&[], ""), CL_INVALID_VALUE)?;
    expect_error(link(&[&caller, &callee], "-no-such-option"), CL_INVALID_LINKER_OPTIONS)?;
    expect_error(link(&[&caller, &callee], "-enable-link-options"), CL_INVALID_LINKER_OPTIONS)?;
    expect_error(link(&[&caller, &it.context.program(CALLEE)?], ""), CL_INVALID_OPERATION)?;
    expect_error(link(&[&caller, &executable], ""), CL_INVALID_OPERATION)?;
    expect_error(link(&[&Context::new(it.context.device())?.compile(CALLER, "")?], ""), CL_INVALID_CONTEXT)?;
    expect_error(executable.build(""), CL_INVALID_OPERATION)?;
    expect_error(executable.compile("", &[]), CL_INVALID_OPERATION)?;
    expect_error(it.context.program_from_binary(&caller.binary()?)?.build(""), CL_INVALID_BINARY)?;
    expect_answers(it, &executable, [131, 141])
}

fn a_linked_kernel_describes_its_arguments(it: &Fixture) -> Result<()> {
    let [caller, callee] = both_objects(it, "-cl-kernel-arg-info")?;
    let kernel = it.context.link(&[&caller, &callee], "")?.kernel("answer")?;
    assert_eq!(kernel.arg_info(0, CL_KERNEL_ARG_NAME)?.text(), "out");
    Ok(())
}

fn a_stored_executable_gives_kernels_without_a_build(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let [caller, callee] = both_objects(it, "")?;
    let binary = it.context.link(&[&caller, &callee], "")?.binary()?;
    expect_answers(it, &it.context.program_from_binary(&binary)?, [131, 141])
}
