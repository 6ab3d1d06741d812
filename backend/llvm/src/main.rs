//! The compiler worker. It answers build requests until its input ends; `cruller_abi::worker` is its client.

use cruller_abi::protocol::{Failure, Request, Response};
use cruller_abi::worker::{receive, send};
use cruller_llvm::{Budget, STACK_BYTES};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::{self, ErrorKind, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

/// Time for a build to notice that it is abandoned, end its clang and remove its files.
const GRACE: Duration = Duration::from_millis(500);

fn main() -> io::Result<()> {
    if env::args_os().nth(1).is_some_and(|argument| argument == "--clang") {
        println!("{}", cruller_libocl::CLANG);
        return Ok(());
    }
    if io::stdin().is_terminal() {
        let version = cruller_libocl::LLVM_VERSION;
        eprintln!("This is Cruller's compiler worker, on LLVM {version}. To compile a file, run `cruller compile`.");
        process::exit(2);
    }
    // SAFETY: restoring a default disposition installs no handler. An application that ignores SIGCHLD passes that
    // on, and clang's exit status would be lost.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    // SAFETY: nor does this. Ctrl-C is for the client; if that ends, the build follows and removes its files.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    close_inherited_descriptors();
    cruller_llvm::silence_panics();
    loop {
        match receive(&mut io::stdin().lock()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            request => serve(request?)?,
        }
    }
}

/// A pipe that the application closes would otherwise never end for its reader.
fn close_inherited_descriptors() {
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let open: Vec<libc::c_int> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&it| it > libc::STDERR_FILENO) {
        // SAFETY: this process has opened nothing yet, so nothing in it owns the descriptor.
        unsafe { libc::close(descriptor) };
    }
}

fn serve(request: Request) -> io::Result<()> {
    if request.debug.crash_worker {
        process::abort();
    }
    let budget = match Budget::of_build() {
        Ok(budget) => budget,
        Err(cause) => return refuse(&cause),
    };
    let build = start(request)?;
    let is_awaited = || if has_client_left() { Err("the client has left".to_owned()) } else { Ok(()) };
    let cause = match budget.wait_for(&build, process::id(), is_awaited) {
        Ok(response) => return send(&mut io::stdout().lock(), &response),
        Err(cause) => cause,
    };
    cruller_llvm::abandon_clang();
    let _ = build.recv_timeout(GRACE);
    // A thread in LLVM cannot be stopped. A new image is rid of it and of its memory, and keeps the connection.
    if let Ok(this) = refuse(&cause).and_then(|()| env::current_exe()) {
        // If it fails, the client starts another worker.
        let _ = Command::new(this).exec();
    }
    // SAFETY: it ends the process. `exit` would first run LLVM's destructors under the running build.
    unsafe { libc::_exit(1) }
}

fn start(request: Request) -> io::Result<Receiver<Response>> {
    let (finished, response) = mpsc::channel();
    let builder = thread::Builder::new().name("compiler".to_owned()).stack_size(STACK_BYTES);
    builder.spawn(move || drop(finished.send(cruller_llvm::build(&request))))?;
    Ok(response)
}

fn refuse(cause: &str) -> io::Result<()> {
    send(&mut io::stdout().lock(), &Response::failed(Failure::Build, format!("error: {cause}\n")))
}

fn has_client_left() -> bool {
    let stdout = io::stdout();
    let mut connection = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut connection, Some(&Timespec::default())).is_ok()
        && connection[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
