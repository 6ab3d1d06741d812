use cruller_tests::finish;

use crate::{TARGETS, check_case, expect, launched};

/// The client wants exact results, which only powers of two give.
#[test]
fn its_client_checks_transforms() {
    check_case("clfft", &TARGETS, |user| {
        ["-x 4096", "-x 65536 --inv", "-x 128 -y 64 --outPlace", "-x 8 -y 16 -z 32 -b 3"].iter().try_for_each(|shape| {
            let finished = finish(user.command("clFFT-client").args(shape.split(' ')));
            launched(&finished, &["fft_"])?;
            expect(&finished, finished.stdout.contains("*PASS*"), &format!("{shape} is wrong"))
        })
    });
}
