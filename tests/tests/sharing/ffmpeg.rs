//! ffmpeg's filters on VA surfaces, with no copy between libva and OpenCL.

use crate::NODE;
use cruller_tests::{Target, finish, is_full, report};

const FRAME_BYTES: usize = 200 * 120 * 3 / 2;
const HDR: &str = "format=p010,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc";
const TONE_MAP: &str = "tonemap_opencl=t=bt709:m=bt709:p=bt709:tonemap=hable:format=nv12";
/// ffmpeg's download would ask the VA driver for a copy on the GPU, which needs more than the model has.
const THROUGH_VA: [&str; 2] = [
    "hwupload,hwmap=derive_device=opencl",
    "hwmap=derive_device=vaapi:reverse=1,format=vaapi,hwmap=mode=read+direct,format=nv12",
];

/// Three frames after these filters, whose uploads go to the device `va` or `cl`.
fn filtered((device, driver): (&'static str, &str), uploads: &str, filters: &[&str]) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = Target::cruller_drm(device).command("ffmpeg");
    command.env("LIBVA_DRIVER_NAME", driver).args(["-nostdin", "-y", "-v", "error"]);
    command.args(["-init_hw_device", &format!("vaapi=va:{NODE}"), "-init_hw_device", "opencl=cl@va"]);
    command.args(["-filter_hw_device", uploads, "-f", "lavfi", "-i", "testsrc2=s=200x120", "-frames", "3"]);
    let finished = finish(command.args(["-vf", &filters.join(","), "-f", "rawvideo"]).arg(output.path()));
    finished.succeeded().unwrap_or_else(|failure| panic!("{failure}"));
    let frames = std::fs::read(output.path()).unwrap();
    assert_eq!(frames.len(), 3 * FRAME_BYTES);
    frames
}

#[test]
fn mapped_frames_are_filtered_as_others_are() {
    if !is_full() {
        return report("skipped: ffmpeg runs with --full");
    }
    let [map, unmap] = THROUGH_VA;
    for target in [("hsw", "i965"), ("skl", "iHD")] {
        let on_the_cpu = filtered(target, "va", &["format=nv12,transpose=clock"]);
        assert!(
            filtered(target, "va", &["format=nv12", map, "transpose_opencl=clock", unmap]) == on_the_cpu,
            "{target:?}"
        );
    }
    // ffmpeg's own tone mapping differs from its kernel's, so the reference is that kernel on uploaded frames.
    // After the first frame its work-items race to read and update the running peak.
    let uploaded = filtered(("skl", "iHD"), "cl", &[HDR, "hwupload", TONE_MAP, "hwdownload,format=nv12"]);
    assert!(std::collections::HashSet::<&u8>::from_iter(&uploaded).len() > 100, "the picture is flat");
    for target in [("skl", "iHD"), ("bxt", "iHD"), ("kbl", "i965")] {
        assert!(
            filtered(target, "va", &[HDR, map, TONE_MAP, unmap])[..FRAME_BYTES] == uploaded[..FRAME_BYTES],
            "{target:?}"
        );
    }
}
