//! The connection to the compiler worker: the framing that both ends use, and the client.
//!
//! The worker reads [`Request`]s from its standard input and writes [`Response`]s to its standard output, and exits
//! when its input ends. Both are one Unix socket, since writing to a closed pipe would raise SIGPIPE in the application.

use crate::protocol::{Failure, Request, Response};
use serde::{Serialize, de::DeserializeOwned};
use std::borrow::Cow;
use std::ffi::OsString;
use std::io::ErrorKind::{BrokenPipe, ConnectionReset};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::{fd::OwnedFd, unix::ffi::OsStringExt, unix::net::UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

/// The file name of the worker, which is installed beside the driver.
pub const EXECUTABLE: &str = "cruller-compiler";

/// How much of its standard error goes into the log when it dies.
const LAST_WORDS_BYTES: usize = 16 << 10;

/// Writes a message: its length as a little-endian `u64`, then its postcard encoding.
pub fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&frame)?;
    stream.flush()
}

/// Reads what [`send`] wrote. A stream that has ended gives [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut body = Vec::new();
    if stream.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// Builds programs in a worker process, which starts on first use and stays until this is dropped.
///
/// A build that finds the process busy starts one of its own, so builds from several threads run side by side.
pub struct Worker {
    executable: PathBuf,
    idle: Mutex<Option<Process>>,
    has_built: AtomicBool,
}

impl Worker {
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        Self { executable: executable.into(), idle: Mutex::new(None), has_built: AtomicBool::new(false) }
    }

    /// A worker that cannot start or that dies gives [`Failure::Build`], with the cause in the log.
    pub fn build(&self, request: &Request) -> Response {
        let mut request = Cow::Borrowed(request);
        if self.has_built.swap(true, Ordering::Relaxed) && request.debug.crash_worker {
            request.to_mut().debug.crash_worker = false;
        }
        self.exchange(&request).unwrap_or_else(|log| Response::failed(Failure::Build, log))
    }

    /// Ends the process that waits for a build, if there is one. The next build starts another.
    pub fn stop(&self) {
        let idle = self.idle().take();
        drop(idle);
    }

    fn exchange(&self, request: &Request) -> Result<Response, String> {
        let mut kept = self.idle().take().filter(Process::is_ours);
        loop {
            let is_new = kept.is_none();
            let mut process = kept.take().map_or_else(|| Process::start(&self.executable), Ok).map_err(|error| {
                format!("error: cannot start the compiler worker {}: {error}\n", self.executable.display())
            })?;
            match send(&mut process.socket, request).and_then(|()| receive::<Response>(&mut process.socket)) {
                Ok(mut response) => {
                    response.tools.extend(process.mapped_code());
                    let surplus = self.idle().replace(process);
                    drop(surplus);
                    return Ok(response);
                }
                // It died before it had read the request, so this build is not to blame.
                Err(error) if !is_new && matches!(error.kind(), BrokenPipe | ConnectionReset) => {}
                Err(error) => return Err(process.cause_of_death(&error)),
            }
        }
    }

    fn idle(&self) -> MutexGuard<'_, Option<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Process {
    child: Child,
    socket: UnixStream,
    last_words: Option<JoinHandle<Vec<u8>>>,
    /// The process that started it. After a `fork`, the copy must leave the worker to the original.
    parent: u32,
}

impl Process {
    fn start(executable: &Path) -> io::Result<Self> {
        let (socket, far_end) = UnixStream::pair()?;
        let (errors, far_errors) = io::pipe()?;
        let last_words = Some(thread::Builder::new().name("cruller-worker".into()).spawn(|| last_words(errors))?);
        let child = Command::new(executable)
            .env_remove("LD_PRELOAD")
            .stdin(OwnedFd::from(far_end.try_clone()?))
            .stdout(OwnedFd::from(far_end))
            .stderr(far_errors)
            .spawn()?;
        Ok(Self { child, socket, last_words, parent: std::process::id() })
    }

    fn is_ours(&self) -> bool {
        self.parent == std::process::id()
    }

    /// The files whose code it runs, LLVM among them. Linux alters the name of one that has been replaced since.
    fn mapped_code(&self) -> Vec<OsString> {
        let maps = std::fs::read(format!("/proc/{}/maps", self.child.id())).unwrap_or_default();
        let file_of = |line: &[u8]| {
            let (fields, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
            // Of the numbers and the permissions, only the permission to execute is an `x` (proc_pid_maps(5)).
            fields.contains(&b'x').then(|| OsString::from_vec(path.into()))
        };
        maps.split(|&byte| byte == b'\n').filter_map(file_of).collect()
    }

    /// Ends the worker's input, and with it the worker. No signal is sent: where the application reaps its children
    /// itself, the process id may already be another's.
    fn hang_up(&self) {
        // It fails only where the connection has ended already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    fn cause_of_death(&mut self, error: &io::Error) -> String {
        self.hang_up();
        let last_words = self.last_words.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let cause = match self.child.wait() {
            Ok(status) if error.kind() != io::ErrorKind::InvalidData => format!("crashed ({status})"),
            Ok(_) => "gave an answer that cannot be read; is it from another version of Cruller?".to_owned(),
            Err(_) => "crashed".to_owned(),
        };
        format!("{}error: the compiler worker {cause}\n", String::from_utf8_lossy(&last_words))
    }
}

/// Reads to the end, since a worker whose warnings had filled the pipe would wait for ever.
fn last_words(mut errors: impl Read) -> Vec<u8> {
    let mut words = Vec::new();
    while errors.by_ref().take(LAST_WORDS_BYTES as u64).read_to_end(&mut words).is_ok_and(|count| count > 0) {
        words.drain(..words.len().saturating_sub(LAST_WORDS_BYTES));
    }
    words
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.is_ours() {
            self.hang_up();
            // It fails only where the application has reaped the worker.
            let _ = self.child.wait();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Input;

    fn request() -> Request {
        Request::new(Input::Source { text: vec![b' '; 1 << 20], name: "k.cl".into() }, 0x1912)
    }

    #[test]
    fn messages_survive_framing_and_a_cut_one_is_an_error() {
        let mut wire = Vec::new();
        send(&mut wire, &"first").unwrap();
        send(&mut wire, &"second").unwrap();
        let mut stream = &wire[..wire.len() - 1];
        assert_eq!(receive::<String>(&mut stream).unwrap(), "first");
        assert_eq!(receive::<String>(&mut stream).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
    }

    #[test]
    fn a_missing_worker_is_named() {
        let response = Worker::new("/no/such/worker").build(&request());
        assert_eq!(response.result, Err(Failure::Build));
        assert!(response.log.contains("cannot start the compiler worker /no/such/worker"), "{}", response.log);
    }

    #[test]
    fn a_worker_may_print_more_than_a_pipe_holds() {
        let mut process = Process::start(Path::new("sh")).unwrap();
        process.socket.write_all(b"seq 100000 >&2; exit 3\n").unwrap();
        let error = receive::<Response>(&mut process.socket).unwrap_err();
        let log = process.cause_of_death(&error);
        assert!(
            log.ends_with("\n100000\nerror: the compiler worker crashed (exit status: 3)\n") && log.len() < 1 << 15
        );
    }

    #[test]
    fn a_worker_that_exits_without_reading_fails_the_build() {
        let response = Worker::new("false").build(&request());
        assert_eq!(response.result, Err(Failure::Build));
        assert!(response.log.contains("crashed (exit status: 1)"), "{}", response.log);
    }
}
