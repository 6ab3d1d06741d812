//! SPIR-V that we wrote, as Khronos's tools assemble and validate it.

use std::fs;
use std::process::Command;

use cruller_client::{Context, Device, NdRange, Value};
use cruller_tests::Target;
use cruller_tests::child::{child_on, is_child, run_child};

use crate::producers::succeed;

/// The module, and what it should store.
fn assemble(source: &str) -> (Vec<u8>, Vec<(String, i32)>) {
    let (mut expected, mut indices, mut text) = (Vec::new(), String::new(), String::new());
    for line in source.lines() {
        text += &match line.strip_prefix("STORE ").and_then(|rest| rest.split_once(' ')) {
            Some((id, value)) => {
                indices += &format!("{id}_index = OpConstant %uint {}\n", expected.len());
                expected.push((id.to_owned(), value.parse().unwrap()));
                format!("{id}_place = OpPtrAccessChain %buffer %out {id}_index\nOpStore {id}_place {id}\n")
            }
            None => format!("{line}\n"),
        };
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.spvasm"), text.replacen("%type =", &(indices + "%type ="), 1)).unwrap();
    succeed(Command::new("spirv-as").args(["--target-env", "spv1.4", "k.spvasm"]).current_dir(&directory)).unwrap();
    succeed(Command::new("spirv-val").arg("out.spv").current_dir(&directory)).unwrap();
    (fs::read(directory.path().join("out.spv")).unwrap(), expected)
}

#[test]
fn rare_instructions_give_what_the_specification_says() {
    if !is_child() {
        return ["skl", "hsw"].into_iter().for_each(|device| drop(run_child(&mut child_on(Target::cruller(device)))));
    }
    let (module, expected) = assemble(include_str!("rare_instructions.spvasm"));
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (program, queue) = (context.program_from_il(&module).unwrap(), context.queue(0).unwrap());
    program.build("").unwrap();
    let out = context.buffer::<i32>(expected.len()).unwrap();
    queue
        .run(&program.kernel("k").unwrap(), &[&out, &Value(-7), &Value([11, 22])], NdRange::grouped([4], [4]))
        .unwrap();
    let found: Vec<_> = expected.iter().map(|(id, _)| id.clone()).zip(queue.read(&out).unwrap()).collect();
    assert_eq!(found, expected);
}
