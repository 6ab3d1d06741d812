use cruller_tests::{Outcome, Target, check_suite, finish, is_full};

use crate::{SKL, TARGETS, User, expect, launched};

/// Plain, salted and iterated hashes, over 32-bit and 64-bit words, tables and ciphers. The first three differ most.
const MODES: [u32; 20] =
    [1700, 500, 7500, 0, 100, 1000, 1400, 900, 6000, 6100, 600, 17400, 11700, 1450, 3000, 400, 3200, 5600, 7100, 22000];

/// hashcat tests itself on the mode's example, and must then find the example's password among others.
fn recovers_its_example(target: Target, mode: u32) -> Outcome {
    let (user, kernel, mode) = (User::new(target), format!("m{mode:05}_"), mode.to_string());
    let about = finish(user.command("hashcat").args(["--hash-info", "--machine-readable", "--quiet", "-m", &mode]));
    let about: serde_json::Value = serde_json::from_str(&about.stdout).map_err(|it| about.failure(&it.to_string()))?;
    let [hash, password] = ["example_hash", "example_pass"].map(|key| about[&mode][key].as_str().unwrap());
    user.write("hash", hash);
    user.write("words", format!("not this one\n{password}\nnor this one\n"));

    // Fixed sizes spare the model the tuning.
    let options = "--force -n 1 -T 8 --potfile-disable --hwmon-disable --outfile-format 2 -o found hash words";
    let finished = finish(user.command("hashcat").args(["-m", &mode]).args(options.split(' ')));
    launched(&finished, &[&kernel])?;
    expect(
        &finished,
        !(finished.stdout.clone() + &finished.stderr).contains("self-test failed"),
        "the self-test failed",
    )?;
    expect(&finished, user.read("found")?.trim_ascii_end() == password.as_bytes(), "it found another password")
}

fn check(target: Target, modes: &[u32]) {
    check_suite("hashcat", target, modes.iter().map(|&mode| (mode.to_string(), recovers_its_example(target, mode))));
}

#[test]
fn a_mode_on_each_device() {
    if is_full() {
        TARGETS.into_iter().zip(MODES).for_each(|(target, mode)| check(target, &[mode]));
    }
}

#[test]
#[ignore = "takes minutes"]
fn twenty_modes() {
    check(SKL, &MODES);
}
