//! Running cases in worker processes, so that a crash or a hang costs one case only.

pub mod junit;
pub mod worker;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::io;
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use worker::Worker;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Pass,
    Skip(String),
    /// The case ran to its end, and found a fault.
    Fail(String),
    /// The worker crashed, or ran out of time.
    Lost(String),
}

pub struct Report {
    pub name: &'static str,
    pub verdict: Verdict,
    pub time: Duration,
}

impl Report {
    pub fn is_skip(&self) -> bool {
        matches!(self.verdict, Verdict::Skip(_))
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.verdict, Verdict::Fail(_) | Verdict::Lost(_))
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.verdict {
            Verdict::Pass => write!(f, "pass {}", self.name),
            Verdict::Skip(reason) => write!(f, "skip {}: {reason}", self.name),
            // Only a report starts at the margin, so that a script can tell it from a line of a build log.
            Verdict::Fail(fault) | Verdict::Lost(fault) => {
                write!(f, "FAIL {}: {}", self.name, fault.trim_end().replace('\n', "\n    "))
            }
        }
    }
}

/// The name under which a driver's crash or hang at the end of a process is reported.
const EXIT: &str = "process_exit";

pub struct Runner<'a> {
    /// Starts a process that calls [`worker::serve`].
    pub command: &'a (dyn Fn() -> Command + Sync),
    /// Takes each report as it comes. An error ends the run.
    pub show: &'a (dyn Fn(&Report) -> io::Result<()> + Sync),
    pub jobs: usize,
    pub timeout: Duration,
}

impl Runner<'_> {
    /// Returns the reports in the order of `names`.
    pub fn run(&self, names: &[&'static str]) -> Result<Vec<Report>> {
        let waiting = Mutex::new(names.iter().copied());
        let job = || self.job(std::iter::from_fn(|| waiting.lock().unwrap().next()));
        let jobs: Result<Vec<_>> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.jobs.min(names.len())).map(|_| scope.spawn(job)).collect();
            threads.into_iter().map(|thread| thread.join().expect("a job does not panic")).collect()
        });
        let mut reports: Vec<_> = jobs?.into_iter().flatten().collect();
        reports.sort_by_cached_key(|report| names.iter().take_while(|&&name| name != report.name).count());
        Ok(reports)
    }

    fn job(&self, names: impl Iterator<Item = &'static str>) -> Result<Vec<Report>> {
        let (mut reports, mut idle) = (Vec::new(), None);
        let mut report = |name, verdict, start: Instant| {
            let report = Report { name, verdict, time: start.elapsed() };
            (self.show)(&report).map(|()| reports.push(report))
        };
        for name in names {
            let mut worker = idle.take().map_or_else(|| Worker::start((self.command)()), Ok)?;
            let start = Instant::now();
            let verdict = worker.run(name, self.timeout)?;
            // A failure may leave the driver in any state, so the next case gets a new process.
            idle = matches!(verdict, Verdict::Pass | Verdict::Skip(_)).then_some(worker);
            report(name, verdict, start)?;
        }
        let start = Instant::now();
        if let Some(fault) = idle.map(|worker| worker.finish(self.timeout)).transpose()?.flatten() {
            report(EXIT, Verdict::Lost(fault), start)?;
        }
        Ok(reports)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Skip;

    const PATIENCE: Duration = Duration::from_secs(600);

    /// This test program, as a worker whose cases misbehave.
    fn unruly_worker() -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "runner::tests::a_crash_or_a_failure_costs_one_case"]).env("IS_WORKER", "1");
        command.stdout(std::process::Stdio::null());
        command
    }

    fn serve_unruly_cases() {
        let mut exit_code = 0;
        let served = worker::serve(|name| match name {
            "fails" => anyhow::bail!("wrong\npass forged"),
            "skips" => Err(anyhow::Error::new(Skip("no such feature")).context("ignored")),
            "panics" => panic!("index {}", name.len()),
            "aborts" => std::process::abort(),
            "exits" => std::process::exit(0),
            "hangs" => loop {
                std::thread::park();
            },
            _ => {
                exit_code += i32::from(name == "spoils_the_exit");
                Ok(())
            }
        });
        served.unwrap();
        std::process::exit(exit_code);
    }

    fn lines(names: &[&'static str], jobs: usize, timeout: Duration) -> Vec<String> {
        let runner = Runner { command: &unruly_worker, show: &|_| Ok(()), jobs, timeout };
        runner.run(names).unwrap().iter().map(Report::to_string).collect()
    }

    #[test]
    fn a_crash_or_a_failure_costs_one_case() {
        if std::env::var_os("IS_WORKER").is_some() {
            return serve_unruly_cases();
        }
        for jobs in [1, 3] {
            let mut lines = lines(&["aborts", "first", "exits", "fails", "panics", "skips", "last"], jobs, PATIENCE);
            let abort = lines.remove(0);
            assert!(abort.starts_with("FAIL aborts: the process ended with signal: 6"), "{abort}");
            let expected = [
                "pass first",
                "FAIL exits: the process ended with exit status: 0",
                "FAIL fails: wrong\n    pass forged",
                "FAIL panics: index 6",
                "skip skips: no such feature",
                "pass last",
            ];
            assert_eq!(lines, expected);
        }
    }

    #[test]
    fn a_hang_is_ended_and_the_run_goes_on() {
        assert_eq!(lines(&["hangs"; 2], 1, Duration::from_millis(250)), ["FAIL hangs: no result after 0.25 s"; 2]);
    }

    #[test]
    fn a_fault_at_the_end_of_a_process_is_a_failure() {
        let expected = ["pass spoils_the_exit", "FAIL process_exit: the process ended with exit status: 1"];
        assert_eq!(lines(&["spoils_the_exit"], 1, PATIENCE), expected);
    }
}
