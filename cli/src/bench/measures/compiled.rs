//! What a build costs.

use std::fs;

use anyhow::{Context, Result, ensure};
use cruller_cli::Driver;

use crate::compilers::{self, Compiled};
use crate::harness::Harness;
use crate::job::{Program, Timing};
use crate::report::{Column, Pair, Summary, Table};
use crate::workloads::{Workload, corpus, scalable};

/// A compile is repeated until it has been timed this often, or for this long.
const MOST_COMPILES: usize = 5;
const MOST_MS: f64 = 1500.0;

const COLUMNS: &[Column] = &[
    Column { name: "kernels", decimals: 0, summary: Summary::Sum },
    Column { name: "CPU ms", decimals: 1, summary: Summary::Sum },
    Column { name: "peak MiB", decimals: 1, summary: Summary::GeometricMean },
    Column { name: "code bytes", decimals: 0, summary: Summary::Sum },
    Column { name: "spill bytes", decimals: 0, summary: Summary::Sum },
];

fn quickest(at_most: usize, compile: impl Fn() -> Result<Compiled>) -> Result<Compiled> {
    let first = compile()?;
    (1..at_most.min((MOST_MS / first.usage.cpu_ms) as usize)).try_fold(first, |best, _| {
        compile().map(|next| if next.usage.cpu_ms < best.usage.cpu_ms { next } else { best })
    })
}

fn compare(harness: &Harness, name: &str, program: &Program, compiles: usize) -> Result<Vec<Pair>> {
    let source = harness.keep(name, program)?;
    let ours = quickest(compiles, || compilers::cruller(harness, &source, &program.options)).context("with Cruller")?;
    let theirs = quickest(compiles, || compilers::ocloc(harness, &source, &program.options)).context("with ocloc")?;
    let figures = |Compiled { usage, code_sizes, spill_bytes }| {
        let code_bytes = code_sizes.iter().sum::<usize>();
        [code_sizes.len() as f64, usage.cpu_ms, usage.peak_mib, code_bytes as f64, spill_bytes as f64]
    };
    Ok(figures(ours).into_iter().zip(figures(theirs)).map(|(ours, theirs)| Pair(ours, theirs)).collect())
}

pub fn single_programs(harness: &Harness, workloads: &[&Workload]) -> Table {
    let table = Table::new("Cold compile, with child processes", ["Cruller", "ocloc"], COLUMNS);
    table.measure(workloads.iter().map(|workload| (workload.name, workload)), |workload| {
        compare(harness, workload.name, &workload.prepare(harness)?.job.program, MOST_COMPILES)
    })
}

pub fn corpus(harness: &Harness, files: impl Iterator<Item = corpus::File>) -> Table {
    let table = Table::new("Cold compile of the corpus, with child processes", ["Cruller", "ocloc"], COLUMNS);
    table.measure(files.map(|file| (file.name(), file)), |file| compare(harness, &file.name(), &file.program()?, 1))
}

pub fn scaling(harness: &Harness) -> Table {
    const COLUMNS: &[Column] = &[
        Column { name: "CPU ms", decimals: 1, summary: Summary::None },
        Column { name: "peak MiB", decimals: 1, summary: Summary::None },
        Column { name: "code bytes", decimals: 0, summary: Summary::None },
    ];
    let table = Table::new("Cold compile by Cruller, as the source grows", ["tenfold", "onefold"], COLUMNS);
    table.measure(scalable::PROGRAMS.iter().map(|program| (program.0, program)), |(name, source)| {
        let [large, small] = [10, 1].map(|scale| {
            let program = Program { source: source(scale), options: String::new() };
            let file = harness.keep(&format!("{name}-{scale}"), &program)?;
            let Compiled { usage, code_sizes, .. } =
                quickest(MOST_COMPILES, || compilers::cruller(harness, &file, ""))?;
            anyhow::Ok([usage.cpu_ms, usage.peak_mib, code_sizes.iter().sum::<usize>() as f64])
        });
        Ok(large?.into_iter().zip(small?).map(|(large, small)| Pair(large, small)).collect())
    })
}

pub fn cache_hits(harness: &Harness, workloads: &[&Workload]) -> Table {
    const COLUMNS: &[Column] = &[Column { name: "CPU ms", decimals: 2, summary: Summary::GeometricMean }];
    let table = Table::new("A build that hits the disk cache", ["Cruller", "ocloc"], COLUMNS);
    table.measure(workloads.iter().map(|workload| (workload.name, workload)), |workload| {
        let (case, cache) = (workload.prepare(harness)?, harness.scratch().join("cruller-cache"));
        let run =
            || harness.launch(harness.under(Driver::Cruller).env("CRULLER_CACHE", &cache), &case.job, Timing::None);
        let (cold, cached) = (run()?, run()?);
        fs::remove_dir_all(&cache).context("the first build left no cache")?;
        ensure!(cold.started_a_process, "the first build's worker was not seen");
        ensure!(!cached.started_a_process, "the second build started a worker");
        case.judge(&cached.outputs, &cold.outputs)?;
        let source = harness.keep(workload.name, &case.job.program)?;
        let theirs = quickest(MOST_COMPILES, || compilers::ocloc(harness, &source, &case.job.program.options))?;
        Ok(vec![Pair(1e3 * cached.build_cpu, theirs.usage.cpu_ms)])
    })
}
