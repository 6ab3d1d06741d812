//! What `CRULLER_FP64` changes, and what it leaves alone.

use crate::ICL;
use cruller_client::sys::*;
use cruller_client::{Context, Device, Program};
use cruller_tests::child::{child_on, is_child, run_child};
use cruller_tests::{EMULATED_FP64, Target, binary};
use std::fs;
use std::process::Command;

/// It keeps a bit that only a double holds.
const SOURCE: &str = "
    #ifdef cl_khr_fp64
    #define real double
    #else
    #define real float
    #endif
    kernel void k(global int *p) { *p = ((real)*p + 1) - *p; }";

fn uses_doubles(context: &Context, program: &Program) -> bool {
    let (queue, value) = (context.queue(0).unwrap(), context.buffer_from(&[1 << 30]).unwrap());
    queue.run(&program.kernel("k").unwrap(), &[&value], [1]).unwrap();
    queue.read::<i32>(&value).unwrap() == [1]
}

#[test]
fn the_queries_and_the_cache_follow_the_request() {
    if is_child() {
        let context = Context::new(Device::first().unwrap()).unwrap();
        let ask = |name| context.device().info(name).unwrap();
        let signs = [
            ask(CL_DEVICE_EXTENSIONS).text().contains("cl_khr_fp64"),
            ask(CL_DEVICE_OPENCL_C_FEATURES).0.windows(15).any(|name| name == b"__opencl_c_fp64"),
            ask(CL_DEVICE_DOUBLE_FP_CONFIG).value::<u64>() != 0,
            uses_doubles(&context, &context.build(SOURCE, "").unwrap()),
        ];
        return println!("{signs:?}, marked: {}", ask(CL_DRIVER_VERSION).text().contains("emulated"));
    }
    let cache = tempfile::tempdir().unwrap();
    let (ehl, skl) = (Target::cruller("ehl"), Target::cruller("skl"));
    for (target, value, has_doubles) in
        [(ehl, "", false), (ehl, "emulate", true), (ehl, "native", false), (ehl, "yes", false), (skl, "emulate", true)]
    {
        let finished = run_child(child_on(target).env("CRULLER_CACHE", cache.path()).env(EMULATED_FP64.0, value));
        let expected = format!("{:?}, marked: {}", [has_doubles; 4], has_doubles && target == ehl);
        assert!(finished.stdout.contains(&expected), "`{value}` on {target}: {}", finished.stdout);
        assert_eq!(finished.stderr.contains("CRULLER_FP64 is `yes`"), value == "yes");
    }
}

/// The binaries for other devices are compiled again, as one of another release would be.
#[test]
fn a_binary_keeps_the_meaning_that_it_was_built_with() {
    const BINARIES: [(&str, &str, bool); 5] =
        [("icl", "emulate", true), ("ehl", "emulate", true), ("skl", "", true), ("icl", "", false), ("ehl", "", false)];
    if is_child() {
        let context = Context::new(Device::first().unwrap()).unwrap();
        for (device, value, has_doubles) in BINARIES {
            let program = context.program_from_binary(&fs::read(format!("{device}-{value}")).unwrap()).unwrap();
            program.build("").unwrap();
            assert_eq!(uses_doubles(&context, &program), has_doubles, "`{value}` for {device}");
        }
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.cl"), SOURCE).unwrap();
    let compile = |device, value| {
        let mut command = Command::new(binary("cruller"));
        command.args(["compile", "k.cl", "--device", device, "-o", &format!("{device}-{value}")]);
        command.env(EMULATED_FP64.0, value).current_dir(&directory).output().unwrap()
    };
    BINARIES.into_iter().for_each(|(device, value, _)| assert!(compile(device, value).status.success()));
    assert!(String::from_utf8_lossy(&compile("icl", "yes").stderr).contains("CRULLER_FP64 is `yes`"));
    for value in ["", "emulate"] {
        run_child(child_on(ICL).env(EMULATED_FP64.0, value).current_dir(&directory));
    }
}
