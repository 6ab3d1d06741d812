//! The disk cache, from process to process.

use crate::{SCALE, child_on, context, expect_factor, has_child_process, is_child, run_child};
use cruller_tests::{Target, finish};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

#[test]
fn a_cache_hit_starts_no_worker_and_a_changed_header_misses() {
    if is_child() {
        let (context, factor) = (context(), std::env::var("FACTOR").unwrap().parse().unwrap());
        expect_factor(&context, &context.build(&format!("#include <factor.h>\n{SCALE}"), "-I .").unwrap(), factor);
        return println!("worker: {}", has_child_process());
    }
    let (directory, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let cache = directory.path().join("cache");
    let starts_worker = |device, working_dir: &tempfile::TempDir, factor: i32| {
        fs::write(working_dir.path().join("factor.h"), format!("#define FACTOR {factor}\n")).unwrap();
        let mut child = child_on(Target::cruller(device));
        child.current_dir(working_dir).env("CRULLER_CACHE", &cache).env("FACTOR", factor.to_string());
        run_child(&mut child).stdout.contains("worker: true")
    };
    assert!(starts_worker("skl", &directory, 2));
    assert!(!starts_worker("skl", &directory, 2), "nothing has changed");
    assert!(starts_worker("ivb", &directory, 2), "the device has changed");
    assert!(starts_worker("skl", &directory, 3), "the header has changed");
    assert!(!starts_worker("skl", &directory, 3), "nothing has changed");
    assert!(starts_worker("skl", &elsewhere, 4), "the same name is another header");
}

#[test]
fn an_embedded_header_hides_a_file_in_the_working_directory_and_is_cached() {
    if is_child() {
        let context = context();
        let (object, header) = (format!("#include \"factor.h\"\n{SCALE}"), "#include \"beside.h\"");
        let (object, header) = (context.program(&object).unwrap(), context.program(header).unwrap());
        object.compile("", &[("factor.h", &header)]).unwrap();
        expect_factor(
            &context,
            &context.link(&[&object], "").unwrap(),
            std::env::var("FACTOR").unwrap().parse().unwrap(),
        );
        return println!("worker: {}", has_child_process());
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("factor.h"), "#error the embedded header comes first\n").unwrap();
    let starts_worker = |factor: i32| {
        fs::write(directory.path().join("beside.h"), format!("#define FACTOR {factor}\n")).unwrap();
        let mut child = child_on(Target::cruller("skl"));
        child.current_dir(&directory).env("CRULLER_CACHE", "cache").env("FACTOR", factor.to_string());
        run_child(&mut child).stdout.contains("worker: true")
    };
    assert_eq!([2, 2, 3].map(starts_worker), [true, false, true]);
}

/// The client of the tests below.
fn build_as_told() {
    let [prologue, options, factor] = ["PROLOGUE", "OPTIONS", "FACTOR"].map(|name| env::var(name).unwrap());
    let context = context();
    if env::var_os("DIE_IN_A_WRITE").is_some() {
        // This starts the worker, which would inherit the filter.
        assert!(context.build("not OpenCL C", "").is_err());
        die_at_the_next_rename();
    }
    let program = context.build(&format!("{prologue}\n{SCALE}"), &options).unwrap();
    expect_factor(&context, &program, factor.parse().unwrap());
    println!("worker: {}", has_child_process());
}

fn die_at_the_next_rename() {
    let step = |code: u32, k, jt| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let is = |call: libc::c_long, skip| step(libc::BPF_JMP | libc::BPF_JEQ, call as u32, skip);
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        is(libc::SYS_rename, 2),
        is(libc::SYS_renameat, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the calls only read the limit and the filter, which outlive them.
    unsafe {
        assert_eq!(libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &raw const filter), 0);
    }
}

/// A working directory with a cache in it.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("my kernels é ").tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// A client that expects this factor.
    fn build(&self, prologue: &str, options: &str, factor: i32) -> Command {
        let mut child = child_on(Target::cruller("skl"));
        child.current_dir(&self.0).env("CRULLER_CACHE", "cache").env("FACTOR", factor.to_string());
        child.env("PROLOGUE", prologue).env("OPTIONS", options);
        child
    }

    /// Of its cache, which holds no other.
    fn only_file(&self) -> PathBuf {
        let list = |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
        let files = list(&self.0.path().join("cache")).flat_map(|shard| Vec::from_iter(list(&shard)));
        let [file] = Vec::from_iter(files).try_into().unwrap();
        file
    }
}

fn misses(client: &mut Command) -> bool {
    run_child(client).stdout.contains("worker: true")
}

fn expect_a_miss_and_then_a_hit(client: &mut Command) {
    assert_eq!([misses(client), misses(client)], [true, false], "{client:?}");
}

#[test]
fn another_source_or_option_has_its_own_entry() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    let builds = [("#define FACTOR N", "-DN=2", 2), ("#define FACTOR N", "-DN=3", 3), ("#define FACTOR 4", "-DN=2", 4)];
    let run_all = || builds.map(|(prologue, options, factor)| misses(&mut project.build(prologue, options, factor)));
    assert_eq!([run_all(), run_all()], [[true; 3], [false; 3]]);
}

#[test]
fn a_new_header_that_hides_an_included_one_misses() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    project.write("last/outer.h", "#include \"nested/inner.h\"\n");
    project.write("last/nested/inner.h", "#include \"factor.h\"\n");
    let hiding_in_turn = ["last/factor.h", "the first/factor.h", "last/nested/factor.h", "outer.h"];
    for (factor, header) in (2..).zip(hiding_in_turn) {
        project.write(header, format!("#define FACTOR {factor}\n"));
        expect_a_miss_and_then_a_hit(&mut project.build("#include \"outer.h\"", "-I 'the first' -I./last/", factor));
    }
}

#[test]
fn a_source_that_asks_whether_a_header_exists_gets_todays_answer() {
    if is_child() {
        return build_as_told();
    }
    let (project, prologue) = (Project::new(), "#if __has_include(\"a.h\")\n#define N 3\n#else\n#define N 2\n#endif");
    run_child(&mut project.build(prologue, "-DFACTOR=N", 2));
    project.write("a.h", "");
    run_child(&mut project.build(prologue, "-DFACTOR=N", 3));
}

#[test]
fn an_update_of_a_library_of_the_compiler_misses() {
    if is_child() {
        return build_as_told();
    }
    // LLVM is too large to copy. Like every Rust program, the worker loads this library too.
    const LIBRARY: &str = "libgcc_s.so.1";
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut bytes = fs::read(maps.split_whitespace().find(|word| word.contains("/libgcc_s")).unwrap()).unwrap();
    let project = Project::new();
    for _ in 0..2 {
        project.write(LIBRARY, &bytes);
        expect_a_miss_and_then_a_hit(project.build("", "-DFACTOR=2", 2).env("LD_LIBRARY_PATH", project.0.path()));
        bytes.push(0);
    }
}

#[test]
fn a_damaged_entry_misses_and_is_replaced() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    let client = &mut project.build("", "-DFACTOR=2", 2);
    run_child(client);
    let mut bytes = fs::read(project.only_file()).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(project.only_file(), bytes).unwrap();
    expect_a_miss_and_then_a_hit(client);
}

#[test]
fn a_process_that_is_killed_in_a_write_does_no_harm() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    let killed = finish(project.build("", "-DFACTOR=2", 2).env("DIE_IN_A_WRITE", "1"));
    let signal = killed.status.signal().or(killed.status.code().map(|code| code - 128));
    assert_eq!(signal, Some(libc::SIGSYS), "{killed:?}");
    assert!(project.only_file().is_file());
    expect_a_miss_and_then_a_hit(&mut project.build("", "-DFACTOR=2", 2));
}

#[test]
fn processes_that_build_at_once_leave_one_sound_entry() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            let mut client = project.build("", "-DFACTOR=2", 2);
            scope.spawn(move || run_child(&mut client));
        }
    });
    assert!(project.only_file().is_file() && !misses(&mut project.build("", "-DFACTOR=2", 2)));
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_build_and_prints_nothing() {
    if is_child() {
        return build_as_told();
    }
    let project = Project::new();
    project.write("cache", "a file where the directory should be");
    assert_eq!(run_child(&mut project.build("", "-DFACTOR=2", 2)).stderr, "");
}
