//! The compiler worker. It answers build requests until its input ends; `cruller_abi::worker` is its client.

use cruller_abi::protocol::Request;
use cruller_abi::worker::{receive, send};
use std::io::{self, ErrorKind, IsTerminal};

fn main() -> io::Result<()> {
    if io::stdin().is_terminal() {
        let version = cruller_libocl::LLVM_VERSION;
        eprintln!("This is Cruller's compiler worker, on LLVM {version}. To compile a file, run `cruller compile`.");
        std::process::exit(2);
    }
    // SAFETY: restoring a default disposition installs no handler. An application that ignores SIGCHLD passes that
    // on, and clang's exit status would be lost.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    cruller_llvm::silence_panics();
    let server = std::thread::Builder::new().stack_size(cruller_llvm::STACK_BYTES).spawn(serve)?;
    server.join().expect("a build catches its own panics")
}

fn serve() -> io::Result<()> {
    loop {
        let request: Request = match receive(&mut io::stdin().lock()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            request => request?,
        };
        if request.debug.crash_worker {
            std::process::abort();
        }
        send(&mut io::stdout().lock(), &cruller_llvm::build(&request))?;
    }
}
