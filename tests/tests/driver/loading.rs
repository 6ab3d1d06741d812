//! What the library brings into a process, and what it leaves out.

use crate::{SCALE, as_child, child_on, context, expect_factor, is_child, run_child};
use cruller_client::sys::*;
use cruller_client::{Context, Device};
use cruller_tests::{Target, binary};
use std::fs;
use std::process::Command;

fn output_of(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn only_the_loaders_entry_points_are_exported() {
    let symbols = output_of(Command::new("nm").args(["-Dj", "--defined-only"]).arg(binary("libcruller.so")));
    assert_eq!(symbols, "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n");
    let libraries = output_of(Command::new("ldd").arg(binary("libcruller.so")));
    assert!(libraries.contains("libc.so") && !libraries.contains("OpenCL"), "{libraries}");
}

#[test]
fn builds_and_errors_map_no_llvm_and_print_nothing() {
    if !is_child() {
        return assert_eq!(run_child(&mut child_on(Target::cruller("skl"))).stderr, "");
    }
    let context = context();
    assert!(context.build("not OpenCL C", "").is_err());
    expect_factor(&context, &context.build(SCALE, "-DFACTOR=3").unwrap(), 3);
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    assert!(maps.contains("libcruller.so") && !maps.contains("libLLVM") && !maps.contains("libclang"), "{maps}");
}

#[test]
fn the_device_has_the_hardwares_identity() {
    if !is_child() {
        return drop(run_child(&mut child_on(Target::cruller("ivb"))));
    }
    let device = Device::first().unwrap();
    let text = |name| device.info(name).unwrap().text();
    assert_eq!(device.platform_name().unwrap(), "Cruller");
    assert_eq!(device.info(CL_DEVICE_TYPE).unwrap().value::<u64>(), CL_DEVICE_TYPE_GPU);
    assert_eq!(device.info(CL_DEVICE_VENDOR_ID).unwrap().value::<u32>(), 0x8086);
    assert_eq!(text(CL_DEVICE_VENDOR), "Intel(R) Corporation");
    assert!(text(CL_DEVICE_NAME).ends_with("Ivy Bridge GT2 (model)"));
    let build_id = cruller_abi::BuildId::of_worker(&binary("cruller-compiler")).unwrap();
    assert!(text(CL_DRIVER_VERSION).ends_with(&build_id.to_string()));
}

#[test]
fn beside_pocl_in_either_order() {
    if is_child() {
        for device in Device::all().unwrap() {
            let context = Context::new(device).unwrap();
            expect_factor(&context, &context.build(SCALE, "-DFACTOR=5").unwrap(), 5);
            println!("\nran on {}", device.platform_name().unwrap());
        }
        return;
    }
    let pocl = fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").expect("./test installs pocl-opencl-icd");
    let (ours, vendors, cache) = (binary("libcruller.so"), tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    // The loader takes the files in the directory's order, so exchanging their contents reverses the drivers.
    let [forward, backward] = [["a.icd", "b.icd"], ["b.icd", "a.icd"]].map(|[first, second]| {
        fs::write(vendors.path().join(first), &pocl).unwrap();
        fs::write(vendors.path().join(second), ours.as_os_str().as_encoded_bytes()).unwrap();
        let mut child = as_child(Command::new(std::env::current_exe().unwrap()));
        child.env("OCL_ICD_VENDORS", vendors.path()).env("OCL_ICD_PLATFORM_SORT", "none");
        child.env("CRULLER_DEVICE", "model:skl").env("CRULLER_CACHE", "off").env("POCL_CACHE_DIR", cache.path());
        let printed = run_child(&mut child).stdout;
        printed.lines().filter_map(|line| line.strip_prefix("ran on ")).map(str::to_owned).collect::<Vec<_>>()
    });
    assert!(forward.len() == 2 && forward.iter().any(|name| name == "Cruller"), "{forward:?}");
    assert!(forward.iter().eq(backward.iter().rev()), "{forward:?}, then {backward:?}");
}

#[test]
fn a_model_is_offered_only_on_request() {
    let utest_run = |choice: &str| {
        let mut command = Command::new(binary("utest_run"));
        command.args(["-c", "queries_check_name_and_room"]).env("OCL_ICD_VENDORS", binary("libcruller.so"));
        let output = command.env("CRULLER_DEVICE", choice).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (_, unset) = utest_run("");
    assert!(!unset.contains("(model)") && !unset.contains("cruller:"), "{unset}");
    let (succeeded, wrong) = utest_run("model:z80");
    assert!(!succeeded && wrong.contains("CRULLER_DEVICE names an unknown device `z80`"), "{wrong}");
}
