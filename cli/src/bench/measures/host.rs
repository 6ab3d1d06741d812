//! What the driver costs an application. Both drivers reach the model through the same system calls here.

use anyhow::ensure;
use cruller_cli::Driver;

use crate::harness::Harness;
use crate::job::Timing;
use crate::packages;
use crate::report::{Column, Pair, Summary, Table};
use crate::workloads::own;

const DRIVERS: [Driver; 2] = [Driver::CrullerDrm, Driver::Intel];
/// The cost of waking a thread varies severalfold from process to process, with the cores that Linux picks.
const ROUNDS: usize = 5;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn launches(harness: &Harness) -> Table {
    const COLUMNS: &[Column] = &[Column { name: "CPU us", decimals: 1, summary: Summary::None }];
    let table = Table::new("Host CPU for a launch, without the model's threads", ["Cruller", "Intel"], COLUMNS);
    table.measure([("a wait after each", 1), ("a wait after 100", 100)], |launches_per_wait| {
        // One EU thread's worth, so that a driver that spins has little to wait for.
        let (case, timing) = (own::saxpy(16), Timing::Mean { launches_per_wait });
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let [ours, theirs] = DRIVERS.map(|driver| harness.launch(&mut harness.under(driver), &case.job, timing));
            let (ours, theirs) = (ours?, theirs?);
            case.judge(&ours.outputs, &theirs.outputs)?;
            rounds.push([ours, theirs].map(|outcome| 1e6 * outcome.times.host_cpu));
        }
        let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side]).collect()));
        Ok(vec![Pair(ours, theirs)])
    })
}

pub fn start_up(harness: &Harness) -> Table {
    const COLUMNS: &[Column] = &[
        Column { name: "peak MiB", decimals: 1, summary: Summary::None },
        Column { name: "CPU ms", decimals: 1, summary: Summary::None },
    ];
    // Cruller tests a GPU that it has not met before, which takes a compile, and notes the verdict in its cache.
    let cache = harness.scratch().join("start-up-cache");
    let table = Table::new("clinfo -l", ["Cruller", "Intel"], COLUMNS);
    table.measure([("the first run", ()), ("a later run", ())], |()| {
        let [ours, theirs] = DRIVERS.map(|driver| {
            let clinfo = packages::program("clinfo", "clinfo")?;
            let (usage, listing) =
                harness.watch(harness.under(driver).env("CRULLER_CACHE", &cache).arg(clinfo).arg("-l"))?;
            ensure!(listing.contains("Device #0"), "clinfo lists no device");
            Ok(usage)
        });
        let (ours, theirs) = (ours?, theirs?);
        Ok(vec![Pair(ours.peak_mib, theirs.peak_mib), Pair(ours.cpu_ms, theirs.cpu_ms)])
    })
}
