//! Each emulated operation against the host's IEEE arithmetic, bit for bit. `CRULLER_SAMPLES` sets how many operands.

use crate::{ICL, operands};
use cruller_client::{Context, Device};
use cruller_tests::child::{child_on, is_child, run_child};
use cruller_tests::{EMULATED_FP64, is_full};

type Reference = fn([f64; 3]) -> f64;

fn bits(integer: u64) -> f64 {
    f64::from_bits(integer)
}

fn truths(each: &[bool]) -> f64 {
    bits(each.iter().fold(0, |all, &holds| all << 1 | u64::from(holds)))
}

/// An integer result comes as the bits of a double, in parts that cannot make a NaN.
const OPERATIONS: &[(&str, Reference)] = &[
    ("x + y", |[x, y, _]| x + y),
    ("x - y", |[x, y, _]| x - y),
    ("x * y", |[x, y, _]| x * y),
    ("x / y", |[x, y, _]| x / y),
    ("fma(x, y, z)", |[x, y, z]| x.mul_add(y, z)),
    ("sqrt(x)", |[x, ..]| x.sqrt()),
    ("sqrt(fabs(y))", |[_, y, _]| y.abs().sqrt()),
    ("-x", |[x, ..]| -x),
    ("rint(x)", |[x, ..]| x.round_ties_even()),
    ("floor(x)", |[x, ..]| x.floor()),
    ("ceil(x)", |[x, ..]| x.ceil()),
    ("trunc(x)", |[x, ..]| x.trunc()),
    // Which of two zeros they give is left open.
    ("fmin(x, y) + 0.0", |[x, y, _]| x.min(y) + 0.0),
    ("fmax(x, y) + 0.0", |[x, y, _]| x.max(y) + 0.0),
    ("as_double((long)((x < y) << 2 | (x <= y) << 1 | (x == y)))", |[x, y, _]| truths(&[x < y, x <= y, x == y])),
    ("as_double((long)((x > y) << 2 | (x >= y) << 1 | (x != y)))", |[x, y, _]| truths(&[x > y, x >= y, x != y])),
    ("!(x < y) ? x : z", |[x, y, z]| if x < y { z } else { x }),
    ("as_double((long)(isunordered(x, y) << 1 | islessgreater(x, y)))", |[x, y, _]| {
        truths(&[x.partial_cmp(&y).is_none(), x.partial_cmp(&y).is_some_and(|order| order.is_ne())])
    }),
    ("(float)x", |[x, ..]| (x as f32).into()),
    ("as_float((uint)as_ulong(x))", |[x, ..]| f32::from_bits(x.to_bits() as u32).into()),
    ("(int)as_ulong(x)", |[x, ..]| (x.to_bits() as i32).into()),
    ("(uint)as_ulong(x)", |[x, ..]| (x.to_bits() as u32).into()),
    ("(short)as_ulong(x)", |[x, ..]| (x.to_bits() as i16).into()),
    ("(uchar)as_ulong(x)", |[x, ..]| (x.to_bits() as u8).into()),
    ("as_long(x) >> as_long(z)", |[x, _, z]| (x.to_bits() as i64 >> (z.to_bits() % 64)) as f64),
    ("as_ulong(x) >> as_long(z)", |[x, _, z]| (x.to_bits() >> (z.to_bits() % 64)) as f64),
    ("as_double((ulong)(uint)convert_int_sat(x))", |[x, ..]| bits((x as i32 as u32).into())),
    ("as_double((ulong)convert_uint_sat(x))", |[x, ..]| bits((x as u32).into())),
    ("as_double((ulong)convert_long_sat(x) >> 2)", |[x, ..]| bits(x as i64 as u64 >> 2)),
    ("as_double((ulong)convert_long_sat(x) & 3)", |[x, ..]| bits(x as i64 as u64 & 3)),
    ("as_double(convert_ulong_sat(x) >> 2)", |[x, ..]| bits(x as u64 >> 2)),
    ("as_double(convert_ulong_sat(x) & 3)", |[x, ..]| bits(x as u64 & 3)),
];

#[test]
fn each_operation_agrees_with_the_host() {
    if !is_child() {
        return drop(run_child(child_on(ICL).envs([EMULATED_FP64])));
    }
    let usual = if is_full() { 1_000_000 } else { 30_000 };
    let triples = operands::triples(std::env::var("CRULLER_SAMPLES").map_or(usual, |text| text.parse().unwrap()));
    let kernel = |(index, (expression, _))| {
        format!(
            "kernel void f{index}(global const double *in, global double *out) {{
                size_t at = get_global_id(0);
                double x = in[3 * at], y = in[3 * at + 1], z = in[3 * at + 2];
                out[at] = {expression};
            }}\n"
        )
    };
    let source: String = OPERATIONS.iter().copied().enumerate().map(kernel).collect();
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (queue, program) = (context.queue(0).unwrap(), context.build(&source, "").unwrap());
    let operands = context.buffer_from(triples.as_flattened()).unwrap();
    let results = context.buffer::<f64>(triples.len()).unwrap();
    for (index, (expression, reference)) in OPERATIONS.iter().enumerate() {
        queue.run(&program.kernel(&format!("f{index}")).unwrap(), &[&operands, &results], [triples.len()]).unwrap();
        for (&triple, found) in triples.iter().zip(queue.read(&results).unwrap()) {
            let expected = reference(triple);
            let agrees = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(agrees, "{expression} of {:x?} is {found:e}, not {expected:e}", triple.map(f64::to_bits));
        }
    }
}
