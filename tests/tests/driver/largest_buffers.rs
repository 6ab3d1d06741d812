//! Buffers of the advertised maximum.

use crate::{child_on, context, is_child, run_child};
use cruller_client::sys::*;
use cruller_client::{Context, Result};
use cruller_tests::Target;

const SOURCE: &str = "kernel void ends(global int *p, ulong last) { p[0] = 3; p[last] = 4; }";

fn uses_both_ends(context: &Context, kernel: &cruller_client::Kernel) -> Result<()> {
    let last = context.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?.value::<usize>() / 4 - 1;
    let (queue, buffer) = (context.queue(0)?, context.buffer::<i32>(last + 1)?);
    queue.run(kernel, &[&buffer, &(last as u64)], [1])?;
    assert_eq!([queue.read_range(&buffer, 0..1)?, queue.read_range(&buffer, last..last + 1)?], [[3], [4]]);
    Ok(())
}

fn set_limit(resource: libc::__rlimit_resource_t, rlim_cur: u64) {
    // SAFETY: the call only reads the limit.
    assert_eq!(unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur, rlim_max: !0 }) }, 0);
}

#[test]
fn the_largest_buffer_works_and_without_memory_gives_an_error() {
    if !is_child() {
        let targets =
            [Target::cruller("ivb"), Target::cruller("bdw"), Target::cruller("icl"), Target::cruller_drm("skl")];
        return targets.into_iter().for_each(|target| drop(run_child(&mut child_on(target))));
    }
    let context = context();
    let kernel = context.build(SOURCE, "").unwrap().kernel("ends").unwrap();
    uses_both_ends(&context, &kernel).unwrap();

    let (context, limit) = (crate::context(), |bytes| set_limit(libc::RLIMIT_AS, bytes));
    let kernel = context.build(SOURCE, "").unwrap().kernel("ends").unwrap();
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    limit(statm.split(' ').next().unwrap().parse::<u64>().unwrap() * 4096 + (256 << 20));
    let code = uses_both_ends(&context, &kernel).unwrap_err().code;
    assert!([CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY].contains(&code), "{code}");
    limit(!0);
    uses_both_ends(&context, &kernel).unwrap();
}

/// The model's memory is a file, as is an entry of the cache.
#[test]
fn a_limit_on_the_size_of_files_raises_no_signal() {
    if !is_child() {
        let cache = tempfile::tempdir().unwrap();
        return drop(run_child(child_on(Target::cruller("skl")).env("CRULLER_CACHE", cache.path())));
    }
    let context = context();
    let kernel = context.build(SOURCE, "").unwrap().kernel("ends").unwrap();
    set_limit(libc::RLIMIT_FSIZE, 100);
    context.program(SOURCE).unwrap().compile("", &[]).unwrap();
    let code = uses_both_ends(&context, &kernel).unwrap_err().code;
    assert!([CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY].contains(&code), "{code}");
    set_limit(libc::RLIMIT_FSIZE, !0);
    uses_both_ends(&context, &kernel).unwrap();
}
