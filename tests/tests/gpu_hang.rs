//! A fault on the model reaches the user, and the driver gives up where it might wait for ever.

use cruller_tests::{Target, finish};

const WILD_STORE: &str = r#"
import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void store(ulong address) { *(global int *)address = 1; }").build()
try:
    program.store(queue, (1,), None, numpy.uint64(0x123400000000)).wait()
except cl.Error:
    print("the launch failed")
"#;

#[test]
fn a_wild_store_is_named_and_fails_its_launch() {
    for target in [Target::cruller("skl"), Target::cruller_drm("skl"), Target::intel("skl")] {
        let finished = finish(target.command("/usr/bin/python3").args(["-c", WILD_STORE]));
        assert!(finished.status.success() && finished.stdout == "the launch failed\n", "{target}: {finished:?}");
        for part in ["GPU hang on the skl model", "0x123400000000", "send", "lane"] {
            assert!(finished.stderr.contains(part), "{target} does not say `{part}`: {}", finished.stderr);
        }
    }
}
