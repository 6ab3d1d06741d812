//! The interpreter against results worked out by hand.

use crate::parse;
use cruller_codegen::interpreter::{Argument, Launch, Trap, interpret};

/// Runs two groups of two lanes on a buffer of four dwords.
fn run(body: &str) -> Result<Vec<u32>, Trap> {
    let unit = parse(&format!("arg global \"out\"\nlocal_bytes 8\nfunction \"k\"\nentry:\n{body}"));
    cruller_codegen::ir::verify(&unit).unwrap();
    let mut launch = Launch {
        group_size: [2, 1, 1],
        group_count: [2, 1, 1],
        global_offset: [0; 3],
        args: vec![Argument::Buffer(0)],
        buffers: vec![vec![0; 16]],
        program_data: None,
        max_steps: 100,
    };
    interpret(&unit, "skl".parse().unwrap(), &mut launch)?;
    Ok(launch.buffers[0].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

#[test]
fn lanes_exchange_values_at_a_barrier_in_a_subroutine() {
    let body = "%lane:i32 = local_id.0
        %group:i32 = group_id.0
        %own:i32 = shl %lane, 2
        %first:i32 = shl %group, 3
        %offset:i32 = add %first, %own
        store.local.b4.a4 %own, %offset
        %theirs:i32 = call.1 %own
        store.surface.arg.0.b4.a4 %offset, %theirs
        return
        function \"neighbour\" -> i32
        entry(%own:i32):
        barrier
        %other:i32 = xor %own, 4
        %value:i32 = load.local.b4.a4 %other
        return %value";
    assert_eq!(run(body), Ok(vec![4, 0, 12, 8]));
}

#[test]
fn parameters_change_together_and_atomics_add_up() {
    let body = "%start:ptr = address_of.arg.0
        jump turn(1, 10, 0)
        turn(%a:i32, %b:i32, %count:i32):
        %old:i32 = atomic.add.ptr.global.b4.a4 %start, %a
        %next:i32 = add %count, 1
        %more:bool = cmp.lt.u %next, 3
        branch %more, turn(%b, %a, %next), done
        done:
        return";
    assert_eq!(run(body), Ok(vec![4 * (1 + 10 + 1), 0, 0, 0]));
}

#[test]
fn invalid_kernels_trap() {
    assert_eq!(run("store.surface.arg.0.b4.a4 12, 1, 2\nreturn"), Err(Trap::OutOfBounds));
    assert_eq!(run("store.local.b4.a4 2, 1\nreturn"), Err(Trap::Misaligned));
    assert_eq!(run("jump again\nagain:\njump again"), Err(Trap::TooLong));
    let diverges = "%id:i32 = local_id.0\n%c:bool = truncate %id\nbranch %c, a, b\na:\nbarrier\nreturn\nb:\nreturn";
    assert_eq!(run(diverges), Err(Trap::DivergentBarrier));
}
