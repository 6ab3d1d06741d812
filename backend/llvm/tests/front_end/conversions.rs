//! Every scalar `convert_`, in each rounding mode, with and without saturation.

use crate::{Integer, evaluate};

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
