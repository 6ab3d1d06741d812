//! Launches of kernels, and the checks of their NDRanges.

use crate::answer::Answer;
use crate::enqueue::Enqueue;
use crate::error::{Result, ensure};
use crate::kernel::Kernel;
use crate::object::Object;
use crate::queue::Queue;
use crate::settings::{self, DEBUG};
use cruller_runtime::{self as runtime, Command, Limits, NdRange};
use opencl_sys::*;

/// An NDRange as the application gave it. Each list that is present has `dimensions` entries.
pub struct Sizes<'a> {
    pub dimensions: u32,
    pub offset: Option<&'a [usize]>,
    pub global: Option<&'a [usize]>,
    pub local: Option<&'a [usize]>,
}

impl Sizes<'_> {
    pub const TASK: Self = Self { dimensions: 1, offset: None, global: Some(&[1]), local: Some(&[1]) };
}

pub fn enqueue(call: Enqueue, kind: cl_command_type, kernel: &Object<Kernel>, sizes: Sizes) -> Result<()> {
    call.check_context(kernel.context(), "kernel")?;
    let range = nd_range(kernel, sizes)?;
    let launch = kernel.runtime.launch(range, &kernel.context().runtime.unified)?;
    launch.check_acquired()?;
    if DEBUG.launches {
        let (name, NdRange { global, local, .. }) = (&kernel.runtime.compiled().signature.name, range);
        settings::print(format_args!("launch {name} over {global:?} in groups of {local:?}"));
    }
    // Since OpenCL 2.1, an empty NDRange is valid and does nothing.
    call.command(kind, if range.global.contains(&0) { Command::Nothing } else { Command::Launch(launch) })
}

/// The local size that a launch would get. It fails as that launch would.
pub fn suggested_local_size(queue: &Object<Queue>, kernel: &Object<Kernel>, sizes: Sizes) -> Result<Answer> {
    queue.check_context(kernel.context(), "kernel")?;
    let range = nd_range(kernel, sizes)?;
    ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is missing or empty");
    kernel.runtime.launch(range, &kernel.context().runtime.unified)?;
    Ok(Answer::sizes(&range.local.map(|size| size as usize)[..range.dimensions as usize]))
}

fn nd_range(kernel: &Object<Kernel>, sizes: Sizes) -> Result<NdRange> {
    let dimensions = sizes.dimensions;
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "an NDRange cannot have {dimensions} dimensions");
    let padded =
        |list: &[usize], unused| std::array::from_fn::<_, 3, _>(|axis| list.get(axis).map_or(unused, |&it| it));
    let (offset, global) = (padded(sizes.offset.unwrap_or_default(), 0), padded(sizes.global.unwrap_or(&[0]), 1));
    let fits = global.iter().all(|&size| u32::try_from(size).is_ok());
    ensure!(fits, CL_INVALID_GLOBAL_WORK_SIZE, "the global size {global:?} is not below 2^32 in each dimension");
    let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "the offset {offset:?} puts global ids beyond size_t");

    let global = global.map(|size| size as u32);
    let local = local_size(&kernel.runtime, global, sizes.local.map(|local| padded(local, 1)))?;
    Ok(NdRange { dimensions, offset: offset.map(|offset| offset as u64), global, local })
}

fn local_size(kernel: &runtime::Kernel, global: [u32; 3], given: Option<[usize; 3]>) -> Result<[u32; 3]> {
    let required = kernel.compiled().signature.required_group_size.map(|size| size.map(|it| it as usize));
    let Some(local) = given.or(required) else { return Ok(kernel.default_local_size(global)) };
    if let Some(required) = required {
        ensure!(
            local == required,
            CL_INVALID_WORK_GROUP_SIZE,
            "the kernel requires groups of {required:?}, not {local:?}"
        );
    }
    let (items, limit) = (local.iter().fold(1, |items: usize, &it| items.saturating_mul(it)), kernel.max_group_items());
    let code = if local.iter().any(|&it| it > Limits::GROUP_ITEMS as usize) {
        CL_INVALID_WORK_ITEM_SIZE
    } else {
        CL_INVALID_WORK_GROUP_SIZE
    };
    ensure!((1..=limit as usize).contains(&items), code, "a group of {local:?} does not have 1 to {limit} work-items");
    let local = local.map(|size| size as u32);
    let divides = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    ensure!(
        divides || kernel.compiled().signature.allows_partial_groups,
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} does not divide the global size {global:?}, which takes -cl-std=CL3.0 without \
         -cl-uniform-work-group-size"
    );
    Ok(local)
}
