//! Sources, headers, paths and options as users write them, through `cruller compile` and through the driver.

use std::ffi::{CString, OsStr, OsString};
use std::fs;
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::ptr::{null, null_mut};

use cruller_client::sys::{CL_PROGRAM_BUILD_OPTIONS, CL_SUCCESS, clBuildProgram};
use cruller_client::{Context, Device};
use cruller_tests::child::{child_on, is_child, run_child};
use cruller_tests::{Target, binary};

/// Each with the head of its kernel.
const LANGUAGES: [(&str, &str); 2] =
    [("cl", "kernel void k(global int *p)"), ("cu", "extern \"C\" __global__ void k(int *p)")];
/// With an accent in Latin-1 and one in UTF-8.
const ODD_NAME: &[u8] = b"my caf\xe9 \xc3\xa9 $(a);'b' @c";

fn compile(directory: &Path, file: &Path, options: impl AsRef<OsStr>) -> Output {
    let mut command = Command::new(binary("cruller"));
    command.current_dir(directory).env("TMPDIR", directory).arg("compile").arg(file).arg("--options").arg(options);
    command.args(["--device", "skl", "--emit", "isa"]).output().unwrap()
}

fn include_option(directory: &Path) -> OsString {
    OsString::from_iter(["-I \"".as_ref(), directory.as_os_str(), "\"".as_ref()])
}

/// The machine code of a source that has one header beside it and one on the path, each saved by `save`.
fn code_of((extension, head): (&str, &str), name: &[u8], save: fn(&str) -> Vec<u8>) -> Vec<u8> {
    let (root, name) = (tempfile::tempdir().unwrap(), Path::new(OsStr::from_bytes(name)));
    let (source, on_path) = (name.join(name).with_added_extension(extension), name.with_added_extension("d"));
    let text = format!("#include \"près.h\"\n#include <far.h>\n// café\n{head} {{ *p = A * B + __LINE__; }} // é\n");
    for (path, text) in [
        (&source, text.as_str()),
        (&name.join("près.h"), "#pragma once\n/* é */\n#define A \\\n 1234\n"),
        (&on_path.join("far.h"), "#ifndef B // é\n#define B (__LINE__ + 7)\n#endif\n"),
    ] {
        fs::create_dir_all(root.path().join(path.parent().unwrap())).unwrap();
        fs::write(root.path().join(path), save(text)).unwrap();
    }
    let output = compile(root.path(), &source, include_option(&on_path));
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn the_way_that_files_are_saved_and_named_changes_no_code() {
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end()).into_bytes();
    let with_latin_1 = |text: &str| text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9);
    for language in LANGUAGES {
        let clean = code_of(language, b"k", |text| text.into());
        assert_eq!(code_of(language, ODD_NAME, on_windows), clean);
        assert_eq!(code_of(language, ODD_NAME, with_latin_1), clean);
    }
}

#[test]
fn no_option_reaches_a_shell_loads_code_or_writes_a_file() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("more"), "-no-such-option").unwrap();
    for (extension, head) in LANGUAGES {
        let source = PathBuf::from("k").with_extension(extension);
        fs::write(root.path().join(&source), format!("{head} {{}}")).unwrap();
        for options in ["-load a.so", "-Xclang -load", "-fpass-plugin=a.so", "-o a", "-MF a", "-Wp,-MD,a", "@more"] {
            let log = String::from_utf8(compile(root.path(), &source, options).stderr).unwrap();
            assert!(log.contains("unknown build option"), "{options}: {log}");
        }
        let text =
            "-I @more -I -o -DA=$(touch\\ a) -DB=`id>b` \"-DC=; -o c\" '-DD=\" -o d' '-DE=\n@more' -I 'f\\\n@more'";
        let output = compile(root.path(), &source, text);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::remove_file(root.path().join(source)).unwrap();
    }
    assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
}

fn modes_below(path: &Path) -> Vec<u32> {
    let below = fs::read_dir(path).into_iter().flatten().flat_map(|entry| modes_below(&entry.unwrap().path()));
    [fs::metadata(path).unwrap().permissions().mode() & 0o777].into_iter().chain(below).collect()
}

#[test]
fn the_driver_takes_any_path_and_keeps_its_cache_private() {
    let root = tempfile::tempdir().unwrap();
    let directory = root.path().join(OsStr::from_bytes(ODD_NAME));
    if !is_child() {
        run_child(child_on(Target::cruller("skl")).env("CRULLER_CACHE", &directory));
        let modes = modes_below(&directory);
        return assert!(modes.contains(&0o600) && modes.iter().all(|mode| mode & 0o077 == 0), "{modes:?}");
    }
    fs::create_dir(&directory).unwrap();
    let options = CString::new(include_option(&directory).as_bytes()).unwrap();
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (queue, value) = (context.queue(0).unwrap(), context.buffer_from(&[0]).unwrap());
    for number in [3, 4] {
        fs::write(directory.join("n.h"), format!("#define N {number}")).unwrap();
        let program = context.program("#include <n.h>\nkernel void k(global int *p) { *p = N; }").unwrap();
        // SAFETY: the handle is live and the string terminated.
        let code = unsafe { clBuildProgram(program.raw().cast(), 0, null(), options.as_ptr(), None, null_mut()) };
        assert_eq!(code, CL_SUCCESS);
        assert_eq!(program.build_info(CL_PROGRAM_BUILD_OPTIONS).unwrap().values::<u8>(), options.as_bytes_with_nul());
        queue.run(&program.kernel("k").unwrap(), &[&value], [1]).unwrap();
        assert_eq!(queue.read(&value).unwrap(), [number]);
    }
}
