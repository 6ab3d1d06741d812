//! What applications and their users do to a driver: signals, `fork`, `dlclose`, `exit` and full disks.

use crate::processes::{TARGETS, client, eventually, on_both_paths, own_processes, run_cleanly};
use crate::{SCALE, context, expect_factor, is_child};
use cruller_client::sys::*;
use cruller_client::{Context, Device, Event, Queue};
use cruller_tests::{binary, report};
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::os::{fd::AsRawFd, unix::ffi::OsStrExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, thread};

const WORKER: &str = "cruller-compile";
/// A named pipe. clang stays in a source that includes it for as long as it has a writer.
const ENDLESS_HEADER: &str = "endless.h";

fn build_and_run(context: &Context, factor: i32) {
    expect_factor(context, &context.build(SCALE, &format!("-DFACTOR={factor}")).unwrap(), factor);
}

fn build_endlessly(context: &Context) -> cruller_client::Error {
    context.build(&format!("#include \"{ENDLESS_HEADER}\""), "").err().expect("the build cannot end well")
}

/// Waits until clang reads the header.
fn hold_header(directory: &Path) -> File {
    let open = || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(directory.join(ENDLESS_HEADER));
    eventually("clang had opened the header", || open().ok())
}

/// The header keeps its writer until all is over, so a clang that nobody ends is found.
fn on_both_paths_with_the_header() {
    for target in TARGETS {
        let directory = tempfile::tempdir().unwrap();
        assert!(Command::new("mkfifo").arg(directory.path().join(ENDLESS_HEADER)).status().unwrap().success());
        thread::scope(|scope| {
            let writer = scope.spawn(|| hold_header(directory.path()));
            run_cleanly(client(target, &[]).env("TMPDIR", directory.path()), directory.path());
            writer.join().unwrap();
        });
    }
}

fn kill_the_worker() {
    let [worker] = own_processes(WORKER)[..] else { panic!("there is not one worker") };
    // SAFETY: the call touches no memory.
    assert_eq!(unsafe { libc::kill(worker, libc::SIGKILL) }, 0);
    eventually("the worker had died", || (!own_processes(WORKER).contains(&worker)).then_some(()));
}

fn survive_the_death_of_workers() {
    let context = context();
    build_and_run(&context, 2);
    kill_the_worker();
    // The request goes to a connection that has no other end.
    build_and_run(&context, 3);
    thread::scope(|scope| {
        let build = scope.spawn(|| build_endlessly(&context));
        let _writer = hold_header(".".as_ref());
        assert_eq!(own_processes("clang").len(), 1);
        kill_the_worker();
        let error = build.join().unwrap();
        assert!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains("the compiler worker crashed"), "{error}");
        eventually("clang had ended", || own_processes("clang").is_empty().then_some(()));
    });
    assert!(context.build("not OpenCL C", "").err().unwrap().log.contains("unknown type name"));
    build_and_run(&context, 4);
}

fn set_disposition(signal: i32, disposition: libc::sighandler_t) {
    // SAFETY: neither disposition that the tests use is a handler.
    assert_ne!(unsafe { libc::signal(signal, disposition) }, libc::SIG_ERR);
}

#[test]
fn a_killed_worker_raises_no_sigpipe_and_fails_only_its_build() {
    if !is_child() {
        return on_both_paths_with_the_header();
    }
    set_disposition(libc::SIGPIPE, libc::SIG_DFL);
    survive_the_death_of_workers();
}

#[test]
fn the_application_may_ignore_sigchld() {
    if !is_child() {
        return on_both_paths_with_the_header();
    }
    set_disposition(libc::SIGCHLD, libc::SIG_IGN);
    survive_the_death_of_workers();
}

#[test]
fn the_worker_keeps_no_descriptor_of_the_application() {
    if !is_child() {
        return on_both_paths();
    }
    let (mut reader, writer) = io::pipe().unwrap();
    // SAFETY: both descriptors are open, and these calls only set their flags.
    unsafe {
        libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0);
        libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
    }
    build_and_run(&context(), 2);
    drop(writer);
    assert_eq!(reader.read(&mut [0]).unwrap(), 0);
}

/// Gives the queue and the last launch, which is running or soon will be.
fn start_work(context: &Context, launches: usize) -> (Queue, Event) {
    let source = "kernel void spin(volatile global int *count) { for (int i = 0; i < 1000; i++) ++*count; }";
    let kernel = context.build(source, "").unwrap().kernel("spin").unwrap();
    let (queue, count) = (context.queue(0).unwrap(), context.buffer_from(&[0]).unwrap());
    kernel.set_args(&[&count]).unwrap();
    let last = (0..launches).map(|_| queue.launch(&kernel, [256], &[]).unwrap()).reduce(|_, last| last).unwrap();
    queue.flush().unwrap();
    (queue, last)
}

#[test]
fn the_application_may_exit_with_launches_and_a_build_in_flight() {
    if !is_child() {
        return on_both_paths_with_the_header();
    }
    let context = &*Box::leak(Box::new(context()));
    thread::spawn(|| build_endlessly(context));
    // The other writer has to come first.
    let _writer = hold_header(".".as_ref());
    let (queue, last) = start_work(context, 1000);
    last.on_status(CL_COMPLETE, drop).unwrap();
    let never = context.user_event().unwrap();
    mem::forget((queue.marker(&[&never]).unwrap(), never, queue, last));
}

#[test]
fn the_library_may_be_closed_with_launches_in_flight() {
    if !is_child() {
        return on_both_paths();
    }
    let (sender, ended) = std::sync::mpsc::channel();
    let (queue, last) = start_work(&context(), 20);
    last.on_status(CL_COMPLETE, move |status| sender.send(status).unwrap()).unwrap();
    drop((queue, last));
    let path = CString::new(binary("libcruller.so").as_os_str().as_bytes()).unwrap();
    // SAFETY: the path is a C string. The second `dlclose` stands for the loader's, which is not used again.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD);
        assert!(!library.is_null());
        assert_eq!([libc::dlclose(library), libc::dlclose(library)], [0; 2]);
    }
    assert_eq!(ended.recv(), Ok(CL_COMPLETE));
}

/// Returns once `work` has passed in a child process.
fn in_a_fork(work: impl FnOnce()) {
    // SAFETY: the child takes no lock that another thread of the test holds, and glibc's `malloc` works in it.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn a_forked_child_gets_errors_and_leaves_its_parent_alone() {
    if !is_child() {
        return on_both_paths();
    }
    let (context, is_over) = (context(), AtomicBool::new(false));
    let program = context.build(SCALE, "-DFACTOR=2").unwrap();
    let (name, worker) = (context.device().name().unwrap(), own_processes(WORKER));
    let (queue, kernel) = (context.queue(0).unwrap(), program.kernel("scale").unwrap());
    let (values, gate) = (context.buffer_from(&[1]).unwrap(), context.user_event().unwrap());
    kernel.set_args(&[&values]).unwrap();
    let held_back = queue.launch(&kernel, [1], &[&gate]).unwrap();

    let use_all = || {
        let outcomes = [
            queue.finish(),
            held_back.wait(),
            gate.set_status(CL_COMPLETE),
            queue.read(&values).map(drop),
            queue.launch(&kernel, [1], &[]).map(drop),
            context.buffer::<u8>(64).map(drop),
            context.build(SCALE, "-DFACTOR=3").map(drop),
            Context::new(Device::first().unwrap()).map(drop),
        ];
        assert_eq!(outcomes.map(|outcome| outcome.unwrap_err().code), [CL_OUT_OF_RESOURCES; 8]);
        assert!(context.take_messages()[0].contains("forked"));
        assert_eq!(context.device().name().unwrap(), name);
    };
    // SAFETY: the handles are live, and the child ends before their wrappers release them again.
    let release_all = || unsafe {
        let codes = [
            clReleaseEvent(held_back.raw()),
            clReleaseEvent(gate.raw()),
            clReleaseMemObject(values.raw()),
            clReleaseKernel(kernel.raw()),
            clReleaseCommandQueue(queue.raw()),
            clReleaseProgram(program.raw()),
            clReleaseContext(context.raw()),
            clUnloadPlatformCompiler(context.device().info(CL_DEVICE_PLATFORM).unwrap().value::<usize>() as _),
        ];
        assert_eq!(codes, [CL_OUT_OF_RESOURCES; 8]);
    };
    // Some forks find the driver's locks held.
    let busy = context.build(SCALE, "-DFACTOR=5").unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let busy = busy;
            while !is_over.load(Ordering::Relaxed) {
                expect_factor(&context, &busy, 5);
            }
        });
        let forks = catch_unwind(AssertUnwindSafe(|| {
            for _ in 0..20 {
                in_a_fork(use_all);
                in_a_fork(release_all);
            }
        }));
        is_over.store(true, Ordering::Relaxed);
        forks.unwrap();
    });
    gate.set_status(CL_COMPLETE).unwrap();
    assert_eq!(queue.read(&values).unwrap(), [12]);
    build_and_run(&context, 3);
    assert_eq!(own_processes(WORKER), worker);
}

#[test]
fn a_child_that_is_forked_before_any_call_is_like_any_process() {
    if !is_child() {
        return on_both_paths();
    }
    in_a_fork(|| build_and_run(&context(), 2));
    build_and_run(&context(), 3);
}

/// Each cache is a file system in a namespace of the client's own, since permissions do not bind root.
#[test]
fn a_full_or_read_only_cache_costs_only_time() {
    if is_child() {
        [2, 2, 3].into_iter().for_each(|factor| build_and_run(&context(), factor));
        let files = |shard: fs::DirEntry| fs::read_dir(shard.path()).into_iter().flatten();
        return assert_eq!(fs::read_dir("cache").unwrap().flatten().flat_map(files).count(), 0);
    }
    if !Command::new("unshare").args(["-rm", "true"]).output().unwrap().status.success() {
        return report("skipped: this system lets no test mount a file system");
    }
    for (options, fill) in [("size=4k", "echo >cache/ballast"), ("ro", "true")] {
        for target in TARGETS {
            let script = format!("mkdir cache && mount -t tmpfs -o {options} none cache && {fill} && exec \"$@\"");
            let mut client = client(target, &["unshare", "-rm", "sh", "-c", &script, "sh"]);
            run_cleanly(client.env("CRULLER_CACHE", "cache"), tempfile::tempdir().unwrap().path());
        }
    }
}
