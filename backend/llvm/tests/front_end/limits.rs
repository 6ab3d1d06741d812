//! Input past each limit, and what a build that is cut short leaves behind.

use crate::{request, try_import};
use cruller_abi::binary::BinaryType;
use cruller_abi::limits::{INPUT_BYTES, OPTIONS_BYTES};
use cruller_abi::protocol::{Failure, Header, Input, Request, Response};
use cruller_abi::worker::{receive, send};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::{fs::PermissionsExt, net::UnixStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use tempfile::TempDir;

/// A worker with settings and a temporary directory of its own.
struct Worker {
    process: Child,
    socket: UnixStream,
    temporary: TempDir,
    headers: TempDir,
}

impl Worker {
    fn with(settings: &[(&str, &str)]) -> Self {
        let ((socket, far_end), temporary) = (UnixStream::pair().unwrap(), tempfile::tempdir().unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_cruller-compiler"));
        command.stdin(OwnedFd::from(far_end.try_clone().unwrap())).stdout(OwnedFd::from(far_end));
        let process = command.envs(settings.iter().copied()).env("TMPDIR", temporary.path()).spawn().unwrap();
        Self { process, socket, temporary, headers: tempfile::tempdir().unwrap() }
    }

    fn build(&mut self, request: &Request) -> Response {
        send(&mut self.socket, request).unwrap();
        receive(&mut self.socket).unwrap()
    }

    #[track_caller]
    fn expect_refusal(&mut self, request: &Request, cause: &str) {
        let Response { result, log, .. } = self.build(request);
        assert!(result == Err(Failure::Build) && log.contains(cause), "{cause}: {log:.2000}");
        assert!(self.temporary_files().is_empty());
    }

    fn temporary_files(&self) -> Vec<PathBuf> {
        fs::read_dir(&self.temporary).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// A request that keeps clang waiting for its header.
    fn endless_request(&self) -> (Request, PathBuf) {
        let fifo = self.headers.path().join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        (request(&format!("#include \"{}\"", fifo.display()), ""), fifo)
    }

    /// Returns once clang has opened the header, with the other end of that.
    fn start_clang(&mut self) -> File {
        let (mut request, fifo) = self.endless_request();
        request.headers.push(Header { name: "secret.h".into(), text: Vec::new() });
        send(&mut self.socket, &request).unwrap();
        File::options().write(true).open(fifo).unwrap()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// Waits until clang, the one reader, is gone.
fn expect_no_reader(mut fifo: File) {
    let has_ended = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        fifo.write_all(b" ").is_err()
    };
    assert!((0..3000).any(has_ended));
}

fn named(name: &str, text: String) -> Request {
    Request { input: Input::Source { text: text.into(), name: name.into() }, ..request("", "") }
}

/// Each level stands for two of the level below.
fn doubling(levels: u32, line: impl Fn(u32, u32) -> String) -> String {
    (1..=levels).map(|level| line(level, level - 1) + "\n").collect()
}

fn calls_that_double(levels: u32) -> Request {
    let head = |level| format!("__attribute__((always_inline)) void f{level}(volatile global int *p)");
    let chain = doubling(levels, |level, below| format!("{} {{ f{below}(p); f{below}(p + 1); }}", head(level)));
    request(&format!("{} {{ *p += 1; }}\n{chain}kernel void k(global int *p) {{ f{levels}(p); }}", head(0)), "")
}

#[test]
fn input_that_is_too_large_is_refused_unread() {
    let half = || vec![0; INPUT_BYTES / 2 + 1];
    let source = Input::Source { text: half(), name: "k.cl".into() };
    let header = Header { name: "a.h".into(), text: half() };
    for (input, headers, cause) in [
        (source, vec![header], "the source is larger than the limit of 256 MiB"),
        (Input::Intermediate(vec![0; INPUT_BYTES + 1]), vec![], "the module is larger than the limit of 256 MiB"),
    ] {
        let (result, response) = try_import(&Request { input, headers, ..request("", "") });
        assert!(matches!(result, Err(Failure::Build)) && response.log.contains(cause), "{}", response.log);
    }
}

#[test]
fn options_may_fill_their_limit() {
    let options = |bytes: usize| format!("-DLONG={}", "a".repeat(bytes - "-DLONG=".len()));
    let (result, response) = try_import(&request("#ifndef LONG\n#error\n#endif", &options(OPTIONS_BYTES)));
    assert!(result.is_ok(), "{:.500}", response.log);
    let (result, response) = try_import(&request("", &options(OPTIONS_BYTES + 1)));
    assert!(matches!(result, Err(Failure::InvalidOptions)) && response.log.contains("limit of 4 MiB"));
}

#[test]
fn nesting_names_its_limit() {
    let mut worker = Worker::with(&[]);
    let function = |value: String| format!("int f(int x) {{ return {value}; }}");
    let brackets = function(format!("{}x{}", "{".repeat(3000), "}".repeat(3000)));
    worker.expect_refusal(&request(&brackets.replace("return", "").replace('x', " "), ""), "nesting level exceeded");
    let mut includes_itself = request("#include \"a.h\"", "");
    includes_itself.headers.push(Header { name: "a.h".into(), text: "#include <a.h>".into() });
    worker.expect_refusal(&includes_itself, "#include nested too deeply");
    for name in ["k.cl", "k.cu"] {
        worker.expect_refusal(&named(name, function("!".repeat(1 << 20) + "x")), "nesting past the limit of its stack");
    }
    worker.expect_refusal(&calls_that_double(40), "more than 4000000 instructions after inlining");
}

#[test]
fn a_macro_without_end_stops_at_clangs_memory_limit() {
    let mut worker = Worker::with(&[("CRULLER_BUILD_MIB", "400")]);
    let macros = doubling(40, |level, below| format!("#define M{level} M{below}, M{below}"));
    for name in ["k.cl", "k.cu"] {
        let source = format!("#define M0 1\n{macros}void f() {{ int table[] = {{ M40 }}; }}");
        worker.expect_refusal(&named(name, source), "clang passed its memory limit of 200 MiB");
    }
    assert!(worker.build(&request("kernel void k() {}", "")).result.is_ok());
}

#[test]
fn clang_stops_at_a_time_limit_whether_it_waits_or_works() {
    let mut worker = Worker::with(&[("CRULLER_BUILD_SECONDS", "1")]);
    worker.expect_refusal(&worker.endless_request().0, "passed its time limit");
    let macros = doubling(60, |level, below| format!("#define M{level} M{below} M{below}"));
    let mut worker = Worker::with(&[("CRULLER_BUILD_SECONDS", "20")]);
    // On a very busy machine, the limit on the whole build comes first.
    let log = worker.build(&request(&format!("#define M0\n{macros}M60"), "")).log;
    assert!(log.contains("clang passed its time limit of 2 s") || log.contains("build passed its time limit"), "{log}");
}

#[test]
fn the_worker_stops_at_its_limits_and_serves_again() {
    let object = cruller_llvm::build(&Request { product: BinaryType::Object, ..calls_that_double(19) });
    let huge = Request { input: Input::Bitcode(object.result.unwrap().bitcode), ..request("", "") };
    for (setting, cause) in [
        (("CRULLER_BUILD_SECONDS", "1"), "the build passed its time limit of 1 s (CRULLER_BUILD_SECONDS)"),
        (("CRULLER_BUILD_MIB", "100"), "the build passed its memory limit of 100 MiB (CRULLER_BUILD_MIB)"),
        (("CRULLER_BUILD_MIB", "1G"), "CRULLER_BUILD_MIB must be a whole number"),
    ] {
        let mut worker = Worker::with(&[setting]);
        worker.expect_refusal(&huge, cause);
        let next = worker.build(&Request { product: BinaryType::Object, ..huge.clone() });
        assert_eq!(next.result.is_ok(), setting.1 != "1G", "{}", next.log);
    }
}

#[test]
fn a_log_is_cut_at_its_limit() {
    let warnings = doubling(10, |level, below| format!("#define W{level} W{below} W{below}"));
    let source = format!("#define W0 _Pragma(\"message \\\"{}\\\"\")\n{warnings}W10", "a".repeat(20_000));
    let (result, response) = try_import(&request(&source, ""));
    assert!(result.is_ok() && response.log.len() < 17 << 20 && response.log.contains("at its limit of 16 MiB"));
}

#[test]
fn files_are_private_and_go_with_clang_when_the_client_leaves() {
    let mut worker = Worker::with(&[]);
    let fifo = worker.start_clang();
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(Vec::from_iter(worker.temporary_files().iter().map(mode)), [0o700; 2]);
    worker.socket.shutdown(std::net::Shutdown::Both).unwrap();
    worker.process.wait().unwrap();
    expect_no_reader(fifo);
    assert!(worker.temporary_files().is_empty());
}

#[test]
fn clang_ends_with_a_worker_that_is_killed() {
    let mut worker = Worker::with(&[]);
    let fifo = worker.start_clang();
    worker.process.kill().unwrap();
    expect_no_reader(fifo);
}
