//! Sums the walkers of each kernel, and prints the table of `--profile`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use cruller_notes::{Counts, Line, WalkerProfile};

const HOTTEST_LINES: usize = 8;
const QUOTED_CHARACTERS: usize = 70;

/// Kernels of different programs may share a name, so the width and the bytes of spills tell them apart too.
#[derive(Default)]
pub struct Profile(BTreeMap<(String, u32, u32), Kernel>);

#[derive(Default)]
struct Kernel {
    launches: u64,
    cycles: u64,
    total: Counts,
    lines: BTreeMap<Line, Counts>,
}

impl Profile {
    pub fn add(&mut self, walker: WalkerProfile) {
        let kernel = self.0.entry((walker.kernel, walker.simd, walker.spill_bytes)).or_default();
        kernel.launches += u64::from(walker.starts_launch);
        kernel.cycles += walker.cycles;
        for (line, counts) in walker.lines {
            kernel.total += counts;
            if let Some(line) = line {
                *kernel.lines.entry(line).or_default() += counts;
            }
        }
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "cruller: the program launched no kernel on the model");
        }
        let mut kernels = Vec::from_iter(&self.0);
        kernels.sort_by_key(|(_, kernel)| Reverse(kernel.cycles));
        let width = kernels.iter().map(|((name, ..), _)| name.len()).fold("kernel".len(), usize::max);
        let lane_use = |counts: &Counts, simd: u32| percent(counts.lanes, counts.instructions * u64::from(simd));
        writeln!(f, "cruller: profile on the model; cycles are estimates for ranking code, not hardware time")?;
        writeln!(f, "{:width$}  launches    instructions          cycles  SIMD  spill bytes  lane use", "kernel")?;
        for ((name, simd, spills), Kernel { launches, cycles, total, .. }) in &kernels {
            let (instructions, lanes) = (total.instructions, lane_use(total, *simd));
            writeln!(
                f,
                "{name:width$}  {launches:8}  {instructions:14}  {cycles:14}  {simd:4}  {spills:11}  {lanes:>8}"
            )?;
        }
        for ((name, simd, _), kernel) in kernels {
            if kernel.lines.is_empty() {
                writeln!(f, "\n{name} has no source lines, as it came from a binary or SPIR-V")?;
                continue;
            }
            let mut lines = Vec::from_iter(&kernel.lines);
            lines.sort_by_key(|(_, counts)| Reverse(counts.cycles));
            writeln!(f, "\nhottest lines of {name}\n  cycles    instructions  lane use  line")?;
            for (line, counts) in lines.into_iter().take(HOTTEST_LINES) {
                let (share, lanes) = (percent(counts.cycles, kernel.total.cycles), lane_use(counts, *simd));
                writeln!(
                    f,
                    "  {share:>6}  {:14}  {lanes:>8}  {line}  {:.QUOTED_CHARACTERS$}",
                    counts.instructions, line.text
                )?;
            }
        }
        Ok(())
    }
}
