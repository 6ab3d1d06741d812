//! The cases of `utest_run`, with each kernel compiled by another compiler. They reach far more built-ins than piglit.

use cruller_tests::{Target, check_suite, is_full, report, root, utests};

/// One of each kind of built-in that has instructions or types of its own.
const FEW: &[&str] = &[
    "work_group.collectives.int",
    "image.read_f.2d",
    "image.write_f.3d",
    "math.remquo.float",
    "vector_access.vload_global.short",
    "async_copy.int3",
    "atomic.add_local.int",
];

fn check(suite: &str, script: &str, clang: &str, more: &[&str]) {
    let mut names: Vec<_> = FEW.iter().chain(more).map(|name| name.to_string()).collect();
    if is_full() {
        // ocloc has no rotations, which the cases of `sub_group.functions` end with.
        names.extend(utests::sample(1).into_iter().filter(|name| !name.starts_with("sub_group.functions.")));
        names.sort();
        names.dedup();
    }
    let target = Target::cruller("skl");
    let mut command = utests::command(target);
    command.arg("--compiler").arg(root().join("tests/tests/intermediate").join(script)).env("CLANG", clang);
    let results = utests::run(&mut command, &names);
    report(&format!("{suite}: {} cases skipped", results.skips.len()));
    assert!(results.skips.len() <= names.len() / 4, "{:?}", results.skips);
    check_suite(suite, target, results.outcomes);
}

#[test]
fn spirv_from_ocloc() {
    check(
        "ocloc",
        "through-ocloc.sh",
        "",
        &["sub_group.queries", "sub_group.blocks.uint", "groups_reserve_packets_together"],
    );
}

#[test]
fn bitcode_with_typed_pointers() {
    check("clang-13", "through-clang.sh", "clang-13 -target spir64 -O2", &[]);
}
