//! The kernels of `usual.cu`, against the host.

use cruller_client::Local;

use crate::{Gpu, line, with_program};

fn check_on(devices: [&'static str; 2]) {
    with_program(include_str!("usual.cu"), devices, |gpu| {
        let checks = [saxpy, gemm, reductions, scan, histogram, stencil, transpose, softmax, gravity, compaction, sort];
        checks.into_iter().for_each(|check| check(gpu));
    });
}

#[test]
fn on_skl() {
    check_on(["skl", "skl"]);
}

#[test]
fn on_hsw() {
    check_on(["hsw", "hsw"]);
}

/// Bay Trail has just the 32 threads of the largest block.
#[test]
fn recompiled_for_byt() {
    check_on(["icl", "byt"]);
}

fn integers(len: usize) -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.i32(-9..10)).collect()
}

/// Whole numbers, so that no sum depends on its order.
fn floats(len: usize) -> Vec<f32> {
    integers(len).into_iter().map(|it| it as f32).collect()
}

#[track_caller]
fn expect_close(found: &[f32], expected: impl Iterator<Item = f64>) {
    let expected: Vec<_> = expected.collect();
    assert_eq!(found.len(), expected.len());
    for (index, (&found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((f64::from(found) - expected).abs() < 1e-5 * (1.0 + expected.abs()), "{index}: {found}, {expected}");
    }
}

fn saxpy(gpu: &Gpu) {
    let (y, x) = (floats(1000), floats(1001));
    let found = gpu.launch("saxpy", line(3, 100), &y, &[&gpu.buffer(&x), &3.0_f32, &1000]);
    assert_eq!(found, Vec::from_iter(y.iter().zip(x).map(|(y, x)| y + 3.0 * x)));
}

fn gemm(gpu: &Gpu) {
    let (a, b) = (floats(40 * 70), floats(70 * 35));
    let args = [&gpu.buffer(&a) as _, &gpu.buffer(&b) as _, &40 as _, &35 as _, &70 as _];
    let found = gpu.launch("gemm<32>", [[2, 2], [32, 32]], &[0.0; 40 * 35], &args);
    let product = |at: usize| (0..70).map(|k| a[at / 35 * 70 + k] * b[k * 35 + at % 35]).sum::<f32>();
    assert_eq!(found, Vec::from_iter((0..40 * 35).map(product)));
}

fn reductions(gpu: &Gpu) {
    let input = integers(2560);
    let source = gpu.buffer(&input);
    for shape in [line(3, 1024), line(27, 96)] {
        assert_eq!(gpu.launch("warp_reduction", shape, &[0], &[&source, &2500]), [input[..2500].iter().sum::<i32>()]);
    }
    let found = gpu.launch("tree_reduction", line(5, 512), &[0; 5], &[&source, &Local(4 * 512)]);
    assert_eq!(found, Vec::from_iter(input.chunks(512).map(|part| part.iter().sum::<i32>())));
}

fn scan(gpu: &Gpu) {
    let input = integers(2 * 640);
    let found = gpu.launch("scan", line(2, 640), &[0; 2 * 640], &[&gpu.buffer(&input)]);
    assert_eq!(found, Vec::from_iter((0..input.len()).map(|i| input[i / 640 * 640..=i].iter().sum::<i32>())));
}

fn histogram(gpu: &Gpu) {
    let mut bytes = [0_u8; 4000];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let found = gpu.launch("histogram", line(3, 128), &[0_u32; 256], &[&gpu.buffer(&bytes), &1000]);
    assert_eq!(found, Vec::from_iter((0..=255).map(|bin| bytes.iter().filter(|&&it| it == bin).count() as u32)));
}

fn stencil(gpu: &Gpu) {
    let (input, weights) = (floats(37 * 21), floats(9));
    gpu.copy_to_symbol("weights", 0, &weights);
    let found = gpu.launch("stencil", [[3, 2], [16, 16]], &[0.0; 37 * 21], &[&gpu.buffer(&input), &37, &21]);
    let tap =
        |at: usize, k: usize| input[((at / 37 + k / 3).clamp(1, 21) - 1) * 37 + (at % 37 + k % 3).clamp(1, 37) - 1];
    assert_eq!(found, Vec::from_iter((0..37 * 21).map(|at| (0..9).map(|k| weights[k] * tap(at, k)).sum::<f32>())));
}

fn transpose(gpu: &Gpu) {
    let input = floats(70 * 45);
    let found = gpu.launch("transpose", [[3, 2], [32, 8]], &[0.0; 70 * 45], &[&gpu.buffer(&input), &70, &45]);
    assert_eq!(found, Vec::from_iter((0..70 * 45).map(|at| input[at % 45 * 70 + at / 45])));
}

fn softmax(gpu: &Gpu) {
    let input = floats(8 * 75);
    let found = gpu.launch("softmax", [[2, 1], [32, 4]], &[0.0; 8 * 75], &[&gpu.buffer(&input), &75]);
    let exp = |at: usize| f64::from(input[at]).exp();
    expect_close(&found, (0..8 * 75).map(|at| exp(at) / (0..75).map(|i| exp(at / 75 * 75 + i)).sum::<f64>()));
}

fn gravity(gpu: &Gpu) {
    let bodies = floats(4 * 96);
    let found = gpu.launch("gravity", line(2, 48), &[0.0; 3 * 96], &[&gpu.buffer(&bodies), &96, &Local(16 * 48)]);
    let pull = |own: &[f32], other: &[f32], axis: usize| {
        let offset = [0, 1, 2].map(|axis| f64::from(other[axis] - own[axis]));
        offset[axis] * f64::from(other[3]) * offset.iter().fold(1.0, |sum, it| sum + it * it).powf(-1.5)
    };
    let total = |at: usize| bodies.chunks(4).map(|other| pull(&bodies[at / 3 * 4..], other, at % 3)).sum();
    expect_close(&found, (0..3 * 96).map(total));
}

fn compaction(gpu: &Gpu) {
    let (input, count) = (integers(384), gpu.buffer(&[0]));
    let mut found = gpu.launch("keep_positive", line(3, 128), &[0; 384], &[&count, &gpu.buffer(&input)]);
    found.truncate(gpu.queue.read(&count).unwrap()[0] as usize);
    let mut expected = Vec::from_iter(input.into_iter().filter(|&it| it > 0));
    [&mut found, &mut expected].into_iter().for_each(|values| values.sort());
    assert_eq!(found, expected);
}

fn sort(gpu: &Gpu) {
    let mut keys = integers(1024);
    let found = gpu.launch("bitonic_sort", line(1, 1024), &keys, &[&Local(4096)]);
    keys.sort();
    assert_eq!(found, keys);
}
