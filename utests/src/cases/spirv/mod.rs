//! Programs from SPIR-V and from SPIR. `--compiler` takes the other cases through them too.

mod assembler;

use crate::fixture::{Fixture, cases, expect_equal, expect_error};
use anyhow::{Result, ensure};
use assembler::{BOOL, ITEM, Module, UINT, ULONG};
use cruller_client::sys::*;
use cruller_client::{NdRange, Program};
use spirv::{Capability, Decoration, LinkageType, Op};

cases![
    a_spirv_program_runs_and_gives_its_module_back,
    spirv_allows_partial_groups,
    specialisation_constants_hold_from_the_next_build,
    spirv_links_with_source,
    two_units_may_define_a_link_once_function,
    spirv_may_promise_not_to_wrap,
    spirv_has_intels_shuffles,
    a_damaged_module_makes_no_program,
    a_wrong_module_fails_its_build_with_the_cause,
    a_spir_program_runs,
];

const ITEMS: u32 = 32;

fn squares() -> Module {
    Module::default().kernel(&[(Op::IMul, &[UINT, 20, ITEM, ITEM])], 20)
}

fn load(it: &Fixture, module: Module) -> Result<Program> {
    it.require("cl_khr_il_program")?;
    Ok(it.context.program_from_il(&module.bytes())?)
}

fn object(it: &Fixture, module: Module) -> Result<Program> {
    let program = load(it, module)?;
    program.compile("", &[])?;
    Ok(program)
}

fn expect_results(it: &Fixture, built: &Program, of_item: impl Fn(u32) -> u32) -> Result<()> {
    let range = NdRange::grouped([ITEMS as usize], [ITEMS as usize]);
    expect_equal(&it.compute::<u32, 1>(&built.kernel("k")?, ITEMS as usize, &[], range)?, (0..ITEMS).map(of_item))
}

fn build_and_expect(it: &Fixture, program: &Program, of_item: impl Fn(u32) -> u32) -> Result<()> {
    program.build("")?;
    expect_results(it, program, of_item)
}

fn a_spirv_program_runs_and_gives_its_module_back(it: &Fixture) -> Result<()> {
    let (program, device) = (load(it, squares())?, it.context.device());
    ensure!(device.info(CL_DEVICE_IL_VERSION)?.text().contains("SPIR-V_1."), "the device names no version of SPIR-V");
    ensure!(device.has_function(c"clCreateProgramWithILKHR"), "the extension's function is missing");
    build_and_expect(it, &program, |item| item * item)?;
    expect_equal(&program.info(CL_PROGRAM_IL)?.0, squares().bytes())?;
    build_and_expect(it, &it.context.program_from_binary(&program.binary()?)?, |item| item * item)
}

fn spirv_allows_partial_groups(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let (program, range) = (load(it, squares())?, || NdRange::grouped([5], [4]));
    program.build("")?;
    expect_equal(&it.compute::<u32, 1>(&program.kernel("k")?, 5, &[], range())?, [0, 1, 4, 9, 16])?;
    program.build("-cl-uniform-work-group-size")?;
    expect_error(
        it.queue.run(&program.kernel("k")?, &[&it.context.buffer::<u32>(5)?], range()),
        CL_INVALID_WORK_GROUP_SIZE,
    )
}

fn specialisation_constants_hold_from_the_next_build(it: &Fixture) -> Result<()> {
    let [factor, adds, wide, shift, shifted, high, term] = [20, 21, 22, 23, 24, 25, 26];
    let module = Module::default()
        .decorate(factor, Decoration::SpecId, &[7])
        .decorate(adds, Decoration::SpecId, &[8])
        .decorate(wide, Decoration::SpecId, &[9])
        .constants(&[
            (Op::SpecConstant, &[UINT, factor, 3]),
            (Op::SpecConstantFalse, &[BOOL, adds]),
            (Op::SpecConstant, &[ULONG, wide, 0, 100]),
            (Op::Constant, &[UINT, shift, 32]),
            (Op::SpecConstantOp, &[ULONG, shifted, Op::ShiftRightLogical as u32, wide, shift]),
            (Op::SpecConstantOp, &[UINT, high, Op::UConvert as u32, shifted]),
            (Op::SpecConstantOp, &[UINT, term, Op::Select as u32, adds, high, shift]),
        ])
        .kernel(&[(Op::IMul, &[UINT, 30, ITEM, factor]), (Op::IAdd, &[UINT, 31, 30, term])], 31);
    let program = load(it, module)?;
    build_and_expect(it, &program, |item| 3 * item + 32)?;
    program.specialize(7, &5_u32.to_ne_bytes())?;
    program.specialize(8, &[1])?;
    expect_results(it, &program, |item| 3 * item + 32)?;
    build_and_expect(it, &program, |item| 5 * item + 100)?;
    program.specialize(9, &(1000_u64 << 32).to_ne_bytes())?;
    expect_error(program.specialize(6, &[0; 4]), CL_INVALID_SPEC_ID)?;
    expect_error(program.specialize(7, &[0; 8]), CL_INVALID_VALUE)?;
    expect_error(it.context.program("")?.specialize(7, &[0; 4]), CL_INVALID_PROGRAM)?;
    build_and_expect(it, &program, |item| 5 * item + 1000)
}

/// A function that doubles.
fn twice(linkage: LinkageType) -> Module {
    let body: &[assembler::Instruction] =
        &[(Op::Label, &[22]), (Op::IAdd, &[UINT, 23, 21, 21]), (Op::ReturnValue, &[23])];
    Module::default().link(20, "twice", linkage).function(20, if linkage == LinkageType::Import { &[] } else { body })
}

fn calling_twice(module: Module) -> Module {
    module.kernel(&[(Op::FunctionCall, &[UINT, 30, 20, ITEM])], 30)
}

fn spirv_links_with_source(it: &Fixture) -> Result<()> {
    let (caller, callee) =
        (object(it, calling_twice(twice(LinkageType::Import)))?, object(it, twice(LinkageType::Export))?);
    let source_callee = it.context.compile("uint twice(uint x) { return 2 * x; }", "")?;
    let source =
        "uint twice(uint); kernel void k(global uint *out) { out[get_global_id(0)] = twice(get_global_id(0)); }";
    for parts in [[&caller, &callee], [&caller, &source_callee], [&it.context.compile(source, "")?, &callee]] {
        expect_results(it, &it.context.link(&parts, "")?, |item| 2 * item)?;
    }
    expect_error(it.context.link(&[&caller], ""), CL_LINK_PROGRAM_FAILURE)
}

fn two_units_may_define_a_link_once_function(it: &Fixture) -> Result<()> {
    it.require("cl_khr_spirv_linkonce_odr")?;
    let unit = || twice(LinkageType::LinkOnceODR).using("SPV_KHR_linkonce_odr");
    let (first, second) = (object(it, unit())?, object(it, calling_twice(unit()))?);
    expect_results(it, &it.context.link(&[&first, &second], "")?, |item| 2 * item)?;
    // The definition outlasts a link in which nothing calls it.
    let library = it.context.link(&[&first, &object(it, unit())?], "-create-library")?;
    let caller = object(it, calling_twice(twice(LinkageType::Import)))?;
    expect_results(it, &it.context.link(&[&caller, &library], "")?, |item| 2 * item)
}

fn spirv_may_promise_not_to_wrap(it: &Fixture) -> Result<()> {
    it.require("cl_khr_spirv_no_integer_wrap_decoration")?;
    let module = squares().using("SPV_KHR_no_integer_wrap_decoration").decorate(20, Decoration::NoSignedWrap, &[]);
    build_and_expect(it, &load(it, module.decorate(20, Decoration::NoUnsignedWrap, &[]))?, |item| item * item)
}

fn spirv_has_intels_shuffles(it: &Fixture) -> Result<()> {
    it.require("cl_intel_spirv_subgroups")?;
    let module = Module::default().needing(Capability::SubgroupShuffleINTEL).using("SPV_INTEL_subgroups");
    let module = module.constants(&[(Op::Constant, &[UINT, 20, 5])]);
    let module = module.kernel(&[(Op::SubgroupShuffleXorINTEL, &[UINT, 21, ITEM, 20])], 21);
    build_and_expect(it, &load(it, module)?, |item| item ^ 5)
}

fn a_damaged_module_makes_no_program(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let whole = squares().bytes();
    let with = |offset: usize, byte: u8| [&whole[..offset], &[byte], &whole[offset + 1..]].concat();
    // Its magic number, its version and the length of its first instruction; then where it ends.
    let damaged = [with(0, 0), with(5, 9), with(22, 0), with(23, 1)];
    let cut = [0, 4, 20, 24, whole.len() - 4, whole.len() - 1].map(|length| whole[..length].to_vec());
    damaged.iter().chain(&cut).try_for_each(|bytes| expect_error(it.context.program_from_il(bytes), CL_INVALID_VALUE))
}

fn a_wrong_module_fails_its_build_with_the_cause(it: &Fixture) -> Result<()> {
    it.require_cruller()?;
    let doing = |instruction| Module::default().kernel(&[instruction], 20);
    let circular = Module::default().constants(&[(Op::SpecConstantOp, &[UINT, 20, Op::IAdd as u32, 20, 20])]);
    for (module, cause) in [
        (squares().needing(Capability::DeviceEnqueue), "capability DeviceEnqueue is not supported"),
        (doing((Op::IAdd, &[UINT, 20, ITEM, 77])), "id 77 is not a value"),
        (doing((Op::IAdd, &[UINT, 20, ITEM])), "OpIAdd at word"),
        (doing((Op::FAdd, &[UINT, 20, ITEM, ITEM])), "malformed"),
        (doing((Op::IEqual, &[UINT, 20, ITEM, ITEM])), "%v20"),
        (doing((Op::DPdx, &[UINT, 20, ITEM])), "OpDPdx"),
        (circular.kernel(&[], 20), "id 20 is not a value"),
        (calling_twice(twice(LinkageType::Import)), "undefined function 'twice'"),
    ] {
        let error = load(it, module)?.build("").err();
        let is_named = error.as_ref().is_some_and(|it| it.code == CL_BUILD_PROGRAM_FAILURE && it.log.contains(cause));
        ensure!(is_named, "expected a log with `{cause}`, found {error:?}");
    }
    build_and_expect(it, &load(it, squares())?, |item| item * item)
}

fn a_spir_program_runs(it: &Fixture) -> Result<()> {
    it.require("cl_khr_spir")?;
    ensure!(it.context.device().info(CL_DEVICE_SPIR_VERSIONS)?.text().contains("1.2"), "the device lacks SPIR 1.2");
    let program = it.context.program_from_binary(include_bytes!("../../../kernels/spir.bc"))?;
    expect_equal(&program.build_info(CL_PROGRAM_BINARY_TYPE)?.values(), [CL_PROGRAM_BINARY_TYPE_INTERMEDIATE])?;
    program.build("-x spir -spir-std=1.2 -cl-kernel-arg-info")?;
    expect_results(it, &program, |item| item * item)?;
    let kernel = program.kernel("k")?;
    expect_equal(&[kernel.arg_info(0, CL_KERNEL_ARG_NAME)?.text()], ["out".to_owned()])?;
    expect_equal(&kernel.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.values(), [ITEMS as usize, 1, 1])
}
