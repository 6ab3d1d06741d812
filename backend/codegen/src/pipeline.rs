//! Every pass, in order.

use crate::ir::{self, Unit};
use crate::passes::*;
use crate::{Compilation, CompileError, machine};
use cruller_abi::Kernel;
use cruller_abi::protocol::Dump;

/// A pass from generic IR to generic IR.
pub type Pass = fn(&mut Unit, &Compilation);

/// From the importer's IR to the legal subset. File tests and property tests find the passes here.
pub const GENERIC_PASSES: &[(&str, Pass)] = &[
    ("simplify", simplify::run),
    ("choose-images", choose_images::run),
    ("choose-addressing", choose_addressing::run),
    ("lower-blocks", lower_blocks::run),
    ("lock-local-atomics", lock_local_atomics::run),
    ("lower-doubles", lower_doubles::run),
    ("split-int64", split_int64::run),
    ("simplify", simplify::run),
    ("merge-load-store", merge_load_store::run),
    ("split-accesses", split_accesses::run),
    ("widen-integers", widen_integers::run),
    ("simplify", simplify::run),
    ("advance-loop-tests", advance_loop_tests::run),
    ("if-convert", if_convert::run),
    ("reassociate", reassociate::run),
    ("hoist-invariants", hoist_invariants::run),
    ("reduce-strength", reduce_strength::run),
    ("simplify", simplify::run),
    ("unroll-loads", unroll_loads::run),
    ("sink", sink::run),
];

const RELIEVE_PRESSURE: (&str, Pass) = ("relieve-pressure", relieve_pressure::run);

/// What the back end tries, each on its own copy, while a kernel is short of registers. The later ones cost more.
pub const REMEDIES: [&[(&str, Pass)]; 2] =
    [&[RELIEVE_PRESSURE], &[("rematerialise", rematerialise::run), RELIEVE_PRESSURE]];

/// The names that [`Dump::AfterPass`] takes, in the order of their first run.
pub fn pass_names() -> Vec<&'static str> {
    let mut names = Vec::new();
    let generic = GENERIC_PASSES.iter().chain(REMEDIES.into_iter().flatten());
    for name in generic.map(|(name, _)| name).chain(machine::PASSES) {
        if !names.contains(name) {
            names.push(*name);
        }
    }
    names
}

pub fn compile(mut unit: Unit, cx: &Compilation) -> Result<Kernel, CompileError> {
    cx.dump(&Dump::Ir, &unit);
    cx.verify(&unit, "import", ir::verify)?;
    if !cx.device.has_int64_atomics && unit.functions.iter().flat_map(|it| it.insts()).any(|it| it.op.is_wide_atomic())
    {
        return Err(CompileError::Unsupported("a 64-bit atomic on this device (cl_khr_int64_base_atomics)".into()));
    }
    for &(name, pass) in GENERIC_PASSES {
        cx.run(&mut unit, name, pass)?;
    }
    cx.verify(&unit, "the generic passes", ir::verify_legal)?;
    machine::generate(unit, cx)
}
