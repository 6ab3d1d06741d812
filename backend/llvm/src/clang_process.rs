//! clang as a child process: its private files, its budget, and its end when the build or the worker ends.

use crate::budget::Budget;
use cruller_libocl::CLANG;
use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

const LOG_BYTES: u64 = 16 << 20;
/// What clang starts the report of its own crash with.
const CRASH_REPORT: &str = "PLEASE submit a bug report";

static IS_ABANDONED: AtomicBool = AtomicBool::new(false);

/// Ends the clang that is running, and any later one. For a worker that is about to exit.
pub fn abandon_clang() {
    IS_ABANDONED.store(true, Ordering::Relaxed);
}

/// For files that hold the user's sources and options.
pub fn private_directory() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("cruller-").permissions(Permissions::from_mode(0o700)).tempdir()
}

pub struct Output {
    /// None if clang failed.
    pub bitcode: Option<Vec<u8>>,
    pub diagnostics: String,
}

/// Runs clang with the arguments of `command` on `source`. An error means that it did not run to its end.
pub fn run(command: &Command, source: &[u8], directory: &Path) -> Result<Output, String> {
    let budget = Budget::of_clang()?;
    let cannot_run = |error| format!("cannot run {CLANG}: {error}");
    // The system's limits on a command line are lower than ours on options.
    let arguments = directory.join("arguments");
    std::fs::write(&arguments, response_file(command.get_args())).map_err(cannot_run)?;
    let mut clang = Command::new(CLANG);
    clang.arg([OsStr::new("@"), arguments.as_os_str()].join(OsStr::new("")));
    // A crash would start another process, to name the frames of a trace that nobody sees.
    clang.env("LLVM_DISABLE_SYMBOLIZATION", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    end_with_this_thread(&mut clang);
    let mut child = clang.spawn().map_err(cannot_run)?;
    let ((mut stdin, mut stdout), stderr) =
        child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("they are piped");

    let (finished, bitcode) = mpsc::channel();
    let (bitcode, status, log) = thread::scope(|scope| {
        let log = scope.spawn(|| read_log(stderr));
        scope.spawn(move || {
            // clang reads all its input before it writes. If it dies first, its status says so.
            let _ = stdin.write_all(source);
            drop(stdin);
            let mut bitcode = Vec::new();
            finished.send(stdout.read_to_end(&mut bitcode).map(|_| bitcode))
        });
        let is_wanted = || if IS_ABANDONED.load(Ordering::Relaxed) { Err("abandoned".to_owned()) } else { Ok(()) };
        let bitcode = budget.wait_for(&bitcode, child.id(), is_wanted);
        if bitcode.is_err() {
            // It fails only if clang has just ended.
            let _ = child.kill();
        }
        (bitcode, child.wait(), log.join().expect("reading does not panic"))
    });
    let (bitcode, status) = (bitcode?.map_err(cannot_run)?, status.map_err(cannot_run)?);
    let diagnostics = log.map_err(cannot_run)?;
    Ok(match status.success() {
        true => Output { bitcode: Some(bitcode), diagnostics },
        false => Output { bitcode: None, diagnostics: with_cause_of_crash(diagnostics, status) },
    })
}

/// A line for each argument. A backslash makes any byte plain (`llvm::cl::TokenizeGNUCommandLine`).
fn response_file<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> Vec<u8> {
    let line = |argument: &'a OsStr| argument.as_encoded_bytes().iter().flat_map(|&byte| [b'\\', byte]).chain([b'\n']);
    arguments.flat_map(line).collect()
}

fn read_log(mut stderr: impl Read) -> io::Result<String> {
    let mut log = Vec::new();
    stderr.by_ref().take(LOG_BYTES).read_to_end(&mut log)?;
    if io::copy(&mut stderr, &mut io::sink())? > 0 {
        write!(log, "\nnote: the log ends here, at its limit of {} MiB; -w leaves out warnings\n", LOG_BYTES >> 20)?;
    }
    Ok(String::from_utf8_lossy(&log).into_owned())
}

/// clang's driver, which compiles CUDA, outlives a crash and exits with a code.
fn with_cause_of_crash(mut diagnostics: String, status: ExitStatus) -> String {
    let report = diagnostics.find(CRASH_REPORT);
    if report.is_none() && status.code().is_some() {
        return diagnostics;
    }
    let is_fault = status.signal() == Some(libc::SIGSEGV) || status.code() == Some(128 + libc::SIGSEGV);
    diagnostics.truncate(report.unwrap_or(diagnostics.len()));
    diagnostics += &format!("error: clang crashed ({status})\n");
    if is_fault {
        diagnostics += "note: the usual cause is nesting past the limit of its stack, such as a chain of many thousand \
            operators or `else if`s\n";
    }
    diagnostics
}

/// For a worker that is killed. Other systems have no such call, and clang then ends when it next writes.
#[allow(unsafe_code, unused_variables, reason = "it runs between `fork` and `exec`, on some systems")]
fn end_with_this_thread(command: &mut Command) {
    #[cfg(any(target_os = "linux", target_os = "freebsd"))]
    {
        use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
        let worker = getpid();
        let ask = move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            if getppid() == Some(worker) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
        };
        // SAFETY: between `fork` and `exec` it makes two system calls, and neither allocates nor locks.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, ask) };
    }
}
