//! `printf`, by what it writes to the standard output.

use crate::capture::captured;
use crate::fixture::{Fixture, cases, expect_equal, kernels};
use anyhow::{Result, ensure};
use cruller_client::sys::CL_DEVICE_PRINTF_BUFFER_SIZE;

cases![
    printf_of_scalars,
    printf_of_text_beyond_ascii,
    printf_of_vectors,
    printf_of_doubles,
    printf_of_halves,
    printf_under_divergence,
    printf_in_cpp,
    printf_drops_whole_calls_when_its_buffer_is_full,
];

const PRINTF: &str = kernels!("printf.cl");

fn run(it: &Fixture, name: &str, args: &[&dyn cruller_client::Arg], items: usize) -> Result<(Vec<i32>, String)> {
    let kernel = it.kernel(PRINTF, name)?;
    captured(std::io::stdout(), || {
        let results = it.compute(&kernel, items, args, [items])?;
        it.queue.finish()?;
        Ok(results)
    })
}

fn expect_lines(it: &Fixture, kernel: &str, lines: &[&str]) -> Result<()> {
    let (results, text) = run(it, kernel, &[&42, &2.5_f32], 1)?;
    expect_equal(&text.lines().collect::<Vec<_>>(), lines.iter().copied())?;
    expect_equal(&results, [0])
}

fn printf_in_cpp(it: &Fixture) -> Result<()> {
    it.require("cl_ext_cxx_for_opencl")?;
    let source = r#"
        template <int N> int say() { return printf("%d\n", N); }
        global int while_loading = say<3>();
        kernel void k() { say<7>(); }"#;
    let run = || Ok(it.queue.run(&it.context.build(source, "-cl-std=CLC++")?.kernel("k")?, &[], [1])?);
    expect_equal(&[captured(std::io::stdout(), run)?.1], ["3\n7\n".into()])
}

fn printf_of_scalars(it: &Fixture) -> Result<()> {
    let lines = [
        "-42|  +42|42   |052|0x002a|2A|-14|65494|-4398046511104||",
        "2.500000|2|2.|  2.50e+00|2.32831E-09|100|0x1.4p+1|-002.5|INF|",
        "*|  a|whole|cu|left  |100%|",
        "no arguments",
    ];
    expect_lines(it, "scalars", &lines)
}

fn printf_of_text_beyond_ascii(it: &Fixture) -> Result<()> {
    // C leaves characters outside its basic set to the implementation.
    it.require_cruller()?;
    expect_lines(it, "beyond_ascii", &["grüße|"])
}

fn printf_of_vectors(it: &Fixture) -> Result<()> {
    let lines = [
        "2.50,5.00,7.50,10.00|0x2a,0xfb|-42,0,42|42,18446744073709551615|",
        "42,42,42,42,42,42,42,42,-1,-1,-1,-1,-1,-1,-1,-1|1,2,255| 42, 42, 42, 42, 42, 42, 42, 42|",
    ];
    expect_lines(it, "vectors", &lines)
}

fn printf_of_doubles(it: &Fixture) -> Result<()> {
    it.require("cl_khr_fp64")?;
    expect_lines(it, "doubles", &["2.500000000038199|1.000000e+300,-4.200000e+01|"])
}

fn printf_of_halves(it: &Fixture) -> Result<()> {
    it.require("cl_khr_fp16")?;
    expect_lines(it, "halves", &["2.50|2.5,-42.0,65504.0|"])
}

fn printf_under_divergence(it: &Fixture) -> Result<()> {
    let (results, text) = run(it, "divergent", &[], 100)?;
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let mut expected: Vec<_> =
        (0..100).flat_map(|id| (0..id % 4).map(move |turn| format!("item {id}, turn {turn}"))).collect();
    lines.sort();
    expected.sort();
    expect_equal(&lines, expected)?;
    expect_equal(&results, [0; 100])
}

/// Exactly the calls that return 0 print, each in full, and the next launch has all the room again.
fn printf_drops_whole_calls_when_its_buffer_is_full(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let items = it.context.device().info(CL_DEVICE_PRINTF_BUFFER_SIZE)?.value::<usize>() / 128;
    let (results, text) = run(it, "flood", &[], items)?;
    let printed = || (0..items).filter(|&id| results[id] == 10);
    ensure!(results.iter().all(|result| matches!(result, 9 | 10)), "printf returns 0 or -1");
    ensure!((items / 3..items).contains(&printed().count()), "{} of {items} calls printed", printed().count());
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines.sort_by_key(|line| line.split(' ').next().and_then(|id| id.parse::<usize>().ok()));
    expect_equal(&lines, printed().map(|id| format!("{id} {}7 {}8", "7,".repeat(15), "8,".repeat(15))))?;
    expect_equal(&run(it, "flood", &[], 10)?.0, [10; 10])
}
