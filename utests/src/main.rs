//! `utest_run`: self-checking OpenCL cases, for the first device of any driver.

mod capture;
mod cases;
mod fixture;
mod formula;
mod numbers;
mod runner;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cruller_client::Device;
use fixture::{Case, Fixture, Skip};
use runner::{Report, Runner, junit, worker};
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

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
    /// Keep only the cases with this text in their names; may be repeated
    #[arg(short, long = "match", value_name = "TEXT", conflicts_with = "names")]
    matches: Vec<String>,
    /// Treat the device as lacking this extension or feature; may be repeated
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
    /// Compile with `PROGRAM SOURCE MODULE OPTIONS`, which writes SPIR-V or bitcode; skip what it refuses
    #[arg(long, value_name = "PROGRAM")]
    compiler: Option<PathBuf>,
    /// Run so many cases at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Fail a case that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[arg(long, hide = true, group = "choice")]
    worker: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!duration.is_zero(), "it must be more than 0");
    Ok(duration)
}

fn main() -> ExitCode {
    do_as_told().unwrap_or_else(|error| {
        // A reader such as `head` may stop early.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("utest_run: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn do_as_told() -> Result<ExitCode> {
    let (options, cases) = (cruller_manual::parse::<Options>(), cases::all());
    if options.worker {
        worker::serve(|name| run_here(find(&cases, name)?, &options))?;
        return Ok(ExitCode::SUCCESS);
    }
    let names = choose(&options, &cases)?;
    if options.list {
        // The list is no less right if its reader stops early.
        let _ = writeln!(io::stdout(), "{}", names.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }
    let device = Device::first()?;
    let title = format!("{} on {}", device.name()?, device.platform_name()?);
    // Opened now, so that a bad path does not cost a whole run.
    let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let junit_file = options.junit.as_ref().map(create).transpose()?;
    writeln!(io::stdout(), "{title}")?;

    let reports = run(&options, &names)?;
    if let Some(mut file) = junit_file {
        file.write_all(junit::document(&title, &reports)?.as_bytes())?;
    }
    Ok(summarise(&reports)?)
}

fn run_here(case: &Case, options: &Options) -> Result<()> {
    let mut fixture = Fixture::new(Device::first()?)?.without(&options.without);
    fixture.context.compiler.clone_from(&options.compiler);
    (case.run)(&fixture).map_err(|error| match error.downcast_ref::<cruller_client::Error>() {
        Some(refusal) if refusal.call == cruller_client::OUTSIDE_COMPILER => Skip("the compiler refuses it").into(),
        _ => error,
    })
}

fn find<'a>(cases: &'a [Case], name: &str) -> Result<&'a Case> {
    cases.iter().find(|case| case.name == name).with_context(|| format!("there is no case `{name}`; -l lists them"))
}

fn choose(options: &Options, cases: &[Case]) -> Result<Vec<&'static str>> {
    if !options.names.is_empty() {
        return options.names.iter().map(|name| Ok(find(cases, name)?.name)).collect();
    }
    let mut names: Vec<_> = cases.iter().map(|case| case.name).collect();
    for text in &options.matches {
        ensure!(names.iter().any(|name| name.contains(text)), "no case has `{text}` in its name; -l lists them");
    }
    names.retain(|name| options.matches.is_empty() || options.matches.iter().any(|text| name.contains(text)));
    names.retain(|name| options.all || options.list || !is_known_issue(name));
    Ok(names)
}

/// Whether the case is listed for one of our own drivers.
fn is_known_issue(name: &str) -> bool {
    let mut entries = KNOWN_FAILURES.lines().filter_map(|line| line.strip_prefix("utests/")).map(str::split_whitespace);
    let is_ours =
        |targets: &str| targets.split(',').any(|target| target.starts_with("cruller") || target.starts_with('*'));
    let covers = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    };
    entries.any(|mut words| words.next().is_some_and(covers) && words.next().is_some_and(is_ours))
}

fn run(options: &Options, names: &[&'static str]) -> Result<Vec<Report>> {
    let program = std::env::current_exe()?;
    let command = || {
        let mut command = Command::new(&program);
        command.arg("--worker").args(options.without.iter().map(|name| format!("--without={name}")));
        command.args(options.compiler.iter().flat_map(|compiler| ["--compiler".as_ref(), compiler.as_os_str()]));
        command
    };
    let show = |report: &Report| writeln!(io::stdout(), "{report}");
    Runner { command: &command, show: &show, jobs: options.jobs.get(), timeout: options.timeout }.run(names)
}

fn summarise(reports: &[Report]) -> io::Result<ExitCode> {
    let failed: Vec<_> = reports.iter().filter(|report| report.is_failure()).map(|report| report.name).collect();
    let skipped = reports.iter().filter(|report| report.is_skip()).count();
    if !failed.is_empty() {
        writeln!(io::stdout(), "Failed: {}", failed.join(" "))?;
    }
    let passed = reports.len() - skipped - failed.len();
    writeln!(io::stdout(), "{passed} passed, {skipped} skipped, {} failed", failed.len())?;
    Ok(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
