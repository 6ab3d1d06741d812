//! Both ends of a worker process. It reads a case's name from the socket on its standard input, and answers there.

use super::Verdict;
use crate::fixture::Skip;
use anyhow::{Context, Result};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// Runs cases until the runner has no more.
pub fn serve(mut run: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    for name in BufReader::new(&socket).lines() {
        let name = name?;
        let verdict = match catch_unwind(AssertUnwindSafe(|| run(&name))) {
            Ok(Ok(())) => Verdict::Pass,
            Ok(Err(error)) => match error.downcast_ref::<Skip>() {
                Some(skip) => Verdict::Skip(skip.to_string()),
                None => Verdict::Fail(format!("{error:#}")),
            },
            Err(panic) => {
                let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Verdict::Fail(message.unwrap_or("a panic").to_owned())
            }
        };
        (&socket).write_all(&postcard::to_stdvec_cobs(&verdict)?)?;
    }
    Ok(())
}

/// The runner's end. Dropping it kills the process.
pub struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
}

enum Answer {
    Frame(Vec<u8>),
    Ended(ExitStatus),
    Silence,
}

impl Worker {
    pub fn start(mut command: Command) -> Result<Self> {
        let (near_end, far_end) = UnixStream::pair()?;
        let process = command.stdin(OwnedFd::from(far_end)).spawn().context("a worker process cannot start")?;
        Ok(Self { process, socket: BufReader::new(near_end) })
    }

    pub fn run(&mut self, name: &str, timeout: Duration) -> Result<Verdict> {
        // The write fails only if the process has ended, which the answer shows.
        let _ = writeln!(self.socket.get_ref(), "{name}");
        Ok(match self.answer(timeout)? {
            Answer::Frame(mut frame) => postcard::from_bytes_cobs(&mut frame)?,
            Answer::Ended(status) => Verdict::Lost(format!("the process ended with {status}")),
            Answer::Silence => Verdict::Lost(format!("no result after {} s", timeout.as_secs_f64())),
        })
    }

    /// Lets the process end, and says what went wrong in that.
    pub fn finish(mut self, timeout: Duration) -> Result<Option<String>> {
        self.socket.get_ref().shutdown(Shutdown::Write)?;
        Ok(match self.answer(timeout)? {
            Answer::Ended(status) => (!status.success()).then(|| format!("the process ended with {status}")),
            _ => Some(format!("the process still runs after {} s", timeout.as_secs_f64())),
        })
    }

    fn answer(&mut self, timeout: Duration) -> Result<Answer> {
        self.socket.get_ref().set_read_timeout(Some(timeout))?;
        let mut frame = Vec::new();
        Ok(match self.socket.read_until(0, &mut frame) {
            Ok(_) if frame.ends_with(&[0]) => Answer::Frame(frame),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Answer::Silence,
            _ => Answer::Ended(self.process.wait()?),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
