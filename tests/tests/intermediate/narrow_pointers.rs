//! Bitcode for `spir`, whose pointers have 32 bits, gives the right result or is refused.

use std::fs;

use cruller_client::{Context, Device};
use cruller_tests::Target;
use cruller_tests::child::{child_on, is_child, run_child};

use crate::producers::Producer::Bitcode;

/// A kernel's body, which should leave 7 in `out[0]`, or what the log of its refusal holds.
const CASES: &[(&str, Option<&str>)] = &[
    ("*(global int *)(((size_t)out + 3) & ~3) = 7;", None),
    ("*(global int *)(((size_t)(in + id) & 15) + (size_t)out) = 7;", None),
    ("*(global int *)((size_t)(in + id) - (size_t)in + (size_t)out) = 7;", None),
    ("*(global int *)((size_t)out - (size_t)in + (size_t)in) = 7;", Some("makes a pointer of an integer")),
    ("*(global int *)(size_t)in[0] = 7;", Some("makes a pointer of an integer")),
    ("global int *both[2]; both[id] = out; both[id + 1] = in; *both[in[0] - 7] = *both[1];", None),
    ("((global int *global *)in)[id] = out;", Some("keeps pointers in memory")),
    ("local int t[1]; event_t e = async_work_group_copy(t, in, 1, 0); wait_group_events(1, &e); *out = *t;", None),
];

#[test]
fn integers_and_memory_keep_a_pointers_buffer() {
    if !is_child() {
        return ["skl", "hsw"].into_iter().for_each(|device| drop(run_child(&mut child_on(Target::cruller(device)))));
    }
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (queue, source) = (context.queue(0).unwrap(), tempfile::NamedTempFile::new().unwrap());
    for (body, refusal) in CASES {
        let head = "kernel void k(global int *out, global int *in) { size_t id = get_global_id(0);";
        fs::write(&source, format!("{head} {body} }}")).unwrap();
        let program =
            context.program_from_binary(&Bitcode(13, "spir", "-O0").compile(source.path(), "").unwrap()).unwrap();
        if let Some(cause) = refusal {
            assert!(program.build("").is_err_and(|error| error.log.contains(cause)), "{body}");
            continue;
        }
        program.build("").unwrap();
        let [out, input] = [0, 7].map(|value| context.buffer_from(&[value]).unwrap());
        queue.run(&program.kernel("k").unwrap(), &[&out, &input], [1]).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [7], "{body}");
    }
}
