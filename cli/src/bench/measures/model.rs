//! How fast the model is.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use cruller_cli::Driver;
use cruller_sim::Options;

use crate::harness::{Harness, wrapped};
use crate::job::Timing;
use crate::packages;
use crate::report::{Column, Pair, Summary, Table};
use crate::workloads::Workload;

/// Oclgrind always checks bounds and barriers. With `checks`, both look for those, races and uninitialised values.
pub fn beside_oclgrind(harness: &Harness, workloads: &[&Workload], checks: bool) -> Table {
    const COLUMNS: &[Column] = &[Column { name: "CPU ms", decimals: 1, summary: Summary::GeometricMean }];
    let table = Table::new(if checks { "One checked launch" } else { "One launch" }, ["model", "Oclgrind"], COLUMNS);
    table.measure(workloads.iter().map(|workload| (workload.name, workload)), |workload| {
        let case = workload.prepare(harness)?;
        let mut oclgrind = Command::new(packages::program("oclgrind", "oclgrind")?);
        oclgrind.args(["--num-threads", "1"]).env_remove(Options::STATS_VARIABLE);
        let (mut model, journal) = (harness.under(Driver::Cruller), tempfile::NamedTempFile::new()?);
        if checks {
            oclgrind.args(["--data-races", "--uninitialized"]);
            model.env(cruller_notes::CHECK_VARIABLE, journal.path());
        }
        let ours = harness.launch(&mut model, &case.job, Timing::Quickest)?;
        ensure!(!checks || journal.as_file().metadata()?.len() > 0, "the model checked nothing");
        let theirs = harness.launch(&mut oclgrind, &case.job, Timing::Quickest).context("with Oclgrind")?;
        case.judge(&ours.outputs, &theirs.outputs)?;
        Ok(vec![Pair(1e3 * ours.times.cpu, 1e3 * theirs.times.cpu)])
    })
}

pub fn on_two_cores(harness: &Harness, workloads: &[&Workload]) -> Table {
    const COLUMNS: &[Column] = &[Column { name: "elapsed ms", decimals: 1, summary: Summary::GeometricMean }];
    let table = Table::new("One launch on the model", ["two cores", "one core"], COLUMNS);
    table.measure(workloads.iter().map(|workload| (workload.name, workload)), |workload| {
        let (case, [first, second]) = (workload.prepare(harness)?, two_cores()?);
        let on = |cores: String| {
            let mut taskset = Command::new(packages::program("util-linux", "taskset")?);
            let confined = wrapped(taskset.args(["--cpu-list", &cores]), &harness.under(Driver::Cruller));
            harness.launch(confined, &case.job, Timing::Quickest)
        };
        let (two, one) = (on(format!("{first},{second}"))?, on(first.to_string())?);
        case.judge(&two.outputs, &one.outputs)?;
        Ok(vec![Pair(1e3 * two.times.elapsed, 1e3 * one.times.elapsed)])
    })
}

/// The first two that this process may use.
fn two_cores() -> Result<[u32; 2]> {
    let status = fs::read_to_string("/proc/self/status")?;
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap_or_default();
    let mut cores = list.trim().split(',').flat_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().into_iter().zip(last.parse()).flat_map(|(first, last): (u32, u32)| first..=last)
    });
    let (Some(first), Some(second)) = (cores.next(), cores.next()) else { bail!("this needs two cores") };
    Ok([first, second])
}
