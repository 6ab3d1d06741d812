//! `cruller witness`, on one kernel under two drivers.

use std::process::Command;

use cruller_tests::{Target, binary, unread_pipe};

#[test]
fn forms_are_told_apart_by_who_used_them() {
    let directory = tempfile::tempdir().unwrap();
    for target in [Target::cruller("skl"), Target::intel("skl"), Target::cruller("ivb")] {
        let mut command = target.command(binary("utest_run"));
        let output =
            command.args(["-c", "divergent_branches"]).env("CRULLER_FORMS", directory.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let report = |arguments: &[&str]| {
        let output = Command::new(binary("cruller")).arg("witness").arg(directory.path()).args(arguments).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let (all, unwitnessed) = (report(&["--all"]), report(&[]));
    for (line, has_witness) in [
        ("Gen9\tmessage\tIntel\tEndOfThread\n", true),
        ("Gen9\tstate\tIntel\tGPGPU_WALKER: Right Execution Mask\n", true),
        ("Gen9\tinstruction\tIntel\tcompacted\n", true),
        // Intel's driver passes its constants another way.
        ("Gen9\tstate\tnone\tMEDIA_CURBE_LOAD\n", false),
        ("Gen7\tmessage\tnone\tEndOfThread\n", false),
    ] {
        assert!(all.contains(line) && unwitnessed.contains(line) != has_witness, "{line}in\n{all}");
    }
    assert!(unwitnessed.contains("Gen7\tstate\t0 of "), "{unwitnessed}");

    let unread = Command::new(binary("cruller")).arg("witness").arg(directory.path()).stdout(unread_pipe()).output();
    assert!(unread.as_ref().is_ok_and(|output| output.status.success() && output.stderr.is_empty()), "{unread:?}");
}
