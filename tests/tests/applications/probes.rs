//! The scripts of `../shared/clients`, which watch each application's calls from outside the driver.

use cruller_tests::{Target, check_suite, finish, is_full, shared};

use crate::{TARGETS, User, libreoffice};

const PROBES: [&str; 10] =
    ["clinfo", "clpeak", "pyopencl", "clblast", "clfft", "hashcat", "ffmpeg", "opencv", "darktable", "libreoffice"];

fn check(target: Target) {
    let Some(directory) = shared("clients") else { return };
    let run = |probe: &str| {
        let user = User::new(target);
        let mut command = user.command("bash");
        command.arg(directory.join(format!("{probe}.sh"))).env_remove("CRULLER_DEBUG");
        if probe == "libreoffice" {
            libreoffice::with_a_stored_score(&user, &mut command);
        }
        (format!("{probe}.sh"), finish(&mut command).succeeded())
    };
    check_suite("clients", target, PROBES.map(run));
}

#[test]
fn on_skl() {
    if is_full() {
        check(TARGETS[0]);
    }
}

#[test]
#[ignore = "takes minutes"]
fn on_hsw() {
    check(TARGETS[1]);
}

#[test]
#[ignore = "takes minutes"]
fn on_icl() {
    check(TARGETS[2]);
}
