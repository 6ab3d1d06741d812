//! The worker as a process, through its client.

use crate::request;
use cruller_abi::protocol::Failure;
use cruller_abi::worker::Worker;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

const EXECUTABLE: &str = env!("CARGO_BIN_EXE_cruller-compiler");

#[test]
fn a_crash_fails_one_build() {
    let worker = Worker::new(EXECUTABLE);
    let mut request = request("", "");
    request.debug.crash_worker = true;
    let crashed = worker.build(&request);
    assert_eq!(crashed.result, Err(Failure::Build));
    assert!(crashed.log.contains("worker crashed") && crashed.log.contains("SIGABRT"), "{}", crashed.log);
    assert!(worker.build(&request).result.is_ok());
}

#[test]
fn the_worker_is_kept_replaced_when_killed_and_reaped() {
    let folder = tempfile::tempdir().unwrap();
    let (script, starts) = (folder.path().join("worker"), folder.path().join("worker.starts"));
    // A child writes the script: one forked by another test while we held it open would make it busy.
    let text = format!("#!/bin/sh\necho $$ >> \"$0.starts\"\nexec '{EXECUTABLE}'\n");
    assert!(
        Command::new("sh").args(["-c", "printf %s \"$0\" > \"$1\"", &text]).arg(&script).status().unwrap().success()
    );
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o700)).unwrap();
    let ids = || std::fs::read_to_string(&starts).unwrap().lines().map(String::from).collect::<Vec<_>>();

    let worker = Worker::new(&script);
    let builds = || worker.build(&request("", "")).result.is_ok();
    assert!(builds() && builds());
    assert_eq!(ids().len(), 1);
    assert!(Command::new("sh").args(["-c", "kill -9 $0", &ids()[0]]).status().unwrap().success());
    assert!(builds());
    assert_eq!(ids().len(), 2);
    drop(worker);
    assert!(ids().iter().all(|id| !Path::new("/proc").join(id).exists()));
}

#[test]
fn threads_get_their_own_answers() {
    let worker = Worker::new(EXECUTABLE);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let worker = &worker;
            scope.spawn(move || {
                let log = worker.build(&request(&format!("#error thread {thread}"), "")).log;
                assert!(log.contains(&format!("thread {thread}")), "{log}");
            });
        }
    });
}
