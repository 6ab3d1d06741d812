use cruller_tests::{Outcome, finish};

use crate::{TARGETS, User, check_case, launched};

fn network(user: &User, target: &str, kernels: &[&str]) -> Outcome {
    let mut command = user.python("opencv_network.py");
    command.env("OPENCV_OPENCL_DEVICE", ":GPU:0");
    launched(&finish(command.arg(target)), kernels)
}

#[test]
fn a_network_runs_on_its_kernels_for_sub_groups() {
    check_case("opencv", &TARGETS, |user| {
        network(user, "DNN_TARGET_OPENCL", &["IDLF", "U_GEMM_LIKE", "DWCONV", "gemm"])
    });
}

#[test]
fn a_network_runs_in_halves() {
    check_case("opencv-halves", &[crate::SKL], |user| network(user, "DNN_TARGET_OPENCL_FP16", &["U_GEMM_LIKE"]));
}
