//! `utest_run`: self-checking OpenCL cases, for the first device of any driver.

mod cases;
mod fixture;

use clap::Parser;
use cruller_client::Device;
use fixture::{Case, Fixture, Skip};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Mutex;

/// The project's one list of known failures, in which a case of ours stands as `utests/NAME`.
const KNOWN_FAILURES: &str = include_str!("../../tests/known-failures.txt");

/// Runs self-checking OpenCL cases on the first device that the ICD loader offers.
#[derive(Parser)]
#[command(name = "utest_run")]
struct Options {
    /// Run this case; may be repeated
    #[arg(short = 'c', long = "casename", value_name = "NAME", group = "choice")]
    names: Vec<String>,
    /// List the cases
    #[arg(short, long, group = "choice")]
    list: bool,
    /// Run all cases
    #[arg(short, long, group = "choice")]
    all: bool,
    /// Run all cases but the known issues (the default)
    #[arg(short = 'n', long = "allnoissue", group = "choice")]
    _all_but_known_issues: bool,
    /// Run so many cases at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: std::num::NonZeroUsize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Pass,
    Skip,
    Fail,
}

fn main() -> anyhow::Result<ExitCode> {
    let options = Options::parse();
    if options.list {
        cases::all().iter().for_each(|case| println!("{}", case.name));
        return Ok(ExitCode::SUCCESS);
    }
    let chosen = choose(&options)?;
    let device = Device::first()?;
    println!("{} on {}", device.name()?, device.platform_name()?);

    let waiting = Mutex::new(chosen.iter());
    let next = || waiting.lock().unwrap().next();
    let work = || std::iter::from_fn(next).map(|case| run(case, device)).collect::<Vec<_>>();
    let verdicts: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.get().min(chosen.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("`run` catches panics")).collect()
    });
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    println!("{} passed, {} skipped, {} failed", count(Verdict::Pass), count(Verdict::Skip), count(Verdict::Fail));
    Ok(if count(Verdict::Fail) == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn choose(options: &Options) -> anyhow::Result<Vec<Case>> {
    let find = |name: &String| {
        cases::all()
            .into_iter()
            .find(|case| case.name == name)
            .ok_or(anyhow::anyhow!("there is no case `{name}`; -l lists them"))
    };
    if !options.names.is_empty() {
        return options.names.iter().map(find).collect();
    }
    let known_issues = || KNOWN_FAILURES.lines().filter_map(|line| line.strip_prefix("utests/")?.split(' ').next());
    Ok(cases::all().into_iter().filter(|case| options.all || known_issues().all(|name| name != case.name)).collect())
}

fn run(case: &Case, device: Device) -> Verdict {
    let (verdict, word, detail) = match catch_unwind(AssertUnwindSafe(|| (case.run)(&Fixture::new(device)?))) {
        Ok(Ok(())) => (Verdict::Pass, "pass", String::new()),
        Ok(Err(error)) if error.is::<Skip>() => (Verdict::Skip, "skip", format!(": {error}")),
        Ok(Err(error)) => (Verdict::Fail, "FAIL", format!(": {error:#}")),
        Err(_) => (Verdict::Fail, "FAIL", ": see the assertion on stderr".into()),
    };
    println!("{word} {}{detail}", case.name);
    verdict
}
