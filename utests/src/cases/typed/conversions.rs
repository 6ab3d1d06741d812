//! Conversions between every pair of types, with saturation and each rounding mode; half storage; reinterpretation.

use crate::fixture::Case;
use crate::formula::{self, Expected, Formula, Lanewise};
use crate::numbers::rounding::Rounding;
use crate::numbers::{DOUBLE, FLOAT, INTEGERS, Number, STORED_HALF, TYPES, Type, VECTOR_WIDTHS, Vector};

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for to in TYPES {
        cases.extend(TYPES.map(|from| formula::case(format!("convert.{to}.{from}"), move || conversions(to, from))));
    }
    for (suffix, mode) in Rounding::suffixes(Rounding::Nearest) {
        let case = |t| formula::case(format!("half_storage.round{suffix}.{t}"), move || to_half(t, suffix, mode));
        cases.extend([FLOAT, DOUBLE].map(case));
    }
    cases.push(formula::case("half_storage.widen.float".to_owned(), from_half));
    let whole_vectors = Vector::all().filter(|vector| vector.width != 3);
    cases.extend(
        whole_vectors.map(|vector| formula::case(format!("reinterpret.{vector}"), move || reinterpret(vector))),
    );
    cases
}

fn convert(value: Number, to: Type, mode: Rounding, saturates: bool) -> Expected {
    match value {
        Number::Integer(value) if to.is_float() => to.round_integer(value, mode).into(),
        Number::Float(value) if to.is_float() => match to.round(value, mode) {
            // A result that is denormal before it is rounded may be flushed.
            rounded if rounded == to.nearest(value) => value.into(),
            rounded => rounded.into(),
        },
        Number::Integer(value) => if saturates { to.saturate(value) } else { value }.into(),
        Number::Float(value) => {
            // The cast saturates, and turns a NaN into 0.
            let whole = mode.to_whole(value) as i128;
            (saturates || whole == to.wrap(whole) && !value.is_nan()).then(|| to.saturate(whole)).into()
        }
    }
}

/// Each variant as a scalar and at one other width.
fn conversions(to: Type, from: Type) -> Vec<Formula> {
    let default = if to.is_float() { Rounding::Nearest } else { Rounding::Zero };
    let form = |text, mode, saturates| Lanewise::new(text, [from], to, move |[a]| convert(a, to, mode, saturates));
    let mut formulas = form(format!("({to})a"), default, false).at(&[1]);
    // The start varies, so that the types between them try each variant at each width.
    let mut widths = VECTOR_WIDTHS.into_iter().cycle().skip(to.name.len() + from.bytes());
    for saturation in if to.is_float() { &[""][..] } else { &["", "_sat"] } {
        for ((rounding, mode), width) in Rounding::suffixes(default).into_iter().zip(&mut widths) {
            let function = form(format!("convert_{to}#{saturation}{rounding}(a)"), mode, !saturation.is_empty());
            formulas.extend([function.mixed(1, &[]), function.mixed(width, &[])]);
        }
        widths.next();
    }
    formulas
}

fn to_half(t: Type, suffix: &str, mode: Rounding) -> Vec<Formula> {
    let form = |function| {
        let text = format!("ushort# h; {function}#{suffix}(a, 0, (private half *)&h); h");
        Lanewise::float(text, [t], STORED_HALF, move |[a]| STORED_HALF.round(a, mode))
    };
    [form("vstore_half").at_every_width(), form("vstorea_half").at(&[2, 3])].concat()
}

fn from_half() -> Vec<Formula> {
    let form = |function| Lanewise::float(format!("{function}#(0, (private half *)&a)"), [STORED_HALF], FLOAT, |[a]| a);
    [form("vload_half").at_every_width(), form("vloada_half").at(&VECTOR_WIDTHS)].concat()
}

/// To and from each type of the same size, on a little-endian device.
fn reinterpret(vector: Vector) -> Vec<Formula> {
    let formula = |from: Vector, to: Vector| {
        let [from, to] = [from, to].map(|vector| vector.element.opaque().times(vector.width));
        Formula::new(format!("as_{to}(a)"), &[from], to, move |x, lane| {
            to.element.values_in(&from.element.to_bytes(x[0].iter().copied()))[lane]
        })
    };
    let is_peer = |other: &Vector| other.bytes() == vector.bytes() && other.width != 3 && *other != vector;
    let peers =
        Vector::all().filter(|other| INTEGERS.contains(&other.element) || other.element == FLOAT).filter(is_peer);
    let mut formulas = Vec::from_iter(peers.flat_map(|peer| [formula(vector, peer), formula(peer, vector)]));
    formulas.extend((vector.width == 4).then(|| formula(vector, vector.element.times(3))));
    formulas
}
