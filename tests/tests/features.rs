//! `cruller features`, the page that it writes, and a case of `utest_run` for each extension on that page.

use std::fs;
use std::process::Command;

use cruller_tests::{EMULATED_FP64, Target, binary, finish, root, utests};

/// Each extension, and a case that needs it.
const CASES: &[(&str, &str)] = &[
    ("cl_ext_cxx_for_opencl", "cpp_has_templates_classes_and_lambdas"),
    ("cl_ext_float_atomics", "float_atomics.float"),
    ("cl_intel_device_attribute_query", "a_device_describes_its_topology"),
    ("cl_intel_devicelib_assert", "intels_assert_takes_texts_from_any_memory"),
    ("cl_intel_media_block_io", "sub_group.media_block.uint"),
    ("cl_intel_planar_yuv", "an_nv12_image_has_two_planes"),
    ("cl_intel_required_subgroup_size", "sub_group.queries"),
    ("cl_intel_spirv_subgroups", "spirv_has_intels_shuffles"),
    ("cl_intel_subgroups", "sub_group.blocks.uint"),
    ("cl_intel_subgroups_char", "sub_group.blocks.uchar_uc"),
    ("cl_intel_subgroups_long", "sub_group.blocks.ulong_ul"),
    ("cl_intel_subgroups_short", "sub_group.blocks.ushort_us"),
    ("cl_intel_unified_shared_memory", "unified_allocations_describe_themselves"),
    ("cl_intel_va_api_media_sharing", "a_plain_context_shares_nothing_with_va_api"),
    ("cl_khr_3d_image_writes", "image.write_f.3d"),
    ("cl_khr_byte_addressable_store", "neighbours_store_single_bytes"),
    ("cl_khr_create_command_queue", "the_extensions_call_creates_a_queue"),
    ("cl_khr_depth_images", "image.read_depth.2d"),
    ("cl_khr_device_uuid", "a_device_has_an_identity"),
    ("cl_khr_extended_bit_ops", "bit_fields.char"),
    ("cl_khr_extended_versioning", "the_c_version_has_a_number"),
    ("cl_khr_external_memory", "a_dma_buf_is_one_memory_in_two_contexts"),
    ("cl_khr_external_memory_dma_buf", "a_dma_buf_is_one_memory_in_two_contexts"),
    ("cl_khr_fp16", "printf_of_halves"),
    ("cl_khr_fp64", "printf_of_doubles"),
    ("cl_khr_gl_sharing", "a_plain_context_shares_nothing_with_opengl"),
    ("cl_khr_global_int32_base_atomics", "atomic.add_global.int"),
    ("cl_khr_global_int32_extended_atomics", "atomic.min_global.int"),
    ("cl_khr_icd", "the_loader_finds_the_platform"),
    ("cl_khr_il_program", "a_spirv_program_runs_and_gives_its_module_back"),
    ("cl_khr_image2d_from_buffer", "an_image_shares_the_rows_of_its_buffer"),
    ("cl_khr_int64_base_atomics", "atomic.add_global.long"),
    ("cl_khr_int64_extended_atomics", "atomic.min_global.long"),
    ("cl_khr_integer_dot_product", "integer_dot_products"),
    ("cl_khr_local_int32_base_atomics", "atomic.add_local.int"),
    ("cl_khr_local_int32_extended_atomics", "atomic.min_local.int"),
    ("cl_khr_pci_bus_info", "a_device_has_an_identity"),
    ("cl_khr_priority_hints", "queues_of_all_priorities_wait_for_each_other"),
    ("cl_khr_spir", "a_spir_program_runs"),
    ("cl_khr_spirv_linkonce_odr", "two_units_may_define_a_link_once_function"),
    ("cl_khr_spirv_no_integer_wrap_decoration", "spirv_may_promise_not_to_wrap"),
    ("cl_khr_subgroup_ballot", "sub_group.short_ballots"),
    ("cl_khr_subgroup_clustered_reduce", "sub_group.functions.int.16"),
    ("cl_khr_subgroup_extended_types", "sub_group.functions.char.8"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "sub_group.functions.int.16"),
    ("cl_khr_subgroup_non_uniform_vote", "sub_group.functions.int.16"),
    ("cl_khr_subgroup_rotate", "sub_group.functions.int.16"),
    ("cl_khr_subgroup_shuffle", "sub_group.functions.int.16"),
    ("cl_khr_subgroup_shuffle_relative", "sub_group.functions.int.16"),
    ("cl_khr_subgroups", "sub_group.queries"),
    ("cl_khr_suggested_local_work_size", "a_launch_takes_the_suggested_local_size"),
];

fn features(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(binary("cruller"));
    command.arg("features").args(arguments).env_remove(EMULATED_FP64.0).envs(variables.iter().copied());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_page_is_the_commands_output() {
    let page = fs::read_to_string(root().join("docs/features.md")).unwrap();
    assert!(page == features(&[], &[]), "run `cruller features > docs/features.md`");
}

#[test]
fn a_page_that_cannot_be_written_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Command::new(binary("cruller")).args(["features", "--device", "skl"]).stdout(full).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
}

#[test]
fn a_column_holds_what_its_device_answers() {
    let devices = ["--device", "ivb", "--device", "icl"];
    let page = features(&devices, &[]);
    for row in ["| | ivb | icl |", "| `cl_khr_fp64` | ✓ | |", "| `cl_khr_fp16` | | ✓ |", "| Sub-devices | | |"] {
        assert!(page.lines().any(|line| line == row), "{row} is not in {page}");
    }
    assert!(features(&devices, &[EMULATED_FP64]).contains("| `cl_khr_fp64` | ✓ | ✓ |"));
}

#[test]
fn each_extension_has_a_case_that_needs_it_and_passes() {
    let (page, target) = (features(&[], &[]), Target::cruller("skl"));
    let advertised = page.split('`').filter(|word| word.starts_with("cl_"));
    let untested: Vec<_> = advertised.filter(|name| !CASES.iter().any(|(known, _)| known == name)).collect();
    assert!(untested.is_empty(), "{untested:?} need a case of utest_run, and a line in {}", file!());

    for (extension, case) in CASES {
        let report = finish(utests::command(target).args(["--without", extension, "-c", case])).stdout;
        assert!(report.contains(&format!("skip {case}: the device lacks {extension}\n")), "{extension}: {report}");
    }
    let mut cases: Vec<_> = CASES.iter().map(|(_, case)| case.to_string()).collect();
    cases.sort();
    cases.dedup();
    let results = utests::run(&mut utests::command(target), &cases);
    assert_eq!(results.skips, []);
    results.outcomes.into_iter().for_each(|(case, outcome)| assert_eq!(outcome, Ok(()), "{case}"));
}
