//! What each compiler's code costs on the model.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use cruller_cli::Driver;

use crate::harness::{Harness, output_of};
use crate::job::{Job, Outcome, Timing, Walker};
use crate::packages;
use crate::report::{Column, Pair, Summary, Table};
use crate::workloads::{Workload, portable};

const COLUMNS: &[Column] = &[
    Column { name: "SIMD", decimals: 0, summary: Summary::NoRatio },
    Column { name: "threads", decimals: 0, summary: Summary::NoRatio },
    Column { name: "instructions", decimals: 0, summary: Summary::GeometricMean },
    Column { name: "sends", decimals: 0, summary: Summary::GeometricMean },
    Column { name: "est. cycles", decimals: 0, summary: Summary::GeometricMean },
];

fn table(peer: &'static str) -> Table {
    Table::new("Executed, summed over EU threads", ["Cruller", peer], COLUMNS)
}

pub fn beside_intel(harness: &Harness, workloads: &[&Workload]) -> Table {
    table("Intel").measure(workloads.iter().map(|workload| (workload.name, workload)), |workload| {
        let case = workload.prepare(harness)?;
        let theirs = count(harness, Driver::Intel, &case.job).context("with Intel's driver")?;
        let ours = count(harness, Driver::Cruller, &case.job).context("with Cruller")?;
        case.judge(&ours.outputs, &theirs.outputs)?;
        figures(&ours.walkers, &theirs.walkers)
    })
}

pub fn beside_mesa<'a>(harness: &Harness, kernels: impl Iterator<Item = &'a portable::Kernel>) -> Table {
    table("Mesa").measure(kernels.map(|kernel| (kernel.name, kernel)), |kernel| {
        let (case, script) = kernel.in_both_languages();
        let source = harness.keep(kernel.name, &case.job.program)?;
        fs::write(source.with_extension("kernel"), &case.job.kernel)?;
        fs::write(source.with_extension("shader_test"), script)?;

        let (mut mesa, stats) = harness.counting_under(Driver::Mesa)?;
        mesa.arg(packages::library("piglit", "piglit/bin/shader_runner")?).arg(source.with_extension("shader_test"));
        let verdict = output_of(mesa.args(["-auto", "-fbo"]).env("MESA_SHADER_CACHE_DISABLE", "true"));
        let verdict = verdict.context("with Mesa")?;
        ensure!(verdict.contains(r#""result": "pass""#), "with Mesa: {verdict}");
        let theirs = fs::read_to_string(stats)?.lines().map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?;

        let ours = count(harness, Driver::Cruller, &case.job).context("with Cruller")?;
        // The script has held Mesa's result against the host's.
        case.judge(&ours.outputs, &ours.outputs)?;
        figures(&ours.walkers, &theirs)
    })
}

fn count(harness: &Harness, driver: Driver, job: &Job) -> Result<Outcome> {
    harness.launch(&mut harness.counting_under(driver)?.0, job, Timing::None)
}

fn figures(ours: &[Walker], theirs: &[Walker]) -> Result<Vec<Pair>> {
    let totals = |walkers: &[Walker]| {
        let Some(first) = walkers.first() else { bail!("the model ran no walker") };
        let sum = |figure: fn(&Walker) -> u64| walkers.iter().map(figure).sum::<u64>() as f64;
        Ok([first.simd.into(), sum(|w| w.threads), sum(|w| w.instructions), sum(|w| w.sends), sum(|w| w.cycles)])
    };
    Ok(totals(ours)?.into_iter().zip(totals(theirs)?).map(|(ours, theirs)| Pair(ours, theirs)).collect())
}
