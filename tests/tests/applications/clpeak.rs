use cruller_tests::finish;

use crate::{SKL, check_case, expect, launched};

/// Its other measures are sized for hardware, and take the model hours.
#[test]
fn it_measures_a_launch() {
    check_case("clpeak", &[SKL], |user| {
        let finished = finish(user.command("clpeak").arg("--kernel-latency"));
        launched(&finished, &["global_bandwidth"])?;
        let latency =
            finished.stdout.split_once("latency : ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        expect(&finished, latency.is_some_and(|microseconds: f32| microseconds.is_normal()), "it gave no latency")
    });
}
