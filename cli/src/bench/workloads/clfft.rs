//! clFFT's generated transforms.

use std::f64::consts::TAU;
use std::ffi::{c_int, c_void};
use std::fs;
use std::ptr::null;

use anyhow::{Context as _, Result, ensure};
use cruller_client::{Context, Device};
use libloading::Library;

use super::inputs::random_floats;
use super::{Case, Workload, generated_source, workload};
use crate::check::Check;
use crate::harness::{Harness, output_of};
use crate::job::Program;
use crate::packages;

pub const WORKLOADS: &[Workload] = &[
    workload("clfft-1024", |harness| forward(harness, 1024, 128)),
    workload("clfft-1000", |harness| forward(harness, 1000, 50)),
];

const LIBRARY: &str = "libclFFT.so.2";
const TRANSFORMS: usize = 256;

/// `group` is the size of the work-group that clFFT gives to one transform.
fn forward(harness: &Harness, length: usize, group: usize) -> Result<Case> {
    packages::library("libclfft2", LIBRARY)?;
    let source = generated_source(harness, &format!("clfft-{length}"), |command| {
        output_of(command.arg(&harness.executable).args(["--plan-fft", &length.to_string()]))?;
        fs::read_to_string(harness.scratch().join("clfft.kernel.Stockham1.cl")).context("clFFT wrote no source")
    })?;
    // The host's sums are slow, so it takes one signal, which each transform gets at a different scale.
    let signal: Vec<_> = random_floats(1, 2 * length).iter().map(|value| value - 0.5).collect();
    let scaled = |values: &[f32]| -> Vec<f32> {
        (0..TRANSFORMS).flat_map(|row| values.iter().map(move |value| value * (1.0 + row as f32 / 64.0))).collect()
    };
    Ok(Case::new(Program { source, options: String::new() }, "fft_fwd", [TRANSFORMS * group, 1], [group, 1])
        .buffer(&[TRANSFORMS as u32; 8])
        .buffer(&scaled(&signal))
        .checked(Check::floats(1e-5).against(scaled(&spectrum(&signal)))))
}

/// Both are pairs of a real and an imaginary part.
fn spectrum(signal: &[f32]) -> Vec<f32> {
    let length = signal.len() / 2;
    let at = |frequency: usize| {
        signal.chunks(2).enumerate().fold([0.0; 2], |[real, imaginary], (time, sample)| {
            let (sine, cosine) = (-TAU * (frequency * time % length) as f64 / length as f64).sin_cos();
            let (a, b) = (f64::from(sample[0]), f64::from(sample[1]));
            [real + a * cosine - b * sine, imaginary + a * sine + b * cosine]
        })
    };
    (0..length).flat_map(at).map(|part| part as f32).collect()
}

/// Has clFFT plan a transform on the first OpenCL device, and write its source into the working directory.
#[allow(unsafe_code, reason = "calls into C")]
pub fn plan(length: usize) -> Result<()> {
    #[repr(C)]
    struct SetupData {
        version: [u32; 3],
        debug_flags: u64,
    }
    const DUMP_PROGRAMS: u64 = 1;
    type Setup = unsafe extern "C" fn(&SetupData) -> c_int;
    type Create = unsafe extern "C" fn(&mut usize, *mut c_void, c_int, &usize) -> c_int;
    type Bake = unsafe extern "C" fn(usize, u32, &*mut c_void, *const c_void, *const c_void) -> c_int;
    type Teardown = unsafe extern "C" fn() -> c_int;

    let context = Context::new(Device::first()?)?;
    let queue = context.queue(0)?;
    let succeeded = |status: c_int| {
        ensure!(status == 0, "clFFT returned {status}");
        Ok(())
    };
    let mut plan = 0;
    // SAFETY: the types are those of clFFT.h, and the context and the queue outlive the plan.
    unsafe {
        let library = Library::new(LIBRARY)?;
        succeeded(library.get::<Setup>("clfftSetup")?(&SetupData { version: [2, 12, 2], debug_flags: DUMP_PROGRAMS }))?;
        succeeded(library.get::<Create>("clfftCreateDefaultPlan")?(&mut plan, context.raw(), 1, &length))?;
        succeeded(library.get::<Bake>("clfftBakePlan")?(plan, 1, &queue.raw(), null(), null()))?;
        succeeded(library.get::<Teardown>("clfftTeardown")?())
    }
}
