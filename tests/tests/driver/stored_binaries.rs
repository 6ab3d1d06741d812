//! What users have stored opens, and what is damaged or foreign is refused.
//!
//! Each `.bin` of `stored/` was written from the source of its name. Never remake one: users hold its like.

use crate::{SCALE, child_on, context, expect_factor, is_child, run_child};
use cruller_abi::BuildId;
use cruller_abi::binary::{self, BinaryType, Stored};
use cruller_client::Context;
use cruller_client::sys::*;
use cruller_tests::{Target, root};
use std::fs;
use std::process::Command;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(root().join("tests/tests/driver/stored").join(name)).unwrap()
}

fn on(devices: &[&'static str]) {
    devices.iter().for_each(|device| drop(run_child(&mut child_on(Target::cruller(device)))));
}

/// A build links every kernel of a program, so it fails if today's library lacks a name that one of them calls.
#[test]
fn stored_bitcode_links_against_todays_library() {
    if !is_child() {
        return on(&["skl", "hsw"]);
    }
    let context = context();
    for (name, symbols) in [
        ("built-ins.bin", &["_Z11read_imagef", "_Z20sub_group_reduce", "printf", "__to_global"][..]),
        ("pipes.bin", &["ocl.null_reserve_id", "__read_pipe_4", "__assert_fail"]),
        ("foreign.bin", &["gpu.handle."]),
        ("spirv.bin", &["_Z11read_imagef"]),
        ("cuda.bin", &["_Z17sub_group_shuffle"]),
    ] {
        let bytes = fixture(name);
        for symbol in symbols {
            assert!(bytes.windows(symbol.len()).any(|it| it == symbol.as_bytes()), "{name} lacks {symbol}");
        }
        let program = context.program_from_binary(&bytes).unwrap();
        program.build("").unwrap_or_else(|error| panic!("{name}: {error}\n{}", program.log().unwrap()));
        expect_factor(&context, &program, 7);
        if name == "cuda.bin" {
            // Its plain name and its last argument come from attributes in the bitcode.
            let kernel = program.kernel("rotate<int>").unwrap();
            assert_eq!(kernel.info(CL_KERNEL_NUM_ARGS).unwrap().value::<u32>(), 2);
        }
    }
}

#[test]
fn a_stored_object_and_a_stored_library_link() {
    if !is_child() {
        return on(&["skl"]);
    }
    let context = context();
    let [object, library] = ["object.bin", "library.bin"].map(|it| context.program_from_binary(&fixture(it)).unwrap());
    expect_factor(&context, &context.link(&[&object, &library], "").unwrap(), 7);
}

/// The code multiplies by 2, and the bitcode beside it by 3.
#[test]
fn stored_code_runs_only_if_this_build_made_it() {
    if !is_child() {
        return on(&["skl"]);
    }
    let context = context();
    let stored = |options| binary::decode(&context.build(SCALE, options).unwrap().binary().unwrap()).unwrap();
    let (double, triple) = (stored("-DFACTOR=2"), stored("-DFACTOR=3"));
    let mixed = cruller_abi::Program { bitcode: triple.bitcode, ..double.program(double.build_id).unwrap() };
    let mut inconsistent = mixed.clone();
    inconsistent.data.relocations.push(u32::MAX);
    for (program, build_id, factor) in
        [(&mixed, double.build_id, 2), (&mixed, BuildId([0; 16]), 3), (&inconsistent, double.build_id, 3)]
    {
        let program = context.program_from_binary(&binary::encode(program, "", build_id)).unwrap();
        program.build("").unwrap();
        expect_factor(&context, &program, factor);
    }
}

#[track_caller]
fn expect_refusal(context: &Context, bytes: &[u8], cause: &str) {
    let code = context.program_from_binary(bytes).err().map(|error| error.code);
    assert_eq!(code, Some(CL_INVALID_BINARY), "{} bytes", bytes.len());
    let message = context.take_messages().concat();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_damaged_or_foreign_binary_is_invalid() {
    if !is_child() {
        return on(&["skl"]);
    }
    let (context, whole) = (context(), fixture("object.bin"));
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    expect_refusal(&context, &changed(8), "needs a later release");
    expect_refusal(&context, &changed(whole.len() / 2), "checksum");
    expect_refusal(&context, &[&whole[..], &[0]].concat(), "checksum");
    expect_refusal(&context, &fs::read("/bin/sh").unwrap(), "not a Cruller program binary");
    (1..whole.len()).for_each(|length| expect_refusal(&context, &whole[..length], "program binary"));
    expect_factor(&context, &context.build(SCALE, "-DFACTOR=2").unwrap(), 2);
}

fn made_by(command: &str) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.cl"), format!("#define FACTOR 2\n{SCALE}")).unwrap();
    assert!(Command::new("sh").args(["-c", command]).current_dir(&directory).status().unwrap().success());
    fs::read(directory.path().join("k.spv")).or_else(|_| fs::read(directory.path().join("k.bc"))).unwrap()
}

#[test]
fn cut_spirv_and_cut_damaged_or_foreign_bitcode_are_invalid() {
    if !is_child() {
        return on(&["skl"]);
    }
    let context = context();
    let verdict = |bytes: &[u8]| context.program_from_binary(bytes).and_then(|it| it.build("").map(|()| it));
    let bitcode = |target| made_by(&format!("clang-13 -c -emit-llvm -target {target} k.cl"));
    let spirv = made_by("ocloc -q -spv_only -device skl -file k.cl -output k -output_no_suffix");
    for whole in [spirv, bitcode("spir64")] {
        expect_factor(&context, &verdict(&whole).unwrap(), 2);
        for length in 1..whole.len() {
            match verdict(&whole[..length]) {
                Err(error) => assert_eq!(error.code, CL_INVALID_BINARY, "{length} bytes"),
                // Bitcode ends with a table that it can do without.
                Ok(program) if program.kernel("scale").is_ok() => expect_factor(&context, &program, 2),
                // SPIR-V that is cut ahead of its entry points is a module with no kernel.
                Ok(_) => assert!(!whole[..length].windows(5).any(|it| it == b"scale"), "{length} bytes"),
            }
        }
        context.take_messages();
        expect_refusal(&context, &whole[..whole.len() - 4], "ends early");
    }
    let mut damaged = bitcode("spir64");
    damaged[64..256].fill(0);
    let sealed = Stored::unlinked(BinaryType::Executable, damaged.clone(), String::new(), BuildId([0; 16])).encode();
    for bytes in [damaged, sealed, bitcode("x86_64-linux-gnu")] {
        assert_eq!(verdict(&bytes).err().map(|error| error.code), Some(CL_INVALID_BINARY));
    }
}
