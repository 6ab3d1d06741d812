//! Memory that other drivers share with ours. All of them open the model's node, as they would a real one.

mod ffmpeg;
mod gl;
mod tiles;
mod va_api;

use cruller_client::{Context, Image, Kernel, Queue};
use cruller_tests::Target;
use cruller_tests::child::{child_on, run_child};

const NODE: &str = "/dev/dri/renderD128";

/// Runs the calling test in a child.
fn run_on(device: &'static str, variables: &[(&str, &str)]) -> String {
    let finished = run_child(child_on(Target::cruller_drm(device)).envs(variables.iter().copied()));
    finished.succeeded().unwrap_or_else(|failure| panic!("on {device} with {variables:?}: {failure}"));
    finished.stdout
}

fn random_bytes(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    std::iter::repeat_with(|| random.u8(..)).take(len).collect()
}

fn inverse(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().map(|byte| !byte).collect()
}

fn kernel(context: &Context, name: &str) -> Kernel {
    context.build(include_str!("../../../utests/kernels/shared.cl"), "").unwrap().kernel(name).unwrap()
}

/// Through the sampler and typed writes. For unsigned, normalised channels it flips every bit.
fn invert(context: &Context, queue: &Queue, from: &Image, to: &Image) {
    let [width, height, _] = to.whole().1;
    let invert = kernel(context, "invert");
    invert.set_args(&[to, from]).unwrap();
    queue.launch(&invert, [width, height], &[]).unwrap();
}

#[track_caller]
fn assert_refused<T>(result: cruller_client::Result<T>, code: i32) {
    assert_eq!(result.err().map(|error| error.code), Some(code));
}
