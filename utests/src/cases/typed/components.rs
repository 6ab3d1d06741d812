//! Reading and assigning the components of vectors, and vector literals.

use crate::fixture::Case;
use crate::formula::{self, Formula};
use crate::numbers::Vector;

pub fn cases() -> Vec<Case> {
    let case = |vector: Vector| {
        let opaque = vector.element.opaque().times(vector.width);
        formula::case(format!("components.{vector}"), move || [selections(opaque), literals(opaque)].concat())
    };
    Vector::all().filter(|vector| vector.width > 1).map(case).collect()
}

fn numbered(lanes: Vec<usize>) -> (String, Vec<usize>) {
    (lanes.iter().fold("s".to_owned(), |name, lane| format!("{name}{lane:x}")), lanes)
}

/// Selectors without repeats, and the lanes that they name. A vector of 3 has halves like one of 4.
fn selectors(vector: Vector) -> Vec<(String, Vec<usize>)> {
    let (width, half) = (vector.width, vector.stride() / 2);
    let named = |name: &str, start, step| (name.to_owned(), Vec::from_iter((start..).step_by(step).take(half)));
    let mut selectors = vec![named("lo", 0, 1), named("even", 0, 2)];
    selectors.extend([numbered((0..width).rev().collect()), numbered(vec![width - 1])]);
    match width {
        3 => selectors.push(("zx".to_owned(), vec![2, 0])),
        _ => selectors.extend([named("hi", half, 1), named("odd", 1, 2)]),
    }
    match width {
        4 => selectors.push(("wxz".to_owned(), vec![3, 0, 2])),
        8 | 16 => selectors.push(("hi.odd".to_owned(), (half + 1..width).step_by(2).collect())),
        _ => {}
    }
    selectors
}

fn selections(vector: Vector) -> Vec<Formula> {
    let read = |(name, lanes): (String, Vec<usize>)| {
        Formula::new(format!("a.{name}"), &[vector], vector.element.times(lanes.len()), move |x, lane| {
            x[0][lanes[lane]]
        })
    };
    let assign = |(name, lanes): (String, Vec<usize>)| {
        Formula::new(
            format!("a.{name} = b; a"),
            &[vector, vector.element.times(lanes.len())],
            vector,
            move |x, lane| lanes.iter().position(|&assigned| assigned == lane).map_or(x[0][lane], |index| x[1][index]),
        )
    };
    let repeated = numbered((0..8).map(|lane| lane * 5 / 2 % vector.width).collect());
    let reads = selectors(vector).into_iter().chain([repeated]).map(read);
    reads.chain(selectors(vector).into_iter().map(assign)).collect()
}

fn literals(vector: Vector) -> Vec<Formula> {
    let join = |widths: &[usize]| {
        let parts = Vec::from_iter(widths.iter().map(|&width| vector.element.times(width)));
        let text = format!("({vector})({})", ["a", "b", "c"][..parts.len()].join(", "));
        Formula::new(text, &parts, vector, |x, lane| x.concat().into_iter().cycle().nth(lane))
    };
    let parts: [&[usize]; 2] = match vector.width {
        2 => [&[2], &[1, 1]],
        3 => [&[1, 2], &[2, 1]],
        4 => [&[1, 2, 1], &[3, 1]],
        8 => [&[3, 1, 4], &[2, 3, 3]],
        _ => [&[8, 8], &[4, 8, 4]],
    };
    vec![join(&[1]), join(parts[0]), join(parts[1])]
}
