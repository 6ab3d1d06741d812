//! The parts of the language in `language.cu`, which also holds host code.

use cruller_client::sys::*;
use cruller_client::{Bytes, Local, NdRange};

use crate::{Gpu, line, with_program};

const SOURCE: &str = include_str!("language.cu");

fn check_on(source: &str, device: &'static str) {
    let Some(child) = with_program(source, [device; 2], |gpu| {
        [arguments, names, variables, indices, dynamic_shared, warps, atomics, early_return, talk]
            .into_iter()
            .for_each(|check| check(gpu));
    }) else {
        return;
    };
    assert_eq!(child.stdout.matches("<lane -1099511627776 24 1.50>\n").count(), 2, "{}", child.stdout);
    let report = "my k.cu:500: T checked(T) [T = unsigned int]: global id: [700,0,0], local id: [700,0,0], \
        group: [0,0,0] Assertion `x != 700` failed.";
    assert!(child.stderr.contains(report) && !child.stderr.contains("hang"), "{}", child.stderr);
}

#[test]
fn on_skl() {
    check_on(&format!("\u{feff}#define WIDE // Größe\n{SOURCE}").replace('\n', "\r\n"), "skl");
}

#[test]
fn on_ivb() {
    check_on(SOURCE, "ivb");
}

fn arguments(gpu: &Gpu) {
    let ray = [&[5, 0, 0, 0], bytemuck::bytes_of(&[1.0_f32, 2.0, 3.0]), &4.5_f64.to_le_bytes()].concat();
    let args = [&Bytes(&ray) as _, &1_u8 as _, &2.0_f32 as _, &Bytes(&[1, 0, 7, 0]) as _];
    let found = gpu.launch("shapes::by_value< Scale >", line(1, 7), &[0.0_f32; 7], &args);
    assert_eq!(found, [5.0, 3.0, 4.5, 1.0, 42.0, 101.0, 7.0]);
}

fn names(gpu: &Gpu) {
    let name_of = |name| gpu.program.kernel(name).map(|kernel| kernel.info(CL_KERNEL_FUNCTION_NAME).unwrap().text());
    assert_eq!(name_of("_Z5warpsPx").unwrap(), "warps");
    assert!(name_of("shapes::by_value<Scale>").unwrap().starts_with("_ZN6shapes8by_value"));
    assert_eq!(name_of("overloaded").unwrap_err().code, CL_INVALID_KERNEL_NAME);
    assert_eq!(gpu.launch("_Z10overloadedPf", line(1, 1), &[0.0_f32], &[]), [2.0]);

    let kernel = gpu.program.kernel("talk").unwrap();
    let refusal = gpu.queue.run(&kernel, &[&gpu.buffer(&[0])], NdRange::grouped([33, 32], [33, 32]));
    assert_eq!(refusal.unwrap_err().code, CL_INVALID_WORK_GROUP_SIZE);
}

fn variables(gpu: &Gpu) {
    assert_eq!(gpu.launch("look_up", line(1, 4), &[0; 4], &[]), [1, 2, 3, 4]);
    gpu.copy_to_symbol("table", 4, &[20, 30]).wait().unwrap();
    assert_eq!(gpu.launch("look_up", line(1, 4), &[0; 4], &[]), [1, 20, 30, 4]);
    assert!(gpu.copy_to_symbol("table", 12, &[4, 5]).wait().is_err());
    assert_eq!(gpu.launch("cudaMemcpyFromSymbol_shapes_launches", line(1, 4), &[0], &[]), [48]);
}

fn indices(gpu: &Gpu) {
    let found = gpu.launch("indices", [[2, 3], [5, 4]], &[[0_u32; 3]; 120], &[]);
    let expected = |at: u32| [at % 5 + 10 * (at / 5 % 4), at / 20 % 2 + 10 * (at / 40), 13];
    assert_eq!(found, Vec::from_iter((0..120).map(expected)));
}

fn dynamic_shared(gpu: &Gpu) {
    let found = gpu.launch("two_views", line(1, 8), &[0; 8], &[&Local(8)]);
    assert_eq!(found, [[0x0403_0201 + 9; 4], [0x0807_0605 + 9; 4]].concat());
}

fn warps(gpu: &Gpu) {
    let expected = |id: i64| {
        let thirds = (0..32).filter(|lane| (id / 32 * 32 + lane) % 3 == 0).map(|lane| 1 << lane).sum();
        [
            (id / 8 * 8 + 3) * 0x1_0000_0001,
            if id % 16 < 3 { id } else { id - 3 },
            if id % 16 + 5 < 16 { id + 5 } else { id },
            // A lane may read from an earlier part, and not from a later one.
            if id & 8 == 0 { id } else { id ^ 9 },
            if id < 32 { 1 } else { 2 },
            if id % 3 == 0 { thirds } else { 0 },
            13,
            1,
            32,
        ]
    };
    assert_eq!(gpu.launch("warps", line(1, 64), &[[0_i64; 9]; 64], &[]), Vec::from_iter((0..64).map(expected)));
}

fn atomics(gpu: &Gpu) {
    let found = gpu.launch("atomics", line(1, 73), &[0_u32; 14], &[]);
    assert_eq!(found[..10], [3, 7, -73_i32 as u32, 72, -72_i32 as u32, 72, 255, 36.5_f32.to_bits(), 5, 1]);
    if gpu.context.device().info(CL_DEVICE_EXTENSIONS).unwrap().text().contains("cl_khr_int64_base_atomics") {
        assert_eq!(found[10..], [1 << 31, 36, 0, (18.25_f64.to_bits() >> 32) as u32]);
    }
}

fn early_return(gpu: &Gpu) {
    let limit =
        |name| gpu.program.kernel(name).unwrap().group_info(CL_KERNEL_WORK_GROUP_SIZE).unwrap().value::<usize>();
    let names = ["early_return<256>", "early_return<512>"];
    assert_eq!([names[0], names[1], "warps"].map(limit), [256, 1024, 1024]);
    for (name, n) in names.into_iter().flat_map(|name| [1, 70, 96, 256].map(|n| (name, n))) {
        let found = gpu.launch(name, line(1, 256), &Vec::from_iter(0..256), &[&n]);
        assert_eq!(found, Vec::from_iter((0..256).map(|id| if id < n { (id + 3) % n } else { id })));
    }
}

fn talk(gpu: &Gpu) {
    let out = gpu.buffer(&[0; 1024]);
    gpu.queue.run(&gpu.program.kernel("talk").unwrap(), &[&out], NdRange::grouped([1024], [1024])).unwrap_err();
    assert_eq!(gpu.queue.read(&out).unwrap(), [0; 1024]);
    assert_eq!(gpu.launch("talk", line(1, 700), &[0; 700], &[]), [1; 700]);
}
