//! The kernels that are measured, each with fixed inputs and a check of its result against the host's.

use std::iter::repeat_with;

use anyhow::{Result, ensure};
use cruller_client::NdRange;

use crate::launcher::Launcher;

pub struct Workload {
    /// Also the kernel's name.
    pub name: &'static str,
    pub source: &'static str,
    /// Launches the kernel and checks what it wrote.
    pub run: fn(&mut Launcher) -> Result<()>,
}

pub const WORKLOADS: &[Workload] = &[
    Workload { name: "saxpy", source: include_str!("saxpy.cl"), run: saxpy },
    Workload { name: "mandel", source: include_str!("mandel.cl"), run: mandel },
    Workload { name: "sgemm", source: include_str!("sgemm.cl"), run: sgemm },
    Workload { name: "reduce", source: include_str!("reduce.cl"), run: reduce },
];

fn random_floats(seed: u64, count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    repeat_with(|| random.f32()).take(count).collect()
}

fn ensure_close(found: &[f32], expected: impl Fn(usize) -> f32, relative_error: f32) -> Result<()> {
    for (index, &found) in found.iter().enumerate() {
        let expected = expected(index);
        ensure!((found - expected).abs() <= relative_error * expected, "element {index} is {found}, not {expected}");
    }
    Ok(())
}

fn saxpy(launcher: &mut Launcher) -> Result<()> {
    const COUNT: usize = 1 << 20;
    let (x, y) = (random_floats(1, COUNT), random_floats(2, COUNT));
    let z = launcher.measure(COUNT, &[&x, &y], NdRange::grouped([COUNT], [256]))?;
    ensure_close(&z, |index| 2.5 * x[index] + y[index], 1e-6)
}

fn mandel(launcher: &mut Launcher) -> Result<()> {
    const SIDE: usize = 512;
    let steps: Vec<i32> = launcher.measure(SIDE * SIDE, &[], NdRange::grouped([SIDE, SIDE], [16, 16]))?;
    let on_the_host = |pixel: usize| {
        let real = (pixel % SIDE) as f32 * (3.0 / SIDE as f32) - 2.0;
        let imaginary = (pixel / SIDE) as f32 * (3.0 / SIDE as f32) - 1.5;
        let orbit =
            std::iter::successors(Some((0f32, 0f32)), |(x, y)| Some((x * x - y * y + real, 2.0 * x * y + imaginary)));
        orbit.take(256).take_while(|(x, y)| x * x + y * y <= 4.0).count() as i32
    };
    let different = steps.iter().enumerate().filter(|&(pixel, &found)| found != on_the_host(pixel)).count();
    // OpenCL lets a multiply and an add fuse, which changes orbits at the set's edge.
    ensure!(different <= steps.len() / 200, "{different} pixels differ from the host's");
    Ok(())
}

fn sgemm(launcher: &mut Launcher) -> Result<()> {
    const SIDE: usize = 256;
    let (a, b) = (random_floats(3, SIDE * SIDE), random_floats(4, SIDE * SIDE));
    let c = launcher.measure(SIDE * SIDE, &[&a, &b], NdRange::grouped([SIDE, SIDE], [16, 16]))?;
    ensure_close(&c, |index| (0..SIDE).map(|k| a[index / SIDE * SIDE + k] * b[k * SIDE + index % SIDE]).sum(), 1e-4)
}

fn reduce(launcher: &mut Launcher) -> Result<()> {
    const COUNT: usize = 1 << 20;
    const GROUP: usize = 256;
    let values: Vec<i32> = random_floats(5, COUNT).iter().map(|value| (value * 999.0) as i32).collect();
    let sums = launcher.measure(COUNT / GROUP, &[&values], NdRange::grouped([COUNT], [GROUP]))?;
    ensure!(sums.into_iter().eq(values.chunks(GROUP).map(|group| group.iter().sum::<i32>())), "a sum is wrong");
    Ok(())
}
