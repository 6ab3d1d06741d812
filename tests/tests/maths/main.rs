//! Measures the maths library on the model against MPFR, and prints each function's worst error.
//!
//! `CRULLER_MATHS=sin,log` keeps the expressions that hold one of those words, and `CRULLER_SAMPLES` sets the number of
//! random operands for each.

mod format;
mod functions;
mod inputs;
mod judge;
mod references;

use cruller_client::{Context, Device};
use cruller_tests::child::{child_on, is_child};
use cruller_tests::{EMULATED_FP64, Target, finish, is_full, report};
use format::Format;
use functions::{CORRECTLY_ROUNDED, Function, RELAXED, STANDARD};
use inputs::{Input, Operands};
use judge::Judge;
use std::env;
use std::fmt::Write;

const LINE_PREFIX: &str = "worst: ";

macro_rules! suites {
    ($($name:ident: $device:literal, $format:ident, $options:literal, $functions:expr;)*) => {$(
        #[test]
        fn $name() {
            run(stringify!($name), $device, Format::$format, || measure($device, Format::$format, $options, $functions));
        }
    )*};
}

suites! {
    skl_float: "skl", Float, "", STANDARD;
    skl_double: "skl", Double, "", STANDARD;
    skl_half: "skl", Half, "", STANDARD;
    skl_relaxed: "skl", Float, "-cl-fast-relaxed-math", RELAXED;
    skl_correctly_rounded: "skl", Float, "-cl-fp32-correctly-rounded-divide-sqrt", CORRECTLY_ROUNDED;
    ivb_float: "ivb", Float, "", STANDARD;
    ivb_double: "ivb", Double, "", STANDARD;
    ivb_correctly_rounded: "ivb", Float, "-cl-fp32-correctly-rounded-divide-sqrt", CORRECTLY_ROUNDED;
    icl_float: "icl", Float, "", STANDARD;
    icl_double: "icl", Double, "", STANDARD;
    icl_half: "icl", Half, "", STANDARD;
    icl_relaxed: "icl", Float, "-cl-unsafe-math-optimizations", RELAXED;
    icl_correctly_rounded: "icl", Float, "-cl-fp32-correctly-rounded-divide-sqrt", CORRECTLY_ROUNDED;
}

fn run(test: &str, device: &'static str, format: Format, in_child: impl FnOnce()) {
    if is_child() {
        return in_child();
    }
    let finished = finish(child_on(Target::cruller(device)).envs((format == Format::Double).then_some(EMULATED_FP64)));
    let lines = finished.stderr.lines().filter_map(|line| line.strip_prefix(LINE_PREFIX));
    report(&lines.map(|line| format!("{test} {line}")).collect::<Vec<_>>().join("\n"));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
}

fn measure(device: &str, format: Format, options: &str, functions: &[Function]) {
    let words = env::var("CRULLER_MATHS").unwrap_or_default();
    let is_chosen = |function: &&Function| words.split(',').any(|word| function.expression.contains(word));
    let functions: Vec<_> = functions.iter().filter(|it| it.limits.len() > format as usize).filter(is_chosen).collect();
    // The devices share the library's source, so one of them gets most of the time.
    let usual = if is_full() { 10_000 } else { 1_000 } / if device == "skl" { 1 } else { 5 };
    let count = env::var("CRULLER_SAMPLES").map_or(usual, |text| text.parse().expect("CRULLER_SAMPLES is a number"));

    let context = Context::new(Device::first().unwrap()).unwrap();
    let program = context.build(&source(format, &functions), options).unwrap_or_else(|error| panic!("{error}"));
    let queue = context.queue(0).unwrap();
    let mut failed = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        let inputs = inputs::generate(function.operands, format, count);
        let slots: Vec<_> = inputs.iter().flat_map(|&input| encode(input, format, function.operands)).collect();
        let (operands, results) = (context.buffer_from(&slots).unwrap(), context.buffer::<u64>(inputs.len()).unwrap());
        queue.run(&program.kernel(&format!("f{index}")).unwrap(), &[&operands, &results], [inputs.len()]).unwrap();

        let judge = Judge { format, limit: function.limits[format as usize], reference: function.reference };
        let results = queue.read(&results).unwrap().into_iter().map(|bits| format.value(bits));
        let errors = inputs.iter().zip(results).map(|(&input, result)| (judge.error(input, result), input, result));
        let (error, input, result) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let (expression, limit) = (function.expression, judge.limit);
        let shown = if error > 0.0 && error < 0.01 { format!("{error:.1e}") } else { format!("{error:.2}") };
        report(&format!("{LINE_PREFIX}{expression:44}{shown:>9}  (limit: {limit})"));
        if error > limit.bound() {
            failed.push(format!("{expression} gives {result:e} for {input:?}"));
        }
    }
    assert!(failed.is_empty(), "beyond their limits:\n{}", failed.join("\n"));
}

/// `x`, `y`, `z` and `n`.
fn encode(input: Input, format: Format, operands: Operands) -> [u64; 4] {
    let [x, y, z] = input.map(|operand| format.bits(operand));
    [x, y, z, if matches!(operands, Operands::WithInteger) { input[1] as i64 as u64 } else { 0 }]
}

fn source(format: Format, functions: &[&Function]) -> String {
    let [real, bits] = format.names();
    let mut text = format!("typedef {real} real; typedef {real}2 real2; typedef {real}3 real3; typedef {bits} bits;\n");
    if format == Format::Half {
        text.insert_str(0, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    }
    for (index, Function { expression, .. }) in functions.iter().enumerate() {
        let kernel = format_args!(
            "kernel void f{index}(global const ulong4 *operands, global ulong *results) {{
                ulong4 slots = operands[get_global_id(0)];
                real x = as_{real}((bits)slots.x), y = as_{real}((bits)slots.y), z = as_{real}((bits)slots.z), r;
                int n = slots.w, i;
                results[get_global_id(0)] = as_{bits}((real)({expression}));
            }}"
        );
        writeln!(text, "{kernel}").unwrap();
    }
    text
}
