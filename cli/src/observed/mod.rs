//! `cruller run --check` and `--profile`: follows the journal that the program's processes write, and reports on it.

mod findings;
mod profile;
mod trace;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use cruller_notes::{CHECK_VARIABLE, Entry, PROFILE_VARIABLE};
use cruller_sim::Options;

use self::findings::Findings;
use self::profile::Profile;
use self::trace::Trace;

/// How long a finding may wait to be printed.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Observers {
    journal: BufReader<tempfile::NamedTempFile>,
    /// A line that its writer has yet to end.
    unfinished: Vec<u8>,
    findings: Option<Findings>,
    profile: Option<(Profile, Trace)>,
}

impl Observers {
    /// Turns them on for the command.
    pub fn new(command: &mut Command, checks: bool, trace: Option<PathBuf>) -> Result<Self> {
        let journal = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        for (variable, is_on) in [(CHECK_VARIABLE, checks), (PROFILE_VARIABLE, trace.is_some())] {
            command.envs(is_on.then_some((variable, journal.path())));
        }
        command.env_remove(Options::STRICT_VARIABLE);
        let create = |path: PathBuf| {
            let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
            anyhow::Ok((Profile::default(), Trace::new(file, path)?))
        };
        let (findings, profile) = (checks.then(Findings::default), trace.map(create).transpose()?);
        Ok(Self { journal: BufReader::new(journal), unfinished: Vec::new(), findings, profile })
    }

    /// Gives the program's status, or 1 in place of a success if the check found anything.
    #[allow(unsafe_code, reason = "calls into C")]
    pub fn follow(mut self, mut child: Child) -> Result<ExitCode> {
        // SAFETY: ignoring a signal installs no code. The terminal interrupts the program too, and the report follows.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        let status = loop {
            let outcome = ended.recv_timeout(PATIENCE);
            self.catch_up()?;
            match outcome {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => break outcome??,
            }
        };
        if let Some((profile, trace)) = self.profile {
            eprint!("{profile}");
            trace.finish()?;
        }
        let has_found = self.findings.is_some_and(Findings::conclude);
        Ok(match status.code() {
            Some(0) if has_found => ExitCode::FAILURE,
            Some(code) => ExitCode::from(code as u8),
            // As a shell does.
            None => ExitCode::from(128 + status.signal().unwrap_or(0) as u8),
        })
    }

    fn catch_up(&mut self) -> Result<()> {
        while self.journal.read_until(b'\n', &mut self.unfinished)? > 0 && self.unfinished.ends_with(b"\n") {
            let entry = serde_json::from_slice(&std::mem::take(&mut self.unfinished));
            match (entry.context("the observers' journal is damaged")?, &mut self.findings, &mut self.profile) {
                (Entry::Walker(walker), _, Some((profile, _))) => profile.add(walker),
                (Entry::Command(command), _, Some((_, trace))) => trace.add(&command)?,
                (entry, Some(findings), _) => findings.add(entry),
                _ => {}
            }
        }
        Ok(())
    }
}

/// `1 fault`, or `2 faults`.
fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
