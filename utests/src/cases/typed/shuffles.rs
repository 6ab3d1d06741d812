//! `shuffle` and `shuffle2`, from each width to each width.

use crate::fixture::Case;
use crate::formula::{self, Formula};
use crate::numbers::Vector;

const WIDTHS: [usize; 4] = [2, 4, 8, 16];

pub fn cases() -> Vec<Case> {
    let sources = Vector::all().filter(|vector| WIDTHS.contains(&vector.width));
    let case = |source, name, count| formula::case(format!("{name}.{source}"), move || shuffles(source, count));
    sources.flat_map(|source| [case(source, "shuffle.one", 1), case(source, "shuffle.two", 2)]).collect()
}

/// The bits of a mask above those that choose an element are ignored.
fn shuffles(source: Vector, count: usize) -> Vec<Formula> {
    let (t, choices) = (source.element.opaque(), source.width * count);
    let (sources, call) = (vec![t.times(source.width); count], ["shuffle(a", "shuffle2(a, b"][count - 1]);
    let variable = |width| {
        let operands = [&sources[..], &[t.unsigned().times(width)]].concat();
        Formula::new(format!("{call}, {})", ["b", "c"][count - 1]), &operands, t.times(width), move |x, lane| {
            x[..count].concat()[x[count][lane].integer() as usize % choices]
        })
    };
    let text = format!("{call}, ({}4)(3, 30, 0, 21))", t.unsigned());
    let constant = Formula::new(text, &sources, t.times(4), move |x, lane| x.concat()[[3, 30, 0, 21][lane] % choices]);
    WIDTHS.into_iter().map(variable).chain([constant]).collect()
}
