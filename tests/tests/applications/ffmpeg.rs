use cruller_tests::{Finished, Outcome, finish};

use crate::{TARGETS, User, check_case, expect, launched};

/// Filters three frames, whose size fills no whole group, into `output`.
fn filter(user: &User, filters: &str, output: &str) -> Finished {
    let arguments = "-nostdin -y -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu \
        -f lavfi -i testsrc2=size=202x118:duration=0.12 -f rawvideo -vf";
    finish(user.command("ffmpeg").args(arguments.split_whitespace()).args([filters, output]))
}

fn equals_the_cpu(user: &User, format: &str, on_cpu: &str, on_gpu: &str, kernel: &str) -> Outcome {
    filter(user, &format!("format={format},{on_cpu}"), "cpu").succeeded()?;
    let finished = filter(user, &format!("format={format},hwupload,{on_gpu},hwdownload,format={format}"), "gpu");
    launched(&finished, &[kernel])?;
    let frames = user.read("gpu")?;
    expect(&finished, !frames.is_empty() && frames == user.read("cpu")?, &format!("{on_gpu} differs in {format}"))
}

#[test]
fn exact_filters_equal_those_of_the_cpu() {
    check_case("ffmpeg", &TARGETS, |user| {
        for format in ["yuv420p", "nv12", "p010le", "rgba"] {
            equals_the_cpu(user, format, "transpose=cclock", "transpose_opencl=dir=cclock", "transpose")?;
        }
        equals_the_cpu(user, "yuv444p", "erosion,dilation", "erosion_opencl,dilation_opencl", "dilation")
    });
}
