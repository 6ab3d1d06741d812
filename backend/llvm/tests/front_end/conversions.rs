//! Every scalar `convert_`, in each rounding mode, with and without saturation.

use crate::{Integer, evaluate, import, launch, run};
use half::f16;

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

fn targets() -> Vec<(Integer, bool, &'static str)> {
    Integer::all().flat_map(|to| [false, true].map(|sat| MODES.map(|mode| (to, sat, mode)))).flatten().collect()
}

fn calls() -> Vec<String> {
    let call =
        |(to, sat, mode): (Integer, _, _)| format!("convert_{}{}{mode}(a)", to.name, if sat { "_sat" } else { "" });
    targets().into_iter().map(call).collect()
}

fn to_float(value: i128, mode: &str) -> f32 {
    let nearest = value as f32;
    let up = mode == "_rtp" || mode == "_rtz" && value < 0;
    let down = mode == "_rtn" || mode == "_rtz" && value > 0;
    match (nearest as i128).cmp(&value) {
        std::cmp::Ordering::Less if up => nearest.next_up(),
        std::cmp::Ordering::Greater if down => nearest.next_down(),
        _ => nearest,
    }
}

#[test]
fn from_integers() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut expressions = calls();
    expressions.extend(MODES.map(|mode| format!("as_uint(convert_float{mode}(a))")));
    for from in Integer::all() {
        // Ties, and values just beside them, at each place where a float's precision can end.
        let ties = (24..from.bits).flat_map(|top| {
            [1_u64, 3].map(|odd| [-1, 0, 1].map(|step| (1 << top | odd << (top - 24)).wrapping_add_signed(step)))
        });
        let rows: Vec<_> = (0..400).map(|_| from.sample(&mut random)).chain(ties.flatten()).collect();
        let rows: Vec<_> = rows.into_iter().map(|value| [value]).collect();
        for (&[row], results) in rows.iter().zip(evaluate(from.name, &expressions, &rows)) {
            let value = from.wrap(row.into());
            let integers =
                targets().into_iter().map(|(to, sat, _)| if sat { to.saturate(value) } else { to.wrap(value) });
            let floats = MODES.map(|mode| to_float(value, mode).to_bits().into());
            for ((expression, result), expected) in expressions.iter().zip(results).zip(integers.chain(floats)) {
                assert_eq!(result, expected as u64, "{expression} of {} {value}", from.name);
            }
        }
    }
}

#[test]
fn from_floats() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut values = vec![0.0, 0.25, 1.5, 2.5, 127.5, 254.5, 255.5, f32::MAX, f32::INFINITY, f32::NAN];
    for power in (-1..66).map(|exponent| 2_f32.powi(exponent)) {
        values.extend([power.next_down(), power, power.next_up(), power * (1.0 + random.f32())]);
    }
    let rows: Vec<_> = values.iter().flat_map(|&value| [value, -value]).map(|value| [value.to_bits().into()]).collect();
    let expressions = calls();
    for (&[row], results) in rows.iter().zip(evaluate("float", &expressions, &rows)) {
        let value = f32::from_bits(row as u32);
        for (((to, sat, mode), result), expression) in targets().into_iter().zip(results).zip(&expressions) {
            let whole = match mode {
                "_rte" => value.round_ties_even(),
                "_rtp" => value.ceil(),
                "_rtn" => value.floor(),
                _ => value.trunc(),
            } as i128;
            if sat || !value.is_nan() && to.saturate(whole) == whole {
                assert_eq!(result, to.saturate(whole) as u64, "{expression} of {value}");
            }
        }
    }
}

#[test]
fn half_storage_rounds_between_every_pair_of_neighbours() {
    let program = import(
        "kernel void k(global half *out, global float *in) {
            size_t i = get_global_id(0);
            float3 x = vload3(i, in);
            vstorea_half3(x, 4 * i, out); vstorea_half3_rtz(x, 4 * i + 1, out);
            vstorea_half3_rtp(x, 4 * i + 2, out); vstorea_half3_rtn(x, 4 * i + 3, out);
            vstore_half(vloada_half3(4 * i, out).y, 16 * i + 3, out);
        }",
    );
    let mut rows = vec![[f32::INFINITY, f32::NEG_INFINITY, f32::MAX], [1e-30, -1e-30, -f32::MAX], [-0.0, 0.0, 1.0]];
    for bits in (0..0x7c00).filter(|bits| bits % 0x400 < 3 || bits % 0x400 > 0x3fc) {
        let (low, high) = (f16::from_bits(bits).to_f32(), f16::from_bits(bits + 1).to_f32().min(65536.0));
        let tie = (low + high) / 2.0;
        rows.extend([[tie.next_down(), tie, tie.next_up()], [-low, -tie, -high.next_down()]]);
    }
    let input = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    let output = run(&program, launch(rows.len(), vec![vec![0; rows.len() * 32], input]));
    let halves: Vec<_> = output.as_chunks().0.iter().map(|&chunk| u16::from_le_bytes(chunk)).collect();
    for (row, stored) in rows.iter().zip(halves.chunks(16)) {
        assert_eq!(stored[3], stored[1], "a half survives a load and a store");
        for (lane, &value) in row.iter().enumerate() {
            let nearest = f16::from_f32(value);
            let inward = nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs());
            let outward = nearest.to_bits() + u16::from(nearest.to_f32().abs() < value.abs());
            let (up, down) = if value < 0.0 { (inward, outward) } else { (outward, inward) };
            assert_eq!(
                [0, 4, 8, 12].map(|mode| stored[mode + lane]),
                [nearest.to_bits(), inward, up, down],
                "{value:e}"
            );
        }
    }
}
