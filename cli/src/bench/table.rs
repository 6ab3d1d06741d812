//! The results as text.

use crate::measures::{Measure, Row};

pub fn render(measure: Measure, rows: &[Row]) -> String {
    let peer = measure.peer();
    let decimals = usize::from(measure != Measure::Instructions);
    // The model is so far ahead of its peer that the ratio reads better as a speed.
    let (heading, ratio): (_, fn(&Row) -> f64) = match measure {
        Measure::Model => (format!("{peer}/Cruller"), |row| row.theirs / row.ours),
        _ => (format!("Cruller/{peer}"), |row| row.ours / row.theirs),
    };
    let mut text = format!("{}\n{:<16}{:>14}{peer:>14}{heading:>18}\n", measure.title(), "kernel", "Cruller");
    for row @ Row { workload, ours, theirs } in rows {
        text += &format!("{workload:<16}{ours:>14.decimals$}{theirs:>14.decimals$}{:>18.2}\n", ratio(row));
    }
    let mean = (rows.iter().map(|row| ratio(row).ln()).sum::<f64>() / rows.len() as f64).exp();
    text + &format!("{:<44}{mean:>18.2}\n", "geometric mean")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_and_their_geometric_mean() {
        let rows = [Row { workload: "a", ours: 1.0, theirs: 2.0 }, Row { workload: "b", ours: 1.0, theirs: 8.0 }];
        let ratios = |measure| -> Vec<String> {
            render(measure, &rows).lines().skip(1).map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
        };
        assert_eq!(ratios(Measure::Compile), ["Cruller/ocloc", "0.50", "0.12", "0.25"]);
        assert_eq!(ratios(Measure::Model), ["Oclgrind/Cruller", "2.00", "8.00", "4.00"]);
    }
}
