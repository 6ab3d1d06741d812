//! `./install` and `./package`, on the products that are built already. Nothing is installed on the system.

use std::fs;
use std::path::Path;
use std::process::Command;

use cruller_tests::{PYTHON, root};

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.env("CRULLER_CACHE", "off").env("PYOPENCL_NO_CACHE", "1").current_dir("/").output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout.into_owned()
}

fn script(name: &str) -> Command {
    let mut command = Command::new(root().join(name));
    command.arg("--no-build");
    command
}

/// CUDA takes the offline compiler and its headers, and `cruller-drm` the preloaded model.
fn expect_working(prefix: &Path) {
    let (program, cruller) = (prefix.join("bin/cruller"), || Command::new(prefix.join("bin/cruller")));
    let example = root().join("examples/cuda/smooth.py");
    let printed = output_of(cruller().args(["run", "--device", "skl", "--", PYTHON]).args([example, program]));
    assert!(printed.contains("agree with numpy"), "{printed}");
    let mut case = cruller();
    case.args(["run", "--device", "hsw", "--driver", "cruller-drm", "--"]).arg(prefix.join("bin/utest_run"));
    output_of(case.args(["-c", "macros_take_parameters_and_paths_take_quotes"]));
    assert!(output_of(cruller().args(["bench", "--help"])).contains("--measure"));
}

#[test]
fn a_prefix_works_and_is_left_as_it_was() {
    let top = tempfile::tempdir().unwrap();
    let prefix = top.path().join("my préfix $a *");
    fs::create_dir_all(prefix.join("bin")).unwrap();
    fs::write(prefix.join("bin/other"), "").unwrap();
    let listing = || output_of(Command::new("find").arg(top.path()));
    let before = listing();
    // The second replaces the first.
    output_of(script("install").arg("--vendors").arg(top.path().join("vendors")).arg(&prefix));
    output_of(script("install").arg(&prefix));
    expect_working(&prefix);

    let mut clinfo = Command::new("clinfo");
    clinfo.arg("-l").env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors")).env("CRULLER_DEVICE", "model:ivb");
    assert!(output_of(&mut clinfo).contains("Ivy Bridge"));
    for (file, word) in [
        ("man/man1/cruller.1", "disasm"),
        ("man/man1/cruller-run.1", "driver"),
        ("man/man1/cruller-bench.1", "chart"),
        ("man/man1/utest_run.1", "junit"),
        ("bash-completion/completions/cruller.bash", "--print-after"),
        ("fish/vendor_completions.d/cruller.fish", "print-after"),
        ("zsh/site-functions/_utest_run", "--junit"),
    ] {
        assert!(fs::read_to_string(prefix.join("share").join(file)).unwrap().contains(word), "{file}");
    }
    output_of(Command::new(root().join("install")).arg("--uninstall").arg(&prefix));
    assert_eq!(listing(), before);
}

#[test]
fn the_package_names_what_it_needs_and_its_files_work() {
    let top = tempfile::tempdir().unwrap();
    let package = output_of(script("package").arg(top.path()));
    let dpkg_deb = |action| {
        let mut command = Command::new("dpkg-deb");
        command.args([action, package.trim_end()]);
        command
    };
    let depends = output_of(dpkg_deb("--field").arg("Depends"));
    assert!(["libc6", "libllvm", "libopencl1", "clang-"].iter().all(|name| depends.contains(name)), "{depends}");
    output_of(dpkg_deb("--extract").arg(top.path()));
    let library = fs::read_to_string(top.path().join("etc/OpenCL/vendors/cruller.icd")).unwrap();
    assert!(top.path().join(library.trim_end().strip_prefix('/').unwrap()).is_file());
    expect_working(&top.path().join("usr"));
}
